/* ---- Mathematical functions -------------------------------------------------------------------------------
 *
 * Integers and bool give the default dtype, except in rounding, nan_to_num and heaviside, which keep theirs.
 */
#ifndef TENSOR_OPS_API_MATHS_H
#define TENSOR_OPS_API_MATHS_H

#include "core/api/types.h"

TENSOR_API tensor_t *tensor_sqrt(const tensor_t *t);
TENSOR_API tensor_t *tensor_sqrt_(tensor_t *t);
TENSOR_API tensor_t *tensor_sqrt_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_rsqrt(const tensor_t *t);
TENSOR_API tensor_t *tensor_rsqrt_(tensor_t *t);
TENSOR_API tensor_t *tensor_rsqrt_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_exp(const tensor_t *t);
TENSOR_API tensor_t *tensor_exp_(tensor_t *t);
TENSOR_API tensor_t *tensor_exp_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_exp2(const tensor_t *t);
TENSOR_API tensor_t *tensor_exp2_(tensor_t *t);
TENSOR_API tensor_t *tensor_exp2_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_expm1(const tensor_t *t);
TENSOR_API tensor_t *tensor_expm1_(tensor_t *t);
TENSOR_API tensor_t *tensor_expm1_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_log(const tensor_t *t);
TENSOR_API tensor_t *tensor_log_(tensor_t *t);
TENSOR_API tensor_t *tensor_log_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_log2(const tensor_t *t);
TENSOR_API tensor_t *tensor_log2_(tensor_t *t);
TENSOR_API tensor_t *tensor_log2_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_log10(const tensor_t *t);
TENSOR_API tensor_t *tensor_log10_(tensor_t *t);
TENSOR_API tensor_t *tensor_log10_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_log1p(const tensor_t *t);
TENSOR_API tensor_t *tensor_log1p_(tensor_t *t);
TENSOR_API tensor_t *tensor_log1p_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_logaddexp(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_logaddexp_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_logaddexp2(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_logaddexp2_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* a * log(b), and 0 where a is 0. */
TENSOR_API tensor_t *tensor_xlogy(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_xlogy_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_xlogy_out(tensor_t *out, const tensor_t *a, const tensor_t *b);

TENSOR_API tensor_t *tensor_sin(const tensor_t *t);
TENSOR_API tensor_t *tensor_sin_(tensor_t *t);
TENSOR_API tensor_t *tensor_sin_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_cos(const tensor_t *t);
TENSOR_API tensor_t *tensor_cos_(tensor_t *t);
TENSOR_API tensor_t *tensor_cos_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_tan(const tensor_t *t);
TENSOR_API tensor_t *tensor_tan_(tensor_t *t);
TENSOR_API tensor_t *tensor_tan_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_asin(const tensor_t *t);
TENSOR_API tensor_t *tensor_asin_(tensor_t *t);
TENSOR_API tensor_t *tensor_asin_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_acos(const tensor_t *t);
TENSOR_API tensor_t *tensor_acos_(tensor_t *t);
TENSOR_API tensor_t *tensor_acos_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_atan(const tensor_t *t);
TENSOR_API tensor_t *tensor_atan_(tensor_t *t);
TENSOR_API tensor_t *tensor_atan_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_atan2(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_atan2_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_atan2_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_hypot(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_hypot_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_hypot_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* sin(pi t) / (pi t) */
TENSOR_API tensor_t *tensor_sinc(const tensor_t *t);
TENSOR_API tensor_t *tensor_sinc_(tensor_t *t);
TENSOR_API tensor_t *tensor_sinc_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_deg2rad(const tensor_t *t);
TENSOR_API tensor_t *tensor_deg2rad_(tensor_t *t);
TENSOR_API tensor_t *tensor_deg2rad_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_rad2deg(const tensor_t *t);
TENSOR_API tensor_t *tensor_rad2deg_(tensor_t *t);
TENSOR_API tensor_t *tensor_rad2deg_out(tensor_t *out, const tensor_t *t);

TENSOR_API tensor_t *tensor_sinh(const tensor_t *t);
TENSOR_API tensor_t *tensor_sinh_(tensor_t *t);
TENSOR_API tensor_t *tensor_sinh_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_cosh(const tensor_t *t);
TENSOR_API tensor_t *tensor_cosh_(tensor_t *t);
TENSOR_API tensor_t *tensor_cosh_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_tanh(const tensor_t *t);
TENSOR_API tensor_t *tensor_tanh_(tensor_t *t);
TENSOR_API tensor_t *tensor_tanh_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_asinh(const tensor_t *t);
TENSOR_API tensor_t *tensor_asinh_(tensor_t *t);
TENSOR_API tensor_t *tensor_asinh_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_acosh(const tensor_t *t);
TENSOR_API tensor_t *tensor_acosh_(tensor_t *t);
TENSOR_API tensor_t *tensor_acosh_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_atanh(const tensor_t *t);
TENSOR_API tensor_t *tensor_atanh_(tensor_t *t);
TENSOR_API tensor_t *tensor_atanh_out(tensor_t *out, const tensor_t *t);

TENSOR_API tensor_t *tensor_erf(const tensor_t *t);
TENSOR_API tensor_t *tensor_erf_(tensor_t *t);
TENSOR_API tensor_t *tensor_erf_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_erfc(const tensor_t *t);
TENSOR_API tensor_t *tensor_erfc_(tensor_t *t);
TENSOR_API tensor_t *tensor_erfc_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_erfinv(const tensor_t *t);
TENSOR_API tensor_t *tensor_erfinv_(tensor_t *t);
TENSOR_API tensor_t *tensor_erfinv_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_sigmoid(const tensor_t *t);
TENSOR_API tensor_t *tensor_sigmoid_(tensor_t *t);
TENSOR_API tensor_t *tensor_sigmoid_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_logit(const tensor_t *t);
TENSOR_API tensor_t *tensor_logit_(tensor_t *t);
TENSOR_API tensor_t *tensor_logit_out(tensor_t *out, const tensor_t *t);

typedef struct {
    tensor_optional eps; /* if given, the input is first clamped to [eps, 1 - eps] */
} tensor_logit_options;

TENSOR_API tensor_t *tensor_logit_with(const tensor_t *t, const tensor_logit_options *options);
TENSOR_API tensor_t *tensor_logit_with_(tensor_t *t, const tensor_logit_options *options);
TENSOR_API tensor_t *tensor_logit_with_out(tensor_t *out, const tensor_t *t,
                                           const tensor_logit_options *options);

TENSOR_API tensor_t *tensor_floor(const tensor_t *t);
TENSOR_API tensor_t *tensor_floor_(tensor_t *t);
TENSOR_API tensor_t *tensor_floor_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_ceil(const tensor_t *t);
TENSOR_API tensor_t *tensor_ceil_(tensor_t *t);
TENSOR_API tensor_t *tensor_ceil_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_trunc(const tensor_t *t);
TENSOR_API tensor_t *tensor_trunc_(tensor_t *t);
TENSOR_API tensor_t *tensor_trunc_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_frac(const tensor_t *t);
TENSOR_API tensor_t *tensor_frac_(tensor_t *t);
TENSOR_API tensor_t *tensor_frac_out(tensor_t *out, const tensor_t *t);
/* Halves go to the even neighbour. */
TENSOR_API tensor_t *tensor_round(const tensor_t *t);
TENSOR_API tensor_t *tensor_round_(tensor_t *t);
TENSOR_API tensor_t *tensor_round_out(tensor_t *out, const tensor_t *t);

typedef struct {
    int decimals; /* places after the point; negative rounds to tens, hundreds and so on */
} tensor_round_options;

TENSOR_API tensor_t *tensor_round_with(const tensor_t *t, const tensor_round_options *options);
TENSOR_API tensor_t *tensor_round_with_(tensor_t *t, const tensor_round_options *options);
TENSOR_API tensor_t *tensor_round_with_out(tensor_t *out, const tensor_t *t,
                                           const tensor_round_options *options);

TENSOR_API tensor_t *tensor_copysign(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_copysign_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_copysign_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_nextafter(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_nextafter_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_nextafter_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* a * 2^b */
TENSOR_API tensor_t *tensor_ldexp(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_ldexp_(tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_ldexp_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* 0 below zero, `values` at zero and 1 above. The two have one dtype. */
TENSOR_API tensor_t *tensor_heaviside(const tensor_t *t, const tensor_t *values);
TENSOR_API tensor_t *tensor_heaviside_(tensor_t *t, const tensor_t *values);
TENSOR_API tensor_t *tensor_heaviside_out(tensor_t *out, const tensor_t *t, const tensor_t *values);

/* NaN becomes 0, and an infinity the dtype's largest finite value of that sign. */
TENSOR_API tensor_t *tensor_nan_to_num(const tensor_t *t);
TENSOR_API tensor_t *tensor_nan_to_num_(tensor_t *t);
TENSOR_API tensor_t *tensor_nan_to_num_out(tensor_t *out, const tensor_t *t);

typedef struct {
    double nan;
    tensor_optional posinf, neginf;
} tensor_nan_to_num_options;

TENSOR_API tensor_t *tensor_nan_to_num_with(const tensor_t *t, const tensor_nan_to_num_options *options);
TENSOR_API tensor_t *tensor_nan_to_num_with_(tensor_t *t, const tensor_nan_to_num_options *options);
TENSOR_API tensor_t *tensor_nan_to_num_with_out(tensor_t *out, const tensor_t *t,
                                                const tensor_nan_to_num_options *options);

#endif
