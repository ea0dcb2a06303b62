/* Views of a part of a tensor. */
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/views.h"
#include "ops/record.h"
#include "ops/view_history.h"

/* Narrows an array to a part of it. The arguments have been checked, and suit any strides. */
typedef struct tensor_part {
    void (*take)(const struct tensor_part *part, tensor_array *array);
    int dim, other_dim;
    int64_t start, length, step;
} tensor_part;

/* The part lies in a contiguous gradient as it does in the source, and the rest is zero. */
static tensor_t *tensor_part_backward(const tensor_step *step, int input) {
    const tensor_part *part = (const tensor_part *)step->state;
    tensor_t *grad = tensor_new_zeros(step->grad, step->inputs[input].shape);
    if (!grad) return NULL;
    tensor_array array = *tensor_array_of(grad);
    part->take(part, &array);
    return tensor_copy_(tensor_new_view(grad, &array), step->grad) ? grad : NULL;
}

static tensor_t *tensor_part_of(const tensor_t *t, const tensor_part *part) {
    tensor_array view;
    tensor_array_assign(&view, tensor_array_of(t));
    part->take(part, &view);
    return tensor_record_view(t, &view, tensor_part_backward, TENSOR_STATE(*part));
}

/* The size of an axis that must exist, or -1 with an error. Wraps *dim. */
static int64_t tensor_axis_size(const tensor_t *t, int *dim) {
    int64_t size = tensor_size(t, *dim);
    if (size >= 0 && *dim < 0) *dim += tensor_dim(t);
    return size;
}

static void tensor_take_index(const tensor_part *part, tensor_array *array) {
    tensor_array_advance(array, part->dim, part->start);
    tensor_array_remove_axis(array, part->dim);
}

static tensor_t *tensor_selected(const tensor_t *t, int dim, int64_t index) {
    int64_t size = tensor_axis_size(t, &dim);
    if (size < 0 || !tensor_wrap_index(&index, size, dim)) return NULL;
    tensor_part part = {tensor_take_index, dim, 0, index, 1, 1};
    return tensor_part_of(t, &part);
}

tensor_t *tensor_select(const tensor_t *t, int dim, int64_t index) {
    return TENSOR_CALL(tensor_selected(t, dim, index));
}

/* A step past the end leaves at most one position, whose stride never counts; it only must not overflow. */
static int64_t tensor_stepped_stride(int64_t stride, int64_t step) {
    int64_t product = 0;
    return tensor_multiply_sizes(stride, step, &product) && product < INT64_MAX / 16 ? product : stride;
}

static void tensor_take_range(const tensor_part *part, tensor_array *array) {
    tensor_array_advance(array, part->dim, part->start);
    array->shape.at[part->dim] = part->length;
    array->strides.at[part->dim] = tensor_stepped_stride(array->strides.at[part->dim], part->step);
}

static int64_t tensor_clamp_bound(int64_t bound, int64_t size) {
    return bound < 0 ? tensor_greater(bound + size, 0) : tensor_lesser(bound, size);
}

static tensor_t *tensor_sliced(const tensor_t *t, int dim, int64_t start, int64_t stop, int64_t step) {
    int64_t size = tensor_axis_size(t, &dim);
    if (size < 0) return NULL;
    if (step <= 0)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                           "the step must be positive, not %" PRId64 ": reverse with tensor_flip", step);
    start = tensor_clamp_bound(start, size);
    stop = tensor_greater(tensor_clamp_bound(stop, size), start);
    tensor_part part = {tensor_take_range, dim, 0, start, tensor_divide_up(stop - start, step), step};
    return tensor_part_of(t, &part);
}

tensor_t *tensor_slice(const tensor_t *t, int dim, int64_t start, int64_t stop, int64_t step) {
    return TENSOR_CALL(tensor_sliced(t, dim, start, stop, step));
}

static tensor_t *tensor_narrowed(const tensor_t *t, int dim, int64_t start, int64_t length) {
    int64_t size = tensor_axis_size(t, &dim);
    if (size < 0 || (start != size && !tensor_wrap_index(&start, size, dim))) return NULL;
    if (length < 0 || length > size - start)
        return TENSOR_FAIL(TENSOR_ERROR_INDEX,
                           "a length of %" PRId64 " from %" PRId64 " does not fit dimension %d of %s", length,
                           start, dim, tensor_shape_text(t));
    return tensor_sliced(t, dim, start, start + length, 1);
}

tensor_t *tensor_narrow(const tensor_t *t, int dim, int64_t start, int64_t length) {
    return TENSOR_CALL(tensor_narrowed(t, dim, start, length));
}

