/* The backward pass: its options, hooks, errors and the user's own functions. */
#include "support.h"

static const tensor_backward_options retain = {.retain_graph = true};
static const tensor_backward_options create = {.create_graph = true};

static tensor_t *sum_of_squares(const tensor_t *t) {
    return tensor_sum(tensor_mul(t, t));
}

TEST gradients_add_up_in_the_leaves(void) {
    tensor_t *x = variable("[1, 2]");
    ASSERT_EQ(TENSOR_NONE, tensor_grad(x));
    ASSERT(tensor_backward(sum_of_squares(x)));
    tensor_t *grad = tensor_grad(x);
    ASSERT(tensor_backward(tensor_sum(x)));
    ASSERT_TENSOR("[3, 5]", TENSOR_FLOAT64, grad);
    ASSERT_FALSE(tensor_requires_grad(grad));
    ASSERT(tensor_set_grad(x, TENSOR_NONE));
    ASSERT_EQ(TENSOR_NONE, tensor_grad(x));
    ASSERT_FAILS(tensor_set_grad(x, floats("[1, 2]")), TENSOR_ERROR_DTYPE, "tensor_double");
    ASSERT_FAILS(tensor_set_grad(x, doubles("[1]")), TENSOR_ERROR_SHAPE, "shape [1]");
    PASS();
}

TEST leaves_never_share_a_gradient(void) {
    tensor_t *a = variable("[1, 2]");
    tensor_t *b = variable("[3, 4]");
    tensor_t *seed = doubles("[10, 20]");
    ASSERT(tensor_backward_with(tensor_add(tensor_add(a, b), tensor_add(a, b)), seed, NULL));
    ASSERT(tensor_backward_with(a, seed, NULL));
    ASSERT_TENSOR("[30, 60]", TENSOR_FLOAT64, tensor_grad(a));
    ASSERT_TENSOR("[20, 40]", TENSOR_FLOAT64, tensor_grad(b));
    ASSERT_TENSOR("[10, 20]", TENSOR_FLOAT64, seed);
    PASS();
}

TEST a_gradient_has_the_dtype_and_layout_of_its_leaf(void) {
    tensor_t *x = tensor_requires_grad_(tensor_T(tensor_ones(TENSOR_DIMS(2, 3), TENSOR_BFLOAT16)), true);
    ASSERT(tensor_backward(tensor_sum(tensor_mul(tensor_float(x), doubles("[[[1, 2]], [[3, 4]]]")))));
    ASSERT_TENSOR("[[4, 6], [4, 6], [4, 6]]", TENSOR_BFLOAT16, tensor_grad(x));
    ASSERT_STRIDES(tensor_grad(x), 1, 3);
    PASS();
}

TEST only_floating_tensors_take_part(void) {
    ASSERT_FAILS(tensor_requires_grad_(int64s("[1]"), true), TENSOR_ERROR_DTYPE,
                 "must be floating, not int64");
    ASSERT_FAILS(tensor_ones(TENSOR_DIMS(1), TENSOR_BOOL | TENSOR_REQUIRES_GRAD), TENSOR_ERROR_DTYPE,
                 "must be floating");
    ASSERT_FALSE(tensor_requires_grad(tensor_long(variable("[1]"))));
    tensor_t *leaf = tensor_to(int64s("[1]"), TENSOR_FLOAT32 | TENSOR_REQUIRES_GRAD);
    ASSERT(tensor_requires_grad(leaf) && tensor_is_leaf(leaf));
    PASS();
}

TEST recording_can_be_turned_off_or_cut(void) {
    tensor_t *x = variable("[1, 2]");
    ASSERT(tensor_set_grad_enabled(false));
    ASSERT_FALSE(tensor_requires_grad(tensor_exp(x)));
    ASSERT(tensor_mul_(x, tensor_scalar(2)));
    ASSERT_FALSE(tensor_set_grad_enabled(true));
    ASSERT_STR_EQ("tensor_exp", tensor_grad_fn_name(tensor_exp(x)));
    ASSERT(tensor_backward(tensor_sum(tensor_mul(x, tensor_detach(x)))));
    ASSERT_TENSOR("[2, 4]", TENSOR_FLOAT64, tensor_grad(x));
    ASSERT_FAILS(tensor_requires_grad_(tensor_exp(x), false), TENSOR_ERROR_AUTOGRAD, "tensor_detach");
    ASSERT_FAILS(tensor_backward(tensor_sum(tensor_detach(x))), TENSOR_ERROR_AUTOGRAD,
                 "does not require gradients");
    ASSERT_FAILS(tensor_backward(tensor_exp(x)), TENSOR_ERROR_SHAPE, "tensor_sum or tensor_mean");
    PASS();
}

