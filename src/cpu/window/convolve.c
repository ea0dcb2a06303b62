/* Convolution as a matrix product whose patches are never gathered. A box of the input is staged with its
 * padding, and element [window, tap] of the patches then lies at the sum of two offsets:
 *
 *     output [windows, channels] = patches [windows, taps] @ weight [taps, channels]
 *     weight's gradient [taps, channels] = patches [taps, windows] @ output's gradient [windows, channels]
 *
 * Here the taps are those of all the input channels. No sum depends on which worker makes it. */
#include "base/object.h"
#include "base/pool.h"
#include "core/number.h"
#include "cpu/kernels.h"
#include "cpu/vector/vector.h"
#include "cpu/window/stage.h"

/* A block of the second factor stays in the L1 cache while the patches go by. Its depth is a power of two,
 * which 16-bit weights convert fastest in. */
#define TENSOR_CONVOLVE_BLOCK_BYTES 16384
/* Rows of one product: enough to pay for packing the second factor, and few enough that the sums stay in the
 * L2 cache. Between the two, a staged box has about this many elements. */
#define TENSOR_CONVOLVE_LEAST_ROWS 192
#define TENSOR_CONVOLVE_ROWS 896
#define TENSOR_CONVOLVE_STAGED 131072
/* A small weight gives threads too little to share, so the boxes are dealt into slices until there are about
 * this many jobs. A slice has at least this many boxes. */
#define TENSOR_CONVOLVE_JOBS 32
#define TENSOR_CONVOLVE_SLICE_BOXES 2

/* sums[r][c] = start[c] + the sum over d of staged[row_offsets[r] + depth_offsets[d]] * panel[d][c].
 * Rows of `sums` and `panel` are a whole panel wide. It may compute one row more, and any of the columns. */
typedef struct {
    const char *staged, *panel;
    const char *start; /* NULL adds to the sums */
    char *sums;
    const int64_t *row_offsets, *depth_offsets;
    int64_t rows, columns, depth;
} tensor_patch_product;

#define TENSOR_TEMPLATE "cpu/window/convolve.inc"
#include "cpu/vector/each_float.inc"

enum {
    TENSOR_STAGED_INPUT,
    TENSOR_STAGED_PANEL,
    TENSOR_STAGED_SUMS,
    TENSOR_STAGED_START,
    TENSOR_STAGED_OFFSETS
};

typedef struct {
    const tensor_convolve_task *task;
    const tensor_gemm_loops *loops;
    int64_t groups, inputs, outputs, taps; /* the last three of one group */
    int64_t panels, block_depth;
    tensor_boxes boxes;
    int64_t staged_channels;
    int64_t staged_strides[3]; /* of a sample, a channel and a row */
    const int64_t *tap_offsets;
    int64_t parts; /* of the panels of a group; for the weight, of its inputs */
    int64_t slices;
    tensor_matrix found; /* [slices * groups * outputs, inputs * taps] */
    tensor_worker_memory memory;
} tensor_convolve_work;

static tensor_matrix tensor_convolve_buffer(const tensor_convolve_work *work, int worker, int buffer) {
    tensor_matrix matrix = {tensor_worker_buffer(&work->memory, worker, buffer), work->loops->panel_columns,
                            1, work->loops->dtype};
    return matrix;
}

/* Stages what the windows of a box cover, and gives the offset of each. */
static const int64_t *tensor_stage_patches(const tensor_convolve_work *work, int worker,
                                           const tensor_box *box, tensor_span channels) {
    const tensor_windows *windows = &work->task->windows;
    const int64_t *strides = work->staged_strides;
    tensor_box reach = tensor_box_reach(box, windows), inside = tensor_box_inside(&reach, windows);
    tensor_array part = tensor_image_part(work->task->input, &inside, channels);
    tensor_matrix staged = tensor_convolve_buffer(work, worker, TENSOR_STAGED_INPUT);
    if (tensor_box_positions(&inside) < tensor_box_positions(&reach))
        memset(staged.data, 0, (size_t)(box->samples.count * strides[0] * work->loops->bytes));
    int64_t corner =
        (inside.rows.first - reach.rows.first) * strides[2] + inside.columns.first - reach.columns.first;
    if (tensor_box_positions(&inside) > 0)
        tensor_stage_planes(tensor_matrix_from(staged, 0, corner), strides, &part);

    int64_t *offsets = (int64_t *)tensor_worker_buffer(&work->memory, worker, TENSOR_STAGED_OFFSETS);
    int64_t *next = offsets;
    for (int64_t sample = 0; sample < box->samples.count; sample++)
        for (int64_t row = 0; row < box->rows.count; row++)
            for (int64_t column = 0; column < box->columns.count; column++)
                *next++ = sample * strides[0] + row * windows->rows.stride * strides[2] +
                          column * windows->columns.stride;
    *next = 0;
    return offsets;
}

