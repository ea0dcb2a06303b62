/* Modules: members, listings, forwards and state dicts. */
#include "support.h"

#include <pthread.h>

/* The names of a dictionary, between spaces. */
static const char *names(const tensor_dict *dict) {
    static char text[512];
    size_t used = 0;
    text[0] = '\0';
    for (int64_t i = 0; i < tensor_dict_count(dict); i++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%s", i ? " " : "",
                                 tensor_dict_name(dict, i));
    return text;
}

static tensor_module *container(void) {
    return tensor_module_new("Net", NULL, NULL, NULL);
}

static tensor_module *small_net(void) {
    return tensor_nn_sequential(
        TENSOR_MODULES(tensor_nn_linear(2, 3, true), tensor_nn_batch_norm1d(3, NULL)));
}

TEST lists_members_in_pytorchs_order(void) {
    tensor_module *net = container();
    ASSERT(tensor_module_add_module(net, "body", small_net()));
    ASSERT(tensor_module_register_buffer(net, "cache", floats("0"), false));
    ASSERT(tensor_module_register_buffer(net, "mask", bools("[True]"), true));
    ASSERT(tensor_module_register_parameter(net, "gain", floats("1")));
    ASSERT(tensor_module_register_parameter(net, "absent", TENSOR_NONE));
    ASSERT_STR_EQ("gain body.0.weight body.0.bias body.1.weight body.1.bias",
                  names(tensor_module_parameters(net)));
    ASSERT_STR_EQ("cache mask body.1.running_mean body.1.running_var body.1.num_batches_tracked",
                  names(tensor_module_buffers(net)));
    ASSERT_STR_EQ("gain mask body.0.weight body.0.bias body.1.weight body.1.bias body.1.running_mean "
                  "body.1.running_var body.1.num_batches_tracked",
                  names(tensor_module_state_dict(net)));
    ASSERT(tensor_requires_grad(tensor_module_get(net, "gain")));
    ASSERT_EQ(TENSOR_NONE, tensor_module_get(net, "absent"));
    ASSERT_STR_EQ("BatchNorm1d", tensor_module_type_name(tensor_module_get_submodule(net, "body.1")));
    ASSERT(tensor_is_same(net, tensor_module_get_submodule(net, "")));
    PASS();
}

TEST lists_what_is_shared_once_except_in_the_state(void) {
    tensor_module *first = tensor_nn_linear(2, 2, false), *second = tensor_nn_linear(2, 2, true);
    ASSERT(tensor_module_register_parameter(second, "weight", tensor_module_get(first, "weight")));
    tensor_module *net = tensor_nn_sequential(TENSOR_MODULES(first, second, first));
    ASSERT_STR_EQ("0.weight 1.bias", names(tensor_module_parameters(net)));
    ASSERT_STR_EQ("0.weight 1.weight 1.bias 2.weight", names(tensor_module_state_dict(net)));
    PASS();
}

TEST refuses_bad_members_and_paths(void) {
    tensor_module *net = small_net(), *linear = tensor_module_get_submodule(net, "0");
    tensor_t *t = floats("1");
    ASSERT_FAILS(tensor_module_register_parameter(net, "a.b", t), TENSOR_ERROR_ARGUMENT, "has a dot");
    ASSERT_FAILS(tensor_module_register_parameter(net, "", t), TENSOR_ERROR_ARGUMENT, "empty");
    ASSERT_FALSE(tensor_requires_grad(t));
    ASSERT_FAILS(tensor_module_register_parameter(net, "a", int64s("1")), TENSOR_ERROR_DTYPE,
                 "register_buffer");
    ASSERT_FAILS(tensor_module_register_parameter(net, "a", tensor_exp(variable("1"))), TENSOR_ERROR_AUTOGRAD,
                 "tensor_exp made");
    ASSERT_FAILS(tensor_module_register_buffer(linear, "bias", t, true), TENSOR_ERROR_ARGUMENT,
                 "already a parameter");
    ASSERT_FAILS(tensor_module_get(net, "0.wieght"), TENSOR_ERROR_INDEX,
                 "no \"wieght\"; it has weight, bias");
    ASSERT_FAILS(tensor_module_get(net, "0"), TENSOR_ERROR_ARGUMENT, "tensor_module_get_submodule");
    ASSERT_FAILS(tensor_module_get(net, "0.bias.x"), TENSOR_ERROR_ARGUMENT, "\"0.bias\" is a parameter");
    ASSERT_FAILS(tensor_module_forward(container(), t), TENSOR_ERROR_ARGUMENT, "no forward");
    ASSERT_FAILS(tensor_nn_sequential(TENSOR_MODULES(net, tensor_nn_linear(-1, 2, true))), TENSOR_ERROR_SHAPE,
                 "tensor_nn_linear");
    PASS();
}

TEST refuses_cycles_and_endless_depth(void) {
    tensor_module *net = small_net(), *outer = tensor_nn_sequential(TENSOR_MODULES(net));
    ASSERT_FAILS(tensor_module_add_module(net, "self", net), TENSOR_ERROR_ARGUMENT, "cycle");
    ASSERT_FAILS(tensor_module_add_module(tensor_module_get_submodule(net, "0"), "up", outer),
                 TENSOR_ERROR_ARGUMENT, "cycle");
    tensor_module *top = tensor_nn_sequential(TENSOR_MODULES(tensor_nn_relu())), *last = top;
    for (int depth = 0; depth < 5000; depth++) {
        tensor_module *next = tensor_nn_sequential(TENSOR_MODULES(tensor_nn_relu()));
        ASSERT(tensor_module_add_module(last, "next", next));
        last = next;
    }
    ASSERT_FAILS(tensor_module_parameters(top), TENSOR_ERROR_ARGUMENT, "256 deep");
    ASSERT_FAILS(tensor_module_forward(top, floats("1")), TENSOR_ERROR_ARGUMENT, "256 deep");
    PASS();
}

