/* The driver of all elementwise ops. A loop wants whole groups of contiguous elements of its own dtypes, and
 * three stages bring the operands to that, each skipped where it has nothing to do: short rows are gathered
 * into one run, a run is converted block by block, and a last part of a group is rounded out. */
#include "cpu/convert.h"
#include "cpu/kernels.h"
#include "cpu/map_loops.h"
#include "cpu/move.h"
#include "cpu/stream.h"

/* The blocks of three or four operands fit in the first-level cache together. */
#define TENSOR_MAP_BLOCK_BYTES 4096
/* A few microseconds of work, which repays handing it to a thread. */
#define TENSOR_MAP_CHEAP_GRAIN 16384
#define TENSOR_MAP_COSTLY_GRAIN 4096
/* Below this, gathering a row costs less than calling the loop for it. */
#define TENSOR_MAP_SHORT_ROW 24
/* One float32 for each row is spread over it a span at a time, the 16 bytes that any machine stores at once,
 * which pays up to a longer row. */
#define TENSOR_MAP_SPAN 4
#define TENSOR_MAP_SPREAD_ROW 80
/* Rows whose numbers are repeated at once. */
#define TENSOR_MAP_ROWS_AHEAD 32
/* Each gathered operand has a tile of this size. One that repeats a row is gathered only once, which pays for
 * any row that fits twice. */
#define TENSOR_MAP_TILE_BYTES 4096

typedef struct {
    const tensor_plan *plan;
    const tensor_map_custom *custom; /* or else */
    const tensor_map_loop *loop;
    tensor_dtype dtypes[TENSOR_MAX_OPERANDS]; /* in which the loop takes each operand */
    int64_t bytes[TENSOR_MAX_OPERANDS];       /* of those dtypes */
} tensor_map_job;

/* Room for a group of any dtype. */
typedef union {
    float floats[TENSOR_MAP_GROUP];
    double doubles[TENSOR_MAP_GROUP];
    int64_t integers[TENSOR_MAP_GROUP];
    char bytes[TENSOR_MAP_GROUP * sizeof(double)];
} tensor_map_group;

TENSOR_INLINE tensor_dtype tensor_map_loop_dtype(const tensor_map_loop *loop, int operand) {
    return operand == 0 ? loop->result : operand == 1 ? loop->first : loop->others;
}

TENSOR_INLINE void tensor_map_whole_groups(const tensor_map_loop *loop, char *const *data,
                                           const int64_t *steps, int64_t count) {
    loop->run(data, steps, count, loop->op);
}

/* ---- Tails */

static void tensor_map_padded(const tensor_map_job *job, char *const *data, const int64_t *steps,
                              int64_t count) {
    tensor_map_group groups[TENSOR_MAX_OPERANDS];
    char *padded[TENSOR_MAX_OPERANDS] = {groups[0].bytes};
    for (int k = 1; k < job->plan->operands; k++) {
        padded[k] = steps[k] ? groups[k].bytes : data[k];
        if (!steps[k]) continue;
        for (int lane = 0; lane < TENSOR_MAP_GROUP; lane++)
            groups[k].integers[lane] = 0;
        memcpy(padded[k], data[k], (size_t)(count * steps[k]));
    }
    tensor_map_whole_groups(job->loop, padded, steps, count);
    memcpy(data[0], padded[0], (size_t)(count * steps[0]));
}

/* The last group overlaps the one before. Where the result is one of the inputs, that group is computed first
 * and stored last. */
