/* Attention, as functions and layers. Literal values are PyTorch 2.13's, after torch.manual_seed(0). */
#include "support.h"

static tensor_t *noise(tensor_dims shape) {
    return tensor_randn(shape, TENSOR_FLOAT32);
}

static tensor_t *attend(const tensor_t *query, const tensor_t *key, const tensor_t *value) {
    return tensor_scaled_dot_product_attention(query, key, value, TENSOR_NONE, 0, false);
}

TEST equal_scores_average_the_visible_values(void) {
    tensor_t *zeros = floats("[[0], [0], [0]]"), *values = floats("[[3], [6], [12]]");
    ASSERT_NEAR("[[7], [7], [7]]", attend(zeros, zeros, values));
    ASSERT_NEAR("[[3], [4.5], [7]]",
                tensor_scaled_dot_product_attention(zeros, zeros, values, TENSOR_NONE, 0, true));
    tensor_t *allowed = bools("[[0, 1, 1], [0, 0, 0], [1, 0, 1]]");
    ASSERT_NEAR("[[9], [0], [7.5]]",
                tensor_scaled_dot_product_attention(zeros, zeros, values, allowed, 0, false));
    ASSERT_NEAR("[[0], [0], [7.5]]",
                tensor_scaled_dot_product_attention(zeros, zeros, values, allowed, 0, true));
    tensor_t *bias = tensor_log(floats("[2, 1, 0]"));
    ASSERT_NEAR("[[4], [4], [4]]", tensor_scaled_dot_product_attention(zeros, zeros, values, bias, 0, false));
    ASSERT_NEAR("[[0], [0], [0]]", tensor_scaled_dot_product_attention(zeros, zeros, values, bias, 1, false));
    PASS();
}

TEST takes_empty_operands(void) {
    tensor_t *some = noise(TENSOR_DIMS(2, 1)), *none = noise(TENSOR_DIMS(0, 1));
    ASSERT_NEAR("[[0], [0]]",
                tensor_scaled_dot_product_attention(some, none, none, noise(TENSOR_DIMS(2, 0)), 0.5, true));
    ASSERT_SHAPE(attend(none, some, some), 0, 1);
    ASSERT_SHAPE(attend(noise(TENSOR_DIMS(0, 3, 1)), some, some), 0, 3, 1);
    PASS();
}

static tensor_t *causal_formula(const tensor_t *x) {
    int64_t length = tensor_size(x, -2);
    tensor_t *scores =
        tensor_div(tensor_matmul(x, tensor_mT(x)), tensor_scalar(sqrt((double)tensor_size(x, -1))));
    tensor_t *future = tensor_triu(tensor_new_full(x, TENSOR_DIMS(length, length), -INFINITY), 1);
    return tensor_matmul(tensor_softmax(tensor_add(scores, future), -1), x);
}

static tensor_t *gradient_of_squares(const tensor_t *output, const tensor_t *x) {
    tensor_t *gradient = NULL;
    tensor_autograd_grad(TENSOR_LIST(tensor_sum(tensor_square(output))), TENSOR_LIST(x), TENSOR_NO_TENSORS,
                         NULL, &gradient);
    return gradient;
}

static tensor_t *causal_gradient(tensor_t *const *in) {
    return gradient_of_squares(tensor_scaled_dot_product_attention(in[0], in[0], in[0], TENSOR_NONE, 0, true),
                               in[0]);
}

TEST blocks_agree_with_the_formula_on_any_threads(void) {
    tensor_t *x = random_variable(TENSOR_DIMS(2, 300, 8));
    ASSERT_MATCH(causal_formula(x), tensor_scaled_dot_product_attention(x, x, x, TENSOR_NONE, 0, true),
                 1e-12);
    ASSERT_MATCH(gradient_of_squares(causal_formula(x), x), causal_gradient(&x), 1e-12);
    ASSERT_THREADS_AGREE(causal_gradient, x);
    PASS();
}

