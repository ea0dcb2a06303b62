/* Numbers into tensors and out of them. */
#include "ops/api/elements.h"
#include "autograd/api/mode.h"
#include "core/backend.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/record.h"
#include "ops/view_history.h"

static tensor_t *tensor_new_scalar(tensor_number number, tensor_dtype dtype) {
    tensor_t *t = tensor_new_number(number, dtype);
    if (t) tensor_body_of(t)->is_scalar = true;
    return t;
}

tensor_t *tensor_scalar(double value) {
    return TENSOR_CALL(tensor_new_scalar(tensor_float_number(value), TENSOR_FLOAT64));
}

tensor_t *tensor_scalar_int(int64_t value) {
    return TENSOR_CALL(tensor_new_scalar(tensor_int_number(value), TENSOR_INT64));
}

tensor_t *tensor_scalar_bool(bool value) {
    return TENSOR_CALL(tensor_new_scalar(tensor_int_number(value), TENSOR_BOOL));
}

/* The element at `position`, or the only one if that is NULL. NULL with an error. */
static const char *tensor_find_element(const tensor_t *t, const tensor_dims *position) {
    if (!tensor_valid(t) || (position && !tensor_check_dims(position))) return NULL;
    const tensor_array *array = tensor_array_of(t);
    if (!position)
        return TENSOR_REQUIRE(tensor_body_of(t)->numel == 1, TENSOR_ERROR_SHAPE,
                              "a tensor of shape %s is not one number: use tensor_at or tensor_read",
                              tensor_shape_text(t))
                   ? array->data
                   : NULL;
    if (!TENSOR_REQUIRE(position->count == array->shape.count, TENSOR_ERROR_INDEX,
                        "the position %s must have one index for each dimension of %s",
                        tensor_dims_text(position), tensor_shape_text(t)))
        return NULL;
    int64_t offset = 0;
    for (int axis = 0; axis < position->count; axis++) {
        int64_t index = position->at[axis];
        if (!tensor_wrap_index(&index, array->shape.at[axis], axis)) return NULL;
        offset += index * array->strides.at[axis];
    }
    return array->data + offset * tensor_dtype_bytes(array->dtype);
}

static bool tensor_fetch_number(const tensor_t *t, const tensor_dims *position, tensor_number *number) {
    const char *element = tensor_find_element(t, position);
    if (!element) return false;
    const tensor_array *array = tensor_array_of(t);
    tensor_element fetched;
    if (!tensor_backend_of(array->device)
             ->transfer(&fetched, TENSOR_CPU, element, array->device,
                        (size_t)tensor_dtype_bytes(array->dtype)))
        return false;
    *number = tensor_load_number(&fetched, array->dtype);
    return true;
}

static double tensor_fetch_real(const tensor_t *t, const tensor_dims *position) {
    tensor_number number;
    return tensor_fetch_number(t, position, &number) ? number.real : (double)NAN;
}

static int64_t tensor_fetch_integer(const tensor_t *t, const tensor_dims *position) {
    tensor_number number;
    if (!tensor_fetch_number(t, position, &number) || !tensor_check_number_fits(number, TENSOR_INT64))
        return -1;
    return number.is_float ? tensor_saturate(number.real, INT64_MIN, INT64_MAX) : number.integer;
}

double tensor_item(const tensor_t *t) {
    return TENSOR_CALL_DOUBLE(tensor_fetch_real(t, NULL));
}

int64_t tensor_item_int(const tensor_t *t) {
    return TENSOR_CALL_INT(tensor_fetch_integer(t, NULL));
}

double tensor_at(const tensor_t *t, tensor_dims position) {
    return TENSOR_CALL_DOUBLE(tensor_fetch_real(t, &position));
}

int64_t tensor_at_int(const tensor_t *t, tensor_dims position) {
    return TENSOR_CALL_INT(tensor_fetch_integer(t, &position));
}

/* A 0-dim view of one element. It needs no derivative of its own, since it is only ever overwritten. */
static tensor_t *tensor_element_view(const tensor_t *t, const tensor_dims *position) {
    const char *element = tensor_find_element(t, position);
    if (!element) return NULL;
    tensor_array array = {
        (char *)element, tensor_array_of(t)->dtype, tensor_array_of(t)->device, {0, {0}}, {0, {0}}};
    return tensor_record_view(t, &array, tensor_no_gradient, NULL, 0);
}

tensor_t *tensor_set_at_(tensor_t *t, tensor_dims position, double value) {
    return TENSOR_CALL(tensor_fill_(tensor_element_view(t, &position), value) ? t : NULL);
}

tensor_t *tensor_set_at_int_(tensor_t *t, tensor_dims position, int64_t value) {
    return TENSOR_CALL(tensor_fill_int_(tensor_element_view(t, &position), value) ? t : NULL);
}

static bool tensor_read_into(const tensor_t *t, void *destination, size_t count, tensor_dtype dtype) {
    if (!tensor_valid(t)) return false;
    if (dtype == TENSOR_DEFAULT) dtype = tensor_array_of(t)->dtype;
    if (!tensor_check_dtype(dtype) ||
        !TENSOR_REQUIRE((uint64_t)count == (uint64_t)tensor_numel(t), TENSOR_ERROR_SHAPE,
                        "a tensor of shape %s has %" PRId64 " elements, not %" PRIu64, tensor_shape_text(t),
                        tensor_numel(t), (uint64_t)count) ||
        !TENSOR_REQUIRE(destination || count == 0, TENSOR_ERROR_ARGUMENT, "the destination is NULL"))
        return false;
    if (count == 0) return true;
    tensor_t *target =
        tensor_from_blob(destination, tensor_shape(t), TENSOR_NO_DIMS, dtype | TENSOR_CPU, NULL, NULL);
    return tensor_copy_(target, tensor_detach(t)) != NULL;
}

bool tensor_read(const tensor_t *t, void *destination, size_t count, tensor_dtype dtype) {
    return TENSOR_CALL_BOOL(tensor_read_into(t, destination, count, dtype));
}
