/* Kernels that sort, select and search. None is given an empty result. NaN is above every number. */
#ifndef TENSOR_CORE_KERNELS_ORDER_H
#define TENSOR_CORE_KERNELS_ORDER_H

#include "core/lines.h"

/* Where the wanted part of a sorted line starts. */
typedef enum {
    TENSOR_RANK_GIVEN,
    TENSOR_RANK_MEDIAN,   /* at the first NaN, or without one at the lower middle */
    TENSOR_RANK_NANMEDIAN /* at the lower middle of the numbers, or if there are none of the line */
} tensor_rank_rule;

/* Operands 1 and 2 receive the values and int64 indices of `count` elements of each line: those that a stable
 * sort would put from `first` on. The values have the dtype of the source. */
typedef struct {
    tensor_lines lines;
    bool descending;
    tensor_rank_rule rule;
    int64_t first, count;
} tensor_rank_task;

/* For each row of `values`, where its elements would go in the same row of `sorted`. All three arrays are
 * contiguous, and `dtype` is float32, float64 or int64. */
typedef struct {
    int64_t *places;
    const void *sorted, *values;
    tensor_dtype dtype;
    int64_t rows, sorted_length, values_length;
    bool right;
} tensor_search_task;

#define TENSOR_ORDER_KERNELS(X) X(rank) X(search)

#endif