/* The output is linear in the values, so their gradient gives it back only if the same weights were dropped.
 */
TEST backward_drops_what_forward_dropped(void) {
    tensor_t *x = tensor_double(noise(TENSOR_DIMS(600, 2))), *values = random_variable(TENSOR_DIMS(600, 1));
    tensor_t *total = tensor_sum(tensor_scaled_dot_product_attention(x, x, values, TENSOR_NONE, 0.5, false));
    tensor_t *state = tensor_get_rng_state();
    ASSERT(tensor_backward(total));
    ASSERT_MATCH(total, tensor_sum(tensor_mul(tensor_grad(values), values)), 1e-12);
    ASSERT_MATCH(state, tensor_get_rng_state(), 0);
    PASS();
}

/* The most bytes that the program has held, after passes forward and backward with each kind of mask. */
static double peak_bytes_after(int64_t length) {
    tensor_scope scope = tensor_scope_begin();
    tensor_t *x = tensor_requires_grad_(noise(TENSOR_DIMS(length, 2)), true);
    tensor_t *padding = tensor_ones(TENSOR_DIMS(length), TENSOR_BOOL);
    bool ran =
        tensor_backward(tensor_sum(tensor_scaled_dot_product_attention(x, x, x, padding, 0, false))) &&
        tensor_backward(tensor_sum(tensor_scaled_dot_product_attention(x, x, x, TENSOR_NONE, 0, true)));
    tensor_scope_end(scope);
    return ran ? (double)tensor_memory_stats(TENSOR_CPU).peak_bytes : NAN;
}

/* It runs first, as the peak never falls. */
TEST memory_is_linear_in_the_length(void) {
    enum { SHORT = 1024, LONG = 4096 };
    double shorter = peak_bytes_after(SHORT), longer = peak_bytes_after(LONG);
    ASSERT(longer <= shorter * LONG / SHORT);
    ASSERT(longer < (double)sizeof(float) * LONG * LONG / 8);
    PASS();
}

TEST half_precision_rounds_once(void) {
    for (int i = 0; i < 2; i++) {
        tensor_dtype dtype = i ? TENSOR_FLOAT16 : TENSOR_BFLOAT16;
        tensor_t *x = tensor_to(noise(TENSOR_DIMS(2, 20, 8)), dtype), *wide = tensor_float(x);
        ASSERT_MATCH(tensor_to(attend(wide, wide, wide), dtype), attend(x, x, x), 0);
    }
    PASS();
}

/* One query reads 16-bit keys and values in place. The sums then have another order, so the last bit may
 * differ. */
TEST one_query_over_a_narrow_cache(void) {
    static const int64_t keys[] = {1, 7, 150}, widths[] = {3, 64, 70};
    for (int i = 0; i < 2 * 3 * 3 * 2; i++) {
        tensor_dtype dtype = i % 2 ? TENSOR_FLOAT16 : TENSOR_BFLOAT16;
        int64_t count = keys[i / 2 % 3], width = widths[i / 6 % 3], heads = i < 18 ? 1 : 3;
        tensor_t *query = tensor_to(noise(TENSOR_DIMS(heads, 1, width)), dtype);
        tensor_t *cache = tensor_to(noise(TENSOR_DIMS(2, heads, count + 2, width)), dtype);
        tensor_t *key = tensor_index(cache, "0, :, 2:"), *value = tensor_index(cache, "1, :, 2:");
        tensor_t *wide = attend(tensor_float(query), tensor_float(key), tensor_float(value));
        tensor_t *error = tensor_abs(tensor_sub(attend(query, key, value), wide));
        tensor_t *half_a_bit = tensor_mul(tensor_abs(wide), tensor_scalar(i % 2 ? 0x1p-11 : 0x1p-8));
        ASSERT_IN_RANGE(0, tensor_item(tensor_max(tensor_relu(tensor_sub(error, half_a_bit)))), 1e-6);
    }
    PASS();
}

