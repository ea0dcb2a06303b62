/* Workers' buffers, and copies between them and images. */
#include "cpu/window/stage.h"

#include "base/object.h"
#include "base/pool.h"
#include "cpu/convert.h"
#include "cpu/product/schedule.h"
#include "cpu/vector/vector.h"

/* More than any machine has, and little enough that a few such sizes add up without overflow. */
#define TENSOR_HOPELESS_BYTES 1e18

tensor_workshop tensor_workshop_for(tensor_dtype dtype) {
    tensor_workshop shop = TENSOR_ZEROED;
    shop.dtype = tensor_compute_dtype(dtype);
    shop.bytes = tensor_dtype_bytes(shop.dtype);
    shop.lanes = tensor_gemm_loops_for(shop.dtype)->lanes;
    return shop;
}

int64_t tensor_plenty_of_jobs(void) {
    int64_t threads = tensor_get_num_threads();
    return threads == 1 ? 1 : 2 * threads;
}

bool tensor_equip_workers(tensor_workshop *shop, const double *bytes, int64_t jobs, double cost) {
    double worthwhile = fmax(cost / TENSOR_GEMM_THREAD_COST, 1);
    shop->workers = (int)fmin(worthwhile, (double)tensor_lesser(jobs, tensor_get_num_threads()));
    for (int buffer = 0; buffer < TENSOR_WORKER_BUFFERS; buffer++) {
        int64_t lines =
            tensor_divide_up((int64_t)fmin(bytes[buffer], TENSOR_HOPELESS_BYTES), TENSOR_CACHE_LINE);
        shop->starts[buffer + 1] = shop->starts[buffer] + lines * TENSOR_CACHE_LINE;
    }
    shop->stride = tensor_worker_stride(shop->starts[TENSOR_WORKER_BUFFERS], shop->workers);
    shop->memory = (char *)tensor_scratch(shop->stride, (size_t)shop->workers);
    return shop->memory != NULL;
}

void tensor_clear_worker_buffer(const tensor_workshop *shop, int worker, int buffer) {
    memset(tensor_worker_buffer(shop, worker, buffer), 0, tensor_worker_buffer_bytes(shop, buffer));
}

tensor_grid tensor_image_grid(const tensor_array *image, int64_t groups) {
    const int64_t *strides = image->strides.at;
    tensor_grid grid = {
        image->data,
        image->dtype,
        {image->shape.at[1] / groups * strides[1], strides[1], strides[0], strides[2], strides[3]},
        false,
        0};
    return grid;
}

tensor_grid tensor_weight_grid(const tensor_array *weight) {
    const int64_t *strides = weight->strides.at;
    tensor_grid grid = {weight->data, weight->dtype, {strides[0], strides[1], 0, 0, strides[2]}, false, 0};
    return grid;
}

tensor_grid tensor_bias_grid(const tensor_array *bias, int64_t channels) {
    int64_t stride = bias->strides.at[0];
    tensor_grid grid = {bias->data, bias->dtype, {channels * stride, stride, 0, 0, 0}, false, 0};
    return grid;
}

tensor_grid tensor_positions_grid(char *data, tensor_dtype dtype, const tensor_box *box, int64_t width,
                                  int64_t spread) {
    int64_t row = box->columns.count * width;
    tensor_grid grid = {NULL, dtype, {1, spread, box->rows.count * row, row, width}, false, 0};
    grid.data = data;
    return grid;
}

tensor_grid tensor_grid_from(const tensor_grid *grid, const tensor_region *region) {
    const int64_t *strides = grid->strides;
    tensor_grid part = *grid;
    part.data += tensor_dtype_bytes(grid->dtype) * (region->groups.first * strides[TENSOR_GRID_GROUP] +
                                                    region->channels.first * strides[TENSOR_GRID_CHANNEL] +
                                                    region->box.samples.first * strides[TENSOR_GRID_SAMPLE] +
                                                    region->box.rows.first * strides[TENSOR_GRID_ROW] +
                                                    region->box.columns.first * strides[TENSOR_GRID_COLUMN]);
    return part;
}

/* ---- Copies ---- */

typedef struct {
    int64_t count, to, from; /* the strides are in bytes */
} tensor_stage_axis;

/* The two innermost axes of a copy. If `to` is contiguous along the first, and `from` along either, vectors
 * do it. */
typedef struct {
    tensor_stage_axis along, across;
    tensor_dtype to_dtype, from_dtype;
    bool is_paired;
    int64_t twin;
} tensor_sheet;

typedef void tensor_sheet_fn(const tensor_sheet *sheet, char *to, const char *from);

#define TENSOR_TEMPLATE "cpu/window/stage.inc"
#include "cpu/vector/each_float.inc"

static void tensor_copy_scattered_sheet(const tensor_sheet *sheet, char *to, const char *from) {
    tensor_stage_axis along = sheet->along;
    tensor_dtype dtype = sheet->is_paired ? sheet->from_dtype : sheet->to_dtype;
    for (int64_t line = 0; line < sheet->across.count; line++)
        for (int64_t half = 0; half <= sheet->is_paired; half++)
            tensor_cpu_convert(to + line * sheet->across.to + half * 2, dtype, along.to,
                               from + line * sheet->across.from + half * 2 * sheet->twin, sheet->from_dtype,
                               along.from, along.count);
}

