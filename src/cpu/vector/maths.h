/* Elementary functions of vectors. Each is within 2 ulp over its whole range, treats special values as libm
 * does, and gives a lane the same result wherever it sits and whatever its neighbours hold. Portable C takes
 * most of them from libm, and is as accurate as that is. */
#ifndef TENSOR_CPU_VECTOR_MATHS_H
#define TENSOR_CPU_VECTOR_MATHS_H

#include "core/constants.h"
#include "cpu/vector/log_pieces.h"
#include "cpu/vector/pieces.h"
#include "cpu/vector/polynomials.h"
#include "cpu/vector/vector.h"

#define tensor_v_exp TENSOR_NAME(tensor_v_exp)
#define tensor_v_exp2 TENSOR_NAME(tensor_v_exp2)
#define tensor_v_expm1 TENSOR_NAME(tensor_v_expm1)
#define tensor_v_log TENSOR_NAME(tensor_v_log)
#define tensor_v_log2 TENSOR_NAME(tensor_v_log2)
#define tensor_v_log10 TENSOR_NAME(tensor_v_log10)
#define tensor_v_log1p TENSOR_NAME(tensor_v_log1p)
#define tensor_v_sin TENSOR_NAME(tensor_v_sin)
#define tensor_v_cos TENSOR_NAME(tensor_v_cos)
#define tensor_v_tan TENSOR_NAME(tensor_v_tan)
#define tensor_v_tanh TENSOR_NAME(tensor_v_tanh)
#define tensor_v_sigmoid TENSOR_NAME(tensor_v_sigmoid)
#define tensor_v_erf TENSOR_NAME(tensor_v_erf)
#define tensor_v_erfc TENSOR_NAME(tensor_v_erfc)
#define tensor_v_pow TENSOR_NAME(tensor_v_pow)
/* Its error is within 2 ulp of 1, rather than of the result. */
#define tensor_v_normal_cdf TENSOR_NAME(tensor_v_normal_cdf)
/* Where no lane is above zero. The second is the faster. The first errs less just above a power of two, where
 * the error would count double in a slightly smaller result. */
#define tensor_v_exp_of_negative TENSOR_NAME(tensor_v_exp_of_negative)
#define tensor_v_exp_for_softmax TENSOR_NAME(tensor_v_exp_for_softmax)

/* The rest serves the templates below. */

/* Each constant as a double, and what that leaves out. */
#define TENSOR_LN2 0.6931471805599453
#define TENSOR_LN2_REST 2.3190468138462996e-17
#define TENSOR_LOG2_E 1.4426950408889634
#define TENSOR_LOG2_E_REST 2.0355273740931033e-17
#define TENSOR_LOG10_E 0.4342944819032518
#define TENSOR_LOG10_E_REST 1.098319650216765e-17
#define TENSOR_LOG10_2 0.3010299956639812
#define TENSOR_LOG10_2_REST (-2.8037281277851704e-18)
#define TENSOR_HALF_PI 1.5707963267948966
#define TENSOR_HALF_PI_REST 6.123233995736766e-17
#define TENSOR_TWO_THIRDS 0.6666666666666666
#define TENSOR_TWO_THIRDS_REST 3.700743415417188e-17

/* One of those in the precision of a lane, and what that leaves out. */
#define TENSOR_HIGH_PART(constant) tensor_v_splat((tensor_lane)(constant))
#define TENSOR_LOW_PART(constant) \
    tensor_v_splat((tensor_lane)((constant) - (tensor_lane)(constant) + constant##_REST))

/* Beyond it, on either side, exp is 0 or infinite. */
#define TENSOR_EXP_BOUND TENSOR_BY_LANE(105, 750)
/* The size of exp's table is 2 to this power. Only float32 on x86 has one. */
#define TENSOR_EXP_STEP_BITS (TENSOR_LANE_BITS == 64 ? 0 : TENSOR_LANES == 16 ? 5 : TENSOR_LANES == 8 ? 3 : 0)

#define TENSOR_WIDEN TENSOR_FLOAT64_NAME(tensor_v_widen)
#define TENSOR_NARROW TENSOR_FLOAT64_NAME(tensor_v_narrow)
#define TENSOR_POLYNOMIAL_OF(terms, x) tensor_v_polynomial(x, terms, (int)TENSOR_COUNT_OF(terms))
#define TENSOR_POLYNOMIAL(name, x) \
    TENSOR_POLYNOMIAL_OF(TENSOR_BY_LANE(tensor_##name##_terms32, tensor_##name##_terms64), x)

#define tensor_v_polynomial TENSOR_NAME(tensor_v_polynomial)
#define tensor_v_clamp_exponent TENSOR_NAME(tensor_v_clamp_exponent)
#define tensor_v_exp_excess TENSOR_NAME(tensor_v_exp_excess)
#define tensor_v_exp_terms TENSOR_NAME(tensor_v_exp_terms)
#define tensor_exp_terms TENSOR_NAME(tensor_exp_terms)
#define tensor_v_exp_in_steps TENSOR_NAME(tensor_v_exp_in_steps)
#define tensor_v_exp_parts TENSOR_NAME(tensor_v_exp_parts)
#define tensor_v_log_split TENSOR_NAME(tensor_v_log_split)
#define tensor_v_log_tail TENSOR_NAME(tensor_v_log_tail)
#define tensor_v_log_special TENSOR_NAME(tensor_v_log_special)
#define tensor_v_sum_exactly TENSOR_NAME(tensor_v_sum_exactly)
#define tensor_v_quarter_turns TENSOR_NAME(tensor_v_quarter_turns)
#define tensor_v_multiply_exactly TENSOR_NAME(tensor_v_multiply_exactly)
#define tensor_v_odd_turns TENSOR_NAME(tensor_v_odd_turns)
#define tensor_v_flip_sign TENSOR_NAME(tensor_v_flip_sign)
#define tensor_v_sine_ahead TENSOR_NAME(tensor_v_sine_ahead)
#define tensor_v_erfc_of_size TENSOR_NAME(tensor_v_erfc_of_size)
#define tensor_v_pow_of_size TENSOR_NAME(tensor_v_pow_of_size)
#define tensor_v_far_angles TENSOR_NAME(tensor_v_far_angles)
#define tensor_vector_pair TENSOR_NAME(tensor_vector_pair)

#define TENSOR_TEMPLATE "cpu/vector/maths.inc"
#include "cpu/vector/each_float.inc"
/* A second round, because float32 computes these with the functions of float64. */
#define TENSOR_TEMPLATE "cpu/vector/widened.inc"
#include "cpu/vector/each_float.inc"

#endif
