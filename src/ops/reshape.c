/* Views that keep the elements in their order and change only the shape. */
#include "ops/api/copy.h"
#include "ops/api/views.h"
#include "ops/record.h"
#include "ops/view_history.h"

tensor_t *tensor_reshaped_backward(const tensor_step *step, int input) {
    return tensor_reshape(step->grad, step->inputs[input].shape);
}

static tensor_t *tensor_reshaped_view(const tensor_t *t, const tensor_array *array) {
    return tensor_record_view(t, array, tensor_reshaped_backward, TENSOR_NO_STATE);
}

/* Replaces a -1 in `shape` so that it has `numel` elements. */
static bool tensor_infer_shape(tensor_dims *shape, int64_t numel) {
    if (!tensor_check_dims(shape)) return false;
    tensor_dims known = *shape;
    int unknown = -1;
    for (int axis = 0; axis < shape->count; axis++) {
        if (shape->at[axis] != -1) continue;
        if (unknown >= 0)
            return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "only one size of %s can be -1",
                                 tensor_dims_text(shape));
        unknown = axis;
        known.at[axis] = 1;
    }
    if (!tensor_check_shape(&known)) return false;
    int64_t product = tensor_dims_product(&known);
    if (unknown >= 0 && product == 0 && numel == 0)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                             "the -1 in %s could be any size, as there are no elements: give the size",
                             tensor_dims_text(shape));
    if (unknown < 0 ? product != numel : product == 0 || numel % product != 0)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "the shape %s does not fit %" PRId64 " elements",
                             tensor_dims_text(shape), numel);
    if (unknown >= 0) shape->at[unknown] = numel / product;
    return true;
}

/* Strides with which `view->shape` visits the elements of `source` in order, if there are any. Each run of
 * the source's axes that is evenly spaced in memory has to become a whole run of the view's. */
static bool tensor_find_view_strides(const tensor_array *source, tensor_array *view) {
    view->strides.count = view->shape.count;
    int next = view->shape.count - 1;
    for (int axis = source->shape.count - 1; axis >= 0;) {
        int64_t spacing = source->strides.at[axis];
        int64_t length = source->shape.at[axis--];
        while (axis >= 0 && (source->shape.at[axis] == 1 || source->strides.at[axis] == length * spacing))
            length *= source->shape.at[axis--];
        int64_t covered = 1;
        for (; next >= 0 && (covered < length || view->shape.at[next] == 1); next--) {
            view->strides.at[next] = covered * spacing;
            covered *= view->shape.at[next];
        }
        if (covered != length) return false;
    }
    return true;
}

static TENSOR_NO_INLINE tensor_t *tensor_reshaped_anyhow(const tensor_t *t, tensor_dims *shape,
                                                         bool may_copy) {
    if (!tensor_infer_shape(shape, tensor_body_of(t)->numel)) return NULL;
    const tensor_array *source = tensor_array_of(t);
    tensor_array view;
    tensor_array_assign(&view, source);
    tensor_dims_assign(&view.shape, shape);
    if (tensor_body_of(t)->numel == 0 || source->shape.count == 0) {
        if (!tensor_dims_equal(shape, &source->shape)) tensor_contiguous_strides(shape, &view.strides);
        return tensor_reshaped_view(t, &view);
    }
    if (tensor_find_view_strides(source, &view)) return tensor_reshaped_view(t, &view);
    if (!may_copy)
        return TENSOR_FAIL(
            TENSOR_ERROR_SHAPE,
            "cannot view a tensor of shape %s and strides %s as %s, because it is not contiguous: use "
            "tensor_reshape, or call tensor_contiguous first",
            tensor_shape_text(t), tensor_dims_text(&source->strides), tensor_dims_text(shape));

    /* The copy is nobody else's, so the result need not be a view of it. */
    const tensor_t *copy = tensor_contiguous(tensor_detach(t));
    if (!copy) return NULL;
    view.data = tensor_array_of(copy)->data;
    tensor_contiguous_strides(shape, &view.strides);
    return tensor_record(tensor_new_over(tensor_body_of(copy)->storage, &view), tensor_reshaped_backward,
                         TENSOR_LIST(t), TENSOR_NO_TENSORS, TENSOR_NO_STATE);
}

