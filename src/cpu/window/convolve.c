/* Convolution as a matrix product whose patches are never gathered. A box of the input is staged with its
 * padding, and element [window, tap] of the patches then lies at the sum of two offsets:
 *
 *     output [windows, channels] = patches [windows, taps] @ weight [taps, channels]
 *     weight's gradient [taps, channels] = patches [taps, windows] @ output's gradient [windows, channels]
 *
 * Here the taps are those of all the input channels. Groups that are too small to fill a vector go in
 * bundles, with one in each lane. No sum depends on which worker makes it. */
#include "base/machine.h"
#include "base/object.h"
#include "base/pool.h"
#include "core/number.h"
#include "cpu/kernels.h"
#include "cpu/window/patches.h"
#include "cpu/window/winograd.h"

/* Rows of one product: enough to pay for packing the second factor, and few enough that the sums stay in the
 * L2 cache. Between the two, a staged box has about this many elements. */
#define TENSOR_CONVOLVE_LEAST_ROWS 192
#define TENSOR_CONVOLVE_ROWS 896
#define TENSOR_CONVOLVE_STAGED 131072
/* A small weight gives threads too little to share, so the boxes are dealt into slices until there are about
 * this many jobs. A slice has at least this many boxes. */
#define TENSOR_CONVOLVE_JOBS 32
#define TENSOR_CONVOLVE_SLICE_BOXES 2

enum {
    TENSOR_STAGED_INPUT,
    TENSOR_STAGED_PANEL,
    TENSOR_STAGED_SUMS,
    TENSOR_STAGED_START,
    TENSOR_STAGED_OFFSETS,
    TENSOR_STAGED_LAYOUT
};

typedef struct {
    const tensor_convolve_task *task;
    tensor_workshop shop;
    tensor_patch_kind kind;
    tensor_grid input, output, weight;
    int64_t groups, inputs, outputs, taps; /* the last three of one group */
    int64_t spread, bundles;               /* groups in a bundle, and bundles */
    int64_t panels, panel_channels, block_depth;
    tensor_array image; /* the part of the output that is cut into boxes */
    tensor_boxes boxes;
    int64_t staged_channels;
    tensor_grid staged; /* but for its address */
    const int64_t *tap_offsets;
    int64_t parts; /* of the panels of a bundle; for the weight, of its inputs */
    int64_t slices;
    tensor_grid found; /* a weight for each slice, as samples */
} tensor_convolve_work;

/* Where a worker's last box left its windows and its padding. The next is likely to have them there too. */
typedef struct {
    tensor_box windows, filled;
} tensor_staged_layout;

static tensor_box tensor_box_of(int64_t sample, tensor_span columns) {
    tensor_box box = {{sample, 1}, {0, 1}, columns};
    return box;
}

static void tensor_list_window_offsets(const tensor_convolve_work *work, const tensor_box *box,
                                       int64_t *next) {
    const tensor_windows *windows = &work->task->windows;
    const int64_t *strides = work->staged.strides;
    for (int64_t sample = 0; sample < box->samples.count; sample++)
        for (int64_t row = 0; row < box->rows.count; row++)
            for (int64_t column = 0; column < box->columns.count; column++)
                *next++ = sample * strides[TENSOR_GRID_SAMPLE] +
                          row * windows->rows.stride * strides[TENSOR_GRID_ROW] +
                          column * windows->columns.stride * strides[TENSOR_GRID_COLUMN];
    memset(next, 0, TENSOR_PATCH_SPARE_ROWS * sizeof *next);
}

