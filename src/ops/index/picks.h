/* Picks: the one description of "these elements of that tensor" to which every indexing op comes down.
 * Reading them and adding into them are each other's derivative. */
#ifndef TENSOR_OPS_INDEX_PICKS_H
#define TENSOR_OPS_INDEX_PICKS_H

#include "core/body.h"
#include "core/kernels/index.h"
#include "ops/api/index.h"

/* It speaks of axes and never of strides, so it serves a tensor and its gradient alike. A 0-dim tensor counts
 * as a vector of one element. */
typedef struct {
    tensor_dims shape;               /* of the picked values */
    int8_t follows[TENSOR_MAX_DIMS]; /* for each of their axes: the tensor's axis that it runs along, or -1 */
    int count;                       /* of indices; at least 1 */
    int8_t axes[TENSOR_MAX_DIMS];    /* the tensor's axis that each index is into */
    int8_t labels[TENSOR_MAX_DIMS];  /* what a message calls that axis: see tensor_axis_index */
    int trailing;                    /* the indices broadcast to `shape` without this many last axes */
    bool wraps;                      /* a negative index counts from the end */
} tensor_pick_pattern;

typedef struct {
    tensor_pick_pattern pattern;
    tensor_t *indices[TENSOR_MAX_DIMS]; /* int64, on the tensor's device */
} tensor_picks;

/* All that follows takes tensors that are known to be valid, unless it says otherwise. */

/* The size of an axis, where a 0-dim tensor has one of size 1. */
TENSOR_HELPER int64_t tensor_extent(const tensor_t *t, int axis) {
    const tensor_dims *shape = &tensor_array_of(t)->shape;
    return shape->count ? shape->at[axis] : 1;
}

/* Values of this shape, whose axes follow nothing yet, and no indices. */
TENSOR_PRIVATE void tensor_picks_begin(tensor_picks *picks, const tensor_dims *shape);
/* Adds an index into `axis` of `t`. Raises unless it is int64 or int32, or has no elements. May be NULL. */
TENSOR_PRIVATE bool tensor_picks_add(tensor_picks *picks, const tensor_t *t, int axis, const tensor_t *index);
/* Puts the axes of `shape` that are not indexed around those of the values: the first `leading` go before. */
TENSOR_PRIVATE bool tensor_picks_keep(tensor_picks *picks, const tensor_dims *shape, tensor_axes indexed,
                                      int leading);
/* Whole slices along `dim`: the axes of `index` take its place. */
TENSOR_PRIVATE bool tensor_pick_slices(tensor_picks *picks, const tensor_t *t, int dim,
                                       const tensor_t *index);

/* The calls below record gradients, and fail if a tensor is NULL. */

/* A contiguous copy of the picked values. */
TENSOR_PRIVATE tensor_t *tensor_read_picks(const tensor_t *t, const tensor_picks *picks);
/* The same, in the memory order of `t` and the indices. */
TENSOR_PRIVATE tensor_t *tensor_read_picks_in_order(const tensor_t *t, const tensor_picks *picks);
/* Combines `values`, which broadcast and have the dtype of `t`, into `t`. Only a sum or a replacement can be
 * recorded. */
TENSOR_PRIVATE tensor_t *tensor_write_picks(tensor_t *t, const tensor_picks *picks, const tensor_t *values,
                                            tensor_combine combine);
/* Zeros of this shape, with `values` added into them. */
TENSOR_PRIVATE tensor_t *tensor_spread_picks(const tensor_dims *shape, const tensor_picks *picks,
                                             const tensor_t *values);
/* A contiguous copy of `t`, with `values` reduced into it. */
TENSOR_PRIVATE tensor_t *tensor_reduce_picks(const tensor_t *t, const tensor_picks *picks,
                                             const tensor_t *values, tensor_scatter_reduction reduce,
                                             bool include_self);

#endif
