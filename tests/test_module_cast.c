/* Casting a module: what changes, what follows, and what happens when it fails. */
#include "support.h"

/* Has a shared child, a tied weight, and buffers of every kind. */
static tensor_module *tangled_net(void) {
    tensor_module *shared = tensor_nn_linear(3, 3, true), *tied = tensor_nn_linear(3, 3, false);
    tensor_module_register_parameter(tied, "weight", tensor_module_get(shared, "weight"));
    tensor_module *inner = tensor_nn_sequential(TENSOR_MODULES(tensor_nn_batch_norm1d(3, NULL), shared));
    tensor_module *net = tensor_nn_sequential(TENSOR_MODULES(shared, inner, tied));
    tensor_module_register_buffer(net, "mask", bools("[True, False]"), true);
    tensor_module_register_buffer(net, "steps", int64s("4097"), true);
    tensor_module_register_buffer(net, "scratch", doubles("[0.1]"), false);
    return net;
}

static tensor_t *loss_of(tensor_module *net, tensor_dtype dtype) {
    tensor_t *input = tensor_literal("[[1, 2, -1], [0, -3, 1], [2, 2, 2]]", dtype);
    return tensor_mse_loss(tensor_module_forward(net, input), input);
}

static bool floats_have_dtype(const tensor_dict *tensors, tensor_dtype dtype) {
    bool have = tensor_dict_count(tensors) > 0;
    for (int64_t i = 0; i < tensor_dict_count(tensors); i++) {
        tensor_t *t = tensor_dict_get(tensors, tensor_dict_name(tensors, i)), *grad = tensor_grad(t);
        have &= !tensor_is_floating_point(t) || tensor_dtype_of(t) == dtype;
        have &= grad == TENSOR_NONE || tensor_dtype_of(grad) == dtype;
    }
    return have;
}

static bool module_has_dtype(const tensor_module *net, tensor_dtype dtype) {
    return floats_have_dtype(tensor_module_parameters(net), dtype) &&
           floats_have_dtype(tensor_module_buffers(net), dtype);
}

TEST reaches_every_float_and_nothing_else(void) {
    tensor_module *(*const casts[])(tensor_module *) = {tensor_module_half, tensor_module_bfloat16,
                                                        tensor_module_float, tensor_module_double};
    const tensor_dtype dtypes[] = {TENSOR_FLOAT16, TENSOR_BFLOAT16, TENSOR_FLOAT32, TENSOR_FLOAT64};
    for (int i = 0; i < COUNT_OF(casts); i++) {
        tensor_module *net = tangled_net();
        ASSERT(tensor_backward(loss_of(net, TENSOR_FLOAT32)));
        ASSERT_EQ(net, casts[i](net));
        ASSERT(module_has_dtype(net, dtypes[i]));
        ASSERT_TENSOR("[0.1]", dtypes[i], tensor_module_get(net, "scratch"));
        ASSERT_TENSOR("[True, False]", TENSOR_BOOL, tensor_module_get(net, "mask"));
        ASSERT_TENSOR("4097", TENSOR_INT64, tensor_module_get(net, "steps"));
        ASSERT_TENSOR("1", TENSOR_INT64, tensor_module_get(net, "1.0.num_batches_tracked"));
        ASSERT(tensor_backward(loss_of(net, dtypes[i])) && module_has_dtype(net, dtypes[i]));
    }
    PASS();
}

TEST handles_gradients_and_ties_follow(void) {
    tensor_module *net = tangled_net();
    ASSERT(tensor_backward(loss_of(net, TENSOR_FLOAT32)));
    tensor_t *weight = tensor_module_get(net, "0.weight"), *grad = tensor_grad(weight);
    tensor_t *frozen = tensor_requires_grad_(tensor_module_get(net, "0.bias"), false);
    tensor_t *expected = tensor_half(tensor_detach(weight)), *expected_grad = tensor_half(grad);
    ASSERT(tensor_module_half(net));
    ASSERT_MATCH(expected, weight, 0);
    ASSERT_MATCH(expected_grad, grad, 0);
    ASSERT(tensor_is_same(grad, tensor_grad(weight)));
    ASSERT(tensor_is_same(weight, tensor_module_get(net, "2.weight")));
    ASSERT(tensor_is_same(weight, tensor_module_get(net, "1.1.weight")));
    ASSERT(tensor_is_leaf(weight) && tensor_requires_grad(weight) && !tensor_requires_grad(frozen));
    PASS();
}

TEST views_and_states_keep_the_old_data(void) {
    tensor_module *linear = tensor_nn_linear(2, 2, false);
    tensor_t *weight = tensor_module_get(linear, "weight"), *before = tensor_clone(tensor_detach(weight));
    tensor_t *view = tensor_T(weight);
    tensor_dict *state = tensor_module_state_dict(linear);
    ASSERT(tensor_module_bfloat16(linear) && tensor_zero_(tensor_detach(weight)));
    ASSERT_MATCH(tensor_T(before), view, 0);
    ASSERT_MATCH(before, tensor_dict_get(state, "weight"), 0);
    PASS();
}

TEST a_graph_from_before_gives_gradients_of_the_new_dtype(void) {
    tensor_module *net = tensor_module_new("Net", NULL, NULL, NULL);
    tensor_t *weight = floats("[1, 2]");
    ASSERT(tensor_module_register_parameter(net, "weight", weight));
    tensor_t *loss = tensor_add(tensor_sum(tensor_mul(weight, weight)), tensor_select(weight, 0, 1));
    ASSERT(tensor_module_half(net) && tensor_backward(loss));
    ASSERT_TENSOR("[2, 5]", TENSOR_FLOAT16, tensor_grad(weight));
    PASS();
}

