/* tensor.h's side of the training steps. The inputs are the batch, the targets and then the parameters. */
#include "ours.h"

static tensor_module *model;
static tensor_optim *adam;

static void start_training(tensor_module *network) {
    model = network;
    tensor_dict *parameters = tensor_module_parameters(model);
    tensor_set_grad_enabled(false);
    for (int i = 2; i < x_count; i++) {
        tensor_copy_(tensor_dict_get(parameters, tensor_dict_name(parameters, i - 2)), x[i]);
        tensor_release(x[i]);
    }
    tensor_set_grad_enabled(true);
    adam = tensor_optim_adam(parameters, 1e-3);
}

static tensor_module *linear_like(const tensor_t *weight) {
    return tensor_nn_linear(tensor_size(weight, 1), tensor_size(weight, 0), true);
}

static void start_linear(void) {
    start_training(linear_like(x[2]));
}

static void start_mlp(void) {
    start_training(
        tensor_nn_sequential(TENSOR_MODULES(linear_like(x[2]), tensor_nn_relu(), linear_like(x[4]))));
}

static void start_lstm(void) {
    tensor_module *lstm = tensor_nn_lstm(tensor_size(x[2], 1), tensor_size(x[3], 1), NULL);
    start_training(tensor_nn_sequential(TENSOR_MODULES(lstm, tensor_nn_flatten(0, 1), linear_like(x[6]))));
}

static tensor_module *halving_block(const tensor_t *weight) {
    int64_t out = tensor_size(weight, 0), in = tensor_size(weight, 1);
    tensor_conv_options same = {.same_padding = true, .no_bias = true};
    return tensor_nn_sequential(TENSOR_MODULES(tensor_nn_conv2d(in, out, TENSOR_DIMS(3), &same),
                                               tensor_nn_max_pool2d(TENSOR_DIMS(2), NULL),
                                               tensor_nn_batch_norm2d(out, NULL), tensor_nn_relu()));
}

/* The network of examples/fashion_mnist. */
static void start_cnn(void) {
    start_training(tensor_nn_sequential(TENSOR_MODULES(halving_block(x[2]), halving_block(x[5]),
                                                       tensor_nn_flatten(1, -1), linear_like(x[8]),
                                                       tensor_nn_relu(), linear_like(x[10]))));
}

static results descend(tensor_t *(*criterion)(const tensor_t *, const tensor_t *)) {
    tensor_t *prediction = tensor_module_forward(model, x[0]);
    tensor_t *loss = criterion(prediction, x[1]);
    tensor_release(prediction);
    tensor_backward(loss);
    tensor_optim_step(adam);
    tensor_optim_zero_grad(adam);
    return (results){{loss}};
}

static results regress(void) {
    return descend(tensor_mse_loss);
}

static results classify(void) {
    return descend(tensor_cross_entropy);
}

const op training_steps[] = {
    {"train_linear", regress, start_linear},
    {"train_mlp", classify, start_mlp},
    {"train_lstm", classify, start_lstm},
    {"train_cnn", classify, start_cnn},
    {NULL, NULL, NULL},
};
