/* Windows that keep to their own channel: max pooling and depthwise convolution. A job stages a box for a
 * block of channels, with the channels last, so that one loop serves every stride, dilation and layout. */
#include "base/pool.h"
#include "cpu/convert.h"
#include "cpu/kernels.h"
#include "cpu/vector/vector.h"
#include "cpu/window/stage.h"

/* Vectors in a block of channels. */
#define TENSOR_SWEEP_VECTORS 2
/* About the positions of a staged box, which then stays in the L2 cache. */
#define TENSOR_SWEEP_POSITIONS 1024

typedef enum {
    TENSOR_SWEEP_SUM,
    TENSOR_SWEEP_WEIGHT, /* adds to the weight's gradient */
    TENSOR_SWEEP_MAX,
    TENSOR_SWEEP_ARGMAX /* also finds the indices */
} tensor_sweep_kind;

/* Some windows of one row. Every buffer has a block of channels for each of its positions or taps. */
typedef struct {
    tensor_sweep_kind kind;
    tensor_windows windows;
    int64_t row;
    tensor_span columns, taps;      /* the windows, and the rows of their taps that are not padding */
    const tensor_span *column_taps; /* the same for the columns, of each window */
    const char *staged;             /* has element [y, x] of the input at position origin + y * pitch + x */
    int64_t origin, pitch;
    const char *start; /* of a sum */
    char *weight, *values, *indices;
} tensor_sweep_row;

#define TENSOR_TEMPLATE "cpu/window/sweep.inc"
#include "cpu/vector/each_float.inc"

enum {
    TENSOR_SWEPT_INPUT,
    TENSOR_SWEPT_VALUES,
    TENSOR_SWEPT_INDICES,
    TENSOR_SWEPT_WEIGHT,
    TENSOR_SWEPT_TAPS
};

typedef struct {
    tensor_sweep_kind kind;
    const tensor_windows *windows;
    const tensor_array *input, *output, *indices, *weight, *bias;
    const tensor_gemm_loops *loops;
    int64_t width, blocks; /* channels in a block, and blocks */
    tensor_boxes boxes;
    tensor_worker_memory memory;
} tensor_sweep_work;

static tensor_matrix tensor_sweep_buffer(const tensor_sweep_work *work, int worker, int buffer) {
    tensor_matrix matrix = {tensor_worker_buffer(&work->memory, worker, buffer), work->width, 1,
                            work->loops->dtype};
    return matrix;
}

/* Copies from the image. Spare lanes get zeros, since stale values there could be slow denormals. */
static void tensor_sweep_stage(const tensor_sweep_work *work, tensor_matrix staged, const tensor_array *image,
                               const tensor_box *box, tensor_span channels) {
    if (tensor_box_positions(box) == 0) return;
    if (channels.count < work->width)
        memset(staged.data, 0, (size_t)(tensor_box_positions(box) * work->width * work->loops->bytes));
    tensor_array part = tensor_image_part(image, box, channels);
    tensor_stage_positions(staged, &part, TENSOR_FROM_IMAGE);
}

