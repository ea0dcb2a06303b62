/* Gradients. */
#include "tensor.h"

static tensor_t *sum_of_cubes(const tensor_t *t) {
    return tensor_sum(tensor_pow(t, tensor_scalar(3)));
}

int main(void) {
    tensor_scope scope = tensor_scope_begin();
    tensor_t *x = tensor_literal("[1, 2, 3]", TENSOR_FLOAT32 | TENSOR_REQUIRES_GRAD);

    tensor_backward(sum_of_cubes(x));
    tensor_print(tensor_grad(x)); /* => tensor([ 3., 12., 27.]) */

    /* Gradients add up until you clear them. They flow through casts and views. */
    tensor_backward(tensor_sum(tensor_index(tensor_double(x), "1:")));
    tensor_print(tensor_grad(x)); /* => tensor([ 3., 13., 28.]) */
    tensor_set_grad(x, TENSOR_NONE);

    /* With create_graph, a gradient can be differentiated in turn. */
    tensor_backward_options options = {.create_graph = true};
    tensor_t *slope = NULL;
    tensor_autograd_grad(TENSOR_LIST(sum_of_cubes(x)), TENSOR_LIST(x), TENSOR_NO_TENSORS, &options, &slope);
    tensor_backward(tensor_sum(slope));
    tensor_print(tensor_grad(x)); /* => tensor([ 6., 12., 18.]) */

    /* A step by hand, as under torch.no_grad(). */
    bool was_enabled = tensor_set_grad_enabled(false);
    tensor_sub_(x, tensor_mul(tensor_grad(x), tensor_scalar(0.5)));
    tensor_set_grad_enabled(was_enabled);
    tensor_print(x); /* => tensor([-2., -4., -6.], requires_grad=True) */
    if (tensor_error()) return 1;

    /* Overwriting what the backward pass needs is caught. */
    tensor_t *y = tensor_zero_(tensor_exp(x));
    if (!tensor_backward(tensor_sum(y))) puts(tensor_error());
    /* => tensor_exp needs the float32 tensor of shape [3] that tensor_zero_ has since changed in place */
    tensor_clear_error();

    tensor_scope_end(scope);
    return 0;
}
