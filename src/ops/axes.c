/* Views that reorder axes or stretch them. */
#include "ops/api/views.h"
#include "ops/record.h"
#include "ops/view_history.h"

/* For each axis of the result, the axis of the source that it is. */
typedef struct {
    int count;
    unsigned char source[TENSOR_MAX_DIMS];
} tensor_axis_order;

static tensor_t *tensor_reordered(const tensor_t *t, const tensor_axis_order *order);

static tensor_t *tensor_reordered_backward(const tensor_step *step, int input) {
    (void)input;
    const tensor_axis_order *order = (const tensor_axis_order *)step->state;
    tensor_axis_order inverse = *order;
    for (int axis = 0; axis < order->count; axis++)
        inverse.source[order->source[axis]] = (unsigned char)axis;
    return tensor_reordered(step->grad, &inverse);
}

static tensor_t *tensor_reordered(const tensor_t *t, const tensor_axis_order *order) {
    const tensor_array *source = tensor_array_of(t);
    tensor_array view;
    tensor_array_assign(&view, source);
    for (int axis = 0; axis < order->count; axis++) {
        view.shape.at[axis] = source->shape.at[order->source[axis]];
        view.strides.at[axis] = source->strides.at[order->source[axis]];
    }
    return tensor_record_view(t, &view, tensor_reordered_backward, TENSOR_STATE(*order));
}

static tensor_t *tensor_transposed(const tensor_t *t, int first, int second) {
    tensor_axis_order order = {tensor_dim(t), {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    if (order.count < 0 || !tensor_wrap_dim(&first, order.count) || !tensor_wrap_dim(&second, order.count))
        return NULL;
    order.source[first] = (unsigned char)second;
    order.source[second] = (unsigned char)first;
    return tensor_reordered(t, &order);
}

tensor_t *tensor_transpose(const tensor_t *t, int dim0, int dim1) {
    return TENSOR_CALL(tensor_transposed(t, dim0, dim1));
}

static tensor_t *tensor_matrices_transposed(const tensor_t *t) {
    if (tensor_dim(t) == 1)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "a tensor of shape %s is no matrix: add an axis with tensor_unsqueeze",
                           tensor_shape_text(t));
    return tensor_transposed(t, tensor_dim(t) == 0 ? 0 : -2, -1);
}

tensor_t *tensor_mT(const tensor_t *t) {
    return TENSOR_CALL(tensor_matrices_transposed(t));
}

static tensor_t *tensor_axes_reversed(const tensor_t *t) {
    tensor_axis_order order = {tensor_dim(t), {0}};
    for (int axis = 0; axis < order.count; axis++)
        order.source[axis] = (unsigned char)(order.count - 1 - axis);
    return order.count < 0 ? NULL : tensor_reordered(t, &order);
}

tensor_t *tensor_T(const tensor_t *t) {
    return TENSOR_CALL(tensor_axes_reversed(t));
}

static tensor_t *tensor_permuted(const tensor_t *t, tensor_dims *dims) {
    tensor_axis_order order = {tensor_dim(t), {0}};
    tensor_axes axes = 0;
    if (order.count < 0 || !tensor_check_dims(dims) ||
        !TENSOR_REQUIRE(dims->count == order.count, TENSOR_ERROR_SHAPE,
                        "the order %s must list each dimension of %s once", tensor_dims_text(dims),
                        tensor_shape_text(t)) ||
        !tensor_wrap_axes(dims, order.count, &axes))
        return NULL;
    for (int axis = 0; axis < order.count; axis++)
        order.source[axis] = (unsigned char)dims->at[axis];
    return tensor_reordered(t, &order);
}

tensor_t *tensor_permute(const tensor_t *t, tensor_dims order) {
    return TENSOR_CALL(tensor_permuted(t, &order));
}

static tensor_t *tensor_axes_moved(const tensor_t *t, tensor_dims *from, tensor_dims *to) {
    tensor_axis_order order = {tensor_dim(t), {0}};
    tensor_axes moved = 0;
    tensor_axes taken = 0;
    if (order.count < 0 ||
        !TENSOR_REQUIRE(from->count == to->count, TENSOR_ERROR_ARGUMENT,
                        "the source %s and the destination %s differ in length", tensor_dims_text(from),
                        tensor_dims_text(to)) ||
        !tensor_wrap_axes(from, order.count, &moved) || !tensor_wrap_axes(to, order.count, &taken))
        return NULL;
    for (int index = 0; index < from->count; index++)
        order.source[to->at[index]] = (unsigned char)from->at[index];
    int next = 0;
    for (int axis = 0; axis < order.count; axis++) {
        if (taken >> axis & 1) continue;
        while (moved >> next & 1)
            next++;
        order.source[axis] = (unsigned char)next++;
    }
    return tensor_reordered(t, &order);
}

tensor_t *tensor_movedim(const tensor_t *t, tensor_dims source, tensor_dims destination) {
    return TENSOR_CALL(tensor_axes_moved(t, &source, &destination));
}

static tensor_t *tensor_expanded(const tensor_t *t, tensor_dims *shape) {
    if (!tensor_valid(t) || !tensor_check_dims(shape)) return NULL;
    const tensor_array *source = tensor_array_of(t);
    int added = shape->count - source->shape.count;
    for (int axis = added; added >= 0 && axis < shape->count; axis++)
        if (shape->at[axis] == -1) shape->at[axis] = source->shape.at[axis - added];
    if (!tensor_check_expands(&source->shape, shape) || !tensor_check_shape(shape)) return NULL;

    tensor_array view = {source->data, source->dtype, source->device, *shape, *shape};
    for (int axis = shape->count - 1; axis >= 0; axis--) {
        int own = axis - added;
        if (own >= 0)
            view.strides.at[axis] = source->shape.at[own] == shape->at[axis] ? source->strides.at[own] : 0;
        else if (shape->at[axis] == 1 && source->shape.count > 0)
            view.strides.at[axis] = shape->at[axis + 1] * view.strides.at[axis + 1];
        else
            view.strides.at[axis] = 0;
    }
    return tensor_record_view(t, &view, tensor_same_gradient, TENSOR_NO_STATE);
}

tensor_t *tensor_expand(const tensor_t *t, tensor_dims shape) {
    return TENSOR_CALL(tensor_expanded(t, &shape));
}

tensor_t *tensor_expand_as(const tensor_t *t, const tensor_t *other) {
    return TENSOR_CALL(tensor_expand(t, tensor_shape(other)));
}

/* In memory of the scope, or NULL with an error. */
static tensor_t **tensor_all_expanded(tensor_list tensors) {
    if (!tensor_all_valid(tensors)) return NULL;
    tensor_dims shape = {0, {0}};
    for (size_t index = 0; index < tensors.count; index++)
        if (!tensor_broadcast_shape(&shape, &tensor_array_of(tensors.at[index])->shape)) return NULL;
    tensor_t **views = (tensor_t **)tensor_scratch((int64_t)tensors.count, sizeof(tensor_t *));
    for (size_t index = 0; views && index < tensors.count; index++) {
        const tensor_t *t = tensors.at[index];
        views[index] =
            tensor_dims_equal(&tensor_array_of(t)->shape, &shape) ? tensor_same(t) : tensor_expand(t, shape);
        if (!views[index]) return NULL;
    }
    return views;
}

bool tensor_broadcast_tensors(tensor_list tensors, tensor_t **results) {
    tensor_enter(__func__);
    return tensor_leave_into(results, tensor_all_expanded(tensors), tensors.count);
}
