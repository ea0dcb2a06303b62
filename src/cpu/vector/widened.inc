/* pow and erfc, which magnify rounding errors so much that they need more precision than a lane has. */
#if TENSOR_LANES == 1
TENSOR_INLINE tensor_vector tensor_v_pow(tensor_vector x, tensor_vector y) {
    return TENSOR_LIBM(pow)(x, y);
}

TENSOR_INLINE tensor_vector tensor_v_erfc(tensor_vector x) {
    return (tensor_lane)erfc((double)x);
}
#else
#if TENSOR_LANE_BITS == 32
TENSOR_INLINE tensor_vector tensor_v_pow_of_size(tensor_vector size, tensor_vector y) {
    tensor_vector k, f = tensor_v_log_split(size, &k);
    k = tensor_v_log_special(size, k);
    return TENSOR_NARROW(
        TENSOR_FLOAT64_NAME(tensor_v_short_pow)(TENSOR_WIDEN(f, 0), TENSOR_WIDEN(k, 0), TENSOR_WIDEN(y, 0)),
        TENSOR_FLOAT64_NAME(tensor_v_short_pow)(TENSOR_WIDEN(f, 1), TENSOR_WIDEN(k, 1), TENSOR_WIDEN(y, 1)));
}

TENSOR_INLINE tensor_vector tensor_v_erfc_of_size(tensor_vector size) {
    return TENSOR_NARROW(TENSOR_FLOAT64_NAME(tensor_v_short_erfc)(TENSOR_WIDEN(size, 0)),
                         TENSOR_FLOAT64_NAME(tensor_v_short_erfc)(TENSOR_WIDEN(size, 1)));
}
#else
/* To about 64 bits: k log(2) + 2 s + 2 s^3 / 3 are summed as pairs, and the rest of the series plainly. */
TENSOR_INLINE tensor_vector_pair TENSOR_NAME(tensor_v_log_precisely)(tensor_vector x) {
    tensor_vector k, f = tensor_v_log_split(x, &k), thirds = TENSOR_HIGH_PART(TENSOR_TWO_THIRDS);
    tensor_vector_pair divisor = tensor_v_sum_exactly(tensor_v_splat(2), f);
    tensor_vector inverse = tensor_v_splat(1) / divisor.high, s = f * inverse;
    tensor_vector s_low = tensor_v_fma(-s, divisor.low, tensor_v_fma(-s, divisor.high, f)) * inverse;
    tensor_vector_pair square = tensor_v_multiply_exactly(s, s);
    tensor_vector_pair cube = tensor_v_multiply_exactly(square.high, s);
    tensor_vector_pair cubic = tensor_v_multiply_exactly(cube.high, thirds);
    tensor_vector_pair whole = tensor_v_multiply_exactly(k, TENSOR_HIGH_PART(TENSOR_LN2));
    tensor_vector_pair linear = tensor_v_sum_exactly(whole.high, s + s);
    tensor_vector_pair large = tensor_v_sum_exactly(linear.high, cubic.high);

    tensor_vector z = square.high,
                  slope = tensor_v_fma(tensor_v_fma(z, z, z), tensor_v_splat(2), tensor_v_splat(2));
    tensor_vector small = tensor_v_fma(k, TENSOR_LOW_PART(TENSOR_LN2), whole.low) + (linear.low + large.low);
    small +=
        tensor_v_fma(tensor_v_fma(square.low, s, cube.low), thirds, tensor_v_fma(s_low, slope, cubic.low));
    tensor_vector series = tensor_v_fma(z, TENSOR_POLYNOMIAL(pow_log, z), TENSOR_LOW_PART(TENSOR_TWO_THIRDS));
    return tensor_v_sum_exactly(large.high, tensor_v_fma(cube.high, series, small));
}

