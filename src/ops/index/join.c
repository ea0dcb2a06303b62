/* Joining tensors: cat, stack and their kin. */
#include "ops/api/join.h"
#include "core/backend.h"
#include "ops/api/copy.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"
#include "ops/output.h"
#include "ops/record.h"

/* A tensor of shape [0] joins any others. */
static bool tensor_is_placeholder(const tensor_dims *shape) {
    return shape->count == 1 && shape->at[0] == 0;
}

/* The state is the axis, and then where each input starts along it. */
static tensor_t *tensor_cat_backward(const tensor_step *step, int input) {
    const int64_t *state = (const int64_t *)step->state;
    const tensor_dims *shape = &step->inputs[input].shape;
    if (tensor_dims_product(shape) == 0) return tensor_new(shape, tensor_options_of(step->grad));
    return tensor_narrow(step->grad, (int)state[0], state[1 + input], shape->at[state[0]]);
}

/* Finds the shape of the result, and wraps *dim. */
static bool tensor_joined_shape(tensor_list tensors, int *dim, tensor_dims *joined) {
    size_t first = 0;
    while (first + 1 < tensors.count && tensor_is_placeholder(&tensor_array_of(tensors.at[first])->shape))
        first++;
    *joined = tensor_shape(tensors.at[first]);
    if (tensor_is_placeholder(joined)) *dim = 0;
    if (!tensor_wrap_dim(dim, joined->count)) return false;
    int64_t length = 0;
    for (size_t i = first; i < tensors.count; i++) {
        const tensor_dims *shape = &tensor_array_of(tensors.at[i])->shape;
        if (shape->count == 0)
            return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                                 "tensor %zu is 0-dim, so it has no axis to join along: use tensor_stack", i);
        if (tensor_is_placeholder(shape)) continue;
        if (*dim < shape->count) joined->at[*dim] = shape->at[*dim];
        if (!tensor_dims_equal(shape, joined))
            return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                                 "cannot join %s (tensor %zu) and %s (tensor %zu): they may differ only in "
                                 "the size of axis %d",
                                 tensor_shape_text(tensors.at[first]), first, tensor_dims_text(shape), i,
                                 *dim);
        if (!tensor_lengthen(&length, shape->at[*dim])) return false;
    }
    joined->at[*dim] = length;
    return true;
}

/* Copies `piece` into `result` from `start` along `dim`, without the cost of a view. */
static bool tensor_place_piece(const tensor_t *result, int dim, int64_t start, const tensor_t *piece) {
    const tensor_array *source = tensor_array_of(piece);
    tensor_array window = *tensor_array_of(result);
    window.shape.at[dim] = source->shape.at[dim];
    window.data += start * window.strides.at[dim] * tensor_dtype_bytes(window.dtype);
    const tensor_array *arrays[2] = {&window, source};
    tensor_copy_task task;
    tensor_plan_build(&task.plan, &window.shape, arrays, 2, TENSOR_MEMORY_ORDER);
    return TENSOR_LAUNCH(window.device, copy, &task);
}

/* Whether `piece` is dense, with the dtype of `whole` and its order of axes. */
static bool tensor_lies_as_whole(const tensor_array *piece, const tensor_array *whole, int dim) {
    for (int axis = 0; axis < whole->shape.count; axis++) {
        int64_t stride = whole->strides.at[axis];
        if (stride > whole->strides.at[dim]) stride = stride / whole->shape.at[dim] * piece->shape.at[dim];
        if (piece->shape.at[axis] > 1 && piece->strides.at[axis] != stride) return false;
    }
    return piece->dtype == whole->dtype;
}

