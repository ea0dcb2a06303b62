/* Elementwise ops by many rows at a time. Rows lie along axis 0 of the plan, and the visits here are along
 * axis 1. */
#include "cpu/map_rows.h"

#include "cpu/copy.h"
#include "cpu/move.h"

/* Below this, gathering a row costs less than calling the loop for it. */
#define TENSOR_MAP_SHORT_ROW 24
/* One float32 for each row is spread over it a span at a time, the 16 bytes that any machine stores at once,
 * which pays up to a longer row. */
#define TENSOR_MAP_SPAN 4
#define TENSOR_MAP_SPREAD_ROW 80
/* Each gathered operand has a tile of this size, or two where there are enough, which halves the calls of the
 * loop. One that repeats a row is gathered only once, which pays for any row that fits twice. */
#define TENSOR_MAP_TILE_BYTES 4096
/* A transposed input is turned in tiles of so many rows, which is a cache line of float32. */
#define TENSOR_MAP_TURNED_ROWS 16
#define TENSOR_MAP_TURNED_COLUMNS (TENSOR_COPY_TILE_AREA / TENSOR_MAP_TURNED_ROWS)

static void tensor_map_run_rows(tensor_map_job *job, int64_t least_rows, tensor_run_fn *run) {
    tensor_plan rows = *job->plan;
    int64_t columns = rows.sizes[0];
    rows.axes--;
    rows.count /= columns;
    memmove(rows.sizes, rows.sizes + 1, (size_t)rows.axes * sizeof rows.sizes[0]);
    memmove(rows.strides, rows.strides + 1, (size_t)rows.axes * sizeof rows.strides[0]);
    tensor_plan_run(&rows, least_rows, run, job);
}

/* ---- Short rows */

typedef struct {
    char *data;
    int64_t row_stride, column_stride;
} tensor_map_tile;

TENSOR_INLINE void tensor_map_move_as(tensor_map_tile to, tensor_map_tile from, int64_t rows, int64_t columns,
                                      size_t bytes) {
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++)
            memcpy(to.data + row * to.row_stride + column * to.column_stride,
                   from.data + row * from.row_stride + column * from.column_stride, bytes);
}

/* Fills each contiguous row of `to`, which is a span or longer, with the one element of that row of `from`.
 */
static void tensor_map_spread(tensor_map_tile to, tensor_map_tile from, int64_t rows) {
    for (int64_t row = 0; row < rows; row++) {
        uint32_t element;
        memcpy(&element, from.data + row * from.row_stride, sizeof element);
        uint32_t span[TENSOR_MAP_SPAN] = {element, element, element, element};
        char *start = to.data + row * to.row_stride, *last = start + to.row_stride - sizeof span;
        for (; start < last; start += sizeof span)
            memcpy(start, span, sizeof span);
        memcpy(last, span, sizeof span);
    }
}

static void tensor_map_move(tensor_map_tile to, tensor_map_tile from, int64_t rows, int64_t columns,
                            int64_t bytes) {
    if (to.column_stride == bytes && from.column_stride == bytes) {
        tensor_move_rows(to.data, to.row_stride, from.data, from.row_stride, rows, columns * bytes);
        return;
    }
    if (columns >= TENSOR_MAP_SPAN && bytes == sizeof(uint32_t) && from.column_stride == 0) {
        tensor_map_spread(to, from, rows);
        return;
    }
    switch (bytes) {
    case 1: tensor_map_move_as(to, from, rows, columns, 1); break;
    case 2: tensor_map_move_as(to, from, rows, columns, 2); break;
    case 4: tensor_map_move_as(to, from, rows, columns, 4); break;
    default: tensor_map_move_as(to, from, rows, columns, 8); break;
    }
}

/* Whether each row of an operand starts where the last one ended, so that together they are one run. */
static bool tensor_map_rows_join(const tensor_plan *plan, int operand) {
    return plan->strides[1][operand] == plan->sizes[0] * plan->strides[0][operand];
}

