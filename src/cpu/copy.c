/* The kernel that copies, casts and fills. It goes run by run, unless runs would be short or would stride
 * across the source; then it goes by two-dimensional tiles that fit the level-1 cache. */
#include "cpu/copy.h"

#include "base/pool.h"
#include "core/number.h"
#include "cpu/convert.h"
#include "cpu/fetch.h"
#include "cpu/kernels.h"
#include "cpu/move.h"
#include "cpu/stream.h"
#include "cpu/vector/vector.h"

/* Bytes read and written that repay the handing of work to another thread: a few microseconds. */
#define TENSOR_COPY_GRAIN_BYTES (256 * 1024)
/* A run shorter than this costs more to start than to copy. */
#define TENSOR_COPY_SHORT_RUN 12

typedef struct {
    const tensor_plan *plan;
    int row_axis;
    bool streams, fetches;
    int64_t sides[TENSOR_MAX_DIMS]; /* of a tile: 1, except along axis 0 and row_axis */
} tensor_copy_tiling;

#define TENSOR_TEMPLATE "cpu/copy.inc"
#include "cpu/vector/each_float.inc"

static void tensor_copy_run(void *context, char *const *data, const int64_t *strides, int64_t count) {
    const tensor_plan *plan = (const tensor_plan *)context;
    tensor_cpu_convert(data[0], plan->dtypes[0], strides[0], data[1], plan->dtypes[1], strides[1], count);
}

static void tensor_copy_by_rows(const tensor_copy_tile *tile) {
    const tensor_copy_side *to = &tile->to, *from = &tile->from;
    for (int64_t row = 0; row < tile->rows; row++)
        tensor_cpu_convert(to->data + row * to->row_stride, to->dtype, to->column_stride,
                           from->data + row * from->row_stride, from->dtype, from->column_stride,
                           tile->columns);
}

static void tensor_copy_by_columns(const tensor_copy_tile *tile) {
    const tensor_copy_side *to = &tile->to, *from = &tile->from;
    for (int64_t column = 0; column < tile->columns; column++)
        tensor_cpu_convert(to->data + column * to->column_stride, to->dtype, to->row_stride,
                           from->data + column * from->column_stride, from->dtype, from->row_stride,
                           tile->rows);
}

static bool tensor_copy_by_squares(const tensor_copy_tile *tile) {
    static bool (*const loops[TENSOR_ISA_COUNT][2])(const tensor_copy_tile *) =
        TENSOR_FLOAT_TABLE(tensor_transpose_tile);
    int bytes = tensor_dtype_bytes(tile->to.dtype);
    if (bytes == 1 || tile->to.dtype != tile->from.dtype) return false;
    if (tile->to.column_stride != bytes || tile->from.row_stride != bytes) return false;
    return loops[tensor_machine_isa()][bytes == 8](tile);
}

/* Whether each column starts where the last one ended, as the channels of pixels do. */
static bool tensor_copy_columns_join(const tensor_copy_tile *tile) {
    return tile->from.column_stride == tile->rows * tile->from.row_stride;
}

/* Reads the source along its grain into a dense buffer, casting on the way, and transposes from there. Read
 * directly, rows that are a power of two apart would evict each other. */
static void tensor_copy_through_buffer(const tensor_copy_tile *tile) {
    TENSOR_ALIGNED(TENSOR_CACHE_LINE) tensor_element buffer[TENSOR_COPY_TILE_AREA];
    int64_t bytes = tensor_dtype_bytes(tile->to.dtype);
    tensor_copy_side dense = {(char *)buffer, tile->to.dtype, bytes, bytes * tile->rows};
    tensor_copy_tile inward = {dense, tile->from, tile->rows, tile->columns, false};
    tensor_copy_tile outward = {tile->to, dense, tile->rows, tile->columns, false};
    if (tensor_copy_columns_join(tile)) {
        inward.rows *= inward.columns;
        inward.columns = 1;
    }
    tensor_copy_by_columns(&inward);
    if (!tensor_copy_by_squares(&outward)) tensor_copy_by_rows(&outward);
}

void tensor_copy_one_tile(const tensor_copy_tile *tile) {
    const tensor_copy_side *to = &tile->to, *from = &tile->from;
    int bytes = tensor_dtype_bytes(to->dtype);
    bool casts = to->dtype != from->dtype;
    bool is_transposed = from->row_stride != 0 && from->row_stride < from->column_stride;
    bool casts_first = casts && tensor_copy_columns_join(tile) &&
                       !tensor_is_channel_cast(to->dtype, from->dtype, from->column_stride);
    if (tensor_copy_by_squares(tile)) return;
    if (!casts && to->column_stride == bytes && from->column_stride == bytes)
        tensor_move_rows(to->data, to->row_stride, from->data, from->row_stride, tile->rows,
                         tile->columns * bytes);
    else if (tile->columns < TENSOR_COPY_SHORT_RUN && tile->columns < tile->rows)
        tensor_copy_by_columns(tile);
    else if (is_transposed && (tile->rows >= TENSOR_COPY_SHORT_RUN || casts_first))
        tensor_copy_through_buffer(tile);
    else
        tensor_copy_by_rows(tile);
}