static tensor_t *residual(tensor_module *self, const tensor_t *input, void *user) {
    ++*(int *)user;
    return tensor_add(input, tensor_module_forward(tensor_module_get_submodule(self, "inner"), input));
}

static void mark_destroyed(void *user) {
    *(int *)user = -1;
}

TEST runs_a_custom_forward(void) {
    int calls = 0;
    tensor_module *block = tensor_module_new("Residual", residual, &calls, mark_destroyed);
    ASSERT(tensor_module_add_module(block, "inner", tensor_nn_relu()));
    ASSERT_TENSOR("[-1, 4]", TENSOR_FLOAT32, tensor_module_forward(block, floats("[-1, 2]")));
    ASSERT(calls == 1 && tensor_module_user(block) == &calls);
    ASSERT_EQ(NULL, tensor_module_user(tensor_nn_dropout(0.5)));
    tensor_release(block);
    ASSERT_EQ(-1, calls);
    PASS();
}

static tensor_t *fail_silently(tensor_module *self, const tensor_t *input, void *user) {
    (void)self, (void)input, (void)user;
    return NULL;
}

TEST an_error_names_its_layer(void) {
    int calls = 0;
    tensor_module *block = tensor_module_new("Residual", residual, &calls, NULL);
    ASSERT(tensor_module_add_module(block, "inner", small_net()));
    tensor_module *net = tensor_nn_sequential(TENSOR_MODULES(tensor_nn_relu(), block));
    ASSERT_EQ(NULL, tensor_module_forward(net, doubles("[[1, 2]]")));
    const char *expected =
        "tensor_module_forward: the input is float64 but the layer is float32: cast the input "
        "with tensor_float, or the module with tensor_module_double "
        "(in Linear \"1.inner.0\" of Sequential)";
    ASSERT_STR_EQ(expected, tensor_error());
    ASSERT_EQ(NULL, tensor_module_forward(net, floats("[[1, 2, 3]]")));
    ASSERT_STR_EQ(expected, tensor_error());
    tensor_clear_error();
    ASSERT_FAILS(tensor_module_forward(tensor_module_new("Mute", fail_silently, NULL, NULL), floats("1")),
                 TENSOR_ERROR_USER, "(in Mute)");
    PASS();
}

TEST modes_reach_every_child(void) {
    tensor_module *net = small_net(), *norm = tensor_module_get_submodule(net, "1");
    tensor_t *bias = tensor_module_get(norm, "bias");
    ASSERT(tensor_module_is_training(norm));
    ASSERT_EQ(net, tensor_module_eval(net));
    ASSERT_FALSE(tensor_module_is_training(norm));
    ASSERT(tensor_module_is_training(tensor_module_train(net, true)) && tensor_module_is_training(norm));
    ASSERT(tensor_backward(tensor_sum(bias)) && tensor_module_zero_grad(net));
    ASSERT_EQ(TENSOR_NONE, tensor_grad(bias));
    ASSERT_EQ(net, tensor_module_requires_grad_(net, false));
    ASSERT_FALSE(tensor_requires_grad(bias));
    PASS();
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

typedef struct {
    tensor_module *net;
    const tensor_t *input, *expected;
    bool with_gradients, agrees;
} inference;

static void *infer(void *context) {
    inference *job = context;
    tensor_set_grad_enabled(job->with_gradients);
    for (int round = 0; round < 100; round++) {
        tensor_scope scope = tensor_scope_begin();
        job->agrees &= tensor_equal(job->expected, tensor_module_forward(job->net, job->input));
        tensor_scope_end(scope);
    }
    return NULL;
}

TEST threads_share_a_module_for_inference(void) {
    tensor_module *net = tensor_nn_sequential(
        TENSOR_MODULES(tensor_nn_embedding(9, 4, NULL), tensor_nn_lstm(4, 2, NULL), small_net()));
    tensor_t *input = int64s("[1, 8, 3, 3]"),
             *expected = tensor_module_forward(tensor_module_eval(net), input);
    pthread_t threads[4];
    inference jobs[4];
    for (int i = 0; i < 4; i++) {
        jobs[i] = (inference){net, input, expected, i % 2 == 0, true};
        ASSERT_EQ(0, pthread_create(&threads[i], NULL, infer, &jobs[i]));
    }
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    ASSERT(jobs[0].agrees && jobs[1].agrees && jobs[2].agrees && jobs[3].agrees);
    PASS();
}

SUITE(module) {
    isolate_tests();
    RUN_TEST(lists_members_in_pytorchs_order);
    RUN_TEST(lists_what_is_shared_once_except_in_the_state);
    RUN_TEST(refuses_bad_members_and_paths);
    RUN_TEST(refuses_cycles_and_endless_depth);
    RUN_TEST(runs_a_custom_forward);
    RUN_TEST(an_error_names_its_layer);
    RUN_TEST(modes_reach_every_child);
    RUN_TEST(loads_a_state_in_place_and_casts_it);
    RUN_TEST(loads_its_own_state_with_names_exchanged);
    RUN_TEST(a_failed_load_names_every_key_and_changes_nothing);
    RUN_TEST(a_load_without_memory_changes_nothing);
    RUN_TEST(threads_share_a_module_for_inference);
}

TEST_PROGRAM(module)