/* The product that starts from `bias`, for a panel of these channels. The caller adds the offsets. */
static tensor_patch_product tensor_begin_panel(const tensor_convolve_work *work, int worker,
                                               const tensor_array *bias, tensor_span channels) {
    const tensor_worker_memory *memory = &work->memory;
    tensor_matrix start = tensor_convolve_buffer(work, worker, TENSOR_STAGED_START);
    tensor_stage_bias(start, start.row_stride, bias, channels);
    /* Spare columns are computed too, and stale values there could be slow denormals. */
    if (channels.count < start.row_stride)
        memset(tensor_worker_buffer(memory, worker, TENSOR_STAGED_PANEL), 0,
               (size_t)(memory->starts[TENSOR_STAGED_PANEL + 1] - memory->starts[TENSOR_STAGED_PANEL]));
    tensor_patch_product product = TENSOR_ZEROED;
    product.staged = tensor_worker_buffer(memory, worker, TENSOR_STAGED_INPUT);
    product.panel = tensor_worker_buffer(memory, worker, TENSOR_STAGED_PANEL);
    product.sums = tensor_worker_buffer(memory, worker, TENSOR_STAGED_SUMS);
    product.start = start.data;
    product.columns = channels.count;
    return product;
}

static void tensor_add_patch_block(const tensor_convolve_work *work, tensor_patch_product *product) {
    static void (*const loops[TENSOR_ISA_COUNT][2])(const tensor_patch_product *) =
        TENSOR_FLOAT_TABLE(tensor_multiply_patches);
    TENSOR_PICK(loops, work->loops->dtype)(product);
    product->start = NULL;
}

static tensor_span tensor_panel_channels(const tensor_convolve_work *work, int64_t group, int64_t panel) {
    int64_t width = work->loops->panel_columns;
    return tensor_span_of(group * work->outputs + panel * width,
                          tensor_lesser(width, work->outputs - panel * width));
}

/* One box, for some panels of one group. */
static void tensor_convolve_box(void *context, int64_t job, int worker) {
    const tensor_convolve_work *work = (const tensor_convolve_work *)context;
    const tensor_convolve_task *task = work->task;
    int64_t part = job % work->parts, group = job / work->parts % work->groups;
    tensor_box box = tensor_box_at(&work->boxes, job / work->parts / work->groups);
    const int64_t *windows =
        tensor_stage_patches(work, worker, &box, tensor_span_of(group * work->inputs, work->inputs));
    const int64_t *strides = task->weight->strides.at, depth = work->inputs * work->taps;
    tensor_matrix weight = {task->weight->data + group * strides[0] * tensor_dtype_bytes(task->weight->dtype),
                            strides[2], strides[1], task->weight->dtype};
    for (int64_t panel = part; panel < work->panels; panel += work->parts) {
        tensor_span channels = tensor_panel_channels(work, group, panel);
        tensor_patch_product product = tensor_begin_panel(work, worker, task->bias, channels);
        product.row_offsets = windows;
        product.rows = tensor_box_positions(&box);
        for (int64_t tap = 0; tap < depth; tap += work->block_depth) {
            product.depth_offsets = work->tap_offsets + tap;
            product.depth = tensor_lesser(work->block_depth, depth - tap);
            tensor_gemm_move(work->loops, tensor_convolve_buffer(work, worker, TENSOR_STAGED_PANEL),
                             tensor_matrix_from(weight, tap, panel * work->loops->panel_columns),
                             product.depth, channels.count);
            tensor_add_patch_block(work, &product);
        }
        tensor_array output = tensor_image_part(task->output, &box, channels);
        tensor_stage_positions(tensor_convolve_buffer(work, worker, TENSOR_STAGED_SUMS), &output,
                               TENSOR_TO_IMAGE);
    }
}