/* The usual case in one pass: a tensor whose elements are side by side, and positive sizes that fit them,
 * of which the first may be -1. False for any other, right or wrong. */
TENSOR_INLINE bool tensor_lay_out_plainly(const tensor_body *source, const tensor_dims *shape,
                                          tensor_array *view) {
    const tensor_dims *strides = &source->array.strides;
    if (!source->is_contiguous || strides->count == 0 || strides->at[strides->count - 1] != 1 ||
        shape->count < 1 || shape->count > TENSOR_MAX_DIMS)
        return false;
    int64_t stride = 1;
    for (int axis = shape->count - 1; axis >= 0; axis--) {
        int64_t size = shape->at[axis];
        if (size == -1 && axis == 0) size = stride > 1 ? source->numel / stride : source->numel;
        view->shape.at[axis] = size;
        view->strides.at[axis] = stride;
        if (size < 1 || !tensor_multiply_sizes(stride, size, &stride)) return false;
    }
    view->data = source->array.data;
    view->dtype = source->array.dtype;
    view->device = source->array.device;
    view->shape.count = view->strides.count = shape->count;
    return stride == source->numel;
}

static tensor_t *tensor_reshaped(const tensor_t *t, tensor_dims *shape, bool may_copy) {
    if (!tensor_valid(t)) return NULL;
    tensor_array view;
    if (tensor_lay_out_plainly(tensor_body_of(t), shape, &view)) return tensor_reshaped_view(t, &view);
    return tensor_reshaped_anyhow(t, shape, may_copy);
}

tensor_t *tensor_view(const tensor_t *t, tensor_dims shape) {
    return TENSOR_CALL(tensor_reshaped(t, &shape, false));
}

tensor_t *tensor_view_as(const tensor_t *t, const tensor_t *other) {
    return TENSOR_CALL(tensor_view(t, tensor_shape(other)));
}

tensor_t *tensor_reshape(const tensor_t *t, tensor_dims shape) {
    return TENSOR_CALL(tensor_reshaped(t, &shape, true));
}

tensor_t *tensor_reshape_as(const tensor_t *t, const tensor_t *other) {
    return TENSOR_CALL(tensor_reshape(t, tensor_shape(other)));
}

static tensor_t *tensor_flattened(const tensor_t *t, int first, int last) {
    if (!tensor_valid(t)) return NULL;
    tensor_dims shape = tensor_shape(t);
    if (!tensor_wrap_dim(&first, shape.count) || !tensor_wrap_dim(&last, shape.count)) return NULL;
    if (first > last)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "start_dim %d comes after end_dim %d", first, last);
    if (shape.count == 0) return tensor_reshape(t, TENSOR_DIMS(1));
    if (first == last) return tensor_same(t);
    for (; last > first; last--) {
        shape.at[first] *= shape.at[last];
        tensor_dims_remove(&shape, last);
    }
    return tensor_reshape(t, shape);
}

tensor_t *tensor_flatten(const tensor_t *t, int start_dim, int end_dim) {
    return TENSOR_CALL(tensor_flattened(t, start_dim, end_dim));
}

tensor_t *tensor_ravel(const tensor_t *t) {
    return TENSOR_CALL(tensor_view(tensor_contiguous(t), TENSOR_DIMS(-1)));
}

static tensor_t *tensor_unflattened(const tensor_t *t, int dim, tensor_dims *sizes) {
    int64_t size = tensor_size(t, dim);
    if (size < 0 || !tensor_wrap_dim(&dim, tensor_dim(t)) ||
        !TENSOR_REQUIRE(sizes->count != 0, TENSOR_ERROR_SHAPE, "the list of sizes is empty") ||
        !tensor_infer_shape(sizes, size))
        return NULL;
    tensor_dims shape = tensor_shape(t);
    tensor_dims_remove(&shape, dim);
    for (int index = 0; index < sizes->count; index++)
        if (!tensor_dims_insert(&shape, dim + index, sizes->at[index])) return NULL;
    return tensor_view(t, shape);
}

tensor_t *tensor_unflatten(const tensor_t *t, int dim, tensor_dims sizes) {
    return TENSOR_CALL(tensor_unflattened(t, dim, &sizes));
}

