/* Creation, slicing, masks and assignment. */
#include "tensor.h"

int main(void) {
    tensor_scope scope = tensor_scope_begin();

    const float data[] = {1, 2, 3, 4};
    tensor_print(
        tensor_from_data(data, TENSOR_DIMS(2, 2), TENSOR_FLOAT32)); /* => tensor([[1., 2.], [3., 4.]]) */
    tensor_print(tensor_linspace(0, 1, 3, TENSOR_DEFAULT));         /* => tensor([0.0000, 0.5000, 1.0000]) */

    /* A seed gives the numbers that it gives in PyTorch. */
    tensor_manual_seed(0);
    tensor_print(tensor_rand(TENSOR_DIMS(3), TENSOR_DEFAULT)); /* => tensor([0.4963, 0.7682, 0.0885]) */

    /* Subscripts are Python's, and take integers as printf does. */
    tensor_t *x = tensor_view(tensor_arange_int(0, 12, 1, TENSOR_DEFAULT), TENSOR_DIMS(3, 4));
    int row = 1;
    tensor_print(tensor_index(x, "%d, ::2", row)); /* => tensor([4, 6]) */
    tensor_print(tensor_index(x, "..., -1"));      /* => tensor([ 3, 7, 11]) */

    /* Each @ stands for a tensor: of indices, or a mask. */
    tensor_t *rows = tensor_literal("[2, 0]", TENSOR_DEFAULT);
    tensor_t *large = tensor_gt(x, tensor_scalar(8));
    tensor_print(tensor_index_by(x, "@, 1:3", TENSOR_LIST(rows))); /* => tensor([[ 9, 10], [ 1, 2]]) */
    tensor_print(tensor_index_by(x, "@", TENSOR_LIST(large)));     /* => tensor([ 9, 10, 11]) */

    /* x[0] = 7; x[large] = 0; x[1, 1] = -1 */
    tensor_fill_(tensor_index(x, "0"), 7);
    tensor_index_put_(x, "@", TENSOR_LIST(large), tensor_scalar_int(0), false);
    tensor_set_at_(x, TENSOR_DIMS(1, 1), -1);
    tensor_print(x); /* => tensor([[ 7, 7, 7, 7], [ 4, -1, 6, 7], [ 8, 0, 0, 0]]) */

    tensor_scope_end(scope);
    return tensor_error() != NULL;
}
