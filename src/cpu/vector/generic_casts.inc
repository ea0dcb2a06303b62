/* The primitives that convert, in portable C. The GPU has conversions of its own. */
#if TENSOR_LANE_BITS == 32
TENSOR_INLINE tensor_vector tensor_v_load_uint8(const uint8_t *from, unsigned step) {
    (void)step;
    return *from;
}

TENSOR_INLINE tensor_vector_bits tensor_v_load_uint16(const uint16_t *from) {
    return *from;
}

TENSOR_INLINE void tensor_v_store_uint16(uint16_t *to, tensor_vector_bits bits) {
    *to = (uint16_t)bits;
}

TENSOR_INLINE tensor_vector tensor_v_load_float16(const uint16_t *from) {
    return tensor_widen_float16(*from);
}

TENSOR_INLINE void tensor_v_store_float16(uint16_t *to, tensor_vector x) {
    *to = tensor_narrow_float16(x);
}

TENSOR_INLINE tensor_vector_bits tensor_v_to_int32(tensor_vector x) {
    return (uint32_t)tensor_saturate((double)x, INT32_MIN, INT32_MAX);
}
#endif
