/* The vector layer: a kernel is written once, as a template file, and compiled for every instruction set.
 *
 *     In cpu/twice.inc:
 *         static void TENSOR_NAME(tensor_twice)(void *data, int64_t count) {
 *             tensor_lane *lanes = (tensor_lane *)data;
 *             for (int64_t i = 0; i + TENSOR_LANES <= count; i += TENSOR_LANES)
 *                 tensor_v_store(lanes + i, tensor_v_load(lanes + i) * tensor_v_splat(2));
 *         }
 *     In cpu/twice.c, define TENSOR_TEMPLATE as "cpu/twice.inc", include cpu/vector/each_float.inc, and:
 *         static twice_fn *const loops[TENSOR_ISA_COUNT][2] = TENSOR_FLOAT_TABLE(tensor_twice);
 *         TENSOR_PICK(loops, dtype)(data, count);
 *
 * each_float.inc instantiates for float32 and float64. each_isa.inc does so for float32 alone, which suits
 * loops over integers, and goes with TENSOR_ISA_TABLE. Both undefine TENSOR_TEMPLATE.
 *
 * A template may test TENSOR_LANE_BITS (32 or 64), TENSOR_VECTOR_BITS (512, 256, 128 for NEON, or one
 * lane's in portable C) and TENSOR_LANES with #if. Vectors take + - * / and negation, which are never fused;
 * write a constant as tensor_v_splat(0.5f). Only functions defined in a template may take or return vectors.
 */
#ifndef TENSOR_CPU_VECTOR_VECTOR_H
#define TENSOR_CPU_VECTOR_VECTOR_H

#include "base/machine.h"
#include "core/number.h"
#include "cpu/vector/target.h"

#define TENSOR_PASTE_NAME(stem, bits, target) stem##bits##_##target
#define TENSOR_JOIN_NAME(stem, bits, target) TENSOR_PASTE_NAME(stem, bits, target)

/* This instance's own version of a name: tensor_twice_f32_avx2. */
#define TENSOR_NAME(name) TENSOR_JOIN_NAME(name##_f, TENSOR_LANE_BITS, TENSOR_TARGET)
/* The version for a given type on this instruction set: TENSOR_FLOAT64_NAME(tensor_v_load). */
#define TENSOR_FLOAT32_NAME(name) TENSOR_JOIN_NAME(name##_f, 32, TENSOR_TARGET)
#define TENSOR_FLOAT64_NAME(name) TENSOR_JOIN_NAME(name##_f, 64, TENSOR_TARGET)

