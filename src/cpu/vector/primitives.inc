/* The primitives of cpu/vector/vector.h: those that each target supplies, then those that follow from them.
 */
#if TENSOR_LANES == 1
#include "cpu/vector/generic.inc"
#include "cpu/vector/generic_casts.inc"
#elif TENSOR_VECTOR_BITS == 128
#include "cpu/vector/neon.inc"
#else
#if TENSOR_VECTOR_BITS == 256
#include "cpu/vector/avx2.inc"
#else
#include "cpu/vector/avx512.inc"
#endif
#include "cpu/vector/x86.inc"
#endif
#include "cpu/vector/lanewise.inc"
#if TENSOR_LANE_BITS == 32
#include "cpu/vector/halves.inc"
#endif

#if TENSOR_LANES > 1 && TENSOR_VECTOR_BITS < 512
TENSOR_INLINE tensor_vector tensor_v_scale(tensor_vector x, tensor_vector n) {
    /* Two factors, each within the range of exponents; only the second product can round. */
    tensor_vector_bits both = (tensor_vector_bits)(n + (TENSOR_ROUNDER + 2 * TENSOR_EXPONENT_BIAS));
    tensor_vector_bits half = both >> 1;
    return x * (tensor_vector)(half << TENSOR_FRACTION_BITS) *
           (tensor_vector)((both - half) << TENSOR_FRACTION_BITS);
}
#endif

#if TENSOR_LANES > 1
TENSOR_INLINE tensor_vector_mask tensor_v_and(tensor_vector_mask a, tensor_vector_mask b) {
    return (tensor_vector_mask)(a & b);
}

TENSOR_INLINE tensor_vector_mask tensor_v_or(tensor_vector_mask a, tensor_vector_mask b) {
    return (tensor_vector_mask)(a | b);
}

TENSOR_INLINE tensor_vector_mask tensor_v_xor(tensor_vector_mask a, tensor_vector_mask b) {
    return (tensor_vector_mask)(a ^ b);
}

TENSOR_INLINE tensor_vector_mask tensor_v_not(tensor_vector_mask mask) {
    return (tensor_vector_mask)(~mask);
}

/* First within 128-bit blocks, where interleaving is cheap, and then the blocks themselves. */
TENSOR_INLINE void tensor_v_transpose(tensor_vector *rows) {
    enum { per_block = 128 / TENSOR_LANE_BITS };
    TENSOR_UNROLL(4)
    for (int first = 0; first < TENSOR_LANES; first += per_block) {
        tensor_vector *group = rows + first;
        tensor_vector low = tensor_v_zip_low(group[0], group[per_block / 2]);
        tensor_vector high = tensor_v_zip_high(group[0], group[per_block / 2]);
#if TENSOR_LANE_BITS == 32
        tensor_vector odd_low = tensor_v_zip_low(group[1], group[3]);
        tensor_vector odd_high = tensor_v_zip_high(group[1], group[3]);
        group[0] = tensor_v_zip_low(low, odd_low);
        group[1] = tensor_v_zip_high(low, odd_low);
        group[2] = tensor_v_zip_low(high, odd_high);
        group[3] = tensor_v_zip_high(high, odd_high);
#else
        group[0] = low;
        group[1] = high;
#endif
    }
#if TENSOR_VECTOR_BITS > 128
    TENSOR_UNROLL(4)
    for (int row = 0; row < per_block; row++)
        TENSOR_NAME(tensor_v_transpose_blocks)(rows + row, per_block);
#endif
}
#endif

TENSOR_INLINE bool tensor_v_any(tensor_vector_mask mask) {
    return tensor_v_mask_bits(mask) != 0;
}

TENSOR_INLINE bool tensor_v_all(tensor_vector_mask mask) {
    return tensor_v_mask_bits(mask) == (1u << TENSOR_LANES) - 1;
}

TENSOR_INLINE tensor_lane tensor_v_greatest(tensor_vector x) {
    return tensor_v_any(tensor_v_isnan(x)) ? (tensor_lane)NAN : tensor_v_greatest_number(x);
}

TENSOR_INLINE tensor_lane tensor_v_least(tensor_vector x) {
    return -tensor_v_greatest(-x);
}

TENSOR_OUTLINED tensor_vector tensor_v_apply(tensor_lane (*function)(tensor_lane), tensor_vector x) {
    tensor_lane lanes[TENSOR_LANES];
    tensor_v_store(lanes, x);
    for (int lane = 0; lane < TENSOR_LANES; lane++)
        lanes[lane] = function(lanes[lane]);
    return tensor_v_load(lanes);
}

TENSOR_OUTLINED tensor_vector tensor_v_apply2(tensor_lane (*function)(tensor_lane, tensor_lane),
                                              tensor_vector x, tensor_vector y) {
    tensor_lane first[TENSOR_LANES], second[TENSOR_LANES];
    tensor_v_store(first, x);
    tensor_v_store(second, y);
    for (int lane = 0; lane < TENSOR_LANES; lane++)
        first[lane] = function(first[lane], second[lane]);
    return tensor_v_load(first);
}