TEST a_parameter_that_was_a_view_stands_alone(void) {
    tensor_module *net = tensor_module_new("Net", NULL, NULL, NULL);
    tensor_t *whole = floats("[[1, 2], [3, 4]]"), *column = tensor_select(whole, 1, 1);
    ASSERT(tensor_module_register_parameter(net, "column", column) && tensor_module_double(net));
    ASSERT(tensor_zero_(whole) && tensor_backward(tensor_sum(tensor_square(column))));
    ASSERT_TENSOR("[4, 8]", TENSOR_FLOAT64, tensor_grad(column));
    PASS();
}

TEST frees_the_old_data_and_copies_nothing_needlessly(void) {
    size_t others = tensor_memory_stats(TENSOR_CPU).live_bytes;
    tensor_module *linear = tensor_nn_linear(64, 64, false);
    void *data = tensor_data_ptr(tensor_module_get(linear, "weight"));
    ASSERT(tensor_module_float(linear) && tensor_module_cpu(linear) &&
           tensor_module_to(linear, TENSOR_DEFAULT));
    ASSERT_EQ(data, tensor_data_ptr(tensor_module_get(linear, "weight")));
    ASSERT(tensor_module_half(linear));
    ASSERT_EQ((size_t)64 * 64 * 2, tensor_memory_stats(TENSOR_CPU).live_bytes - others);
    PASS();
}

TEST refuses_what_a_module_cannot_become(void) {
    tensor_module *net = tensor_module_float(tangled_net());
    ASSERT_FAILS(tensor_module_to(net, TENSOR_INT32), TENSOR_ERROR_DTYPE, "floating dtype, not to int32");
    ASSERT_FAILS(tensor_module_to(net, TENSOR_FLOAT16 | TENSOR_REQUIRES_GRAD), TENSOR_ERROR_ARGUMENT,
                 "no flags");
    ASSERT_FAILS(tensor_module_to(net, TENSOR_FLOAT16 | TENSOR_CUDA), TENSOR_ERROR_DEVICE, "cuda");
    ASSERT_FALSE(tensor_module_to(net, TENSOR_FLOAT16 | TENSOR_FLOAT64));
    tensor_clear_error();
    ASSERT(module_has_dtype(net, TENSOR_FLOAT32));
    PASS();
}

TEST changes_nothing_when_memory_runs_out(void) {
    tensor_module *net = tensor_module_float(tangled_net());
    ASSERT(tensor_backward(loss_of(net, TENSOR_FLOAT32)));
    for (long allowed = 0;; allowed++) {
        fail_allocation(allowed);
        bool is_cast = tensor_module_half(net);
        fail_allocation(-1);
        if (is_cast) break;
        ASSERT(error_matches(TENSOR_ERROR_MEMORY, "tensor_module_half"));
        ASSERT(module_has_dtype(net, TENSOR_FLOAT32));
    }
    ASSERT(module_has_dtype(net, TENSOR_FLOAT16));
    PASS();
}

/* With a constant gradient, each step of Adam moves a parameter by the learning rate. The square of this one
 * is 0 in float16, so that holds only if the state is wider, and only if it survives each cast. */
TEST an_optimizer_follows_with_wide_state(void) {
    tensor_module *net = tensor_module_new("Net", NULL, NULL, NULL);
    tensor_t *weight = floats("[8]");
    ASSERT(tensor_module_register_parameter(net, "weight", weight));
    tensor_optim *adam = tensor_optim_adam(tensor_module_parameters(net), 1);
    ASSERT(tensor_optim_set(adam, TENSOR_EPS, 0) && tensor_set_grad(weight, floats("[6.103515625e-05]")));
    const tensor_dtype dtypes[] = {TENSOR_FLOAT32, TENSOR_FLOAT16, TENSOR_FLOAT64, TENSOR_BFLOAT16,
                                   TENSOR_FLOAT32};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        ASSERT(tensor_module_to(net, dtypes[i]) && tensor_optim_step(adam));
        ASSERT_MATCH(tensor_full(TENSOR_DIMS(1), 7 - i, dtypes[i]), weight, 1e-5);
    }
    PASS();
}

TEST float32_layers_take_each_others_results_under_autocast(void) {
    tensor_module *net = tensor_nn_sequential(
        TENSOR_MODULES(tensor_nn_linear(2, 2, true), tensor_nn_conv1d(1, 1, TENSOR_DIMS(1), NULL),
                       tensor_nn_conv_transpose1d(1, 1, TENSOR_DIMS(1), NULL), tensor_nn_linear(2, 2, true)));
    tensor_t *x = floats("[[1, 2]]");
    tensor_set_autocast(TENSOR_FLOAT16);
    tensor_t *y = tensor_module_forward(net, x);
    tensor_set_autocast(TENSOR_DEFAULT);
    ASSERT_MATCH(tensor_half(tensor_module_forward(net, x)), y, 5e-3);
    PASS();
}

SUITE(module_cast) {
    isolate_tests();
    RUN_TEST(reaches_every_float_and_nothing_else);
    RUN_TEST(handles_gradients_and_ties_follow);
    RUN_TEST(views_and_states_keep_the_old_data);
    RUN_TEST(a_graph_from_before_gives_gradients_of_the_new_dtype);
    RUN_TEST(a_parameter_that_was_a_view_stands_alone);
    RUN_TEST(frees_the_old_data_and_copies_nothing_needlessly);
    RUN_TEST(refuses_what_a_module_cannot_become);
    RUN_TEST(changes_nothing_when_memory_runs_out);
    RUN_TEST(an_optimizer_follows_with_wide_state);
    RUN_TEST(float32_layers_take_each_others_results_under_autocast);
}

TEST_PROGRAM(module_cast)
