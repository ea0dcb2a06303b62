/* Views, joining and contiguity. */
#include "tensor.h"

int main(void) {
    tensor_scope scope = tensor_scope_begin();
    tensor_t *x = tensor_literal("[[1, 2, 3], [4, 5, 6]]", TENSOR_DEFAULT);

    /* A view shares memory, so a write through it reaches its source. */
    tensor_t *transposed = tensor_T(x);
    tensor_zero_(tensor_select(transposed, 0, 0));
    tensor_print(x); /* => tensor([[0, 2, 3], [0, 5, 6]]) */

    /* A transpose only swaps the strides. It is no longer contiguous, so it has no flat view. */
    printf("contiguous: %s\n", tensor_is_contiguous(transposed) ? "yes" : "no"); /* => contiguous: no */
    if (!tensor_view(transposed, TENSOR_DIMS(6))) puts(tensor_error());          /* => use tensor_reshape */
    tensor_clear_error();

    /* A reshape copies when it has to. */
    tensor_print(tensor_reshape(transposed, TENSOR_DIMS(-1))); /* => tensor([0, 0, 2, 5, 3, 6]) */

    /* Expanding repeats without copying. */
    tensor_t *column = tensor_unsqueeze(tensor_literal("[8, 9]", TENSOR_DEFAULT), 1);
    tensor_print(tensor_expand(column, TENSOR_DIMS(-1, 3))); /* => tensor([[8, 8, 8], [9, 9, 9]]) */

    /* cat joins along an axis that is there, stack along a new one, and split gives views again. */
    tensor_t *joined = tensor_cat(TENSOR_LIST(x, column), 1);
    tensor_print(joined); /* => tensor([[0, 2, 3, 8], [0, 5, 6, 9]]) */
    tensor_t *halves[2];
    if (tensor_split(joined, 2, 1, halves, 2) == 2)
        tensor_print(tensor_stack(TENSOR_LIST(halves[1], halves[0]), 0));
    /* => tensor([[[3, 8], [6, 9]], [[0, 2], [0, 5]]]) */

    tensor_scope_end(scope);
    return tensor_error() != NULL;
}
