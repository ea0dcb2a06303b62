/* Optimizers, and whole training steps. */
#include "compare.h"

using settings = std::vector<std::pair<tensor_hyper, double>>;

/* Three steps on the inputs, whose gradient is a function of themselves. */
static void compare_optimizer(const char *name, tensor_optim *(*make)(const tensor_dict *, double),
                              const settings &chosen, const tensors &inputs) {
    auto run = [&](const operands &x) {
        tensor_dict *parameters = tensor_dict_new();
        for (size_t index = 0; index < x.size(); index++)
            tensor_dict_set(parameters, std::to_string(index).c_str(), tensor_requires_grad_(x[index], true));
        tensor_optim *optimizer = make(parameters, 0.125);
        for (const auto &[which, value] : chosen)
            tensor_optim_set(optimizer, which, value);
        for (int step = 0; step < 3; step++) {
            for (tensor_t *parameter : x)
                tensor_set_grad(parameter,
                                tensor_contiguous(tensor_add(tensor_detach(parameter), tensor_scalar(3))));
            tensor_optim_step(optimizer);
        }
        return results(x.begin(), x.end());
    };
    compare(name, run, inputs, 16);
}

TEST optimizers_take_the_same_steps() {
    tensors mixed = {sample(TENSOR_FLOAT32, TENSOR_DIMS(9001)), sample(TENSOR_FLOAT32, TENSOR_DIMS(0)),
                     sample(TENSOR_FLOAT32, TENSOR_NO_DIMS)};
    for (tensor_dtype dtype : floating_dtypes)
        for (layout arrangement : writable_layouts)
            mixed.push_back(sample(dtype, TENSOR_DIMS(5, 13), arrangement));
    compare_optimizer("sgd", tensor_optim_sgd, {}, mixed);
    compare_optimizer("momentum", tensor_optim_sgd, {{TENSOR_MOMENTUM, 0.9}, {TENSOR_WEIGHT_DECAY, 0.1}},
                      mixed);
    compare_optimizer("adam", tensor_optim_adam, {{TENSOR_WEIGHT_DECAY, 0.1}}, mixed);
    compare_optimizer("adamw", tensor_optim_adamw, {{TENSOR_WEIGHT_DECAY, 0.1}}, mixed);

    compare_optimizer("nesterov", tensor_optim_sgd, {{TENSOR_MOMENTUM, 0.9}, {TENSOR_NESTEROV, true}}, mixed);
    compare_optimizer("dampened", tensor_optim_sgd, {{TENSOR_MOMENTUM, 0.9}, {TENSOR_DAMPENING, 0.5}}, mixed);
    compare_optimizer("amsgrad", tensor_optim_adam, {{TENSOR_AMSGRAD, true}, {TENSOR_BETA2, 0.5}}, mixed);
    compare_optimizer("rmsprop", tensor_optim_rmsprop, {{TENSOR_MAXIMIZE, true}}, mixed);
    compare_optimizer("centered", tensor_optim_rmsprop, {{TENSOR_CENTERED, true}, {TENSOR_MOMENTUM, 0.5}},
                      mixed);

    /* More than the arguments of one launch can describe. */
    tensors many;
    for (int64_t size = 1; size <= 150; size++)
        many.push_back(sample(TENSOR_FLOAT32, TENSOR_DIMS(size)));
    compare_optimizer("adam of many", tensor_optim_adam, {}, many);
    return verdict();
}

/* Under float16 autocast, with a scale so large that the first steps overflow and are skipped. */
static results train_in_mixed_precision(const operands &x) {
    tensor_manual_seed(1);
    tensor_module *net = tensor_nn_sequential(
        TENSOR_MODULES(tensor_nn_linear(8, 16, true), tensor_nn_relu(), tensor_nn_linear(16, 4, true)));
    tensor_dict *parameters = tensor_module_parameters(tensor_module_to(net, x.device));
    tensor_optim *optimizer = tensor_optim_sgd(parameters, 0.5);
    tensor_grad_scaler_options options = {};
    options.init_scale = 0x1p30;
    options.backoff_factor = 0x1p-10;
    tensor_grad_scaler *scaler = tensor_grad_scaler_new(&options);
    results seen;
    for (int step = 0; step < 5; step++) {
        tensor_dtype before = tensor_set_autocast(TENSOR_FLOAT16);
        tensor_t *logits = tensor_module_forward(net, x[0]);
        tensor_t *loss = tensor_cross_entropy(logits, x[1]);
        tensor_set_autocast(before);
        tensor_optim_zero_grad(optimizer);
        tensor_backward(tensor_grad_scaler_scale(scaler, loss));
        tensor_grad_scaler_unscale(scaler, optimizer);
        tensor_clip_grad_norm_(parameters, 0.25);
        tensor_grad_scaler_step(scaler, optimizer);
        tensor_grad_scaler_update(scaler);
        seen.push_back(logits);
    }
    seen.push_back(tensor_full(TENSOR_NO_DIMS, tensor_grad_scaler_get_scale(scaler), x.device));
    return seen;
}

TEST mixed_precision_takes_the_same_steps() {
    compare("mixed precision", train_in_mixed_precision,
            {sample(TENSOR_FLOAT32, TENSOR_DIMS(12, 8)), indices(0, 4, TENSOR_DIMS(12))}, 16);
    return verdict();
}

void test_training() {
    RUN_TEST(optimizers_take_the_same_steps);
    RUN_TEST(mixed_precision_takes_the_same_steps);
}