static int64_t tensor_map_tile_bytes(const tensor_plan *plan) {
    return plan->operands <= TENSOR_MAX_OPERANDS / 2 ? 2 * TENSOR_MAP_TILE_BYTES : TENSOR_MAP_TILE_BYTES;
}

static int64_t tensor_map_tile_rows(const tensor_plan *plan) {
    int64_t widest = 1;
    for (int k = 0; k < plan->operands; k++)
        if (!tensor_map_rows_join(plan, k))
            widest = tensor_greater(widest, tensor_dtype_bytes(plan->dtypes[k]));
    return tensor_map_tile_bytes(plan) / widest / plan->sizes[0];
}

/* Visits a run along axis 1, of which each position is a whole row. */
static void tensor_map_rows(void *context, char *const *data, const int64_t *row_strides, int64_t count) {
    const tensor_plan *plan = ((const tensor_map_job *)context)->plan;
    TENSOR_ALIGNED(TENSOR_CACHE_LINE)
    double tiles[TENSOR_MAP_TILE_BYTES / sizeof(double) * TENSOR_MAX_OPERANDS];
    char *pointers[TENSOR_MAX_OPERANDS] = {NULL};
    int64_t strides[TENSOR_MAX_OPERANDS] = {0};
    int64_t columns = plan->sizes[0], capacity = tensor_map_tile_rows(plan);

    for (int64_t done = 0; done < count; done += capacity) {
        int64_t rows = tensor_lesser(capacity, count - done);
        for (int k = plan->operands - 1; k >= 0; k--) {
            int64_t bytes = tensor_dtype_bytes(plan->dtypes[k]);
            tensor_map_tile home = {data[k] + done * row_strides[k], row_strides[k], plan->strides[0][k]};
            tensor_map_tile tile = {(char *)tiles + k * tensor_map_tile_bytes(plan), columns * bytes, bytes};
            bool gathered = !tensor_map_rows_join(plan, k);
            pointers[k] = gathered ? tile.data : home.data;
            strides[k] = gathered ? tile.column_stride : home.column_stride;
            if (k > 0) {
                if (gathered && (done == 0 || home.row_stride != 0))
                    tensor_map_move(tile, home, rows, columns, bytes);
                continue;
            }
            tensor_map_run(context, pointers, strides, rows * columns);
            if (gathered) tensor_map_move(home, tile, rows, columns, bytes);
        }
    }
}

static bool tensor_map_has_short_rows(const tensor_plan *plan) {
    if (plan->axes < 2) return false;
    if (plan->sizes[0] < TENSOR_MAP_SHORT_ROW) return true;
    for (int k = 0; k < plan->operands; k++) {
        bool spreads = plan->strides[0][k] == 0 && plan->dtypes[k] == TENSOR_FLOAT32 &&
                       plan->sizes[0] <= TENSOR_MAP_SPREAD_ROW;
        if (!tensor_map_rows_join(plan, k) && plan->strides[1][k] != 0 && !spreads) return false;
    }
    int64_t rows = tensor_map_tile_rows(plan);
    return rows >= 2 && plan->sizes[1] >= 2 * rows;
}

/* ---- Long rows, each with one number of its own */

static bool tensor_map_has_column(const tensor_map_job *job) {
    const tensor_plan *plan = job->plan;
    if (plan->axes < 2 || plan->operands != 3 || plan->sizes[0] < TENSOR_MAP_GROUP) return false;
    for (int k = 0; k < plan->operands; k++)
        if (plan->dtypes[k] != job->dtypes[k] || plan->strides[0][k] != (k == 2 ? 0 : job->bytes[k]))
            return false;
    return tensor_column_loop_for(job->loop) != NULL;
}

static void tensor_map_long_rows(void *context, char *const *data, const int64_t *row_strides,
                                 int64_t count) {
    const tensor_map_job *job = (const tensor_map_job *)context;
    tensor_column_loop_for(job->loop)(data, row_strides, count, job->plan->sizes[0], job->loop->op);
}

