/* ---- Joining -------------------------------------------------------------------------------------------
 *
 * Each of these copies at least one tensor into a new one, and promotes their dtypes. */
#ifndef TENSOR_OPS_API_JOIN_H
#define TENSOR_OPS_API_JOIN_H

#include "core/api/types.h"

/* Along an existing axis. A tensor of shape [0] goes with any others. The result is channels-last if all the
 * tensors are, and otherwise contiguous. */
TENSOR_API tensor_t *tensor_cat(tensor_list tensors, int dim);
TENSOR_API tensor_t *tensor_cat_out(tensor_t *out, tensor_list tensors, int dim);
/* Along a new axis. The shapes are equal. */
TENSOR_API tensor_t *tensor_stack(tensor_list tensors, int dim);
TENSOR_API tensor_t *tensor_stack_out(tensor_t *out, tensor_list tensors, int dim);
/* Along axis 1, or end to end if they are vectors. */
TENSOR_API tensor_t *tensor_hstack(tensor_list tensors);
TENSOR_API tensor_t *tensor_hstack_out(tensor_t *out, tensor_list tensors);
/* Along axis 0, with vectors as rows. */
TENSOR_API tensor_t *tensor_vstack(tensor_list tensors);
TENSOR_API tensor_t *tensor_vstack_out(tensor_t *out, tensor_list tensors);
/* Along axis 2, after tensor_atleast_3d. */
TENSOR_API tensor_t *tensor_dstack(tensor_list tensors);
TENSOR_API tensor_t *tensor_dstack_out(tensor_t *out, tensor_list tensors);
/* Along axis 1, with vectors as columns. */
TENSOR_API tensor_t *tensor_column_stack(tensor_list tensors);
TENSOR_API tensor_t *tensor_column_stack_out(tensor_t *out, tensor_list tensors);
/* Matrices, rows and numbers down the diagonal of a matrix of zeros. */
TENSOR_API tensor_t *tensor_block_diag(tensor_list tensors);

#endif
