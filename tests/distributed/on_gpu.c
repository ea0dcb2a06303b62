/* Two processes with a device each. It is linked once with the stand-in for NCCL, and once without. */
#define _POSIX_C_SOURCE 200809L

#include "ranks.h"

extern int stand_in_transfers __attribute__((weak));

#define MY_GPU (tensor_cuda_device(tensor_distributed_get_node_local_rank()))

static tensor_t *mine(tensor_dtype dtype) {
    return tensor_T(tensor_to(int64s(RANK ? "[[3, 0], [1, 4]]" : "[[1, 2], [5, 0]]"), dtype | MY_GPU));
}

TEST each_op_in_each_dtype(void) {
    const char *results[] = {"[[4, 6], [2, 4]]", "[[2, 3], [1, 2]]", "[[3, 5], [0, 0]]", "[[1, 1], [0, 0]]",
                             "[[3, 5], [2, 4]]"};
    for (int d = 0; d < COUNT_OF(all_dtypes); d++) {
        for (int op = 0; op < COUNT_OF(results); op++) {
            tensor_t *t = mine(all_dtypes[d]);
            if (op == TENSOR_DISTRIBUTED_AVG && !tensor_is_floating_point(t)) continue;
            ASSERTm(tensor_error(), tensor_distributed_all_reduce(t, (tensor_distributed_op)op));
            ASSERT_MATCH(tensor_to(int64s(results[op]), all_dtypes[d]), tensor_cpu(t), 0);
        }
        tensor_t *t = mine(all_dtypes[d]);
        ASSERT(tensor_distributed_broadcast(t, 1));
        ASSERT_MATCH(tensor_to(int64s("[[3, 1], [0, 4]]"), all_dtypes[d]), tensor_cpu(t), 0);
    }
    ASSERT(!&stand_in_transfers ||
           stand_in_transfers == 5 * COUNT_OF(all_dtypes) + COUNT_OF(floating_dtypes));
    PASS();
}

TEST gradients_are_averaged_on_the_current_stream(void) {
    tensor_cuda_stream *usual = tensor_cuda_current_stream(MY_GPU);
    ASSERT(tensor_cuda_set_stream(tensor_cuda_stream_new(MY_GPU)));
    tensor_module *m = tensor_module_to(tensor_nn_linear(2, 1, true), MY_GPU);
    tensor_backward(tensor_sum(tensor_module_forward(m, mine(TENSOR_FLOAT32))));
    tensor_distributed_average_gradients(m);
    tensor_t *grad = tensor_cpu(tensor_grad(tensor_module_get(m, "weight")));
    ASSERT(tensor_cuda_set_stream(usual));
    ASSERT_TENSOR("[[3, 5]]", TENSOR_FLOAT32, grad);
    PASS();
}

TEST devices_must_match(void) {
    tensor_t *t = mine(TENSOR_FLOAT32);
    ASSERT_FAILS(tensor_distributed_broadcast(RANK ? tensor_cpu(t) : t, 0), TENSOR_ERROR_ARGUMENT,
                 "on a GPU, but");
    tensor_t *elsewhere = tensor_to(t, tensor_cuda_device(1 - RANK));
    if (&stand_in_transfers)
        ASSERT_FAILS(tensor_distributed_broadcast(elsewhere, 0), TENSOR_ERROR_DEVICE, "uses NCCL on cuda:");
    else
        ASSERT(tensor_distributed_broadcast(elsewhere, 0));
    PASS();
}

TEST a_capture_refuses(void) {
    tensor_t *t = mine(TENSOR_FLOAT32);
    ASSERT(tensor_cuda_capture_begin(MY_GPU));
    ASSERT_FAILS(tensor_distributed_broadcast(t, 0), TENSOR_ERROR_DEVICE, "cannot be captured");
    ASSERT_FALSE(tensor_cuda_capture_end());
    PASS();
}

SUITE(on_gpu) {
    if (!tensor_distributed_init() || !tensor_cuda_init()) exit(EXIT_FAILURE);
    isolate_tests();
    RUN_TEST(each_op_in_each_dtype);
    RUN_TEST(gradients_are_averaged_on_the_current_stream);
    RUN_TEST(devices_must_match);
    RUN_TEST(a_capture_refuses);
    if (!tensor_distributed_finalize()) exit(EXIT_FAILURE);
}

TEST_PROGRAM_IN_PROCESSES(2, on_gpu)
