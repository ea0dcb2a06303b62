/* Hooks around a module's forward. */
#include "support.h"

static tensor_t *add_one(tensor_module *m, const tensor_t *input, void *user) {
    (void)m, (void)user;
    return tensor_add(input, tensor_scalar(1));
}

static tensor_t *times_input(tensor_module *m, const tensor_t *input, const tensor_t *output, void *user) {
    (void)m, (void)user;
    return tensor_mul(output, input);
}

static tensor_t *keep_output(tensor_module *m, const tensor_t *input, const tensor_t *output, void *user) {
    (void)m, (void)input;
    *(tensor_t **)user = tensor_keep(tensor_ref(output));
    return TENSOR_NONE;
}

TEST hooks_replace_values_in_order_until_removed(void) {
    tensor_module *relu = tensor_nn_relu(), *net = tensor_nn_sequential(TENSOR_MODULES(relu));
    tensor_t *x = variable("[-3, 2]"), *seen = NULL;
    tensor_hook *before = tensor_module_register_forward_pre_hook(relu, add_one, NULL, NULL);
    tensor_hook *watcher = tensor_module_register_forward_hook(relu, keep_output, &seen, NULL);
    tensor_release(tensor_module_register_forward_hook(relu, times_input, NULL, NULL));
    tensor_t *y = tensor_module_forward(net, x);
    ASSERT_TENSOR("[0, 9]", TENSOR_FLOAT64, y);
    ASSERT_TENSOR("[0, 3]", TENSOR_FLOAT64, seen);
    tensor_release(seen);
    ASSERT(tensor_backward(tensor_sum(y)));
    ASSERT_TENSOR("[0, 6]", TENSOR_FLOAT64, tensor_grad(x));

    seen = NULL;
    ASSERT(tensor_hook_remove(before) && tensor_hook_remove(watcher) && tensor_hook_remove(watcher));
    ASSERT_TENSOR("[0, 4]", TENSOR_FLOAT64, tensor_module_forward(net, x));
    ASSERT_EQ(NULL, seen);
    PASS();
}

static tensor_t *keep_input(tensor_module *m, const tensor_t *input, void *user) {
    (void)m;
    *(tensor_t **)user = tensor_keep(tensor_ref(input));
    return TENSOR_NONE;
}

TEST a_kept_argument_outlives_the_callers_handle(void) {
    tensor_module *relu = tensor_nn_relu();
    tensor_t *x = tensor_keep(floats("[-3, 2]")), *seen = NULL;
    tensor_module_register_forward_pre_hook(relu, keep_input, &seen, NULL);
    ASSERT(tensor_module_forward(relu, x) && seen != x);
    tensor_release(x);
    ASSERT_TENSOR("[-3, 2]", TENSOR_FLOAT32, seen);
    tensor_release(seen);
    PASS();
}

static tensor_t *negate_once(tensor_module *m, const tensor_t *input, void *user) {
    (void)m;
    tensor_hook_remove(*(tensor_hook **)user);
    return tensor_neg(input);
}

TEST a_hook_may_remove_itself(void) {
    tensor_module *relu = tensor_nn_relu();
    tensor_hook *hook = tensor_module_register_forward_pre_hook(relu, negate_once, &hook, NULL);
    tensor_module_register_forward_pre_hook(relu, add_one, NULL, NULL);
    ASSERT_TENSOR("[3]", TENSOR_FLOAT32, tensor_module_forward(relu, floats("[-2]")));
    ASSERT_TENSOR("[0]", TENSOR_FLOAT32, tensor_module_forward(relu, floats("[-2]")));
    PASS();
}

TEST a_hook_ends_with_its_module(void) {
    int destroyed = 0;
    tensor_module *relu = tensor_nn_relu();
    tensor_hook *hook = tensor_module_register_forward_pre_hook(relu, add_one, &destroyed, count_call);
    tensor_release(tensor_module_register_forward_hook(relu, times_input, &destroyed, count_call));
    ASSERT_FAILS(tensor_module_register_forward_hook(relu, NULL, &destroyed, count_call),
                 TENSOR_ERROR_ARGUMENT, "hook is NULL");
    ASSERT_EQ(0, destroyed);
    tensor_release(relu);
    ASSERT_EQ(1, destroyed);
    ASSERT(tensor_hook_remove(hook));
    tensor_release(hook);
    ASSERT_EQ(2, destroyed);
    PASS();
}

