/* A thread's rounding, and whether it flushes subnormal numbers to zero. Linking with -ffast-math turns the
 * flush on for the whole program. On other processors than these the mode is always 0. */
#ifndef TENSOR_BASE_FLOAT_MODE_H
#define TENSOR_BASE_FLOAT_MODE_H

#include "base/platform.h"

typedef uint32_t tensor_float_mode;

#if defined(__GNUC__) && defined(__SSE__)

#define TENSOR_FLUSHES_SUBNORMALS 0x8040u /* MXCSR's bits for results and for operands */

/* Without the six flags that only record what has happened. */
TENSOR_INLINE tensor_float_mode tensor_get_float_mode(void) {
    tensor_float_mode mode;
    __asm__ volatile("stmxcsr %0" : "=m"(mode));
    return mode & ~0x3fu;
}

TENSOR_INLINE void tensor_set_float_mode(tensor_float_mode mode) {
    if (mode != tensor_get_float_mode()) __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory");
}

#elif defined(__GNUC__) && defined(__aarch64__)

#define TENSOR_FLUSHES_SUBNORMALS 0x1000000u /* FPCR's FZ */

TENSOR_INLINE tensor_float_mode tensor_get_float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return (tensor_float_mode)mode;
}

TENSOR_INLINE void tensor_set_float_mode(tensor_float_mode mode) {
    if (mode != tensor_get_float_mode()) __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode) : "memory");
}

#else

#define TENSOR_FLUSHES_SUBNORMALS 0u

TENSOR_INLINE tensor_float_mode tensor_get_float_mode(void) {
    return 0;
}

TENSOR_INLINE void tensor_set_float_mode(tensor_float_mode mode) {
    (void)mode;
}

#endif

#endif