TEST changing_what_backward_needs_names_both_ops(void) {
    tensor_t *x = variable("[1, 2]");
    tensor_t *y = tensor_exp(x);
    tensor_fill_(tensor_select(y, 0, 0), 5);
    ASSERT_FAILS(tensor_backward(tensor_sum(y)), TENSOR_ERROR_AUTOGRAD,
                 "tensor_exp needs the float64 tensor of shape [2] that tensor_fill_ has since changed");
    tensor_t *unneeded = tensor_clone(x);
    tensor_t *loss = tensor_sum(tensor_mul(unneeded, doubles("[3, 4]")));
    tensor_zero_(unneeded);
    tensor_set_grad(x, TENSOR_NONE);
    ASSERT(tensor_backward(loss));
    ASSERT_TENSOR("[3, 4]", TENSOR_FLOAT64, tensor_grad(x));
    PASS();
}

TEST a_second_pass_needs_the_graph_retained(void) {
    tensor_t *x = variable("[1, 2]");
    tensor_t *loss = sum_of_squares(x);
    ASSERT(tensor_backward_with(loss, TENSOR_NONE, &retain));
    ASSERT(tensor_backward(loss));
    ASSERT_TENSOR("[4, 8]", TENSOR_FLOAT64, tensor_grad(x));
    ASSERT_FAILS(tensor_backward(loss), TENSOR_ERROR_AUTOGRAD,
                 "freed what tensor_mul had saved: set retain_graph");
    PASS();
}

/* The gradient leads back to its own leaf, which the fixture would report if it leaked. */
TEST a_recorded_pass_gives_higher_derivatives(void) {
    tensor_t *x = variable("2");
    ASSERT(tensor_backward_with(tensor_pow(x, tensor_scalar(4)), TENSOR_NONE, &create));
    tensor_t *derivative = tensor_grad(x);
    ASSERT_EQ(32, tensor_item(derivative));
    const double higher[] = {48, 48, 24};
    for (int order = 0; order < COUNT_OF(higher); order++) {
        ASSERT(tensor_autograd_grad(TENSOR_LIST(derivative), TENSOR_LIST(x), TENSOR_NO_TENSORS, &create,
                                    &derivative));
        ASSERT_EQ(higher[order], tensor_item(derivative));
    }
    PASS();
}

TEST grad_computes_only_what_is_asked(void) {
    tensor_t *x = variable("[1, 2]");
    tensor_t *unused = variable("0");
    tensor_t *spoiled = tensor_zero_(tensor_exp(variable("[0, 0]")));
    tensor_t *middle = tensor_mul(x, tensor_scalar(3));
    tensor_t *y = tensor_add(tensor_mul(middle, middle), spoiled);
    tensor_t *grads[3];
    tensor_backward_options options = {.retain_graph = true, .allow_unused = true};
    ASSERT(tensor_autograd_grad(TENSOR_LIST(y, tensor_sum(x)), TENSOR_LIST(middle, x, unused),
                                TENSOR_LIST(doubles("[1, 10]"), TENSOR_NONE), &options, grads));
    ASSERT_TENSOR("[6, 120]", TENSOR_FLOAT64, grads[0]);
    ASSERT_TENSOR("[19, 361]", TENSOR_FLOAT64, grads[1]);
    ASSERT_EQ(TENSOR_NONE, grads[2]);
    ASSERT_EQ(TENSOR_NONE, tensor_grad(x));
    ASSERT_FAILS(tensor_autograd_grad(TENSOR_LIST(tensor_sum(y)), TENSOR_LIST(x, unused), TENSOR_NO_TENSORS,
                                      NULL, grads),
                 TENSOR_ERROR_AUTOGRAD, "input 1 plays no part");
    PASS();
}

TEST a_retained_gradient_follows_writes(void) {
    tensor_t *y = tensor_clone(variable("[1, 2]"));
    ASSERT(tensor_retain_grad(y));
    tensor_mul_(y, tensor_scalar(10));
    ASSERT(tensor_backward(sum_of_squares(y)));
    ASSERT_TENSOR("[20, 40]", TENSOR_FLOAT64, tensor_grad(y));
    PASS();
}

static tensor_t *add_one(const tensor_t *grad, void *user) {
    (void)user;
    return tensor_add(grad, tensor_scalar(1));
}

