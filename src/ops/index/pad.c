/* Padding. */
#include "ops/api/copy.h"
#include "ops/api/index.h"
#include "ops/api/rearrange.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"
#include "ops/output.h"
#include "ops/record.h"

/* How one axis is padded. */
typedef struct {
    int axis;
    int64_t size, before, after;
    int64_t padded; /* the size of the result */
    int64_t kept;   /* what is left of the input after negative amounts */
} tensor_margins;

static bool tensor_find_margins(tensor_margins *margins, const tensor_t *t, const tensor_dims *pad, int pair,
                                tensor_pad_mode mode) {
    const int64_t *amounts = pad->at + (ptrdiff_t)2 * pair;
    int axis = tensor_dim(t) - 1 - pair;
    int64_t size = tensor_size(t, axis), least = tensor_lesser(amounts[0], amounts[1]),
            most = tensor_greater(amounts[0], amounts[1]);
    int64_t padded = size;
    if (!tensor_lengthen(&padded, most) || (padded >= 0 && !tensor_lengthen(&padded, least))) return false;
    bool cuts_first = mode == TENSOR_PAD_CONSTANT || mode == TENSOR_PAD_CIRCULAR;
    if (padded < 0 || (cuts_first && least < -size))
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "padding %s cuts more than there is along axis %d of %s",
                             tensor_dims_text(pad), axis, tensor_shape_text(t));
    tensor_margins found = {axis,       size,   amounts[0],
                            amounts[1], padded, size + tensor_lesser(least, 0) + tensor_lesser(most, 0)};
    *margins = found;
    return true;
}

static tensor_t *tensor_pad_backward(const tensor_step *step, int input) {
    tensor_dims opposite = *(const tensor_dims *)step->state;
    (void)input;
    for (int i = 0; i < opposite.count; i++)
        opposite.at[i] = -opposite.at[i];
    return tensor_pad(step->grad, opposite, TENSOR_PAD_CONSTANT, 0);
}

static tensor_t *tensor_pad_constant(const tensor_t *t, const tensor_dims *pad, double value) {
    tensor_margins margins[TENSOR_MAX_DIMS / 2];
    tensor_dims shape = tensor_shape(t);
    const tensor_t *kept = t;
    for (int pair = 0; pair < pad->count / 2; pair++) {
        tensor_margins *own = &margins[pair];
        if (!tensor_find_margins(own, t, pad, pair, TENSOR_PAD_CONSTANT)) return NULL;
        if (own->kept < own->size)
            kept = tensor_narrow(kept, own->axis, tensor_greater(-own->before, 0), own->kept);
        shape.at[own->axis] = own->padded;
    }
    if (!kept || tensor_dims_equal(&shape, &tensor_array_of(kept)->shape)) return tensor_clone(kept);
    if (!tensor_check_number_fits(tensor_float_number(value), tensor_dtype_of(t))) return NULL;
    tensor_t *result = tensor_new_formatted(&shape, tensor_options_of(t), tensor_suggests_channels_last(t));
    tensor_t *inside = tensor_fill_new(result, tensor_float_number(value));
    for (int pair = 0; pair < pad->count / 2; pair++)
        inside = tensor_narrow(inside, margins[pair].axis, tensor_greater(margins[pair].before, 0),
                               margins[pair].kept);
    if (!inside || !tensor_copy_elements(inside, kept)) return NULL;
    return tensor_record(result, tensor_pad_backward, TENSOR_LIST(t), TENSOR_NO_TENSORS, TENSOR_STATE(*pad));
}

/* The most that a mode can add on one side. */
static int64_t tensor_widest_margin(const tensor_margins *margins, tensor_pad_mode mode) {
    if (mode == TENSOR_PAD_REFLECT) return margins->size - 1;
    if (mode == TENSOR_PAD_CIRCULAR) return margins->kept;
    return margins->size > 0 ? INT64_MAX : 0;
}

/* Where the margin's element at `position` is copied from, when the input lies from `first` to `last`. */
static int64_t tensor_margin_source(int64_t position, int64_t first, int64_t last, tensor_pad_mode mode) {
    int64_t edge = position < first ? first : last, length = last - first + 1;
    if (mode == TENSOR_PAD_REFLECT) return edge + (edge - position);
    if (mode == TENSOR_PAD_CIRCULAR) return position < first ? position + length : position - length;
    return edge;
}

