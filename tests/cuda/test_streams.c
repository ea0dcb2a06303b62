/* Streams, pinned memory, and the cache among them. */
#include "on_gpu.h"

#include <pthread.h>
#include <sched.h>

static const tensor_copy_options non_blocking = {.non_blocking = true};

static bool use_default_stream(void) {
    return tensor_cuda_set_stream(tensor_cuda_default_stream(TENSOR_CUDA));
}

static void *current_stream(void *unused) {
    (void)unused;
    tensor_cuda_stream *stream = tensor_cuda_current_stream(TENSOR_CUDA);
    void *native = tensor_cuda_stream_native(stream);
    tensor_release(stream);
    return native;
}

TEST each_thread_has_a_current_stream(void) {
    void *usual = current_stream(NULL), *other_threads = NULL;
    tensor_cuda_stream *side = tensor_cuda_stream_new(TENSOR_CUDA);
    ASSERT(tensor_cuda_set_stream(side));
    void *own = current_stream(NULL);
    pthread_t thread;
    ASSERT_EQ(0, pthread_create(&thread, NULL, current_stream, NULL));
    ASSERT_EQ(0, pthread_join(thread, &other_threads));
    ASSERT(use_default_stream());
    ASSERT(usual && own != usual);
    ASSERT_EQ(tensor_cuda_stream_native(side), own);
    ASSERT_EQ(usual, other_threads);
    ASSERT_FAILS(tensor_cuda_stream_new(TENSOR_CPU), TENSOR_ERROR_DEVICE, "must be a GPU");
    PASS();
}

TEST one_stream_waits_for_another(void) {
    tensor_cuda_stream *usual = tensor_cuda_default_stream(TENSOR_CUDA),
                       *side = tensor_cuda_stream_new(TENSOR_CUDA);
    keep_busy();
    tensor_t *x = tensor_full(TENSOR_DIMS(2), 3, GPU_FLOAT);
    ASSERT(tensor_cuda_stream_wait_stream(side, usual) && tensor_cuda_set_stream(side));
    tensor_t *y = tensor_dot(x, x);
    ASSERT(tensor_cuda_stream_wait_stream(usual, side) && use_default_stream());
    ASSERT_ON_GPU("18", TENSOR_FLOAT32, y);
    PASS();
}

TEST memory_is_not_used_again_while_another_stream_needs_it(void) {
    tensor_cuda_stream *side = tensor_cuda_stream_new(TENSOR_CUDA);
    tensor_cuda_empty_cache();
    tensor_t *x = tensor_ones(TENSOR_DIMS(1000), GPU_FLOAT);
    void *address = tensor_data_ptr(x);
    ASSERT(tensor_cuda_synchronize(TENSOR_CUDA) && tensor_cuda_set_stream(side));
    keep_busy();
    tensor_t *sum = tensor_sum(x);
    tensor_release(x);

    ASSERT(use_default_stream());
    /* It gets the same address only if the side stream is done, as it may be on a card. */
    void *early = tensor_data_ptr(tensor_zeros(TENSOR_DIMS(1000), GPU_FLOAT));
    ASSERT(tensor_cuda_stream_synchronize(tensor_cuda_default_stream(TENSOR_CUDA)));
    ASSERT(tensor_cuda_stream_synchronize(side));
    ASSERT_EQ(1000, tensor_item(sum));
    ASSERT(address == early || address == tensor_data_ptr(tensor_empty(TENSOR_DIMS(1000), GPU_FLOAT)));
    PASS();
}

TEST products_share_a_workspace_while_another_stream_is_busy(void) {
    tensor_t *x = tensor_ones(TENSOR_DIMS(2, 2), GPU_FLOAT), *y = tensor_empty_like(x, TENSOR_DEFAULT);
    tensor_cuda_empty_cache();
    ASSERT(tensor_matmul_out(y, x, x));
    size_t workspace = tensor_memory_stats(TENSOR_CUDA).cached_bytes;
    ASSERT(tensor_cuda_set_stream(tensor_cuda_stream_new(TENSOR_CUDA)));
    keep_busy();
    ASSERT(use_default_stream());
    for (int i = 0; i < 4; i++)
        ASSERT(tensor_matmul_out(y, x, x));
    ASSERT(tensor_memory_stats(TENSOR_CUDA).cached_bytes < 2 * workspace);
    PASS();
}

