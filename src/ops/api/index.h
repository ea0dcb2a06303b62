/* ---- Gathering and scattering --------------------------------------------------------------------------
 *
 * An index tensor is int64 or int32. An index out of range is TENSOR_ERROR_INDEX, and so is a negative one
 * unless the call says that it counts from the end. A source has the dtype of `t`, and may overlap it. Where
 * an index repeats, its values arrive in order for any number of threads, so the last one written stays.
 * float16 and bfloat16 accumulate in float32. */
#ifndef TENSOR_OPS_API_INDEX_H
#define TENSOR_OPS_API_INDEX_H

#include "core/api/types.h"

typedef enum {
    TENSOR_SCATTER_SUM,
    TENSOR_SCATTER_PROD,
    TENSOR_SCATTER_MEAN, /* of integers, rounded down */
    TENSOR_SCATTER_AMAX,
    TENSOR_SCATTER_AMIN
} tensor_scatter_reduction;

/* Whole slices: `index` is a vector, and slice i of the result or the source is slice index[i] of `t`. */
TENSOR_API tensor_t *tensor_index_select(const tensor_t *t, int dim, const tensor_t *index);
TENSOR_API tensor_t *tensor_index_select_out(tensor_t *out, const tensor_t *t, int dim,
                                             const tensor_t *index);
TENSOR_API tensor_t *tensor_index_copy(const tensor_t *t, int dim, const tensor_t *index,
                                       const tensor_t *source);
TENSOR_API tensor_t *tensor_index_copy_(tensor_t *t, int dim, const tensor_t *index, const tensor_t *source);
TENSOR_API tensor_t *tensor_index_copy_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index,
                                           const tensor_t *source);
TENSOR_API tensor_t *tensor_index_add(const tensor_t *t, int dim, const tensor_t *index,
                                      const tensor_t *source);
TENSOR_API tensor_t *tensor_index_add_(tensor_t *t, int dim, const tensor_t *index, const tensor_t *source);
TENSOR_API tensor_t *tensor_index_add_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index,
                                          const tensor_t *source);

typedef struct {
    tensor_optional alpha; /* multiplies the source; 1 by default */
} tensor_index_add_options;
TENSOR_API tensor_t *tensor_index_add_with(const tensor_t *t, int dim, const tensor_t *index,
                                           const tensor_t *source, const tensor_index_add_options *options);
TENSOR_API tensor_t *tensor_index_add_with_(tensor_t *t, int dim, const tensor_t *index,
                                            const tensor_t *source, const tensor_index_add_options *options);
TENSOR_API tensor_t *tensor_index_add_with_out(tensor_t *out, const tensor_t *t, int dim,
                                               const tensor_t *index, const tensor_t *source,
                                               const tensor_index_add_options *options);
/* Without `include_self`, the old value of an element plays no part once anything is sent to it. */
TENSOR_API tensor_t *tensor_index_reduce(const tensor_t *t, int dim, const tensor_t *index,
                                         const tensor_t *source, tensor_scatter_reduction reduce,
                                         bool include_self);
TENSOR_API tensor_t *tensor_index_reduce_(tensor_t *t, int dim, const tensor_t *index, const tensor_t *source,
                                          tensor_scatter_reduction reduce, bool include_self);
TENSOR_API tensor_t *tensor_index_reduce_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index,
                                             const tensor_t *source, tensor_scatter_reduction reduce,
                                             bool include_self);
/* `value` is 0-dim, such as tensor_scalar(1). A negative index counts from the end. */
TENSOR_API tensor_t *tensor_index_fill(const tensor_t *t, int dim, const tensor_t *index,
                                       const tensor_t *value);
TENSOR_API tensor_t *tensor_index_fill_(tensor_t *t, int dim, const tensor_t *index, const tensor_t *value);

/* Single elements: `index` has as many dimensions as `t`. Along dim 0, result[i][j] = t[index[i][j]][j]. */
TENSOR_API tensor_t *tensor_gather(const tensor_t *t, int dim, const tensor_t *index);
TENSOR_API tensor_t *tensor_gather_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index);
/* Along dim 0, t[index[i][j]][j] = source[i][j]. The source of any scatter may be a tensor_scalar. */
TENSOR_API tensor_t *tensor_scatter(const tensor_t *t, int dim, const tensor_t *index,
                                    const tensor_t *source);
TENSOR_API tensor_t *tensor_scatter_(tensor_t *t, int dim, const tensor_t *index, const tensor_t *source);
TENSOR_API tensor_t *tensor_scatter_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index,
                                        const tensor_t *source);
TENSOR_API tensor_t *tensor_scatter_add(const tensor_t *t, int dim, const tensor_t *index,
                                        const tensor_t *source);
TENSOR_API tensor_t *tensor_scatter_add_(tensor_t *t, int dim, const tensor_t *index, const tensor_t *source);
TENSOR_API tensor_t *tensor_scatter_add_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index,
                                            const tensor_t *source);
/* With `include_self`, also PyTorch's scatter(reduce="add") and scatter(reduce="multiply"). */
TENSOR_API tensor_t *tensor_scatter_reduce(const tensor_t *t, int dim, const tensor_t *index,
                                           const tensor_t *source, tensor_scatter_reduction reduce,
                                           bool include_self);
TENSOR_API tensor_t *tensor_scatter_reduce_(tensor_t *t, int dim, const tensor_t *index,
                                            const tensor_t *source, tensor_scatter_reduction reduce,
                                            bool include_self);
TENSOR_API tensor_t *tensor_scatter_reduce_out(tensor_t *out, const tensor_t *t, int dim,
                                               const tensor_t *index, const tensor_t *source,
                                               tensor_scatter_reduction reduce, bool include_self);
/* A gather in which the other axes broadcast, and a negative index counts from the end. One out of range is
 * an error, where PyTorch takes it modulo the size. */
TENSOR_API tensor_t *tensor_take_along_dim(const tensor_t *t, const tensor_t *indices, int dim);
TENSOR_API tensor_t *tensor_take_along_dim_out(tensor_t *out, const tensor_t *t, const tensor_t *indices,
                                               int dim);

/* These number the elements of `t` in row-major order. A negative index counts from the end. */
TENSOR_API tensor_t *tensor_take(const tensor_t *t, const tensor_t *index);
TENSOR_API tensor_t *tensor_take_out(tensor_t *out, const tensor_t *t, const tensor_t *index);
TENSOR_API tensor_t *tensor_put(const tensor_t *t, const tensor_t *index, const tensor_t *source,
                                bool accumulate);
TENSOR_API tensor_t *tensor_put_(tensor_t *t, const tensor_t *index, const tensor_t *source, bool accumulate);

/* The rows of `weight` that `input` names: the shape of `input`, and then the width of a row. */
TENSOR_API tensor_t *tensor_embedding(const tensor_t *input, const tensor_t *weight);

typedef struct {
    tensor_optional padding_idx; /* a row that gets no gradient; a negative one counts from the end */
    tensor_optional max_norm;    /* rows that are looked up are first scaled down to it, in `weight` itself */
    tensor_optional norm_type;   /* the p of that norm; 2 by default */
    bool scale_grad_by_freq;     /* divides a row's gradient by the times that `input` names it */
} tensor_embedding_options;
TENSOR_API tensor_t *tensor_embedding_with(const tensor_t *input, const tensor_t *weight,
                                           const tensor_embedding_options *options);

#endif
