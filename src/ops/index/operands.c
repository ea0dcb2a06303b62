/* Small steps that the ops of this folder share: copies in a given format, and numbers as operands. */
#include "ops/index/operands.h"
#include "ops/api/copy.h"
#include "ops/api/views.h"
#include "ops/output.h"
#include "ops/record.h"

tensor_t *tensor_new_zeroed(const tensor_dims *shape, tensor_options options) {
    return tensor_fill_new(tensor_new(shape, options), tensor_int_number(0));
}

tensor_t *tensor_copy_as(const tensor_t *t, const tensor_dims *shape) {
    if (!tensor_valid(t)) return NULL;
    tensor_t *result = tensor_new(shape, tensor_options_of(t)), *target = result;
    if (!result) return NULL;
    if (!tensor_dims_equal(shape, &tensor_array_of(t)->shape)) target = tensor_view_as(result, t);
    if (!target || !tensor_copy_elements(target, t)) return NULL;
    return tensor_record(result, tensor_reshaped_backward, TENSOR_LIST(t), TENSOR_NO_TENSORS,
                         TENSOR_NO_STATE);
}

tensor_t *tensor_row_major_copy(const tensor_t *t) {
    return tensor_valid(t) ? tensor_copy_as(t, &tensor_array_of(t)->shape) : NULL;
}

/* The axes of a channels-last tensor from the innermost: the channels, space from the end, the batch. */
static int tensor_channels_last_axis(int rank, int count) {
    if (rank == 0) return 1;
    return rank == count - 1 ? 0 : count - rank;
}

bool tensor_suggests_channels_last(const tensor_t *t) {
    const tensor_array *array = tensor_array_of(t);
    int count = array->shape.count;
    if ((count != 4 && count != 5) || array->strides.at[1] == 0) return false;
    int64_t covered = 0;
    for (int rank = 0; rank < count; rank++) {
        int axis = tensor_channels_last_axis(rank, count);
        if (array->shape.at[axis] == 0 || array->strides.at[axis] < covered) return false;
        /* With one element for each sample both formats fit, and the contiguous one wins. */
        if (axis == 0) return covered != array->strides.at[1];
        covered = array->strides.at[axis] * array->shape.at[axis];
    }
    return false;
}

tensor_t *tensor_new_formatted(const tensor_dims *shape, tensor_options options, bool channels_last) {
    if (!channels_last) return tensor_new(shape, options);
    if (!tensor_check_shape(shape)) return NULL;
    tensor_dims strides = *shape;
    int64_t stride = 1;
    for (int rank = 0; rank < shape->count; rank++) {
        int axis = tensor_channels_last_axis(rank, shape->count);
        strides.at[axis] = stride;
        stride *= shape->at[axis];
    }
    return tensor_new_strided(shape, &strides, options);
}

tensor_t *tensor_format_like(tensor_t *result, const tensor_t *t) {
    if (!result || !tensor_suggests_channels_last(t)) return tensor_contiguous(result);
    if (tensor_suggests_channels_last(result)) return result;
    return tensor_copy_(
        tensor_new_formatted(&tensor_array_of(result)->shape, tensor_options_of(result), true), result);
}

tensor_t *tensor_filler_for(const tensor_t *t, const tensor_t *value) {
    if (!tensor_valid(t) || !tensor_valid(value)) return NULL;
    const tensor_array *array = tensor_array_of(value);
    if (array->shape.count != 0)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "the value has shape %s, but must be 0-dim, such as tensor_scalar(0)",
                           tensor_shape_text(value));
    if (array->device == TENSOR_CPU &&
        !tensor_check_number_fits(tensor_load_number(array->data, array->dtype), tensor_dtype_of(t)))
        return NULL;
    return tensor_to(value, tensor_options_of(t));
}

tensor_t *tensor_number_like(const tensor_t *t, tensor_number number) {
    return tensor_valid(t) ? tensor_to(tensor_new_number(number, tensor_dtype_of(t)), tensor_device_of(t))
                           : NULL;
}

tensor_t *tensor_deliver_uncast(tensor_t *out, const tensor_t *result) {
    if (!tensor_valid(result) || !tensor_valid(out) ||
        !tensor_check_same_dtype(out, "out", result, "the result"))
        return NULL;
    return tensor_deliver(out, result);
}

bool tensor_check_rank(const tensor_t *t, int least) {
    return tensor_valid(t) && TENSOR_REQUIRE(tensor_dim(t) >= least, TENSOR_ERROR_SHAPE,
                                             "the input has shape %s, but needs at least %d dimension%s",
                                             tensor_shape_text(t), least, least == 1 ? "" : "s");
}

bool tensor_check_some(tensor_list tensors) {
    return TENSOR_REQUIRE(tensors.count > 0, TENSOR_ERROR_ARGUMENT, "the list of tensors is empty") &&
           tensor_all_valid(tensors);
}

tensor_t **tensor_room_for(tensor_list tensors) {
    return tensor_check_some(tensors)
               ? (tensor_t **)tensor_scratch((int64_t)tensors.count, sizeof(tensor_t *))
               : NULL;
}

bool tensor_lengthen(int64_t *size, int64_t more) {
    if (more > INT64_MAX - *size)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "a size of %" PRId64 " + %" PRId64 " is too large", *size,
                             more);
    *size += more;
    return true;
}

bool tensor_magnify(int64_t *size, int64_t factor) {
    return TENSOR_REQUIRE(tensor_multiply_sizes(*size, factor, size), TENSOR_ERROR_SHAPE,
                          "a size of %" PRId64 " * %" PRId64 " is too large", *size, factor);
}