/* Puts the axes in the order of the target's memory, and joins those that follow each other on both sides.
 * The rest of `axes` get one step. */
static void tensor_order_stage_axes(tensor_stage_axis *axes, const tensor_grid *to, const tensor_grid *from,
                                    const tensor_region *region) {
    const int64_t counts[TENSOR_GRID_AXES] = {region->groups.count, region->channels.count,
                                              region->box.samples.count, region->box.rows.count,
                                              region->box.columns.count};
    int64_t to_bytes = tensor_dtype_bytes(to->dtype), from_bytes = tensor_dtype_bytes(from->dtype);
    int sorted = 0, kept = 0;
    for (int i = 0; i < TENSOR_GRID_AXES; i++) {
        tensor_stage_axis axis = {counts[i], to->strides[i] * to_bytes, from->strides[i] * from_bytes};
        if (axis.count == 1) continue;
        int place = sorted++;
        for (; place > 0 && axes[place - 1].to > axis.to; place--)
            axes[place] = axes[place - 1];
        axes[place] = axis;
    }
    for (int i = 0; i < sorted; i++) {
        tensor_stage_axis *last = &axes[kept > 0 ? kept - 1 : 0];
        if (kept > 0 && axes[i].to == last->count * last->to && axes[i].from == last->count * last->from)
            last->count *= axes[i].count;
        else
            axes[kept++] = axes[i];
    }
    for (const tensor_stage_axis single = {1, 0, 0}; kept < TENSOR_GRID_AXES; kept++)
        axes[kept] = single;
}

/* Brings the axis along which the source is contiguous among the first two, if there is one. */
static tensor_sheet_fn *tensor_choose_sheet(tensor_stage_axis *axes, tensor_dtype to, tensor_dtype from) {
    static tensor_sheet_fn *const straight[TENSOR_ISA_COUNT][2] =
        TENSOR_FLOAT_TABLE(tensor_copy_straight_sheet);
    static tensor_sheet_fn *const crossed[TENSOR_ISA_COUNT][2] =
        TENSOR_FLOAT_TABLE(tensor_copy_crossed_sheet);
    if (axes[0].to != tensor_dtype_bytes(to)) return tensor_copy_scattered_sheet;
    if (axes[0].from == tensor_dtype_bytes(from)) return TENSOR_PICK(straight, to);
    for (int i = 1; i < TENSOR_GRID_AXES; i++) {
        tensor_stage_axis found = axes[i];
        if (found.from != tensor_dtype_bytes(from)) continue;
        for (; i > 1; i--)
            axes[i] = axes[i - 1];
        axes[1] = found;
        return TENSOR_PICK(crossed, to);
    }
    return tensor_copy_scattered_sheet;
}

static void tensor_copy_grid(const tensor_grid *to, const tensor_grid *from, const tensor_region *region) {
    tensor_stage_axis axes[TENSOR_GRID_AXES];
    tensor_order_stage_axes(axes, to, from, region);
    tensor_sheet_fn *copy = tensor_choose_sheet(axes, to->dtype, from->dtype);
    tensor_sheet sheet = {axes[0], axes[1], to->dtype, from->dtype, from->is_paired, from->twin};
    for (int64_t i = 0; i < axes[4].count; i++)
        for (int64_t j = 0; j < axes[3].count; j++)
            for (int64_t k = 0; k < axes[2].count; k++)
                copy(&sheet, to->data + i * axes[4].to + j * axes[3].to + k * axes[2].to,
                     from->data + i * axes[4].from + j * axes[3].from + k * axes[2].from);
}

void tensor_stage(tensor_grid staged, const tensor_grid *image, const tensor_region *region) {
    tensor_grid part = tensor_grid_from(image, region);
    tensor_copy_grid(&staged, &part, region);
}

void tensor_unstage(tensor_grid staged, const tensor_grid *image, const tensor_region *region) {
    tensor_grid part = tensor_grid_from(image, region);
    tensor_copy_grid(&part, &staged, region);
}

void tensor_stage_padded(tensor_grid staged, size_t bytes, tensor_box *filled, const tensor_grid *image,
                         tensor_region region, const tensor_windows *windows) {
    tensor_box reach = tensor_box_reach(&region.box, windows);
    region.box = tensor_box_inside(&reach, windows);
    tensor_region place = {{0, 0}, {0, 0}, region.box};
    place.box.samples.first = 0;
    place.box.rows.first -= reach.rows.first;
    place.box.columns.first -= reach.columns.first;
    if (memcmp(&place.box, filled, sizeof *filled) != 0) memset(staged.data, 0, bytes);
    *filled = place.box;
    if (tensor_box_positions(filled) > 0) tensor_stage(tensor_grid_from(&staged, &place), image, &region);
}