/* Stages what the windows of a region cover, and gives the offset of each. */
static const int64_t *tensor_stage_patches(const tensor_convolve_work *work, int worker,
                                           tensor_region region) {
    const tensor_workshop *shop = &work->shop;
    tensor_staged_layout *last =
        (tensor_staged_layout *)tensor_worker_buffer(shop, worker, TENSOR_STAGED_LAYOUT);
    int64_t *offsets = (int64_t *)tensor_worker_buffer(shop, worker, TENSOR_STAGED_OFFSETS);
    tensor_box windows = region.box;
    windows.samples.first = windows.rows.first = windows.columns.first = 0;
    if (memcmp(&windows, &last->windows, sizeof windows) != 0)
        tensor_list_window_offsets(work, &windows, offsets);
    last->windows = windows;

    tensor_grid staged = work->staged;
    staged.data = tensor_worker_buffer(shop, worker, TENSOR_STAGED_INPUT);
    tensor_stage_padded(staged, tensor_worker_buffer_bytes(shop, TENSOR_STAGED_INPUT), &last->filled,
                        &work->input, region, &work->task->windows);
    return offsets;
}

static tensor_span tensor_bundle_groups(const tensor_convolve_work *work, int64_t bundle) {
    return tensor_span_of(bundle * work->spread,
                          tensor_lesser(work->spread, work->groups - bundle * work->spread));
}

static tensor_span tensor_panel_outputs(const tensor_convolve_work *work, int64_t panel) {
    int64_t first = panel * work->panel_channels;
    return tensor_span_of(first, tensor_lesser(work->panel_channels, work->outputs - first));
}

/* The panel or the sums of a product, with a row for each position of a box. */
static tensor_grid tensor_product_rows(const tensor_convolve_work *work, const tensor_patch_product *product,
                                       const char *rows, const tensor_box *box) {
    return tensor_positions_grid((char *)rows, work->shop.dtype, box, product->vectors * work->shop.lanes,
                                 work->spread);
}

/* The product that starts from the bias, for the outputs of a region. The caller adds the offsets. */
static tensor_patch_product tensor_begin_panel(const tensor_convolve_work *work, int worker,
                                               tensor_region region) {
    const tensor_workshop *shop = &work->shop;
    tensor_patch_product product = TENSOR_ZEROED;
    product.kind = work->kind;
    product.staged = tensor_worker_buffer(shop, worker, TENSOR_STAGED_INPUT);
    product.panel = tensor_worker_buffer(shop, worker, TENSOR_STAGED_PANEL);
    product.sums = tensor_worker_buffer(shop, worker, TENSOR_STAGED_SUMS);
    product.start = tensor_worker_buffer(shop, worker, TENSOR_STAGED_START);
    product.vectors = tensor_panel_vectors(&work->shop, work->kind, region.channels.count * work->spread);
    /* Spare columns are computed too, and stale values there could be slow denormals. */
    if (region.groups.count * region.channels.count < product.vectors * shop->lanes)
        tensor_clear_worker_buffer(shop, worker, TENSOR_STAGED_PANEL);
    tensor_clear_worker_buffer(shop, worker, TENSOR_STAGED_START);
    if (!work->task->bias) return product;
    tensor_grid bias = tensor_bias_grid(work->task->bias, work->outputs);
    region.box = tensor_box_of(0, tensor_span_of(0, 1));
    tensor_stage(tensor_product_rows(work, &product, product.start, &region.box), &bias, &region);
    return product;
}

/* The weights for a block of the depth. Each output's are a run of their own, which is too many runs for the
 * processor to foresee. */
static tensor_lookahead tensor_weights_ahead(const tensor_convolve_work *work, const tensor_region *block) {
    const tensor_grid weight = tensor_grid_from(&work->weight, block);
    int64_t bytes = tensor_dtype_bytes(weight.dtype);
    tensor_lookahead ahead = {weight.data,
                              weight.strides[TENSOR_GRID_COLUMN] == 1 ? block->channels.count : 0,
                              block->box.columns.count * bytes, weight.strides[TENSOR_GRID_CHANNEL] * bytes};
    return ahead;
}

