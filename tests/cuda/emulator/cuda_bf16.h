/* Stands in for CUDA's bfloat16 type and its conversions. */
#ifndef EMULATOR_CUDA_BF16_H
#define EMULATOR_CUDA_BF16_H

#include "device_functions.h"
#include "narrow_float.h"

using __nv_bfloat16 = emulator::narrow_float<7>;

inline __nv_bfloat16 __float2bfloat16_rn(float value) {
    return value;
}
inline __nv_bfloat16 __double2bfloat16(double value) {
    return value;
}
inline float __bfloat162float(__nv_bfloat16 value) {
    return value;
}
inline unsigned short __bfloat16_as_ushort(__nv_bfloat16 value) {
    return value.bits;
}
inline __nv_bfloat16 __ushort_as_bfloat16(unsigned short bits) {
    return emulator::with_bits<__nv_bfloat16>(bits);
}

#endif
