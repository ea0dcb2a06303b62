/* Loading a state into a module. */
#include "names.h"

static tensor_module *small_net(void) {
    return tensor_nn_sequential(
        TENSOR_MODULES(tensor_nn_linear(2, 3, true), tensor_nn_batch_norm1d(3, NULL)));
}

TEST loads_a_state_in_place_and_casts_it(void) {
    tensor_module *source = tensor_module_double(small_net()), *net = small_net();
    tensor_t *weight = tensor_module_get(net, "0.weight");
    tensor_t *earlier = tensor_dict_get(tensor_module_state_dict(net), "0.weight");
    tensor_t *stale_loss = tensor_sum(tensor_square(weight));
    ASSERT_FALSE(tensor_requires_grad(earlier));
    ASSERT(tensor_module_load_state_dict(net, tensor_module_state_dict(source), true));
    ASSERT_MATCH(tensor_float(tensor_module_get(source, "0.weight")), weight, 0);
    ASSERT_MATCH(weight, earlier, 0);
    ASSERT(tensor_is_leaf(weight) && tensor_requires_grad(weight) && tensor_is_grad_enabled());
    ASSERT_FAILS(tensor_backward(stale_loss), TENSOR_ERROR_AUTOGRAD, "tensor_module_load_state_dict");
    PASS();
}

TEST loads_its_own_state_with_names_exchanged(void) {
    tensor_module *norm = tensor_nn_batch_norm1d(1, NULL);
    tensor_dict *state = tensor_dict_new();
    tensor_dict_set(state, "weight", tensor_module_get(norm, "bias"));
    tensor_dict_set(state, "bias", tensor_module_get(norm, "weight"));
    ASSERT(tensor_module_load_state_dict(norm, state, false));
    ASSERT_TENSOR("[0]", TENSOR_FLOAT32, tensor_module_get(norm, "weight"));
    ASSERT_TENSOR("[1]", TENSOR_FLOAT32, tensor_module_get(norm, "bias"));
    PASS();
}

TEST a_failed_load_names_every_key_and_changes_nothing(void) {
    tensor_module *net = small_net();
    tensor_t *before = tensor_clone(tensor_module_get(net, "0.weight"));
    tensor_dict *state = tensor_module_state_dict(small_net());
    ASSERT(tensor_dict_remove(state, "0.bias") && tensor_dict_remove(state, "1.bias"));
    ASSERT(tensor_dict_set(state, "extra", before) && tensor_dict_set(state, "1.running_var", before));
    ASSERT_FAILS(tensor_module_load_state_dict(net, state, true), TENSOR_ERROR_SHAPE,
                 "2 missing: \"0.bias\", \"1.bias\"; 1 unexpected: \"extra\"; "
                 "1 misshapen: \"1.running_var\" is [3, 2] but the module's is [3]");
    ASSERT_FAILS(tensor_module_load_state_dict(net, state, false), TENSOR_ERROR_SHAPE, "module. 1 misshapen");
    for (int i = 0; i < 500; i++) {
        char name[32];
        snprintf(name, sizeof name, "extra.%d", i);
        tensor_dict_set(state, name, before);
    }
    ASSERT_FAILS(tensor_module_load_state_dict(net, state, true), TENSOR_ERROR_SHAPE,
                 "...; 1 misshapen: \"1.running_var");
    ASSERT_MATCH(before, tensor_module_get(net, "0.weight"), 0);
    ASSERT(tensor_dict_remove(state, "1.running_var") && tensor_module_load_state_dict(net, state, false));
    ASSERT_MATCH(tensor_dict_get(state, "0.weight"), tensor_module_get(net, "0.weight"), 0);
    PASS();
}

TEST a_load_without_memory_changes_nothing(void) {
    tensor_module *net = small_net();
    tensor_t *weight = tensor_module_get(net, "0.weight"), *before = tensor_clone(weight);
    tensor_dict *state = tensor_module_state_dict(tensor_module_half(small_net()));
    for (long allowed = 0;; allowed++) {
        fail_allocation(allowed);
        bool loaded = tensor_module_load_state_dict(net, state, true);
        fail_allocation(-1);
        if (loaded) break;
        ASSERT(error_matches(TENSOR_ERROR_MEMORY, "tensor_module_load_state_dict"));
        ASSERT_MATCH(before, weight, 0);
    }
    ASSERT_MATCH(tensor_float(tensor_dict_get(state, "0.weight")), weight, 0);
    PASS();
}

static const tensor_load_state_dict_options assign = {.assign = true};

TEST a_program_gets_every_incompatible_key(void) {
    tensor_module *net = small_net();
    tensor_dict *state = tensor_module_state_dict(small_net());
    ASSERT(tensor_dict_remove(state, "0.bias") && tensor_dict_set(state, "1.bias", floats("[1]")));
    for (int i = 0; i < 500; i++) {
        char name[32];
        snprintf(name, sizeof name, "extra.%d", i);
        tensor_dict_set(state, name, floats("1"));
    }
    ASSERT_FAILS(tensor_module_load_state_dict(net, state, true), TENSOR_ERROR_SHAPE,
                 "tensor_module_incompatible_keys lists all");
    tensor_incompatible_keys keys = tensor_module_incompatible_keys(net, state);
    ASSERT_STR_EQ("0.bias", names_of(keys.missing));
    ASSERT(tensor_is_same(tensor_module_get(net, "0.bias"), tensor_dict_get(keys.missing, "0.bias")));
    ASSERT_STR_EQ("1.bias", names_of(keys.misshapen));
    ASSERT_SHAPE(tensor_dict_get(keys.misshapen, "1.bias"), 1);
    ASSERT_EQ(500, tensor_dict_count(keys.unexpected));
    keys = tensor_module_incompatible_keys(net, NULL);
    ASSERT_FAILS(keys.missing || keys.unexpected || keys.misshapen, TENSOR_ERROR_ARGUMENT, "NULL");
    PASS();
}

