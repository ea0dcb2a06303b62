/* Winograd's F(2x2, 3x3), after "Fast Algorithms for Convolutional Neural Networks" (Lavin and Gray, 2016).
 * A tile of 2x2 outputs needs 4x4 inputs. Sums and differences turn those, and the 3x3 weights, into 16
 * terms, each of which takes one product:
 *
 *     sums [tiles, outputs] = terms of the input [tiles, inputs] @ terms of the weight [inputs, outputs]
 *
 * More sums and differences turn the 16 into the tile. Larger tiles would save more, but lose accuracy. */
#include "cpu/window/winograd.h"

#include "base/atomic.h"
#include "base/object.h"
#include "base/pool.h"
#include "core/number.h"
#include "cpu/vector/vector.h"
#include "cpu/window/patches.h"

#define TENSOR_WINOGRAD_TERMS 16
/* The term that is added once to each output of a tile, and so can carry the bias. */
#define TENSOR_WINOGRAD_BIAS_TERM 5
/* With fewer channels or tiles than these, the transforms cost more than they save. */
#define TENSOR_WINOGRAD_LEAST_CHANNELS 16
#define TENSOR_WINOGRAD_LEAST_TILES 40
/* The most inputs times outputs, whose terms then take 16 MiB. */
#define TENSOR_WINOGRAD_MOST_KERNELS (INT64_C(1) << 18)
/* In a box: enough to hide the fetching of the weight's terms, and few enough that its own stay cached. */
#define TENSOR_WINOGRAD_TILES 64
/* Inputs whose weights are staged at a time, which about fills the L1 cache. */
#define TENSOR_WINOGRAD_STAGED_INPUTS 16

typedef enum {
    TENSOR_TRANSFORM_WEIGHT,
    TENSOR_TRANSFORM_INPUT,
    TENSOR_TRANSFORM_OUTPUT
} tensor_transform_kind;

/* A run of tiles, each of whose elements has its channels side by side. */
typedef struct {
    float *data;
    int64_t tile, row, column;
} tensor_run_of_tiles;

#define TENSOR_TEMPLATE "cpu/window/winograd.inc"
#include "cpu/vector/each_isa.inc"

/* False if the tiles are outputs and not all finite. */
static bool tensor_transform_tiles(tensor_transform_kind kind, tensor_run_of_tiles to,
                                   tensor_run_of_tiles from, int64_t tiles, int64_t channels) {
    static bool (*const loops[TENSOR_ISA_COUNT])(tensor_transform_kind, const tensor_run_of_tiles *,
                                                 const tensor_run_of_tiles *, int64_t, int64_t) =
        TENSOR_ISA_TABLE(tensor_transform_tiles);
    return loops[tensor_machine_isa()](kind, &to, &from, tiles, channels);
}

enum {
    TENSOR_WINOGRAD_INPUT,  /* [positions, inputs] */
    TENSOR_WINOGRAD_FILLED, /* the box of that which is not padding */
    TENSOR_WINOGRAD_FACTOR, /* [terms, blocks of the inputs, tiles, block] */
    TENSOR_WINOGRAD_SUMS,   /* [terms, tiles, outputs of a panel] */
    TENSOR_WINOGRAD_START,  /* a row of zeros, and one of the bias */
    TENSOR_WINOGRAD_PANEL   /* [taps or positions, outputs of a panel] */
};

typedef struct {
    const tensor_convolve_task *task;
    tensor_workshop shop;
    tensor_windows tiles; /* as windows over the input */
    tensor_boxes boxes;
    tensor_box reach; /* of the largest */
    int64_t inputs, outputs, block, blocks;
    int64_t width, panels, parts;
    int64_t factor_stride, sums_stride; /* of a term */
    float *weights;                     /* [panels, terms, inputs, outputs of a panel] */
    int64_t *tile_offsets, *input_offsets;
    int spoilt; /* some output is not finite */
} tensor_winograd_work;

