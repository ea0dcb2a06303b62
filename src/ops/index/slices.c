/* Whole slices along one axis, chosen by a vector of indices: index_select, index_add and their kin. */
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/elements.h"
#include "ops/api/mask.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"
#include "ops/index/picks.h"
#include "ops/output.h"
#include "ops/record.h"

static bool tensor_pick_listed(tensor_picks *picks, const tensor_t *t, int dim, const tensor_t *index) {
    if (!tensor_all_valid(TENSOR_LIST(t, index)) || !tensor_wrap_dim(&dim, tensor_dim(t))) return false;
    if (tensor_dim(index) > 1)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "the index has shape %s, but must be a vector",
                             tensor_shape_text(index));
    return tensor_pick_slices(picks, t, dim, tensor_dim(index) ? index : tensor_unsqueeze(index, 0));
}

/* The same, for a source that has a slice for each index. */
static bool tensor_pick_listed_for(tensor_picks *picks, const tensor_t *t, int dim, const tensor_t *index,
                                   const tensor_t *source) {
    if (!tensor_pick_listed(picks, t, dim, index) || !tensor_valid(source)) return false;
    const tensor_dims *shape = &picks->pattern.shape;
    if (tensor_dims_equal(&tensor_array_of(source)->shape, shape)) return true;
    return TENSOR_REQUIRE(
        tensor_dim(source) == 0 && shape->count == 1 && shape->at[0] == 1, TENSOR_ERROR_SHAPE,
        "the source has shape %s, but %" PRId64 " slices along axis %d of %s have shape %s",
        tensor_shape_text(source), tensor_numel(index), dim, tensor_shape_text(t), tensor_dims_text(shape));
}

static tensor_t *tensor_read_slices(const tensor_t *t, int dim, const tensor_t *index) {
    tensor_picks picks;
    if (!tensor_pick_listed(&picks, t, dim, index)) return NULL;
    if (tensor_dim(t) > 0) return tensor_read_picks(t, &picks);
    if (tensor_numel(index) != 1)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "a 0-dim tensor takes exactly one index, not %" PRId64,
                           tensor_numel(index));
    return tensor_copy_as(tensor_read_picks(t, &picks), &tensor_array_of(t)->shape);
}

tensor_t *tensor_index_select(const tensor_t *t, int dim, const tensor_t *index) {
    return TENSOR_CALL(tensor_read_slices(t, dim, index));
}

tensor_t *tensor_index_select_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_index_select(t, dim, index)));
}

static tensor_t *tensor_write_slices(tensor_t *t, int dim, const tensor_t *index, const tensor_t *source,
                                     tensor_combine combine) {
    tensor_picks picks;
    return tensor_pick_listed_for(&picks, t, dim, index, source)
               ? tensor_write_picks(t, &picks, source, combine)
               : NULL;
}

tensor_t *tensor_index_copy(const tensor_t *t, int dim, const tensor_t *index, const tensor_t *source) {
    return TENSOR_CALL(
        tensor_write_slices(tensor_row_major_copy(t), dim, index, source, TENSOR_COMBINE_REPLACE));
}

tensor_t *tensor_index_copy_(tensor_t *t, int dim, const tensor_t *index, const tensor_t *source) {
    return TENSOR_CALL(tensor_write_slices(t, dim, index, source, TENSOR_COMBINE_REPLACE));
}

tensor_t *tensor_index_copy_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index,
                                const tensor_t *source) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_index_copy(t, dim, index, source)));
}

tensor_t *tensor_index_add(const tensor_t *t, int dim, const tensor_t *index, const tensor_t *source) {
    return TENSOR_CALL(tensor_write_slices(tensor_row_major_copy(t), dim, index, source, TENSOR_COMBINE_SUM));
}

tensor_t *tensor_index_add_(tensor_t *t, int dim, const tensor_t *index, const tensor_t *source) {
    return TENSOR_CALL(tensor_write_slices(t, dim, index, source, TENSOR_COMBINE_SUM));
}

