/* Optimizers and gradient clipping. The values are PyTorch 2.13's. */
#include "support.h"

static tensor_dict *dict_of(tensor_list tensors) {
    tensor_dict *dict = tensor_dict_new();
    for (size_t i = 0; i < tensors.count; i++)
        tensor_dict_append(dict, "parameters", tensors.at[i]);
    return dict;
}

typedef tensor_optim *constructor(const tensor_dict *parameters, double lr);
typedef struct {
    tensor_hyper which;
    double value;
} setting;

/* Five steps down the sum of cubes, from `start`. The settings end at TENSOR_LR. */
static tensor_t *descend(constructor *make, const setting *settings, tensor_t *start) {
    tensor_optim *optimizer = make(dict_of(TENSOR_LIST(tensor_requires_grad_(start, true))), 0.1);
    for (; settings && settings->which != TENSOR_LR; settings++)
        tensor_optim_set(optimizer, settings->which, settings->value);
    for (int step = 0; step < 5; step++) {
        tensor_optim_zero_grad(optimizer);
        tensor_backward(tensor_sum(tensor_pow(start, tensor_scalar(3))));
        if (!tensor_optim_step(optimizer)) return NULL;
    }
    return start;
}

TEST steps_as_pytorch_does(void) {
    const setting heavy[] = {{TENSOR_MOMENTUM, 0.9}, {TENSOR_WEIGHT_DECAY, 0.05}, {TENSOR_LR, 0}};
    const setting tuned[] = {{TENSOR_BETA1, 0.5},
                             {TENSOR_BETA2, 0.9},
                             {TENSOR_EPS, 0.01},
                             {TENSOR_WEIGHT_DECAY, 0.3},
                             {TENSOR_LR, 0}};
    const char *start = "[1, -2, 0.5]";
    ASSERT_NEAR("[0.350045, -4157.58, 0.27052]", descend(tensor_optim_sgd, NULL, floats(start)));
    ASSERT_NEAR("[-0.904477, -21088.3, -0.100225]", descend(tensor_optim_sgd, heavy, floats(start)));
    ASSERT_NEAR("[0.519963, -2.50222, 0.0598395]", descend(tensor_optim_adam, NULL, floats(start)));
    ASSERT_NEAR("[0.553277, -2.51762, 0.117393]", descend(tensor_optim_adam, tuned, floats(start)));
    ASSERT_NEAR("[0.516248, -2.49123, 0.058677]", descend(tensor_optim_adamw, NULL, floats(start)));
    ASSERT_NEAR("[0.516248, -2.49123, 0.058677]",
                tensor_float(descend(tensor_optim_adamw, NULL, doubles(start))));
    ASSERT_CLOSE("[0.516248, -2.49123, 0.058677]", TENSOR_FLOAT16,
                 descend(tensor_optim_adamw, NULL, tensor_half(floats(start))), 2e-3);
    PASS();
}

TEST each_variant_steps_as_pytorch_does(void) {
    const setting nesterov[] = {{TENSOR_MOMENTUM, 0.5}, {TENSOR_NESTEROV, true}, {TENSOR_LR, 0}};
    const setting damped[] = {{TENSOR_MOMENTUM, 0.5}, {TENSOR_DAMPENING, 0.25}, {TENSOR_LR, 0}};
    const setting amsgrad[] = {{TENSOR_AMSGRAD, true}, {TENSOR_BETA2, 0.5}, {TENSOR_LR, 0}};
    const setting centered[] = {{TENSOR_CENTERED, true},
                                {TENSOR_MOMENTUM, 0.5},
                                {TENSOR_ALPHA, 0.5},
                                {TENSOR_MAXIMIZE, true},
                                {TENSOR_LR, 0}};
    const char *start = "[1, 0.25, 0.5]";
    ASSERT_NEAR("[0.129628, 0.13707, 0.166453]", descend(tensor_optim_sgd, nesterov, floats(start)));
    ASSERT_NEAR("[0.105982, 0.155119, 0.192624]", descend(tensor_optim_sgd, damped, floats(start)));
    ASSERT_NEAR("[0.526896, -0.0676492, 0.0887211]", descend(tensor_optim_adam, amsgrad, floats(start)));
    ASSERT_NEAR("[0, -4.50847, -4.02793]", descend(tensor_optim_rmsprop, NULL, floats(start)));
    ASSERT_NEAR("[3.13408, 2.14261, 2.498]", descend(tensor_optim_rmsprop, centered, floats(start)));
    PASS();
}