TEST a_tied_tensor_needs_one_of_its_names(void) {
    tensor_module *first = tensor_nn_linear(1, 1, false), *second = tensor_nn_linear(1, 1, false);
    ASSERT(tensor_module_register_parameter(second, "weight", tensor_module_get(first, "weight")));
    tensor_module *net = tensor_nn_sequential(TENSOR_MODULES(first, second));
    tensor_dict *state = tensor_dict_new();
    ASSERT_FAILS(tensor_module_load_state_dict(net, state, true), TENSOR_ERROR_ARGUMENT, "2 missing");
    ASSERT(tensor_dict_set(state, "1.weight", floats("[[7]]")) &&
           tensor_module_load_state_dict(net, state, true));
    ASSERT_TENSOR("[[7]]", TENSOR_FLOAT32, tensor_module_get(first, "weight"));
    ASSERT(tensor_dict_set(state, "1.weight", doubles("[[8]]")));
    ASSERT(tensor_module_load_state_dict_with(net, state, true, &assign));
    ASSERT_TENSOR("[[8]]", TENSOR_FLOAT64, tensor_module_get(first, "weight"));
    PASS();
}

TEST old_checkpoints_of_a_batch_norm_load(void) {
    tensor_module *net = small_net();
    tensor_dict *state = tensor_module_state_dict(small_net());
    ASSERT(tensor_dict_set(state, "1.num_batches_tracked", floats("[5]")));
    ASSERT(tensor_module_load_state_dict(net, state, true));
    ASSERT(tensor_dict_remove(state, "1.num_batches_tracked") &&
           tensor_module_load_state_dict(net, state, true));
    ASSERT_TENSOR("5", TENSOR_INT64, tensor_module_get(net, "1.num_batches_tracked"));
    PASS();
}

TEST assigning_shares_the_state_and_training_goes_on(void) {
    tensor_module *net = tensor_nn_linear(2, 1, false);
    tensor_t *weight = tensor_module_get(net, "weight"), *given = doubles("[[1, 2]]");
    tensor_optim *sgd = tensor_optim_sgd(tensor_module_parameters(net), 1);
    tensor_dict *state = tensor_dict_new();
    ASSERT(tensor_dict_set(state, "weight", given) && tensor_backward(tensor_sum(weight)));
    ASSERT(tensor_module_load_state_dict_with(net, state, true, &assign));
    ASSERT_EQ(tensor_data_ptr(given), tensor_data_ptr(weight));
    ASSERT(tensor_requires_grad(weight) && !tensor_requires_grad(given) &&
           tensor_grad(weight) == TENSOR_NONE);
    ASSERT(tensor_backward(tensor_module_forward(net, doubles("[3, 5]"))) && tensor_optim_step(sgd));
    ASSERT_TENSOR("[[-2, -3]]", TENSOR_FLOAT64, weight);
    PASS();
}

TEST a_failed_assignment_changes_nothing(void) {
    tensor_module *net = small_net();
    tensor_t *weight = tensor_module_get(net, "0.weight");
    const void *before = tensor_data_ptr(weight);
    tensor_dict *state = tensor_module_state_dict(small_net());
    ASSERT(tensor_dict_set(state, "1.bias", int64s("[1, 2, 3]")));
    ASSERT_FAILS(tensor_module_load_state_dict_with(net, state, true, &assign), TENSOR_ERROR_DTYPE,
                 "\"1.bias\" must be floating, but is int64");
    ASSERT(tensor_dict_set(state, "1.bias", floats("[1, 2, 3]")));
    for (long allowed = 0;; allowed++) {
        ASSERT_EQ(before, tensor_data_ptr(weight));
        fail_allocation(allowed);
        bool loaded = tensor_module_load_state_dict_with(net, state, true, &assign);
        fail_allocation(-1);
        if (loaded) break;
        ASSERT(error_matches(TENSOR_ERROR_MEMORY, "memory"));
    }
    ASSERT_TENSOR("[1, 2, 3]", TENSOR_FLOAT32, tensor_module_get(net, "1.bias"));
    PASS();
}

SUITE(module_state) {
    isolate_tests();
    RUN_TEST(loads_a_state_in_place_and_casts_it);
    RUN_TEST(loads_its_own_state_with_names_exchanged);
    RUN_TEST(a_failed_load_names_every_key_and_changes_nothing);
    RUN_TEST(a_load_without_memory_changes_nothing);
    RUN_TEST(a_program_gets_every_incompatible_key);
    RUN_TEST(a_tied_tensor_needs_one_of_its_names);
    RUN_TEST(old_checkpoints_of_a_batch_norm_load);
    RUN_TEST(assigning_shares_the_state_and_training_goes_on);
    RUN_TEST(a_failed_assignment_changes_nothing);
}

TEST_PROGRAM(module_state)