static float *tensor_winograd_buffer(const tensor_winograd_work *work, int worker, int buffer) {
    return (float *)tensor_worker_buffer(&work->shop, worker, buffer);
}

static tensor_run_of_tiles tensor_tiles_at(float *data, int64_t tile, int64_t row, int64_t column) {
    tensor_run_of_tiles run = {NULL, tile, row, column};
    run.data = data;
    return run;
}

typedef struct {
    tensor_region region; /* its outputs, at one position */
    int64_t width;
    float *weights;
} tensor_winograd_panel;

static tensor_winograd_panel tensor_winograd_panel_at(const tensor_winograd_work *work, int64_t number) {
    int64_t first = number * work->width, count = tensor_lesser(work->width, work->outputs - first);
    int64_t vectors = tensor_panel_vectors(&work->shop, TENSOR_PATCH_NUMBERS, count);
    tensor_winograd_panel panel = {{{0, 1}, {first, count}, {{0, 1}, {0, 1}, {0, 1}}},
                                   vectors * work->shop.lanes,
                                   work->weights + first * TENSOR_WINOGRAD_TERMS * work->inputs};
    return panel;
}

/* The terms of some inputs' weights, for one panel. */
static void tensor_transform_weights(void *context, int64_t job, int worker) {
    const tensor_winograd_work *work = (const tensor_winograd_work *)context;
    int64_t shares = tensor_divide_up(work->inputs, TENSOR_WINOGRAD_STAGED_INPUTS);
    int64_t first = job % shares * TENSOR_WINOGRAD_STAGED_INPUTS;
    int64_t count = tensor_lesser(TENSOR_WINOGRAD_STAGED_INPUTS, work->inputs - first);
    tensor_winograd_panel panel = tensor_winograd_panel_at(work, job / shares);
    const int64_t width = panel.width, term = work->inputs * width;
    float *staged = tensor_winograd_buffer(work, worker, TENSOR_WINOGRAD_PANEL);
    if (panel.region.channels.count < width)
        tensor_clear_worker_buffer(&work->shop, worker, TENSOR_WINOGRAD_PANEL);
    tensor_grid weight = tensor_weight_grid(work->task->weight);
    panel.region.box.columns = tensor_span_of(first * 9, count * 9);
    tensor_stage(tensor_positions_grid((char *)staged, TENSOR_FLOAT32, &panel.region.box, width, 1), &weight,
                 &panel.region);
    tensor_transform_tiles(TENSOR_TRANSFORM_WEIGHT,
                           tensor_tiles_at(panel.weights + first * width, width, 4 * term, term),
                           tensor_tiles_at(staged, 9 * width, 3 * width, width), count, width);
}

static void tensor_transform_inputs(const tensor_winograd_work *work, int worker, const tensor_box *box) {
    const int64_t block = work->block, depth = work->blocks * block, term = work->factor_stride;
    float *input = tensor_winograd_buffer(work, worker, TENSOR_WINOGRAD_INPUT);
    tensor_grid staged = tensor_positions_grid((char *)input, TENSOR_FLOAT32, &work->reach, depth, 1);
    tensor_grid image = tensor_image_grid(work->task->input, 1);
    tensor_region region = {{0, 1}, {0, work->inputs}, *box};
    tensor_stage_padded(staged, tensor_worker_buffer_bytes(&work->shop, TENSOR_WINOGRAD_INPUT),
                        (tensor_box *)tensor_worker_buffer(&work->shop, worker, TENSOR_WINOGRAD_FILLED),
                        &image, region, &work->tiles);
    const int64_t pitch = staged.strides[TENSOR_GRID_ROW];
    float *factor = tensor_winograd_buffer(work, worker, TENSOR_WINOGRAD_FACTOR);
    for (int64_t sample = 0; sample < box->samples.count; sample++) {
        for (int64_t row = 0; row < box->rows.count; row++, factor += box->columns.count * block) {
            float *from = input + sample * staged.strides[TENSOR_GRID_SAMPLE] + 2 * row * pitch;
            for (int64_t first = 0; first < work->inputs; first += block)
                tensor_transform_tiles(
                    TENSOR_TRANSFORM_INPUT,
                    tensor_tiles_at(factor + work->input_offsets[first], block, 4 * term, term),
                    tensor_tiles_at(from + first, 2 * depth, pitch, depth), box->columns.count, block);
        }
    }
}

