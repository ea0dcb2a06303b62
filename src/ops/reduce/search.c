/* Looking values up in sorted sequences. */
#include "autograd/api/mode.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/index.h"
#include "ops/api/order.h"
#include "ops/api/views.h"
#include "ops/reduce/axes.h"

static bool tensor_check_searchable(const tensor_t *sorted, const tensor_t *values) {
    if (!tensor_all_valid(TENSOR_LIST(sorted, values))) return false;
    tensor_dims rows = tensor_shape(sorted), value_rows = tensor_shape(values);
    rows.count--;
    value_rows.count--;
    return TENSOR_REQUIRE(rows.count == 0 || (rows.count > 0 && tensor_dims_equal(&rows, &value_rows)),
                          TENSOR_ERROR_SHAPE,
                          "cannot look up values of shape %s in %s: the sequence needs one dimension, or the "
                          "same sizes in all but the last",
                          tensor_shape_text(values), tensor_shape_text(sorted));
}

static tensor_t *tensor_apply_sorter(const tensor_t *sequence, const tensor_t *sorter) {
    if (sorter == TENSOR_NONE) return tensor_detach(sequence);
    if (!tensor_valid(sorter) ||
        !tensor_check_dtype_in(tensor_array_of(sorter)->dtype, TENSOR_INT64, "the sorter"))
        return NULL;
    if (!tensor_dims_equal(&tensor_array_of(sorter)->shape, &tensor_array_of(sequence)->shape))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the sorter is %s but must have the shape of the sequence, %s",
                           tensor_shape_text(sorter), tensor_shape_text(sequence));
    return tensor_gather(tensor_detach(sequence), -1, sorter);
}

/* Rounded to `common`, as the search must see it, and then laid out for the kernel. */
static tensor_t *tensor_search_operand(const tensor_t *t, tensor_dtype common, tensor_device device) {
    return tensor_contiguous(tensor_to(tensor_to(t, common), tensor_compute_dtype(common) | device));
}

static tensor_t *tensor_find_places(const tensor_t *sorted, const tensor_t *values, bool right,
                                    const tensor_t *sorter, bool out_int32) {
    if (!tensor_check_searchable(sorted, values)) return NULL;
    int64_t length = tensor_size(sorted, -1);
    if (out_int32 && length > INT32_MAX)
        return TENSOR_FAIL(TENSOR_ERROR_DTYPE, "places in %s do not fit int32: use int64",
                           tensor_shape_text(sorted));
    tensor_device device = tensor_device_of(sorted);
    tensor_dtype common = tensor_common_dtype(TENSOR_LIST(sorted, values));
    /* Integers compare by their true values, so 300 is not wrapped into a sequence of uint8. */
    if (!(common & TENSOR_FLOATS)) common = TENSOR_INT64;
    tensor_t *places = tensor_new(&tensor_array_of(values)->shape, TENSOR_INT64 | device);
    sorted = tensor_search_operand(tensor_apply_sorter(sorted, sorter), common, device);
    values = tensor_search_operand(tensor_detach(values), common, device);
    if (!places || !sorted || !values) return NULL;

    int64_t count = tensor_numel(values), row = tensor_dim(sorted) > 1 ? tensor_size(values, -1) : count;
    if (count > 0) {
        tensor_search_task task = {(int64_t *)tensor_array_of(places)->data,
                                   tensor_array_of(sorted)->data,
                                   tensor_array_of(values)->data,
                                   tensor_compute_dtype(common),
                                   count / row,
                                   length,
                                   row,
                                   right};
        if (!TENSOR_LAUNCH(device, search, &task)) return NULL;
    }
    return out_int32 ? tensor_int(places) : places;
}

tensor_t *tensor_searchsorted(const tensor_t *sorted, const tensor_t *values, bool right) {
    return TENSOR_CALL(tensor_find_places(sorted, values, right, TENSOR_NONE, false));
}

tensor_t *tensor_searchsorted_with(const tensor_t *sorted, const tensor_t *values, bool right,
                                   const tensor_searchsorted_options *options) {
    const tensor_t *sorter = options && options->sorter ? options->sorter : TENSOR_NONE;
    return TENSOR_CALL(tensor_find_places(sorted, values, right, sorter, options && options->out_int32));
}

tensor_t *tensor_searchsorted_out(tensor_t *out, const tensor_t *sorted, const tensor_t *values, bool right) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_searchsorted(sorted, values, right)));
}

tensor_t *tensor_searchsorted_with_out(tensor_t *out, const tensor_t *sorted, const tensor_t *values,
                                       bool right, const tensor_searchsorted_options *options) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_searchsorted_with(sorted, values, right, options)));
}

static const tensor_t *tensor_checked_boundaries(const tensor_t *boundaries) {
    if (!tensor_valid(boundaries)) return NULL;
    if (tensor_dim(boundaries) == 1) return boundaries;
    return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the boundaries need one dimension, but their shape is %s",
                       tensor_shape_text(boundaries));
}

tensor_t *tensor_bucketize(const tensor_t *t, const tensor_t *boundaries, bool right) {
    return TENSOR_CALL(tensor_bucketize_with(t, boundaries, right, NULL));
}

tensor_t *tensor_bucketize_with(const tensor_t *t, const tensor_t *boundaries, bool right,
                                const tensor_bucketize_options *options) {
    return TENSOR_CALL(tensor_find_places(tensor_checked_boundaries(boundaries), t, right, TENSOR_NONE,
                                          options && options->out_int32));
}

tensor_t *tensor_bucketize_out(tensor_t *out, const tensor_t *t, const tensor_t *boundaries, bool right) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_bucketize(t, boundaries, right)));
}

tensor_t *tensor_bucketize_with_out(tensor_t *out, const tensor_t *t, const tensor_t *boundaries, bool right,
                                    const tensor_bucketize_options *options) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_bucketize_with(t, boundaries, right, options)));
}

static tensor_t *tensor_test_membership(const tensor_t *elements, const tensor_t *test_elements,
                                        bool invert) {
    if (!tensor_all_valid(TENSOR_LIST(elements, test_elements))) return NULL;
    if (tensor_numel(test_elements) == 0)
        return tensor_full(tensor_shape(elements), invert, TENSOR_BOOL | tensor_device_of(elements));
    tensor_t *(*compare)(const tensor_t *, const tensor_t *) = invert ? tensor_ne : tensor_eq;
    if (tensor_dim(test_elements) == 0) return compare(elements, test_elements);
    tensor_t *sorted = tensor_msort(tensor_reshape(tensor_detach(test_elements), TENSOR_DIMS(-1)));
    /* Leaving the last element out of the search keeps every place in range. */
    tensor_t *nearest =
        tensor_take(sorted, tensor_searchsorted(tensor_slice(sorted, 0, 0, -1, 1), elements, false));
    /* With a dimension, as the test elements have, even a lone one decides the dtype of the comparison. */
    return tensor_reshape_as(compare(tensor_atleast_1d(nearest), elements), elements);
}

tensor_t *tensor_isin(const tensor_t *elements, const tensor_t *test_elements, bool invert) {
    return TENSOR_CALL(tensor_test_membership(elements, test_elements, invert));
}

tensor_t *tensor_isin_out(tensor_t *out, const tensor_t *elements, const tensor_t *test_elements,
                          bool invert) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_isin(elements, test_elements, invert)));
}
