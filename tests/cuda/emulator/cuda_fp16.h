/* Stands in for CUDA's half type and its conversions. */
#ifndef EMULATOR_CUDA_FP16_H
#define EMULATOR_CUDA_FP16_H

#include "device_functions.h"
#include "narrow_float.h"

using __half = emulator::narrow_float<10>;

inline __half __float2half(float value) {
    return value;
}
inline __half __float2half_rn(float value) {
    return value;
}
inline float __half2float(__half value) {
    return value;
}
inline unsigned short __half_as_ushort(__half value) {
    return value.bits;
}
inline __half __ushort_as_half(unsigned short bits) {
    return emulator::with_bits<__half>(bits);
}

#endif