/* Initialisers for table[TENSOR_ISA_COUNT] and table[TENSOR_ISA_COUNT][2]. `name` may start with &. */
/* clang-format off */
#ifdef TENSOR_X86_KERNELS
#define TENSOR_ISA_TABLE(name) {name##_f32_generic, name##_f32_avx2, name##_f32_avx512}
#define TENSOR_FLOAT_TABLE(name)                                                   \
    {{name##_f32_generic, name##_f64_generic}, {name##_f32_avx2, name##_f64_avx2}, \
     {name##_f32_avx512, name##_f64_avx512}}
#elif defined(TENSOR_NEON_KERNELS)
#define TENSOR_ISA_TABLE(name) {name##_f32_generic, name##_f32_neon}
#define TENSOR_FLOAT_TABLE(name) {{name##_f32_generic, name##_f64_generic}, {name##_f32_neon, name##_f64_neon}}
#else
#define TENSOR_ISA_TABLE(name) {name##_f32_generic}
#define TENSOR_FLOAT_TABLE(name) {{name##_f32_generic, name##_f64_generic}}
#endif
/* clang-format on */
#define TENSOR_PICK(table, dtype) ((table)[tensor_machine_isa()][(dtype) == TENSOR_FLOAT64])

#define TENSOR_LANES (TENSOR_VECTOR_BITS / TENSOR_LANE_BITS)
#define TENSOR_MAX_VECTOR_BYTES 64
#define TENSOR_LANE_DTYPE (TENSOR_LANE_BITS == 32 ? TENSOR_FLOAT32 : TENSOR_FLOAT64)

/* The first argument for float32 lanes, the second for float64: TENSOR_BY_LANE(FLT_MAX, DBL_MAX). */
#define TENSOR_BY_LANE(narrow, wide) TENSOR_JOIN_NAME(TENSOR_BY_LANE_, TENSOR_LANE_BITS, BITS)(narrow, wide)
#define TENSOR_BY_LANE_32_BITS(narrow, wide) narrow
#define TENSOR_BY_LANE_64_BITS(narrow, wide) wide
/* libm's function for a lane: TENSOR_LIBM(atan) is atanf or atan. */
#define TENSOR_LIBM(name) TENSOR_BY_LANE(name##f, name)

/* One element, and the unsigned integer of its size. */
#define tensor_lane TENSOR_BY_LANE(float, double)
#define tensor_lane_bits TENSOR_BY_LANE(uint32_t, uint64_t)
#define TENSOR_SIGN_BIT ((tensor_lane_bits)1 << (TENSOR_LANE_BITS - 1))
#define TENSOR_FRACTION_BITS TENSOR_BY_LANE(23, 52)
#define TENSOR_EXPONENT_BIAS TENSOR_BY_LANE(127, 1023)
/* Added to a number that is far smaller, it rounds that to a whole one, which the sum's low bits then hold.
 */
#define TENSOR_ROUNDER ((tensor_lane)((tensor_lane_bits)3 << (TENSOR_FRACTION_BITS - 1)))
/* TENSOR_LANES elements. */
#define tensor_vector TENSOR_NAME(tensor_vector)
/* TENSOR_LANES unsigned integers. They take + - & | ^ ~, also with a tensor_lane_bits, and << >> by an int.
 */
#define tensor_vector_bits TENSOR_NAME(tensor_vector_bits)
/* A truth for each lane. Opaque: use the functions below. */
#define tensor_vector_mask TENSOR_NAME(tensor_vector_mask)

/* splat(lane), load(from), store(to, x). No address need be aligned. */
#define tensor_v_splat TENSOR_NAME(tensor_v_splat)
#define tensor_v_load TENSOR_NAME(tensor_v_load)
#define tensor_v_store TENSOR_NAME(tensor_v_store)

/* load_part(from, count) and store_part(to, x, count) touch only the first `count` elements, from 0 to
 * TENSOR_LANES. The other lanes load as 0. */
#define tensor_v_load_part TENSOR_NAME(tensor_v_load_part)
#define tensor_v_store_part TENSOR_NAME(tensor_v_store_part)

/* fma(a, b, c) is a * b + c. It rounds once, except in portable C on a machine without the instruction. */
#define tensor_v_fma TENSOR_NAME(tensor_v_fma)

/* min(a, b) is a < b ? a : b, so a NaN on either side gives b. minimum and maximum give NaN for either. */
#define tensor_v_min TENSOR_NAME(tensor_v_min)
#define tensor_v_max TENSOR_NAME(tensor_v_max)
#define tensor_v_minimum TENSOR_NAME(tensor_v_minimum)
#define tensor_v_maximum TENSOR_NAME(tensor_v_maximum)

/* As in libm, but round takes ties to even. */
#define tensor_v_sqrt TENSOR_NAME(tensor_v_sqrt)
#define tensor_v_abs TENSOR_NAME(tensor_v_abs)
#define tensor_v_copysign TENSOR_NAME(tensor_v_copysign)
#define tensor_v_floor TENSOR_NAME(tensor_v_floor)
#define tensor_v_ceil TENSOR_NAME(tensor_v_ceil)
#define tensor_v_trunc TENSOR_NAME(tensor_v_trunc)
#define tensor_v_round TENSOR_NAME(tensor_v_round)

/* Comparisons give masks. With a NaN only ne is true. first(count) is true in the first `count` lanes. */
#define tensor_v_eq TENSOR_NAME(tensor_v_eq)
#define tensor_v_ne TENSOR_NAME(tensor_v_ne)
#define tensor_v_lt TENSOR_NAME(tensor_v_lt)
#define tensor_v_le TENSOR_NAME(tensor_v_le)
#define tensor_v_gt TENSOR_NAME(tensor_v_gt)
#define tensor_v_ge TENSOR_NAME(tensor_v_ge)
#define tensor_v_isnan TENSOR_NAME(tensor_v_isnan)
#define tensor_v_first TENSOR_NAME(tensor_v_first)

/* On masks. select(mask, a, b) is mask ? a : b. any and all give a bool; mask_bits has bit i for lane i. */
#define tensor_v_and TENSOR_NAME(tensor_v_and)
#define tensor_v_or TENSOR_NAME(tensor_v_or)
#define tensor_v_xor TENSOR_NAME(tensor_v_xor)
#define tensor_v_not TENSOR_NAME(tensor_v_not)
#define tensor_v_select TENSOR_NAME(tensor_v_select)
#define tensor_v_any TENSOR_NAME(tensor_v_any)
#define tensor_v_all TENSOR_NAME(tensor_v_all)
#define tensor_v_mask_bits TENSOR_NAME(tensor_v_mask_bits)

/* load_bools(from) and store_bools(to, mask) move a mask as TENSOR_LANES bytes. Stored bytes are 0 or 1. */
#define tensor_v_load_bools TENSOR_NAME(tensor_v_load_bools)
#define tensor_v_store_bools TENSOR_NAME(tensor_v_store_bools)

/* The same bits as the other type. */
#define tensor_v_to_bits TENSOR_NAME(tensor_v_to_bits)
#define tensor_v_from_bits TENSOR_NAME(tensor_v_from_bits)

/* Not in portable C: scale(x, n) is x * 2^n, for an x near 1 and a whole n of up to twice the largest
 * exponent. transpose(rows) turns a square of TENSOR_LANES vectors. stream(to, x) stores to an aligned
 * address, past the cache. For float64 only, widen(floats, half) takes half 0 or 1 of a float32 vector, and
 * narrow(low, high) makes one. */
#define tensor_v_scale TENSOR_NAME(tensor_v_scale)
#define tensor_v_transpose TENSOR_NAME(tensor_v_transpose)
#define tensor_v_stream TENSOR_NAME(tensor_v_stream)
#define tensor_v_widen TENSOR_NAME(tensor_v_widen)
#define tensor_v_narrow TENSOR_NAME(tensor_v_narrow)

/* Not in portable C either: within each 128-bit block, zip_low(a, b) and zip_high(a, b) interleave that half
 * of the lanes of both. evens(a, b) has the even lanes of a, and then those of b. */
#define tensor_v_zip_low TENSOR_NAME(tensor_v_zip_low)
#define tensor_v_zip_high TENSOR_NAME(tensor_v_zip_high)
#define tensor_v_evens TENSOR_NAME(tensor_v_evens)
/* The same for float32 alone: thirds(a, b, c) has every third lane of the three. */
#define tensor_v_thirds TENSOR_NAME(tensor_v_thirds)

/* look_up(table, places) takes each lane from a table, by the low bits of its place. The table is two vectors
 * on AVX-512, and one of float32 on AVX2. */
#define tensor_v_look_up TENSOR_NAME(tensor_v_look_up)

/* On AVX-512 alone. limit(x, bound) is no larger in size than the bound, and a number even for NaN.
 * exponent(x) is floor(log2(|x|)). mantissa(x) is from 1 to under 2 in size, but NaN for NaN and below zero.
 */
#define tensor_v_limit TENSOR_NAME(tensor_v_limit)
#define tensor_v_exponent TENSOR_NAME(tensor_v_exponent)
#define tensor_v_mantissa TENSOR_NAME(tensor_v_mantissa)
/* For float32 on AVX-512, and only with TENSOR_FEATURE_BF16: dot_pairs(a, b, sum) takes each lane of a and b
 * as two of bfloat16, and adds their dot product. Subnormals count as zero. */
#define tensor_v_dot_pairs TENSOR_NAME(tensor_v_dot_pairs)

/* For float32 only: load_float16(from) and store_float16(to, x) convert TENSOR_LANES of uint16_t, and so do
 * those for bfloat16. to_int32(x) gives bits. All convert as core/number.h does. */
#define tensor_v_load_float16 TENSOR_NAME(tensor_v_load_float16)
#define tensor_v_store_float16 TENSOR_NAME(tensor_v_store_float16)
#define tensor_v_load_bfloat16 TENSOR_NAME(tensor_v_load_bfloat16)
#define tensor_v_store_bfloat16 TENSOR_NAME(tensor_v_store_bfloat16)
#define tensor_v_to_int32 TENSOR_NAME(tensor_v_to_int32)

/* load_halves(from, dtype, count) and store_halves(to, dtype, x, count) do so for either of the two dtypes,
 * and touch only `count` elements, as load_part and store_part do. */
#define tensor_v_load_halves TENSOR_NAME(tensor_v_load_halves)
#define tensor_v_store_halves TENSOR_NAME(tensor_v_store_halves)

/* For float32 only: load_uint16(from) gives bits, and store_uint16(to, bits) takes bits that fit. */
#define tensor_v_load_uint16 TENSOR_NAME(tensor_v_load_uint16)
#define tensor_v_store_uint16 TENSOR_NAME(tensor_v_store_uint16)
/* load_uint8(from, step) converts bytes that are 1 to 4 apart. Whatever the step, it may read a whole vector.
 */
#define tensor_v_load_uint8 TENSOR_NAME(tensor_v_load_uint8)

/* Across the lanes, giving one. The least and the greatest are NaN if any lane is; greatest_number is
 * for vectors without NaN. */
#define tensor_v_sum TENSOR_NAME(tensor_v_sum)
#define tensor_v_least TENSOR_NAME(tensor_v_least)
#define tensor_v_greatest TENSOR_NAME(tensor_v_greatest)
#define tensor_v_greatest_number TENSOR_NAME(tensor_v_greatest_number)

/* apply(TENSOR_LIBM(atan), x) and apply2(TENSOR_LIBM(fmod), x, y) call a function on each lane. */
#define tensor_v_apply TENSOR_NAME(tensor_v_apply)
#define tensor_v_apply2 TENSOR_NAME(tensor_v_apply2)

#define TENSOR_TEMPLATE "cpu/vector/primitives.inc"
#include "cpu/vector/each_float.inc"

#endif
