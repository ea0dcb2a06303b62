/* The inner loops of the matrix product for one compute type and instruction set, with their tile sizes. */
#ifndef TENSOR_CPU_PRODUCT_LOOPS_H
#define TENSOR_CPU_PRODUCT_LOOPS_H

#include "core/kernels/product.h"

/* A tile has up to 6 rows and dot products go 4 rows at a time. Work is cut at multiples of both, so that
 * the same loop computes an element wherever the cuts fall. */
#define TENSOR_TILE_ROWS 6
#define TENSOR_DOT_ROWS 4
#define TENSOR_GEMM_ROW_UNIT 12

/* The loops take matrices of the compute type, and run on one thread. */
typedef struct {
    tensor_dtype dtype;
    int bytes, lanes;
    int panel_columns; /* the width of a full tile */

    /* A whole product, as tiles whose sums stay in registers and run through the depth in order. The rows of
     * `out` and `b` are contiguous; the addend's column stride is 1 or 0. Each panel of `b` starts
     * `panel_stride` elements after the last, which is `panel_columns` unless it was packed. */
    void (*tiles)(const tensor_gemm *gemm, int64_t panel_stride);
    /* The same as dot products. The rows of `a` and the columns of `b` are contiguous. May be NULL. */
    void (*dots)(const tensor_gemm *gemm);
    /* Copies [rows, columns], fastest into contiguous rows. May be NULL. */
    void (*copy)(tensor_matrix to, tensor_matrix from, int64_t rows, int64_t columns);
} tensor_gemm_loops;

/* Those that compute for tensors of `dtype` on this machine. */
TENSOR_PRIVATE const tensor_gemm_loops *tensor_gemm_loops_for(tensor_dtype dtype);

/* The size of one core's L2 cache. */
TENSOR_PRIVATE int64_t tensor_gemm_cache_bytes(void);

/* Copies [rows, columns] between any layouts. One side has the compute type. */
TENSOR_PRIVATE void tensor_gemm_move(const tensor_gemm_loops *loops, tensor_matrix to, tensor_matrix from,
                                     int64_t rows, int64_t columns);

/* The part of a matrix that starts at this element. */
TENSOR_HELPER tensor_matrix tensor_matrix_from(tensor_matrix matrix, int64_t row, int64_t column) {
    matrix.data +=
        (row * matrix.row_stride + column * matrix.column_stride) * tensor_dtype_bytes(matrix.dtype);
    return matrix;
}

#endif