/* Rounds only once, at the end, so that a result that float64 can hold comes out exactly. */
TENSOR_INLINE tensor_vector tensor_v_pow_of_size(tensor_vector size, tensor_vector y) {
    tensor_vector_pair logarithm = TENSOR_NAME(tensor_v_log_precisely)(size);
    tensor_vector_pair exponent = tensor_v_multiply_exactly(y, tensor_v_log_special(size, logarithm.high));
    tensor_vector n, bounded = tensor_v_clamp_exponent(exponent.high);
    tensor_vector extra = tensor_v_select(tensor_v_eq(bounded, exponent.high),
                                          tensor_v_fma(y, logarithm.low, exponent.low), tensor_v_splat(0));
    tensor_vector_pair parts = tensor_v_exp_parts(bounded, extra, &n);
    tensor_vector_pair large = tensor_v_sum_exactly(tensor_v_splat(1), parts.high);
    return tensor_v_scale(large.high + (large.low + parts.low), n);
}

/* With t = 2 / (2 + size), it is t exp(-size^2 + t - 9 / 8 + a small polynomial), summed as pairs. */
TENSOR_INLINE tensor_vector tensor_v_erfc_of_size(tensor_vector size) {
    tensor_vector n, two = tensor_v_splat(2), bounded = tensor_v_min(tensor_v_splat(27.3), size);
    tensor_vector_pair divisor = tensor_v_sum_exactly(two, bounded),
                       square = tensor_v_multiply_exactly(-bounded, bounded);
    tensor_vector t = two / divisor.high, half = tensor_v_splat(0.5f);
    tensor_vector t_low = tensor_v_fma(-t, divisor.low, tensor_v_fma(-t, divisor.high, two)) * (t * half);
    tensor_vector_pair linear = tensor_v_sum_exactly(tensor_v_splat(-1.125), t);
    tensor_vector_pair curve = tensor_v_sum_exactly(linear.high, TENSOR_POLYNOMIAL(erfc, t - half));
    tensor_vector_pair exponent =
        tensor_v_sum_exactly(tensor_v_min(square.high, curve.high), tensor_v_max(square.high, curve.high));
    tensor_vector extra = (square.low + linear.low + t_low) + (curve.low + exponent.low);
    tensor_vector_pair parts = tensor_v_exp_parts(exponent.high, extra, &n);
    tensor_vector_pair large = tensor_v_sum_exactly(tensor_v_splat(1), parts.high);
    return tensor_v_scale(
        tensor_v_fma(t, large.high, tensor_v_fma(t, large.low + parts.low, t_low * large.high)), n);
}
#endif

TENSOR_OUTLINED tensor_vector tensor_v_erfc(tensor_vector x) {
    tensor_vector right = tensor_v_erfc_of_size(tensor_v_abs(x));
    return tensor_v_select(tensor_v_lt(x, tensor_v_splat(0)), tensor_v_splat(2) - right, right);
}

TENSOR_OUTLINED tensor_vector tensor_v_pow(tensor_vector x, tensor_vector y) {
    tensor_vector zero = tensor_v_splat(0), one = tensor_v_splat(1), infinity = tensor_v_splat(INFINITY);
    tensor_vector size = tensor_v_abs(x), half_y = y * tensor_v_splat(0.5f),
                  result = tensor_v_pow_of_size(size, y);
    tensor_vector_mask is_whole = tensor_v_eq(tensor_v_trunc(y), y);
    tensor_vector_mask is_odd = tensor_v_and(is_whole, tensor_v_ne(tensor_v_trunc(half_y), half_y));
    tensor_vector_mask is_negative = tensor_v_and(tensor_v_lt(x, zero), tensor_v_lt(size, infinity));
    result = tensor_v_select(tensor_v_and(is_whole, tensor_v_eq(size, one)), one, result);
    result = tensor_v_select(is_odd, tensor_v_copysign(result, x), result);
    result = tensor_v_select(tensor_v_and(is_negative, tensor_v_not(is_whole)), tensor_v_splat(NAN), result);
    return tensor_v_select(tensor_v_or(tensor_v_eq(x, one), tensor_v_eq(y, zero)), one, result);
}
#endif
