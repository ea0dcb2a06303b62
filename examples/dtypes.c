/* Dtypes, casts and the default dtype. */
#include "tensor.h"

int main(void) {
    tensor_scope scope = tensor_scope_begin();

    /* The dtype comes from the values, unless you name one. */
    tensor_t *counts = tensor_literal("[1, 2, 300]", TENSOR_DEFAULT);
    tensor_t *reals = tensor_literal("[0.1, 2.7, -1.5]", TENSOR_DEFAULT);
    puts(tensor_dtype_name(tensor_dtype_of(counts))); /* => int64 */
    puts(tensor_dtype_name(tensor_dtype_of(reals)));  /* => float32 */

    /* A cast makes a new tensor. Floats round; toward an integer they truncate; integers wrap. */
    tensor_print(tensor_half(reals)); /* => tensor([ 0.1000, 2.6992, -1.5000], dtype=torch.float16) */
    tensor_print(tensor_long(reals)); /* => tensor([ 0, 2, -1]) */
    tensor_print(tensor_to(counts, TENSOR_UINT8)); /* => tensor([ 1, 2, 44], dtype=torch.uint8) */

    /* Mixed operands promote, but a plain number never widens a tensor of its own kind. */
    tensor_t *halved = tensor_mul(tensor_half(counts), tensor_scalar(0.5));
    puts(tensor_dtype_name(tensor_dtype_of(tensor_add(counts, reals)))); /* => float32 */
    puts(tensor_dtype_name(tensor_dtype_of(halved)));                    /* => float16 */

    /* The default dtype is what floating results get when nothing else decides. */
    tensor_set_default_dtype(TENSOR_FLOAT64);
    tensor_t *zeros = tensor_zeros(TENSOR_DIMS(2), TENSOR_DEFAULT);
    puts(tensor_dtype_name(tensor_dtype_of(zeros)));                      /* => float64 */
    puts(tensor_dtype_name(tensor_dtype_of(tensor_div(counts, counts)))); /* => float64 */

    /* The new_ calls follow an existing tensor instead. */
    tensor_print(tensor_new_ones(halved, TENSOR_DIMS(2))); /* => tensor([1., 1.], dtype=torch.float16) */

    tensor_scope_end(scope);
    return tensor_error() != NULL;
}
