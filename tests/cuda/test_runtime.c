/* Devices, copies between them, the cache, and errors. */
#include "on_gpu.h"

static size_t cached_bytes(void) {
    return tensor_memory_stats(TENSOR_CUDA).cached_bytes;
}

TEST init_can_be_repeated(void) {
    tensor_t *x = tensor_literal("[1, 2]", GPU_FLOAT);
    ASSERT(tensor_cuda_init() && tensor_cuda_is_available());
    ASSERT_ON_GPU("[1, 2]", TENSOR_FLOAT32, x);
    int count = tensor_cuda_device_count();
    ASSERT_FAILS(tensor_to(x, tensor_cuda_device(count)), TENSOR_ERROR_DEVICE, "the last device is cuda:");
    PASS();
}

TEST copies_keep_values_and_memory_order(void) {
    for (int i = 0; i < COUNT_OF(all_dtypes); i++) {
        tensor_t *x = counting(TENSOR_DIMS(3, 4, 5), all_dtypes[i]);
        tensor_t *views[] = {x,
                             tensor_permute(x, TENSOR_DIMS(2, 0, 1)),
                             tensor_index(x, "1:, ::2"),
                             tensor_expand(tensor_index(x, ":, :1"), TENSOR_DIMS(3, 2, 5)),
                             tensor_index(x, "1, 2, 3"),
                             tensor_index(x, ":0")};
        for (int view = 0; view < COUNT_OF(views); view++) {
            tensor_t *moved = tensor_cuda(views[view]);
            ASSERT(dims_match(tensor_strides(tensor_clone(views[view])), tensor_strides(moved)));
            ASSERT_MATCH(views[view], tensor_cpu(moved), 0);
        }
        ASSERT_MATCH(views[2], tensor_cpu(tensor_index(tensor_cuda(x), "1:, ::2")), 0);
    }
    PASS();
}

TEST copies_broadcast_and_cast_both_ways(void) {
    tensor_t *on_gpu = tensor_zeros(TENSOR_DIMS(2, 4), GPU_INT);
    ASSERT(tensor_copy_(tensor_index(on_gpu, ":, ::2"), floats("[1.5, -2.5]")));
    ASSERT_ON_GPU("[[1, 0, -2, 0], [1, 0, -2, 0]]", TENSOR_INT64, on_gpu);
    tensor_t *on_host = tensor_ones(TENSOR_DIMS(2, 4), TENSOR_FLOAT64);
    ASSERT(tensor_copy_(tensor_index(on_host, ":, 1::2"), tensor_index(on_gpu, "0, 1:3")));
    ASSERT_TENSOR("[[1, 0, 1, -2], [1, 0, 1, -2]]", TENSOR_FLOAT64, on_host);
    ASSERT_EQ(INT64_MAX - 1, tensor_at_int(tensor_fill_int_(on_gpu, INT64_MAX - 1), TENSOR_DIMS(1, 3)));
    PASS();
}

TEST a_copy_is_done_with_the_hosts_memory(void) {
    /* The first is staged, and the second is too large for that. */
    const int64_t sizes[] = {5, 300000};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        tensor_t *source = tensor_ones(TENSOR_DIMS(sizes[i]), TENSOR_FLOAT32 | TENSOR_PINNED);
        keep_busy();
        tensor_t *first = tensor_cuda(source);
        tensor_t *second = tensor_cuda(tensor_fill_(source, 2));
        tensor_zero_(source);
        ASSERT_EQ((double)sizes[i], tensor_item(tensor_sum(tensor_cpu(first))));
        ASSERT_EQ(2.0 * (double)sizes[i], tensor_item(tensor_sum(tensor_cpu(second))));
    }
    PASS();
}