bool tensor_map_by_rows(tensor_map_job *job, int64_t grain) {
    int64_t columns = job->plan->sizes[0];
    bool has_column = columns <= grain && tensor_map_has_column(job);
    if (!has_column && !tensor_map_has_short_rows(job->plan)) return false;
    tensor_map_run_rows(job, tensor_divide_up(grain, columns),
                        has_column ? tensor_map_long_rows : tensor_map_rows);
    return true;
}

/* ---- A transposed input */

/* The first input that is contiguous along `axis` and has no two elements of a row in one cache line, or 0.
 */
static int tensor_map_turned_operand(const tensor_plan *plan, int axis) {
    for (int k = 1; k < plan->operands; k++)
        if (plan->strides[0][k] >= TENSOR_CACHE_LINE &&
            plan->strides[axis][k] == tensor_dtype_bytes(plan->dtypes[k]))
            return k;
    return 0;
}

static void tensor_map_turned_rows(void *context, char *const *data, const int64_t *row_strides,
                                   int64_t count) {
    const tensor_plan *plan = ((const tensor_map_job *)context)->plan;
    TENSOR_ALIGNED(TENSOR_CACHE_LINE) double buffer[TENSOR_COPY_TILE_AREA];
    const int turned = tensor_map_turned_operand(plan, 1);
    const int64_t bytes = row_strides[turned], width = TENSOR_MAP_TURNED_COLUMNS;
    char *pointers[TENSOR_MAX_OPERANDS] = {NULL};
    int64_t strides[TENSOR_MAX_OPERANDS];
    memcpy(strides, plan->strides[0], sizeof strides);
    strides[turned] = bytes;

    for (int64_t top = 0; top < count; top += TENSOR_MAP_TURNED_ROWS) {
        for (int64_t left = 0; left < plan->sizes[0]; left += width) {
            char *corner = data[turned] + top * bytes + left * plan->strides[0][turned];
            tensor_copy_tile tile = {{(char *)buffer, plan->dtypes[turned], width * bytes, bytes},
                                     {corner, plan->dtypes[turned], bytes, plan->strides[0][turned]},
                                     tensor_lesser(TENSOR_MAP_TURNED_ROWS, count - top),
                                     tensor_lesser(width, plan->sizes[0] - left),
                                     false};
            tensor_copy_one_tile(&tile);
            for (int64_t row = 0; row < tile.rows; row++) {
                for (int k = 0; k < plan->operands; k++)
                    pointers[k] = data[k] + (top + row) * row_strides[k] + left * strides[k];
                pointers[turned] = tile.to.data + row * tile.to.row_stride;
                tensor_map_run(context, pointers, strides, tile.columns);
            }
        }
    }
}

bool tensor_map_across(tensor_map_job *job, int64_t grain) {
    const tensor_plan *plan = job->plan;
    for (int axis = 1; axis < plan->axes && plan->sizes[0] >= TENSOR_MAP_SHORT_ROW; axis++) {
        if (plan->sizes[axis] < TENSOR_MAP_TURNED_ROWS || !tensor_map_turned_operand(plan, axis)) continue;
        tensor_plan swapped = *plan;
        swapped.sizes[1] = plan->sizes[axis];
        swapped.sizes[axis] = plan->sizes[1];
        memcpy(swapped.strides[1], plan->strides[axis], sizeof swapped.strides[1]);
        memcpy(swapped.strides[axis], plan->strides[1], sizeof swapped.strides[1]);
        tensor_map_job turning = *job;
        turning.plan = &swapped;
        int64_t bands = tensor_divide_up(grain / TENSOR_MAP_TURNED_ROWS, plan->sizes[0]);
        tensor_map_run_rows(&turning, bands * TENSOR_MAP_TURNED_ROWS, tensor_map_turned_rows);
        return true;
    }
    return false;
}