static void tensor_convolve_panel(const tensor_convolve_work *work, int worker, const tensor_region *outputs,
                                  const int64_t *windows) {
    tensor_patch_product product = tensor_begin_panel(work, worker, *outputs);
    product.row_offsets = windows;
    product.rows = tensor_box_positions(&outputs->box);
    int64_t depth = work->inputs * work->taps;
    tensor_region block = {outputs->groups, outputs->channels,
                           tensor_box_of(0, tensor_span_of(0, tensor_lesser(work->block_depth, depth)))};
    for (tensor_span *taps = &block.box.columns; taps->count > 0; product.start = NULL) {
        tensor_stage(tensor_product_rows(work, &product, product.panel, &block.box), &work->weight, &block);
        product.depth_offsets = work->tap_offsets + taps->first;
        product.depth = taps->count;
        taps->first += taps->count;
        taps->count = tensor_lesser(work->block_depth, depth - taps->first);
        product.ahead.count = 0;
        if (taps->count > 0) product.ahead = tensor_weights_ahead(work, &block);
        tensor_multiply_patches(&product, work->shop.dtype);
    }
    tensor_unstage(tensor_product_rows(work, &product, product.sums, &outputs->box), &work->output, outputs);
}

/* One box, for some panels of one bundle. */
static void tensor_convolve_box(void *context, int64_t job, int worker) {
    const tensor_convolve_work *work = (const tensor_convolve_work *)context;
    tensor_region region = {tensor_bundle_groups(work, job / work->parts % work->bundles),
                            {0, work->inputs},
                            tensor_box_at(&work->boxes, job / work->parts / work->bundles)};
    const int64_t *windows = tensor_stage_patches(work, worker, region);
    for (int64_t panel = job % work->parts; panel < work->panels; panel += work->parts) {
        region.channels = tensor_panel_outputs(work, panel);
        tensor_convolve_panel(work, worker, &region, windows);
    }
}

/* What one slice of the boxes adds to the gradient of some inputs' weights, for one panel of one bundle. */
static void tensor_convolve_slice(void *context, int64_t job, int worker) {
    const tensor_convolve_work *work = (const tensor_convolve_work *)context;
    int64_t first_input = job % work->parts * work->staged_channels;
    job /= work->parts;
    int64_t slice = job / work->panels / work->bundles;
    tensor_region outputs = {tensor_bundle_groups(work, job / work->panels % work->bundles),
                             tensor_panel_outputs(work, job % work->panels), work->boxes.largest};
    tensor_region inputs = outputs;
    inputs.channels =
        tensor_span_of(first_input, tensor_lesser(work->staged_channels, work->inputs - first_input));
    tensor_patch_product product = tensor_begin_panel(work, worker, outputs);
    product.row_offsets = work->tap_offsets;
    product.rows = inputs.channels.count * work->taps;
    const char *grad = product.panel;
    for (int64_t number = slice; number < work->boxes.count; number += work->slices) {
        inputs.box = outputs.box = tensor_box_at(&work->boxes, number);
        const int64_t *windows = tensor_stage_patches(work, worker, inputs);
        tensor_stage(tensor_product_rows(work, &product, grad, &outputs.box), &work->output, &outputs);
        int64_t depth = tensor_box_positions(&outputs.box);
        for (int64_t window = 0; window < depth; window += work->block_depth, product.start = NULL) {
            product.panel = grad + window * product.vectors * work->shop.lanes * work->shop.bytes;
            product.depth_offsets = windows + window;
            product.depth = tensor_lesser(work->block_depth, depth - window);
            tensor_multiply_patches(&product, work->shop.dtype);
        }
    }
    outputs.box = tensor_box_of(slice, tensor_span_of(first_input * work->taps, product.rows));
    tensor_unstage(tensor_product_rows(work, &product, product.sums, &outputs.box), &work->found, &outputs);
}

/* Cuts the output into boxes whose staged channels stay in the cache. */
static void tensor_cut_convolution(tensor_convolve_work *work, int64_t most) {
    const tensor_windows *windows = &work->task->windows;
    int64_t fitting = TENSOR_CONVOLVE_STAGED / (work->staged_channels * work->spread) / windows->rows.stride /
                      windows->columns.stride;
    int64_t positions = tensor_lesser(tensor_lesser(fitting, most), TENSOR_CONVOLVE_ROWS);
    work->boxes = tensor_cut_image(&work->image, tensor_greater(positions, TENSOR_CONVOLVE_LEAST_ROWS));
}

