/* Stands in for what device code has built in: qualifiers, indices, barriers, shuffles, atomics and maths. */
#ifndef EMULATOR_DEVICE_FUNCTIONS_H
#define EMULATOR_DEVICE_FUNCTIONS_H

#include "emulator.h"
#include "vector_types.h"

#include <math.h>
#include <string.h>

#include <type_traits>

#define __global__
#define __device__
#define __host__
#define __launch_bounds__(...)
#define __forceinline__ inline
/* One block runs at a time, so all can use the same array. */
#define __shared__ static

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace emulator {

template <typename To, typename From> To with_bits(From value) {
    To result = To();
    memcpy((void *)&result, &value, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return result;
}

template <typename T> struct same { using type = T; };

template <typename T> T shuffle(unsigned mask, T value, int source) {
    static_assert(sizeof(T) <= sizeof(uint64_t), "a shuffle moves one number");
    return with_bits<T>(meet_warp(mask, with_bits<uint64_t>(value), source).value);
}

template <typename T, typename Change> T atomically(T *address, Change change) {
    begin_atomic();
    T before = *address;
    *address = change(before);
    end_atomic();
    return before;
}

} // namespace emulator

/* ---- Barriers and warps ---- */

inline void __syncthreads(int line = __builtin_LINE()) {
    emulator::meet_block(line);
}
inline void __threadfence() {
}

inline void __syncwarp(unsigned mask = ~0U) {
    emulator::meet_warp(mask, 0, 0);
}
inline unsigned __ballot_sync(unsigned mask, int vote) {
    return emulator::meet_warp(mask, vote != 0, 0).ballot;
}

template <typename T> T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
    return emulator::shuffle(mask, value, (emulator::lane() & -width) | (source & (width - 1)));
}
template <typename T> T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
    int lane = emulator::lane();
    return emulator::shuffle(mask, value, lane % width >= (int)delta ? lane - (int)delta : lane);
}
template <typename T> T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
    int lane = emulator::lane();
    return emulator::shuffle(mask, value, lane % width + (int)delta < width ? lane + (int)delta : lane);
}
template <typename T> T __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize) {
    int lane = emulator::lane();
    return emulator::shuffle(mask, value, (lane ^ flip) / width <= lane / width ? lane ^ flip : lane);
}

/* ---- Atomics ---- */

template <typename T> T atomicAdd(T *address, typename emulator::same<T>::type value) {
    return emulator::atomically(address, [=](T before) {
        using Wrapping = std::conditional_t<std::is_same<T, int>::value, unsigned, T>;
        return (T)((Wrapping)before + (Wrapping)value);
    });
}

template <typename T>
T atomicCAS(T *address, typename emulator::same<T>::type expected, typename emulator::same<T>::type value) {
    return emulator::atomically(address, [=](T before) { return before == expected ? value : before; });
}

/* ---- Bits and integers ---- */

#define __popc __builtin_popcount

inline unsigned __umulhi(unsigned a, unsigned b) {
    return (unsigned)((uint64_t)a * b >> 32);
}
inline double __dmul_rn(double a, double b) {
    volatile double product = a * b; /* never fused */
    return product;
}

template <typename A, typename B> std::common_type_t<A, B> min(A a, B b) {
    if constexpr (std::is_floating_point<A>::value) return fmin(a, b);
    return b < a ? b : a;
}
template <typename A, typename B> std::common_type_t<A, B> max(A a, B b) {
    if constexpr (std::is_floating_point<A>::value) return fmax(a, b);
    return b > a ? b : a;
}

/* ---- Maths that libm lacks ---- */

/* glibc has these from 2.41. */
#if !__GLIBC_PREREQ(2, 41)
inline double sinpi(double x) {
    return sin(M_PI * remainder(x, 2));
}
inline double cospi(double x) {
    return cos(M_PI * remainder(x, 2));
}
#endif

template <typename T> void sincospi(T x, T *sine, T *cosine) {
    *sine = (T)sinpi((double)x);
    *cosine = (T)cospi((double)x);
}
#define sincospif sincospi<float>

#endif