TEST gradients_cross_devices(void) {
    tensor_t *x = variable("[1, 2]"), *scale = variable("3");
    ASSERT(tensor_backward(tensor_cpu(tensor_sum(tensor_mul(tensor_square(tensor_cuda(x)), scale)))));
    ASSERT_TENSOR("[6, 12]", TENSOR_FLOAT64, tensor_grad(x));
    ASSERT_TENSOR("5", TENSOR_FLOAT64, tensor_grad(scale));
    PASS();
}

TEST mixed_devices_are_named(void) {
    tensor_t *host = floats("[[1, 2], [3, 4]]"), *gpu = tensor_cuda(host), *index = int64s("[[0, 1]]");
    const char *words = "on cpu and on cuda:0";
    ASSERT_FAILS(tensor_add(host, gpu), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_add_(host, gpu), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_matmul(host, gpu), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_cat(TENSOR_LIST(host, gpu), 0), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_gather(host, 0, tensor_cuda(index)), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_module_forward(tensor_module_cuda(tensor_nn_linear(2, 2, true)), host),
                 TENSOR_ERROR_DEVICE, words);
    words = "a result on cuda:0 to a tensor on cpu";
    ASSERT_FAILS(tensor_exp_out(host, gpu), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_matmul_out(host, gpu, gpu), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_cumsum_out(host, gpu, 0), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_add_(floats("1"), tensor_sum(gpu)), TENSOR_ERROR_DEVICE, words);
    ASSERT_TENSOR("[[1, 2], [3, 4]]", TENSOR_FLOAT32, host);
    PASS();
}

TEST a_number_on_the_cpu_goes_with_any_device(void) {
    tensor_t *x = tensor_literal("[[1, 2], [3, 4]]", GPU_FLOAT), *ten = floats("10");
    ASSERT_ON_GPU("[[9, 8], [7, 6]]", TENSOR_FLOAT32, tensor_sub(ten, x));
    ASSERT_ON_GPU("[[17, 20], [25, 32]]", TENSOR_FLOAT32, tensor_addmm(ten, x, x, 1, 1));
    ASSERT_ON_GPU("[[1, 2], [10, 10]]", TENSOR_FLOAT32,
                  tensor_masked_fill(x, tensor_gt(x, floats("2")), ten));
    ASSERT_ON_GPU("4", TENSOR_INT64, tensor_searchsorted(tensor_ravel(x), ten, false));
    ASSERT_ON_GPU("[[3, 4]]", TENSOR_FLOAT32, tensor_index_select(x, 0, int64s("1")));
    PASS();
}

TEST a_number_on_the_cpu_can_be_scattered_into(void) {
    tensor_t *start = variable("2"), *factor = variable("3");
    tensor_t *product = tensor_index_reduce(start, 0, tensor_literal("0", GPU_INT), tensor_cuda(factor),
                                            TENSOR_SCATTER_PROD, true);
    ASSERT(tensor_backward(product));
    ASSERT_TENSOR("3", TENSOR_FLOAT64, tensor_grad(start));
    ASSERT_TENSOR("2", TENSOR_FLOAT64, tensor_grad(factor));
    PASS();
}

static void halve(float *result, const float *const *inputs, int64_t count, void *user) {
    (void)user;
    for (int64_t i = 0; i < count; i++)
        result[i] = inputs[0][i] / 2;
}

TEST a_c_loop_is_refused(void) {
    tensor_elementwise_op op = {.float32 = halve};
    tensor_t *x = tensor_literal("4", GPU_FLOAT);
    ASSERT_FAILS(tensor_elementwise(&op, TENSOR_LIST(x)), TENSOR_ERROR_DEVICE,
                 "a C loop cannot run on cuda:0");
    ASSERT_FAILS(tensor_elementwise_out(x, &op, TENSOR_LIST(floats("4"))), TENSOR_ERROR_DEVICE, "C loop");
    PASS();
}