static tensor_t *watch(const tensor_t *grad, void *seen) {
    *(double *)seen = tensor_item(grad);
    return TENSOR_NONE;
}

static tensor_t *misbehave(const tensor_t *grad, void *reshape) {
    return reshape ? tensor_unsqueeze(grad, 0) : NULL;
}

TEST hooks_see_and_replace_whole_gradients(void) {
    tensor_t *x = variable("3");
    tensor_t *y = tensor_mul(x, tensor_scalar(2));
    double seen = 0;
    tensor_hook *hook = tensor_register_hook(y, add_one, NULL, NULL);
    tensor_release(tensor_register_hook(y, watch, &seen, NULL));
    tensor_t *loss = tensor_mul(y, y);
    ASSERT(tensor_backward_with(loss, TENSOR_NONE, &retain));
    ASSERT_EQ(13, seen);
    ASSERT_EQ(26, tensor_item(tensor_grad(x)));
    ASSERT(tensor_hook_remove(hook));
    ASSERT(tensor_backward(loss));
    ASSERT_EQ(12, seen);
    PASS();
}

TEST a_hook_that_fails_stops_the_pass(void) {
    int destroyed = 0;
    tensor_scope scope = tensor_scope_begin();
    tensor_t *x = variable("3");
    tensor_t *y = variable("3");
    tensor_register_hook(x, misbehave, NULL, NULL);
    tensor_register_hook(y, misbehave, &destroyed, count_call);
    ASSERT_FAILS(tensor_backward(tensor_exp(x)), TENSOR_ERROR_USER, "a hook failed");
    ASSERT_FAILS(tensor_backward(tensor_exp(y)), TENSOR_ERROR_SHAPE, "into one of shape [1]");
    ASSERT(tensor_is_grad_enabled());
    tensor_scope_end(scope);
    ASSERT_EQ(1, destroyed);
    PASS();
}

/* (a, b) gives (a * b, exp(a)), and saves inputs and an output. */
static bool pair_forward(tensor_context *context, tensor_t *const *inputs, tensor_t **outputs, void *user) {
    (void)user;
    outputs[0] = tensor_mul(inputs[0], inputs[1]);
    outputs[1] = tensor_exp(inputs[0]);
    return tensor_context_save_for_backward(context, TENSOR_LIST(inputs[0], inputs[1], outputs[1]));
}

static bool pair_backward(tensor_context *context, tensor_t *const *grads, tensor_t **results, void *user) {
    (void)user;
    results[0] = tensor_add(tensor_mul(grads[0], tensor_context_saved_tensor(context, 1)),
                            tensor_mul(grads[1], tensor_context_saved_tensor(context, 2)));
    if (tensor_context_needs_input_grad(context, 1))
        results[1] = tensor_mul(grads[0], tensor_context_saved_tensor(context, 0));
    return true;
}

static const tensor_function pair = {"pair", pair_forward, pair_backward, 2};

static tensor_t *product_of_pair(tensor_t *const *inputs) {
    tensor_t *outputs[2];
    if (!tensor_function_apply(&pair, TENSOR_LIST(inputs[0], inputs[1]), outputs, NULL, NULL)) return NULL;
    return tensor_mul(outputs[0], outputs[1]);
}

TEST a_function_is_differentiated_by_its_own_backward(void) {
    ASSERT_GRADIENTS(product_of_pair, random_variable(TENSOR_DIMS(2, 3)), random_variable(TENSOR_DIMS(3)));
    int destroyed = 0;
    tensor_t *a = variable("[1, 2]");
    tensor_t *b = doubles("[5, 6]");
    tensor_t *outputs[2];
    tensor_scope scope = tensor_scope_begin();
    ASSERT(tensor_function_apply(&pair, TENSOR_LIST(a, b), outputs, &destroyed, count_call));
    ASSERT(tensor_backward_with(tensor_sum(outputs[0]), TENSOR_NONE, &retain));
    ASSERT_TENSOR("[5, 6]", TENSOR_FLOAT64, tensor_grad(a));
    tensor_zero_(b);
    ASSERT_FAILS(tensor_backward(tensor_sum(outputs[0])), TENSOR_ERROR_AUTOGRAD,
                 "pair needs the float64 tensor");
    ASSERT_EQ(0, destroyed);
    tensor_scope_end(scope);
    ASSERT(tensor_function_apply(&pair, TENSOR_LIST(b, b), outputs, &destroyed, count_call));
    ASSERT_EQ(2, destroyed);
    PASS();
}

