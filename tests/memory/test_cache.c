/* The caching allocator over a long run of training, and with large blocks. */
#define _POSIX_C_SOURCE 200809L
#include "../support.h"

#include <sys/resource.h>

static bool train(tensor_module *net, tensor_optim *adam, const tensor_t *x, const tensor_t *y, int steps) {
    for (int step = 0; step < steps; step++) {
        tensor_scope temporaries = tensor_scope_begin();
        tensor_optim_zero_grad(adam);
        tensor_backward(tensor_mse_loss(tensor_module_forward(net, x), y));
        tensor_optim_step(adam);
        tensor_scope_end(temporaries);
    }
    return tensor_error() == NULL;
}

static long resident_peak(void) {
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? usage.ru_maxrss : -1;
}

TEST memory_is_flat_over_a_million_steps(void) {
    if (!allocator_caches()) SKIPm("nothing is cached under AddressSanitizer");
    /* The batch is large enough for its temporaries to come from the shared cache. */
    tensor_t *x = tensor_randn(TENSOR_DIMS(600, 2), TENSOR_FLOAT32);
    tensor_t *y = tensor_linear(x, floats("[[2, -3]]"), floats("[1]"));
    tensor_module *net = tensor_nn_linear(2, 1, true);
    tensor_optim *adam = tensor_optim_adam(tensor_module_parameters(net), 1e-4);
    ASSERT(train(net, adam, x, y, 3));
    tensor_memory before = tensor_memory_stats(TENSOR_CPU);
    long allocations = system_allocations(), resident = resident_peak();

    ASSERT(train(net, adam, x, y, 1000000));
    tensor_memory after = tensor_memory_stats(TENSOR_CPU);
    ASSERT_EQ(allocations, system_allocations());
    ASSERT_EQ(before.live_objects, after.live_objects);
    ASSERT_EQ(before.live_bytes, after.live_bytes);
    ASSERT_EQ(before.peak_bytes, after.peak_bytes);
    ASSERT_EQ(before.cached_bytes, after.cached_bytes);
    /* A byte a step would add more than a tenth. */
    ASSERT(resident > 0 && resident_peak() < resident + resident / 10);
    ASSERT_CLOSE("[[2, -3]]", TENSOR_FLOAT32, tensor_module_get(net, "weight"), 1e-3);
    PASS();
}

TEST the_first_size_of_a_class_is_not_rounded_and_the_others_share(void) {
    if (!allocator_caches()) SKIPm("nothing is cached under AddressSanitizer");
    const int64_t size = (40 << 20) + 4096;
    tensor_shutdown();
    tensor_release(tensor_empty(TENSOR_DIMS(size), TENSOR_UINT8));
    ASSERT_LTE(tensor_memory_stats(TENSOR_CPU).cached_bytes, (size_t)size + 4096);
    long before = system_allocations();
    for (int64_t more = 0; more < 1 << 20; more += 10000)
        tensor_release(tensor_empty(TENSOR_DIMS(size + more), TENSOR_UINT8));
    ASSERT_EQ(before + 1, system_allocations());
    PASS();
}

TEST many_small_blocks_are_reused_and_counted(void) {
    if (!allocator_caches()) SKIPm("nothing is cached under AddressSanitizer");
    long allocations = 0;
    size_t cached = 0;
    for (int round = 0; round < 3; round++) {
        tensor_scope scope = tensor_scope_begin();
        tensor_t *one = tensor_requires_grad_(floats("[1]"), true), *sum = one;
        for (int i = 1; i < 5000; i++)
            sum = tensor_add(sum, one);
        ASSERT(tensor_backward(sum));
        ASSERT_TENSOR("[5000]", TENSOR_FLOAT32, tensor_grad(one));
        tensor_scope_end(scope);
        ASSERT(round == 0 || allocations == system_allocations());
        ASSERT(round == 0 || cached == tensor_memory_stats(TENSOR_CPU).cached_bytes);
        allocations = system_allocations();
        cached = tensor_memory_stats(TENSOR_CPU).cached_bytes;
    }
    tensor_set_cache_limit(100000);
    ASSERT_LTE(tensor_memory_stats(TENSOR_CPU).cached_bytes, 100000);
    PASS();
}

SUITE(cache) {
    isolate_tests();
    RUN_TEST(memory_is_flat_over_a_million_steps);
    RUN_TEST(many_small_blocks_are_reused_and_counted);
    RUN_TEST(the_first_size_of_a_class_is_not_rounded_and_the_others_share);
}

TEST_PROGRAM(cache)