TEST a_bad_index_is_reported_late_and_once(void) {
    tensor_t *x = tensor_literal("[1, 2, 3]", GPU_FLOAT);
    ASSERT(tensor_index_select(x, 0, tensor_literal("[0, 7]", GPU_INT)));
    ASSERT(tensor_take(x, tensor_literal("[9]", GPU_INT)));
    ASSERT_FAILS(tensor_cuda_synchronize(TENSOR_CUDA), TENSOR_ERROR_INDEX,
                 "in an earlier tensor_index_select on cuda:0, index 7 is out of range for axis 0 of size 3");
    ASSERT(tensor_cuda_synchronize(TENSOR_CUDA));
    ASSERT_FAILS(tensor_cpu(tensor_take(x, tensor_literal("[-4]", GPU_INT))), TENSOR_ERROR_INDEX,
                 "index -4 is out of range for 3 elements");
    ASSERT_ON_GPU("[2, 4, 6]", TENSOR_FLOAT32, tensor_add(x, x));
    PASS();
}

TEST integer_division_by_zero_is_an_error(void) {
    tensor_t *x = tensor_literal("[4, 0]", GPU_INT);
    ASSERT_FAILS(tensor_cpu(tensor_floor_divide(x, x)), TENSOR_ERROR_ARGUMENT, "by zero");
    ASSERT_FAILS(tensor_remainder(x, tensor_scalar_int(0)), TENSOR_ERROR_ARGUMENT, "by zero");
    ASSERT_ON_GPU("[1, 0]", TENSOR_INT64, tensor_remainder(x, tensor_scalar_int(3)));
    PASS();
}

TEST freed_memory_is_used_again(void) {
    tensor_cuda_empty_cache();
    tensor_t *x = tensor_empty(TENSOR_DIMS(1024), GPU_FLOAT);
    void *address = tensor_data_ptr(x);
    ASSERT_EQ(0, (uintptr_t)address % 256);
    ASSERT_EQ(4096, tensor_memory_stats(TENSOR_CUDA).live_bytes);
    tensor_release(x);
    ASSERT_EQ(4096, cached_bytes());
    ASSERT(address != tensor_data_ptr(tensor_empty(TENSOR_DIMS(1025), GPU_FLOAT)));
    ASSERT_EQ(address, tensor_data_ptr(tensor_empty(TENSOR_DIMS(1000), GPU_FLOAT)));
    ASSERT_EQ(0, cached_bytes());
    PASS();
}

TEST a_step_that_fills_the_device_stays_cached(void) {
#ifndef EMULATED
    SKIPm("it needs the size of the device");
#endif
    const size_t bytes = (size_t)800 << 20; /* of 1 GiB */
    tensor_cuda_empty_cache();
    tensor_release(tensor_empty(TENSOR_DIMS((int64_t)bytes), TENSOR_UINT8 | TENSOR_CUDA));
    ASSERT_EQ(bytes, cached_bytes());
    PASS();
}

TEST the_cache_is_bounded(void) {
    ASSERT(tensor_cuda_set_cache_limit(TENSOR_CUDA, 1 << 16));
    size_t most = 0;
    for (int64_t size = 1000; size < 40000; size += 1000) {
        tensor_release(tensor_empty(TENSOR_DIMS(size), TENSOR_UINT8 | TENSOR_CUDA));
        if (cached_bytes() > most) most = cached_bytes();
    }
    ASSERT(tensor_cuda_set_cache_limit(TENSOR_CUDA, SIZE_MAX));
    ASSERT(most > 1 << 15 && most <= 1 << 16);
    PASS();
}

TEST running_out_of_memory_empties_the_cache_and_harms_nothing(void) {
    tensor_t *x = tensor_literal("[1, 2]", GPU_FLOAT);
    tensor_release(tensor_clone(x));
    ASSERT(cached_bytes() > 0);
    ASSERT_FAILS(tensor_empty(TENSOR_DIMS(INT64_C(1) << 44), GPU_FLOAT), TENSOR_ERROR_MEMORY,
                 "bytes on cuda:0");
    ASSERT_EQ(0, cached_bytes());
    ASSERT_ON_GPU("[2, 1]", TENSOR_FLOAT32, tensor_sort(x, 0, true).values);
    PASS();
}

