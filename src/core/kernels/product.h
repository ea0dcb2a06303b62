/* The kernel behind every matrix product. */
#ifndef TENSOR_CORE_KERNELS_PRODUCT_H
#define TENSOR_CORE_KERNELS_PRODUCT_H

#include "core/array.h"

/* Strides are in elements, and an input's may be 0. That of an axis of size 1 means nothing. */
typedef struct {
    char *data;
    int64_t row_stride, column_stride;
    tensor_dtype dtype;
} tensor_matrix;

enum { TENSOR_GEMM_OUT, TENSOR_GEMM_A, TENSOR_GEMM_B, TENSOR_GEMM_ADDEND, TENSOR_GEMM_OPERANDS };

/* out [rows, columns] = alpha * a [rows, depth] @ b [depth, columns] + beta * addend [rows, columns] */
typedef struct {
    int64_t rows, columns, depth;
    double alpha, beta;
    tensor_matrix at[TENSOR_GEMM_OPERANDS];
} tensor_gemm;

/* One product for each position in `batch`, whose axis 0 is the innermost and which may have no axes.
 *
 * The operands share a dtype, which is not bool; for integers the factors are whole. Only `depth` may be 0.
 * On the CPU, one factor of a float32 product may have 16 bits.
 * The addend is not read when beta is 0. It is either `out` itself or, like `a` and `b`, apart from it. */
typedef struct {
    tensor_gemm first;
    tensor_dims batch;
    int64_t batch_strides[TENSOR_MAX_DIMS][TENSOR_GEMM_OPERANDS];
} tensor_gemm_task;

#define TENSOR_PRODUCT_KERNELS(X) X(gemm)

TENSOR_INLINE tensor_matrix tensor_matrix_transposed(tensor_matrix matrix) {
    tensor_matrix result = {matrix.data, matrix.column_stride, matrix.row_stride, matrix.dtype};
    return result;
}

/* Restates the task as out^T = b^T @ a^T, which writes the same elements. */
TENSOR_HELPER void tensor_gemm_transpose(tensor_gemm_task *task) {
    tensor_gemm before = task->first;
    task->first.rows = before.columns;
    task->first.columns = before.rows;
    task->first.at[TENSOR_GEMM_OUT] = tensor_matrix_transposed(before.at[TENSOR_GEMM_OUT]);
    task->first.at[TENSOR_GEMM_A] = tensor_matrix_transposed(before.at[TENSOR_GEMM_B]);
    task->first.at[TENSOR_GEMM_B] = tensor_matrix_transposed(before.at[TENSOR_GEMM_A]);
    task->first.at[TENSOR_GEMM_ADDEND] = tensor_matrix_transposed(before.at[TENSOR_GEMM_ADDEND]);
    for (int axis = 0; axis < task->batch.count; axis++) {
        int64_t *strides = task->batch_strides[axis];
        int64_t of_a = strides[TENSOR_GEMM_A];
        strides[TENSOR_GEMM_A] = strides[TENSOR_GEMM_B];
        strides[TENSOR_GEMM_B] = of_a;
    }
}

#endif
