/* The gather kernel. It checks each index as it goes, since nobody sees the values if one is wrong. */
#include "cpu/fetch.h"
#include "cpu/index/indices.h"
#include "cpu/kernels.h"

/* A fixed count lets the compiler reverse whole vectors. */
#define TENSOR_REVERSAL_BLOCK 16
/* Positions ahead that the indices and values are fetched: a page of indices. */
#define TENSOR_GATHER_AHEAD ((int64_t)512)

typedef struct {
    const tensor_axis_index *index;
    int64_t bytes;                           /* at each position */
    int64_t ahead[TENSOR_INDEXING_OPERANDS]; /* bytes from a position to what is fetched meanwhile */
    int failed;
} tensor_gather_job;

/* A run with one index for all of it. `bytes` is a constant here and below, wherever that pays. */
TENSOR_INLINE void tensor_gather_strided(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                                         int64_t count, int64_t bytes) {
    int64_t i = 0;
    if (bytes == 4 && to_stride == 4 && from_stride == -4) {
        for (; i + TENSOR_REVERSAL_BLOCK <= count; i += TENSOR_REVERSAL_BLOCK) {
            TENSOR_INDEPENDENT
            for (int64_t j = 0; j < TENSOR_REVERSAL_BLOCK; j++)
                memcpy(to + (i + j) * 4, from - (i + j) * 4, 4);
        }
    }
    for (; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, (size_t)bytes);
}

TENSOR_INLINE bool tensor_gather_sized(const tensor_axis_index *index, char *const *data,
                                       const int64_t *strides, int64_t count, int64_t bytes,
                                       bool fetches_ahead) {
    char *to = data[TENSOR_OPERAND_VALUES];
    const char *base = data[TENSOR_OPERAND_BASE], *indices = data[TENSOR_OPERAND_INDEX];
    int64_t to_stride = strides[TENSOR_OPERAND_VALUES], base_stride = strides[TENSOR_OPERAND_BASE];
    int64_t index_stride = strides[TENSOR_OPERAND_INDEX], step = index->stride;
    uint64_t size = (uint64_t)index->size, wrap = tensor_index_wrap(index);
    if (index_stride == 0) {
        uint64_t at = tensor_read_index(indices, wrap);
        if (at < size)
            tensor_gather_strided(to, to_stride, base + (int64_t)at * step, base_stride, count, bytes);
        return at < size;
    }
    TENSOR_UNROLL(2)
    for (; count > 0; count--, to += to_stride, base += base_stride, indices += index_stride) {
        if (fetches_ahead && count > TENSOR_ROWS_AHEAD) {
            uint64_t next = tensor_read_index(indices + TENSOR_ROWS_AHEAD * index_stride, wrap);
            if (next < size) TENSOR_PREFETCH(base + (int64_t)next * step);
        }
        /* Negative indices are rare, so they share the branch of those out of range. */
        uint64_t at = *(const uint64_t *)indices;
        if (!TENSOR_LIKELY(at < size)) {
            at += wrap;
            if (at >= size) return false;
        }
        memcpy(to, base + (int64_t)at * step, (size_t)bytes);
    }
    return true;
}

/* Contiguous values and indices, a cache line of indices at a time. It stops short of any that is negative or
 * out of range, and returns how many it has done. */
TENSOR_INLINE int64_t tensor_gather_packed(const tensor_gather_job *job, char *const *data,
                                           int64_t base_stride, int64_t step, int64_t count, int64_t bytes) {
    char *to = data[TENSOR_OPERAND_VALUES];
    const char *base = data[TENSOR_OPERAND_BASE];
    const uint64_t *indices = (const uint64_t *)data[TENSOR_OPERAND_INDEX], size = (uint64_t)job->index->size;
    const int64_t values_ahead = job->ahead[TENSOR_OPERAND_VALUES],
                  base_ahead = job->ahead[TENSOR_OPERAND_BASE];
    const int64_t indices_ahead = job->ahead[TENSOR_OPERAND_INDEX], sweep = base_ahead ? bytes : 0;
    int64_t i = 0;
    for (; i + TENSOR_INDICES_PER_LINE <= count; i += TENSOR_INDICES_PER_LINE) {
        tensor_fetch(indices + i, indices_ahead);
        tensor_fetch(to + i * bytes, values_ahead);
        tensor_fetch(base, base_ahead + i * sweep);
        TENSOR_UNROLL_ALL
        for (int64_t j = 0; j < TENSOR_INDICES_PER_LINE; j++) {
            uint64_t at = indices[i + j];
            if (!TENSOR_LIKELY(at < size)) return i;
            memcpy(to + (i + j) * bytes, base + (i + j) * base_stride + (int64_t)at * step, (size_t)bytes);
        }
    }
    return i;
}

static int64_t tensor_gather_if_packed(const tensor_gather_job *job, char *const *data,
                                       const int64_t *strides, int64_t count) {
    const int64_t base_stride = strides[TENSOR_OPERAND_BASE], step = job->index->stride;
    if (strides[TENSOR_OPERAND_VALUES] != job->bytes || strides[TENSOR_OPERAND_INDEX] != sizeof(int64_t))
        return 0;
    if (job->bytes == 4 && base_stride == 0 && step == 4)
        return tensor_gather_packed(job, data, 0, 4, count, 4);
    if (job->bytes == 4 && base_stride == 4) return tensor_gather_packed(job, data, 4, step, count, 4);
    if (job->bytes == 8 && base_stride == 0 && step == 8)
        return tensor_gather_packed(job, data, 0, 8, count, 8);
    return 0;
}

static void tensor_gather_run(void *context, char *const *given, const int64_t *strides, int64_t count) {
    tensor_gather_job *job = (tensor_gather_job *)context;
    const int64_t packed = tensor_gather_if_packed(job, given, strides, count);
    char *data[TENSOR_INDEXING_OPERANDS];
    for (int operand = 0; operand < TENSOR_INDEXING_OPERANDS; operand++)
        data[operand] = given[operand] + packed * strides[operand];
    count -= packed;
    if (count == 0) return;
    bool done;
    switch (job->bytes) {
    case 1: done = tensor_gather_sized(job->index, data, strides, count, 1, false); break;
    case 2: done = tensor_gather_sized(job->index, data, strides, count, 2, false); break;
    case 4: done = tensor_gather_sized(job->index, data, strides, count, 4, false); break;
    case 8: done = tensor_gather_sized(job->index, data, strides, count, 8, false); break;
    default: done = tensor_gather_sized(job->index, data, strides, count, job->bytes, true);
    }
    if (!done) TENSOR_ATOMIC_STORE(&job->failed, 1);
}

bool tensor_cpu_gather(const tensor_gather_task *task) {
    if (task->plan.count == 0) return tensor_cpu_check_indices(&task->index);
    tensor_plan plan = task->plan;
    tensor_gather_job job = {&task->index, tensor_fold_rows(&plan), {0}, 0};
    /* A long run is fetched along itself, and short ones some runs ahead. */
    const bool is_long = plan.axes < 2 || plan.sizes[0] > 8 * TENSOR_GATHER_AHEAD;
    for (int operand = 0; operand < TENSOR_INDEXING_OPERANDS; operand++)
        job.ahead[operand] =
            is_long ? TENSOR_GATHER_AHEAD * plan.strides[0][operand]
                    : tensor_divide_up(TENSOR_GATHER_AHEAD, plan.sizes[0]) * plan.strides[1][operand];
    tensor_plan_run(&plan, tensor_indexing_grain(job.bytes), tensor_gather_run, &job);
    return !job.failed || tensor_cpu_check_indices(&task->index);
}
