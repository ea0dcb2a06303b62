/* The inner loops of the reduce kernel, for each compute type. */
#ifndef TENSOR_CPU_REDUCE_FOLD_H
#define TENSOR_CPU_REDUCE_FOLD_H

#include "core/kernels/reduce.h"

/* Interleaved lines are folded this many elements at a time, in registers. It keeps the streams of memory
 * few enough for the prefetcher, and is the first level of a cascade that bounds the rounding error. */
#define TENSOR_FOLD_GROUP 8

/* A stretch of `count` lines. All arrays hold the compute type, and have one entry for each line. Those
 * beside `data` are padded to whole vectors. */
typedef struct {
    tensor_fold_kind fold;
    const void *data;
    int64_t count, length;
    int64_t stride; /* in elements: between lines, or if they interleave, between the elements of one */
    int64_t first;  /* elements of each line that `totals` already hold; only where lines interleave */
    void *totals;
    void *indices;       /* of the extremes, or NULL */
    const void *centers; /* for TENSOR_FOLD_SQUARES */
} tensor_fold_block;

typedef struct {
    void (*along)(const tensor_fold_block *block);  /* each line is contiguous */
    void (*across)(const tensor_fold_block *block); /* the lines interleave */
    /* Turns totals into results. NULL if they are so already. */
    void (*finish)(const tensor_fold_block *block, double divisor, bool root);
    int64_t longest; /* the longest line that `along` sums accurately */
} tensor_fold_loops;

TENSOR_PRIVATE const tensor_fold_loops *tensor_pick_fold_loops(tensor_fold_kind fold, tensor_dtype compute);

/* The commonest integers are not worth widening where they are contiguous. The sum of a block of bytes fits
 * in 16 bits. */
#define TENSOR_PACKED_DTYPES (TENSOR_BOOL | TENSOR_UINT8 | TENSOR_INT32 | TENSOR_INT64)
#define TENSOR_PACKED_BLOCK 256
/* The sum or an extreme of a line of whole blocks. */
TENSOR_PRIVATE int64_t tensor_fold_packed_line(tensor_fold_kind fold, const char *data, tensor_dtype dtype,
                                               int64_t length);

#endif
