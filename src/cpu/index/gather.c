/* The gather kernel. It checks each index as it goes, since nobody sees the values if one is wrong. */
#include "cpu/index/indices.h"
#include "cpu/kernels.h"
#include "cpu/vector/target.h"

/* A fixed count lets the compiler reverse whole vectors. */
#define TENSOR_REVERSAL_BLOCK 16

typedef struct {
    const tensor_axis_index *index;
    int64_t bytes; /* at each position */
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
            if (next < size) TENSOR_FETCH_ROW(base + (int64_t)next * step);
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

static void tensor_gather_run(void *context, char *const *data, const int64_t *strides, int64_t count) {
    tensor_gather_job *job = (tensor_gather_job *)context;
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
    tensor_gather_job job = {&task->index, tensor_fold_rows(&plan), 0};
    tensor_plan_run(&plan, tensor_indexing_grain(job.bytes), tensor_gather_run, &job);
    return !job.failed || tensor_cpu_check_indices(&task->index);
}
