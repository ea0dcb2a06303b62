/* The scatter kernel. Threads never share an element of the target, and each keeps the plan's order, so the
 * result is the same for any number of them. */
#include "base/pool.h"
#include "cpu/fetch.h"
#include "cpu/index/indices.h"
#include "cpu/kernels.h"
#include "cpu/vector/vector.h"

/* Threads that write closer together than this keep taking cache lines from each other. */
#define TENSOR_SCATTER_APART_BYTES 256
/* A thread lists its own rows this many at a time, so that skipping the others costs no wrong branch. */
#define TENSOR_SCATTER_BATCH 256

typedef struct {
    char *to;
    const char *from;
} tensor_scatter_row;

/* What one thread does. */
typedef struct tensor_scatter_share tensor_scatter_share;
/* TENSOR_ROWS_AHEAD more rows follow the `count`, only to be fetched. */
typedef void tensor_combine_rows_fn(const tensor_scatter_share *share, const tensor_scatter_row *rows,
                                    int count);

struct tensor_scatter_share {
    const tensor_axis_index *index;
    tensor_combine combine;
    int64_t bytes; /* at each position */
    tensor_combine_rows_fn *combine_rows;
    uint64_t first, count; /* the indices whose rows are this thread's */
};

/* One run, in a local variable, which writes to the target cannot change. */
typedef struct {
    const char *values, *indices;
    char *base;
    int64_t value_stride, index_stride, base_stride, step;
    uint64_t wrap;
} tensor_scatter_cursor;

TENSOR_INLINE tensor_scatter_cursor tensor_scatter_cursor_at(const tensor_scatter_share *share,
                                                             char *const *data, const int64_t *strides) {
    tensor_scatter_cursor cursor = {data[TENSOR_OPERAND_VALUES],   data[TENSOR_OPERAND_INDEX],
                                    data[TENSOR_OPERAND_BASE],     strides[TENSOR_OPERAND_VALUES],
                                    strides[TENSOR_OPERAND_INDEX], strides[TENSOR_OPERAND_BASE],
                                    share->index->stride,          tensor_index_wrap(share->index)};
    return cursor;
}

TENSOR_INLINE uint64_t tensor_scatter_index(const tensor_scatter_cursor *cursor, int64_t i) {
    return tensor_read_index(cursor->indices + i * cursor->index_stride, cursor->wrap);
}

TENSOR_INLINE char *tensor_scatter_target(const tensor_scatter_cursor *cursor, int64_t i) {
    return cursor->base + i * cursor->base_stride + (int64_t)tensor_scatter_index(cursor, i) * cursor->step;
}

TENSOR_INLINE const char *tensor_scatter_value(const tensor_scatter_cursor *cursor, int64_t i) {
    return cursor->values + i * cursor->value_stride;
}

TENSOR_KERNELS_BEGIN
#define TENSOR_COMBINED int32_t
#define TENSOR_WRAPPING uint32_t
#define TENSOR_COMBINER(name) name##_int32
#include "cpu/index/combine.inc"
#define TENSOR_COMBINED int64_t
#define TENSOR_WRAPPING uint64_t
#define TENSOR_COMBINER(name) name##_int64
#include "cpu/index/combine.inc"
#define TENSOR_COMBINED float
#define TENSOR_WRAPPING float
#define TENSOR_COMBINER(name) name##_float32
#include "cpu/index/combine.inc"
#define TENSOR_COMBINED double
#define TENSOR_WRAPPING double
#define TENSOR_COMBINER(name) name##_float64
#include "cpu/index/combine.inc"
TENSOR_KERNELS_END

#define TENSOR_TEMPLATE "cpu/index/add_rows.inc"
#include "cpu/vector/each_float.inc"

static void tensor_replace_rows(const tensor_scatter_share *share, const tensor_scatter_row *rows,
                                int count) {
    for (int i = 0; i < count; i++) {
        TENSOR_PREFETCH(rows[i + TENSOR_ROWS_AHEAD].to);
        TENSOR_PREFETCH(rows[i + TENSOR_ROWS_AHEAD].from);
        memcpy(rows[i].to, rows[i].from, (size_t)share->bytes);
    }
}

TENSOR_INLINE void tensor_replace_sized(const tensor_scatter_cursor *cursor, int64_t count, size_t bytes) {
    for (int64_t i = 0; i < count; i++)
        memcpy(tensor_scatter_target(cursor, i), tensor_scatter_value(cursor, i), bytes);
}

static void tensor_replace_run(void *context, char *const *data, const int64_t *strides, int64_t count) {
    const tensor_scatter_share *share = (const tensor_scatter_share *)context;
    tensor_scatter_cursor cursor = tensor_scatter_cursor_at(share, data, strides);
    switch (share->bytes) {
    case 1: tensor_replace_sized(&cursor, count, 1); break;
    case 2: tensor_replace_sized(&cursor, count, 2); break;
    case 4: tensor_replace_sized(&cursor, count, 4); break;
    default: tensor_replace_sized(&cursor, count, 8);
    }
}

