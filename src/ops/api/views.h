/* ---- Views -----------------------------------------------------------------------------------------------
 *
 * Unless its comment says otherwise, each of these shares its source's memory. A write through a view reaches
 * the source, and autograd follows it. */
#ifndef TENSOR_OPS_API_VIEWS_H
#define TENSOR_OPS_API_VIEWS_H

#include "core/api/types.h"

/* One size may be -1. A view fails where the strides do not allow it; a reshape then copies. */
TENSOR_API tensor_t *tensor_view(const tensor_t *t, tensor_dims shape);
TENSOR_API tensor_t *tensor_view_as(const tensor_t *t, const tensor_t *other);
TENSOR_API tensor_t *tensor_reshape(const tensor_t *t, tensor_dims shape);
TENSOR_API tensor_t *tensor_reshape_as(const tensor_t *t, const tensor_t *other);
/* Merges the axes from `start_dim` to `end_dim`, both included. Copies where a reshape would. */
TENSOR_API tensor_t *tensor_flatten(const tensor_t *t, int start_dim, int end_dim);
/* One contiguous dimension; a copy unless `t` is contiguous. */
TENSOR_API tensor_t *tensor_ravel(const tensor_t *t);
TENSOR_API tensor_t *tensor_unflatten(const tensor_t *t, int dim, tensor_dims sizes);
TENSOR_API tensor_t *tensor_squeeze(const tensor_t *t);
TENSOR_API tensor_t *tensor_squeeze_dim(const tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_squeeze_dims(const tensor_t *t, tensor_dims dims);
TENSOR_API tensor_t *tensor_unsqueeze(const tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_atleast_1d(const tensor_t *t);
TENSOR_API tensor_t *tensor_atleast_2d(const tensor_t *t);
TENSOR_API tensor_t *tensor_atleast_3d(const tensor_t *t);
/* view(dtype): the same bytes as another dtype, without gradients. The last axis takes up a change of size.
 */
TENSOR_API tensor_t *tensor_view_dtype(const tensor_t *t, tensor_dtype dtype);

/* t() and .T: all axes reversed. (tensor_t names the type.) */
TENSOR_API tensor_t *tensor_T(const tensor_t *t);
/* The last two axes swapped. */
TENSOR_API tensor_t *tensor_mT(const tensor_t *t);
TENSOR_API tensor_t *tensor_transpose(const tensor_t *t, int dim0, int dim1);
TENSOR_API tensor_t *tensor_permute(const tensor_t *t, tensor_dims order);
TENSOR_API tensor_t *tensor_movedim(const tensor_t *t, tensor_dims source, tensor_dims destination);

/* A size of -1 keeps the size that is there. */
TENSOR_API tensor_t *tensor_expand(const tensor_t *t, tensor_dims shape);
TENSOR_API tensor_t *tensor_expand_as(const tensor_t *t, const tensor_t *other);
/* `results` has room for one handle for each tensor. */
TENSOR_API bool tensor_broadcast_tensors(tensor_list tensors, tensor_t **results);

TENSOR_API tensor_t *tensor_select(const tensor_t *t, int dim, int64_t index);
/* start:stop:step, clamped as in Python, so INT64_MAX means "to the end". The step is positive. */
TENSOR_API tensor_t *tensor_slice(const tensor_t *t, int dim, int64_t start, int64_t stop, int64_t step);
TENSOR_API tensor_t *tensor_narrow(const tensor_t *t, int dim, int64_t start, int64_t length);
TENSOR_API tensor_t *tensor_diagonal(const tensor_t *t, int64_t offset, int dim1, int dim2);
/* Windows of `size`, `step` apart, along `dim`; a new last axis runs through each window. */
TENSOR_API tensor_t *tensor_unfold(const tensor_t *t, int dim, int64_t size, int64_t step);
/* `offset` counts elements from the start of the storage, as tensor_storage_offset does. */
TENSOR_API tensor_t *tensor_as_strided(const tensor_t *t, tensor_dims shape, tensor_dims strides,
                                       int64_t offset);

/* These return the number of pieces, and fill `pieces` only if they all fit in `capacity`. As in PyTorch, a
 * piece from any but tensor_tensor_split cannot be changed in place while gradients are recorded. */
TENSOR_API int64_t tensor_split(const tensor_t *t, int64_t size, int dim, tensor_t **pieces,
                                int64_t capacity);
TENSOR_API int64_t tensor_split_with_sizes(const tensor_t *t, const int64_t *sizes, int64_t count, int dim,
                                           tensor_t **pieces, int64_t capacity);
TENSOR_API int64_t tensor_chunk(const tensor_t *t, int64_t chunks, int dim, tensor_t **pieces,
                                int64_t capacity);
TENSOR_API int64_t tensor_unbind(const tensor_t *t, int dim, tensor_t **pieces, int64_t capacity);
/* Exactly `sections` pieces, whose sizes differ by at most one. */
TENSOR_API int64_t tensor_tensor_split(const tensor_t *t, int64_t sections, int dim, tensor_t **pieces,
                                       int64_t capacity);
/* Cuts before each of `count` indices. */
TENSOR_API int64_t tensor_tensor_split_indices(const tensor_t *t, const int64_t *indices, int64_t count,
                                               int dim, tensor_t **pieces, int64_t capacity);

#endif
