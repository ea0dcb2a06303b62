/* Thread-local storage, and atomic access to an integer or a pointer at an ordinary address.
 *
 *     TENSOR_ATOMIC_LOAD(place)
 *     TENSOR_ATOMIC_STORE(place, value)
 *     TENSOR_ATOMIC_ADD(place, amount)               gives the new value, as does _SUBTRACT
 *     TENSOR_ATOMIC_REPLACE(place, expected, value)  stores `value` if *place is *expected; if not, it is
 *                                                    false and *expected is what it found
 *
 * A store only releases. The others are sequentially consistent, and the last three take 32 or 64 bits. */
#ifndef TENSOR_BASE_ATOMIC_H
#define TENSOR_BASE_ATOMIC_H

#include "base/api/linkage.h"

#if defined(TENSOR_NO_THREADS)

#define TENSOR_THREAD_LOCAL
#define TENSOR_ATOMIC_LOAD(place) (*(place))
#define TENSOR_ATOMIC_STORE(place, value) ((void)(*(place) = (value)))
#define TENSOR_ATOMIC_ADD(place, amount) (*(place) += (amount))
#define TENSOR_ATOMIC_SUBTRACT(place, amount) (*(place) -= (amount))
#define TENSOR_ATOMIC_REPLACE(place, expected, value) \
    (*(place) == *(expected) ? (*(place) = (value), true) : (*(expected) = *(place), false))

#elif defined(__GNUC__) || defined(__clang__)

#define TENSOR_THREAD_LOCAL __thread
#define TENSOR_ATOMIC_LOAD(place) __atomic_load_n(place, __ATOMIC_SEQ_CST)
#define TENSOR_ATOMIC_STORE(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define TENSOR_ATOMIC_ADD(place, amount) __atomic_add_fetch(place, amount, __ATOMIC_SEQ_CST)
#define TENSOR_ATOMIC_SUBTRACT(place, amount) __atomic_sub_fetch(place, amount, __ATOMIC_SEQ_CST)
#define TENSOR_ATOMIC_REPLACE(place, expected, value) \
    __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)

#elif defined(_MSC_VER) && defined(_WIN64) && !defined(_ISO_VOLATILE)

/* Under /volatile:ms, the default on x64, a volatile load acquires and a volatile store releases. */
#include <intrin.h>

#ifdef __cplusplus
#define TENSOR_VOLATILE(place) (*tensor_as_volatile(place))
template <typename T> static volatile T *tensor_as_volatile(T *place) {
    return place;
}
#else
#define TENSOR_VOLATILE(place) (*(volatile __typeof__(*(place)) *)(place))
#endif

static inline int64_t tensor_interlocked_add(void *place, size_t bytes, int64_t amount) {
    if (bytes == 4) return _InterlockedExchangeAdd((volatile long *)place, (long)amount) + amount;
    return _InterlockedExchangeAdd64((volatile long long *)place, amount) + amount;
}

static inline bool tensor_interlocked_replace(void *place, size_t bytes, void *expected, int64_t value) {
    if (bytes == 4) {
        long hoped = *(long *)expected;
        *(long *)expected = _InterlockedCompareExchange((volatile long *)place, (long)value, hoped);
        return *(long *)expected == hoped;
    }
    long long hoped = *(long long *)expected;
    *(long long *)expected = _InterlockedCompareExchange64((volatile long long *)place, value, hoped);
    return *(long long *)expected == hoped;
}

#define TENSOR_THREAD_LOCAL __declspec(thread)
#define TENSOR_ATOMIC_LOAD(place) TENSOR_VOLATILE(place)
#define TENSOR_ATOMIC_STORE(place, value) ((void)(TENSOR_VOLATILE(place) = (value)))
#define TENSOR_ATOMIC_ADD(place, amount) tensor_interlocked_add(place, sizeof *(place), (int64_t)(amount))
#define TENSOR_ATOMIC_SUBTRACT(place, amount) TENSOR_ATOMIC_ADD(place, -(int64_t)(amount))
#define TENSOR_ATOMIC_REPLACE(place, expected, value) \
    tensor_interlocked_replace(place, sizeof *(place), expected, (int64_t)(value))

#else
#error "threads need gcc, clang, or 64-bit MSVC with /volatile:ms: define TENSOR_NO_THREADS to do without"
#endif

#endif
