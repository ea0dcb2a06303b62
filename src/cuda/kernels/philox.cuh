/* Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011): 128 random bits for each key and counter. */
#ifndef TENSOR_CUDA_KERNELS_PHILOX_CUH
#define TENSOR_CUDA_KERNELS_PHILOX_CUH

#include "cuda/kernels/grid.cuh"

#define TENSOR_CUDA_PHILOX_ROUNDS 10

/* The bits of the counter that is `number` past the start of the claim. */
static TENSOR_CUDA_INLINE uint4 tensor_cuda_philox(tensor_cuda_counters claim, uint64_t number) {
    const uint32_t multipliers[] = {0xd2511f53, 0xcd9e8d57}, key_steps[] = {0x9e3779b9, 0xbb67ae85};
    const uint64_t counter = claim.offset + number;
    uint32_t key[] = {(uint32_t)claim.seed, (uint32_t)(claim.seed >> 32)};
    uint4 words = {(uint32_t)counter, (uint32_t)(counter >> 32), 0, 0};
    TENSOR_CUDA_UNROLL
    for (int round = 0; round < TENSOR_CUDA_PHILOX_ROUNDS; round++) {
        uint64_t first = (uint64_t)multipliers[0] * words.x, second = (uint64_t)multipliers[1] * words.z;
        words = {(uint32_t)(second >> 32) ^ words.y ^ key[0], (uint32_t)second,
                 (uint32_t)(first >> 32) ^ words.w ^ key[1], (uint32_t)first};
        key[0] += key_steps[0];
        key[1] += key_steps[1];
    }
    return words;
}

#endif
