/* The primitives that the product needs, on the compiler's own vectors of 16 bytes. They serve a machine
 * that has such registers, but no instruction set that cpu/vector knows. */
typedef tensor_lane tensor_vector __attribute__((vector_size(16)));

TENSOR_INLINE tensor_vector tensor_v_splat(tensor_lane value) {
    const tensor_vector zero = {0};
    return value - zero;
}

TENSOR_INLINE tensor_vector tensor_v_load(const tensor_lane *from) {
    tensor_vector x;
    memcpy(&x, from, sizeof x);
    return x;
}

TENSOR_INLINE void tensor_v_store(tensor_lane *to, tensor_vector x) {
    memcpy(to, &x, sizeof x);
}

TENSOR_OUTLINED tensor_vector tensor_v_load_part(const tensor_lane *from, int64_t count) {
    if (count == TENSOR_LANES) return tensor_v_load(from);
    tensor_vector x = {0};
    TENSOR_UNROLL(3)
    for (int lane = 0; lane < TENSOR_LANES - 1; lane++)
        if (lane < count) x[lane] = from[lane];
    return x;
}

TENSOR_OUTLINED void tensor_v_store_part(tensor_lane *to, tensor_vector x, int64_t count) {
    for (int lane = 0; lane < count; lane++)
        to[lane] = x[lane];
}

TENSOR_INLINE tensor_vector tensor_v_fma(tensor_vector a, tensor_vector b, tensor_vector c) {
    return a * b + c;
}

TENSOR_INLINE tensor_lane tensor_v_sum(tensor_vector x) {
    return TENSOR_BY_LANE((x[0] + x[2]) + (x[1] + x[3]), x[0] + x[1]);
}

TENSOR_INLINE void tensor_v_transpose(tensor_vector *rows) {
    tensor_vector before[TENSOR_LANES];
    memcpy(before, rows, sizeof before);
    TENSOR_UNROLL_ALL
    for (int i = 0; i < TENSOR_LANES * TENSOR_LANES; i++)
        rows[i / TENSOR_LANES][i % TENSOR_LANES] = before[i % TENSOR_LANES][i / TENSOR_LANES];
}
