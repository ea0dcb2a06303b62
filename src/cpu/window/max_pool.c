/* Max pooling. A job stages a box for a block of channels, with the channels last, so that one loop serves
 * every stride, dilation and layout. */
#include "base/pool.h"
#include "cpu/kernels.h"
#include "cpu/vector/vector.h"
#include "cpu/window/stage.h"

/* Vectors in a block of channels. */
#define TENSOR_POOL_VECTORS 2
/* About the positions of a staged box, which then stays in the L2 cache. */
#define TENSOR_POOL_POSITIONS 1024
/* Elements of the input whose gradient is worth a thread. */
#define TENSOR_UNPOOL_GRAIN 32768

/* Some windows of one row. Every buffer has a block of channels for each of its positions. */
typedef struct {
    tensor_windows windows;
    int64_t row;
    tensor_span columns, taps;      /* the windows, and the rows of their taps that are not padding */
    const tensor_span *column_taps; /* the same for the columns, of each window */
    const char *staged;             /* has element [y, x] of the input at position origin + y * pitch + x */
    int64_t origin, pitch;
    char *values, *indices; /* the second may be NULL */
} tensor_pool_row;

#define TENSOR_TEMPLATE "cpu/window/max_pool.inc"
#include "cpu/vector/each_float.inc"

enum { TENSOR_POOLED_INPUT, TENSOR_POOLED_VALUES, TENSOR_POOLED_INDICES, TENSOR_POOLED_TAPS };

typedef struct {
    const tensor_max_pool_task *task;
    tensor_workshop shop;
    int64_t width, blocks; /* channels in a block, and blocks */
    tensor_boxes boxes;
} tensor_pool_work;

static tensor_grid tensor_pool_buffer(const tensor_pool_work *work, int worker, int buffer,
                                      const tensor_box *box) {
    return tensor_positions_grid(tensor_worker_buffer(&work->shop, worker, buffer), work->shop.dtype, box,
                                 work->width, 1);
}

/* The windows of `box`, whose input is staged from `inside`. */
static void tensor_pool_rows(const tensor_pool_work *work, int worker, const tensor_box *box,
                             const tensor_box *inside) {
    static void (*const loops[TENSOR_ISA_COUNT][2])(const tensor_pool_row *) =
        TENSOR_FLOAT_TABLE(tensor_pool_windows);
    const tensor_workshop *shop = &work->shop;
    tensor_pool_row row = TENSOR_ZEROED;
    row.windows = work->task->windows;
    tensor_span *column_taps = (tensor_span *)tensor_worker_buffer(shop, worker, TENSOR_POOLED_TAPS);
    for (int64_t window = 0; window < box->columns.count; window++)
        column_taps[window] = tensor_taps_inside(&row.windows.columns, box->columns.first + window);
    row.columns = box->columns;
    row.column_taps = column_taps;
    row.staged = tensor_worker_buffer(shop, worker, TENSOR_POOLED_INPUT);
    row.pitch = inside->columns.count;
    row.values = tensor_worker_buffer(shop, worker, TENSOR_POOLED_VALUES);
    if (work->task->indices) row.indices = tensor_worker_buffer(shop, worker, TENSOR_POOLED_INDICES);
    int64_t row_bytes = box->columns.count * work->width * shop->bytes;
    for (int64_t sample = 0; sample < box->samples.count; sample++) {
        row.origin = (sample * inside->rows.count - inside->rows.first) * row.pitch - inside->columns.first;
        for (row.row = box->rows.first; row.row < box->rows.first + box->rows.count; row.row++) {
            row.taps = tensor_taps_inside(&row.windows.rows, row.row);
            TENSOR_PICK(loops, shop->dtype)(&row);
            row.values += row_bytes;
            if (row.indices) row.indices += row_bytes;
        }
    }
}

static void tensor_pool_box(void *context, int64_t job, int worker) {
    const tensor_pool_work *work = (const tensor_pool_work *)context;
    const tensor_max_pool_task *task = work->task;
    int64_t first = job % work->blocks * work->width;
    tensor_region outputs = {{0, 1},
                             {first, tensor_lesser(work->width, task->input->shape.at[1] - first)},
                             tensor_box_at(&work->boxes, job / work->blocks)};
    tensor_box reach = tensor_box_reach(&outputs.box, &task->windows);
    tensor_region inputs = {outputs.groups, outputs.channels, tensor_box_inside(&reach, &task->windows)};
    tensor_grid image = tensor_image_grid(task->input, 1);
    tensor_stage(tensor_pool_buffer(work, worker, TENSOR_POOLED_INPUT, &inputs.box), &image, &inputs);
    tensor_pool_rows(work, worker, &outputs.box, &inputs.box);
    image = tensor_image_grid(task->output, 1);
    tensor_unstage(tensor_pool_buffer(work, worker, TENSOR_POOLED_VALUES, &outputs.box), &image, &outputs);
    if (!task->indices) return;
    image = tensor_image_grid(task->indices, 1);
    image.dtype = work->shop.dtype; /* which has their size */
    tensor_unstage(tensor_pool_buffer(work, worker, TENSOR_POOLED_INDICES, &outputs.box), &image, &outputs);
}

