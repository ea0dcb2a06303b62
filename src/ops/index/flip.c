/* Reversing, turning and rolling. */
#include "core/backend.h"
#include "ops/api/copy.h"
#include "ops/api/join.h"
#include "ops/api/rearrange.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"
#include "ops/output.h"
#include "ops/record.h"

static tensor_t *tensor_flip_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_flip(step->grad, *(const tensor_dims *)step->state);
}

/* A gather whose base runs backward, and whose only index is 0. */
static bool tensor_copy_reversed(const tensor_t *result, const tensor_t *t, tensor_axes axes) {
    tensor_array base = *tensor_array_of(t);
    tensor_t *zero = tensor_to(tensor_new_number(tensor_int_number(0), TENSOR_INT64), base.device);
    if (!zero) return false;
    for (int axis = 0; axis < base.shape.count; axis++) {
        if (!(axes >> axis & 1)) continue;
        base.data += (base.shape.at[axis] - 1) * base.strides.at[axis] * tensor_dtype_bytes(base.dtype);
        base.strides.at[axis] = -base.strides.at[axis];
    }
    tensor_axis_index index = {tensor_array_of(zero), 1, 0, -1, false};
    const tensor_array *arrays[TENSOR_INDEXING_OPERANDS] = {tensor_array_of(result), &base, index.array};
    tensor_gather_task task;
    task.index = index;
    tensor_plan_build(&task.plan, &base.shape, arrays, TENSOR_INDEXING_OPERANDS, TENSOR_MEMORY_ORDER);
    return TENSOR_LAUNCH(base.device, gather, &task);
}

/* `t` has at least `least` dimensions. */
static tensor_t *tensor_reverse_axes(const tensor_t *t, tensor_dims dims, int least) {
    tensor_axes axes;
    if (!tensor_check_rank(t, least) || !tensor_wrap_axes(&dims, tensor_dim(t), &axes)) return NULL;
    tensor_t *result = tensor_new_like(t, tensor_options_of(t));
    if (!result || (tensor_numel(t) > 0 && !tensor_copy_reversed(result, t, axes))) return NULL;
    return tensor_record(result, tensor_flip_backward, TENSOR_LIST(t), TENSOR_NO_TENSORS, TENSOR_STATE(dims));
}

tensor_t *tensor_flip(const tensor_t *t, tensor_dims dims) {
    return TENSOR_CALL(tensor_reverse_axes(t, dims, 0));
}

tensor_t *tensor_fliplr(const tensor_t *t) {
    return TENSOR_CALL(tensor_reverse_axes(t, TENSOR_DIMS(1), 2));
}

tensor_t *tensor_flipud(const tensor_t *t) {
    return TENSOR_CALL(tensor_reverse_axes(t, TENSOR_DIMS(0), 1));
}

static tensor_t *tensor_turn(const tensor_t *t, int64_t k, tensor_dims dims) {
    tensor_axes axes;
    if (!tensor_check_rank(t, 2) || !tensor_wrap_axes(&dims, tensor_dim(t), &axes)) return NULL;
    if (dims.count != 2)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "a turn needs exactly 2 axes, not %d", dims.count);
    int first = (int)dims.at[0], second = (int)dims.at[1];
    switch ((k % 4 + 4) % 4) {
    case 1: return tensor_transpose(tensor_flip(t, TENSOR_DIMS(second)), first, second);
    case 2: return tensor_flip(t, dims);
    case 3: return tensor_transpose(tensor_flip(t, TENSOR_DIMS(first)), first, second);
    default: return tensor_row_major_copy(t);
    }
}

tensor_t *tensor_rot90(const tensor_t *t, int64_t k, tensor_dims dims) {
    return TENSOR_CALL(tensor_turn(t, k, dims));
}

static tensor_t *tensor_roll_axis(const tensor_t *t, int64_t shift, int64_t dim) {
    int axis = (int)tensor_greater(INT_MIN, tensor_lesser(dim, INT_MAX));
    if (!tensor_check_rank(t, 1) || !tensor_wrap_dim(&axis, tensor_dim(t))) return NULL;
    if (tensor_numel(t) == 0) return tensor_clone(t);
    int64_t size = tensor_size(t, axis), moved = shift % size + (shift % size < 0 ? size : 0);
    return tensor_cat(
        TENSOR_LIST(tensor_narrow(t, axis, size - moved, moved), tensor_narrow(t, axis, 0, size - moved)),
        axis);
}

static tensor_t *tensor_roll_axes(const tensor_t *t, tensor_dims shifts, tensor_dims dims) {
    if (!tensor_valid(t) || !tensor_check_dims(&shifts) || !tensor_check_dims(&dims)) return NULL;
    if (shifts.count != tensor_greater(dims.count, 1))
        return TENSOR_FAIL(
            TENSOR_ERROR_ARGUMENT,
            "shifts %s do not go with axes %s: give one for each axis, or one in all with TENSOR_NO_DIMS",
            tensor_dims_text(&shifts), tensor_dims_text(&dims));
    if (dims.count == 0) return tensor_view_as(tensor_roll_axis(tensor_ravel(t), shifts.at[0], 0), t);
    tensor_t *result = tensor_roll_axis(t, shifts.at[0], dims.at[0]);
    for (int i = 1; i < dims.count; i++)
        result = tensor_roll_axis(result, shifts.at[i], dims.at[i]);
    return result;
}

tensor_t *tensor_roll(const tensor_t *t, tensor_dims shifts, tensor_dims dims) {
    return TENSOR_CALL(tensor_roll_axes(t, shifts, dims));
}
