/* ---- Comparison, logic and bits ---------------------------------------------------------------------------
 *
 * Comparisons and logical ops give bool; their name_ forms write 0 or 1 in the tensor's own dtype. Unlike
 * PyTorch's, a comparison of integers compares their true values: every uint8 is greater than -3. */
#ifndef TENSOR_OPS_API_COMPARE_H
#define TENSOR_OPS_API_COMPARE_H

#include "core/api/types.h"

TENSOR_API tensor_t *tensor_eq(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_eq_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_eq_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_ne(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_ne_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_ne_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_lt(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_lt_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_lt_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_le(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_le_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_le_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_gt(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_gt_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_gt_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_ge(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_ge_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_ge_out(tensor_t *out, const tensor_t *a, const tensor_t *b);

/* The same shape and values, whatever the dtypes. False on failure too. */
TENSOR_API bool tensor_equal(const tensor_t *a, const tensor_t *b);
/* |a - b| <= atol + rtol * |b|, for tensors of one dtype. PyTorch's defaults are 1e-5, 1e-8 and false. */
TENSOR_API tensor_t *tensor_isclose(const tensor_t *a, const tensor_t *b, double rtol, double atol,
                                    bool equal_nan);
TENSOR_API bool tensor_allclose(const tensor_t *a, const tensor_t *b, double rtol, double atol,
                                bool equal_nan);

TENSOR_API tensor_t *tensor_isnan(const tensor_t *t);
TENSOR_API tensor_t *tensor_isinf(const tensor_t *t);
TENSOR_API tensor_t *tensor_isfinite(const tensor_t *t);
TENSOR_API tensor_t *tensor_isposinf(const tensor_t *t);
TENSOR_API tensor_t *tensor_isposinf_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_isneginf(const tensor_t *t);
TENSOR_API tensor_t *tensor_isneginf_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_signbit(const tensor_t *t);
TENSOR_API tensor_t *tensor_signbit_out(tensor_t *out, const tensor_t *t);

/* `a` where the bool `condition` holds, and `b` elsewhere. */
TENSOR_API tensor_t *tensor_where(const tensor_t *condition, const tensor_t *a, const tensor_t *b);
/* The target comes first, as in PyTorch's a.where(condition, b). */
TENSOR_API tensor_t *tensor_where_(tensor_t *a, const tensor_t *condition, const tensor_t *b);
TENSOR_API tensor_t *tensor_where_out(tensor_t *out, const tensor_t *condition, const tensor_t *a,
                                      const tensor_t *b);

TENSOR_API tensor_t *tensor_logical_not(const tensor_t *t);
TENSOR_API tensor_t *tensor_logical_not_(tensor_t *t);
TENSOR_API tensor_t *tensor_logical_not_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_logical_and(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_logical_and_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_logical_and_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_logical_or(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_logical_or_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_logical_or_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_logical_xor(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_logical_xor_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_logical_xor_out(tensor_t *out, const tensor_t *a, const tensor_t *b);

TENSOR_API tensor_t *tensor_bitwise_not(const tensor_t *t);
TENSOR_API tensor_t *tensor_bitwise_not_(tensor_t *t);
TENSOR_API tensor_t *tensor_bitwise_not_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_bitwise_and(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_bitwise_and_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_bitwise_and_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_bitwise_or(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_bitwise_or_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_bitwise_or_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_bitwise_xor(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_bitwise_xor_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_bitwise_xor_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* A count that is negative, or the width of the dtype or more, shifts every bit out. */
TENSOR_API tensor_t *tensor_bitwise_left_shift(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_bitwise_left_shift_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_bitwise_left_shift_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_bitwise_right_shift(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_bitwise_right_shift_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_bitwise_right_shift_out(tensor_t *out, const tensor_t *a, const tensor_t *b);

#endif