TEST whole_vectors_step_as_a_few_elements_do(void) {
    const setting decaying[] = {{TENSOR_WEIGHT_DECAY, 0.3}, {TENSOR_MAXIMIZE, true}, {TENSOR_LR, 0}};
    tensor_optim *(*const methods[])(const tensor_dict *, double) = {tensor_optim_sgd, tensor_optim_adam,
                                                                     tensor_optim_adamw};
    for (int i = 0; i < 2 * COUNT_OF(methods); i++) {
        const setting *settings = i % 2 ? decaying : NULL;
        tensor_t *few = floats("[0.3, 0.25, 0.1]"), *many = tensor_repeat(few, TENSOR_DIMS(13));
        ASSERT_MATCH(tensor_repeat(descend(methods[i / 2], settings, few), TENSOR_DIMS(13)),
                     descend(methods[i / 2], settings, many), 1e-6);
    }
    PASS();
}

static tensor_t *descend_a_copy(tensor_t *const *in) {
    return descend(tensor_optim_adam, NULL, tensor_clone(in[0]));
}

TEST any_layout_and_any_threads_give_the_same(void) {
    tensor_t *whole = tensor_randn(TENSOR_DIMS(301, 202), TENSOR_FLOAT32), *before = tensor_clone(whole);
    tensor_t *strided = tensor_detach(tensor_T(tensor_index(whole, ":, ::2")));
    tensor_t *expected = descend(tensor_optim_adam, NULL, tensor_contiguous(strided));
    ASSERT_MATCH(expected, descend(tensor_optim_adam, NULL, strided), 0);
    ASSERT_MATCH(tensor_index(before, ":, 1::2"), tensor_index(whole, ":, 1::2"), 0);
    ASSERT_THREADS_AGREE(descend_a_copy, before);
    PASS();
}

TEST steps_each_parameter_once_and_only_with_a_gradient(void) {
    tensor_t *tied = variable("1"), *late = variable("[1]");
    tensor_optim *adam = tensor_optim_adam(dict_of(TENSOR_LIST(tied, late, tied, int64s("1"))), 0.25);
    ASSERT(tensor_backward(tied) && tensor_optim_step(adam));
    ASSERT_TENSOR("[1]", TENSOR_FLOAT64, late);
    ASSERT(tensor_backward(late) && tensor_optim_step(adam));
    ASSERT_CLOSE("0.5", TENSOR_FLOAT64, tied, 1e-7);
    ASSERT_CLOSE("[0.75]", TENSOR_FLOAT64, late, 1e-7);
    ASSERT(tensor_optim_zero_grad(adam) && tensor_grad(tied) == TENSOR_NONE);
    PASS();
}

TEST steps_a_buffer_only_if_it_is_picked_by_hand(void) {
    tensor_module *net = tensor_module_new("Net", NULL, NULL, NULL);
    tensor_t *buffer = variable("[1]"), *weight = variable("[1]");
    ASSERT(tensor_module_register_buffer(net, "buffer", buffer, true) &&
           tensor_module_register_parameter(net, "weight", weight));
    ASSERT(tensor_backward(tensor_add(buffer, weight)));
    ASSERT_FAILS(tensor_optim_sgd(tensor_module_buffers(net), 1), TENSOR_ERROR_ARGUMENT,
                 "a buffer, which does not train: pass tensor_module_parameters");
    ASSERT_FAILS(tensor_optim_sgd(tensor_module_state_dict(net), 1), TENSOR_ERROR_ARGUMENT,
                 "a state dict, which does not train: pass tensor_module_parameters");
    ASSERT(tensor_optim_step(tensor_optim_sgd(tensor_module_parameters(net), 1)));
    ASSERT_TENSOR("[1]", TENSOR_FLOAT64, buffer);
    ASSERT_TENSOR("[0]", TENSOR_FLOAT64, weight);

    tensor_dict *chosen = tensor_dict_new();
    ASSERT(tensor_dict_set(chosen, "buffer", buffer) && tensor_optim_step(tensor_optim_sgd(chosen, 1)));
    ASSERT_TENSOR("[0]", TENSOR_FLOAT64, buffer);
    PASS();
}

