/* The logistic function, for every instruction set and the GPU. */

/* With e = exp(-|x|), it is 1 - e / (1 + e) on the right and e times that on the left. Unlike 1 / (1 +
 * exp(-x)), this keeps the rounding of the quotient out of the leading term. */
TENSOR_INLINE tensor_vector tensor_v_sigmoid(tensor_vector x) {
    tensor_vector one = tensor_v_splat(1),
                  e = tensor_v_exp_of_negative(tensor_v_from_bits(tensor_v_to_bits(x) | TENSOR_SIGN_BIT));
    tensor_vector leading = tensor_v_select(tensor_v_lt(x, tensor_v_splat(0)), e, one);
    return tensor_v_fma(-leading, e / (one + e), leading);
}
