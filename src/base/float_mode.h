/* A thread's rounding, and whether it flushes subnormal numbers to zero. Linking with -ffast-math turns the
 * flush on for the whole program. On other processors than these the mode is always 0. */
#ifndef TENSOR_BASE_FLOAT_MODE_H
#define TENSOR_BASE_FLOAT_MODE_H

#include "base/platform.h"

typedef uint32_t tensor_float_mode;

#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__))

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

/* Around a public call. A file that is compiled with -ffast-math is likely to be linked with it too, and the
 * flush is then not the user's choice. Other builds keep whatever mode they find, and pay nothing. */
TENSOR_INLINE tensor_float_mode tensor_keep_subnormals(void) {
#ifdef TENSOR_FAST_MATH
    tensor_float_mode mode = tensor_get_float_mode();
    tensor_set_float_mode(mode & ~TENSOR_FLUSHES_SUBNORMALS);
    return mode;
#else
    return 0;
#endif
}

TENSOR_INLINE void tensor_restore_float_mode(tensor_float_mode mode) {
#ifdef TENSOR_FAST_MATH
    tensor_set_float_mode(mode);
#else
    (void)mode;
#endif
}

#endif