static void tensor_multiply_terms(const tensor_winograd_work *work, int worker,
                                  const tensor_winograd_panel *panel, int64_t tiles) {
    float *zeros = tensor_winograd_buffer(work, worker, TENSOR_WINOGRAD_START), *bias = zeros + work->width;
    tensor_clear_worker_buffer(&work->shop, worker, TENSOR_WINOGRAD_START);
    if (work->task->bias) {
        tensor_grid given = tensor_bias_grid(work->task->bias, work->outputs);
        tensor_stage(tensor_positions_grid((char *)bias, TENSOR_FLOAT32, &panel->region.box, panel->width, 1),
                     &given, &panel->region);
    }
    const int64_t row_bytes = panel->width * (int64_t)sizeof(float);
    tensor_patch_product product = TENSOR_ZEROED;
    product.row_offsets = work->tile_offsets;
    product.rows = tiles;
    product.vectors = panel->width / work->shop.lanes;
    product.panel = (const char *)panel->weights;
    for (int64_t term = 0; term < TENSOR_WINOGRAD_TERMS; term++) {
        product.staged = (char *)(tensor_winograd_buffer(work, worker, TENSOR_WINOGRAD_FACTOR) +
                                  term * work->factor_stride);
        product.sums =
            (char *)(tensor_winograd_buffer(work, worker, TENSOR_WINOGRAD_SUMS) + term * work->sums_stride);
        product.start = (const char *)(term == TENSOR_WINOGRAD_BIAS_TERM ? bias : zeros);
        for (int64_t first = 0; first < work->inputs; first += work->block, product.start = NULL) {
            product.depth_offsets = work->input_offsets + first;
            product.depth = tensor_lesser(work->block, work->inputs - first);
            tensor_lookahead next = {product.panel + product.depth * row_bytes, work->block, row_bytes,
                                     row_bytes};
            product.ahead = next;
            tensor_multiply_patches(&product, TENSOR_FLOAT32);
            product.panel = next.data;
        }
    }
}

static tensor_span tensor_outputs_of_tiles(tensor_span tiles, int64_t size) {
    return tensor_span_of(2 * tiles.first, tensor_lesser(2 * tiles.count, size - 2 * tiles.first));
}

static void tensor_transform_outputs(tensor_winograd_work *work, int worker,
                                     const tensor_winograd_panel *panel, const tensor_box *box) {
    const int64_t width = panel->width, run = box->columns.count * width, term = work->sums_stride;
    float *sums = tensor_winograd_buffer(work, worker, TENSOR_WINOGRAD_SUMS);
    float *staged = tensor_winograd_buffer(work, worker, TENSOR_WINOGRAD_PANEL);
    for (int64_t row = 0; row < box->samples.count * box->rows.count; row++)
        if (!tensor_transform_tiles(
                TENSOR_TRANSFORM_OUTPUT, tensor_tiles_at(staged + 4 * row * run, 2 * width, 2 * run, width),
                tensor_tiles_at(sums + row * run, width, 4 * term, term), box->columns.count, width))
            TENSOR_ATOMIC_STORE(&work->spoilt, 1);
    const tensor_windows *windows = &work->task->windows;
    tensor_box whole = {box->samples, {0, 2 * box->rows.count}, {0, 2 * box->columns.count}};
    tensor_region region = panel->region;
    region.box.samples = box->samples;
    region.box.rows = tensor_outputs_of_tiles(box->rows, windows->rows.count);
    region.box.columns = tensor_outputs_of_tiles(box->columns, windows->columns.count);
    tensor_grid image = tensor_image_grid(work->task->output, 1);
    tensor_unstage(tensor_positions_grid((char *)staged, TENSOR_FLOAT32, &whole, width, 1), &image, &region);
}

