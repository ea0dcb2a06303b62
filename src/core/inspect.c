/* Questions about a tensor that need no kernel. */
#include "core/api/inspect.h"
#include "core/body.h"

static TENSOR_COLD const tensor_body *tensor_refuse_inspection(const tensor_t *t, const char *call) {
    tensor_enter(call);
    tensor_raise_wrong_kind(t, tensor_body_kind());
    tensor_leave(NULL);
    return NULL;
}

const tensor_body *tensor_inspect(const tensor_t *t, const char *call) {
    const tensor_body *body = t ? tensor_body_of(t) : NULL;
    if (TENSOR_LIKELY(body && body->object.counted.kind == tensor_body_kind())) return body;
    return tensor_refuse_inspection(t, call);
}

int tensor_dim(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    return body ? body->array.shape.count : -1;
}

int64_t tensor_numel(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    return body ? body->numel : -1;
}

static int64_t tensor_dims_entry(const tensor_dims *dims, int dim) {
    if (!TENSOR_REQUIRE(dims->count > 0, TENSOR_ERROR_INDEX, "a 0-dim tensor has no dimension %d", dim))
        return -1;
    return tensor_wrap_dim(&dim, dims->count) ? dims->at[dim] : -1;
}

int64_t tensor_size(const tensor_t *t, int dim) {
    return TENSOR_CALL_INT(tensor_valid(t) ? tensor_dims_entry(&tensor_array_of(t)->shape, dim) : -1);
}

int64_t tensor_stride(const tensor_t *t, int dim) {
    return TENSOR_CALL_INT(tensor_valid(t) ? tensor_dims_entry(&tensor_array_of(t)->strides, dim) : -1);
}

/* With zeros past the count, so that the user may compare or hash the entries. */
static tensor_dims tensor_dims_for_user(const tensor_dims *dims) {
    tensor_dims result = {dims ? dims->count : -1, {0}};
    for (int axis = 0; axis < result.count; axis++)
        result.at[axis] = dims->at[axis];
    return result;
}

tensor_dims tensor_shape(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    return tensor_dims_for_user(body ? &body->array.shape : NULL);
}

tensor_dims tensor_strides(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    return tensor_dims_for_user(body ? &body->array.strides : NULL);
}

int64_t tensor_storage_offset(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    if (!body) return -1;
    return (int64_t)((uintptr_t)body->array.data - (uintptr_t)body->storage->data) /
           tensor_dtype_bytes(body->array.dtype);
}

int64_t tensor_element_size(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    return body ? tensor_dtype_bytes(body->array.dtype) : -1;
}

tensor_dtype tensor_dtype_of(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    return body ? body->array.dtype : (tensor_dtype)TENSOR_DEFAULT;
}

tensor_device tensor_device_of(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    return body ? body->array.device : (tensor_device)TENSOR_DEFAULT;
}

tensor_options tensor_options_of(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    return body ? body->array.dtype | body->array.device : (tensor_options)TENSOR_DEFAULT;
}

bool tensor_is_floating_point(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    return body && (body->array.dtype & TENSOR_FLOATS);
}

bool tensor_is_contiguous(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    return body && body->is_contiguous;
}

bool tensor_is_alias_of(const tensor_t *a, const tensor_t *b) {
    return tensor_inspect(a, __func__) && tensor_inspect(b, __func__) &&
           tensor_body_of(a)->storage == tensor_body_of(b)->storage;
}

void *tensor_data_ptr(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    return body ? body->array.data : NULL;
}
