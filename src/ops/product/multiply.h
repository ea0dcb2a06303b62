/* The one op that the matrix products come down to: beta * addend + alpha * (a @ b), by matmul's rules. */
#ifndef TENSOR_OPS_PRODUCT_MULTIPLY_H
#define TENSOR_OPS_PRODUCT_MULTIPLY_H

#include "core/body.h"

/* The tensors are valid, and on one device. */
typedef struct {
    const tensor_t *a, *b;
    const tensor_t *addend; /* NULL for none */
    double beta, alpha;
    bool b_is_weight; /* it is [out, in], as a linear layer's, and multiplies transposed */
} tensor_matrix_product;

/* Each of these checks shapes and dtypes, and all but the last record one node. */
TENSOR_PRIVATE tensor_t *tensor_product_new(const tensor_matrix_product *product);
/* `t` is the addend. */
TENSOR_PRIVATE tensor_t *tensor_product_in_place(tensor_t *t, const tensor_matrix_product *product);
TENSOR_PRIVATE tensor_t *tensor_product_into(tensor_t *out, const tensor_matrix_product *product);

/* As tensor_product_new. But on the CPU, where no gradient is wanted and any addend fits, `b` may have 16
 * bits and the rest be float32. */
TENSOR_PRIVATE tensor_t *tensor_widening_product(const tensor_matrix_product *product);

/* Runs the kernel. The product has passed those checks, and `out` has its shape and dtype. */
TENSOR_PRIVATE bool tensor_product_launch(const tensor_t *out, const tensor_matrix_product *product);
/* The same for a @ b, of matrices whose sizes are all above 1, into a contiguous `out`. */
TENSOR_PRIVATE bool tensor_plain_product_launch(const tensor_array *out, const tensor_array *a,
                                                const tensor_array *b);

/* `t` as a matrix, whose rows take its first `row_axes` axes and whose columns the rest. Passes NULL through.
 */
TENSOR_PRIVATE tensor_t *tensor_as_matrix(const tensor_t *t, int row_axes);

#endif
