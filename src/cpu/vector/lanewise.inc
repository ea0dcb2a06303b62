/* Primitives that follow from a target's own, and treat each lane alone. The GPU has them too. */

TENSOR_INLINE tensor_vector_bits tensor_v_to_bits(tensor_vector x) {
    tensor_vector_bits bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

TENSOR_INLINE tensor_vector tensor_v_from_bits(tensor_vector_bits bits) {
    tensor_vector x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

TENSOR_INLINE tensor_vector tensor_v_abs(tensor_vector x) {
    return tensor_v_from_bits(tensor_v_to_bits(x) & ~TENSOR_SIGN_BIT);
}

TENSOR_INLINE tensor_vector tensor_v_copysign(tensor_vector magnitude, tensor_vector sign) {
    return tensor_v_from_bits((tensor_v_to_bits(magnitude) & ~TENSOR_SIGN_BIT) |
                              (tensor_v_to_bits(sign) & TENSOR_SIGN_BIT));
}

TENSOR_INLINE tensor_vector_mask tensor_v_gt(tensor_vector a, tensor_vector b) {
    return tensor_v_lt(b, a);
}

TENSOR_INLINE tensor_vector_mask tensor_v_ge(tensor_vector a, tensor_vector b) {
    return tensor_v_le(b, a);
}

TENSOR_INLINE tensor_vector_mask tensor_v_isnan(tensor_vector x) {
    return tensor_v_ne(x, x);
}

TENSOR_INLINE tensor_vector tensor_v_minimum(tensor_vector a, tensor_vector b) {
    return tensor_v_select(tensor_v_isnan(a), a, tensor_v_min(a, b));
}

TENSOR_INLINE tensor_vector tensor_v_maximum(tensor_vector a, tensor_vector b) {
    return tensor_v_select(tensor_v_isnan(a), a, tensor_v_max(a, b));
}