/* One box, for some panels. */
static void tensor_winograd_box(void *context, int64_t job, int worker) {
    tensor_winograd_work *work = (tensor_winograd_work *)context;
    if (TENSOR_ATOMIC_LOAD(&work->spoilt)) return;
    tensor_box box = tensor_box_at(&work->boxes, job / work->parts);
    tensor_transform_inputs(work, worker, &box);
    for (int64_t number = job % work->parts; number < work->panels; number += work->parts) {
        tensor_winograd_panel panel = tensor_winograd_panel_at(work, number);
        tensor_multiply_terms(work, worker, &panel, tensor_box_positions(&box));
        tensor_transform_outputs(work, worker, &panel, &box);
    }
}

static tensor_window_axis tensor_tile_axis(tensor_window_axis axis) {
    axis.count = tensor_divide_up(axis.count, 2);
    axis.kernel = 4;
    axis.stride = 2;
    return axis;
}

static bool tensor_axis_suits_winograd(const tensor_window_axis *axis) {
    return axis->kernel == 3 && axis->stride == 1 && axis->dilation == 1 && axis->count > 2;
}

static bool tensor_tap_is_masked(const tensor_array *weight, int tap) {
    const int64_t *strides = weight->strides.at, bytes = tensor_dtype_bytes(weight->dtype);
    for (int64_t output = 0; output < weight->shape.at[1]; output++) {
        for (int64_t at = tap; at < weight->shape.at[2]; at += 9) {
            const char *element = weight->data + (output * strides[1] + at * strides[2]) * bytes;
            if (tensor_load_number(element, weight->dtype).real != 0) return false;
        }
    }
    return true;
}

/* What lies under a tap of zeros would cancel only to within rounding, and a causal model would see it. */
static bool tensor_has_masked_tap(const tensor_array *weight) {
    for (int tap = 0; tap < 9; tap++)
        if (tensor_tap_is_masked(weight, tap)) return true;
    return false;
}

bool tensor_suits_winograd(const tensor_convolve_task *task) {
    const tensor_window_axis *rows = &task->windows.rows, *columns = &task->windows.columns;
    int64_t inputs = task->input->shape.at[1], outputs = task->output->shape.at[1];
    return !task->finds_weight && task->input->dtype != TENSOR_FLOAT64 && task->weight->shape.at[0] == 1 &&
           tensor_axis_suits_winograd(rows) && tensor_axis_suits_winograd(columns) &&
           tensor_lesser(inputs, outputs) >= TENSOR_WINOGRAD_LEAST_CHANNELS &&
           inputs * outputs <= TENSOR_WINOGRAD_MOST_KERNELS &&
           task->input->shape.at[0] * tensor_tile_axis(*rows).count * tensor_tile_axis(*columns).count >=
               TENSOR_WINOGRAD_LEAST_TILES &&
           !tensor_has_masked_tap(task->weight);
}

