/* Moves a block of a matrix between the user's layout and dtype and those that the loops want. */
#include "cpu/convert.h"
#include "cpu/product/loops.h"

/* The side of a square that is converted and transposed while it sits in the L1 cache. */
#define TENSOR_MOVE_SQUARE 64

/* A 16-bit side is converted along its own contiguous axis, and the transposition happens in float32. */
static void tensor_gemm_move_squares(const tensor_gemm_loops *loops, tensor_matrix to, tensor_matrix from,
                                     int64_t rows, int64_t columns) {
    float square[TENSOR_MOVE_SQUARE * TENSOR_MOVE_SQUARE];
    tensor_matrix middle = {(char *)square, TENSOR_MOVE_SQUARE, 1, TENSOR_FLOAT32};
    if (from.dtype != TENSOR_FLOAT32) middle = tensor_matrix_transposed(middle);
    for (int64_t left = 0; left < columns; left += TENSOR_MOVE_SQUARE) {
        for (int64_t top = 0; top < rows; top += TENSOR_MOVE_SQUARE) {
            int64_t height = tensor_lesser(rows - top, TENSOR_MOVE_SQUARE);
            int64_t width = tensor_lesser(columns - left, TENSOR_MOVE_SQUARE);
            tensor_gemm_move(loops, middle, tensor_matrix_from(from, top, left), height, width);
            tensor_gemm_move(loops, tensor_matrix_from(to, top, left), middle, height, width);
        }
    }
}

static void tensor_gemm_convert_rows(tensor_matrix to, tensor_matrix from, int64_t rows, int64_t columns) {
    int64_t to_bytes = tensor_dtype_bytes(to.dtype), from_bytes = tensor_dtype_bytes(from.dtype);
    for (int64_t row = 0; row < rows; row++)
        tensor_cpu_convert(to.data + row * to.row_stride * to_bytes, to.dtype, to.column_stride * to_bytes,
                           from.data + row * from.row_stride * from_bytes, from.dtype,
                           from.column_stride * from_bytes, columns);
}

TENSOR_PRIVATE void tensor_gemm_move(const tensor_gemm_loops *loops, tensor_matrix to, tensor_matrix from,
                                     int64_t rows, int64_t columns) {
    if (to.row_stride == 1 && to.column_stride != 1) {
        tensor_gemm_move(loops, tensor_matrix_transposed(to), tensor_matrix_transposed(from), columns, rows);
        return;
    }
    bool is_straight = to.column_stride == 1 && from.column_stride == 1 && columns > 1;
    bool is_crossed =
        to.column_stride == 1 && from.column_stride > 1 && from.row_stride == 1 && rows > 1 && columns > 1;
    bool has_halves = (to.dtype | from.dtype) & (TENSOR_FLOAT16 | TENSOR_BFLOAT16) &&
                      (to.dtype | from.dtype) & TENSOR_FLOAT32;
    if (loops->copy &&
        (to.dtype == from.dtype || (loops->widens && has_halves && is_straight && columns >= loops->lanes)))
        loops->copy(to, from, rows, columns);
    else if (loops->copy && is_crossed)
        tensor_gemm_move_squares(loops, to, from, rows, columns);
    else if (is_straight || columns >= rows)
        tensor_gemm_convert_rows(to, from, rows, columns);
    else
        tensor_gemm_convert_rows(tensor_matrix_transposed(to), tensor_matrix_transposed(from), columns, rows);
}
