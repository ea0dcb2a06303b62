/* ---- Rearranging ---------------------------------------------------------------------------------------
 *
 * Unless its comment says otherwise, each of these gives a copy. */
#ifndef TENSOR_OPS_API_REARRANGE_H
#define TENSOR_OPS_API_REARRANGE_H

#include "core/api/types.h"

TENSOR_API tensor_t *tensor_flip(const tensor_t *t, tensor_dims dims);
TENSOR_API tensor_t *tensor_fliplr(const tensor_t *t); /* axis 1 */
TENSOR_API tensor_t *tensor_flipud(const tensor_t *t); /* axis 0 */
/* `k` quarter turns from the first of two axes toward the second; PyTorch's default is TENSOR_DIMS(0, 1). */
TENSOR_API tensor_t *tensor_rot90(const tensor_t *t, int64_t k, tensor_dims dims);
/* One shift for each axis. With TENSOR_NO_DIMS, one shift of all the elements in row-major order. */
TENSOR_API tensor_t *tensor_roll(const tensor_t *t, tensor_dims shifts, tensor_dims dims);

/* A count for each axis; any more make new leading axes. tensor_tile also takes fewer, for the last axes. */
TENSOR_API tensor_t *tensor_repeat(const tensor_t *t, tensor_dims repeats);
TENSOR_API tensor_t *tensor_tile(const tensor_t *t, tensor_dims repeats);
/* Repeats each element of the flattened tensor, or each slice along `dim`. `repeats` is an integer tensor
 * with a count for each, or with one for all, such as tensor_scalar_int(2). */
TENSOR_API tensor_t *tensor_repeat_interleave(const tensor_t *t, const tensor_t *repeats);
TENSOR_API tensor_t *tensor_repeat_interleave_dim(const tensor_t *t, const tensor_t *repeats, int dim);

typedef enum {
    TENSOR_PAD_CONSTANT,  /* 0 0 | 1 2 3 | 0 0 */
    TENSOR_PAD_REFLECT,   /* 3 2 | 1 2 3 | 2 1 */
    TENSOR_PAD_REPLICATE, /* 1 1 | 1 2 3 | 3 3 */
    TENSOR_PAD_CIRCULAR   /* 2 3 | 1 2 3 | 1 2 */
} tensor_pad_mode;

/* `pad` holds pairs (before, after), starting from the last axis. A negative amount cuts. `value` is the
 * constant, and 0 in the other modes, which unlike PyTorch's take any number of dimensions. */
TENSOR_API tensor_t *tensor_pad(const tensor_t *t, tensor_dims pad, tensor_pad_mode mode, double value);

/* [..., C * factor^2, H, W] to [..., C, H * factor, W * factor], and back. */
TENSOR_API tensor_t *tensor_pixel_shuffle(const tensor_t *t, int64_t upscale_factor);
TENSOR_API tensor_t *tensor_pixel_unshuffle(const tensor_t *t, int64_t downscale_factor);

/* The last two axes, with zeros above (tril) or below (triu) a diagonal: 0 is the main one, 1 is above it. */
TENSOR_API tensor_t *tensor_tril(const tensor_t *t, int64_t diagonal);
TENSOR_API tensor_t *tensor_tril_(tensor_t *t, int64_t diagonal);
TENSOR_API tensor_t *tensor_tril_out(tensor_t *out, const tensor_t *t, int64_t diagonal);
TENSOR_API tensor_t *tensor_triu(const tensor_t *t, int64_t diagonal);
TENSOR_API tensor_t *tensor_triu_(tensor_t *t, int64_t diagonal);
TENSOR_API tensor_t *tensor_triu_out(tensor_t *out, const tensor_t *t, int64_t diagonal);
/* [2, count]: the rows and columns of such a triangle. int64, or int32 if the options say so. */
TENSOR_API tensor_t *tensor_tril_indices(int64_t rows, int64_t columns, int64_t offset,
                                         tensor_options options);
TENSOR_API tensor_t *tensor_triu_indices(int64_t rows, int64_t columns, int64_t offset,
                                         tensor_options options);
/* A matrix with a vector on its diagonal, or the diagonal of a matrix. */
TENSOR_API tensor_t *tensor_diag(const tensor_t *t, int64_t diagonal);
TENSOR_API tensor_t *tensor_diag_out(tensor_t *out, const tensor_t *t, int64_t diagonal);
/* A matrix with all the elements on its diagonal. */
TENSOR_API tensor_t *tensor_diagflat(const tensor_t *t, int64_t offset);
/* Puts the last axis on the diagonal of axes `dim1` and `dim2` of the result; PyTorch's are -2 and -1. */
TENSOR_API tensor_t *tensor_diag_embed(const tensor_t *t, int64_t offset, int dim1, int dim2);

/* `t` with `source` in place of a view: that of tensor_select, tensor_slice or tensor_diagonal. */
TENSOR_API tensor_t *tensor_select_scatter(const tensor_t *t, const tensor_t *source, int dim, int64_t index);
TENSOR_API tensor_t *tensor_slice_scatter(const tensor_t *t, const tensor_t *source, int dim, int64_t start,
                                          int64_t stop, int64_t step);
TENSOR_API tensor_t *tensor_slice_scatter_out(tensor_t *out, const tensor_t *t, const tensor_t *source,
                                              int dim, int64_t start, int64_t stop, int64_t step);
TENSOR_API tensor_t *tensor_diagonal_scatter(const tensor_t *t, const tensor_t *source, int64_t offset,
                                             int dim1, int dim2);

typedef enum {
    TENSOR_MESHGRID_IJ, /* vector i runs along axis i */
    TENSOR_MESHGRID_XY  /* the same, with the first two axes swapped */
} tensor_meshgrid_indexing;

/* Views of vectors of one dtype, each expanded to their grid. `results` has room for one handle for each. */
TENSOR_API bool tensor_meshgrid(tensor_list tensors, tensor_meshgrid_indexing indexing, tensor_t **results);
/* A row for each way to take one element of every vector. Of a single vector, that vector itself. */
TENSOR_API tensor_t *tensor_cartesian_prod(tensor_list tensors);
/* int64, with a new last axis of `num_classes`; -1 stands for one more than the greatest element. */
TENSOR_API tensor_t *tensor_one_hot(const tensor_t *t, int64_t num_classes);

#endif
