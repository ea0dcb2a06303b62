/* A shared library that works on the memory of NumPy arrays and PyTorch tensors. share.py calls it:
 *
 *     cc -O2 -shared -fPIC -I. examples/dlpack/columns.c -o libcolumns.so -lm
 *     python examples/dlpack/share.py ./libcolumns.so
 */
#define TENSOR_IMPLEMENTATION
#include "tensor.h"

/* Gives each column mean 0 and variance 1, in place. */
bool standardize(tensor_t *table) {
    tensor_scope scope = tensor_scope_begin();
    tensor_t *mean = tensor_mean_dim(table, TENSOR_DIMS(0), true);
    tensor_t *spread = tensor_sqrt(tensor_var_dim(table, TENSOR_DIMS(0), 0, true));
    bool done = tensor_copy_(table, tensor_div(tensor_sub(table, mean), spread)) != NULL;
    tensor_scope_end(scope);
    return done;
}

/* The caller releases the result. */
tensor_t *times_table(int64_t size) {
    tensor_scope scope = tensor_scope_begin();
    tensor_t *factors = tensor_arange_int(1, size + 1, 1, TENSOR_INT32);
    return tensor_scope_return(scope, tensor_mul(tensor_unsqueeze(factors, 1), factors));
}
