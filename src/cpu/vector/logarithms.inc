/* Logarithms. x is split into 2^k (1 + f), with 1 + f between sqrt(1/2) and sqrt(2). With s = f / (2 + f),
 * log(1 + f) is 2 atanh(s), whose series is odd and short. */

/* Gives f, and k less `shift`. They mean nothing unless x is positive, normal and finite. */
TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_v_log_split_normal)(tensor_vector x, tensor_vector shift,
                                                                   tensor_vector *k) {
    const tensor_lane_bits unit = (tensor_lane_bits)1 << TENSOR_FRACTION_BITS;
    tensor_vector one = tensor_v_splat(1), rounder = tensor_v_splat(TENSOR_ROUNDER);
    tensor_vector offset = tensor_v_splat(TENSOR_ROUNDER + TENSOR_EXPONENT_BIAS) + shift;
    /* Moves the step of the exponent from 1 down to sqrt(1/2). */
    tensor_vector_bits start = tensor_v_to_bits(tensor_v_splat((tensor_lane)0.7071067811865476));
    tensor_vector_bits bits = tensor_v_to_bits(x) + (tensor_v_to_bits(one) - start);
    *k = tensor_v_from_bits(bits >> TENSOR_FRACTION_BITS | tensor_v_to_bits(rounder)) - offset;
    return tensor_v_from_bits((bits & (unit - 1)) + start) - one;
}

/* The same for subnormals too. */
TENSOR_INLINE tensor_vector tensor_v_log_split(tensor_vector x, tensor_vector *k) {
    tensor_vector shift = tensor_v_splat(0);
    tensor_vector_mask is_subnormal = tensor_v_lt(x, tensor_v_splat(TENSOR_BY_LANE(FLT_MIN, DBL_MIN)));
    if (!TENSOR_LIKELY(!tensor_v_any(is_subnormal))) {
        x = tensor_v_select(is_subnormal, x * tensor_v_splat(1 / TENSOR_BY_LANE(FLT_EPSILON, DBL_EPSILON)),
                            x);
        shift = tensor_v_select(is_subnormal, tensor_v_splat(TENSOR_FRACTION_BITS), shift);
    }
    return TENSOR_NAME(tensor_v_log_split_normal)(x, shift, k);
}

/* log(1 + f) - f */
TENSOR_INLINE tensor_vector tensor_v_log_tail(tensor_vector f) {
    tensor_vector s = f / (tensor_v_splat(2) + f), square = s * s, half_f = f * tensor_v_splat(0.5f);
    tensor_vector cubic = s * tensor_v_fma(square, TENSOR_POLYNOMIAL(log, square), half_f * f);
    return tensor_v_fma(-half_f, f, cubic);
}

/* Mends a logarithm of x where x is not positive and finite. */
TENSOR_INLINE tensor_vector tensor_v_log_special(tensor_vector x, tensor_vector result) {
    tensor_vector zero = tensor_v_splat(0), infinity = tensor_v_splat(INFINITY);
    tensor_vector_mask is_ordinary = tensor_v_and(tensor_v_gt(x, zero), tensor_v_lt(x, infinity));
    if (TENSOR_LIKELY(tensor_v_all(is_ordinary))) return result;
    tensor_vector special = tensor_v_select(tensor_v_lt(x, zero), tensor_v_splat(NAN), x);
    return tensor_v_select(is_ordinary, result, tensor_v_select(tensor_v_eq(x, zero), -infinity, special));
}

