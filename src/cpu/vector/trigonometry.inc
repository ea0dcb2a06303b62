/* sin, cos and tan. |x| is split into n pi / 2 + r, with n whole and r, a pair, within 0.8 of zero. */

/* Gives r, and n in the low bits of *turns. pi / 2 comes in three parts (Cody and Waite). */
TENSOR_INLINE tensor_vector_pair tensor_v_quarter_turns(tensor_vector size, tensor_vector_bits *turns) {
    tensor_vector rounder = tensor_v_splat(TENSOR_ROUNDER);
    tensor_vector rounded = tensor_v_fma(size, TENSOR_HIGH_PART(1 / TENSOR_HALF_PI), rounder),
                  n = rounded - rounder;
    tensor_vector first = tensor_v_fma(n, -TENSOR_HIGH_PART(TENSOR_HALF_PI), size);
    tensor_vector_pair second = tensor_v_multiply_exactly(n, -TENSOR_LOW_PART(TENSOR_HALF_PI));
    tensor_vector_pair r = tensor_v_sum_exactly(first, second.high);
    r.low +=
        tensor_v_fma(n, tensor_v_splat(TENSOR_BY_LANE(1.7151245e-15f, 1.4973849048591698e-33)), second.low);
    *turns = tensor_v_to_bits(rounded);
    return r;
}

/* Leaves to libm the lanes for which three parts of pi are too few. */
TENSOR_INLINE tensor_vector tensor_v_far_angles(tensor_lane (*function)(tensor_lane), tensor_vector x,
                                                tensor_vector result) {
    tensor_vector_mask is_far = tensor_v_gt(tensor_v_abs(x), tensor_v_splat(TENSOR_BY_LANE(2.5e5f, 1e12)));
    if (TENSOR_LIKELY(!tensor_v_any(is_far))) return result;
    return tensor_v_select(is_far, tensor_v_apply(function, x), result);
}

TENSOR_INLINE tensor_vector_mask tensor_v_odd_turns(tensor_vector_bits turns) {
    tensor_vector_bits signed_one = turns << (TENSOR_LANE_BITS - 1) | tensor_v_to_bits(tensor_v_splat(1));
    return tensor_v_lt(tensor_v_from_bits(signed_one), tensor_v_splat(0));
}

/* Negates x where the top bit of `bits` is set. */
TENSOR_INLINE tensor_vector tensor_v_flip_sign(tensor_vector x, tensor_vector_bits bits) {
    return tensor_v_from_bits(tensor_v_to_bits(x) ^ (bits & TENSOR_SIGN_BIT));
}

/* sin(size + ahead * pi / 2) */
TENSOR_INLINE tensor_vector tensor_v_sine_ahead(tensor_vector size, tensor_lane_bits ahead) {
    tensor_vector_bits turns;
    tensor_vector_pair r = tensor_v_quarter_turns(size, &turns);
    tensor_vector square = r.high * r.high;
    tensor_vector sine = r.high + tensor_v_fma(r.high * square, TENSOR_POLYNOMIAL(sin, square), r.low);
    tensor_vector cosine =
        tensor_v_splat(1) + tensor_v_fma(square, TENSOR_POLYNOMIAL(cos, square), -r.high * r.low);
    turns += ahead;
    return tensor_v_flip_sign(tensor_v_select(tensor_v_odd_turns(turns), cosine, sine),
                              turns << (TENSOR_LANE_BITS - 2));
}

TENSOR_INLINE tensor_vector tensor_v_sin(tensor_vector x) {
    tensor_vector result = tensor_v_flip_sign(tensor_v_sine_ahead(tensor_v_abs(x), 0), tensor_v_to_bits(x));
    return tensor_v_far_angles(TENSOR_LIBM(sin), x, result);
}

TENSOR_OUTLINED tensor_vector tensor_v_cos(tensor_vector x) {
    return tensor_v_far_angles(TENSOR_LIBM(cos), x, tensor_v_sine_ahead(tensor_v_abs(x), 1));
}

TENSOR_OUTLINED tensor_vector tensor_v_tan(tensor_vector x) {
    tensor_vector_bits turns;
    tensor_vector_pair r = tensor_v_quarter_turns(tensor_v_abs(x), &turns);
    tensor_vector one = tensor_v_splat(1), square = r.high * r.high;
    tensor_vector tail =
        tensor_v_fma(r.high * square, TENSOR_POLYNOMIAL(tan, square), tensor_v_fma(r.low, square, r.low));
    tensor_vector_pair even = tensor_v_sum_exactly(r.high, tail);
    /* After an odd number of turns it is -1 / tan(r). One step of Newton's method brings in the low part. */
    tensor_vector inverse = -one / even.high;
    tensor_vector residual = tensor_v_fma(inverse, even.low, tensor_v_fma(inverse, even.high, one));
    tensor_vector result =
        tensor_v_select(tensor_v_odd_turns(turns), tensor_v_fma(inverse, residual, inverse), even.high);
    return tensor_v_far_angles(TENSOR_LIBM(tan), x, tensor_v_flip_sign(result, tensor_v_to_bits(x)));
}
