/* Elements chosen by a mask. */
#include "ops/api/mask.h"
#include "core/backend.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/index.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"
#include "ops/output.h"
#include "ops/record.h"

/* Checks both, and gives the shape that they broadcast to. */
static bool tensor_check_mask(const tensor_t *t, const tensor_t *mask, tensor_dims *shape) {
    if (!tensor_all_valid(TENSOR_LIST(t, mask))) return false;
    if (tensor_dtype_of(mask) != TENSOR_BOOL)
        return TENSOR_REFUSE(TENSOR_ERROR_DTYPE,
                             "the mask is %s, but must be bool: convert it with tensor_bool",
                             tensor_dtype_text(mask));
    *shape = tensor_shape(t);
    return tensor_broadcast_shape(shape, &tensor_array_of(mask)->shape);
}

/* The same for a write in place, which cannot widen `t`. */
static bool tensor_check_mask_fits(const tensor_t *t, const tensor_t *mask) {
    tensor_dims shape;
    return tensor_check_mask(t, mask, &shape) &&
           tensor_check_expands(&tensor_array_of(mask)->shape, &tensor_array_of(t)->shape);
}

static tensor_t *tensor_fill_where(const tensor_t *t, const tensor_t *mask, const tensor_t *value) {
    tensor_dims shape;
    return tensor_check_mask(t, mask, &shape) ? tensor_where(mask, tensor_filler_for(t, value), t) : NULL;
}

static tensor_t *tensor_fill_where_in_place(tensor_t *t, const tensor_t *mask, const tensor_t *value) {
    if (!tensor_check_mask_fits(t, mask) || !tensor_valid(value)) return NULL;
    if (tensor_is_recording(TENSOR_LIST(t, value)))
        return tensor_assign(t, tensor_fill_where(t, mask, value));
    return tensor_where_out(t, mask, tensor_filler_for(t, value), t);
}

tensor_t *tensor_masked_fill(const tensor_t *t, const tensor_t *mask, const tensor_t *value) {
    return TENSOR_CALL(tensor_contiguous(tensor_fill_where(t, mask, value)));
}

tensor_t *tensor_masked_fill_(tensor_t *t, const tensor_t *mask, const tensor_t *value) {
    return TENSOR_CALL(tensor_fill_where_in_place(t, mask, value));
}

/* The elements of `source` that `mask` selects, or for TENSOR_NONE their positions. Both are contiguous. */
static tensor_t *tensor_pack_selected(const tensor_t *mask, const tensor_t *source) {
    if (!mask || !source) return NULL;
    tensor_device device = tensor_device_of(mask);
    tensor_dims shape = {1, {0}};
    tensor_compact_task task = {tensor_array_of(mask), NULL, NULL, &shape.at[0]};
    if (!TENSOR_LAUNCH(device, compact, &task)) return NULL;
    tensor_t *result;
    if (source == TENSOR_NONE) {
        tensor_dims strides = {2, {1, shape.at[0]}};
        shape.at[shape.count++] = tensor_dim(mask);
        result = tensor_dims_product(&shape) ? tensor_new_strided(&shape, &strides, TENSOR_INT64 | device)
                                             : tensor_new(&shape, TENSOR_INT64 | device);
    } else {
        task.source = tensor_array_of(source);
        result = tensor_new(&shape, tensor_options_of(source));
    }
    if (!result) return NULL;
    task.result = tensor_array_of(result);
    return TENSOR_LAUNCH(device, compact, &task) ? result : NULL;
}

tensor_t *tensor_nonzero(const tensor_t *t) {
    return TENSOR_CALL(tensor_pack_selected(tensor_contiguous(tensor_bool(t)), TENSOR_NONE));
}

tensor_t *tensor_nonzero_out(tensor_t *out, const tensor_t *t) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_nonzero(t)));
}

tensor_t *tensor_argwhere(const tensor_t *t) {
    return TENSOR_CALL(tensor_nonzero(t));
}

static tensor_t *tensor_masked_select_backward(const tensor_step *step, int input) {
    tensor_t *zeros = tensor_new_zeroed(&step->inputs[input].shape, tensor_options_of(step->grad));
    return tensor_masked_scatter_(zeros, tensor_saved(step, 0), step->grad);
}

static tensor_t *tensor_select_where(const tensor_t *t, const tensor_t *mask) {
    tensor_dims shape;
    if (!tensor_check_mask(t, mask, &shape)) return NULL;
    tensor_t *source = tensor_contiguous(tensor_expand(t, shape));
    tensor_t *result = tensor_pack_selected(
        tensor_contiguous(tensor_expand(tensor_to(mask, tensor_device_of(t)), shape)), source);
    return tensor_record(result, tensor_masked_select_backward, TENSOR_LIST(source), TENSOR_LIST(mask),
                         TENSOR_NO_STATE);
}

tensor_t *tensor_masked_select(const tensor_t *t, const tensor_t *mask) {
    return TENSOR_CALL(tensor_select_where(t, mask));
}

tensor_t *tensor_masked_select_out(tensor_t *out, const tensor_t *t, const tensor_t *mask) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_masked_select(t, mask)));
}

static tensor_t *tensor_scatter_where(tensor_t *t, const tensor_t *mask, const tensor_t *source) {
    if (!tensor_check_mask_fits(t, mask) || !tensor_valid(source)) return NULL;
    tensor_t *positions = tensor_nonzero(tensor_ravel(tensor_expand_as(mask, t)));
    if (!positions) return NULL;
    int64_t count = tensor_numel(positions);
    if (count > tensor_numel(source))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "the mask selects %" PRId64 " elements, but the source %s has only %" PRId64,
                           count, tensor_shape_text(source), tensor_numel(source));
    return tensor_put_(t, positions, tensor_narrow(tensor_flatten(source, 0, -1), 0, 0, count), false);
}

static tensor_t *tensor_copy_for_mask(const tensor_t *t, const tensor_t *mask) {
    tensor_dims shape;
    return tensor_check_mask(t, mask, &shape) ? tensor_row_major_copy(tensor_expand(t, shape)) : NULL;
}

tensor_t *tensor_masked_scatter(const tensor_t *t, const tensor_t *mask, const tensor_t *source) {
    return TENSOR_CALL(tensor_scatter_where(tensor_copy_for_mask(t, mask), mask, source));
}

tensor_t *tensor_masked_scatter_(tensor_t *t, const tensor_t *mask, const tensor_t *source) {
    return TENSOR_CALL(tensor_scatter_where(t, mask, source));
}
