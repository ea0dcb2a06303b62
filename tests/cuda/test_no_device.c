/* A program that was built for a GPU, on a machine without one. */
#define _POSIX_C_SOURCE 200809L
#include "support.h"

TEST init_is_an_ordinary_error(void) {
    for (int attempt = 0; attempt < 2; attempt++) {
        ASSERT_FAILS(tensor_cuda_init(), TENSOR_ERROR_DEVICE, "tensor_cuda_init: there is no usable GPU: ");
        ASSERT_FALSE(tensor_cuda_is_available());
        ASSERT_EQ(0, tensor_cuda_device_count());
    }
    PASS();
}

TEST calls_that_need_a_gpu_say_so(void) {
    const char *words = "cannot use cuda:0";
    ASSERT_FAILS(tensor_cuda(floats("[1]")), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_module_cuda(tensor_nn_linear(2, 2, true)), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_cuda_synchronize(TENSOR_CUDA), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_cuda_stream_new(TENSOR_CUDA), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_cuda_capture_begin(TENSOR_CUDA), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_cuda_set_allow_tf32(true), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_cuda_set_cache_limit(TENSOR_CPU, 0), TENSOR_ERROR_DEVICE, words);
    PASS();
}

TEST the_cpu_keeps_working(void) {
    ASSERT_FAILS(tensor_cuda_init(), TENSOR_ERROR_DEVICE, "GPU");
    tensor_t *x = tensor_pin_memory(floats("[[1, 2], [3, 4]]"));
    ASSERT_FALSE(tensor_is_pinned(x));
    ASSERT_TENSOR("[[7, 10], [15, 22]]", TENSOR_FLOAT32, tensor_matmul(x, x));
    ASSERT(tensor_cuda_synchronize(TENSOR_CPU));
    tensor_cuda_empty_cache();
    ASSERT_EQ(NULL, tensor_error());
    PASS();
}

SUITE(no_device) {
    /* CUDA reads this at its first call, and then sees none of the machine's GPUs. */
    setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
    isolate_tests();
    RUN_TEST(init_is_an_ordinary_error);
    RUN_TEST(calls_that_need_a_gpu_say_so);
    RUN_TEST(the_cpu_keeps_working);
}

TEST_PROGRAM(no_device)
