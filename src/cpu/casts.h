/* The conversions that have a vectorised loop of their own, for cpu/convert.c. */
#ifndef TENSOR_CPU_CASTS_H
#define TENSOR_CPU_CASTS_H

#include "cpu/vector/vector.h"

/* Elements in one pass of a loop: a full vector of the narrowest type. */
#define TENSOR_CAST_CHUNK 64

/* These follow core/number.h, in forms without branches that compilers vectorise. */

TENSOR_INLINE uint32_t tensor_cast_bfloat16_bits(uint32_t bits) {
    bool is_nan = (int32_t)(bits & 0x7fffffffu) > 0x7f800000;
    return (is_nan ? bits | 0x400000u : bits + 0x7fffu + (bits >> 16 & 1)) >> 16;
}

TENSOR_INLINE uint64_t tensor_cast_double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TENSOR_INLINE double tensor_cast_bits_double(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Clears the last `count` bits, and sets the one before them if any was set. */
TENSOR_INLINE uint64_t tensor_cast_round_to_odd(uint64_t bits, int count) {
    uint64_t lost = ((uint64_t)1 << count) - 1;
    return (bits | ((bits & lost) + lost)) & ~lost;
}

/* Keeps 16 significant bits. The float32 of that rounds to a 16-bit float, subnormals included, or truncates
 * to a narrow integer, just as the double would. */
#define TENSOR_CAST_LOST_BITS (DBL_MANT_DIG - 16)
TENSOR_INLINE double tensor_cast_shorten(double value) {
    return tensor_cast_bits_double(
        tensor_cast_round_to_odd(tensor_cast_double_bits(value), TENSOR_CAST_LOST_BITS));
}

TENSOR_INLINE double tensor_cast_shorten_int64(int64_t value) {
    const uint64_t exact = (uint64_t)1 << DBL_MANT_DIG;
    int64_t coarse = (int64_t)tensor_cast_round_to_odd((uint64_t)value, 64 - DBL_MANT_DIG);
    return tensor_cast_shorten((double)((uint64_t)value + exact > 2 * exact ? coarse : value));
}

/* The comparisons are of integers, which cannot trap. */
TENSOR_INLINE int32_t tensor_cast_saturate32(float value) {
    uint32_t bits = tensor_float_bits(value);
    int32_t magnitude = (int32_t)(bits & 0x7fffffffu);
    uint32_t fits = 0 - (uint32_t)(magnitude < (127 + 31) << 23);
    uint32_t is_number = 0 - (uint32_t)(magnitude <= 0x7f800000);
    uint32_t limit = (uint32_t)INT32_MAX + (bits >> 31);
    return (int32_t)((uint32_t)(int32_t)tensor_bits_float(bits & fits) | (limit & ~fits & is_number));
}

TENSOR_INLINE int64_t tensor_cast_saturate64(double value) {
    uint64_t bits = tensor_cast_double_bits(value);
    int64_t magnitude = (int64_t)(bits & INT64_MAX);
    uint64_t fits = 0 - (uint64_t)(magnitude < (int64_t)(1023 + 63) << 52);
    uint64_t is_number = 0 - (uint64_t)(magnitude <= (int64_t)0x7ff << 52);
    uint64_t limit = (uint64_t)INT64_MAX + (bits >> 63);
    return (int64_t)((uint64_t)(int64_t)tensor_cast_bits_double(bits & fits) | (limit & ~fits & is_number));
}

TENSOR_INLINE int32_t tensor_cast_clamp(float value, int32_t lowest, int32_t highest) {
    int32_t whole = tensor_cast_saturate32(value);
    whole = whole < lowest ? lowest : whole;
    return whole > highest ? highest : whole;
}

TENSOR_INLINE int64_t tensor_cast_clamp_double(double value) {
    return tensor_greater(tensor_lesser(tensor_cast_saturate64(value), INT32_MAX), INT32_MIN);
}

/* X(name, source type, target type, the target in terms of the source x) */
#define TENSOR_PLAIN_CASTS(X)                                                             \
    X(byte_bool, uint8_t, uint8_t, x != 0)                                                \
    X(int16_bool, int16_t, uint8_t, x != 0)                                               \
    X(int32_bool, int32_t, uint8_t, x != 0)                                               \
    X(int64_bool, int64_t, uint8_t, x != 0)                                               \
    X(half_bool, uint16_t, uint8_t, (x & 0x7fff) != 0)                                    \
    X(float32_bool, float, uint8_t, x != 0)                                               \
    X(float64_bool, double, uint8_t, x != 0)                                              \
    X(bool_int64, uint8_t, int64_t, x != 0)                                               \
    X(uint8_int64, uint8_t, int64_t, x)                                                   \
    X(int8_int64, int8_t, int64_t, x)                                                     \
    X(int16_int64, int16_t, int64_t, x)                                                   \
    X(int32_int64, int32_t, int64_t, x)                                                   \
    X(int64_byte, int64_t, uint8_t, x)                                                    \
    X(int64_int16, int64_t, int16_t, x)                                                   \
    X(int64_int32, int64_t, int32_t, x)                                                   \
    X(bool_float32, uint8_t, float, (int32_t)(x < 1 ? x : 1))                             \
    X(uint8_float32, uint8_t, float, x)                                                   \
    X(int8_float32, int8_t, float, x)                                                     \
    X(int16_float32, int16_t, float, x)                                                   \
    X(int32_float32, int32_t, float, x)                                                   \
    X(int64_float32, int64_t, float, x)                                                   \
    X(bfloat16_float32, uint16_t, float, tensor_bits_float((uint32_t)x << 16))            \
    X(float64_float32, double, float, x)                                                  \
    X(int32_short, int32_t, float, tensor_cast_shorten((double)x))                        \
    X(int64_short, int64_t, float, tensor_cast_shorten_int64(x))                          \
    X(float32_uint8, float, uint8_t, tensor_cast_clamp(x, 0, UINT8_MAX))                  \
    X(float32_int8, float, int8_t, tensor_cast_clamp(x, INT8_MIN, INT8_MAX))              \
    X(float32_int16, float, int16_t, tensor_cast_clamp(x, INT16_MIN, INT16_MAX))          \
    X(float32_bfloat16, float, uint16_t, tensor_cast_bfloat16_bits(tensor_float_bits(x))) \
    X(float32_float64, float, double, x)                                                  \
    X(int32_float64, int32_t, double, x)                                                  \
    X(int64_float64, int64_t, double, x)                                                  \
    X(float32_int64, float, int64_t, tensor_cast_saturate64((double)x))                   \
    X(float64_int32, double, int32_t, tensor_cast_clamp_double(x))                        \
    X(float64_int64, double, int64_t, tensor_cast_saturate64(x))

/* X(name, source type, target type, load, store), by way of a vector of float32. */
#define tensor_v_store_int32 TENSOR_NAME(tensor_v_store_int32)
#define tensor_v_load_shortened TENSOR_NAME(tensor_v_load_shortened)
#define TENSOR_VECTOR_CASTS(X)                                                 \
    X(float16_float32, uint16_t, float, tensor_v_load_float16, tensor_v_store) \
    X(float32_float16, float, uint16_t, tensor_v_load, tensor_v_store_float16) \
    X(float32_int32, float, int32_t, tensor_v_load, tensor_v_store_int32)      \
    X(float64_short, double, float, tensor_v_load_shortened, tensor_v_store)   \
    X(float64_float16, double, uint16_t, tensor_v_load_shortened, tensor_v_store_float16)

#define TENSOR_CAST_ID(name, ...) TENSOR_CAST_##name,
typedef enum {
    TENSOR_CAST_NONE,
    TENSOR_PLAIN_CASTS(TENSOR_CAST_ID) TENSOR_VECTOR_CASTS(TENSOR_CAST_ID) TENSOR_CAST_COUNT
} tensor_cast_id;

#endif
