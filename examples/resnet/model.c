/* The network of "Deep Residual Learning for Image Recognition" (He, Zhang, Ren and Sun, 2015). */
#include "model.h"

static tensor_module *conv(int64_t in, int64_t out, int64_t size, int64_t stride) {
    tensor_conv_options options = {
        .stride = TENSOR_DIMS(stride), .padding = TENSOR_DIMS(size / 2), .no_bias = true};
    return tensor_nn_conv2d(in, out, TENSOR_DIMS(size), &options);
}

static tensor_t *run(tensor_module *m, const char *child, const tensor_t *x) {
    return tensor_module_forward(tensor_module_get_submodule(m, child), x);
}

static tensor_t *block_forward(tensor_module *self, const tensor_t *x, void *user) {
    (void)user;
    tensor_t *y = tensor_relu_(run(self, "bn1", run(self, "conv1", x)));
    y = run(self, "bn2", run(self, "conv2", y));
    return tensor_relu_(tensor_add_(y, run(self, "downsample", x)));
}

/* A block that widens the channels also halves the height and the width. */
static tensor_module *block(int64_t in, int64_t out) {
    int64_t stride = in == out ? 1 : 2;
    tensor_module *m = tensor_module_new("BasicBlock", block_forward, NULL, NULL);
    bool is_built = tensor_module_add_module(m, "conv1", conv(in, out, 3, stride)) &&
                    tensor_module_add_module(m, "bn1", tensor_nn_batch_norm2d(out, NULL)) &&
                    tensor_module_add_module(m, "conv2", conv(out, out, 3, 1)) &&
                    tensor_module_add_module(m, "bn2", tensor_nn_batch_norm2d(out, NULL));
    tensor_module *shortcut = in == out ? tensor_nn_identity()
                                        : tensor_nn_sequential(TENSOR_MODULES(
                                              conv(in, out, 1, stride), tensor_nn_batch_norm2d(out, NULL)));
    return is_built && tensor_module_add_module(m, "downsample", shortcut) ? m : NULL;
}

static tensor_module *stage(int64_t in, int64_t out) {
    tensor_module *first = block(in, out);
    return tensor_nn_sequential(TENSOR_MODULES(first, block(out, out)));
}

tensor_module *resnet18(int64_t classes) {
    tensor_max_pool_options halving = {.stride = TENSOR_DIMS(2), .padding = TENSOR_DIMS(1)};
    tensor_module *m = tensor_nn_sequential((tensor_module_list){0});
    bool is_built =
        tensor_module_add_module(m, "conv1", conv(3, 64, 7, 2)) &&
        tensor_module_add_module(m, "bn1", tensor_nn_batch_norm2d(64, NULL)) &&
        tensor_module_add_module(m, "act1", tensor_nn_relu()) &&
        tensor_module_add_module(m, "maxpool", tensor_nn_max_pool2d(TENSOR_DIMS(3), &halving)) &&
        tensor_module_add_module(m, "layer1", stage(64, 64)) &&
        tensor_module_add_module(m, "layer2", stage(64, 128)) &&
        tensor_module_add_module(m, "layer3", stage(128, 256)) &&
        tensor_module_add_module(m, "layer4", stage(256, RESNET_FEATURES)) &&
        tensor_module_add_module(m, "global_pool", tensor_nn_adaptive_avg_pool2d(TENSOR_DIMS(1))) &&
        tensor_module_add_module(m, "flatten", tensor_nn_flatten(1, -1)) &&
        tensor_module_add_module(m, "fc", tensor_nn_linear(RESNET_FEATURES, classes, true));
    return is_built ? m : NULL;
}

tensor_module *resnet18_load(const char *path) {
    tensor_scope file = tensor_scope_begin();
    tensor_load_safetensors_options cast = {.dtype = tensor_get_default_dtype()};
    tensor_dict *state = tensor_load_safetensors_with(path, &cast);
    tensor_t *biases = tensor_dict_get(state, "fc.bias");
    tensor_module *m = biases ? resnet18(tensor_numel(biases)) : NULL;
    return tensor_scope_return(file, tensor_module_load_state_dict(m, state, true) ? m : NULL);
}
