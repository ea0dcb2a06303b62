/* Whole training loops: their losses, their use of memory, and running out of it. */
#include "support.h"

/* NaN if anything failed. */
static double train_step(tensor_module *net, tensor_optim *optimizer, const tensor_t *x, const tensor_t *y) {
    tensor_scope temporaries = tensor_scope_begin();
    tensor_t *loss = tensor_cross_entropy(tensor_module_forward(net, x), y);
    bool stepped = tensor_optim_zero_grad(optimizer) && tensor_backward(loss) &&
                   tensor_clip_grad_norm_(tensor_module_parameters(net), 100) && tensor_optim_step(optimizer);
    double value = stepped ? tensor_item(loss) : NAN;
    tensor_scope_end(temporaries);
    return value;
}

TEST follows_pytorchs_loss_from_the_same_seed(void) {
    tensor_module *first = tensor_nn_linear(4, 8, true);
    tensor_module *net = tensor_nn_sequential(TENSOR_MODULES(first, tensor_nn_batch_norm1d(8, NULL),
                                                             tensor_nn_relu(), tensor_nn_linear(8, 3, true)));
    tensor_t *x = tensor_randn(TENSOR_DIMS(16, 4), TENSOR_FLOAT32);
    tensor_t *y = tensor_randint(0, 3, TENSOR_DIMS(16), TENSOR_INT64);
    tensor_optim *sgd = tensor_optim_sgd(tensor_module_parameters(net), 0.1);
    ASSERT(tensor_optim_set(sgd, TENSOR_MOMENTUM, 0.9));
    double loss = 0;
    for (int step = 0; step < 20; step++)
        loss = train_step(net, sgd, x, y);
    ASSERT(fabs(loss - 0.460345) < 1e-4);
    PASS();
}

static tensor_module *text_model(int64_t hidden) {
    tensor_lstm_options options = {.num_layers = 2, .dropout = 0.1, .bidirectional = true};
    return tensor_nn_sequential(
        TENSOR_MODULES(tensor_nn_embedding(10, 8, NULL), tensor_nn_lstm(8, hidden, &options),
                       tensor_nn_batch_norm1d(2 * hidden, NULL), tensor_nn_linear(2 * hidden, 10, true)));
}

TEST a_steady_loop_never_calls_the_system_allocator(void) {
    tensor_module *net = text_model(64);
    tensor_optim *adam = tensor_optim_adam(tensor_module_parameters(net), 0.01);
    tensor_t *x = tensor_randint(0, 10, TENSOR_DIMS(40), TENSOR_INT64);
    for (int step = 0; step < 3; step++)
        ASSERT(isfinite(train_step(net, adam, x, x)));
    if (tensor_memory_stats(TENSOR_CPU).cached_bytes == 0) SKIPm("nothing is cached under AddressSanitizer");
    long allocations = system_allocations();
    size_t objects = tensor_memory_stats(TENSOR_CPU).live_objects;
    for (int step = 0; step < 20; step++)
        ASSERT(isfinite(train_step(net, adam, x, x)));
    ASSERT_EQ(allocations, system_allocations());
    ASSERT_EQ(objects, tensor_memory_stats(TENSOR_CPU).live_objects);
    PASS();
}

TEST any_allocation_may_fail(void) {
    tensor_t *x = int64s("[1, 2]");
    size_t objects = tensor_memory_stats(TENSOR_CPU).live_objects;
    for (long allowed = 0;; allowed++) {
        tensor_scope scope = tensor_scope_begin();
        fail_allocation(allowed);
        tensor_module *net = tensor_module_half(text_model(2));
        double loss = train_step(net, tensor_optim_adamw(tensor_module_parameters(net), 0.01), x, x);
        fail_allocation(-1);
        tensor_scope_end(scope);
        ASSERT_EQ(objects, tensor_memory_stats(TENSOR_CPU).live_objects);
        if (isfinite(loss)) break;
        ASSERT(error_matches(TENSOR_ERROR_MEMORY, "memory"));
    }
    ASSERT_EQ(NULL, tensor_error());
    PASS();
}

SUITE(training) {
    isolate_tests();
    RUN_TEST(follows_pytorchs_loss_from_the_same_seed);
    RUN_TEST(a_steady_loop_never_calls_the_system_allocator);
    RUN_TEST(any_allocation_may_fail);
}

TEST_PROGRAM(training)