/* NULL `dims` means all. */
static tensor_t *tensor_squeezed(const tensor_t *t, tensor_dims *dims) {
    tensor_axes axes = ~(tensor_axes)0;
    if (!tensor_valid(t) || (dims && !tensor_wrap_axes(dims, tensor_dim(t), &axes))) return NULL;
    tensor_array view;
    tensor_array_assign(&view, tensor_array_of(t));
    for (int axis = view.shape.count - 1; axis >= 0; axis--)
        if (view.shape.at[axis] == 1 && (axes >> axis & 1)) tensor_array_remove_axis(&view, axis);
    return tensor_reshaped_view(t, &view);
}

tensor_t *tensor_squeeze(const tensor_t *t) {
    return TENSOR_CALL(tensor_squeezed(t, NULL));
}

tensor_t *tensor_squeeze_dims(const tensor_t *t, tensor_dims dims) {
    return TENSOR_CALL(tensor_squeezed(t, &dims));
}

tensor_t *tensor_squeeze_dim(const tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_squeeze_dims(t, TENSOR_DIMS(dim)));
}

static tensor_t *tensor_unsqueezed(const tensor_t *t, int dim) {
    if (!tensor_valid(t) || !tensor_wrap_dim(&dim, tensor_dim(t) + 1)) return NULL;
    tensor_array view;
    tensor_array_assign(&view, tensor_array_of(t));
    int64_t stride = dim < view.shape.count ? view.shape.at[dim] * view.strides.at[dim] : 1;
    return tensor_array_insert_axis(&view, dim, 1, stride) ? tensor_reshaped_view(t, &view) : NULL;
}

tensor_t *tensor_unsqueeze(const tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_unsqueezed(t, dim));
}

tensor_t *tensor_atleast_1d(const tensor_t *t) {
    return TENSOR_CALL(tensor_dim(t) < 1 ? tensor_unsqueezed(t, 0) : tensor_same(t));
}

tensor_t *tensor_atleast_2d(const tensor_t *t) {
    return TENSOR_CALL(tensor_dim(t) < 2 ? tensor_unsqueezed(tensor_atleast_1d(t), 0) : tensor_same(t));
}

tensor_t *tensor_atleast_3d(const tensor_t *t) {
    return TENSOR_CALL(tensor_dim(t) < 3 ? tensor_unsqueezed(tensor_atleast_2d(t), 2) : tensor_same(t));
}

/* Counts the last axis and every stride in elements of `new_bytes`. False if one does not divide. */
static bool tensor_rescale_layout(tensor_array *view, int64_t old_bytes, int64_t new_bytes) {
    int last = view->shape.count - 1;
    if (last < 0 || view->strides.at[last] != 1) return false;
    for (int axis = 0; axis <= last; axis++) {
        int64_t *count = axis == last ? &view->shape.at[axis] : &view->strides.at[axis];
        int64_t bytes = 0;
        if (!tensor_multiply_sizes(*count, old_bytes, &bytes) || bytes % new_bytes != 0) return false;
        *count = bytes / new_bytes;
    }
    return (uintptr_t)view->data % (uintptr_t)new_bytes == 0;
}

static tensor_t *tensor_reinterpreted(const tensor_t *t, tensor_dtype dtype) {
    if (!tensor_valid(t) || !tensor_check_dtype(dtype)) return NULL;
    tensor_array view = *tensor_array_of(t);
    int old_bytes = tensor_dtype_bytes(view.dtype);
    int new_bytes = tensor_dtype_bytes(dtype);
    view.dtype = dtype;
    if (old_bytes != new_bytes && !tensor_rescale_layout(&view, old_bytes, new_bytes))
        return TENSOR_FAIL(
            TENSOR_ERROR_SHAPE,
            "cannot view %s of shape %s and strides %s as %s: the last axis must have stride 1, and its "
            "length, the other strides and the offset must come to multiples of %d bytes",
            tensor_dtype_text(t), tensor_shape_text(t), tensor_dims_text(&tensor_array_of(t)->strides),
            tensor_traits(dtype)->name, new_bytes);
    return tensor_check_shape(&view.shape) ? tensor_new_over(tensor_body_of(t)->storage, &view) : NULL;
}

tensor_t *tensor_view_dtype(const tensor_t *t, tensor_dtype dtype) {
    return TENSOR_CALL(tensor_reinterpreted(t, dtype));
}