static void tensor_sweep_box(const tensor_sweep_work *work, int worker, const tensor_box *box,
                             tensor_span channels) {
    static void (*const loops[TENSOR_ISA_COUNT][2])(const tensor_sweep_row *) =
        TENSOR_FLOAT_TABLE(tensor_sweep_windows);
    tensor_box reach = tensor_box_reach(box, work->windows),
               inside = tensor_box_inside(&reach, work->windows);
    tensor_matrix staged = tensor_sweep_buffer(work, worker, TENSOR_SWEPT_INPUT);
    tensor_sweep_stage(work, staged, work->input, &inside, channels);
    tensor_span *column_taps = (tensor_span *)tensor_worker_buffer(&work->memory, worker, TENSOR_SWEPT_TAPS);
    for (int64_t window = 0; window < box->columns.count; window++)
        column_taps[window] = tensor_taps_inside(&work->windows->columns, box->columns.first + window);

    tensor_matrix weight = tensor_sweep_buffer(work, worker, TENSOR_SWEPT_WEIGHT);
    tensor_sweep_row row = TENSOR_ZEROED;
    row.kind = work->kind;
    row.windows = *work->windows;
    row.columns = box->columns;
    row.column_taps = column_taps;
    row.staged = staged.data;
    row.pitch = inside.columns.count;
    row.start = weight.data;
    row.weight = tensor_matrix_from(weight, 1, 0).data;
    row.values = tensor_worker_buffer(&work->memory, worker, TENSOR_SWEPT_VALUES);
    row.indices = tensor_worker_buffer(&work->memory, worker, TENSOR_SWEPT_INDICES);
    int64_t row_bytes = box->columns.count * work->width * work->loops->bytes;
    for (int64_t sample = 0; sample < box->samples.count; sample++) {
        row.origin = (sample * inside.rows.count - inside.rows.first) * row.pitch - inside.columns.first;
        for (row.row = box->rows.first; row.row < box->rows.first + box->rows.count; row.row++) {
            row.taps = tensor_taps_inside(&work->windows->rows, row.row);
            TENSOR_PICK(loops, work->loops->dtype)(&row);
            row.values += row_bytes;
            if (work->indices) row.indices += row_bytes;
        }
    }
}

static tensor_span tensor_sweep_channels(const tensor_sweep_work *work, int64_t block) {
    return tensor_span_of(block * work->width,
                          tensor_lesser(work->width, work->input->shape.at[1] - block * work->width));
}

/* The weights of a block, as [taps, channels]. */
static tensor_matrix tensor_sweep_weights(const tensor_sweep_work *work, tensor_span channels) {
    const tensor_array *weight = work->weight;
    tensor_matrix all = {weight->data, weight->strides.at[2], weight->strides.at[0], weight->dtype};
    return tensor_matrix_from(all, 0, channels.first);
}

/* The weights' buffer has the bias in its first row. */
static void tensor_sweep_for_output(void *context, int64_t job, int worker) {
    const tensor_sweep_work *work = (const tensor_sweep_work *)context;
    tensor_span channels = tensor_sweep_channels(work, job % work->blocks);
    tensor_box box = tensor_box_at(&work->boxes, job / work->blocks);
    if (work->weight) {
        tensor_matrix weight = tensor_sweep_buffer(work, worker, TENSOR_SWEPT_WEIGHT);
        int64_t taps = tensor_window_taps(work->windows);
        tensor_stage_bias(weight, (taps + 1) * work->width, work->bias, channels);
        tensor_gemm_move(work->loops, tensor_matrix_from(weight, 1, 0), tensor_sweep_weights(work, channels),
                         taps, channels.count);
    }
    tensor_sweep_box(work, worker, &box, channels);
    tensor_array part = tensor_image_part(work->output, &box, channels);
    tensor_stage_positions(tensor_sweep_buffer(work, worker, TENSOR_SWEPT_VALUES), &part, TENSOR_TO_IMAGE);
    if (!work->indices) return;
    tensor_matrix indices = tensor_sweep_buffer(work, worker, TENSOR_SWEPT_INDICES);
    indices.dtype = indices.dtype == TENSOR_FLOAT32 ? TENSOR_INT32 : TENSOR_INT64;
    part = tensor_image_part(work->indices, &box, channels);
    tensor_stage_positions(indices, &part, TENSOR_TO_IMAGE);
}