tensor_t *tensor_index_add_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index,
                               const tensor_t *source) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_index_add(t, dim, index, source)));
}

/* As in PyTorch, alpha takes the dtype of an integer or bool source. */
static const tensor_t *tensor_scale_source(const tensor_t *source, const tensor_index_add_options *options) {
    if (!options || !options->alpha.given || !tensor_valid(source)) return source;
    tensor_t *alpha = tensor_scalar(options->alpha.value);
    return tensor_mul(source, tensor_is_floating_point(source)
                                  ? alpha
                                  : tensor_to(tensor_long(alpha), tensor_dtype_of(source)));
}

tensor_t *tensor_index_add_with(const tensor_t *t, int dim, const tensor_t *index, const tensor_t *source,
                                const tensor_index_add_options *options) {
    return TENSOR_CALL(
        tensor_index_add_(tensor_row_major_copy(t), dim, index, tensor_scale_source(source, options)));
}

tensor_t *tensor_index_add_with_(tensor_t *t, int dim, const tensor_t *index, const tensor_t *source,
                                 const tensor_index_add_options *options) {
    return TENSOR_CALL(tensor_index_add_(t, dim, index, tensor_scale_source(source, options)));
}

tensor_t *tensor_index_add_with_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index,
                                    const tensor_t *source, const tensor_index_add_options *options) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_index_add_with(t, dim, index, source, options)));
}

static tensor_t *tensor_reduce_slices(const tensor_t *t, int dim, const tensor_t *index,
                                      const tensor_t *source, tensor_scatter_reduction reduce,
                                      bool include_self) {
    tensor_picks picks;
    return tensor_pick_listed_for(&picks, t, dim, index, source)
               ? tensor_reduce_picks(t, &picks, source, reduce, include_self)
               : NULL;
}

tensor_t *tensor_index_reduce(const tensor_t *t, int dim, const tensor_t *index, const tensor_t *source,
                              tensor_scatter_reduction reduce, bool include_self) {
    return TENSOR_CALL(tensor_reduce_slices(t, dim, index, source, reduce, include_self));
}

tensor_t *tensor_index_reduce_(tensor_t *t, int dim, const tensor_t *index, const tensor_t *source,
                               tensor_scatter_reduction reduce, bool include_self) {
    return TENSOR_CALL(tensor_assign(
        t, tensor_index_reduce(t, dim, index, tensor_apart_from(t, source), reduce, include_self)));
}

tensor_t *tensor_index_reduce_out(tensor_t *out, const tensor_t *t, int dim, const tensor_t *index,
                                  const tensor_t *source, tensor_scatter_reduction reduce,
                                  bool include_self) {
    return TENSOR_CALL(
        tensor_deliver_uncast(out, tensor_index_reduce(t, dim, index, source, reduce, include_self)));
}

static tensor_t *tensor_fill_slices(tensor_t *t, int dim, const tensor_t *index, const tensor_t *value) {
    tensor_picks picks;
    if (!tensor_pick_listed(&picks, t, dim, index) || !tensor_valid(value)) return NULL;
    picks.pattern.wraps = true;
    if (!tensor_is_recording(TENSOR_LIST(value)))
        return tensor_write_picks(t, &picks, tensor_filler_for(t, value), TENSOR_COMBINE_REPLACE);
    /* A slice that is named twice counts once in the value's gradient, as it does through a mask. */
    tensor_t *mask = tensor_spread_picks(&tensor_array_of(t)->shape, &picks,
                                         tensor_to(tensor_scalar_bool(true), tensor_device_of(t)));
    return tensor_masked_fill_(t, mask, value);
}

tensor_t *tensor_index_fill(const tensor_t *t, int dim, const tensor_t *index, const tensor_t *value) {
    return TENSOR_CALL(tensor_fill_slices(tensor_clone(t), dim, index, value));
}

tensor_t *tensor_index_fill_(tensor_t *t, int dim, const tensor_t *index, const tensor_t *value) {
    return TENSOR_CALL(tensor_fill_slices(t, dim, index, value));
}
