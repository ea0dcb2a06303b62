/* Reductions, products and broadcasting. */
#include "tensor.h"

int main(void) {
    tensor_scope scope = tensor_scope_begin();
    tensor_t *x = tensor_literal("[[1, 5, 3], [8, 2, 2]]", TENSOR_FLOAT32);

    printf("sum: %g\n", tensor_item(tensor_sum(x)));        /* => sum: 21 */
    tensor_print(tensor_sum_dim(x, TENSOR_DIMS(0), false)); /* => tensor([9., 7., 5.]) */
    tensor_ranked best = tensor_max_dim(x, 1, false);
    tensor_print(best.values);  /* => tensor([5., 8.]) */
    tensor_print(best.indices); /* => tensor([1, 0]) */

    /* Shapes line up from the end. With keepdim, each row's mean broadcasts back over its row. */
    tensor_print(tensor_sub(x, tensor_mean_dim(x, TENSOR_DIMS(1), true)));
    /* => tensor([[-2., 2., 0.], [ 4., -2., -2.]]) */

    /* Without it they do not line up, and the error says so. */
    if (!tensor_sub(x, tensor_mean_dim(x, TENSOR_DIMS(1), false))) puts(tensor_error());
    /* => tensor_sub: cannot broadcast [2, 3] with [2] */
    tensor_clear_error();

    /* matmul takes vectors, matrices and batches of them. */
    tensor_t *v = tensor_literal("[1, 0, -1]", TENSOR_FLOAT32);
    tensor_print(tensor_matmul(x, v));                          /* => tensor([-2., 6.]) */
    tensor_print(tensor_matmul(x, tensor_T(x)));                /* => tensor([[35., 24.], [24., 72.]]) */
    tensor_print(tensor_einsum("ij,ij->i", TENSOR_LIST(x, x))); /* => tensor([35., 72.]) */

    tensor_scope_end(scope);
    return tensor_error() != NULL;
}