static void tensor_plan_winograd(tensor_winograd_work *work) {
    const tensor_convolve_task *task = work->task;
    const int64_t lanes = work->shop.lanes, line = TENSOR_CACHE_LINE / sizeof(float);
    work->inputs = task->input->shape.at[1];
    work->outputs = task->output->shape.at[1];
    work->width = lanes * tensor_panel_vectors(&work->shop, TENSOR_PATCH_NUMBERS, work->outputs);
    work->panels = tensor_divide_up(work->outputs, work->width);
    work->blocks = tensor_divide_up(work->inputs, tensor_panel_depth(&work->shop));
    work->block = tensor_divide_up(work->inputs, work->blocks * lanes) * lanes;
    work->tiles.rows = tensor_tile_axis(task->windows.rows);
    work->tiles.columns = tensor_tile_axis(task->windows.columns);
    tensor_array tiled = *task->output;
    tiled.shape.at[2] = work->tiles.rows.count;
    tiled.shape.at[3] = work->tiles.columns.count;
    work->boxes = tensor_cut_image(&tiled, TENSOR_WINOGRAD_TILES);
    work->reach = tensor_box_reach(&work->boxes.largest, &work->tiles);
    work->parts = tensor_lesser(tensor_divide_up(tensor_plenty_of_jobs(), work->boxes.count), work->panels);
    /* One line more keeps the terms of a tile from falling into the same set of the cache. */
    int64_t tiles = tensor_box_positions(&work->boxes.largest);
    work->factor_stride = work->blocks * tiles * work->block + line;
    work->sums_stride = (tiles + TENSOR_PATCH_SPARE_ROWS) * work->width + line;
}

static bool tensor_equip_winograd(tensor_winograd_work *work) {
    const int64_t tiles = tensor_box_positions(&work->boxes.largest);
    const double bytes = sizeof(float);
    double sizes[TENSOR_WORKER_BUFFERS] = {
        bytes * (double)(tensor_box_positions(&work->reach) * work->blocks * work->block),
        sizeof(tensor_box),
        bytes * (double)(TENSOR_WINOGRAD_TERMS * work->factor_stride),
        bytes * (double)(TENSOR_WINOGRAD_TERMS * work->sums_stride),
        bytes * (double)(2 * work->width),
        bytes *
            (double)(tensor_greater(4 * tiles, (int64_t)9 * TENSOR_WINOGRAD_STAGED_INPUTS) * work->width)};
    double cost = (double)tensor_box_positions(&work->boxes.whole) * TENSOR_WINOGRAD_TERMS *
                  (double)(work->inputs * work->outputs) / (double)work->shop.lanes;
    if (!tensor_equip_workers(&work->shop, sizes, work->boxes.count * work->parts, cost)) return false;
    /* The last product looks one block ahead, like the others. */
    work->weights = (float *)tensor_scratch(
        (work->panels * TENSOR_WINOGRAD_TERMS * work->inputs + work->block) * work->width, sizeof(float));
    if (!work->weights) return false;
    work->input_offsets =
        (int64_t *)tensor_scratch(work->inputs + tiles + TENSOR_PATCH_SPARE_ROWS, sizeof(int64_t));
    if (!work->input_offsets) return false;
    work->tile_offsets = work->input_offsets + work->inputs;
    for (int64_t input = 0; input < work->inputs; input++)
        work->input_offsets[input] = input / work->block * tiles * work->block + input % work->block;
    for (int64_t tile = 0; tile < tiles + TENSOR_PATCH_SPARE_ROWS; tile++)
        work->tile_offsets[tile] = tile < tiles ? tile * work->block : 0;
    for (int worker = 0; worker < work->shop.workers; worker++)
        tensor_clear_worker_buffer(&work->shop, worker, TENSOR_WINOGRAD_FILLED);
    return true;
}

bool tensor_convolve_by_winograd(const tensor_convolve_task *task, bool *is_finite) {
    tensor_winograd_work work = TENSOR_ZEROED;
    work.task = task;
    work.shop = tensor_workshop_for(TENSOR_FLOAT32);
    tensor_plan_winograd(&work);
    if (!tensor_equip_winograd(&work)) return false;
    tensor_parallel_tasks(work.panels * tensor_divide_up(work.inputs, TENSOR_WINOGRAD_STAGED_INPUTS),
                          work.shop.workers, tensor_transform_weights, &work);
    tensor_parallel_tasks(work.boxes.count * work.parts, work.shop.workers, tensor_winograd_box, &work);
    *is_finite = !work.spoilt;
    return true;
}