TEST autograd_notices_a_step(void) {
    tensor_t *weight = variable("[1, 2]"), *loss = tensor_sum(tensor_mul(weight, weight));
    ASSERT(tensor_set_grad(weight, doubles("[1, 1]")) &&
           tensor_optim_step(tensor_optim_sgd(dict_of(TENSOR_LIST(weight)), 1)));
    ASSERT_FAILS(tensor_backward(loss), TENSOR_ERROR_AUTOGRAD, "tensor_optim_step");
    PASS();
}

TEST a_group_has_settings_of_its_own(void) {
    tensor_t *a = variable("1"), *b = variable("1"), *c = variable("1");
    tensor_optim *sgd = tensor_optim_sgd(dict_of(TENSOR_LIST(a)), 0.5);
    ASSERT(tensor_optim_group_set(sgd, 0, TENSOR_LR, 0.25) && tensor_optim_set(sgd, TENSOR_MAXIMIZE, true));
    ASSERT_EQ(1, tensor_optim_add_param_group(sgd, dict_of(TENSOR_LIST(b))));
    ASSERT_EQ(2, tensor_optim_add_param_group(sgd, tensor_dict_new()));
    ASSERT_FAILS(tensor_optim_add_param_group(sgd, dict_of(TENSOR_LIST(c, b))) >= 0, TENSOR_ERROR_ARGUMENT,
                 "already parameter 0 of group 1");
    ASSERT_EQ(3, tensor_optim_group_count(sgd));
    ASSERT(tensor_backward(tensor_add(a, tensor_add(b, c))) && tensor_optim_step(sgd));
    ASSERT_TENSOR("[1.25, 1.5, 1]", TENSOR_FLOAT64, tensor_stack(TENSOR_LIST(a, b, c), 0));
    ASSERT(tensor_optim_set(sgd, TENSOR_LR, 2) && tensor_optim_group_get(sgd, 1, TENSOR_LR) == 2);
    ASSERT_FAILS(tensor_optim_group_set(sgd, 3, TENSOR_LR, 1), TENSOR_ERROR_INDEX, "no group 3");
    ASSERT_FAILS(tensor_optim_group_set(sgd, -1, TENSOR_LR, 1), TENSOR_ERROR_INDEX, "no group -1");

    /* The later group's fault keeps the earlier from its step. */
    ASSERT(tensor_optim_group_set(sgd, 1, TENSOR_NESTEROV, true));
    ASSERT_FAILS(tensor_optim_step(sgd), TENSOR_ERROR_ARGUMENT, "TENSOR_NESTEROV needs a TENSOR_MOMENTUM");
    ASSERT_TENSOR("1.25", TENSOR_FLOAT64, a);
    ASSERT(tensor_optim_zero_grad(sgd) && tensor_grad(b) == TENSOR_NONE);
    PASS();
}