TEST a_workspace_is_not_shared_between_busy_streams(void) {
#ifndef EMULATED
    SKIPm("a card may finish the first product at any time");
#endif
    tensor_t *x = tensor_ones(TENSOR_DIMS(2, 2), GPU_FLOAT);
    tensor_cuda_empty_cache();
    ASSERT(tensor_matmul(x, x));
    size_t workspace = tensor_memory_stats(TENSOR_CUDA).cached_bytes;
    ASSERT(tensor_cuda_set_stream(tensor_cuda_stream_new(TENSOR_CUDA)));
    ASSERT(tensor_matmul(x, x) && use_default_stream());
    ASSERT_EQ(2 * workspace, tensor_memory_stats(TENSOR_CUDA).cached_bytes);
    PASS();
}

TEST streams_take_turns(void) {
    void *first = tensor_cuda_stream_native(tensor_cuda_stream_new(TENSOR_CUDA));
    for (int made = 1; made < 32; made++)
        ASSERT(first != tensor_cuda_stream_native(tensor_cuda_stream_new(TENSOR_CUDA)));
    ASSERT_EQ(first, tensor_cuda_stream_native(tensor_cuda_stream_new(TENSOR_CUDA)));
    PASS();
}

TEST memory_is_pinned_on_request(void) {
    tensor_t *plain = floats("[1, 2]"), *pinned = tensor_pin_memory(plain);
    ASSERT(!tensor_is_pinned(plain) && tensor_is_pinned(pinned));
    ASSERT_TENSOR("[1, 2]", TENSOR_FLOAT32, pinned);
    ASSERT(tensor_is_same(pinned, tensor_pin_memory(pinned)));
    tensor_t *made[] = {tensor_zeros(TENSOR_DIMS(2), TENSOR_PINNED),
                        tensor_rand_like(plain, TENSOR_PINNED),
                        tensor_arange_int(0, 3, 1, TENSOR_PINNED),
                        tensor_randperm(3, TENSOR_PINNED),
                        tensor_literal("[1]", TENSOR_PINNED),
                        tensor_to(tensor_cuda(plain), TENSOR_CPU | TENSOR_PINNED)};
    for (int i = 0; i < COUNT_OF(made); i++)
        ASSERT(tensor_is_pinned(made[i]));
    ASSERT_FAILS(tensor_pin_memory(tensor_cuda(plain)), TENSOR_ERROR_DEVICE, "on cuda:0 cannot be pinned");
    PASS();
}

TEST a_copy_need_not_block(void) {
    tensor_t *source = tensor_pin_memory(floats("[1, 2]"));
    tensor_t *target = tensor_zeros(TENSOR_DIMS(2), TENSOR_PINNED);
    tensor_t *on_gpu = tensor_zeros(TENSOR_DIMS(2), GPU_FLOAT);
    tensor_copy_(target, tensor_neg_(on_gpu)); /* so that nothing below loads a kernel or allocates */
    keep_busy();
    ASSERT(tensor_copy_with_(target, tensor_neg_(tensor_copy_with_(on_gpu, source, &non_blocking)),
                             &non_blocking));
#ifdef EMULATED
    ASSERT_TENSOR("[0, 0]", TENSOR_FLOAT32, target);
#endif
    tensor_t *fresh = tensor_to_with(on_gpu, TENSOR_FLOAT64 | TENSOR_CPU, &non_blocking);
    ASSERT(tensor_is_pinned(fresh) && tensor_cuda_synchronize(TENSOR_CUDA));
    ASSERT_TENSOR("[-1, -2]", TENSOR_FLOAT32, target);
    ASSERT_TENSOR("[-1, -2]", TENSOR_FLOAT64, fresh);
    PASS();
}

TEST pinned_memory_may_be_released_while_it_is_copied(void) {
    tensor_cuda_empty_cache();
    tensor_t *source = tensor_ones(TENSOR_DIMS(3), TENSOR_PINNED);
    keep_busy();
    tensor_t *on_gpu = tensor_to_with(source, TENSOR_CUDA, &non_blocking);
    tensor_release(source);
    tensor_zeros(TENSOR_DIMS(3), TENSOR_PINNED);
    ASSERT_ON_GPU("[1, 1, 1]", TENSOR_FLOAT32, on_gpu);
    PASS();
}

