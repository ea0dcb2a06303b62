/* Standard headers, and the markers that every declaration uses. */
#ifndef TENSOR_BASE_API_LINKAGE_H
#define TENSOR_BASE_API_LINKAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifndef TENSOR_NO_STDIO
#include <stdio.h>
#endif

/* tcc has no thread-local storage, and WebAssembly has threads only under -pthread. */
#if !defined(TENSOR_NO_THREADS) && (defined(__TINYC__) || (defined(__wasm__) && !defined(__wasm_atomics__)))
#define TENSOR_NO_THREADS
#endif

/* Under -ffast-math, gcc's comparisons on x86 overlook NaN. No pragma undoes that; only this, on each
 * function. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__) && \
    (defined(__x86_64__) || defined(__i386__)) && __FINITE_MATH_ONLY__
#define TENSOR_PRIVATE_MINDS_NAN __attribute__((optimize("no-fast-math"), target("ieee-fp")))
#define TENSOR_PRIVATE_TRAITS TENSOR_PRIVATE_MINDS_NAN
#else
#define TENSOR_PRIVATE_TRAITS
#endif

#if defined(TENSOR_STATIC) && defined(__GNUC__)
#define TENSOR_API static __attribute__((unused)) TENSOR_PRIVATE_TRAITS
#elif defined(TENSOR_STATIC)
#define TENSOR_API static
#elif defined(__cplusplus)
#define TENSOR_API extern "C" TENSOR_PRIVATE_TRAITS
#else
#define TENSOR_API extern TENSOR_PRIVATE_TRAITS
#endif

/* Lets the compiler check the arguments that follow a printf-style format. */
#if defined(__MINGW32__) && !defined(__clang__)
#define TENSOR_FORMAT(position, first) __attribute__((format(gnu_printf, position, first)))
#elif defined(__GNUC__)
#define TENSOR_FORMAT(position, first) __attribute__((format(printf, position, first)))
#else
#define TENSOR_FORMAT(position, first)
#endif

#endif