TEST work_goes_on_after_a_shutdown(void) {
    tensor_t *x = tensor_literal("[[1, 2], [3, 4]]", GPU_FLOAT);
    tensor_t *square = tensor_matmul(x, x);
    tensor_shutdown();
    ASSERT_EQ(0, cached_bytes());
    ASSERT_ON_GPU("[[37, 54], [81, 118]]", TENSOR_FLOAT32, tensor_matmul(square, x));
    PASS();
}

TEST two_devices_work_together(void) {
    if (tensor_cuda_device_count() < 2) SKIPm("there is only one GPU");
    tensor_t *first = tensor_zeros(TENSOR_DIMS(2, 2), GPU_FLOAT);
    keep_busy();
    tensor_t *second = tensor_to(tensor_add_(first, tensor_scalar(3)), tensor_cuda_device(1));
    tensor_zero_(first);
    ASSERT_FAILS(tensor_add(first, second), TENSOR_ERROR_DEVICE, "on cuda:0 and on cuda:1");
    tensor_t *product = tensor_matmul(second, second);
    ASSERT_EQ(tensor_cuda_device(1), tensor_device_of(product));
    ASSERT_ON_GPU("[[18, 18], [18, 18]]", TENSOR_FLOAT32, tensor_add(first, tensor_cuda(product)));
    ASSERT_EQ(32, tensor_memory_stats(tensor_cuda_device(1)).live_bytes);
    PASS();
}

TEST dlpack_shares_a_gpus_memory(void) {
    tensor_t *x = tensor_to(counting(TENSOR_DIMS(2, 2), TENSOR_FLOAT32),
                            tensor_cuda_device(tensor_cuda_device_count() - 1));
    tensor_t *shared = tensor_from_dlpack(tensor_to_dlpack(tensor_T(x)));
    ASSERT_EQ(tensor_device_of(x), tensor_device_of(shared));
    ASSERT_EQ(tensor_data_ptr(x), tensor_data_ptr(shared));
    tensor_neg_(tensor_index(shared, "1"));
    ASSERT_ON_GPU("[[0, -1], [2, -3]]", TENSOR_FLOAT32, x);
    PASS();
}

TEST prints_with_its_device(void) {
    char text[64];
    ASSERT(tensor_snprint(text, sizeof text, tensor_literal("[1, 2]", GPU_INT)) > 0);
    ASSERT_STR_EQ("tensor([1, 2], device='cuda:0')", text);
    PASS();
}

SUITE(runtime) {
    isolate_tests();
    RUN_TEST(init_can_be_repeated);
    RUN_TEST(copies_keep_values_and_memory_order);
    RUN_TEST(copies_broadcast_and_cast_both_ways);
    RUN_TEST(a_copy_is_done_with_the_hosts_memory);
    RUN_TEST(gradients_cross_devices);
    RUN_TEST(mixed_devices_are_named);
    RUN_TEST(a_number_on_the_cpu_goes_with_any_device);
    RUN_TEST(a_number_on_the_cpu_can_be_scattered_into);
    RUN_TEST(a_c_loop_is_refused);
    RUN_TEST(a_bad_index_is_reported_late_and_once);
    RUN_TEST(integer_division_by_zero_is_an_error);
    RUN_TEST(freed_memory_is_used_again);
    RUN_TEST(a_step_that_fills_the_device_stays_cached);
    RUN_TEST(the_cache_is_bounded);
    RUN_TEST(running_out_of_memory_empties_the_cache_and_harms_nothing);
    RUN_TEST(work_goes_on_after_a_shutdown);
    RUN_TEST(two_devices_work_together);
    RUN_TEST(dlpack_shares_a_gpus_memory);
    RUN_TEST(prints_with_its_device);
}

GPU_TEST_PROGRAM(runtime)