#if TENSOR_VECTOR_BITS == 512
/* By cpu/vector/log_pieces.h instead. Zero, infinity and subnormals come right through their exponents. */
TENSOR_INLINE tensor_vector tensor_v_log(tensor_vector x) {
    tensor_vector mantissa = tensor_v_mantissa(x);
    tensor_vector_bits piece = tensor_v_to_bits(mantissa) >> (TENSOR_FRACTION_BITS - TENSOR_BY_LANE(5, 4));
    tensor_vector inverse =
        tensor_v_look_up(TENSOR_BY_LANE(tensor_log_inverses32, tensor_log_inverses64), piece);
    tensor_vector start = tensor_v_look_up(TENSOR_BY_LANE(tensor_log_starts32, tensor_log_starts64), piece);
    tensor_vector r = tensor_v_fma(mantissa, inverse, tensor_v_splat(-1));
    return tensor_v_fma(tensor_v_exponent(x), TENSOR_HIGH_PART(TENSOR_LN2), start) +
           tensor_v_fma(r * r, TENSOR_POLYNOMIAL(log_piece, r), r);
}
#else
TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_v_log_of_parts)(tensor_vector f, tensor_vector k) {
#if TENSOR_LANE_BITS == 32
    /* So few digits come sooner without the division, and log(2) all but fits a float32. */
    tensor_vector rest = tensor_v_fma(f * f, TENSOR_POLYNOMIAL(log_direct, f), f);
#else
    tensor_vector rest = f + tensor_v_fma(k, TENSOR_LOW_PART(TENSOR_LN2), tensor_v_log_tail(f));
#endif
    return tensor_v_fma(k, TENSOR_HIGH_PART(TENSOR_LN2), rest);
}

TENSOR_OUTLINED tensor_vector TENSOR_NAME(tensor_v_log_of_any)(tensor_vector x) {
    tensor_vector k, f = tensor_v_log_split(x, &k);
    return tensor_v_log_special(x, TENSOR_NAME(tensor_v_log_of_parts)(f, k));
}

TENSOR_INLINE tensor_vector tensor_v_log(tensor_vector x) {
    tensor_vector_mask is_normal =
        tensor_v_and(tensor_v_ge(x, tensor_v_splat(TENSOR_BY_LANE(FLT_MIN, DBL_MIN))),
                     tensor_v_lt(x, tensor_v_splat(INFINITY)));
    if (!TENSOR_LIKELY(tensor_v_all(is_normal))) return TENSOR_NAME(tensor_v_log_of_any)(x);
    tensor_vector k, f = TENSOR_NAME(tensor_v_log_split_normal)(x, tensor_v_splat(0), &k);
    return TENSOR_NAME(tensor_v_log_of_parts)(f, k);
}
#endif

TENSOR_OUTLINED tensor_vector tensor_v_log1p(tensor_vector x) {
    tensor_vector_pair sum = tensor_v_sum_exactly(tensor_v_splat(1), x);
    tensor_vector k, f = tensor_v_log_split(sum.high, &k);
    tensor_vector small =
        tensor_v_fma(k, TENSOR_LOW_PART(TENSOR_LN2), tensor_v_log_tail(f) + sum.low / sum.high);
    tensor_vector result = tensor_v_fma(k, TENSOR_HIGH_PART(TENSOR_LN2), f + small);
    return tensor_v_log_special(sum.high, tensor_v_copysign(result, x));
}

TENSOR_OUTLINED tensor_vector tensor_v_log2(tensor_vector x) {
    tensor_vector k, f = tensor_v_log_split(x, &k), factor = TENSOR_HIGH_PART(TENSOR_LOG2_E);
    tensor_vector small = tensor_v_fma(tensor_v_log_tail(f), factor, f * TENSOR_LOW_PART(TENSOR_LOG2_E));
    return tensor_v_log_special(x, k + tensor_v_fma(f, factor, small));
}

/* The large terms are added exactly, so that a power of ten gives a whole number. */
TENSOR_OUTLINED tensor_vector tensor_v_log10(tensor_vector x) {
    tensor_vector k, f = tensor_v_log_split(x, &k), factor = TENSOR_HIGH_PART(TENSOR_LOG10_E);
    tensor_vector_pair whole = tensor_v_multiply_exactly(k, TENSOR_HIGH_PART(TENSOR_LOG10_2));
    tensor_vector_pair linear = tensor_v_multiply_exactly(f, factor);
    tensor_vector_pair large = tensor_v_sum_exactly(whole.high, linear.high);
    tensor_vector small = tensor_v_fma(k, TENSOR_LOW_PART(TENSOR_LOG10_2), whole.low) +
                          tensor_v_fma(f, TENSOR_LOW_PART(TENSOR_LOG10_E), linear.low);
    return tensor_v_log_special(x,
                                large.high + tensor_v_fma(tensor_v_log_tail(f), factor, small + large.low));
}