/* Fills `result`, in one kernel if there is one and all pieces suit it. */
static bool tensor_place_pieces(const tensor_t *result, int dim, const int64_t *starts, tensor_list tensors) {
    const tensor_array *whole = tensor_array_of(result);
    tensor_join_piece *pieces = (tensor_join_piece *)tensor_scratch((int64_t)tensors.count, sizeof *pieces);
    if (!pieces || tensor_body_of(result)->numel == 0) return pieces != NULL;
    int64_t slice_bytes = whole->strides.at[dim] * tensor_dtype_bytes(whole->dtype);
    int64_t rows = tensor_body_of(result)->numel / (whole->strides.at[dim] * whole->shape.at[dim]);
    tensor_join_task task = {whole->data, rows, slice_bytes * whole->shape.at[dim], pieces, 0};
    bool suits = tensor_backend_of(whole->device)->join != NULL;
    for (size_t i = 0; suits && i < tensors.count; i++) {
        const tensor_array *piece = tensor_array_of(tensors.at[i]);
        if (tensor_body_of(tensors.at[i])->numel == 0) continue;
        suits = tensor_lies_as_whole(piece, whole, dim);
        pieces[task.count].data = piece->data;
        pieces[task.count++].row_bytes = slice_bytes * piece->shape.at[dim];
    }
    if (suits) return TENSOR_LAUNCH(whole->device, join, &task);
    for (size_t i = 0; i < tensors.count; i++)
        if (tensor_body_of(tensors.at[i])->numel > 0 &&
            !tensor_place_piece(result, dim, starts[i], tensors.at[i]))
            return false;
    return true;
}

static tensor_t *tensor_join(tensor_list tensors, int dim) {
    tensor_dims shape;
    if (!tensor_check_some(tensors) || !tensor_joined_shape(tensors, &dim, &shape)) return NULL;
    bool channels_last = true;
    for (size_t i = 0; i < tensors.count; i++)
        channels_last = channels_last && tensor_suggests_channels_last(tensors.at[i]);
    tensor_t *result = tensor_new_formatted(
        &shape, tensor_common_dtype(tensors) | tensor_device_of(tensors.at[0]), channels_last);
    int64_t *state = (int64_t *)tensor_scratch((int64_t)tensors.count + 1, sizeof *state);
    if (!result || !state) return NULL;
    state[0] = dim;
    int64_t start = 0;
    for (size_t i = 0; i < tensors.count; i++) {
        state[1 + i] = start;
        if (tensor_body_of(tensors.at[i])->numel > 0) start += tensor_array_of(tensors.at[i])->shape.at[dim];
    }
    if (!tensor_place_pieces(result, dim, state + 1, tensors)) return NULL;
    return tensor_record(result, tensor_cat_backward, tensors, TENSOR_NO_TENSORS, state,
                         (tensors.count + 1) * sizeof *state);
}

tensor_t *tensor_cat(tensor_list tensors, int dim) {
    return TENSOR_CALL(tensor_join(tensors, dim));
}

tensor_t *tensor_cat_out(tensor_t *out, tensor_list tensors, int dim) {
    return TENSOR_CALL(tensor_deliver(out, tensor_cat(tensors, dim)));
}

static tensor_t *tensor_join_on_new_axis(tensor_list tensors, int dim) {
    tensor_t **pieces = tensor_room_for(tensors);
    if (!pieces || !tensor_wrap_dim(&dim, tensor_dim(tensors.at[0]) + 1)) return NULL;
    for (size_t i = 1; i < tensors.count; i++)
        if (!tensor_dims_equal(&tensor_array_of(tensors.at[i])->shape,
                               &tensor_array_of(tensors.at[0])->shape))
            return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                               "cannot stack %s (tensor 0) and %s (tensor %zu): the shapes must be equal",
                               tensor_shape_text(tensors.at[0]), tensor_shape_text(tensors.at[i]), i);
    tensor_dims shape = tensor_shape(tensors.at[0]);
    if (dim < shape.count)
        return tensor_dims_insert(&shape, dim, (int64_t)tensors.count)
                   ? tensor_view(tensor_join(tensors, dim), shape)
                   : NULL;
    for (size_t i = 0; i < tensors.count; i++)
        pieces[i] = tensor_unsqueeze(tensors.at[i], dim);
    tensors.at = pieces;
    return tensor_join(tensors, dim);
}

