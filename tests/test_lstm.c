/* The LSTM. The values are PyTorch 2.13's, after torch.manual_seed(0). */
#include "support.h"

static tensor_t *noise(tensor_dims shape) {
    return tensor_randn(shape, TENSOR_FLOAT32);
}

static tensor_lstm_result from_zeros(tensor_module *lstm, const tensor_t *input) {
    return tensor_nn_lstm_forward(lstm, input, TENSOR_NONE, TENSOR_NONE);
}

TEST matches_pytorch_forward_and_backward(void) {
    tensor_module *lstm = tensor_nn_lstm(2, 2, NULL);
    tensor_t *x = tensor_requires_grad_(noise(TENSOR_DIMS(3, 1, 2)), true);
    tensor_lstm_result result = from_zeros(lstm, x);
    ASSERT_NEAR("[[[-0.153512, 0.00339851]], [[-0.321109, 0.226853]], [[-0.294572, 0.03657]]]",
                result.output);
    ASSERT_NEAR("[[[-0.294572, 0.03657]]]", result.h);
    ASSERT_NEAR("[[[-0.402414, 0.0504526]]]", result.c);
    ASSERT_MATCH(result.output, tensor_module_forward(lstm, x), 0);
    ASSERT(tensor_backward(tensor_add(tensor_sum(result.output), tensor_sum(result.c))));
    ASSERT_NEAR("[[[0.00499926, 0.0259602]], [[-0.0440697, -0.131333]], [[-0.0933682, -0.122514]]]",
                tensor_grad(x));
    ASSERT_NEAR(
        "[0.133004, -0.00861997, 0.0679315, -0.0245054, -0.110941, -0.287872, 0.0291845, -0.00626979]",
        tensor_select(tensor_grad(tensor_module_get(lstm, "weight_hh_l0")), 1, 0));
    ASSERT_NEAR("[-0.744869, 0.0614383, -0.279636, 0.0765016, 0.872475, 1.13517, -0.193238, 0.0305967]",
                tensor_grad(tensor_module_get(lstm, "bias_hh_l0")));
    PASS();
}

TEST stacks_layers_in_both_directions(void) {
    tensor_lstm_options options = {.num_layers = 2, .batch_first = true, .bidirectional = true};
    tensor_module *lstm = tensor_nn_lstm(3, 2, &options);
    tensor_t *x = noise(TENSOR_DIMS(1, 2, 3));
    tensor_t *h0 = noise(TENSOR_DIMS(4, 1, 2));
    tensor_t *c0 = noise(TENSOR_DIMS(4, 1, 2));
    for (int with_gradients = 0; with_gradients < 2; with_gradients++) {
        tensor_set_grad_enabled(with_gradients);
        tensor_lstm_result result = tensor_nn_lstm_forward(lstm, x, h0, c0);
        ASSERT_NEAR(
            "[[[-0.182606, 0.171583, 0.101727, -0.180913], [-0.01626, 0.145903, 0.292943, -0.0708968]]]",
            result.output);
        ASSERT_NEAR("[[[-0.397701, 0.156251]], [[0.0890336, 0.334892]], [[-0.01626, 0.145903]], [[0.101727, "
                    "-0.180913]]]",
                    result.h);
        ASSERT_NEAR("[[[-0.807235, 0.255058]], [[0.155187, 1.15729]], [[-0.0608968, 0.228968]], [[0.272175, "
                    "-0.235546]]]",
                    result.c);
    }
    ASSERT_STRIDES(tensor_module_forward(lstm, noise(TENSOR_DIMS(5, 2, 3))), 4, 20, 1);
    ASSERT_STR_EQ("weight_ih_l1_reverse", tensor_dict_name(tensor_module_parameters(lstm), 12));
    ASSERT_SHAPE(tensor_module_get(lstm, "weight_ih_l1_reverse"), 8, 4);
    PASS();
}

TEST takes_unbatched_input_at_an_odd_width(void) {
    tensor_module *lstm = tensor_nn_lstm(5, 37, &(tensor_lstm_options){.no_bias = true});
    tensor_lstm_result result = from_zeros(lstm, noise(TENSOR_DIMS(4, 5)));
    ASSERT_SHAPE(result.c, 1, 37);
    ASSERT_NEAR("[0.0496069, -0.02195, 0.00867017]", tensor_index(result.output, "-1, -3:"));
    ASSERT(tensor_backward(tensor_sum(tensor_square(result.output))));
    ASSERT_NEAR("[-0.0151649, -0.00391774, -0.00187777, -0.00111778, 0.00319998]",
                tensor_select(tensor_grad(tensor_module_get(lstm, "weight_ih_l0")), 0, -1));
    ASSERT_NEAR("0.102786", tensor_norm(tensor_grad(tensor_module_get(lstm, "weight_hh_l0")), 2));
    ASSERT_EQ(2, tensor_dict_count(tensor_module_parameters(lstm)));
    PASS();
}

