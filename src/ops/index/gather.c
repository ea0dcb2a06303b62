/* Single elements, each chosen by an index of its own: gather, scatter, take and put. */
#include "ops/api/copy.h"
#include "ops/api/views.h"
#include "ops/autocast.h"
#include "ops/index/operands.h"
#include "ops/index/picks.h"
#include "ops/output.h"

/* `index` has as many dimensions as `t`, and is no longer along any axis but `exempt`. */
static bool tensor_check_index_within(const tensor_t *index, const tensor_t *t, const char *name,
                                      int exempt) {
    int count = (int)tensor_greater(tensor_dim(index), 1);
    if (count != tensor_greater(tensor_dim(t), 1))
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "the index %s must have as many dimensions as the %s %s",
                             tensor_shape_text(index), name, tensor_shape_text(t));
    for (int axis = 0; axis < count; axis++)
        if (axis != exempt && tensor_extent(index, axis) > tensor_extent(t, axis))
            return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "the index %s is longer than the %s %s along axis %d",
                                 tensor_shape_text(index), name, tensor_shape_text(t), axis);
    return true;
}

/* As in PyTorch, an index without elements goes with any tensor. */
static bool tensor_pick_along(tensor_picks *picks, const tensor_t *t, int dim, const tensor_t *index) {
    if (!tensor_all_valid(TENSOR_LIST(t, index)) || !tensor_wrap_dim(&dim, tensor_dim(t))) return false;
    tensor_picks_begin(picks, &tensor_array_of(index)->shape);
    if (tensor_numel(index) > 0) {
        if (!tensor_check_index_within(index, t, "input", dim)) return false;
        for (int axis = 0; axis < tensor_dim(index); axis++)
            if (axis != dim) picks->pattern.follows[axis] = (int8_t)axis;
    }
    return tensor_picks_add(picks, t, dim, index);
}

static tensor_t *tensor_read_along(const tensor_t *t, int dim, const tensor_t *index, bool wraps) {
    tensor_picks picks;
    if (!tensor_pick_along(&picks, t, dim, index)) return NULL;
    picks.pattern.wraps = wraps;
    return tensor_read_picks(t, &picks);
}

tensor_t *tensor_gather(const tensor_t *t, int dim, const tensor_t *index) {
    return TENSOR_CALL(tensor_read_along(t, dim, index, false));
}

tensor_t *tensor_gather_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_gather(t, dim, index)));
}

static tensor_t *tensor_read_along_broadcast(const tensor_t *t, const tensor_t *indices, int dim) {
    if (!tensor_all_valid(TENSOR_LIST(t, indices)) || !tensor_wrap_dim(&dim, tensor_dim(t))) return NULL;
    if (tensor_dim(t) != tensor_dim(indices))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the indices %s must have as many dimensions as the input %s",
                           tensor_shape_text(indices), tensor_shape_text(t));
    tensor_dims shape = tensor_shape(t), index_shape = tensor_shape(indices);
    shape.at[dim] = tensor_extent(indices, dim);
    if (!tensor_broadcast_shape(&index_shape, &shape)) return NULL;
    shape = index_shape;
    shape.at[dim] = tensor_extent(t, dim);
    return tensor_read_along(tensor_expand(t, shape), dim, tensor_expand(indices, index_shape), true);
}

tensor_t *tensor_take_along_dim(const tensor_t *t, const tensor_t *indices, int dim) {
    return TENSOR_CALL(tensor_read_along_broadcast(t, indices, dim));
}

tensor_t *tensor_take_along_dim_out(tensor_t *out, const tensor_t *t, const tensor_t *indices, int dim) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_take_along_dim(t, indices, dim)));
}

/* What a scatter sends: a number, or the corner of `source` that has the shape of `index`. */
static const tensor_t *tensor_scatter_values(const tensor_t *t, const tensor_t *index,
                                             const tensor_t *source) {
    if (!tensor_valid(source)) return NULL;
    if (tensor_body_of(source)->is_scalar) return tensor_filler_for(t, source);
    const tensor_dims *shape = &tensor_array_of(index)->shape;
    if (tensor_dims_equal(shape, &tensor_array_of(source)->shape)) return source;
    if (tensor_numel(index) == 0) return tensor_reshape(tensor_narrow(tensor_ravel(source), 0, 0, 0), *shape);
    if (!tensor_check_index_within(index, source, "source", -1)) return NULL;
    for (int axis = 0; axis < tensor_dim(source); axis++)
        source = tensor_narrow(source, axis, 0, tensor_extent(index, axis));
    return tensor_reshape(source, *shape);
}

static tensor_t *tensor_write_along(tensor_t *t, int dim, const tensor_t *index, const tensor_t *source,
                                    tensor_combine combine) {
    tensor_picks picks;
    if (!tensor_pick_along(&picks, t, dim, index)) return NULL;
    return tensor_write_picks(t, &picks, tensor_scatter_values(t, index, source), combine);
}