static bool pass_on(tensor_context *context, tensor_t *const *arguments, tensor_t **results, void *user) {
    (void)context;
    results[0] = user ? tensor_zero_(arguments[0]) : arguments[0];
    return true;
}

static bool negate(tensor_context *context, tensor_t *const *arguments, tensor_t **results, void *user) {
    (void)context;
    (void)user;
    results[0] = tensor_neg(arguments[0]);
    return true;
}

TEST a_function_may_return_its_input_but_not_change_it(void) {
    const tensor_function reverse = {.name = "reverse", .forward = pass_on, .backward = negate};
    tensor_t *x = variable("[1, 2]");
    tensor_t *y = NULL;
    ASSERT(tensor_function_apply(&reverse, TENSOR_LIST(tensor_clone(x)), &y, NULL, NULL));
    ASSERT_STR_EQ("reverse", tensor_grad_fn_name(y));
    ASSERT_FAILS(tensor_zero_(y), TENSOR_ERROR_AUTOGRAD, "tensor_clone");
    ASSERT(tensor_backward(tensor_sum(y)));
    ASSERT_TENSOR("[-1, -1]", TENSOR_FLOAT64, tensor_grad(x));
    int destroyed = 0;
    ASSERT_FAILS(tensor_function_apply(&reverse, TENSOR_LIST(x), &y, &destroyed, count_call),
                 TENSOR_ERROR_AUTOGRAD, "reverse changed an input");
    ASSERT_EQ(0, destroyed);
    PASS();
}

TEST a_graph_a_million_deep_needs_no_stack(void) {
    const int depth = 1000000;
    tensor_t *x = variable("1");
    tensor_t *y = tensor_neg(x);
    for (int step = 1; step < depth; step++) {
        tensor_t *next = tensor_neg(y);
        tensor_release(y);
        y = next;
    }
    ASSERT(tensor_backward(y));
    ASSERT_EQ(1, tensor_item(tensor_grad(x)));
    PASS();
}

static bool differentiate_a_little_of_everything(tensor_t *x) {
    tensor_t *y = tensor_exp(x);
    tensor_t *z = tensor_clone(y);
    tensor_t *rows[2];
    tensor_t *outputs[2];
    return tensor_register_hook(y, add_one, NULL, NULL) &&
           tensor_mul_(tensor_select(z, 1, 0), tensor_select(x, 0, 1)) &&
           tensor_unbind(tensor_T(z), 0, rows, 2) == 2 &&
           tensor_function_apply(&pair, TENSOR_LIST(rows[0], rows[1]), outputs, NULL, NULL) &&
           tensor_backward_with(tensor_sum(tensor_unfold(outputs[0], 0, 1, 1)), TENSOR_NONE, &create);
}

TEST running_out_of_memory_anywhere_is_an_error(void) {
    tensor_t *x = variable("[[1, 2], [3, 4]]");
    bool done = false;
    long allowed = 0;
    for (; !done; allowed++) {
        tensor_scope scope = tensor_scope_begin();
        fail_allocation(allowed);
        done = differentiate_a_little_of_everything(x);
        fail_allocation(-1);
        tensor_scope_end(scope);
        ASSERT(done ? tensor_error() == NULL : error_matches(TENSOR_ERROR_MEMORY, "out of memory"));
    }
    ASSERT_GT(allowed, 50);
    PASS();
}

SUITE(autograd) {
    isolate_tests();
    RUN_TEST(gradients_add_up_in_the_leaves);
    RUN_TEST(leaves_never_share_a_gradient);
    RUN_TEST(a_gradient_has_the_dtype_and_layout_of_its_leaf);
    RUN_TEST(only_floating_tensors_take_part);
    RUN_TEST(recording_can_be_turned_off_or_cut);
    RUN_TEST(changing_what_backward_needs_names_both_ops);
    RUN_TEST(a_second_pass_needs_the_graph_retained);
    RUN_TEST(a_recorded_pass_gives_higher_derivatives);
    RUN_TEST(grad_computes_only_what_is_asked);
    RUN_TEST(a_retained_gradient_follows_writes);
    RUN_TEST(hooks_see_and_replace_whole_gradients);
    RUN_TEST(a_hook_that_fails_stops_the_pass);
    RUN_TEST(a_function_is_differentiated_by_its_own_backward);
    RUN_TEST(a_function_may_return_its_input_but_not_change_it);
    RUN_TEST(a_graph_a_million_deep_needs_no_stack);
    RUN_TEST(running_out_of_memory_anywhere_is_an_error);
}

TEST_PROGRAM(autograd)