static tensor_module *subject;

/* Two runs, so that the second's states depend on the weights. */
static tensor_t *all_results(tensor_t *const *in) {
    tensor_lstm_result first = tensor_nn_lstm_forward(subject, in[0], in[1], in[2]);
    tensor_lstm_result second = tensor_nn_lstm_forward(subject, tensor_index(in[0], ":1"), first.h, first.c);
    return tensor_cat(TENSOR_LIST(tensor_ravel(first.output), tensor_ravel(second.h), tensor_ravel(second.c)),
                      0);
}

static tensor_t *only_the_cell(tensor_t *const *in) {
    return from_zeros(subject, in[0]).c;
}

static tensor_t *with_weights(tensor_t *const *in) {
    const char *const names[] = {"weight_ih_l0_reverse", "weight_hh_l0", "weight_hh_l0_reverse",
                                 "bias_ih_l0"};
    for (int i = 0; i < COUNT_OF(names); i++)
        tensor_module_register_parameter(subject, names[i], in[3 + i]);
    return all_results(in);
}

TEST gradients_match_finite_differences(void) {
    subject = tensor_module_double(tensor_nn_lstm(2, 2, &(tensor_lstm_options){.bidirectional = true}));
    tensor_t *x = random_variable(TENSOR_DIMS(3, 2, 2));
    ASSERT_GRADIENTS(only_the_cell, x);
    ASSERT_GRADIENTS(with_weights, x, random_variable(TENSOR_DIMS(2, 2, 2)),
                     random_variable(TENSOR_DIMS(2, 2, 2)), random_variable(TENSOR_DIMS(8, 2)),
                     random_variable(TENSOR_DIMS(8, 2)), random_variable(TENSOR_DIMS(8, 2)),
                     random_variable(TENSOR_DIMS(8)));
    PASS();
}

static tensor_t *recurrent_gradient(const tensor_t *input, bool create_graph) {
    tensor_t *loss = tensor_sum(tensor_square(tensor_module_forward(subject, input))), *grad = NULL;
    tensor_autograd_grad(TENSOR_LIST(loss), TENSOR_LIST(tensor_module_get(subject, "weight_hh_l0")),
                         TENSOR_NO_TENSORS, &(tensor_backward_options){.create_graph = create_graph}, &grad);
    return grad;
}

static tensor_t *fused_gradient(tensor_t *const *in) {
    return recurrent_gradient(in[0], false);
}

TEST wide_layers_agree_with_the_unrolled_form_on_any_threads(void) {
    for (int hidden = 96; hidden <= 128; hidden += 32) {
        subject = tensor_nn_lstm(3, hidden, NULL);
        tensor_t *x = noise(TENSOR_DIMS(9, 45, 3));
        ASSERT_MATCH(recurrent_gradient(x, true), recurrent_gradient(x, false), 1e-5);
        ASSERT_THREADS_AGREE(fused_gradient, x);
    }
    PASS();
}

/* Of all that requires them, end to end. */
static tensor_t *every_gradient(tensor_t *const *in, bool create_graph) {
    tensor_t *wanted[11], *found[11];
    tensor_list inputs = {0, wanted};
    tensor_dict *parameters = tensor_module_parameters(subject);
    for (int i = 0; i < COUNT_OF(wanted); i++) {
        tensor_t *t = i < 3 ? in[i] : tensor_dict_get(parameters, tensor_dict_name(parameters, i - 3));
        if (tensor_requires_grad(t)) wanted[inputs.count++] = t;
    }
    tensor_t *loss = tensor_sum(tensor_square(all_results(in)));
    if (!tensor_autograd_grad(TENSOR_LIST(loss), inputs, TENSOR_NO_TENSORS,
                              &(tensor_backward_options){.create_graph = create_graph}, found))
        return NULL;
    for (size_t i = 0; i < inputs.count; i++)
        found[i] = tensor_ravel(found[i]);
    return tensor_cat((tensor_list){inputs.count, found}, 0);
}

TEST long_sweeps_agree_with_the_unrolled_form_whatever_is_frozen(void) {
    const char *const frozen[] = {"weight_ih_l0", "weight_hh_l0_reverse", "bias_ih_l0", "bias_hh_l0",
                                  "weight_hh_l0"};
    /* Stretches of several steps, of which the last has one; and stretches of one step. */
    for (int batch = 100; batch <= 600; batch += 500) {
        subject = tensor_module_double(tensor_nn_lstm(3, 2, &(tensor_lstm_options){.bidirectional = true}));
        tensor_t *in[3] = {random_variable(TENSOR_DIMS(7, batch, 3)),
                           random_variable(TENSOR_DIMS(2, batch, 2)),
                           random_variable(TENSOR_DIMS(2, batch, 2))};
        tensor_t *recorded = all_results(in);
        tensor_set_grad_enabled(false);
        ASSERT_MATCH(recorded, all_results(in), 0);
        tensor_set_grad_enabled(true);
        for (int i = 0; i <= COUNT_OF(frozen); i++) {
            if (i > 0) tensor_requires_grad_(tensor_module_get(subject, frozen[i - 1]), false);
            ASSERT_MATCH(every_gradient(in, true), every_gradient(in, false), 1e-10);
        }
    }
    PASS();
}

