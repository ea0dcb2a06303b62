/* A user's program, built outside the checkout: it fits a line, and says which release it was built with. */
#include "tensor.h"

int main(void) {
    tensor_scope program = tensor_scope_begin();
    tensor_t *x = tensor_view(tensor_linspace(-1, 1, 32, TENSOR_FLOAT32), TENSOR_DIMS(32, 1));
    tensor_t *y = tensor_add(tensor_mul(x, tensor_scalar(3)), tensor_scalar(2));
    tensor_module *net = tensor_nn_linear(1, 1, true);
    tensor_optim *sgd = tensor_optim_sgd(tensor_module_parameters(net), 0.4);

    for (int step = 0; step < 100; step++) {
        tensor_scope temporaries = tensor_scope_begin();
        tensor_optim_zero_grad(sgd);
        if (tensor_backward(tensor_mse_loss(tensor_module_forward(net, x), y))) tensor_optim_step(sgd);
        tensor_scope_end(temporaries);
    }
    printf("%s %d.%d.%d: y = %.3f x + %.3f\n", tensor_version(), TENSOR_VERSION_MAJOR, TENSOR_VERSION_MINOR,
           TENSOR_VERSION_PATCH, tensor_item(tensor_module_get(net, "weight")),
           tensor_item(tensor_module_get(net, "bias")));
    tensor_scope_end(program);
    return tensor_error() != NULL;
}