TEST checks_its_settings(void) {
    tensor_dict *parameters = dict_of(TENSOR_LIST(variable("1")));
    tensor_optim *adamw = tensor_optim_adamw(parameters, 0.5);
    ASSERT_EQ(0.5, tensor_optim_get(adamw, TENSOR_LR));
    ASSERT_EQ(0.01, tensor_optim_get(adamw, TENSOR_WEIGHT_DECAY));
    ASSERT_FAILS(tensor_optim_set(adamw, TENSOR_MOMENTUM, 0.9), TENSOR_ERROR_ARGUMENT,
                 "AdamW has no TENSOR_MOMENTUM");
    ASSERT_FAILS(tensor_optim_set(adamw, TENSOR_BETA2, 1), TENSOR_ERROR_ARGUMENT, "below 1");
    ASSERT_FAILS(tensor_optim_set(adamw, TENSOR_AMSGRAD, 0.5), TENSOR_ERROR_ARGUMENT, "true or false");
    ASSERT_FAILS(tensor_optim_set(adamw, TENSOR_LR, NAN), TENSOR_ERROR_ARGUMENT, "TENSOR_LR");
    ASSERT_FAILS(!isnan(tensor_optim_get(adamw, (tensor_hyper)99)), TENSOR_ERROR_ARGUMENT, "99");
    ASSERT_FAILS(tensor_optim_sgd(parameters, -1), TENSOR_ERROR_ARGUMENT, "at least 0");
    ASSERT_FAILS(tensor_optim_sgd(tensor_dict_new(), 1), TENSOR_ERROR_ARGUMENT, "no parameters");
    ASSERT_FAILS(tensor_optim_sgd(dict_of(TENSOR_LIST(tensor_float(variable("1")))), 1),
                 TENSOR_ERROR_AUTOGRAD, "made by tensor_float");
    PASS();
}

TEST clips_the_joint_norm(void) {
    tensor_t *a = variable("[0, 0]"),
             *b = tensor_zeros(TENSOR_NO_DIMS, TENSOR_FLOAT16 | TENSOR_REQUIRES_GRAD);
    tensor_dict *parameters = dict_of(TENSOR_LIST(a, b, a, variable("1")));
    ASSERT_NEAR("0", tensor_clip_grad_norm_(parameters, 1));
    ASSERT(tensor_set_grad(a, doubles("[0, -3]")) && tensor_set_grad(b, tensor_half(floats("4"))));
    ASSERT_TENSOR("5", TENSOR_FLOAT64, tensor_clip_grad_norm_(parameters, 10));
    ASSERT_TENSOR("5", TENSOR_FLOAT64, tensor_clip_grad_norm_(parameters, 2.5));
    ASSERT_CLOSE("[0, -1.5]", TENSOR_FLOAT64, tensor_grad(a), 1e-6);
    ASSERT_TENSOR("2", TENSOR_FLOAT16, tensor_grad(b));
    ASSERT_FAILS(tensor_clip_grad_norm_(parameters, -1), TENSOR_ERROR_ARGUMENT, "max_norm");
    PASS();
}

TEST clips_by_other_norms_and_by_value(void) {
    tensor_t *a = variable("[0, 0]"), *b = variable("0"), *empty = variable("[]");
    tensor_dict *parameters = dict_of(TENSOR_LIST(a, b, empty));
    ASSERT(tensor_set_grad(a, doubles("[2, -8]")) && tensor_set_grad(b, doubles("6")) &&
           tensor_set_grad(empty, doubles("[]")));
    tensor_clip_grad_norm_options options = {TENSOR_GIVEN(1), true};
    ASSERT_TENSOR("16", TENSOR_FLOAT64, tensor_clip_grad_norm_with_(parameters, 100, &options));
    options.norm_type.value = INFINITY;
    ASSERT_TENSOR("8", TENSOR_FLOAT64, tensor_clip_grad_norm_with_(parameters, 4, &options));
    ASSERT(tensor_clip_grad_value_(parameters, 2));
    ASSERT_CLOSE("[1, -2]", TENSOR_FLOAT64, tensor_grad(a), 1e-6);
    ASSERT_FAILS(tensor_clip_grad_value_(parameters, NAN), TENSOR_ERROR_ARGUMENT, "clip_value");
    ASSERT(tensor_set_grad(a, doubles("[1, inf]")));
    ASSERT_FAILS(tensor_clip_grad_norm_with_(parameters, 1, &options), TENSOR_ERROR_ARGUMENT, "is inf");
    ASSERT_TENSOR("2", TENSOR_FLOAT64, tensor_grad(b));
    PASS();
}

