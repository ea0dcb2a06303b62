/* RNN, GRU, the cells and the projected LSTM. The values are PyTorch 2.13's, after torch.manual_seed(0). */
#include "support.h"

static tensor_t *noise(tensor_dims shape) {
    return tensor_randn(shape, TENSOR_FLOAT32);
}

TEST rnn_matches_pytorch(void) {
    tensor_module *rnn = tensor_nn_rnn(2, 2, &(tensor_rnn_options){.num_layers = 2, .bidirectional = true});
    tensor_rnn_result result = tensor_nn_rnn_forward(rnn, noise(TENSOR_DIMS(3, 2)), TENSOR_NONE);
    ASSERT_NEAR("[-0.371842, 0.621084, 0.087649, 0.212105]", tensor_select(result.output, 0, 1));
    ASSERT_NEAR("[0.175972, 0.71843, -0.685429, 0.26737]", tensor_select(result.h, 1, 0));
    PASS();
}

TEST gru_matches_pytorch_forward_and_backward(void) {
    tensor_module *gru = tensor_nn_gru(2, 2, &(tensor_gru_options){.batch_first = true});
    tensor_t *x = noise(TENSOR_DIMS(1, 3, 2));
    tensor_rnn_result result = tensor_nn_gru_forward(gru, x, noise(TENSOR_DIMS(1, 1, 2)));
    ASSERT_NEAR("[[[-0.0510671, 0.297103], [-0.166598, -0.1984], [-0.392754, -0.485368]]]", result.output);
    ASSERT(tensor_backward(tensor_sum(result.h)));
    ASSERT_NEAR("[-0.0653618, -0.0883063, 0.198106, 0.278516, 0.275314, 0.515604]",
                tensor_grad(tensor_module_get(gru, "bias_hh_l0")));
    PASS();
}

TEST projected_lstm_matches_pytorch(void) {
    tensor_module *lstm = tensor_nn_lstm(2, 3, &(tensor_lstm_options){.num_layers = 2, .proj_size = 1});
    tensor_lstm_result result =
        tensor_nn_lstm_forward(lstm, noise(TENSOR_DIMS(3, 2)), TENSOR_NONE, TENSOR_NONE);
    ASSERT_NEAR("[[0.0486616], [0.0725956], [0.079341]]", result.output);
    ASSERT_NEAR("[[0.30038, -0.778091, -0.32571], [0.150388, -0.94127, -0.583987]]", result.c);
    PASS();
}

TEST cells_match_pytorch(void) {
    tensor_module *rnn = tensor_nn_rnn_cell(2, 3, true, TENSOR_RNN_RELU);
    tensor_module *gru = tensor_nn_gru_cell(2, 3, false);
    tensor_module *lstm = tensor_nn_lstm_cell(2, 3, true);
    tensor_t *x = noise(TENSOR_DIMS(1, 2));
    tensor_t *h = tensor_module_forward(rnn, x);
    ASSERT_NEAR("[[0, 0, 0.662105]]", h);
    ASSERT_NEAR("[[-0.160986, -0.150751, 0.367202]]", tensor_nn_gru_cell_forward(gru, x, h));
    tensor_lstm_cell_result result = tensor_nn_lstm_cell_forward(lstm, x, TENSOR_NONE, h);
    ASSERT_NEAR("[[-0.184601, 0.0100978, 0.154458]]", result.h);
    ASSERT_NEAR("[[-0.417218, 0.0257686, 0.511999]]", result.c);
    PASS();
}

static tensor_module *subject;

static tensor_t *gru_output(tensor_t *const *in) {
    tensor_module_register_parameter(subject, "weight_hh_l0_reverse", in[2]);
    return tensor_nn_gru_forward(subject, in[0], in[1]).output;
}

TEST gradients_match_finite_differences(void) {
    subject = tensor_module_double(tensor_nn_gru(2, 2, &(tensor_gru_options){.bidirectional = true}));
    ASSERT_GRADIENTS(gru_output, random_variable(TENSOR_DIMS(3, 2)), random_variable(TENSOR_DIMS(2, 2)),
                     random_variable(TENSOR_DIMS(6, 2)));
    PASS();
}

TEST autocast_gives_the_16_bit_layers_result(void) {
    tensor_module *gru = tensor_nn_gru(2, 3, NULL);
    tensor_t *x = noise(TENSOR_DIMS(4, 2)), *h0 = noise(TENSOR_DIMS(1, 3));
    tensor_set_autocast(TENSOR_FLOAT16);
    tensor_t *output = tensor_nn_gru_forward(gru, x, h0).output;
    tensor_set_autocast(TENSOR_DEFAULT);
    ASSERT_MATCH(tensor_nn_gru_forward(tensor_module_half(gru), tensor_half(x), tensor_half(h0)).output,
                 output, 0);
    PASS();
}

TEST refuses_bad_arguments(void) {
    tensor_module *cell = tensor_nn_gru_cell(2, 3, true);
    tensor_t *x = noise(TENSOR_DIMS(5, 2));
    ASSERT_FAILS(tensor_nn_gru_cell_forward(cell, x, x), TENSOR_ERROR_SHAPE,
                 "h is [5, 2], but must be [5, 3]: [batch, hidden_size]");
    ASSERT_FAILS(tensor_module_forward(cell, tensor_unsqueeze(x, 0)), TENSOR_ERROR_SHAPE,
                 "must be [batch, 2] or [2]");
    ASSERT_FAILS(tensor_nn_gru_forward(cell, x, TENSOR_NONE).h, TENSOR_ERROR_ARGUMENT,
                 "a GRUCell, not the library's GRU");
    ASSERT_FAILS(tensor_nn_lstm(2, 3, &(tensor_lstm_options){.proj_size = 3}), TENSOR_ERROR_ARGUMENT,
                 "proj_size");
    ASSERT_FAILS(tensor_nn_rnn(2, 3, &(tensor_rnn_options){.num_layers = -1}), TENSOR_ERROR_ARGUMENT,
                 "num_layers");
    PASS();
}

static bool trains_once(void) {
    tensor_module *gru = tensor_nn_gru(1, 2, &(tensor_gru_options){.num_layers = 2, .dropout = 0.5});
    tensor_module *lstm = tensor_nn_lstm(2, 2, &(tensor_lstm_options){.bidirectional = true, .proj_size = 1});
    tensor_module *net = tensor_nn_sequential(TENSOR_MODULES(gru, lstm, tensor_nn_lstm_cell(2, 1, true)));
    return tensor_backward(tensor_sum(tensor_module_forward(net, noise(TENSOR_DIMS(2, 1)))));
}

TEST running_out_of_memory_is_an_error(void) {
    bool succeeded = false;
    for (long allowed = 0; !succeeded; allowed++) {
        tensor_scope scope = tensor_scope_begin();
        fail_allocation(allowed);
        succeeded = trains_once();
        fail_allocation(-1);
        tensor_scope_end(scope);
        ASSERT(succeeded || error_matches(TENSOR_ERROR_MEMORY, ""));
    }
    PASS();
}

SUITE(recurrent) {
    isolate_tests();
    RUN_TEST(rnn_matches_pytorch);
    RUN_TEST(gru_matches_pytorch_forward_and_backward);
    RUN_TEST(projected_lstm_matches_pytorch);
    RUN_TEST(cells_match_pytorch);
    RUN_TEST(gradients_match_finite_differences);
    RUN_TEST(autocast_gives_the_16_bit_layers_result);
    RUN_TEST(refuses_bad_arguments);
    RUN_TEST(running_out_of_memory_is_an_error);
}

TEST_PROGRAM(recurrent)