static void tensor_take_diagonal(const tensor_part *part, tensor_array *array) {
    /* The sum can overflow only where the diagonal never takes a step. */
    int64_t across = array->strides.at[part->other_dim];
    int64_t stride = tensor_lesser(array->strides.at[part->dim], INT64_MAX - across) + across;
    if (part->length > 0)
        tensor_array_advance(array, part->start < 0 ? part->dim : part->other_dim, llabs(part->start));
    tensor_array_remove_axis(array, (int)tensor_greater(part->dim, part->other_dim));
    tensor_array_remove_axis(array, (int)tensor_lesser(part->dim, part->other_dim));
    tensor_array_insert_axis(array, array->shape.count, part->length, stride);
}

static tensor_t *tensor_diagonal_of(const tensor_t *t, int64_t offset, int row_dim, int column_dim) {
    int64_t rows = tensor_axis_size(t, &row_dim);
    int64_t columns = tensor_axis_size(t, &column_dim);
    if (rows < 0 || columns < 0) return NULL;
    if (row_dim == column_dim)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "dim1 and dim2 are both dimension %d", row_dim);
    int64_t length =
        offset < 0 ? tensor_lesser(rows + offset, columns) : tensor_lesser(rows, columns - offset);
    tensor_part part = {tensor_take_diagonal, row_dim, column_dim, offset, tensor_greater(length, 0), 1};
    return tensor_part_of(t, &part);
}

tensor_t *tensor_diagonal(const tensor_t *t, int64_t offset, int dim1, int dim2) {
    return TENSOR_CALL(tensor_diagonal_of(t, offset, dim1, dim2));
}

static bool tensor_cut_windows(tensor_array *array, int dim, int64_t size, int64_t step) {
    if (array->shape.count == 0) return tensor_array_insert_axis(array, 0, size, 1);
    int64_t stride = array->strides.at[dim];
    array->shape.at[dim] = (array->shape.at[dim] - size) / step + 1;
    array->strides.at[dim] = tensor_stepped_stride(stride, step);
    return tensor_array_insert_axis(array, array->shape.count, size, stride) &&
           tensor_check_shape(&array->shape);
}

static tensor_t *tensor_windows_of(const tensor_t *t, int dim, int64_t size, int64_t step) {
    if (!tensor_valid(t) || !tensor_wrap_dim(&dim, tensor_dim(t))) return NULL;
    tensor_array view = *tensor_array_of(t);
    if (size < 0 || size > (view.shape.count > 0 ? view.shape.at[dim] : 1))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "a window of %" PRId64 " does not fit dimension %d of %s",
                           size, dim, tensor_shape_text(t));
    if (step <= 0) return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "the step must be positive, not %" PRId64, step);

    /* Windows may overlap, so the gradient goes by placement: that of the same windows on a contiguous
     * source. */
    tensor_array dense = view;
    tensor_contiguous_strides(&dense.shape, &dense.strides);
    tensor_view_placement placed = {{dense.shape, dense.strides, 0}, {dense.shape, dense.strides, 0}};
    if (!tensor_cut_windows(&view, dim, size, step) || !tensor_cut_windows(&dense, dim, size, step))
        return NULL;
    placed.view.shape = dense.shape;
    placed.view.strides = dense.strides;
    return tensor_record_view(t, &view, tensor_placed_view_backward, TENSOR_STATE(placed));
}

tensor_t *tensor_unfold(const tensor_t *t, int dim, int64_t size, int64_t step) {
    return TENSOR_CALL(tensor_windows_of(t, dim, size, step));
}

static tensor_t *tensor_strided(const tensor_t *t, const tensor_placement *placement) {
    size_t bytes = 0;
    if (!tensor_valid(t) ||
        !tensor_check_layout(&placement->shape, &placement->strides, tensor_array_of(t)->dtype, &bytes))
        return NULL;
    const tensor_body *body = tensor_body_of(t);
    size_t element = (size_t)tensor_dtype_bytes(body->array.dtype);
    int64_t capacity = (int64_t)(body->storage->bytes / element);
    if (placement->offset < 0 || (bytes > 0 && placement->offset > capacity - (int64_t)(bytes / element)))
        return TENSOR_FAIL(TENSOR_ERROR_INDEX,
                           "shape %s with strides %s at offset %" PRId64 " lies outside a storage of %" PRId64
                           " elements",
                           tensor_dims_text(&placement->shape), tensor_dims_text(&placement->strides),
                           placement->offset, capacity);
    tensor_array view = {body->storage->data + (size_t)tensor_lesser(placement->offset, capacity) * element,
                         body->array.dtype, body->array.device, placement->shape, placement->strides};
    tensor_view_placement placed;
    tensor_find_placement(&placed.source, body);
    placed.view = *placement;
    return tensor_record_view(t, &view, tensor_placed_view_backward, TENSOR_STATE(placed));
}

tensor_t *tensor_as_strided(const tensor_t *t, tensor_dims shape, tensor_dims strides, int64_t offset) {
    tensor_placement placement = {shape, strides, offset};
    return TENSOR_CALL(tensor_strided(t, &placement));
}
