/* The normal distribution by way of erf, for the GPU too. */

TENSOR_INLINE tensor_vector tensor_v_normal_cdf(tensor_vector x) {
    tensor_vector half = tensor_v_splat(0.5f);
    return tensor_v_fma(tensor_v_erf(x * tensor_v_splat((tensor_lane)TENSOR_SQRT_HALF)), half, half);
}
