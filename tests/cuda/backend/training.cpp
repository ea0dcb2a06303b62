/* Optimizers, and whole training steps. */
#include "compare.h"

extern "C" {
#include "../../../examples/char_lstm/model.h"
}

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

    /* More than the arguments of one launch can describe. */
    tensors many;
    for (int64_t size = 1; size <= 150; size++)
        many.push_back(sample(TENSOR_FLOAT32, TENSOR_DIMS(size)));
    compare_optimizer("adam of many", tensor_optim_adam, {}, many);
    return verdict();
}

/* The steps of examples/char_lstm, but for dropout, which draws other numbers on each device. */
static results train_char_lstm(const operands &x) {
    tensor_manual_seed(1);
    tensor_module *model = tensor_module_eval(model_new(counting(TENSOR_DIMS(20), TENSOR_INT64)));
    tensor_dict *parameters = tensor_module_parameters(tensor_module_to(model, x.device));
    tensor_optim *optimizer = tensor_optim_adamw(parameters, 0.01);
    results losses_and_norms;
    for (tensor_t *passages : x) {
        tensor_optim_zero_grad(optimizer);
        losses_and_norms.push_back(model_loss(model, passages));
        tensor_backward(losses_and_norms.back());
        losses_and_norms.push_back(tensor_clip_grad_norm_(parameters, 1));
        tensor_optim_step(optimizer);
    }
    return losses_and_norms;
}

TEST the_example_model_takes_the_same_steps() {
    /* One batch throughout, so that each loss depends strongly on the step before it. */
    compare("char_lstm", train_char_lstm, tensors(4, indices(0, 20, TENSOR_DIMS(7, 3))), 256);
    return verdict();
}

void test_training() {
    RUN_TEST(optimizers_take_the_same_steps);
    RUN_TEST(the_example_model_takes_the_same_steps);
}