/* Fills the two margins of an axis from what lies between them. */
static tensor_t *tensor_fill_margins(tensor_t *padded, int axis, int64_t before, int64_t after,
                                     tensor_pad_mode mode) {
    if (!padded || before + after == 0) return padded;
    tensor_dims shape = {2, {2, before + after}};
    tensor_t *table = tensor_new(&shape, TENSOR_INT64 | TENSOR_CPU);
    if (!table) return NULL;
    int64_t *positions = (int64_t *)tensor_data_ptr(table), *sources = positions + shape.at[1];
    int64_t last = tensor_size(padded, axis) - after - 1;
    for (int64_t i = 0; i < shape.at[1]; i++) {
        positions[i] = i < before ? i : last + 1 + (i - before);
        sources[i] = tensor_margin_source(positions[i], before, last, mode);
    }
    table = tensor_to(table, tensor_device_of(padded));
    return tensor_index_copy_(padded, axis, tensor_select(table, 0, 0),
                              tensor_index_select(padded, axis, tensor_select(table, 0, 1)));
}

/* A circle goes round what negative amounts keep. The other modes see the whole input, and so cut last. */
static tensor_t *tensor_pad_from_inside(const tensor_t *t, const tensor_dims *pad, tensor_pad_mode mode) {
    for (int pair = 0; pair < pad->count / 2; pair++) {
        tensor_margins margins;
        if (!tensor_find_margins(&margins, t, pad, pair, mode)) return NULL;
        int64_t widest = tensor_greater(tensor_widest_margin(&margins, mode), 0);
        if (tensor_greater(margins.before, margins.after) > widest)
            return TENSOR_FAIL(
                TENSOR_ERROR_SHAPE,
                "padding %s is too wide for axis %d of %s, where this mode can add at most %" PRId64
                " on a side",
                tensor_dims_text(pad), margins.axis, tensor_shape_text(t), widest);
    }
    tensor_dims added = *pad, cut = *pad;
    for (int i = 0; i < pad->count; i++) {
        added.at[i] = tensor_greater(pad->at[i], 0);
        cut.at[i] = tensor_lesser(pad->at[i], 0);
    }
    bool is_circular = mode == TENSOR_PAD_CIRCULAR;
    tensor_t *result = tensor_pad_constant(t, is_circular ? pad : &added, 0);
    for (int i = 0; i < pad->count; i += 2)
        result = tensor_fill_margins(result, tensor_dim(t) - 1 - i / 2, added.at[i], added.at[i + 1], mode);
    if (is_circular) return tensor_contiguous(result);
    if (!tensor_dims_equal(&added, pad)) result = tensor_pad(result, cut, TENSOR_PAD_CONSTANT, 0);
    return tensor_format_like(result, t);
}

static tensor_t *tensor_pad_axes(const tensor_t *t, const tensor_dims *pad, tensor_pad_mode mode,
                                 double value) {
    if (!tensor_valid(t) || !tensor_check_dims(pad)) return NULL;
    if (pad->count % 2 != 0 || pad->count / 2 > tensor_dim(t))
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                           "padding %s must be pairs (before, after), at most one for each axis of %s",
                           tensor_dims_text(pad), tensor_shape_text(t));
    if (mode == TENSOR_PAD_CONSTANT) return tensor_pad_constant(t, pad, value);
    if (mode != TENSOR_PAD_REFLECT && mode != TENSOR_PAD_REPLICATE && mode != TENSOR_PAD_CIRCULAR)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                           "%d is no mode: give TENSOR_PAD_CONSTANT, _REFLECT, _REPLICATE or _CIRCULAR",
                           (int)mode);
    if (value != 0)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "only TENSOR_PAD_CONSTANT takes a value: give 0");
    return tensor_pad_from_inside(t, pad, mode);
}

tensor_t *tensor_pad(const tensor_t *t, tensor_dims pad, tensor_pad_mode mode, double value) {
    return TENSOR_CALL(tensor_pad_axes(t, &pad, mode, value));
}