static void overwrite_on_a_new_stream(void *t) {
    tensor_scope scope = tensor_scope_begin();
    tensor_cuda_stream *side = tensor_cuda_stream_new(TENSOR_CUDA);
    tensor_cuda_set_stream(side);
    tensor_zero_((tensor_t *)t);
    tensor_cuda_stream_synchronize(side);
    use_default_stream();
    tensor_scope_end(scope);
}

TEST borrowed_memory_goes_back_only_when_it_is_idle(void) {
    tensor_t *owner = tensor_ones(TENSOR_DIMS(3), GPU_FLOAT);
    ASSERT(tensor_cuda_synchronize(TENSOR_CUDA));
    tensor_t *borrowed = tensor_from_blob(tensor_data_ptr(owner), TENSOR_DIMS(3), TENSOR_NO_DIMS, GPU_FLOAT,
                                          owner, overwrite_on_a_new_stream);
    keep_busy();
    tensor_t *negated = tensor_neg(borrowed);
    tensor_release(borrowed);
    ASSERT_ON_GPU("[-1, -1, -1]", TENSOR_FLOAT32, negated);
    ASSERT_ON_GPU("[0, 0, 0]", TENSOR_FLOAT32, owner);
    PASS();
}

TEST an_export_is_ready_for_any_stream(void) {
    keep_busy();
    tensor_t *shared = tensor_from_dlpack(tensor_to_dlpack(tensor_full(TENSOR_DIMS(2), 5, GPU_FLOAT)));
    ASSERT(tensor_cuda_set_stream(tensor_cuda_stream_new(TENSOR_CUDA)));
    tensor_t *seen = tensor_cpu(shared);
    ASSERT(use_default_stream());
    ASSERT_TENSOR("[5, 5]", TENSOR_FLOAT32, seen);
    PASS();
}

enum { WORKERS = 3, ROUNDS = 30 };

/* The emulated device cannot tell one host thread from a kernel that another is running, so there the threads
 * take turns. */
#ifdef EMULATED
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
#define IN_TURN(work) (pthread_mutex_lock(&turn), (void)(work), pthread_mutex_unlock(&turn), sched_yield())
#else
#define IN_TURN(work) ((void)(work))
#endif

static void *count_on_a_new_stream(void *result) {
    tensor_scope scope = tensor_scope_begin();
    tensor_t *total, *step;
    IN_TURN(tensor_cuda_set_stream(tensor_cuda_stream_new(TENSOR_CUDA)));
    IN_TURN(total = tensor_zeros(TENSOR_DIMS(1), GPU_FLOAT));
    for (int round = 0; round < ROUNDS; round++) {
        IN_TURN(step = tensor_full(TENSOR_DIMS(1), *(double *)result, GPU_FLOAT));
        IN_TURN(tensor_add_(total, step));
        IN_TURN(tensor_release(step));
    }
    IN_TURN(*(double *)result = tensor_item(total));
    IN_TURN(tensor_scope_end(scope));
    return NULL;
}

TEST threads_share_the_cache(void) {
    pthread_t threads[WORKERS];
    double results[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        results[i] = i + 1;
        ASSERT_EQ(0, pthread_create(&threads[i], NULL, count_on_a_new_stream, &results[i]));
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < WORKERS; i++)
        ASSERT_EQ(ROUNDS * (i + 1), results[i]);
    PASS();
}

SUITE(streams) {
    isolate_tests();
    RUN_TEST(each_thread_has_a_current_stream);
    RUN_TEST(one_stream_waits_for_another);
    RUN_TEST(memory_is_not_used_again_while_another_stream_needs_it);
    RUN_TEST(products_share_a_workspace_while_another_stream_is_busy);
    RUN_TEST(a_workspace_is_not_shared_between_busy_streams);
    RUN_TEST(memory_is_pinned_on_request);
    RUN_TEST(a_copy_need_not_block);
    RUN_TEST(pinned_memory_may_be_released_while_it_is_copied);
    RUN_TEST(borrowed_memory_goes_back_only_when_it_is_idle);
    RUN_TEST(an_export_is_ready_for_any_stream);
    RUN_TEST(threads_share_the_cache);
    RUN_TEST(streams_take_turns);
}

GPU_TEST_PROGRAM(streams)
