/* Arithmetic on shapes and strides. */
#include "core/array.h"
#include "base/call.h"
#include "core/api/inspect.h"

static void tensor_write_dims(char text[TENSOR_PHRASE_BYTES], const tensor_dims *dims) {
    int length = snprintf(text, TENSOR_PHRASE_BYTES, "[");
    for (int axis = 0; axis < dims->count && axis < TENSOR_MAX_DIMS; axis++)
        length += snprintf(text + length, (size_t)(TENSOR_PHRASE_BYTES - length), "%s%" PRId64,
                           axis ? ", " : "", dims->at[axis]);
    memcpy(text + length, "]", sizeof "]");
}

const char *tensor_dims_text(const tensor_dims *dims) {
    char *text = tensor_phrase_buffer();
    tensor_write_dims(text, dims);
    return text;
}

int tensor_snprint_dims(char *buffer, size_t size, tensor_dims dims) {
    if (!TENSOR_CALL_BOOL(tensor_check_dims(&dims))) return -1;
    return snprintf(buffer, buffer ? size : 0, "%s", tensor_dims_text(&dims));
}

bool tensor_dims_insert(tensor_dims *dims, int position, int64_t value) {
    if (dims->count >= TENSOR_MAX_DIMS)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "a tensor has at most %d dimensions", TENSOR_MAX_DIMS);
    if (!tensor_check_dims(dims)) return false;
    for (int axis = dims->count++; axis > position; axis--)
        dims->at[axis] = dims->at[axis - 1];
    dims->at[position] = value;
    return true;
}

void tensor_dims_remove(tensor_dims *dims, int position) {
    dims->count--;
    for (int axis = position; axis < dims->count; axis++)
        dims->at[axis] = dims->at[axis + 1];
}

bool tensor_check_dims(const tensor_dims *dims) {
    if (TENSOR_LIKELY(dims->count >= 0 && dims->count <= TENSOR_MAX_DIMS)) return true;
    if (dims->count != -1)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "a tensor has 0 to %d dimensions, not %d", TENSOR_MAX_DIMS,
                             dims->count);
    tensor_raise_null("source of the shape");
    return false;
}

bool tensor_check_shape(const tensor_dims *shape) {
    if (!tensor_check_dims(shape)) return false;
    int64_t product = 1;
    for (int axis = 0; axis < shape->count; axis++) {
        int64_t size = shape->at[axis];
        if (size < 0)
            return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "the shape %s has a negative size",
                                 tensor_dims_text(shape));
        if (size > 0 && !tensor_multiply_sizes(product, size, &product))
            return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "the shape %s has too many elements to count in 64 bits",
                                 tensor_dims_text(shape));
    }
    return true;
}

static bool tensor_check_axis(int64_t dim, int count) {
    int range = count > 0 ? count : 1;
    return TENSOR_REQUIRE(dim >= -range && dim < range, TENSOR_ERROR_INDEX,
                          "dimension %" PRId64 " is out of range: it must be from %d to %d", dim, -range,
                          range - 1);
}

bool tensor_wrap_dim(int *dim, int count) {
    if (!tensor_check_axis(*dim, count)) return false;
    if (*dim < 0) *dim += count > 0 ? count : 1;
    return true;
}

bool tensor_wrap_index(int64_t *index, int64_t size, int axis) {
    if (*index < -size || *index >= size)
        return TENSOR_REFUSE(TENSOR_ERROR_INDEX,
                             "index %" PRId64 " is out of range for dimension %d, of size %" PRId64, *index,
                             axis, size);
    if (*index < 0) *index += size;
    return true;
}

bool tensor_wrap_axes(tensor_dims *dims, int count, tensor_axes *axes) {
    if (!tensor_check_dims(dims)) return false;
    *axes = 0;
    for (int index = 0; index < dims->count; index++) {
        if (!tensor_check_axis(dims->at[index], count)) return false;
        if (dims->at[index] < 0) dims->at[index] += count > 0 ? count : 1;
        tensor_axes bit = (tensor_axes)1 << dims->at[index];
        if (*axes & bit)
            return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "dimension %" PRId64 " is listed twice",
                                 dims->at[index]);
        *axes |= bit;
    }
    return true;
}

/* The size `back` places from the end, which is 1 where the shape has run out. */
static int64_t tensor_trailing_size(const tensor_dims *shape, int back) {
    return back <= shape->count ? shape->at[shape->count - back] : 1;
}

bool tensor_broadcast_shape(tensor_dims *shape, const tensor_dims *other) {
    tensor_dims result;
    result.count = shape->count > other->count ? shape->count : other->count;
    for (int back = 1; back <= result.count; back++) {
        int64_t a = tensor_trailing_size(shape, back);
        int64_t b = tensor_trailing_size(other, back);
        if (a != b && a != 1 && b != 1)
            return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                                 "cannot broadcast %s with %s: in dimension -%d, %" PRId64
                                 " must equal %" PRId64
                                 " or one must be 1; shapes line up from the end, so add a missing axis with "
                                 "tensor_unsqueeze",
                                 tensor_dims_text(shape), tensor_dims_text(other), back, a, b);
        result.at[result.count - back] = a == 1 ? b : a;
    }
    tensor_dims_assign(shape, &result);
    return true;
}

