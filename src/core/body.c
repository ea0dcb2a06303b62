/* Makes and destroys tensors. */
#include "core/body.h"
#include "core/plan.h"

void tensor_stop_keeping_gradient(tensor_history *history) {
    tensor_lock(TENSOR_LOCK_GRAPH);
    *history->backlink = NULL;
    history->backlink = NULL;
    tensor_unlock(TENSOR_LOCK_GRAPH);
}

static void tensor_body_destroy(tensor_counted *self) {
    tensor_body *body = (tensor_body *)self;
    tensor_history *history = &body->history;
    if (history->backlink) tensor_stop_keeping_gradient(history);
    tensor_counted_drop(history->node);
    if (history->grad) tensor_drop(history->grad);
    if (history->base) tensor_counted_drop(&tensor_body_of(history->base)->object.counted);
    tensor_counted_drop(&body->storage->counted);
}

const tensor_kind *tensor_body_kind(void) {
    static const tensor_kind kind = {"tensor", tensor_body_destroy};
    return &kind;
}

/* Size by size, since a wide read of what the caller has just written would stall. */
TENSOR_INLINE void tensor_set_layout(tensor_body *body, const tensor_dims *shape,
                                     const tensor_dims *strides) {
    int64_t numel = 1;
    bool has_gaps = false;
    body->array.shape.count = body->array.strides.count = shape->count;
    for (int axis = shape->count - 1; axis >= 0; axis--) {
        int64_t size = body->array.shape.at[axis] = shape->at[axis];
        int64_t stride = body->array.strides.at[axis] = strides->at[axis];
        if (stride != numel && size != 1) has_gaps = true;
        numel *= size;
    }
    body->numel = numel;
    body->is_contiguous = !has_gaps || numel == 0;
}

/* Takes over a reference to the storage, even if it fails. The layout is left to the caller. */
TENSOR_INLINE tensor_body *tensor_body_new(tensor_storage *storage, tensor_dtype dtype) {
    if (!storage) return NULL;
    tensor_body *body = (tensor_body *)tensor_object_new_raw(tensor_body_kind(), sizeof *body);
    if (!body) {
        tensor_counted_drop(&storage->counted);
        return NULL;
    }
    body->storage = storage;
    body->is_scalar = false;
    memset(&body->history, 0, sizeof body->history);
    body->array.data = storage->data;
    body->array.dtype = dtype;
    body->array.device = storage->device;
    return body;
}

static bool tensor_count_layout_bytes(int64_t span, const tensor_dims *shape, tensor_dtype dtype,
                                      size_t *bytes) {
    int64_t total = 0;
    if (span < 0 || !tensor_multiply_sizes(span, tensor_dtype_bytes(dtype), &total) ||
        (uint64_t)total > SIZE_MAX / 2)
        return TENSOR_REFUSE(TENSOR_ERROR_MEMORY,
                             "a tensor of shape %s and dtype %s would not fit in any memory",
                             tensor_dims_text(shape), tensor_traits(dtype)->name);
    *bytes = (size_t)total;
    return true;
}

bool tensor_check_layout(const tensor_dims *shape, const tensor_dims *strides, tensor_dtype dtype,
                         size_t *bytes) {
    if (!tensor_check_shape(shape) || !tensor_check_dims(strides)) return false;
    if (shape->count != strides->count)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "the shape %s needs %d strides, not %s",
                             tensor_dims_text(shape), shape->count, tensor_dims_text(strides));
    int64_t span = 1; /* -1 once it has overflowed */
    for (int axis = 0; axis < shape->count; axis++) {
        if (strides->at[axis] < 0)
            return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "the strides %s cannot be negative",
                                 tensor_dims_text(strides));
        int64_t reach = 0;
        bool fits = span > 0 &&
                    tensor_multiply_sizes(tensor_greater(shape->at[axis] - 1, 0), strides->at[axis], &reach);
        span = fits && reach <= INT64_MAX - span ? span + reach : -1;
    }
    return tensor_count_layout_bytes(span > 0 && tensor_dims_product(shape) == 0 ? 0 : span, shape, dtype,
                                     bytes);
}

