/* ---- Arithmetic -------------------------------------------------------------------------------------------
 *
 * All elementwise ops broadcast and promote their operands, and keep their memory order. A number is an
 * operand through tensor_scalar. name_ writes to its first argument; name_out writes to `out`, which has the
 * result's shape or no elements. Either refuses to put a floating result in an integer tensor, or a number in
 * a bool one. If the tensor written overlaps an input, all inputs are read first. Integers wrap around. */
#ifndef TENSOR_OPS_API_ARITHMETIC_H
#define TENSOR_OPS_API_ARITHMETIC_H

#include "core/api/types.h"

TENSOR_API tensor_t *tensor_add(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_add_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_add_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_sub(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_sub_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_sub_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* b - a */
TENSOR_API tensor_t *tensor_rsub(const tensor_t *a, const tensor_t *b);

typedef struct {
    tensor_optional alpha; /* scales what is added or subtracted; a whole number for integer operands */
} tensor_add_options;

TENSOR_API tensor_t *tensor_add_with(const tensor_t *a, const tensor_t *b, const tensor_add_options *options);
TENSOR_API tensor_t *tensor_add_with_(tensor_t *a, const tensor_t *b, const tensor_add_options *options);
TENSOR_API tensor_t *tensor_add_with_out(tensor_t *out, const tensor_t *a, const tensor_t *b,
                                         const tensor_add_options *options);
TENSOR_API tensor_t *tensor_sub_with(const tensor_t *a, const tensor_t *b, const tensor_add_options *options);
TENSOR_API tensor_t *tensor_sub_with_(tensor_t *a, const tensor_t *b, const tensor_add_options *options);
TENSOR_API tensor_t *tensor_sub_with_out(tensor_t *out, const tensor_t *a, const tensor_t *b,
                                         const tensor_add_options *options);
TENSOR_API tensor_t *tensor_rsub_with(const tensor_t *a, const tensor_t *b,
                                      const tensor_add_options *options);

TENSOR_API tensor_t *tensor_mul(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_mul_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_mul_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* True division: integers give the default dtype. */
TENSOR_API tensor_t *tensor_div(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_div_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_div_out(tensor_t *out, const tensor_t *a, const tensor_t *b);

typedef enum { TENSOR_ROUNDING_NONE, TENSOR_ROUNDING_TRUNC, TENSOR_ROUNDING_FLOOR } tensor_rounding_mode;
typedef struct {
    tensor_rounding_mode rounding_mode;
} tensor_div_options;

/* In rounded division, remainder and fmod of integers, a zero divisor is an error, and nothing is written. */
TENSOR_API tensor_t *tensor_div_with(const tensor_t *a, const tensor_t *b, const tensor_div_options *options);
TENSOR_API tensor_t *tensor_div_with_(tensor_t *a, const tensor_t *b, const tensor_div_options *options);
TENSOR_API tensor_t *tensor_div_with_out(tensor_t *out, const tensor_t *a, const tensor_t *b,
                                         const tensor_div_options *options);
TENSOR_API tensor_t *tensor_floor_divide(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_floor_divide_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_floor_divide_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* Has the sign of `b`. */
TENSOR_API tensor_t *tensor_remainder(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_remainder_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_remainder_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* Has the sign of `a`. */
TENSOR_API tensor_t *tensor_fmod(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_fmod_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_fmod_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_gcd(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_gcd_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_gcd_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_lcm(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_lcm_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_lcm_out(tensor_t *out, const tensor_t *a, const tensor_t *b);

/* An integer tensor to the power of a negative tensor_scalar_int is an error. */
TENSOR_API tensor_t *tensor_pow(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_pow_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_pow_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* In float64. */
TENSOR_API tensor_t *tensor_float_power(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_float_power_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_float_power_out(tensor_t *out, const tensor_t *a, const tensor_t *b);

TENSOR_API tensor_t *tensor_neg(const tensor_t *t);
TENSOR_API tensor_t *tensor_neg_(tensor_t *t);
TENSOR_API tensor_t *tensor_neg_out(tensor_t *out, const tensor_t *t);
/* The tensor itself. */
TENSOR_API tensor_t *tensor_positive(const tensor_t *t);
TENSOR_API tensor_t *tensor_abs(const tensor_t *t);
TENSOR_API tensor_t *tensor_abs_(tensor_t *t);
TENSOR_API tensor_t *tensor_abs_out(tensor_t *out, const tensor_t *t);
/* -1, 0 or 1; 0 for NaN. */
TENSOR_API tensor_t *tensor_sign(const tensor_t *t);
TENSOR_API tensor_t *tensor_sign_(tensor_t *t);
TENSOR_API tensor_t *tensor_sign_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_reciprocal(const tensor_t *t);
TENSOR_API tensor_t *tensor_reciprocal_(tensor_t *t);
TENSOR_API tensor_t *tensor_reciprocal_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_square(const tensor_t *t);
TENSOR_API tensor_t *tensor_square_(tensor_t *t);
TENSOR_API tensor_t *tensor_square_out(tensor_t *out, const tensor_t *t);

/* A NaN wins in maximum and minimum, and loses in fmax and fmin. */
TENSOR_API tensor_t *tensor_maximum(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_maximum_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_maximum_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_minimum(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_minimum_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_minimum_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_fmax(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_fmax_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_fmin(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_fmin_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* One of the bounds may be TENSOR_NONE. Where they cross, `max` wins. */
TENSOR_API tensor_t *tensor_clamp(const tensor_t *t, const tensor_t *min, const tensor_t *max);
TENSOR_API tensor_t *tensor_clamp_(tensor_t *t, const tensor_t *min, const tensor_t *max);
TENSOR_API tensor_t *tensor_clamp_out(tensor_t *out, const tensor_t *t, const tensor_t *min,
                                      const tensor_t *max);
TENSOR_API tensor_t *tensor_clamp_min(const tensor_t *t, const tensor_t *min);
TENSOR_API tensor_t *tensor_clamp_min_(tensor_t *t, const tensor_t *min);
TENSOR_API tensor_t *tensor_clamp_min_out(tensor_t *out, const tensor_t *t, const tensor_t *min);
TENSOR_API tensor_t *tensor_clamp_max(const tensor_t *t, const tensor_t *max);
TENSOR_API tensor_t *tensor_clamp_max_(tensor_t *t, const tensor_t *max);
TENSOR_API tensor_t *tensor_clamp_max_out(tensor_t *out, const tensor_t *t, const tensor_t *max);

/* start + weight * (end - start) */
TENSOR_API tensor_t *tensor_lerp(const tensor_t *start, const tensor_t *end, const tensor_t *weight);
TENSOR_API tensor_t *tensor_lerp_(tensor_t *start, const tensor_t *end, const tensor_t *weight);
TENSOR_API tensor_t *tensor_lerp_out(tensor_t *out, const tensor_t *start, const tensor_t *end,
                                     const tensor_t *weight);
/* t + value * a * b. For integers `value` is truncated. */
TENSOR_API tensor_t *tensor_addcmul(const tensor_t *t, const tensor_t *a, const tensor_t *b, double value);
TENSOR_API tensor_t *tensor_addcmul_(tensor_t *t, const tensor_t *a, const tensor_t *b, double value);
TENSOR_API tensor_t *tensor_addcmul_out(tensor_t *out, const tensor_t *t, const tensor_t *a,
                                        const tensor_t *b, double value);
/* t + value * a / b */
TENSOR_API tensor_t *tensor_addcdiv(const tensor_t *t, const tensor_t *a, const tensor_t *b, double value);
TENSOR_API tensor_t *tensor_addcdiv_(tensor_t *t, const tensor_t *a, const tensor_t *b, double value);
TENSOR_API tensor_t *tensor_addcdiv_out(tensor_t *out, const tensor_t *t, const tensor_t *a,
                                        const tensor_t *b, double value);

#endif
