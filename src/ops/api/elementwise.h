/* ---- Your own elementwise op ------------------------------------------------------------------------------
 *
 * Write the loop over plain arrays; the library brings broadcasting, promotion, strides and threads. */
#ifndef TENSOR_OPS_API_ELEMENTWISE_H
#define TENSOR_OPS_API_ELEMENTWISE_H

#include "core/api/types.h"

#define TENSOR_MAX_ELEMENTWISE_INPUTS 7

/* A loop sets result[i] from inputs[0][i], inputs[1][i] and so on, for i below `count`. It is called on
 * pieces of any size, on several threads at once, and may not call the library. `result` overlaps no input.
 *
 * Give at least one loop. Operands are promoted as for tensor_add, and converted to and from the narrowest
 * loop that holds their dtype: halves use `float32`, and that falls back on `float64`. Without an `int64`
 * loop, integers and bool give the default dtype. A dtype that no loop holds is an error. */
typedef struct {
    void (*float32)(float *result, const float *const *inputs, int64_t count, void *user);
    void (*float64)(double *result, const double *const *inputs, int64_t count, void *user);
    void (*int64)(int64_t *result, const int64_t *const *inputs, int64_t count, void *user);
    /* The gradient of inputs.at[input], given that of the result; the library sums it over broadcast axes.
     * Without it, an input that requires gradients is an error while they are enabled. */
    tensor_t *(*backward)(const tensor_t *grad, tensor_list inputs, int input, void *user);
    void *user; /* must last as long as any graph that records the op */
} tensor_elementwise_op;

/* The inputs are on the CPU. `out` may be one of them. */
TENSOR_API tensor_t *tensor_elementwise(const tensor_elementwise_op *op, tensor_list inputs);
TENSOR_API tensor_t *tensor_elementwise_out(tensor_t *out, const tensor_elementwise_op *op,
                                            tensor_list inputs);

#endif