/* The elements of a shape that is valid, not empty and far from overflowing, or else -1. */
TENSOR_INLINE int64_t tensor_modest_numel(const tensor_dims *shape) {
    const uint64_t limit = (uint64_t)1 << 27; /* at 8 bytes each, they still fit 32 bits */
    if ((unsigned)shape->count > TENSOR_MAX_DIMS) return -1;
    uint64_t numel = 1;
    for (int axis = 0; axis < shape->count; axis++) {
        numel *= (uint64_t)shape->at[axis];
        if (((uint64_t)shape->at[axis] | (numel - 1)) >= limit) return -1;
    }
    return (int64_t)numel;
}

static TENSOR_NO_INLINE tensor_t *tensor_new_unusual(const tensor_dims *shape, tensor_options options) {
    tensor_dims strides;
    if (!tensor_check_shape(shape)) return NULL;
    tensor_contiguous_strides(shape, &strides);
    return tensor_new_strided(shape, &strides, options);
}

tensor_t *tensor_new(const tensor_dims *shape, tensor_options options) {
    int64_t numel = tensor_modest_numel(shape);
    if (numel < 0) return tensor_new_unusual(shape, options);
    tensor_dtype dtype = options & TENSOR_DTYPE_BITS;
    tensor_body *body =
        tensor_body_new(tensor_storage_new((size_t)(numel * tensor_dtype_bytes(dtype)), options), dtype);
    if (!body) return NULL;
    body->numel = numel;
    body->is_contiguous = true;
    body->array.shape.count = body->array.strides.count = shape->count;
    int64_t stride = 1;
    for (int axis = shape->count - 1; axis >= 0; axis--) {
        body->array.strides.at[axis] = stride;
        stride *= body->array.shape.at[axis] = shape->at[axis];
    }
    return (tensor_t *)tensor_first_handle(body);
}

tensor_t *tensor_new_strided(const tensor_dims *shape, const tensor_dims *strides, tensor_options options) {
    tensor_dtype dtype = options & TENSOR_DTYPE_BITS;
    size_t bytes = 0;
    if (!tensor_check_layout(shape, strides, dtype, &bytes)) return NULL;
    tensor_body *body = tensor_body_new(tensor_storage_new(bytes, options), dtype);
    if (body) tensor_set_layout(body, shape, strides);
    return (tensor_t *)tensor_first_handle(body);
}

tensor_t *tensor_new_like(const tensor_t *t, tensor_options options) {
    const tensor_array *array = tensor_array_of(t);
    if (tensor_body_of(t)->is_contiguous || tensor_array_is_dense(array))
        return tensor_new_strided(&array->shape, &array->strides, options);
    tensor_dims strides;
    tensor_result_strides(&array->shape, &array, 1, &strides);
    return tensor_new_strided(&array->shape, &strides, options);
}

tensor_t *tensor_new_number(tensor_number number, tensor_dtype dtype) {
    static const tensor_dims no_dims = {0, {0}};
    tensor_t *t = tensor_new(&no_dims, dtype | TENSOR_CPU);
    if (t) tensor_store_number(tensor_array_of(t)->data, dtype, number);
    return t;
}

tensor_t *tensor_new_over(tensor_storage *storage, const tensor_array *array) {
    tensor_counted_hold(&storage->counted);
    tensor_body *body = tensor_body_new(storage, array->dtype);
    if (!body) return NULL;
    body->array.data = array->data;
    tensor_set_layout(body, &array->shape, &array->strides);
    return (tensor_t *)tensor_first_handle(body);
}

void tensor_replace_data(tensor_t *t, const tensor_t *source) {
    tensor_body *body = tensor_body_of(t);
    const tensor_body *model = tensor_body_of(source);
    tensor_storage *old_storage = body->storage;
    tensor_t *old_base = body->history.base;
    tensor_counted_hold(&model->storage->counted);
    body->storage = model->storage;
    body->array = model->array;
    body->numel = model->numel;
    body->is_contiguous = model->is_contiguous;
    body->is_scalar = false;
    body->history.base = NULL;
    body->history.view_origin = TENSOR_VIEW_PLAIN;
    tensor_drop(old_base);
    tensor_counted_drop(&old_storage->counted);
}