static tensor_t *refuse_nan(tensor_module *m, const tensor_t *input, const tensor_t *output, void *user) {
    (void)m, (void)input, (void)user;
    return tensor_item(tensor_any(tensor_isnan(output))) ? tensor_fail(TENSOR_ERROR_USER, "NaN")
                                                         : TENSOR_NONE;
}

static tensor_t *give_the_module(tensor_module *m, const tensor_t *input, void *user) {
    (void)input, (void)user;
    return (tensor_t *)m;
}

TEST a_failed_hook_names_its_layer(void) {
    tensor_module *relu = tensor_nn_relu(), *net = tensor_nn_sequential(TENSOR_MODULES(relu));
    tensor_module_register_forward_hook(relu, refuse_nan, NULL, NULL);
    ASSERT_TENSOR("[1]", TENSOR_FLOAT32, tensor_module_forward(net, floats("[1]")));
    ASSERT_FAILS(tensor_module_forward(net, floats("[nan]")), TENSOR_ERROR_USER,
                 "NaN (in ReLU \"0\" of Sequential)");
    tensor_module_register_forward_pre_hook(net, give_the_module, NULL, NULL);
    ASSERT_FAILS(tensor_module_forward(net, floats("[1]")), TENSOR_ERROR_ARGUMENT, "but got a module");
    PASS();
}

static tensor_t *count_and_negate(tensor_module *m, const tensor_t *input, const tensor_t *output,
                                  void *user) {
    (void)m, (void)input;
    ++*(int *)user;
    return tensor_neg(output);
}

static tensor_t *own_forward(int kind, tensor_module *m, const tensor_t *x) {
    tensor_t *none = TENSOR_NONE;
    if (kind == 0) return tensor_nn_lstm_forward(m, x, none, none).output;
    if (kind == 1) return tensor_nn_gru_cell_forward(m, x, none);
    if (kind == 2) return tensor_nn_transformer_encoder_layer_forward(m, x, none, none, false);
    return tensor_nn_multihead_attention_forward(m, x, x, x, none, false, none, NULL).output;
}

TEST hooks_run_once_in_a_layers_own_call(void) {
    tensor_module *layers[] = {tensor_nn_lstm(4, 2, NULL), tensor_nn_gru_cell(4, 2, false),
                               tensor_nn_transformer_encoder_layer(4, 2, NULL),
                               tensor_nn_multihead_attention(4, 2, NULL)};
    tensor_t *x = tensor_randn(TENSOR_DIMS(3, 4), TENSOR_FLOAT32), *shifted = add_one(NULL, x, NULL);
    for (int kind = 0; kind < COUNT_OF(layers); kind++) {
        int calls = 0;
        tensor_module *m = tensor_module_eval(layers[kind]);
        tensor_t *expected = own_forward(kind, m, shifted);
        tensor_module_register_forward_pre_hook(m, add_one, NULL, NULL);
        tensor_module_register_forward_hook(m, count_and_negate, &calls, NULL);
        ASSERT_MATCH(tensor_neg(expected), own_forward(kind, m, x), 0);
        ASSERT(tensor_module_forward(m, x) && calls == 2);
        tensor_module_register_forward_pre_hook(m, give_the_module, NULL, NULL);
        ASSERT_FAILS(own_forward(kind, m, x), TENSOR_ERROR_ARGUMENT, "but got a module");
    }
    PASS();
}

SUITE(module_hooks) {
    isolate_tests();
    RUN_TEST(hooks_replace_values_in_order_until_removed);
    RUN_TEST(a_kept_argument_outlives_the_callers_handle);
    RUN_TEST(a_hook_may_remove_itself);
    RUN_TEST(a_hook_ends_with_its_module);
    RUN_TEST(a_failed_hook_names_its_layer);
    RUN_TEST(hooks_run_once_in_a_layers_own_call);
}

TEST_PROGRAM(module_hooks)