/* Each box is summed from zero and then joins the total, which keeps a long sum accurate. */
static void tensor_sweep_for_weight(void *context, int64_t block, int worker) {
    const tensor_sweep_work *work = (const tensor_sweep_work *)context;
    tensor_span channels = tensor_sweep_channels(work, block);
    int64_t taps = tensor_window_taps(work->windows), elements = taps * work->width;
    tensor_matrix sums = tensor_matrix_from(tensor_sweep_buffer(work, worker, TENSOR_SWEPT_WEIGHT), 1, 0);
    double *total = (double *)tensor_worker_buffer(&work->memory, worker, TENSOR_SWEPT_INDICES);
    memset(total, 0, (size_t)elements * sizeof(double));
    for (int64_t number = 0; number < work->boxes.count; number++) {
        tensor_box box = tensor_box_at(&work->boxes, number);
        memset(sums.data, 0, (size_t)(elements * work->loops->bytes));
        tensor_sweep_stage(work, tensor_sweep_buffer(work, worker, TENSOR_SWEPT_VALUES), work->output, &box,
                           channels);
        tensor_sweep_box(work, worker, &box, channels);
        for (int64_t i = 0; i < elements; i++)
            total[i] +=
                sums.dtype == TENSOR_FLOAT32 ? (double)((float *)sums.data)[i] : ((double *)sums.data)[i];
    }
    tensor_cpu_convert(sums.data, sums.dtype, work->loops->bytes, total, TENSOR_FLOAT64, sizeof(double),
                       elements);
    tensor_gemm_move(work->loops, tensor_sweep_weights(work, channels), sums, taps, channels.count);
}

static bool tensor_sweep_image(tensor_sweep_work *work) {
    const tensor_windows *windows = work->windows;
    work->loops = tensor_gemm_loops_for(work->input->dtype);
    work->width = (int64_t)TENSOR_SWEEP_VECTORS * work->loops->lanes;
    work->blocks = tensor_divide_up(work->input->shape.at[1], work->width);
    work->boxes = tensor_cut_image(work->output,
                                   TENSOR_SWEEP_POSITIONS / windows->rows.stride / windows->columns.stride);
    const tensor_box *box = &work->boxes.largest;
    tensor_box reach = tensor_box_reach(box, windows);
    int64_t staged = reach.samples.count * tensor_lesser(reach.rows.count, windows->rows.size) *
                     tensor_lesser(reach.columns.count, windows->columns.size);
    bool finds_weight = work->kind == TENSOR_SWEEP_WEIGHT;
    double block_bytes = (double)(work->width * work->loops->bytes),
           taps = (double)tensor_window_taps(windows);
    double output_bytes = block_bytes * (double)tensor_box_positions(box);
    double sizes[TENSOR_WORKER_BUFFERS] = {
        block_bytes * (double)staged, output_bytes,
        finds_weight ? taps * (double)work->width * sizeof(double) : output_bytes,
        block_bytes * (work->weight ? taps + 1 : 2), (double)box->columns.count * sizeof(tensor_span)};
    int64_t jobs = finds_weight ? work->blocks : work->blocks * work->boxes.count;
    double cost =
        (double)(tensor_box_positions(&work->boxes.whole) * work->blocks * TENSOR_SWEEP_VECTORS) * taps;
    if (!tensor_equip_workers(&work->memory, sizes, jobs, cost)) return false;
    tensor_parallel_tasks(jobs, work->memory.workers,
                          finds_weight ? tensor_sweep_for_weight : tensor_sweep_for_output, work);
    return true;
}

bool tensor_cpu_convolve_depthwise(const tensor_convolve_task *task) {
    tensor_sweep_work work = TENSOR_ZEROED;
    work.kind = task->finds_weight ? TENSOR_SWEEP_WEIGHT : TENSOR_SWEEP_SUM;
    work.windows = &task->windows;
    work.input = task->input;
    work.output = task->output;
    work.weight = task->weight;
    work.bias = task->bias;
    return tensor_sweep_image(&work);
}

bool tensor_cpu_max_pool(const tensor_max_pool_task *task) {
    tensor_sweep_work work = TENSOR_ZEROED;
    work.kind = task->indices ? TENSOR_SWEEP_ARGMAX : TENSOR_SWEEP_MAX;
    work.windows = &task->windows;
    work.input = task->input;
    work.output = task->output;
    work.indices = task->indices;
    return tensor_sweep_image(&work);
}
