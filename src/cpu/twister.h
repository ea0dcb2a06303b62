/* The Mersenne Twister, MT19937, which is PyTorch's generator on the CPU. */
#ifndef TENSOR_CPU_TWISTER_H
#define TENSOR_CPU_TWISTER_H

#include "core/kernels/generate.h"

/* Loops over random numbers take this many at a time, a constant count that compilers vectorise. It divides
 * TENSOR_TWISTER_WORDS. */
#define TENSOR_RANDOM_GROUP 16

/* Draws `count` words into a buffer of whole groups; the rest of the last group is zeroed. The caller holds
 * TENSOR_LOCK_RANDOM. */
TENSOR_PRIVATE void tensor_twister_draw(tensor_random_state *state, uint32_t *words, int count);

/* The 64-bit draw that two words make. */
TENSOR_INLINE uint64_t tensor_twister_wide(const uint32_t *pair) {
    return (uint64_t)pair[0] << 32 | pair[1];
}

#endif
