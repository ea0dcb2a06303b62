/* Tells the compiler which instruction set a stretch of code is for, and shields it from the user's flags. */
#ifndef TENSOR_CPU_VECTOR_TARGET_H
#define TENSOR_CPU_VECTOR_TARGET_H

#include "base/machine.h"

#define TENSOR_PRAGMA(text) _Pragma(#text)

/* Between TENSOR_KERNELS_BEGIN and _END, arithmetic is IEEE even under -ffast-math, a * b + c rounds twice,
 * and gcc optimises even under -O0. TENSOR_TARGET_BEGIN("avx512f,avx512bf16") to _END adds instructions. */
/* clang-format off */
#if defined(__clang__) && defined(__x86_64__)
#define TENSOR_KERNELS_BEGIN TENSOR_PRAGMA(float_control(precise, on, push)) TENSOR_PRAGMA(clang fp contract(off))
#define TENSOR_KERNELS_END TENSOR_PRAGMA(float_control(pop))
#elif defined(__clang__)
#define TENSOR_KERNELS_BEGIN TENSOR_PRAGMA(STDC FP_CONTRACT OFF)
#define TENSOR_KERNELS_END TENSOR_PRAGMA(STDC FP_CONTRACT DEFAULT)
#elif defined(__GNUC__)
#define TENSOR_KERNELS_BEGIN        \
    TENSOR_PRAGMA(GCC push_options) \
    TENSOR_PRAGMA(GCC optimize("O2", "inline", "no-fast-math", "fp-contract=off", "no-math-errno"))
#define TENSOR_KERNELS_END TENSOR_PRAGMA(GCC pop_options)
#else
#define TENSOR_KERNELS_BEGIN
#define TENSOR_KERNELS_END
#endif

/* TENSOR_UNROLL(n) and TENSOR_INDEPENDENT go before a loop. The second promises that no pass reads what
 * another writes, which with a constant count lets the compiler vectorise a loop over scalars.
 * TENSOR_UNROLL_ALL is for a count of up to 32 that becomes constant only once the function is inlined. */
#if defined(__clang__)
#define TENSOR_TARGET_BEGIN(features) \
    TENSOR_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define TENSOR_TARGET_END TENSOR_PRAGMA(clang attribute pop)
#define TENSOR_UNROLL(count) TENSOR_PRAGMA(unroll count)
#define TENSOR_UNROLL_ALL TENSOR_PRAGMA(clang loop unroll(full))
#define TENSOR_INDEPENDENT
#elif defined(__GNUC__)
#define TENSOR_TARGET_BEGIN(features) TENSOR_PRAGMA(GCC push_options) TENSOR_PRAGMA(GCC target(features))
#define TENSOR_TARGET_END TENSOR_PRAGMA(GCC pop_options)
#define TENSOR_UNROLL(count) TENSOR_PRAGMA(GCC unroll count)
#define TENSOR_UNROLL_ALL TENSOR_UNROLL(32)
#define TENSOR_INDEPENDENT TENSOR_PRAGMA(GCC ivdep)
#else
#define TENSOR_UNROLL(count)
#define TENSOR_UNROLL_ALL
#define TENSOR_INDEPENDENT
#endif
/* clang-format on */

/* From TENSOR_LIGHT_BEGIN to _END, gcc skips the passes that find nothing in plain loops over vectors. It
 * needs the first flag to clear the upper halves of registers on the way out. */
/* clang-format off */
#if defined(__GNUC__) && !defined(__clang__)
#define TENSOR_LIGHT_BEGIN          \
    TENSOR_PRAGMA(GCC push_options) \
    TENSOR_PRAGMA(GCC optimize("O1", "expensive-optimizations", "align-loops=32"))
#define TENSOR_LIGHT_END TENSOR_PRAGMA(GCC pop_options)
#else
#define TENSOR_LIGHT_BEGIN
#define TENSOR_LIGHT_END
#endif

/* The same for the portable kernels of a build that has vector ones, which few machines ever run. */
#if defined(__GNUC__) && __GNUC__ >= 12 && !defined(__clang__) && (defined(TENSOR_X86_KERNELS) || defined(TENSOR_NEON_KERNELS))
#define TENSOR_FALLBACK_BEGIN       \
    TENSOR_PRAGMA(GCC push_options) \
    TENSOR_PRAGMA(GCC optimize("O1", "tree-vectorize", "vect-cost-model=very-cheap"))
#define TENSOR_FALLBACK_END TENSOR_PRAGMA(GCC pop_options)
#else
#define TENSOR_FALLBACK_BEGIN
#define TENSOR_FALLBACK_END
#endif
/* clang-format on */

/* A function that is too long to copy into each of its callers, and a table that some builds do not use. */
#ifdef __GNUC__
#define TENSOR_OUTLINED static __attribute__((noinline, unused))
#define TENSOR_CONSTANT static const __attribute__((unused))
#else
#define TENSOR_OUTLINED static
#define TENSOR_CONSTANT static const
#endif

/* clang-format off */
#if defined(TENSOR_X86_KERNELS) && defined(__clang__)
/* clang fixes the rules of an intrinsic's arithmetic where it is defined. */
TENSOR_KERNELS_BEGIN
#include <immintrin.h>
TENSOR_KERNELS_END
#elif defined(TENSOR_X86_KERNELS)
/* g++ 12 warns about the undefined vectors in its own intrinsics. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#elif defined(TENSOR_NEON_KERNELS)
#include <arm_neon.h>
#endif
/* clang-format on */

#endif
