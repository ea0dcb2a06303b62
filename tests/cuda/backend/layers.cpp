/* Modules and losses, forward and backward. */
#include "compare.h"

/* A layer chains many ops, and sums in another order than the CPU. */
constexpr double chained = 64;

/* Makes the module on the CPU from a fixed seed and moves it, so that both sides have the same weights. */
static void compare_module(const char *name, const std::function<tensor_module *()> &make,
                           tensor_dims input) {
    auto run = [&](const operands &x) {
        tensor_manual_seed(1);
        tensor_module *module = tensor_module_to(make(), tensor_options_of(x[0]));
        tensor_t *output = tensor_module_forward(module, tensor_requires_grad_(x[0], true));
        tensor_t *weights =
            tensor_to(sample(TENSOR_FLOAT32, tensor_shape(output)), tensor_options_of(output));
        tensor_backward_with(output, weights, nullptr);
        results all = {output, tensor_grad(x[0])};
        tensor_dict *parameters = tensor_module_parameters(module), *buffers = tensor_module_buffers(module);
        for (int64_t index = 0; index < tensor_dict_count(parameters); index++)
            all.push_back(tensor_grad(tensor_dict_get(parameters, tensor_dict_name(parameters, index))));
        for (int64_t index = 0; index < tensor_dict_count(buffers); index++)
            all.push_back(tensor_dict_get(buffers, tensor_dict_name(buffers, index)));
        return all;
    };
    for (tensor_dtype dtype : floating_dtypes)
        compare(name, run, {sample(dtype, input, layout::contiguous, values::precise)}, chained);
}