/* What one slice of the boxes adds to the gradient of some inputs' weights, for one panel of one group. */
static void tensor_convolve_slice(void *context, int64_t job, int worker) {
    const tensor_convolve_work *work = (const tensor_convolve_work *)context;
    int64_t first_input = job % work->parts * work->staged_channels;
    job /= work->parts;
    int64_t group = job / work->panels % work->groups, slice = job / work->panels / work->groups;
    tensor_span inputs = tensor_span_of(group * work->inputs + first_input,
                                        tensor_lesser(work->staged_channels, work->inputs - first_input));
    tensor_span channels = tensor_panel_channels(work, group, job % work->panels);
    tensor_matrix grad = tensor_convolve_buffer(work, worker, TENSOR_STAGED_PANEL);
    tensor_patch_product product = tensor_begin_panel(work, worker, NULL, channels);
    product.row_offsets = work->tap_offsets;
    product.rows = inputs.count * work->taps;
    for (int64_t number = slice; number < work->boxes.count; number += work->slices) {
        tensor_box box = tensor_box_at(&work->boxes, number);
        const int64_t *windows = tensor_stage_patches(work, worker, &box, inputs);
        tensor_array output = tensor_image_part(work->task->output, &box, channels);
        tensor_stage_positions(grad, &output, TENSOR_FROM_IMAGE);
        for (int64_t window = 0; window < tensor_box_positions(&box); window += work->block_depth) {
            product.panel = tensor_matrix_from(grad, window, 0).data;
            product.depth_offsets = windows + window;
            product.depth = tensor_lesser(work->block_depth, tensor_box_positions(&box) - window);
            tensor_add_patch_block(work, &product);
        }
    }
    tensor_matrix found = tensor_matrix_from(
        work->found, slice * work->groups * work->outputs + channels.first, first_input * work->taps);
    tensor_gemm_move(work->loops, tensor_matrix_transposed(found),
                     tensor_convolve_buffer(work, worker, TENSOR_STAGED_SUMS), product.rows, channels.count);
}

/* Cuts the output into boxes whose staged channels stay in the cache. */
static void tensor_cut_convolution(tensor_convolve_work *work, int64_t most) {
    const tensor_windows *windows = &work->task->windows;
    int64_t fitting =
        TENSOR_CONVOLVE_STAGED / work->staged_channels / windows->rows.stride / windows->columns.stride;
    int64_t positions = tensor_lesser(tensor_lesser(fitting, most), TENSOR_CONVOLVE_ROWS);
    work->boxes = tensor_cut_image(work->task->output, tensor_greater(positions, TENSOR_CONVOLVE_LEAST_ROWS));
}

static bool tensor_list_tap_offsets(tensor_convolve_work *work) {
    const tensor_windows *windows = &work->task->windows;
    int64_t *next = (int64_t *)tensor_scratch(work->staged_channels * work->taps + 1, sizeof(int64_t));
    if (!next) return false;
    work->tap_offsets = next;
    for (int64_t channel = 0; channel < work->staged_channels; channel++)
        for (int64_t row = 0; row < windows->rows.kernel; row++)
            for (int64_t column = 0; column < windows->columns.kernel; column++)
                *next++ = channel * work->staged_strides[1] +
                          row * windows->rows.dilation * work->staged_strides[2] +
                          column * windows->columns.dilation;
    *next = 0;
    return true;
}

/* Runs jobs whose products have up to `rows`, and whose second factors up to `depth`. */
static bool tensor_run_convolution(tensor_convolve_work *work, tensor_task_fn *run, int64_t jobs,
                                   int64_t rows, int64_t depth) {
    tensor_box reach = tensor_box_reach(&work->boxes.largest, &work->task->windows);
    double bytes = work->loops->bytes, row_bytes = bytes * work->loops->panel_columns;
    double sizes[TENSOR_WORKER_BUFFERS] = {
        bytes * (double)(reach.samples.count * work->staged_channels) * (double)reach.rows.count *
            (double)reach.columns.count,
        row_bytes * (double)depth, row_bytes * (double)(rows + 1), row_bytes,
        (double)sizeof(int64_t) * (double)(tensor_box_positions(&work->boxes.largest) + 1)};
    double cost = (double)tensor_box_positions(&work->boxes.whole) * (double)(work->inputs * work->taps) *
                  (double)(work->groups * tensor_divide_up(work->outputs, work->loops->lanes));
    if (!tensor_equip_workers(&work->memory, sizes, jobs, cost)) return false;
    work->staged_strides[2] = reach.columns.count;
    work->staged_strides[1] = reach.rows.count * reach.columns.count;
    work->staged_strides[0] = work->staged_channels * work->staged_strides[1];
    if (!tensor_list_tap_offsets(work)) return false;
    tensor_parallel_tasks(jobs, work->memory.workers, run, work);
    return true;
}

