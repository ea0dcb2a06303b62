/* Repeating whole tensors or their slices. */
#include "ops/api/elements.h"
#include "ops/api/index.h"
#include "ops/api/rearrange.h"
#include "ops/api/reductions.h"
#include "ops/api/scans.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"
#include "ops/output.h"

/* A copy of shape `shape`, in which each block of the axes from `first` on comes `times` times in a row. */
static tensor_t *tensor_repeat_blocks(const tensor_t *t, int first, int64_t times, const tensor_dims *shape) {
    if (!tensor_valid(t) || !tensor_check_shape(shape)) return NULL;
    int64_t blocks = 1, width = 1;
    for (int axis = 0; axis < tensor_dim(t); axis++)
        *(axis < first ? &blocks : &width) *= tensor_size(t, axis);
    return tensor_copy_as(
        tensor_expand(tensor_reshape(t, TENSOR_DIMS(blocks, 1, width)), TENSOR_DIMS(blocks, times, width)),
        shape);
}

/* One axis at a time, which needs no extra dimensions. The sizes at least double, so all the passes together
 * cost less than twice the last. */
static tensor_t *tensor_repeat_axes(const tensor_t *t, tensor_dims repeats) {
    if (!tensor_valid(t) || !tensor_check_dims(&repeats)) return NULL;
    if (repeats.count < tensor_dim(t))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "repeats %s need a count for each axis of %s; tensor_tile takes fewer",
                           tensor_dims_text(&repeats), tensor_shape_text(t));
    while (t && tensor_dim(t) < repeats.count)
        t = tensor_unsqueeze(t, 0);
    if (!t) return NULL;
    tensor_dims whole = tensor_shape(t), shape = whole;
    for (int axis = 0; axis < repeats.count; axis++) {
        if (repeats.at[axis] < 0)
            return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "repeats %s must not be negative",
                               tensor_dims_text(&repeats));
        if (!tensor_magnify(&whole.at[axis], repeats.at[axis])) return NULL;
    }
    if (!tensor_check_shape(&whole)) return NULL;
    if (tensor_dims_product(&whole) == 0) return tensor_repeat_blocks(t, 0, 0, &whole);
    if (tensor_dims_equal(&whole, &shape)) return tensor_row_major_copy(t);
    tensor_t *result = tensor_same(t);
    for (int axis = repeats.count - 1; axis >= 0; axis--) {
        shape.at[axis] = whole.at[axis];
        if (repeats.at[axis] > 1) result = tensor_repeat_blocks(result, axis, repeats.at[axis], &shape);
    }
    return result;
}

tensor_t *tensor_repeat(const tensor_t *t, tensor_dims repeats) {
    return TENSOR_CALL(tensor_repeat_axes(t, repeats));
}

static tensor_t *tensor_repeat_last_axes(const tensor_t *t, tensor_dims repeats) {
    if (!tensor_check_dims(&repeats)) return NULL;
    while (repeats.count < tensor_dim(t))
        if (!tensor_dims_insert(&repeats, 0, 1)) return NULL;
    return tensor_repeat_axes(t, repeats);
}

tensor_t *tensor_tile(const tensor_t *t, tensor_dims repeats) {
    return TENSOR_CALL(tensor_repeat_last_axes(t, repeats));
}

/* Each position of a vector of counts, that many times: a 1 where each run ends, summed up. */
static tensor_t *tensor_repeated_positions(const tensor_t *counts) {
    tensor_t *ends = tensor_cumsum(counts, 0);
    if (tensor_numel(ends) <= 0) return ends;
    /* The first sum to overflow is negative. */
    tensor_t *least = tensor_min(ends), *last = tensor_select(ends, 0, -1);
    if (!least || !last) return NULL;
    tensor_dims length = {1, {tensor_item_int(last)}};
    if (tensor_item_int(least) < 0)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the sum of the repeats is too large");
    if (!tensor_lengthen(&length.at[0], 1)) return NULL;
    tensor_t *marks = tensor_new_zeroed(&length, tensor_options_of(ends));
    return tensor_cumsum(
        tensor_narrow(tensor_scatter_add_(marks, 0, ends, tensor_scalar_int(1)), 0, 0, length.at[0] - 1), 0);
}

static tensor_t *tensor_repeat_slices(const tensor_t *t, const tensor_t *repeats, int dim) {
    if (!tensor_check_rank(t, 1) || !tensor_all_valid(TENSOR_LIST(t, repeats)) ||
        !tensor_wrap_dim(&dim, tensor_dim(t)))
        return NULL;
    if (!(tensor_dtype_of(repeats) & (TENSOR_INT64 | TENSOR_INT32)))
        return TENSOR_FAIL(
            TENSOR_ERROR_DTYPE,
            "the repeats are %s, but must be int64 or int32: use tensor_long or tensor_scalar_int",
            tensor_dtype_text(repeats));
    tensor_dims shape = tensor_shape(t);
    int64_t count = tensor_numel(repeats);
    if (tensor_dim(repeats) > 1 || (count != 1 && count != shape.at[dim]))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "the repeats have shape %s, but must be one count or a vector of %" PRId64,
                           tensor_shape_text(repeats), shape.at[dim]);
    const tensor_t *least = count > 1 ? tensor_min(repeats) : repeats;
    if (!least) return NULL;
    int64_t times = count > 0 ? tensor_item_int(least) : 0;
    if (times < 0)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "the repeats must not be negative, but one is %" PRId64,
                           times);
    if (count > 1) return tensor_index_select(t, dim, tensor_repeated_positions(repeats));
    return tensor_magnify(&shape.at[dim], times) ? tensor_repeat_blocks(t, dim + 1, times, &shape) : NULL;
}

tensor_t *tensor_repeat_interleave(const tensor_t *t, const tensor_t *repeats) {
    return TENSOR_CALL(tensor_repeat_slices(tensor_flatten(t, 0, -1), repeats, 0));
}

tensor_t *tensor_repeat_interleave_dim(const tensor_t *t, const tensor_t *repeats, int dim) {
    return TENSOR_CALL(tensor_repeat_slices(t, repeats, dim));
}
