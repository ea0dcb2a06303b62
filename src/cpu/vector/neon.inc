/* The primitives for NEON on 64-bit Arm. A mask has all the bits of a lane set, or none. */
typedef TENSOR_BY_LANE(float32x4_t, float64x2_t) tensor_vector;
typedef TENSOR_BY_LANE(uint32x4_t, uint64x2_t) tensor_vector_bits;
typedef tensor_vector_bits tensor_vector_mask;

#define TENSOR_NEON(name) TENSOR_BY_LANE(name##_f32, name##_f64)
#define TENSOR_NEON_BITS(name) TENSOR_BY_LANE(name##_u32, name##_u64)

TENSOR_INLINE tensor_vector tensor_v_splat(tensor_lane value) {
    return TENSOR_NEON(vdupq_n)(value);
}

TENSOR_INLINE tensor_vector tensor_v_load(const tensor_lane *from) {
    tensor_vector x;
    memcpy(&x, (const char *)from, sizeof x);
    return x;
}

TENSOR_INLINE void tensor_v_store(tensor_lane *to, tensor_vector x) {
    memcpy((char *)to, &x, sizeof x);
}

TENSOR_INLINE void tensor_v_stream(tensor_lane *to, tensor_vector x) {
    tensor_v_store(to, x);
}

TENSOR_INLINE tensor_vector tensor_v_load_part(const tensor_lane *from, int64_t count) {
    if (count >= TENSOR_LANES) return tensor_v_load(from);
    tensor_vector x = tensor_v_splat(0);
    TENSOR_UNROLL(3)
    for (int lane = 0; lane < TENSOR_LANES - 1; lane++)
        if (lane < count) x[lane] = from[lane];
    return x;
}

TENSOR_INLINE void tensor_v_store_part(tensor_lane *to, tensor_vector x, int64_t count) {
    TENSOR_UNROLL(4)
    for (int lane = 0; lane < TENSOR_LANES; lane++)
        if (lane < count) to[lane] = x[lane];
}

TENSOR_INLINE tensor_vector tensor_v_fma(tensor_vector a, tensor_vector b, tensor_vector c) {
    return TENSOR_NEON(vfmaq)(c, a, b);
}

TENSOR_INLINE tensor_vector tensor_v_sqrt(tensor_vector x) {
    return TENSOR_NEON(vsqrtq)(x);
}

TENSOR_INLINE tensor_vector tensor_v_floor(tensor_vector x) {
    return TENSOR_NEON(vrndmq)(x);
}

TENSOR_INLINE tensor_vector tensor_v_ceil(tensor_vector x) {
    return TENSOR_NEON(vrndpq)(x);
}

TENSOR_INLINE tensor_vector tensor_v_trunc(tensor_vector x) {
    return TENSOR_NEON(vrndq)(x);
}

TENSOR_INLINE tensor_vector tensor_v_round(tensor_vector x) {
    return TENSOR_NEON(vrndnq)(x);
}

TENSOR_INLINE tensor_vector_mask tensor_v_eq(tensor_vector a, tensor_vector b) {
    return TENSOR_NEON(vceqq)(a, b);
}

TENSOR_INLINE tensor_vector_mask tensor_v_ne(tensor_vector a, tensor_vector b) {
    return ~tensor_v_eq(a, b);
}

TENSOR_INLINE tensor_vector_mask tensor_v_lt(tensor_vector a, tensor_vector b) {
    return TENSOR_NEON(vcltq)(a, b);
}

TENSOR_INLINE tensor_vector_mask tensor_v_le(tensor_vector a, tensor_vector b) {
    return TENSOR_NEON(vcleq)(a, b);
}

TENSOR_INLINE tensor_vector tensor_v_select(tensor_vector_mask mask, tensor_vector a, tensor_vector b) {
    return TENSOR_NEON(vbslq)(mask, a, b);
}

/* The instructions of these names treat NaN and the two zeros otherwise. */
TENSOR_INLINE tensor_vector tensor_v_min(tensor_vector a, tensor_vector b) {
    return tensor_v_select(tensor_v_lt(a, b), a, b);
}

TENSOR_INLINE tensor_vector tensor_v_max(tensor_vector a, tensor_vector b) {
    return tensor_v_select(tensor_v_lt(b, a), a, b);
}

