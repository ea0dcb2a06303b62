/* One element at a time: the reference for every conversion between dtypes.
 * Rounding is to nearest even and happens once. Float to integer saturates, and NaN becomes 0. Integer to
 * integer wraps. Anything but zero is true. */
#ifndef TENSOR_CORE_NUMBER_H
#define TENSOR_CORE_NUMBER_H

#include "core/dtype.h"

/* A Python number: a float, or else an int. */
typedef struct {
    bool is_float;
    double real;     /* always set */
    int64_t integer; /* set unless is_float */
} tensor_number;

/* Room for one element of any dtype. */
typedef union {
    double real;
    int64_t integer;
} tensor_element;

TENSOR_INLINE tensor_number tensor_float_number(double value) {
    tensor_number number = {true, value, 0};
    return number;
}

TENSOR_INLINE tensor_number tensor_int_number(int64_t value) {
    tensor_number number = {false, (double)value, value};
    return number;
}

TENSOR_PRIVATE tensor_number tensor_load_number(const void *element, tensor_dtype dtype);
TENSOR_PRIVATE void tensor_store_number(void *element, tensor_dtype dtype, tensor_number number);
/* Raises where PyTorch refuses a scalar argument (of fill_, full, ...) as overflowing the dtype. */
TENSOR_PRIVATE bool tensor_check_number_fits(tensor_number number, tensor_dtype dtype);

TENSOR_INLINE TENSOR_ANYWHERE uint32_t tensor_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TENSOR_INLINE TENSOR_ANYWHERE float tensor_bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

TENSOR_HELPER TENSOR_ANYWHERE float tensor_widen_bfloat16(uint16_t bits) {
    return tensor_bits_float((uint32_t)bits << 16);
}

TENSOR_HELPER uint16_t tensor_narrow_bfloat16(float value) {
    uint32_t bits = tensor_float_bits(value);
    if ((bits & 0x7fffffffu) > 0x7f800000u) return (uint16_t)(bits >> 16 | 0x40);
    return (uint16_t)((bits + 0x7fffu + (bits >> 16 & 1)) >> 16);
}

TENSOR_HELPER float tensor_widen_float16(uint16_t bits) {
    uint32_t sign = (uint32_t)(bits & 0x8000u) << 16;
    uint32_t magnitude = bits & 0x7fffu;
    if (magnitude > 0x7c00u) return tensor_bits_float(sign | 0x7fc00000u | magnitude << 13);
    if (magnitude == 0x7c00u) return tensor_bits_float(sign | 0x7f800000u);
    if (magnitude >= 0x0400u) return tensor_bits_float(sign | ((magnitude << 13) + ((127u - 15u) << 23)));
    return tensor_bits_float(sign | tensor_float_bits((float)magnitude * (1.0f / (1 << 24))));
}

TENSOR_HELPER uint16_t tensor_narrow_float16(float value) {
    uint32_t sign = tensor_float_bits(value) >> 16 & 0x8000u;
    uint32_t magnitude = tensor_float_bits(value) & 0x7fffffffu;
    if (magnitude > 0x7f800000u) return (uint16_t)(sign | 0x7e00u | (magnitude >> 13 & 0x3ffu));
    if (magnitude >= (127u + 16u) << 23) return (uint16_t)(sign | 0x7c00u);
    if (magnitude < (127u - 14u) << 23) {
        /* Next to 0.5, a float32 has the spacing of float16's subnormals, so the sum does the rounding. */
        return (uint16_t)(sign | (tensor_float_bits(tensor_bits_float(magnitude) + 0.5f) - 0x3f000000u));
    }
    return (uint16_t)(sign | (magnitude - ((127u - 15u) << 23) + 0xfffu + (magnitude >> 13 & 1)) >> 13);
}

/* Rounds toward zero and sets the last bit if anything was lost. Narrowing that to 16 bits gives what
 * rounding the double directly would. */
TENSOR_HELPER TENSOR_ANYWHERE float tensor_round_to_odd(double value) {
    float nearest = (float)value;
    uint32_t bits = tensor_float_bits(nearest);
    if (fabs((double)nearest) > fabs(value)) return tensor_bits_float((bits - 1) | 1);
    return fabs((double)nearest) < fabs(value) ? tensor_bits_float(bits | 1) : nearest;
}

/* A double that rounds to any narrower float as the integer itself would. */
TENSOR_HELPER TENSOR_ANYWHERE double tensor_faithful_double(int64_t integer) {
    const int64_t exact = (int64_t)1 << DBL_MANT_DIG;
    const int64_t lost = ((int64_t)1 << (64 - DBL_MANT_DIG)) - 1;
    if ((integer <= exact && integer >= -exact) || !(integer & lost)) return (double)integer;
    return (double)((integer & ~lost) | (lost + 1));
}

TENSOR_HELPER TENSOR_ANYWHERE int64_t tensor_saturate(double value, int64_t lowest, int64_t highest) {
    if (value >= (double)highest) return highest;
    if (value <= (double)lowest) return lowest;
    return isnan(value) ? 0 : (int64_t)value;
}

/* An unsigned key that sorts as the IEEE number does whose sign is the bit `sign`. Zeros are equal, and NaN
 * is above all else. */
TENSOR_INLINE TENSOR_ANYWHERE uint64_t tensor_float_key(uint64_t bits, uint64_t sign, uint64_t infinity) {
    uint64_t magnitude = bits & (sign - 1), negative = 0 - (uint64_t)(bits >= sign);
    return magnitude > infinity ? sign + infinity + 1 : sign + ((magnitude ^ negative) - negative);
}

#endif