TEST autocast_lowers_the_function_and_the_layer(void) {
    tensor_t *x = noise(TENSOR_DIMS(3, 2, 4)), *low = tensor_bfloat16(x);
    tensor_module *layer = tensor_nn_multihead_attention(4, 2, NULL);
    tensor_set_autocast(TENSOR_BFLOAT16);
    tensor_t *from_function = attend(x, low, x), *from_layer = tensor_module_forward(layer, x);
    tensor_set_autocast(TENSOR_DEFAULT);
    ASSERT_MATCH(attend(low, low, low), from_function, 0);
    ASSERT_MATCH(tensor_module_forward(tensor_module_bfloat16(layer), low), from_layer, 0);
    PASS();
}

static tensor_t *grouped_and_masked(tensor_t *const *in) {
    tensor_scaled_dot_product_attention_options options = {.scale = TENSOR_GIVEN(0.7), .enable_gqa = true};
    return tensor_scaled_dot_product_attention_with(in[0], in[1], in[2], in[3], 0, true, &options);
}

TEST gradients_match_finite_differences(void) {
    ASSERT_GRADIENTS(grouped_and_masked, random_variable(TENSOR_DIMS(4, 2, 2)),
                     random_variable(TENSOR_DIMS(2, 3, 2)), random_variable(TENSOR_DIMS(2, 3, 1)),
                     random_variable(TENSOR_DIMS(2, 3)));
    PASS();
}

