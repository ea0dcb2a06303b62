/* What differs between compilers: linkage, attributes and built-in functions; and the library's locks.
 * The implementation keeps to what C99 and C++17 share. */
#ifndef TENSOR_BASE_PLATFORM_H
#define TENSOR_BASE_PLATFORM_H

#include "base/api/linkage.h"
#include "base/atomic.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <inttypes.h> /* last: newlib's may have PRId64 only after <stdio.h> */

/* Marks what one part offers to the others. Parts also compile alone, and then link to each other. */
#ifdef TENSOR_IMPLEMENTATION
#define TENSOR_PRIVATE static
#else
#define TENSOR_PRIVATE extern __attribute__((visibility("hidden")))
#endif

/* TENSOR_ALIGNED goes before a variable, or before the first member of a struct. */
#if defined(__GNUC__) || defined(__clang__)
#define TENSOR_INLINE static inline __attribute__((always_inline, unused))
#define TENSOR_HELPER static inline __attribute__((unused))
#define TENSOR_COLD __attribute__((cold, noinline))
#define TENSOR_NO_INLINE __attribute__((noinline))
#define TENSOR_ALIGNED(bytes) __attribute__((aligned(bytes)))
#define TENSOR_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TENSOR_PREFETCH(address) __builtin_prefetch(address)
#define TENSOR_PREFETCH_TO_WRITE(address) __builtin_prefetch(address, 1)
#else
#ifdef _MSC_VER
#define TENSOR_INLINE static __forceinline
#define TENSOR_NO_INLINE __declspec(noinline)
#define TENSOR_ALIGNED(bytes) __declspec(align(bytes))
#else
#define TENSOR_INLINE static inline
#define TENSOR_NO_INLINE
#define TENSOR_ALIGNED(bytes) __attribute__((aligned(bytes)))
#endif
#define TENSOR_HELPER static inline
#define TENSOR_COLD TENSOR_NO_INLINE
#define TENSOR_LIKELY(condition) (condition)
#define TENSOR_PREFETCH(address) ((void)(address))
#define TENSOR_PREFETCH_TO_WRITE(address) ((void)(address))
#endif

/* Follows TENSOR_INLINE or TENSOR_HELPER on a function that GPU kernels call too. */
#ifdef __CUDACC__
#define TENSOR_ANYWHERE __host__ __device__
#else
#define TENSOR_ANYWHERE
#endif

#if defined(__GNUC__) && defined(__x86_64__) && !defined(TENSOR_NO_SIMD)
#define TENSOR_X86_KERNELS
#endif

#if defined(__SANITIZE_ADDRESS__)
#define TENSOR_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define TENSOR_ADDRESS_SANITIZER
#endif
#endif

/* Initialises any struct to zeros, without a warning in either language. */
/* clang-format off */
#ifdef __cplusplus
#define TENSOR_ZEROED {}
#else
#define TENSOR_ZEROED {0}
#endif
/* clang-format on */

#define TENSOR_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TENSOR_CACHE_LINE 64

/* The library's locks, in the order in which they may nest. All are taken around fork. */
typedef enum {
    TENSOR_LOCK_SETUP,  /* settings, and tables that are filled on first use */
    TENSOR_LOCK_RANDOM, /* the state of generators */
    TENSOR_LOCK_GRAPH,  /* links between tensors and the graph that change on a read */
    TENSOR_LOCK_MEMORY, /* the shared cache and the list of threads */
    TENSOR_LOCK_COUNT
} tensor_lock_id;

TENSOR_PRIVATE void tensor_lock(tensor_lock_id lock);
TENSOR_PRIVATE void tensor_unlock(tensor_lock_id lock);

TENSOR_INLINE TENSOR_ANYWHERE int64_t tensor_lesser(int64_t a, int64_t b) {
    return a < b ? a : b;
}

TENSOR_INLINE TENSOR_ANYWHERE int64_t tensor_greater(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* Rounds up, without overflow. `a` is not negative and `b` is positive. */
TENSOR_INLINE TENSOR_ANYWHERE int64_t tensor_divide_up(int64_t a, int64_t b) {
    return a / b + (a % b != 0);
}

/* False if the product of two numbers that are not negative overflows. */
TENSOR_INLINE bool tensor_multiply_sizes(int64_t a, int64_t b, int64_t *product) {
    if (((uint64_t)a | (uint64_t)b) >> 31 && a != 0 && b > INT64_MAX / a) return false;
    *product = a * b;
    return true;
}

#endif
