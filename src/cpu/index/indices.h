/* What the CPU's gather and scatter share: checking indices, and moving whole rows. */
#ifndef TENSOR_CPU_INDEX_INDICES_H
#define TENSOR_CPU_INDEX_INDICES_H

#include "core/kernels/index.h"

/* The least work that is worth a thread, counted in single elements moved: about 15 us. */
#define TENSOR_INDEXING_GRAIN 16384
/* A row costs as much as one element, and one more for each so many of its bytes. */
#define TENSOR_ROW_BYTES_PER_MOVE 16
/* Rows lie anywhere, so the hardware cannot foresee them. This many ahead hides the wait for memory. */
#define TENSOR_ROWS_AHEAD 8

#define TENSOR_INDICES_PER_LINE (TENSOR_CACHE_LINE / 8)

/* The index at `place`, counted from the front: one out of range is not below the size of the axis.
 * `wrap` is that size if negative indices count from the end, and otherwise 0. */
TENSOR_INLINE uint64_t tensor_read_index(const char *place, uint64_t wrap) {
    int64_t index = *(const int64_t *)place;
    return (uint64_t)index + (index < 0 ? wrap : 0);
}

TENSOR_INLINE uint64_t tensor_index_wrap(const tensor_axis_index *index) {
    return index->wraps ? (uint64_t)index->size : 0;
}

/* Raises for the first index, in row-major order, that is out of range. */
TENSOR_PRIVATE bool tensor_cpu_check_indices(const tensor_axis_index *index);

/* If one index serves a whole contiguous run, takes that axis out of the plan, so that each position is a
 * row. Returns the bytes at each position. */
TENSOR_PRIVATE int64_t tensor_fold_rows(tensor_plan *plan);

/* The positions that are worth a thread, when each has so many bytes. */
TENSOR_INLINE int64_t tensor_indexing_grain(int64_t bytes) {
    return tensor_divide_up(TENSOR_INDEXING_GRAIN, 1 + bytes / TENSOR_ROW_BYTES_PER_MOVE);
}

#endif