static bool tensor_convolve_for_output(tensor_convolve_work *work) {
    const int64_t *shape = work->task->output->shape.at;
    int64_t threads = tensor_get_num_threads(), plenty = threads == 1 ? 1 : 2 * threads;
    work->staged_channels = work->inputs;
    tensor_cut_convolution(work, shape[0] * shape[2] * shape[3] * work->groups * work->panels / plenty);
    int64_t jobs = work->boxes.count * work->groups;
    work->parts = tensor_lesser(tensor_divide_up(plenty, jobs), work->panels);
    return tensor_run_convolution(work, tensor_convolve_box, jobs * work->parts,
                                  tensor_box_positions(&work->boxes.largest),
                                  tensor_lesser(work->block_depth, work->inputs * work->taps));
}

/* The weight's gradient is a row of ones times the slices. */
static bool tensor_add_weight_slices(const tensor_convolve_work *work) {
    const tensor_array *weight = work->task->weight;
    tensor_element one;
    tensor_store_number(&one, work->found.dtype, tensor_int_number(1));
    int64_t elements = tensor_dims_product(&weight->shape);
    tensor_matrix ones = {(char *)&one, 0, 0, work->found.dtype},
                  total = {weight->data, elements, 1, weight->dtype};
    tensor_matrix slices = {work->found.data, elements, 1, work->found.dtype};
    tensor_gemm product = {1, elements, work->slices, 1, 0, {total, ones, slices, total}};
    tensor_gemm_task task = TENSOR_ZEROED;
    task.first = product;
    return tensor_cpu_gemm(&task);
}

static bool tensor_convolve_for_weight(tensor_convolve_work *work) {
    const tensor_array *weight = work->task->weight;
    work->parts = tensor_divide_up(work->inputs, tensor_greater(TENSOR_CONVOLVE_ROWS / work->taps, 1));
    work->staged_channels = tensor_divide_up(work->inputs, work->parts);
    work->parts = tensor_divide_up(work->inputs, work->staged_channels);
    tensor_cut_convolution(work, TENSOR_CONVOLVE_ROWS);
    int64_t jobs = work->groups * work->panels * work->parts;
    work->slices = tensor_greater(
        tensor_lesser(TENSOR_CONVOLVE_JOBS / jobs, work->boxes.count / TENSOR_CONVOLVE_SLICE_BOXES), 1);
    tensor_matrix found = {weight->data, work->inputs * work->taps, 1, weight->dtype};
    if (work->slices > 1) {
        found.dtype = work->loops->dtype;
        found.data = (char *)tensor_scratch(work->slices * tensor_dims_product(&weight->shape),
                                            (size_t)work->loops->bytes);
    }
    work->found = found;
    return found.data &&
           tensor_run_convolution(work, tensor_convolve_slice, jobs * work->slices,
                                  work->staged_channels * work->taps,
                                  tensor_box_positions(&work->boxes.largest)) &&
           (work->slices == 1 || tensor_add_weight_slices(work));
}

bool tensor_cpu_convolve(const tensor_convolve_task *task) {
    tensor_convolve_work work = TENSOR_ZEROED;
    work.task = task;
    work.loops = tensor_gemm_loops_for(task->input->dtype);
    work.groups = task->weight->shape.at[0];
    work.inputs = task->input->shape.at[1] / work.groups;
    work.outputs = task->weight->shape.at[1];
    if (work.inputs == 1 && work.outputs == 1) return tensor_cpu_convolve_depthwise(task);
    work.taps = tensor_window_taps(&task->windows);
    work.panels = tensor_divide_up(work.outputs, work.loops->panel_columns);
    work.block_depth = TENSOR_CONVOLVE_BLOCK_BYTES / (work.loops->panel_columns * work.loops->bytes);
    return task->finds_weight ? tensor_convolve_for_weight(&work) : tensor_convolve_for_output(&work);
}
