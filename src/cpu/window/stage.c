/* Workers' buffers, and copies between them and images. */
#include "cpu/window/stage.h"

#include "base/object.h"
#include "base/pool.h"
#include "cpu/convert.h"
#include "cpu/product/schedule.h"

/* More than any machine has, and little enough that a few such sizes add up without overflow. */
#define TENSOR_HOPELESS_BYTES 1e18
/* Elements of 16 bits that are converted at a time. */
#define TENSOR_STAGE_WIDENED 4096

bool tensor_equip_workers(tensor_worker_memory *memory, const double *bytes, int64_t jobs, double cost) {
    double worthwhile = fmax(cost / TENSOR_GEMM_THREAD_COST, 1);
    memory->workers = (int)fmin(worthwhile, (double)tensor_lesser(jobs, tensor_get_num_threads()));
    memory->starts[0] = 0;
    for (int buffer = 0; buffer < TENSOR_WORKER_BUFFERS; buffer++) {
        int64_t lines =
            tensor_divide_up((int64_t)fmin(bytes[buffer], TENSOR_HOPELESS_BYTES), TENSOR_CACHE_LINE);
        memory->starts[buffer + 1] = memory->starts[buffer] + lines * TENSOR_CACHE_LINE;
    }
    memory->memory = (char *)tensor_scratch(memory->starts[TENSOR_WORKER_BUFFERS], (size_t)memory->workers);
    return memory->memory != NULL;
}

void tensor_stage_positions(tensor_matrix staged, const tensor_array *part,
                            tensor_stage_direction direction) {
    const tensor_gemm_loops *loops = tensor_gemm_loops_for(staged.dtype);
    const int64_t *shape = part->shape.at, *strides = part->strides.at;
    /* Rows that follow each other are one run, which is long enough to be transposed by vectors. */
    bool joins_rows = strides[2] == shape[3] * strides[3];
    int64_t runs = joins_rows ? 1 : shape[2], length = joins_rows ? shape[2] * shape[3] : shape[3];
    int64_t bytes = tensor_dtype_bytes(part->dtype);
    for (int64_t sample = 0; sample < shape[0]; sample++) {
        for (int64_t run = 0; run < runs; run++) {
            tensor_matrix image = {part->data + (sample * strides[0] + run * strides[2]) * bytes, strides[3],
                                   strides[1], part->dtype};
            tensor_matrix own = tensor_matrix_from(staged, (sample * runs + run) * length, 0);
            if (direction == TENSOR_TO_IMAGE)
                tensor_gemm_move(loops, image, own, length, shape[1]);
            else
                tensor_gemm_move(loops, own, image, length, shape[1]);
        }
    }
}

/* Converting a short run costs as much as a long one, so whole planes are converted and then spread out. */
static void tensor_stage_dense_planes(tensor_matrix staged, const int64_t strides[3], tensor_matrix from,
                                      const int64_t *shape) {
    const tensor_gemm_loops *loops = tensor_gemm_loops_for(staged.dtype);
    float wide[TENSOR_STAGE_WIDENED];
    tensor_matrix plane = {(char *)wide, shape[3], 1, TENSOR_FLOAT32};
    int64_t area = shape[2] * shape[3], together = from.row_stride == area ? TENSOR_STAGE_WIDENED / area : 1;
    staged.row_stride = strides[2];
    for (int64_t channel = 0; channel < shape[1]; channel++) {
        if (channel % together == 0)
            tensor_cpu_convert(wide, TENSOR_FLOAT32, sizeof(float), tensor_matrix_from(from, channel, 0).data,
                               from.dtype, tensor_dtype_bytes(from.dtype),
                               tensor_lesser(together, shape[1] - channel) * area);
        loops->copy(tensor_matrix_from(staged, 0, channel * strides[1]),
                    tensor_matrix_from(plane, 0, channel % together * area), shape[2], shape[3]);
    }
}

void tensor_stage_planes(tensor_matrix staged, const int64_t strides[3], const tensor_array *part) {
    const tensor_gemm_loops *loops = tensor_gemm_loops_for(staged.dtype);
    const int64_t *shape = part->shape.at, *own = part->strides.at;
    bool widens_planes = part->dtype != staged.dtype && own[3] == 1 && own[2] == shape[3] &&
                         shape[2] * shape[3] <= TENSOR_STAGE_WIDENED;
    staged.row_stride = strides[1];
    for (int64_t sample = 0; sample < shape[0]; sample++) {
        tensor_matrix to = tensor_matrix_from(staged, 0, sample * strides[0]);
        tensor_matrix from = {part->data + sample * own[0] * tensor_dtype_bytes(part->dtype), own[1], own[3],
                              part->dtype};
        if (widens_planes) {
            tensor_stage_dense_planes(to, strides, from, shape);
            continue;
        }
        for (int64_t row = 0; row < shape[2]; row++) {
            tensor_matrix line = from;
            line.data += row * own[2] * tensor_dtype_bytes(part->dtype);
            tensor_gemm_move(loops, tensor_matrix_from(to, 0, row * strides[2]), line, shape[1], shape[3]);
        }
    }
}

void tensor_stage_bias(tensor_matrix row, int64_t width, const tensor_array *bias, tensor_span channels) {
    int64_t bytes = tensor_dtype_bytes(row.dtype);
    memset(row.data, 0, (size_t)(width * bytes));
    if (!bias) return;
    int64_t step = bias->strides.at[0] * tensor_dtype_bytes(bias->dtype);
    tensor_cpu_convert(row.data, row.dtype, bytes, bias->data + channels.first * step, bias->dtype, step,
                       channels.count);
}