TEST clips_nothing_if_a_gradient_is_read_only(void) {
    tensor_dict *stored = tensor_dict_new();
    ASSERT(tensor_dict_set(stored, "grad", doubles("[4]")));
    tensor_t *file = tensor_save_safetensors_to_memory(stored);
    stored = tensor_load_safetensors_from_blob(tensor_data_ptr(file), (size_t)tensor_numel(file));
    tensor_t *a = variable("[0]"), *b = variable("[0]");
    tensor_dict *parameters = dict_of(TENSOR_LIST(a, b));
    ASSERT(tensor_set_grad(a, doubles("[3]")) && tensor_set_grad(b, tensor_dict_get(stored, "grad")));
    ASSERT_FAILS(tensor_clip_grad_norm_(parameters, 1), TENSOR_ERROR_ARGUMENT, "read-only");
    ASSERT_FAILS(tensor_clip_grad_value_(parameters, 1), TENSOR_ERROR_ARGUMENT, "read-only");
    ASSERT_FAILS(tensor_grad_scaler_unscale(tensor_grad_scaler_new(NULL), tensor_optim_sgd(parameters, 1)),
                 TENSOR_ERROR_ARGUMENT, "read-only");
    ASSERT_TENSOR("[3]", TENSOR_FLOAT64, tensor_grad(a));
    PASS();
}

TEST changes_all_or_none_when_memory_runs_out(void) {
    tensor_t *a = variable("[1]"), *b = tensor_ones(TENSOR_DIMS(1), TENSOR_FLOAT16 | TENSOR_REQUIRES_GRAD);
    tensor_dict *parameters = dict_of(TENSOR_LIST(a, b));
    tensor_optim *adam = tensor_optim_adam(parameters, 0.5);
    ASSERT(tensor_backward(tensor_add(a, b)));
    for (long allowed = 0;; allowed++) {
        fail_allocation(allowed);
        bool clipped = tensor_clip_grad_norm_(parameters, 0.5);
        fail_allocation(-1);
        if (clipped) break;
        ASSERT(error_matches(TENSOR_ERROR_MEMORY, "tensor_clip_grad_norm_"));
        ASSERT(tensor_item(tensor_grad(a)) == 1 && tensor_item(tensor_grad(b)) == 1);
    }
    for (long allowed = 0;; allowed++) {
        fail_allocation(allowed);
        bool stepped = tensor_optim_step(adam);
        fail_allocation(-1);
        if (stepped) break;
        ASSERT(error_matches(TENSOR_ERROR_MEMORY, "tensor_optim_step"));
        ASSERT(tensor_item(a) == 1 && tensor_item(b) == 1);
    }
    ASSERT_CLOSE("[0.5]", TENSOR_FLOAT64, a, 1e-7);
    ASSERT_TENSOR("[0.5]", TENSOR_FLOAT16, b);
    PASS();
}

SUITE(optim) {
    isolate_tests();
    RUN_TEST(steps_as_pytorch_does);
    RUN_TEST(whole_vectors_step_as_a_few_elements_do);
    RUN_TEST(any_layout_and_any_threads_give_the_same);
    RUN_TEST(steps_each_parameter_once_and_only_with_a_gradient);
    RUN_TEST(steps_a_buffer_only_if_it_is_picked_by_hand);
    RUN_TEST(autograd_notices_a_step);
    RUN_TEST(each_variant_steps_as_pytorch_does);
    RUN_TEST(a_group_has_settings_of_its_own);
    RUN_TEST(checks_its_settings);
    RUN_TEST(clips_the_joint_norm);
    RUN_TEST(clips_by_other_norms_and_by_value);
    RUN_TEST(clips_nothing_if_a_gradient_is_read_only);
    RUN_TEST(changes_all_or_none_when_memory_runs_out);
}

TEST_PROGRAM(optim)
