/* What differs between compilers and systems: linkage, thread-local storage, atomics and locks.
 * The implementation keeps to what C99 and C++17 share. */
#ifndef TENSOR_BASE_PLATFORM_H
#define TENSOR_BASE_PLATFORM_H

#include "base/api/linkage.h"

#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Marks what one part offers to the others. Parts also compile alone, and then link to each other. */
#ifdef TENSOR_IMPLEMENTATION
#define TENSOR_PRIVATE static
#else
#define TENSOR_PRIVATE extern __attribute__((visibility("hidden")))
#endif

#ifdef __GNUC__
#define TENSOR_INLINE static inline __attribute__((always_inline, unused))
#define TENSOR_HELPER static inline __attribute__((unused))
#define TENSOR_COLD __attribute__((cold, noinline))
#define TENSOR_NO_INLINE __attribute__((noinline))
#define TENSOR_LIKELY(condition) __builtin_expect(!!(condition), 1)
#else
#define TENSOR_INLINE static inline
#define TENSOR_HELPER static inline
#define TENSOR_COLD
#define TENSOR_NO_INLINE
#define TENSOR_LIKELY(condition) (condition)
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

#ifdef TENSOR_NO_THREADS
#define TENSOR_THREAD_LOCAL
#define TENSOR_ATOMIC_LOAD(place) (*(place))
#define TENSOR_ATOMIC_STORE(place, value) ((void)(*(place) = (value)))
#define TENSOR_ATOMIC_ADD(place, amount) (*(place) += (amount))
#define TENSOR_ATOMIC_SUBTRACT(place, amount) (*(place) -= (amount))
#define TENSOR_ATOMIC_REPLACE(place, expected, value) ((void)(expected), *(place) = (value), true)
#else
#include <pthread.h>
#define TENSOR_THREAD_LOCAL __thread
#define TENSOR_ATOMIC_LOAD(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define TENSOR_ATOMIC_STORE(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
/* These two give the new value. */
#define TENSOR_ATOMIC_ADD(place, amount) __atomic_add_fetch(place, amount, __ATOMIC_ACQ_REL)
#define TENSOR_ATOMIC_SUBTRACT(place, amount) __atomic_sub_fetch(place, amount, __ATOMIC_ACQ_REL)
/* Stores `value` if *place is *expected. If not, it is false and *expected is what it found. */
#define TENSOR_ATOMIC_REPLACE(place, expected, value) \
    __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)
#endif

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