/* The gradient goes by planes. With the channels last a plane is a sample, and has `depth` of them. */
typedef struct {
    const tensor_max_pool_task *task;
    int64_t depth, inputs, outputs; /* the last two are the elements of a plane */
} tensor_unpool_work;

/* A plane is zeroed just before it is added to, so that it is still in the cache. */
#define TENSOR_UNPOOL_PLANES(name, number, index)                                                \
    static void name(void *context, int64_t begin, int64_t end) {                                \
        const tensor_unpool_work work = *(const tensor_unpool_work *)context;                    \
        for (int64_t plane = begin; plane < end; plane++) {                                      \
            const number *grad = (const number *)work.task->output->data + plane * work.outputs; \
            const index *at = (const index *)work.task->indices->data + plane * work.outputs;    \
            number *to = (number *)work.task->input->data + plane * work.inputs;                 \
            memset(to, 0, (size_t)work.inputs * sizeof *to);                                     \
            for (int64_t i = 0; work.depth == 1 && i < work.outputs; i++)                        \
                to[at[i]] += grad[i];                                                            \
            for (int64_t i = 0; work.depth > 1 && i < work.outputs; i += work.depth)             \
                for (int64_t channel = 0; channel < work.depth; channel++)                       \
                    to[at[i + channel] * work.depth + channel] += grad[i + channel];             \
        }                                                                                        \
    }
TENSOR_UNPOOL_PLANES(tensor_unpool_floats, float, int32_t)
TENSOR_UNPOOL_PLANES(tensor_unpool_doubles, double, int64_t)

static bool tensor_unpool(const tensor_max_pool_task *task) {
    const tensor_array *input = task->input;
    const int64_t *shape = input->shape.at, *pooled = task->output->shape.at;
    int64_t depth = input->strides.at[1] == 1 && task->output->strides.at[1] == 1 ? shape[1] : 1;
    tensor_unpool_work work = {task, depth, depth * shape[2] * shape[3], depth * pooled[2] * pooled[3]};
    tensor_parallel_for(shape[0] * shape[1] / depth, TENSOR_UNPOOL_GRAIN / work.inputs,
                        input->dtype == TENSOR_FLOAT32 ? tensor_unpool_floats : tensor_unpool_doubles, &work);
    return true;
}

bool tensor_cpu_max_pool(const tensor_max_pool_task *task) {
    if (task->is_backward) return tensor_unpool(task);
    const tensor_windows *windows = &task->windows;
    tensor_pool_work work = TENSOR_ZEROED;
    work.task = task;
    work.shop = tensor_workshop_for(task->input->dtype);
    work.width = TENSOR_POOL_VECTORS * work.shop.lanes;
    work.blocks = tensor_divide_up(task->input->shape.at[1], work.width);
    work.boxes = tensor_cut_image(task->output,
                                  TENSOR_POOL_POSITIONS / windows->rows.stride / windows->columns.stride);
    const tensor_box *box = &work.boxes.largest;
    tensor_box reach = tensor_box_reach(box, windows);
    int64_t staged = reach.samples.count * tensor_lesser(reach.rows.count, windows->rows.size) *
                     tensor_lesser(reach.columns.count, windows->columns.size);
    double block_bytes = (double)(work.width * work.shop.bytes);
    double output_bytes = block_bytes * (double)tensor_box_positions(box);
    double sizes[TENSOR_WORKER_BUFFERS] = {block_bytes * (double)staged, output_bytes, output_bytes,
                                           (double)box->columns.count * sizeof(tensor_span)};
    int64_t jobs = work.blocks * work.boxes.count;
    double cost = (double)(tensor_box_positions(&work.boxes.whole) * work.blocks * TENSOR_POOL_VECTORS) *
                  (double)tensor_window_taps(windows);
    if (!tensor_equip_workers(&work.shop, sizes, jobs, cost)) return false;
    /* Spare lanes are compared too. */
    for (int worker = 0; worker < work.shop.workers && task->input->shape.at[1] % work.width != 0; worker++)
        tensor_clear_worker_buffer(&work.shop, worker, TENSOR_POOLED_INPUT);
    tensor_parallel_tasks(jobs, work.shop.workers, tensor_pool_box, &work);
    return true;
}