tensor_t *tensor_stack(tensor_list tensors, int dim) {
    return TENSOR_CALL(tensor_join_on_new_axis(tensors, dim));
}

tensor_t *tensor_stack_out(tensor_t *out, tensor_list tensors, int dim) {
    return TENSOR_CALL(tensor_deliver(out, tensor_stack(tensors, dim)));
}

/* Joins what `shaped` makes of each tensor along `dim`, or end to end if that is vectors. */
static tensor_t *tensor_join_shaped(tensor_list tensors, tensor_t *(*shaped)(const tensor_t *), int dim) {
    tensor_t **pieces = tensor_room_for(tensors);
    if (!pieces) return NULL;
    for (size_t i = 0; i < tensors.count; i++)
        pieces[i] = shaped(tensors.at[i]);
    tensors.at = pieces;
    return tensor_join(tensors, tensor_dim(pieces[0]) == 1 ? 0 : dim);
}

static tensor_t *tensor_as_columns(const tensor_t *t) {
    return tensor_dim(t) > 1 ? tensor_same(t) : tensor_reshape(t, TENSOR_DIMS(tensor_numel(t), 1));
}

tensor_t *tensor_hstack(tensor_list tensors) {
    return TENSOR_CALL(tensor_join_shaped(tensors, tensor_atleast_1d, 1));
}

tensor_t *tensor_hstack_out(tensor_t *out, tensor_list tensors) {
    return TENSOR_CALL(tensor_deliver(out, tensor_hstack(tensors)));
}

tensor_t *tensor_vstack(tensor_list tensors) {
    return TENSOR_CALL(tensor_join_shaped(tensors, tensor_atleast_2d, 0));
}

tensor_t *tensor_vstack_out(tensor_t *out, tensor_list tensors) {
    return TENSOR_CALL(tensor_deliver(out, tensor_vstack(tensors)));
}

tensor_t *tensor_dstack(tensor_list tensors) {
    return TENSOR_CALL(tensor_join_shaped(tensors, tensor_atleast_3d, 2));
}

tensor_t *tensor_dstack_out(tensor_t *out, tensor_list tensors) {
    return TENSOR_CALL(tensor_deliver(out, tensor_dstack(tensors)));
}

tensor_t *tensor_column_stack(tensor_list tensors) {
    return TENSOR_CALL(tensor_join_shaped(tensors, tensor_as_columns, 1));
}

tensor_t *tensor_column_stack_out(tensor_t *out, tensor_list tensors) {
    return TENSOR_CALL(tensor_deliver(out, tensor_column_stack(tensors)));
}

static tensor_t *tensor_join_diagonally(tensor_list tensors) {
    tensor_t **blocks = tensor_room_for(tensors);
    if (!blocks) return NULL;
    tensor_dims shape = {2, {0, 0}};
    for (size_t i = 0; i < tensors.count; i++) {
        if (tensor_dim(tensors.at[i]) > 2)
            return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                               "tensor %zu has shape %s, but a block has at most 2 dimensions", i,
                               tensor_shape_text(tensors.at[i]));
        blocks[i] = tensor_atleast_2d(tensors.at[i]);
        if (!blocks[i]) return NULL;
        for (int axis = 0; axis < 2; axis++)
            if (!tensor_lengthen(&shape.at[axis], tensor_size(blocks[i], axis))) return NULL;
    }
    tensors.at = blocks;
    tensor_t *result = tensor_new_zeroed(&shape, tensor_common_dtype(tensors) | tensor_device_of(blocks[0]));
    int64_t row = 0, column = 0;
    for (size_t i = 0; i < tensors.count; i++) {
        int64_t rows = tensor_size(blocks[i], 0), columns = tensor_size(blocks[i], 1);
        if (!tensor_copy_(tensor_narrow(tensor_narrow(result, 0, row, rows), 1, column, columns), blocks[i]))
            return NULL;
        row += rows;
        column += columns;
    }
    return result;
}

tensor_t *tensor_block_diag(tensor_list tensors) {
    return TENSOR_CALL(tensor_join_diagonally(tensors));
}
