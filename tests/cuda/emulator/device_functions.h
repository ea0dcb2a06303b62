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
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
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

double inverse_erf(double y);

} // namespace emulator

/* ---- Barriers and warps ---- */

inline void __syncthreads(int line = __builtin_LINE()) {
    emulator::meet_block(line, false);
}
inline int __syncthreads_count(int vote, int line = __builtin_LINE()) {
    return emulator::meet_block(line, vote != 0);
}
inline int __syncthreads_or(int vote, int line = __builtin_LINE()) {
    return emulator::meet_block(line, vote != 0) != 0;
}
inline int __syncthreads_and(int vote, int line = __builtin_LINE()) {
    return emulator::meet_block(line, vote == 0) == 0;
}
inline void __threadfence() {
}
inline void __threadfence_system() {
}

inline void __syncwarp(unsigned mask = ~0U) {
    emulator::meet_warp(mask, 0, 0);
}
inline unsigned __ballot_sync(unsigned mask, int vote) {
    return emulator::meet_warp(mask, vote != 0, 0).ballot;
}
inline int __any_sync(unsigned mask, int vote) {
    return __ballot_sync(mask, vote) != 0;
}
inline int __all_sync(unsigned mask, int vote) {
    return __ballot_sync(mask, !vote) == 0;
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

#define EMULATOR_ATOMIC(name, after)                                                         \
    template <typename T> T name(T *address, typename emulator::same<T>::type value) {       \
        return emulator::atomically(address, [=](T before) { return (void)before, after; }); \
    }
EMULATOR_ATOMIC(atomicExch, value)
EMULATOR_ATOMIC(atomicMin, value < before ? value : before)
EMULATOR_ATOMIC(atomicMax, value > before ? value : before)
EMULATOR_ATOMIC(atomicAnd, (before & value))
EMULATOR_ATOMIC(atomicOr, before | value)
EMULATOR_ATOMIC(atomicInc, before >= value ? 0 : before + 1)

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

#define __float_as_int emulator::with_bits<int, float>
#define __float_as_uint emulator::with_bits<unsigned, float>
#define __int_as_float emulator::with_bits<float, int>
#define __uint_as_float emulator::with_bits<float, unsigned>
#define __double_as_longlong emulator::with_bits<long long, double>
#define __longlong_as_double emulator::with_bits<double, long long>
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll

inline int __clz(int bits) {
    return bits ? __builtin_clz((unsigned)bits) : 32;
}
inline int __clzll(long long bits) {
    return bits ? __builtin_clzll((unsigned long long)bits) : 64;
}
inline unsigned __umulhi(unsigned a, unsigned b) {
    return (unsigned)((uint64_t)a * b >> 32);
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned long long)((__uint128_t)a * b >> 64);
}
inline double __dmul_rn(double a, double b) {
    volatile double product = a * b; /* never fused */
    return product;
}
template <typename T> T __ldg(const T *address) {
    return *address;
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

#define EMULATOR_MATHS(name, formula)  \
    inline double name(double x) {     \
        return formula;                \
    }                                  \
    inline float name(float x) {       \
        return (float)name((double)x); \
    }                                  \
    inline float name##f(float x) {    \
        return name(x);                \
    }
EMULATOR_MATHS(rsqrt, 1 / sqrt(x))
EMULATOR_MATHS(erfinv, emulator::inverse_erf(x))
EMULATOR_MATHS(normcdf, erfc(-x *M_SQRT1_2) / 2)

/* glibc has these from 2.41. */
#if !__GLIBC_PREREQ(2, 41)
EMULATOR_MATHS(sinpi, sin(M_PI *remainder(x, 2)))
EMULATOR_MATHS(cospi, cos(M_PI *remainder(x, 2)))
#endif

template <typename T> void sincospi(T x, T *sine, T *cosine) {
    *sine = (T)sinpi((double)x);
    *cosine = (T)cospi((double)x);
}
#define sincospif sincospi<float>

#endif