tensor_t *tensor_scatter(const tensor_t *t, int dim, const tensor_t *index, const tensor_t *source) {
    return TENSOR_CALL(
        tensor_write_along(tensor_row_major_copy(t), dim, index, source, TENSOR_COMBINE_REPLACE));
}

tensor_t *tensor_scatter_(tensor_t *t, int dim, const tensor_t *index, const tensor_t *source) {
    return TENSOR_CALL(tensor_write_along(t, dim, index, source, TENSOR_COMBINE_REPLACE));
}

tensor_t *tensor_scatter_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index,
                             const tensor_t *source) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_scatter(t, dim, index, source)));
}

tensor_t *tensor_scatter_add(const tensor_t *t, int dim, const tensor_t *index, const tensor_t *source) {
    return TENSOR_CALL(tensor_write_along(tensor_row_major_copy(tensor_matched(t, source)), dim, index,
                                          tensor_matched(source, t), TENSOR_COMBINE_SUM));
}

tensor_t *tensor_scatter_add_(tensor_t *t, int dim, const tensor_t *index, const tensor_t *source) {
    return TENSOR_CALL(tensor_write_along(t, dim, index, source, TENSOR_COMBINE_SUM));
}

tensor_t *tensor_scatter_add_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index,
                                 const tensor_t *source) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_scatter_add(t, dim, index, source)));
}

static tensor_t *tensor_reduce_along(const tensor_t *t, int dim, const tensor_t *index,
                                     const tensor_t *source, tensor_scatter_reduction reduce,
                                     bool include_self) {
    tensor_picks picks;
    if (!tensor_pick_along(&picks, t, dim, index)) return NULL;
    return tensor_reduce_picks(t, &picks, tensor_scatter_values(t, index, source), reduce, include_self);
}

tensor_t *tensor_scatter_reduce(const tensor_t *t, int dim, const tensor_t *index, const tensor_t *source,
                                tensor_scatter_reduction reduce, bool include_self) {
    return TENSOR_CALL(tensor_reduce_along(t, dim, index, source, reduce, include_self));
}

tensor_t *tensor_scatter_reduce_(tensor_t *t, int dim, const tensor_t *index, const tensor_t *source,
                                 tensor_scatter_reduction reduce, bool include_self) {
    return TENSOR_CALL(tensor_assign(
        t, tensor_scatter_reduce(t, dim, index, tensor_apart_from(t, source), reduce, include_self)));
}

tensor_t *tensor_scatter_reduce_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index,
                                    const tensor_t *source, tensor_scatter_reduction reduce,
                                    bool include_self) {
    return TENSOR_CALL(
        tensor_deliver_uncast(out, tensor_scatter_reduce(t, dim, index, source, reduce, include_self)));
}

/* `flat` is a vector. */
static bool tensor_pick_numbered(tensor_picks *picks, const tensor_t *flat, const tensor_t *index) {
    if (!tensor_all_valid(TENSOR_LIST(flat, index)) || !tensor_pick_slices(picks, flat, 0, index))
        return false;
    picks->pattern.wraps = true;
    picks->pattern.labels[0] = -1;
    return true;
}

static tensor_t *tensor_read_numbered(const tensor_t *t, const tensor_t *index) {
    tensor_t *flat = tensor_flatten(t, 0, -1);
    tensor_picks picks;
    return tensor_pick_numbered(&picks, flat, index) ? tensor_read_picks(flat, &picks) : NULL;
}

tensor_t *tensor_take(const tensor_t *t, const tensor_t *index) {
    return TENSOR_CALL(tensor_read_numbered(t, index));
}

tensor_t *tensor_take_out(tensor_t *out, const tensor_t *t, const tensor_t *index) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_take(t, index)));
}

static tensor_t *tensor_write_numbered(tensor_t *t, const tensor_t *index, const tensor_t *source,
                                       bool accumulate) {
    if (!tensor_all_valid(TENSOR_LIST(t, index, source))) return NULL;
    if (!tensor_is_contiguous(t))
        return tensor_assign(t, tensor_write_numbered(tensor_row_major_copy(t), index, source, accumulate));
    if (tensor_numel(source) != tensor_numel(index))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the source %s must have as many elements as the index %s",
                           tensor_shape_text(source), tensor_shape_text(index));
    tensor_t *flat = tensor_flatten(t, 0, -1);
    tensor_picks picks;
    if (!tensor_pick_numbered(&picks, flat, tensor_flatten(index, 0, -1))) return NULL;
    tensor_combine combine = accumulate ? TENSOR_COMBINE_SUM : TENSOR_COMBINE_REPLACE;
    return tensor_write_picks(flat, &picks, tensor_flatten(source, 0, -1), combine) ? t : NULL;
}

tensor_t *tensor_put(const tensor_t *t, const tensor_t *index, const tensor_t *source, bool accumulate) {
    return TENSOR_CALL(tensor_write_numbered(tensor_clone(t), index, source, accumulate));
}

tensor_t *tensor_put_(tensor_t *t, const tensor_t *index, const tensor_t *source, bool accumulate) {
    return TENSOR_CALL(tensor_write_numbered(t, index, source, accumulate));
}