TEST half_precision_rounds_once(void) {
    tensor_module *lstm = tensor_module_half(tensor_nn_lstm(4, 8, NULL));
    tensor_t *x = tensor_half(noise(TENSOR_DIMS(50, 2, 4)));
    tensor_lstm_result result = from_zeros(lstm, x);
    ASSERT(tensor_backward(tensor_sum(result.h)));
    ASSERT_EQ(TENSOR_FLOAT16, tensor_dtype_of(tensor_grad(tensor_module_get(lstm, "weight_hh_l0"))));
    ASSERT_MATCH(tensor_half(from_zeros(tensor_module_float(lstm), tensor_float(x)).c), result.c, 0);
    PASS();
}

TEST drops_out_between_layers_in_training(void) {
    tensor_module *lstm = tensor_nn_lstm(2, 3, &(tensor_lstm_options){.num_layers = 2, .dropout = 1});
    tensor_t *x = noise(TENSOR_DIMS(2, 1, 2)), *other = tensor_neg(x);
    ASSERT_MATCH(tensor_module_forward(lstm, x), tensor_module_forward(lstm, other), 0);
    ASSERT_FALSE(tensor_equal(from_zeros(lstm, x).h, from_zeros(lstm, other).h));
    tensor_module_eval(lstm);
    ASSERT_FALSE(tensor_equal(tensor_module_forward(lstm, x), tensor_module_forward(lstm, other)));
    PASS();
}

TEST takes_an_empty_batch(void) {
    tensor_module *lstm = tensor_nn_lstm(2, 1, NULL);
    tensor_t *output = tensor_module_forward(lstm, noise(TENSOR_DIMS(3, 0, 2)));
    ASSERT_SHAPE(output, 3, 0, 1);
    ASSERT(tensor_backward(tensor_sum(output)));
    ASSERT_NEAR("[[0], [0], [0], [0]]", tensor_grad(tensor_module_get(lstm, "weight_hh_l0")));
    PASS();
}

TEST refuses_bad_arguments(void) {
    tensor_module *lstm = tensor_nn_lstm(2, 3, NULL);
    tensor_t *x = noise(TENSOR_DIMS(4, 5, 2)), *state = noise(TENSOR_DIMS(1, 5, 3));
    ASSERT_FAILS(from_zeros(lstm, tensor_double(x)).h, TENSOR_ERROR_DTYPE,
                 "float64 but the layer is float32: cast the input with tensor_float, or the module with "
                 "tensor_module_double");
    ASSERT_FAILS(from_zeros(lstm, state).c, TENSOR_ERROR_SHAPE,
                 "is [1, 5, 3], but must be [steps, batch, 2]");
    ASSERT_FAILS(from_zeros(lstm, tensor_index(x, ":0")).output, TENSOR_ERROR_SHAPE, "no steps");
    ASSERT_FAILS(tensor_nn_lstm_forward(lstm, x, state, x).output, TENSOR_ERROR_SHAPE,
                 "c0 is [4, 5, 2], but must be [1, 5, 3]");
    ASSERT_FAILS(tensor_nn_lstm_forward(lstm, x, tensor_half(state), state).output, TENSOR_ERROR_DTYPE, "h0");
    ASSERT_FAILS(from_zeros(tensor_nn_relu(), x).output, TENSOR_ERROR_ARGUMENT,
                 "a ReLU, not the library's LSTM");
    ASSERT_FAILS(tensor_nn_lstm(2, 0, NULL), TENSOR_ERROR_ARGUMENT, "must be positive");
    ASSERT(tensor_module_register_parameter(lstm, "weight_hh_l0", state));
    ASSERT_FAILS(tensor_module_forward(lstm, x), TENSOR_ERROR_SHAPE, "must be [12, 3] (in LSTM)");
    PASS();
}

SUITE(lstm) {
    isolate_tests();
    RUN_TEST(matches_pytorch_forward_and_backward);
    RUN_TEST(stacks_layers_in_both_directions);
    RUN_TEST(takes_unbatched_input_at_an_odd_width);
    RUN_TEST(gradients_match_finite_differences);
    RUN_TEST(wide_layers_agree_with_the_unrolled_form_on_any_threads);
    RUN_TEST(long_sweeps_agree_with_the_unrolled_form_whatever_is_frozen);
    RUN_TEST(half_precision_rounds_once);
    RUN_TEST(drops_out_between_layers_in_training);
    RUN_TEST(takes_an_empty_batch);
    RUN_TEST(refuses_bad_arguments);
}

TEST_PROGRAM(lstm)
