/* How the loops read a factor that may have 16 bits, and deliver their sums. */

/* The vector that starts `at` elements into a factor. `dtype` is a constant. */
TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_load_factor)(const char *data, int64_t at,
                                                            tensor_dtype dtype) {
#if TENSOR_GEMM_WIDENS
    if (dtype == TENSOR_FLOAT16) return tensor_v_load_float16((const uint16_t *)data + at);
    if (dtype == TENSOR_BFLOAT16) return tensor_v_load_bfloat16((const uint16_t *)data + at);
#endif
    (void)dtype;
    return tensor_v_load((const tensor_lane *)data + at);
}

TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_load_factor_part)(const char *data, int64_t at, int64_t count,
                                                                 tensor_dtype dtype) {
#if TENSOR_GEMM_WIDENS
    if (dtype != TENSOR_FLOAT32) return tensor_v_load_halves((const uint16_t *)data + at, dtype, count);
#endif
    (void)dtype;
    return tensor_v_load_part((const tensor_lane *)data + at, count);
}

TENSOR_OUTLINED void TENSOR_NAME(tensor_gemm_deliver)(const tensor_gemm *gemm, tensor_gemm_box box,
                                                      const void *first_sum, int64_t sums_stride) {
    const tensor_lane *sums = (const tensor_lane *)first_sum;
    const tensor_matrix out = gemm->at[TENSOR_GEMM_OUT], addend = gemm->at[TENSOR_GEMM_ADDEND];
    const tensor_vector alpha = tensor_v_splat((tensor_lane)gemm->alpha);
    const tensor_vector beta = tensor_v_splat((tensor_lane)gemm->beta);
    const bool adds = gemm->beta != 0;
    for (int64_t row = box.top; row < box.top + box.rows; row++, sums += sums_stride) {
        tensor_lane *to = (tensor_lane *)out.data + row * out.row_stride + box.left;
        const tensor_lane *from =
            (const tensor_lane *)addend.data + row * addend.row_stride + box.left * addend.column_stride;
        int64_t at = 0;
        for (; at + TENSOR_LANES <= box.columns; at += TENSOR_LANES) {
            tensor_vector value = tensor_v_load(sums + at) * alpha;
            if (adds)
                value = tensor_v_fma(addend.column_stride ? tensor_v_load(from + at) : tensor_v_splat(*from),
                                     beta, value);
            tensor_v_store(to + at, value);
        }
        if (at == box.columns) continue;
        tensor_vector value = tensor_v_load(sums + at) * alpha;
        if (adds)
            value = tensor_v_fma(addend.column_stride ? tensor_v_load_part(from + at, box.columns - at)
                                                      : tensor_v_splat(*from),
                                 beta, value);
        tensor_v_store_part(to + at, value, box.columns - at);
    }
}
