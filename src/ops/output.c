/* The checks and copies that the name_ and name_out forms share. */
#include "ops/output.h"
#include "core/backend.h"
#include "ops/api/copy.h"
#include "ops/record.h"
#include "ops/transfer.h"

bool tensor_copy_elements(const tensor_t *target, const tensor_t *source) {
    const tensor_array *arrays[2] = {tensor_array_of(target), tensor_array_of(source)};
    if (tensor_body_of(target)->numel == 0) return true;
    if (arrays[0]->device != arrays[1]->device) return tensor_copy_across_devices(target, source, false);
    tensor_copy_task task;
    tensor_plan_build(&task.plan, &arrays[0]->shape, arrays, 2, TENSOR_MEMORY_ORDER);
    return TENSOR_LAUNCH(arrays[0]->device, copy, &task);
}

tensor_t *tensor_fill_new(tensor_t *t, tensor_number value) {
    const tensor_t *element = t ? tensor_new_number(value, tensor_array_of(t)->dtype) : NULL;
    return element && tensor_copy_elements(t, element) ? t : NULL;
}

bool tensor_check_distinct_elements(const tensor_t *target) {
    const tensor_body *body = tensor_body_of(target);
    if (body->is_contiguous || !tensor_array_overlaps_itself(&body->array)) return true;
    return TENSOR_REFUSE(
        TENSOR_ERROR_ARGUMENT,
        "cannot write to a tensor in which several positions share one element (shape %s, strides "
        "%s): write to a tensor_clone",
        tensor_shape_text(target), tensor_dims_text(&body->array.strides));
}

bool tensor_check_result_dtype(tensor_dtype dtype, const tensor_t *target) {
    return TENSOR_REQUIRE(tensor_dtype_fits(dtype, tensor_array_of(target)->dtype), TENSOR_ERROR_DTYPE,
                          "a %s result cannot be written to a tensor of %s: convert that with %s first",
                          tensor_traits(dtype)->name, tensor_dtype_text(target), tensor_traits(dtype)->cast);
}

bool tensor_check_result_device(const tensor_array *result, const tensor_t *target) {
    tensor_device device = tensor_array_of(target)->device;
    return TENSOR_REQUIRE(
        result->device == device || (result->device == TENSOR_CPU && result->shape.count == 0),
        TENSOR_ERROR_DEVICE, "cannot write a result on %s to a tensor on %s: move one with tensor_to",
        tensor_device_text(result->device), tensor_device_text(device));
}

bool tensor_check_out(const tensor_t *out, tensor_list inputs) {
    return tensor_valid(out) &&
           TENSOR_REQUIRE(
               !tensor_is_recording(inputs) && !tensor_is_recording(TENSOR_LIST(out)), TENSOR_ERROR_AUTOGRAD,
               "an argument requires gradients, which an _out call cannot record: use the plain call, "
               "or turn gradients off") &&
           tensor_check_distinct_elements(out);
}

tensor_t *tensor_assign(tensor_t *t, const tensor_t *result) {
    if (!tensor_valid(t) || !tensor_valid(result) ||
        !tensor_check_result_dtype(tensor_array_of(result)->dtype, t) ||
        !tensor_check_result_device(tensor_array_of(result), t))
        return NULL;
    if (!tensor_dims_equal(&tensor_array_of(t)->shape, &tensor_array_of(result)->shape))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "the result has shape %s, and cannot be written to a tensor of shape %s",
                           tensor_shape_text(result), tensor_shape_text(t));
    return tensor_check_distinct_elements(t) ? tensor_copy_(t, result) : NULL;
}

const tensor_t *tensor_before_write(const tensor_t *t, tensor_list inputs) {
    return tensor_is_recording(inputs) ? tensor_clone(t) : t;
}

tensor_t *tensor_deliver(tensor_t *out, const tensor_t *result) {
    if (!tensor_valid(result) || !tensor_check_out(out, TENSOR_LIST(result))) return NULL;
    if (tensor_body_of(out)->numel > 0) return tensor_assign(out, result);
    const tensor_t *resized = tensor_assign(tensor_new_like(result, tensor_options_of(out)), result);
    if (!resized) return NULL;
    tensor_replace_data(out, resized);
    return out;
}

tensor_t *tensor_apart_from(const tensor_t *t, const tensor_t *operand) {
    if (!tensor_valid(t) || !tensor_valid(operand)) return NULL;
    return tensor_arrays_may_overlap(tensor_array_of(t), tensor_array_of(operand)) ? tensor_clone(operand)
                                                                                   : tensor_same(operand);
}