static void tensor_map_overlapped(const tensor_map_job *job, char *const *data, const int64_t *steps,
                                  int64_t count) {
    tensor_map_group result;
    int64_t start = count - TENSOR_MAP_GROUP, whole = count - count % TENSOR_MAP_GROUP;
    char *last[TENSOR_MAX_OPERANDS] = {data[0] + start * steps[0]};
    bool is_in_place = false;
    for (int k = 1; k < job->plan->operands; k++) {
        last[k] = data[k] + start * steps[k];
        is_in_place |= data[k] == data[0];
    }
    if (is_in_place) last[0] = result.bytes;
    tensor_map_whole_groups(job->loop, is_in_place ? last : data, steps,
                            is_in_place ? TENSOR_MAP_GROUP : whole);
    tensor_map_whole_groups(job->loop, is_in_place ? data : last, steps,
                            is_in_place ? whole : TENSOR_MAP_GROUP);
    if (is_in_place) memcpy(data[0] + start * steps[0], result.bytes, (size_t)(TENSOR_MAP_GROUP * steps[0]));
}

TENSOR_INLINE void tensor_map_call_loop(const tensor_map_job *job, char *const *data, const int64_t *steps,
                                        int64_t count) {
    if (job->custom)
        job->custom->run(job->custom->context, data, job->plan->operands, count);
    else if (count % TENSOR_MAP_GROUP == 0)
        tensor_map_whole_groups(job->loop, data, steps, count);
    else if (count > TENSOR_MAP_GROUP)
        tensor_map_overlapped(job, data, steps, count);
    else
        tensor_map_padded(job, data, steps, count);
}

/* ---- Runs */

static void tensor_map_repeat(tensor_map_group *group, tensor_dtype dtype, const char *element,
                              tensor_dtype from) {
    if (dtype == TENSOR_FLOAT32 && from & (TENSOR_FLOAT32 | TENSOR_FLOAT64)) {
        float value = from == TENSOR_FLOAT32 ? *(const float *)element : (float)*(const double *)element;
        for (int lane = 0; lane < TENSOR_MAP_GROUP; lane++)
            group->floats[lane] = value;
    } else {
        tensor_cpu_convert(group, dtype, tensor_dtype_bytes(dtype), element, from, 0, TENSOR_MAP_GROUP);
    }
}

/* `staged` has a bit for each operand that goes through a block. The others are ready for the loop. */
static void tensor_map_blocks(const tensor_map_job *job, char *const *data, const int64_t *strides,
                              int64_t count, unsigned staged) {
    const tensor_plan *plan = job->plan;
    TENSOR_ALIGNED(TENSOR_CACHE_LINE)
    double blocks[TENSOR_MAX_OPERANDS][TENSOR_MAP_BLOCK_BYTES / sizeof(double)];
    char *pointers[TENSOR_MAX_OPERANDS] = {NULL};
    int64_t steps[TENSOR_MAX_OPERANDS] = {0};
    int64_t capacity = TENSOR_MAP_BLOCK_BYTES / job->bytes[plan->operands - 1];

    for (int64_t done = 0; done < count; done += capacity) {
        int64_t size = tensor_lesser(capacity, count - done);
        for (int64_t k = 0; k < plan->operands; k++) {
            char *source = data[k] + done * strides[k];
            bool is_staged = staged >> k & 1;
            pointers[k] = is_staged ? (char *)blocks[k] : source;
            steps[k] = is_staged ? job->bytes[k] : strides[k];
            if (is_staged && k > 0)
                tensor_cpu_convert(pointers[k], job->dtypes[k], steps[k], source, plan->dtypes[k], strides[k],
                                   size);
        }
        tensor_map_call_loop(job, pointers, steps, size);
        if (staged & 1)
            tensor_cpu_convert(data[0] + done * strides[0], plan->dtypes[0], strides[0], pointers[0],
                               job->dtypes[0], steps[0], size);
    }
}