bool tensor_check_expands(const tensor_dims *from, const tensor_dims *to) {
    if (from->count > to->count)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "cannot broadcast %s to %s, which has fewer dimensions",
                             tensor_dims_text(from), tensor_dims_text(to));
    for (int back = 1; back <= from->count; back++) {
        int64_t size = tensor_trailing_size(from, back);
        int64_t wanted = tensor_trailing_size(to, back);
        if (size != wanted && size != 1)
            return TENSOR_REFUSE(
                TENSOR_ERROR_SHAPE,
                "cannot broadcast %s to %s: in dimension -%d, %" PRId64 " must be %" PRId64 "%s",
                tensor_dims_text(from), tensor_dims_text(to), back, size, wanted, wanted == 1 ? "" : " or 1");
    }
    return true;
}

void tensor_contiguous_strides(const tensor_dims *shape, tensor_dims *strides) {
    uint64_t stride = 1; /* may wrap, for a shape that is yet to be refused */
    strides->count = shape->count;
    for (int axis = shape->count - 1; axis >= 0; axis--) {
        strides->at[axis] = (int64_t)stride;
        stride *= (uint64_t)tensor_greater(shape->at[axis], 1);
    }
}

bool tensor_array_is_contiguous(const tensor_array *array) {
    int64_t expected = 1;
    bool matches = true;
    for (int axis = array->shape.count - 1; axis >= 0; axis--) {
        matches &= array->shape.at[axis] == 1 || array->strides.at[axis] == expected;
        expected *= array->shape.at[axis];
    }
    return matches || expected == 0;
}

/* Lists the axes longer than 1 by rising stride, and returns how many there are. */
static int tensor_axes_by_stride(const tensor_array *array, int *order) {
    int count = 0;
    for (int axis = 0; axis < array->shape.count; axis++) {
        if (array->shape.at[axis] < 2) continue;
        int place = count++;
        for (; place > 0 && array->strides.at[order[place - 1]] > array->strides.at[axis]; place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
    return count;
}

int64_t tensor_array_span(const tensor_array *array) {
    if (tensor_dims_product(&array->shape) == 0) return 0;
    int64_t span = 1;
    for (int axis = 0; axis < array->shape.count; axis++)
        span += (array->shape.at[axis] - 1) * array->strides.at[axis];
    return span;
}

bool tensor_array_may_overlap_itself(const tensor_array *array) {
    if (tensor_dims_product(&array->shape) == 0) return false;
    int order[TENSOR_MAX_DIMS];
    int count = tensor_axes_by_stride(array, order);
    int64_t reach = 0;
    for (int index = 0; index < count; index++) {
        int axis = order[index];
        if (array->strides.at[axis] <= reach) return true;
        reach += (array->shape.at[axis] - 1) * array->strides.at[axis];
    }
    return false;
}

/* Whether steps along the first `count` axes of `order` can add up to `distance`, not all of them being 0
 * unless `moved`. `reach[i]` is how far the axes before i can go together. */
static bool tensor_steps_reach(const tensor_array *array, const int *order, const int64_t *reach, int count,
                               int64_t distance, bool moved) {
    if (count == 0) return moved && distance == 0;
    int64_t stride = array->strides.at[order[count - 1]];
    int64_t most = array->shape.at[order[count - 1]] - 1;
    int64_t first = moved ? tensor_greater(-most, (distance - reach[count - 1]) / stride) : 0;
    int64_t last = tensor_lesser(most, (distance + reach[count - 1]) / stride);
    for (int64_t steps = first; steps <= last; steps++)
        if (tensor_steps_reach(array, order, reach, count - 1, distance - steps * stride,
                               moved || steps != 0))
            return true;
    return false;
}

bool tensor_array_overlaps_itself(const tensor_array *array) {
    if (!tensor_array_may_overlap_itself(array)) return false;
    int order[TENSOR_MAX_DIMS] = {0};
    int64_t reach[TENSOR_MAX_DIMS] = {0};
    int count = tensor_axes_by_stride(array, order);
    if (array->strides.at[order[0]] == 0 || tensor_array_span(array) < tensor_dims_product(&array->shape))
        return true;
    for (int index = 1; index < count; index++)
        reach[index] =
            reach[index - 1] + (array->shape.at[order[index - 1]] - 1) * array->strides.at[order[index - 1]];
    return tensor_steps_reach(array, order, reach, count, 0, false);
}

bool tensor_array_is_dense(const tensor_array *array) {
    return tensor_array_span(array) == tensor_dims_product(&array->shape) &&
           !tensor_array_may_overlap_itself(array);
}

bool tensor_arrays_may_overlap(const tensor_array *a, const tensor_array *b) {
    uintptr_t a_start = (uintptr_t)a->data;
    uintptr_t b_start = (uintptr_t)b->data;
    uintptr_t a_end = a_start + (uintptr_t)(tensor_array_span(a) * tensor_dtype_bytes(a->dtype));
    uintptr_t b_end = b_start + (uintptr_t)(tensor_array_span(b) * tensor_dtype_bytes(b->dtype));
    return a->device == b->device && a_start != a_end && b_start != b_end && a_start < b_end &&
           b_start < a_end;
}
