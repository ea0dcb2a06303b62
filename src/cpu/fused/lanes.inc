/* Loads and stores for a loop that is written once for whole vectors and for its tail. `left` counts the
 * elements up to the end of the run. Whole vectors avoid the masked forms, which some CPUs store slowly. */

TENSOR_INLINE tensor_vector tensor_v_load_left(const tensor_lane *from, int64_t left) {
    return TENSOR_LIKELY(left >= TENSOR_LANES) ? tensor_v_load(from) : tensor_v_load_part(from, left);
}

TENSOR_INLINE void tensor_v_store_left(tensor_lane *to, tensor_vector x, int64_t left) {
    if (TENSOR_LIKELY(left >= TENSOR_LANES))
        tensor_v_store(to, x);
    else
        tensor_v_store_part(to, x, left);
}