static void tensor_map_run(void *context, char *const *data, const int64_t *strides, int64_t count) {
    const tensor_map_job *job = (const tensor_map_job *)context;
    const tensor_plan *plan = job->plan;
    tensor_map_group repeated[TENSOR_MAX_OPERANDS];
    char *pointers[TENSOR_MAX_OPERANDS] = {data[0]};
    unsigned staged = 0;
    for (int k = 0; k < plan->operands; k++) {
        pointers[k] = data[k];
        /* The user's loop is promised a result that is none of its inputs. */
        if (job->custom && k > 0 && data[k] == data[0]) staged |= 1;
        if (strides[k] == job->bytes[k] && plan->dtypes[k] == job->dtypes[k]) continue;
        if (strides[k] == 0 && k > 0 && !job->custom) {
            tensor_map_repeat(&repeated[k], job->dtypes[k], data[k], plan->dtypes[k]);
            pointers[k] = repeated[k].bytes;
        } else {
            staged |= 1u << k;
        }
    }
    if (staged)
        tensor_map_blocks(job, pointers, strides, count, staged);
    else
        tensor_map_call_loop(job, pointers, strides, count);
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

static int64_t tensor_map_tile_rows(const tensor_plan *plan) {
    int64_t widest = 1;
    for (int k = 0; k < plan->operands; k++)
        if (!tensor_map_rows_join(plan, k))
            widest = tensor_greater(widest, tensor_dtype_bytes(plan->dtypes[k]));
    return TENSOR_MAP_TILE_BYTES / widest / plan->sizes[0];
}

/* Visits a run along axis 1, of which each position is a whole row. */
static void tensor_map_rows(void *context, char *const *data, const int64_t *row_strides, int64_t count) {
    const tensor_plan *plan = ((const tensor_map_job *)context)->plan;
    TENSOR_ALIGNED(TENSOR_CACHE_LINE)
    double tiles[TENSOR_MAX_OPERANDS][TENSOR_MAP_TILE_BYTES / sizeof(double)];
    char *pointers[TENSOR_MAX_OPERANDS] = {NULL};
    int64_t strides[TENSOR_MAX_OPERANDS] = {0};
    int64_t columns = plan->sizes[0], capacity = tensor_map_tile_rows(plan);

    for (int64_t done = 0; done < count; done += capacity) {
        int64_t rows = tensor_lesser(capacity, count - done);
        for (int k = plan->operands - 1; k >= 0; k--) {
            int64_t bytes = tensor_dtype_bytes(plan->dtypes[k]);
            tensor_map_tile home = {data[k] + done * row_strides[k], row_strides[k], plan->strides[0][k]};
            tensor_map_tile tile = {(char *)tiles[k], columns * bytes, bytes};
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
    return rows >= 2 && plan->sizes[1] >= 4 * rows;
}

/* ---- Long rows, each with one number of its own */

/* Whether all operands are ready for the loop, but for one input that has a number for each row. Gives that.
 */
static int tensor_map_column_operand(const tensor_map_job *job) {
    const tensor_plan *plan = job->plan;
    int column = 0;
    if (plan->axes < 2 || job->custom) return 0;
    for (int k = 0; k < plan->operands; k++) {
        if (plan->strides[0][k] == job->bytes[k] && plan->dtypes[k] == job->dtypes[k]) continue;
        if (column || k == 0 || plan->strides[0][k] != 0) return 0;
        column = k;
    }
    return column;
}

/* Visits a run along axis 1. The numbers are repeated some rows ahead, since a vector that is loaded straight
 * after narrower stores waits for every store before them. */
static void tensor_map_long_rows(void *context, char *const *data, const int64_t *row_strides,
                                 int64_t count) {
    const tensor_map_job *job = (const tensor_map_job *)context;
    const tensor_plan *plan = job->plan;
    TENSOR_ALIGNED(TENSOR_CACHE_LINE) tensor_map_group repeated[TENSOR_MAP_ROWS_AHEAD];
    char *pointers[TENSOR_MAX_OPERANDS] = {NULL};
    const int column = tensor_map_column_operand(job);
    /* A row may run over into the next, which then puts that right. */
    bool may_overrun = true;
    for (int k = 0; k < plan->operands; k++)
        may_overrun &= k == column || (tensor_map_rows_join(plan, k) && (k == 0 || data[k] != data[0]));

    for (int64_t row = 0; row < count; row++) {
        int64_t slot = row % TENSOR_MAP_ROWS_AHEAD;
        for (int64_t i = 0; slot == 0 && i < tensor_lesser(TENSOR_MAP_ROWS_AHEAD, count - row); i++)
            tensor_map_repeat(&repeated[i], job->dtypes[column],
                              data[column] + (row + i) * row_strides[column], plan->dtypes[column]);
        for (int k = 0; k < plan->operands; k++)
            pointers[k] = data[k] + row * row_strides[k];
        pointers[column] = repeated[slot].bytes;
        if (may_overrun && row + 1 < count)
            tensor_map_whole_groups(job->loop, pointers, plan->strides[0], plan->sizes[0]);
        else
            tensor_map_call_loop(job, pointers, plan->strides[0], plan->sizes[0]);
    }
}

/* ---- The kernel */

static void tensor_map_run_rows(tensor_map_job *job, int64_t grain, tensor_run_fn *run) {
    tensor_plan rows = *job->plan;
    int64_t columns = rows.sizes[0];
    rows.axes--;
    rows.count /= columns;
    memmove(rows.sizes, rows.sizes + 1, (size_t)rows.axes * sizeof rows.sizes[0]);
    memmove(rows.strides, rows.strides + 1, (size_t)rows.axes * sizeof rows.strides[0]);
    tensor_plan_run(&rows, tensor_divide_up(grain, columns), run, job);
}

static TENSOR_NO_INLINE void tensor_map_in_stages(const tensor_map_task *task, tensor_map_loop *loop) {
    const tensor_plan *plan = &task->plan;
    if (plan->count == 0) return;
    if (task->custom) {
        loop->result = loop->first = loop->others = task->custom->dtype;
        loop->is_costly = true;
    }
    tensor_map_job job;
    job.plan = plan;
    job.custom = task->custom;
    job.loop = loop;
    for (int k = 0; k < plan->operands; k++) {
        job.dtypes[k] = tensor_map_loop_dtype(loop, k);
        job.bytes[k] = tensor_dtype_bytes(job.dtypes[k]);
    }

    int64_t grain = loop->is_costly ? TENSOR_MAP_COSTLY_GRAIN : TENSOR_MAP_CHEAP_GRAIN;
    if (plan->axes == 1 && plan->count <= grain)
        tensor_map_run(&job, plan->data, plan->strides[0], plan->count);
    else if (plan->sizes[0] > TENSOR_MAP_SPREAD_ROW && tensor_plan_should_stream(plan))
        tensor_plan_stream(plan, grain, tensor_map_run, &job);
    else if (tensor_map_has_short_rows(plan))
        tensor_map_run_rows(&job, grain, tensor_map_rows);
    else if (plan->sizes[0] <= grain && tensor_map_column_operand(&job))
        tensor_map_run_rows(&job, grain, tensor_map_long_rows);
    else
        tensor_plan_run(plan, grain, tensor_map_run, &job);
}

/* Whether it is one short run of whole groups, which the loop can take as they are. */
TENSOR_INLINE bool tensor_map_needs_no_stage(const tensor_map_task *task, const tensor_map_loop *loop) {
    const tensor_plan *plan = &task->plan;
    if (plan->axes != 1 || plan->count % TENSOR_MAP_GROUP != 0 || task->custom) return false;
    if (plan->count == 0 || plan->count > TENSOR_MAP_COSTLY_GRAIN) return false;
    const tensor_dtype dtype = loop->others;
    const int64_t bytes = tensor_dtype_bytes(dtype);
    for (int k = 0; k < plan->operands; k++)
        if (plan->dtypes[k] != dtype || plan->strides[0][k] != bytes) return false;
    return loop->result == loop->first && loop->first == dtype;
}

bool tensor_cpu_map(const tensor_map_task *task) {
    tensor_map_loop loop;
    tensor_find_map_loop(&loop, task->op, task->dtype);
    if (tensor_map_needs_no_stage(task, &loop))
        tensor_map_whole_groups(&loop, task->plan.data, task->plan.strides[0], task->plan.count);
    else
        tensor_map_in_stages(task, &loop);
    return true;
}