static void tensor_scatter_rows(void *context, char *const *data, const int64_t *strides, int64_t count) {
    const tensor_scatter_share *share = (const tensor_scatter_share *)context;
    tensor_scatter_cursor cursor = tensor_scatter_cursor_at(share, data, strides);
    const uint64_t first = share->first, owned = share->count;
    tensor_scatter_row rows[TENSOR_SCATTER_BATCH + TENSOR_ROWS_AHEAD];
    for (int64_t next = 0; next < count;) {
        int listed = 0;
        for (; next < count && listed < TENSOR_SCATTER_BATCH; next++) {
            rows[listed].to = tensor_scatter_target(&cursor, next);
            rows[listed].from = tensor_scatter_value(&cursor, next);
            listed += tensor_scatter_index(&cursor, next) - first < owned;
        }
        for (int i = 0; listed > 0 && i < TENSOR_ROWS_AHEAD; i++)
            rows[listed + i] = rows[listed - 1];
        share->combine_rows(share, rows, listed);
    }
}

typedef struct {
    tensor_run_fn *elements;
    tensor_combine_rows_fn *rows;
} tensor_scatter_loops;

static tensor_scatter_loops tensor_scatter_loops_for(tensor_combine combine, tensor_dtype dtype) {
    static const tensor_scatter_loops replacing = {tensor_replace_run, tensor_replace_rows};
    static const tensor_scatter_loops combining[2][2] = {
        {{tensor_combine_run_int32, tensor_combine_rows_int32},
         {tensor_combine_run_int64, tensor_combine_rows_int64}},
        {{tensor_combine_run_float32, tensor_combine_rows_float32},
         {tensor_combine_run_float64, tensor_combine_rows_float64}}};
    static tensor_combine_rows_fn *const adding[TENSOR_ISA_COUNT][2] = TENSOR_FLOAT_TABLE(tensor_add_rows);
    if (combine == TENSOR_COMBINE_REPLACE) return replacing;
    tensor_scatter_loops loops = combining[(dtype & TENSOR_FLOATS) != 0][tensor_dtype_bytes(dtype) == 8];
    if (combine == TENSOR_COMBINE_SUM && dtype & TENSOR_FLOATS) loops.rows = TENSOR_PICK(adding, dtype);
    return loops;
}

typedef struct {
    tensor_plan plan;
    tensor_scatter_share whole;
    tensor_run_fn *run;
    int parts;
    int axis; /* that the parts divide; -1 if they divide the indices */
} tensor_scatter_job;

/* The outermost axis that the target follows, if that is long enough to divide; otherwise -1. */
static int tensor_scatter_free_axis(const tensor_plan *plan, int parts) {
    for (int axis = plan->axes - 1; axis >= 0; axis--)
        if (plan->sizes[axis] / parts * plan->strides[axis][TENSOR_OPERAND_BASE] >=
            TENSOR_SCATTER_APART_BYTES)
            return axis;
    return -1;
}

static void tensor_scatter_part(void *context, int64_t part, int worker) {
    const tensor_scatter_job *job = (const tensor_scatter_job *)context;
    tensor_plan plan = job->plan;
    tensor_scatter_share share = job->whole;
    int64_t size = job->axis < 0 ? share.index->size : plan.sizes[job->axis];
    int64_t first = size / job->parts * part + tensor_lesser(part, size % job->parts);
    int64_t count = size / job->parts + (part < size % job->parts);
    (void)worker;
    if (job->axis < 0) {
        share.first = (uint64_t)first;
        share.count = (uint64_t)count;
    } else {
        for (int operand = 0; operand < TENSOR_INDEXING_OPERANDS; operand++)
            plan.data[operand] += first * plan.strides[job->axis][operand];
        plan.sizes[job->axis] = count;
        plan.count = plan.count / size * count;
    }
    tensor_plan_visit(&plan, 0, plan.count, job->run, &share);
}

bool tensor_cpu_scatter(const tensor_scatter_task *task) {
    if (!tensor_cpu_check_indices(&task->index)) return false;
    if (task->plan.count == 0) return true;
    tensor_dtype dtype = task->plan.dtypes[TENSOR_OPERAND_VALUES];
    tensor_scatter_loops loops = tensor_scatter_loops_for(task->combine, dtype);
    tensor_scatter_job job;
    job.plan = task->plan;
    int64_t bytes = tensor_fold_rows(&job.plan);
    tensor_scatter_share whole = {
        &task->index, task->combine, bytes, loops.rows, 0, (uint64_t)task->index.size};
    job.whole = whole;
    job.run = bytes > tensor_dtype_bytes(dtype) ? tensor_scatter_rows : loops.elements;
    job.parts = (int)tensor_lesser(tensor_get_num_threads(), job.plan.count / tensor_indexing_grain(bytes));
    job.axis = job.parts > 1 ? tensor_scatter_free_axis(&job.plan, job.parts) : -1;
    /* To divide the indices, every thread reads them all, which pays only if each moves a cache line. */
    if (job.parts > 1 && !task->may_alias && (job.axis >= 0 || bytes >= TENSOR_CACHE_LINE))
        tensor_parallel_tasks(job.parts, job.parts, tensor_scatter_part, &job);
    else
        tensor_plan_visit(&job.plan, 0, job.plan.count, job.run, &job.whole);
    return true;
}
