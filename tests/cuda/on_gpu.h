/* For the suites of the runtime, which serve the emulated device and a real one alike. */
#ifndef TESTS_CUDA_ON_GPU_H
#define TESTS_CUDA_ON_GPU_H

#include "support.h"

/* TEST_PROGRAM, which fails at once without a device. */
#define GPU_TEST_PROGRAM(suite)                      \
    GREATEST_MAIN_DEFS();                            \
    int main(int argc, char **argv) {                \
        GREATEST_MAIN_BEGIN();                       \
        if (!tensor_cuda_init()) {                   \
            fprintf(stderr, "%s\n", tensor_error()); \
            return EXIT_FAILURE;                     \
        }                                            \
        RUN_SUITE(suite);                            \
        tensor_shutdown();                           \
        GREATEST_MAIN_END();                         \
    }

#define GPU_FLOAT (TENSOR_FLOAT32 | TENSOR_CUDA)
#define GPU_INT (TENSOR_INT64 | TENSOR_CUDA)

/* The tensor is on a GPU, and has these values. */
#define ASSERT_ON_GPU(literal, dtype, got)                             \
    do {                                                               \
        const tensor_t *checked_tensor = (got);                        \
        ASSERTm(#got, tensor_device_of(checked_tensor) & TENSOR_CUDA); \
        ASSERT_TENSOR(literal, dtype, tensor_cpu(checked_tensor));     \
    } while (0)

/* Leaves the current stream with work to do, so that what is queued next has to wait. The emulated device
 * runs nothing until it is waited for, and needs only a token. */
static inline void keep_busy(void) {
#ifdef EMULATED
    const int64_t size = 8, rounds = 1;
#else
    const int64_t size = 1 << 24, rounds = 200;
#endif
    tensor_t *load = tensor_ones(TENSOR_DIMS(size), GPU_FLOAT);
    for (int64_t round = 0; round < rounds; round++)
        tensor_sin_(load);
}

#endif
