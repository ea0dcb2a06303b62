/* Parameters against buffers, and what a module's cast does to each. */
#include "tensor.h"

static void list(const char *title, const tensor_dict *tensors) {
    printf("%s\n", title);
    for (int64_t i = 0; i < tensor_dict_count(tensors); i++) {
        const char *name = tensor_dict_name(tensors, i);
        printf("  %-22s %s\n", name, tensor_dtype_name(tensor_dtype_of(tensor_dict_get(tensors, name))));
    }
}

static void show(const tensor_module *net) {
    list("Parameters, which an optimizer steps:", tensor_module_parameters(net));
    list("Buffers, which it never does:", tensor_module_buffers(net));
}

static void train(tensor_module *net, tensor_optim *optimizer, const tensor_t *x, const tensor_t *y) {
    double value = 0;
    for (int step = 0; step < 20; step++) {
        tensor_scope temporaries = tensor_scope_begin();
        tensor_t *loss = tensor_mse_loss(tensor_module_forward(net, x), y);
        tensor_optim_zero_grad(optimizer);
        if (tensor_backward(loss)) tensor_optim_step(optimizer);
        value = tensor_item(loss);
        tensor_scope_end(temporaries);
    }
    printf("20 steps in %s bring the loss to %.3f\n\n", tensor_dtype_name(tensor_dtype_of(x)), value);
}

int main(void) {
    tensor_scope program = tensor_scope_begin();
    tensor_manual_seed(0);
    tensor_t *x = tensor_randn(TENSOR_DIMS(64, 4), TENSOR_FLOAT32);
    tensor_t *y = tensor_sum_dim(x, TENSOR_DIMS(1), true);

    tensor_module *net =
        tensor_nn_sequential(TENSOR_MODULES(tensor_nn_batch_norm1d(4, NULL), tensor_nn_linear(4, 1, true)));
    tensor_optim *adam = tensor_optim_adam(tensor_module_parameters(net), 0.03);
    tensor_t *weight = tensor_module_get(net, "1.weight");
    show(net);
    train(net, adam, x, y);

    /* In place. Floating parameters and buffers change; the integer counter does not. */
    tensor_module_half(net);
    show(net);
    printf("A handle taken before the cast follows it:\n");
    tensor_print(weight);

    /* The input does not follow, and the error says what to do. */
    if (tensor_error() || tensor_module_forward(net, x)) return 1;
    printf("\n%s\n\n", tensor_error());
    tensor_clear_error();

    /* The optimizer carries on, with its state still in float32. */
    train(net, adam, tensor_half(x), tensor_half(y));
    tensor_print(tensor_module_get(net, "0.num_batches_tracked"));

    tensor_scope_end(program);
    return tensor_error() != NULL;
}