TEST function_refuses_bad_arguments(void) {
    tensor_t *x = noise(TENSOR_DIMS(4, 3, 2)), *fewer = noise(TENSOR_DIMS(2, 3, 2));
    ASSERT_FAILS(attend(x, tensor_mT(x), x), TENSOR_ERROR_SHAPE, "must be [..., queries, width]");
    ASSERT_FAILS(attend(x, fewer, fewer), TENSOR_ERROR_SHAPE, "set enable_gqa");
    ASSERT_FAILS(attend(x, x, tensor_half(x)), TENSOR_ERROR_DTYPE, "the value");
    ASSERT_FAILS(grouped_and_masked((tensor_t *[]){fewer, x, x, TENSOR_NONE}), TENSOR_ERROR_SHAPE, "divides");
    ASSERT_FAILS(tensor_scaled_dot_product_attention(x, x, x, x, 0, false), TENSOR_ERROR_SHAPE,
                 "does not broadcast to [4, 3, 3]");
    ASSERT_FAILS(tensor_scaled_dot_product_attention(x, x, x, int64s("[1, 1, 0]"), 0, false),
                 TENSOR_ERROR_DTYPE, "tensor_bool");
    ASSERT_FAILS(tensor_scaled_dot_product_attention(x, x, x, NULL, 0, false), TENSOR_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(tensor_scaled_dot_product_attention(x, x, x, TENSOR_NONE, 2, false), TENSOR_ERROR_ARGUMENT,
                 "dropout");
    PASS();
}

static tensor_attention_result self_attend(tensor_module *layer, const tensor_t *x, const tensor_t *padding) {
    return tensor_nn_multihead_attention_forward(layer, x, x, x, padding, true, TENSOR_NONE, NULL);
}

TEST multihead_layer_matches_pytorch(void) {
    tensor_module *layer = tensor_nn_multihead_attention(4, 2, NULL);
    tensor_attention_result result = self_attend(layer, noise(TENSOR_DIMS(3, 4)), bools("[0, 0, 1]"));
    ASSERT_NEAR("[0.266215, 0.00394819, 0.114819, 0.115484]", tensor_select(result.output, 0, 2));
    ASSERT_NEAR("[[0.435036, 0.564965, 0], [0.479688, 0.520312, 0], [0.449335, 0.550665, 0]]",
                result.weights);
    PASS();
}

TEST encoder_matches_pytorch(void) {
    tensor_transformer_layer_options options = {.dim_feedforward = 8, .activation = TENSOR_TRANSFORMER_GELU};
    tensor_module *encoder =
        tensor_nn_transformer_encoder(tensor_nn_transformer_encoder_layer(4, 2, &options), 2);
    tensor_t *x = noise(TENSOR_DIMS(3, 1, 4));
    tensor_t *output = tensor_nn_transformer_encoder_forward(encoder, x, TENSOR_NONE, TENSOR_NONE, true);
    ASSERT_NEAR("[0.603781, 1.05402, -1.58729, -0.0705157]", tensor_index(output, "1, 0"));
    ASSERT_NEAR("[0.665408, 0.936358, -1.63683, 0.0350609]",
                tensor_index(tensor_module_forward(tensor_module_eval(encoder), x), "1, 0"));
    PASS();
}

TEST encoder_copies_its_layer(void) {
    tensor_module *layer = tensor_module_double(
        tensor_nn_transformer_encoder_layer(4, 2, &(tensor_transformer_layer_options){.dim_feedforward = 8}));
    tensor_module_requires_grad_(tensor_module_get_submodule(layer, "norm1"), false);
    tensor_module *encoder = tensor_nn_transformer_encoder(layer, 2);
    tensor_t *copy = tensor_module_get(encoder, "layers.1.linear2.weight");
    ASSERT_MATCH(tensor_module_get(layer, "linear2.weight"), copy, 0);
    ASSERT_FALSE(tensor_is_alias_of(tensor_module_get(encoder, "layers.0.linear2.weight"), copy));
    ASSERT(tensor_requires_grad(copy));
    ASSERT_FALSE(tensor_requires_grad(tensor_module_get(encoder, "layers.1.norm1.bias")));
    PASS();
}

TEST layers_refuse_bad_arguments(void) {
    tensor_module *layer = tensor_nn_multihead_attention(4, 2, NULL);
    tensor_t *x = noise(TENSOR_DIMS(3, 2, 4));
    ASSERT_FAILS(tensor_nn_multihead_attention(5, 2, NULL), TENSOR_ERROR_ARGUMENT, "multiple of the heads");
    ASSERT_FAILS(tensor_module_forward(layer, tensor_mT(x)), TENSOR_ERROR_SHAPE, "must be embed_dim, 4");
    ASSERT_FAILS(tensor_module_forward(layer, tensor_half(x)), TENSOR_ERROR_DTYPE, "tensor_module_half");
    ASSERT_FAILS(self_attend(layer, x, tensor_ones(TENSOR_DIMS(3, 2), TENSOR_BOOL)).weights,
                 TENSOR_ERROR_SHAPE, "key_padding_mask is [3, 2], but must be [2, 3]: [batch, keys]");
    ASSERT_FAILS(tensor_nn_transformer_encoder(layer, 2), TENSOR_ERROR_ARGUMENT,
                 "a MultiheadAttention, not the library's TransformerEncoderLayer");
    tensor_module *encoder = tensor_nn_transformer_encoder(
        tensor_nn_transformer_encoder_layer(4, 2, &(tensor_transformer_layer_options){.dim_feedforward = 2}),
        1);
    ASSERT_FAILS(tensor_nn_transformer_encoder_forward(encoder, x, floats("[[0]]"), TENSOR_NONE, false),
                 TENSOR_ERROR_SHAPE, "\"layers.0.self_attn\" of TransformerEncoder");
    PASS();
}

static tensor_t *negated_input(tensor_module *m, const tensor_t *input, void *user) {
    (void)m, (void)user;
    return tensor_neg(input);
}

static tensor_t *negated_output(tensor_module *m, const tensor_t *input, const tensor_t *output, void *user) {
    (void)m, (void)input, (void)user;
    return tensor_neg(output);
}

static tensor_t *own_forward(int which, tensor_module *m, const tensor_t *x) {
    switch (which) {
    case 0: return self_attend(m, x, TENSOR_NONE).output;
    case 1: return tensor_nn_transformer_encoder_layer_forward(m, x, TENSOR_NONE, TENSOR_NONE, false);
    case 2: return tensor_nn_gru_forward(m, x, TENSOR_NONE).output;
    default: return tensor_nn_lstm_cell_forward(m, x, TENSOR_NONE, TENSOR_NONE).h;
    }
}

TEST hooks_run_once_in_either_forward(void) {
    tensor_transformer_layer_options options = {.dim_feedforward = 2, .dropout = TENSOR_GIVEN(0)};
    tensor_module *layers[] = {tensor_nn_multihead_attention(4, 2, NULL),
                               tensor_nn_transformer_encoder_layer(4, 2, &options), tensor_nn_gru(4, 2, NULL),
                               tensor_nn_lstm_cell(4, 2, true)};
    tensor_t *x = noise(TENSOR_DIMS(3, 4));
    for (int i = 0; i < COUNT_OF(layers); i++) {
        tensor_t *expected = tensor_neg(own_forward(i, layers[i], tensor_neg(x)));
        ASSERT(tensor_module_register_forward_pre_hook(layers[i], negated_input, NULL, NULL));
        ASSERT(tensor_module_register_forward_hook(layers[i], negated_output, NULL, NULL));
        ASSERT_MATCH(expected, own_forward(i, layers[i], x), 0);
        ASSERT_MATCH(expected, tensor_module_forward(layers[i], x), 1e-6);
    }
    PASS();
}

static bool trains_once(int64_t length) {
    tensor_transformer_layer_options options = {.dim_feedforward = 2};
    tensor_module *encoder =
        tensor_nn_transformer_encoder(tensor_nn_transformer_encoder_layer(2, 1, &options), 1);
    tensor_t *x = tensor_requires_grad_(noise(TENSOR_DIMS(length, 2)), true);
    tensor_t *padding = tensor_zeros(TENSOR_DIMS(length), TENSOR_BOOL);
    tensor_t *encoded = tensor_nn_transformer_encoder_forward(encoder, x, TENSOR_NONE, padding, true);
    return tensor_backward(tensor_sum(tensor_scaled_dot_product_attention(encoded, x, x, padding, 0, true)));
}

TEST running_out_of_memory_is_an_error(void) {
    bool succeeded = false;
    for (long allowed = 0; !succeeded; allowed++) {
        tensor_scope scope = tensor_scope_begin();
        fail_allocation(allowed);
        succeeded = trains_once(129);
        fail_allocation(-1);
        tensor_scope_end(scope);
        ASSERT(succeeded || error_matches(TENSOR_ERROR_MEMORY, ""));
        ASSERT(tensor_is_grad_enabled());
    }
    PASS();
}

SUITE(attention) {
    isolate_tests();
    RUN_TEST(memory_is_linear_in_the_length);
    RUN_TEST(equal_scores_average_the_visible_values);
    RUN_TEST(takes_empty_operands);
    RUN_TEST(blocks_agree_with_the_formula_on_any_threads);
    RUN_TEST(backward_drops_what_forward_dropped);
    RUN_TEST(half_precision_rounds_once);
    RUN_TEST(one_query_over_a_narrow_cache);
    RUN_TEST(autocast_lowers_the_function_and_the_layer);
    RUN_TEST(gradients_match_finite_differences);
    RUN_TEST(function_refuses_bad_arguments);
    RUN_TEST(multihead_layer_matches_pytorch);
    RUN_TEST(encoder_matches_pytorch);
    RUN_TEST(encoder_copies_its_layer);
    RUN_TEST(layers_refuse_bad_arguments);
    RUN_TEST(hooks_run_once_in_either_forward);
    RUN_TEST(running_out_of_memory_is_an_error);
}

TEST_PROGRAM(attention)