/* The staged input has a plane for each sample and channel, which covers `reach`. */
static bool tensor_lay_out_patches(tensor_convolve_work *work, const tensor_box *reach) {
    const tensor_windows *windows = &work->task->windows;
    work->staged = tensor_positions_grid(NULL, work->shop.dtype, reach, work->spread, 0);
    int64_t *strides = work->staged.strides;
    strides[TENSOR_GRID_CHANNEL] = strides[TENSOR_GRID_SAMPLE];
    strides[TENSOR_GRID_SAMPLE] *= work->staged_channels;
    int64_t *next = (int64_t *)tensor_scratch(work->staged_channels * work->taps + TENSOR_PATCH_SPARE_ROWS,
                                              sizeof(int64_t));
    if (!next) return false;
    work->tap_offsets = next;
    for (int64_t channel = 0; channel < work->staged_channels; channel++)
        for (int64_t row = 0; row < windows->rows.kernel; row++)
            for (int64_t column = 0; column < windows->columns.kernel; column++)
                *next++ = channel * strides[TENSOR_GRID_CHANNEL] +
                          row * windows->rows.dilation * strides[TENSOR_GRID_ROW] +
                          column * windows->columns.dilation * strides[TENSOR_GRID_COLUMN];
    memset(next, 0, TENSOR_PATCH_SPARE_ROWS * sizeof *next);
    return true;
}

/* Runs jobs whose products have up to `rows`, and whose second factors up to `depth`. */
static bool tensor_run_convolution(tensor_convolve_work *work, tensor_task_fn *run, int64_t jobs,
                                   int64_t rows, int64_t depth) {
    tensor_workshop *shop = &work->shop;
    tensor_box reach = tensor_box_reach(&work->boxes.largest, &work->task->windows);
    double row_bytes = (double)(work->panel_channels * work->spread * shop->bytes);
    double sizes[TENSOR_WORKER_BUFFERS] = {
        (double)(reach.samples.count * work->staged_channels * work->spread * shop->bytes) *
            (double)reach.rows.count * (double)reach.columns.count,
        row_bytes * (double)depth,
        row_bytes * (double)(rows + TENSOR_PATCH_SPARE_ROWS),
        row_bytes,
        sizeof(int64_t) * (double)(tensor_box_positions(&work->boxes.largest) + TENSOR_PATCH_SPARE_ROWS),
        sizeof(tensor_staged_layout)};
    double cost = (double)tensor_box_positions(&work->boxes.whole) * (double)(work->inputs * work->taps) *
                  (double)(work->bundles * tensor_divide_up(work->outputs * work->spread, shop->lanes));
    if (!tensor_equip_workers(shop, sizes, jobs, cost) || !tensor_lay_out_patches(work, &reach)) return false;
    for (int worker = 0; worker < shop->workers; worker++)
        tensor_clear_worker_buffer(shop, worker, TENSOR_STAGED_LAYOUT);
    tensor_parallel_tasks(jobs, shop->workers, run, work);
    return true;
}

/* True if the products can take a depth of `count` as pairs, which then come from its two halves. */
static bool tensor_takes_pairs(const tensor_convolve_work *work, int64_t count) {
    return work->kind == TENSOR_PATCH_NUMBERS && work->input.dtype == TENSOR_BFLOAT16 && count % 2 == 0 &&
           tensor_machine_has(TENSOR_FEATURE_BF16);
}

static void tensor_pair_along(tensor_grid *grid, int axis, int64_t half) {
    grid->is_paired = true;
    grid->twin = half * grid->strides[axis];
}

