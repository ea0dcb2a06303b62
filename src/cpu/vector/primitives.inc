/* The primitives of cpu/vector/vector.h: those that each target supplies, then those that follow from them.
 */
#if TENSOR_LANES == 1
#include "cpu/vector/generic.inc"
#else
#if TENSOR_VECTOR_BITS == 256
#include "cpu/vector/avx2.inc"
#else
#include "cpu/vector/avx512.inc"
#endif
#include "cpu/vector/x86.inc"
#endif
#include "cpu/vector/lanewise.inc"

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