/* The target's rows are contiguous. */
static void tensor_copy_tile_streaming(const tensor_copy_tile *tile) {
    TENSOR_ALIGNED(TENSOR_CACHE_LINE) tensor_element buffer[TENSOR_COPY_TILE_AREA];
    tensor_copy_tile inward = *tile;
    inward.to.data = (char *)buffer;
    inward.to.row_stride = tile->columns * tile->to.column_stride;
    tensor_copy_one_tile(&inward);
    const tensor_copy_side *from = &tile->from;
    bool is_turned_square =
        tile->rows == tile->columns && from->row_stride == tensor_dtype_bytes(from->dtype);
    for (int64_t row = 0; row < tile->rows; row++) {
        /* The same column of the next tile. */
        if (is_turned_square)
            tensor_fetch_for_streaming(from->data, (tile->columns + row) * from->column_stride,
                                       tile->rows * from->row_stride);
        tensor_stream_bytes(tile->to.data + row * tile->to.row_stride,
                            inward.to.data + row * inward.to.row_stride, inward.to.row_stride);
    }
}

static void tensor_copy_tiles(void *context, int64_t begin, int64_t end) {
    const tensor_copy_tiling *tiling = (const tensor_copy_tiling *)context;
    const tensor_plan *plan = tiling->plan;
    const int64_t *row_strides = plan->strides[tiling->row_axis], *column_strides = plan->strides[0];
    for (int64_t number = begin; number < end; number++) {
        tensor_copy_tile tile = {{plan->data[0], plan->dtypes[0], row_strides[0], column_strides[0]},
                                 {plan->data[1], plan->dtypes[1], row_strides[1], column_strides[1]},
                                 0,
                                 0,
                                 tiling->fetches};
        int64_t rest = number;
        for (int axis = 0; axis < plan->axes; axis++) {
            int64_t side = tiling->sides[axis], tiles = tensor_divide_up(plan->sizes[axis], side);
            int64_t start = rest % tiles * side, length = tensor_lesser(side, plan->sizes[axis] - start);
            rest /= tiles;
            tile.to.data += start * plan->strides[axis][0];
            tile.from.data += start * plan->strides[axis][1];
            if (axis == 0) tile.columns = length;
            if (axis == tiling->row_axis) tile.rows = length;
        }
        if (tiling->streams)
            tensor_copy_tile_streaming(&tile);
        else
            tensor_copy_one_tile(&tile);
    }
    if (tiling->streams) tensor_finish_streaming();
}

/* The axis that makes tiles with axis 0, or 0 if plain runs are better. */
static int tensor_copy_row_axis(const tensor_plan *plan) {
    int closest = 0;
    for (int axis = 1; axis < plan->axes; axis++)
        if (plan->strides[axis][1] != 0 && plan->strides[axis][1] < plan->strides[closest][1]) closest = axis;
    if (closest == 0 && plan->axes > 1 && plan->sizes[0] <= TENSOR_COPY_TILE_SIDE) return 1;
    return closest;
}

static void tensor_copy_tiled(const tensor_plan *plan, int row_axis, int64_t grain) {
    tensor_copy_tiling tiling = {plan, row_axis, false, false, {0}};
    int64_t tiles = 1;
    /* Where one axis is short, the tile grows along the other. */
    int64_t columns = tensor_lesser(plan->sizes[0], TENSOR_COPY_TILE_SIDE);
    int64_t rows = tensor_lesser(plan->sizes[row_axis], TENSOR_COPY_TILE_AREA / columns);
    columns = tensor_lesser(plan->sizes[0],
                            tensor_greater(columns, TENSOR_COPY_TILE_SIDE / rows * TENSOR_COPY_TILE_SIDE));
    const int64_t bytes = plan->count * tensor_dtype_bytes(plan->dtypes[0]);
    /* Long rows are written nearly in order. */
    tiling.streams =
        tensor_plan_should_stream(plan) &&
        (columns <= TENSOR_COPY_TILE_SIDE || tensor_plan_should_bypass(plan)) &&
        tensor_pieces_can_stream(plan->data[0], plan->strides[row_axis][0], columns * plan->strides[0][0]);
    tiling.fetches = !tiling.streams && bytes > tensor_machine_traits().cache_bytes;
    for (int axis = 0; axis < plan->axes; axis++) {
        tiling.sides[axis] = axis == 0 ? columns : axis == row_axis ? rows : 1;
        tiles *= tensor_divide_up(plan->sizes[axis], tiling.sides[axis]);
    }
    tensor_parallel_for(tiles, tensor_divide_up(grain, rows * columns), tensor_copy_tiles, &tiling);
}

bool tensor_cpu_copy(const tensor_copy_task *task) {
    const tensor_plan *plan = &task->plan;
    int widest =
        (int)tensor_greater(tensor_dtype_bytes(plan->dtypes[0]), tensor_dtype_bytes(plan->dtypes[1]));
    int64_t grain = TENSOR_COPY_GRAIN_BYTES / (2 * widest);
    int row_axis = tensor_copy_row_axis(plan);
    bool is_plain =
        plan->axes == 1 && plan->dtypes[0] == plan->dtypes[1] && plan->strides[0][0] == plan->strides[0][1];
    if (row_axis != 0 && plan->count > 0)
        tensor_copy_tiled(plan, row_axis, grain);
    else if (plan->count > grain && tensor_plan_should_stream(plan))
        tensor_plan_stream(plan, grain, is_plain ? NULL : tensor_copy_run, (void *)plan);
    else
        tensor_plan_run(plan, grain, tensor_copy_run, (void *)plan);
    return true;
}