static bool tensor_convolve_for_output(tensor_convolve_work *work) {
    if (tensor_takes_pairs(work, work->inputs)) {
        work->kind = TENSOR_PATCH_PAIRS;
        work->inputs /= 2;
        tensor_pair_along(&work->input, TENSOR_GRID_CHANNEL, work->inputs);
        tensor_pair_along(&work->weight, TENSOR_GRID_COLUMN, work->inputs * work->taps);
    } else if (tensor_suits_winograd(work->task)) {
        bool is_finite = false;
        if (!tensor_convolve_by_winograd(work->task, &is_finite)) return false;
        if (is_finite) return true;
    }
    const int64_t *shape = work->image.shape.at;
    int64_t plenty = tensor_plenty_of_jobs();
    work->staged_channels = work->inputs;
    tensor_cut_convolution(work, shape[0] * shape[2] * shape[3] * work->bundles * work->panels / plenty);
    int64_t jobs = work->boxes.count * work->bundles;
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
    int64_t *samples = &work->image.shape.at[0];
    if (tensor_takes_pairs(work, *samples)) {
        work->kind = TENSOR_PATCH_PAIRS;
        *samples /= 2;
        tensor_pair_along(&work->input, TENSOR_GRID_SAMPLE, *samples);
        tensor_pair_along(&work->output, TENSOR_GRID_SAMPLE, *samples);
    }
    work->parts = tensor_divide_up(work->inputs, tensor_greater(TENSOR_CONVOLVE_ROWS / work->taps, 1));
    work->staged_channels = tensor_divide_up(work->inputs, work->parts);
    work->parts = tensor_divide_up(work->inputs, work->staged_channels);
    tensor_cut_convolution(work, TENSOR_CONVOLVE_ROWS);
    int64_t jobs = work->bundles * work->panels * work->parts;
    work->slices = tensor_greater(
        tensor_lesser(TENSOR_CONVOLVE_JOBS / jobs, work->boxes.count / TENSOR_CONVOLVE_SLICE_BOXES), 1);
    work->found = work->weight;
    if (work->slices > 1) {
        int64_t elements = tensor_dims_product(&work->task->weight->shape);
        work->found.dtype = work->shop.dtype;
        work->found.strides[TENSOR_GRID_SAMPLE] = elements;
        work->found.data = (char *)tensor_scratch(work->slices * elements, (size_t)work->shop.bytes);
    }
    return work->found.data &&
           tensor_run_convolution(work, tensor_convolve_slice, jobs * work->slices,
                                  work->staged_channels * work->taps,
                                  tensor_box_positions(&work->boxes.largest)) &&
           (work->slices == 1 || tensor_add_weight_slices(work));
}

/* Lets the vectors run across the outputs or across the groups, whichever takes fewer of them. */
static void tensor_choose_lanes(tensor_convolve_work *work) {
    int64_t lanes = work->shop.lanes;
    bool bundles_groups = tensor_divide_up(work->groups, lanes) * work->outputs <
                          work->groups * tensor_divide_up(work->outputs, lanes);
    work->kind = bundles_groups && work->outputs < lanes ? TENSOR_PATCH_VECTORS : TENSOR_PATCH_NUMBERS;
    work->spread = work->kind == TENSOR_PATCH_VECTORS ? lanes : 1;
    work->bundles = tensor_divide_up(work->groups, work->spread);
    int64_t vectors = tensor_panel_vectors(&work->shop, work->kind, work->outputs * work->spread);
    work->panel_channels = vectors * lanes / work->spread;
    work->panels = tensor_divide_up(work->outputs, work->panel_channels);
    work->block_depth = tensor_panel_depth(&work->shop);
}

bool tensor_cpu_convolve(const tensor_convolve_task *task) {
    tensor_convolve_work work = TENSOR_ZEROED;
    work.task = task;
    work.shop = tensor_workshop_for(task->input->dtype);
    work.groups = task->weight->shape.at[0];
    work.inputs = task->input->shape.at[1] / work.groups;
    work.outputs = task->weight->shape.at[1];
    work.taps = tensor_window_taps(&task->windows);
    work.image = *task->output;
    work.input = tensor_image_grid(task->input, work.groups);
    work.output = tensor_image_grid(task->output, work.groups);
    work.weight = tensor_weight_grid(task->weight);
    tensor_choose_lanes(&work);
    return task->finds_weight ? tensor_convolve_for_weight(&work) : tensor_convolve_for_output(&work);
}