#define COMPARE_MODULE(make, ...) \
    compare_module(               \
        #make, [=] { return make; }, TENSOR_DIMS(__VA_ARGS__))

TEST recurrent_layers() {
    tensor_lstm_options deep = {};
    deep.num_layers = 2;
    deep.bidirectional = deep.batch_first = true;
    COMPARE_MODULE(tensor_nn_lstm(5, 32, nullptr), 3, 9, 5);
    COMPARE_MODULE(tensor_nn_lstm(4, 7, &deep), 2, 3, 4);
    COMPARE_MODULE(tensor_nn_lstm(4, 1, nullptr), 2, 4);
    deep.proj_size = 3;
    COMPARE_MODULE(tensor_nn_lstm(4, 8, &deep), 2, 3, 4);
    COMPARE_MODULE(tensor_nn_gru(5, 12, nullptr), 3, 2, 5);
    COMPARE_MODULE(tensor_nn_rnn(5, 12, nullptr), 3, 2, 5);
    return verdict();
}

TEST attention() {
    tensor_transformer_layer_options small = {};
    small.dim_feedforward = 24;
    small.dropout = {true, 0};
    small.activation = TENSOR_TRANSFORMER_GELU;
    COMPARE_MODULE(tensor_nn_transformer_encoder_layer(16, 2, &small), 5, 2, 16);
    for (tensor_dtype dtype : floating_dtypes) {
        tensors inputs = {sample(dtype, TENSOR_DIMS(2, 3, 5, 8)),
                          sample(dtype, TENSOR_DIMS(2, 3, 7, 8), layout::transposed),
                          sample(TENSOR_BOOL, TENSOR_DIMS(5, 7))};
        compare_with_gradients(
            "causal", OF(tensor_scaled_dot_product_attention(x[0], x[1], x[1], TENSOR_NONE, 0, true)), inputs,
            chained);
        compare_with_gradients("masked",
                               OF(tensor_scaled_dot_product_attention(x[0], x[1], x[1], x[2], 0, false)),
                               inputs, chained);
    }
    return verdict();
}

TEST convolutions_and_pooling() {
    tensor_conv_options grouped = {};
    grouped.stride = grouped.dilation = TENSOR_DIMS(2, 1);
    grouped.padding = TENSOR_DIMS(1, 2);
    grouped.groups = 2;
    grouped.padding_mode = TENSOR_PAD_REFLECT;
    tensor_max_pool_options overlapping = {};
    overlapping.stride = TENSOR_DIMS(2, 2);
    overlapping.padding = TENSOR_DIMS(1, 1);
    COMPARE_MODULE(tensor_nn_conv1d(3, 4, TENSOR_DIMS(3), nullptr), 2, 3, 9);
    COMPARE_MODULE(tensor_nn_conv2d(4, 6, TENSOR_DIMS(3, 2), &grouped), 2, 4, 7, 6);
    COMPARE_MODULE(tensor_nn_conv_transpose2d(3, 2, TENSOR_DIMS(3, 3), nullptr), 2, 3, 4, 5);
    COMPARE_MODULE(tensor_nn_max_pool2d(TENSOR_DIMS(3, 3), &overlapping), 2, 3, 7, 8);
    COMPARE_MODULE(tensor_nn_avg_pool2d(TENSOR_DIMS(2, 3), nullptr), 2, 3, 7, 8);
    COMPARE_MODULE(tensor_nn_adaptive_avg_pool2d(TENSOR_DIMS(3, 5)), 2, 3, 7, 8);
    COMPARE_MODULE(tensor_nn_adaptive_max_pool2d(TENSOR_DIMS(3, 5)), 2, 3, 7, 8);
    for (auto mode : {TENSOR_INTERPOLATE_NEAREST, TENSOR_INTERPOLATE_BILINEAR, TENSOR_INTERPOLATE_BICUBIC}) {
        tensor_interpolate_options resized = {};
        resized.size = TENSOR_DIMS(7, 4);
        resized.mode = mode;
        COMPARE_MODULE(tensor_nn_upsample(&resized), 2, 3, 4, 5);
    }
    return verdict();
}

TEST norms() {
    COMPARE_MODULE(tensor_nn_batch_norm1d(5, nullptr), 9, 5);
    COMPARE_MODULE(tensor_module_eval(tensor_nn_batch_norm2d(3, nullptr)), 2, 3, 4, 5);
    COMPARE_MODULE(tensor_nn_instance_norm2d(3, nullptr), 2, 3, 4, 5);
    COMPARE_MODULE(tensor_nn_group_norm(2, 4, nullptr), 2, 4, 9);
    COMPARE_MODULE(tensor_nn_layer_norm(TENSOR_DIMS(40), nullptr), 3, 40);
    COMPARE_MODULE(tensor_nn_rms_norm(TENSOR_DIMS(40), nullptr), 3, 40);
    return verdict();
}

TEST losses() {
    for (tensor_dtype dtype : floating_dtypes) {
        tensors inputs = {sample(dtype, TENSOR_DIMS(9, 40)), sample(dtype, TENSOR_DIMS(9, 40)),
                          indices(0, 40, TENSOR_DIMS(9))};
        tensor_cross_entropy_options smoothed = {};
        smoothed.ignore_index = {true, tensor_at(inputs[2], TENSOR_DIMS(3))};
        smoothed.label_smoothing = 0.1;
        compare_with_gradients("mse_loss", OF(tensor_mse_loss(x[0], x[1])), inputs, chained);
        compare_with_gradients("huber_loss", OF(tensor_huber_loss(x[0], x[1])), inputs, chained);
        compare_with_gradients("kl_div", OF(tensor_kl_div(x[0], tensor_sigmoid(x[1]))), inputs, chained);
        compare_with_gradients("binary_cross_entropy",
                               OF(tensor_binary_cross_entropy(tensor_sigmoid(x[0]), tensor_sigmoid(x[1]))),
                               inputs, chained);
        compare_with_gradients("with logits",
                               OF(tensor_binary_cross_entropy_with_logits(x[0], tensor_sigmoid(x[1]))),
                               inputs, chained);
        compare_with_gradients("multi_margin_loss", OF(tensor_multi_margin_loss(x[0], x[2])), inputs,
                               chained);
        compare_with_gradients("cosine_similarity", OF(tensor_cosine_similarity(x[0], x[1], 1, 1e-8)), inputs,
                               chained);
        compare_with_gradients("cross_entropy", OF(tensor_cross_entropy(x[0], x[2])), inputs, chained);
        compare_with_gradients("smoothed", OF(tensor_cross_entropy_with(x[0], x[2], &smoothed)), inputs,
                               chained);
    }
    compare_failure("a class out of range", OF(tensor_cross_entropy(x[0], x[1])),
                    {floats("[[1, 2]]"), int64s("[2]")});
    return verdict();
}

void test_layers() {
    RUN_TEST(recurrent_layers);
    RUN_TEST(attention);
    RUN_TEST(convolutions_and_pooling);
    RUN_TEST(norms);
    RUN_TEST(losses);
}