TENSOR_INLINE tensor_vector_bits TENSOR_NAME(tensor_v_lane_numbers)(void) {
    static const tensor_lane_bits numbers[] = {0, 1, 2, 3};
    return TENSOR_NEON_BITS(vld1q)(numbers);
}

TENSOR_INLINE tensor_vector_mask tensor_v_first(int64_t count) {
    return (tensor_vector_mask)(TENSOR_NAME(tensor_v_lane_numbers)() < (tensor_lane_bits)count);
}

TENSOR_INLINE unsigned tensor_v_mask_bits(tensor_vector_mask mask) {
    return (unsigned)TENSOR_NEON_BITS(vaddvq)((mask & 1) << TENSOR_NAME(tensor_v_lane_numbers)());
}

TENSOR_INLINE tensor_vector_mask tensor_v_load_bools(const uint8_t *from) {
    uint64_t bytes = 0;
    memcpy(&bytes, from, TENSOR_LANES);
    uint32x4_t words = vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(bytes))));
    tensor_vector_bits lanes = TENSOR_BY_LANE(words, vmovl_u32(vget_low_u32(words)));
    return TENSOR_NEON_BITS(vtstq)(lanes, lanes);
}

TENSOR_INLINE void tensor_v_store_bools(uint8_t *to, tensor_vector_mask mask) {
    uint16x4_t halves = vmovn_u32(TENSOR_BY_LANE(mask, vcombine_u32(vmovn_u64(mask), vdup_n_u32(0))));
    uint8x8_t bytes = vmovn_u16(vcombine_u16(halves, halves)) & 1;
    memcpy(to, &bytes, TENSOR_LANES);
}

TENSOR_INLINE tensor_lane tensor_v_sum(tensor_vector x) {
    return TENSOR_NEON(vaddvq)(x);
}

TENSOR_INLINE tensor_lane tensor_v_greatest_number(tensor_vector x) {
    return TENSOR_NEON(vmaxvq)(x);
}

TENSOR_INLINE tensor_vector tensor_v_zip_low(tensor_vector a, tensor_vector b) {
    return TENSOR_NEON(vzip1q)(a, b);
}

TENSOR_INLINE tensor_vector tensor_v_zip_high(tensor_vector a, tensor_vector b) {
    return TENSOR_NEON(vzip2q)(a, b);
}

TENSOR_INLINE tensor_vector tensor_v_evens(tensor_vector a, tensor_vector b) {
    return TENSOR_NEON(vuzp1q)(a, b);
}

#if TENSOR_LANE_BITS == 32
TENSOR_INLINE tensor_vector tensor_v_thirds(tensor_vector a, tensor_vector b, tensor_vector c) {
    tensor_vector thirds = {a[0], a[3], b[2], c[1]};
    return thirds;
}

TENSOR_INLINE tensor_vector tensor_v_load_uint8(const uint8_t *from, unsigned step) {
    uint8x16_t places = vreinterpretq_u8_u32(TENSOR_NAME(tensor_v_lane_numbers)() * step | 0xffffff00u);
    return vcvtq_f32_u32(vreinterpretq_u32_u8(vqtbl1q_u8(vld1q_u8(from), places)));
}

TENSOR_INLINE tensor_vector_bits tensor_v_load_uint16(const uint16_t *from) {
    return vmovl_u16(vld1_u16(from));
}

TENSOR_INLINE void tensor_v_store_uint16(uint16_t *to, tensor_vector_bits bits) {
    vst1_u16(to, vmovn_u32(bits));
}

TENSOR_INLINE tensor_vector_bits tensor_v_to_int32(tensor_vector x) {
    return vreinterpretq_u32_s32(vcvtq_s32_f32(x));
}

TENSOR_INLINE tensor_vector tensor_v_load_float16(const uint16_t *from) {
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}

TENSOR_INLINE void tensor_v_store_float16(uint16_t *to, tensor_vector x) {
    vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(x)));
}
#else
TENSOR_INLINE tensor_vector tensor_v_widen(float32x4_t floats, int half) {
    return half ? vcvt_high_f64_f32(floats) : vcvt_f64_f32(vget_low_f32(floats));
}

TENSOR_INLINE float32x4_t tensor_v_narrow(tensor_vector low, tensor_vector high) {
    return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
}
#endif

#undef TENSOR_NEON
#undef TENSOR_NEON_BITS
