/* Applies a subscript in PyTorch's two stages: integers, slices and None make a view, and then the tensors
 * pick from that view. */
#include "ops/api/subscript.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/mask.h"
#include "ops/api/views.h"
#include "ops/autocast.h"
#include "ops/index/operands.h"
#include "ops/index/parse.h"
#include "ops/index/picks.h"

/* Room for a slice of three 64-bit numbers along every axis. */
#define TENSOR_SUBSCRIPT_BYTES 2048

/* A tensor of the subscript, and the first axis of the view that it is into. */
typedef struct {
    const tensor_t *tensor;
    bool is_mask;
    int axis, label; /* the label is that axis as the caller counts it */
} tensor_chooser;

typedef struct {
    tensor_t *view;
    int count;
    tensor_chooser choosers[TENSOR_MAX_DIMS];
} tensor_selection;

/* The axes of the source that an item stands for, an ellipsis aside. */
static int tensor_axes_taken(const tensor_subscript_item *item) {
    if (item->kind == TENSOR_SUBSCRIPT_MASK) return tensor_dim(item->tensor);
    return item->kind != TENSOR_SUBSCRIPT_NONE && item->kind != TENSOR_SUBSCRIPT_ELLIPSIS;
}

static bool tensor_check_mask_matches(const tensor_t *mask, const tensor_t *t, int first) {
    for (int axis = 0; axis < tensor_dim(mask); axis++)
        if (tensor_size(mask, axis) != tensor_size(t, first + axis))
            return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                                 "the mask %s does not match %s along axis %d: %" PRId64
                                 " must equal %" PRId64,
                                 tensor_shape_text(mask), tensor_shape_text(t), first + axis,
                                 tensor_size(mask, axis), tensor_size(t, first + axis));
    return true;
}

/* Notes a tensor for the second stage, and moves *axis past it. A 0-dim mask is into a new axis. */
static bool tensor_add_chooser(tensor_selection *selection, const tensor_subscript_item *item, int *axis,
                               int label) {
    tensor_chooser chooser = {item->tensor, item->kind == TENSOR_SUBSCRIPT_MASK, *axis, label};
    if (chooser.is_mask && tensor_dim(chooser.tensor) == 0) {
        selection->view = tensor_unsqueeze(selection->view, *axis);
        chooser.tensor = tensor_unsqueeze(chooser.tensor, 0);
        if (!selection->view || !chooser.tensor) return false;
    }
    if (selection->count == TENSOR_MAX_DIMS)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "a subscript takes at most %d tensors", TENSOR_MAX_DIMS);
    selection->choosers[selection->count++] = chooser;
    *axis += chooser.is_mask ? tensor_dim(chooser.tensor) : 1;
    return true;
}

/* Applies an item that is at `label` of `t` and *axis of the view, and moves *axis past it. */
static bool tensor_apply_item(tensor_selection *selection, const tensor_subscript_item *item,
                              const tensor_t *t, int *axis, int label) {
    if (item->kind == TENSOR_SUBSCRIPT_INTEGER) {
        int64_t size = tensor_size(t, label);
        if (item->start < -size || item->start >= size) return tensor_refuse_index(item->start, label, size);
        selection->view = tensor_select(selection->view, *axis, item->start);
    } else if (item->kind == TENSOR_SUBSCRIPT_SLICE) {
        if (item->start != 0 || item->stop != INT64_MAX || item->step != 1)
            selection->view = tensor_slice(selection->view, *axis, item->start, item->stop, item->step);
        ++*axis;
    } else if (item->kind == TENSOR_SUBSCRIPT_NONE) {
        selection->view = tensor_unsqueeze(selection->view, (*axis)++);
    } else {
        if (item->kind == TENSOR_SUBSCRIPT_MASK && !tensor_check_mask_matches(item->tensor, t, label))
            return false;
        return tensor_add_chooser(selection, item, axis, label);
    }
    return selection->view != NULL;
}

/* The first stage. If nothing narrows `t`, the view is that very handle. */
static bool tensor_select_by(tensor_selection *selection, const tensor_t *t, const char *text,
                             tensor_list indices) {
    tensor_subscript subscript;
    if (!tensor_valid(t) || !tensor_parse_subscript(&subscript, text, indices)) return false;
    int taken = 0;
    for (int i = 0; i < subscript.count; i++)
        taken += tensor_axes_taken(&subscript.items[i]);
    int spare = tensor_dim(t) - taken;
    if (spare < 0)
        return TENSOR_REFUSE(TENSOR_ERROR_INDEX, "subscript \"%.200s\" is for %d axes, but shape %s has %d",
                             text, taken, tensor_shape_text(t), tensor_dim(t));
    selection->view = (tensor_t *)t;
    selection->count = 0;
    for (int i = 0, axis = 0, label = 0; i < subscript.count; i++) {
        const tensor_subscript_item *item = &subscript.items[i];
        if (item->kind == TENSOR_SUBSCRIPT_ELLIPSIS) {
            axis += spare;
            label += spare;
        } else if (!tensor_apply_item(selection, item, t, &axis, label)) {
            return false;
        }
        label += tensor_axes_taken(item);
    }
    return true;
}

/* A mask stands for the columns of its tensor_nonzero. */
static bool tensor_pick_by_chooser(tensor_picks *picks, const tensor_t *view, const tensor_chooser *chooser) {
    if (!chooser->is_mask) {
        if (!tensor_picks_add(picks, view, chooser->axis, chooser->tensor)) return false;
        picks->pattern.labels[picks->pattern.count - 1] = (int8_t)chooser->label;
        return true;
    }
    tensor_t *positions = tensor_nonzero(chooser->tensor);
    for (int axis = 0; axis < tensor_dim(chooser->tensor); axis++)
        if (!tensor_picks_add(picks, view, chooser->axis + axis, tensor_select(positions, 1, axis)))
            return false;
    return true;
}

/* The second stage. The indices broadcast together. Their axes take the place of those that they are into if
 * these are neighbours, and otherwise come first. */
static bool tensor_pick_selection(tensor_picks *picks, const tensor_selection *selection) {
    const tensor_dims *shape = &tensor_array_of(selection->view)->shape;
    tensor_pick_pattern *pattern = &picks->pattern;
    tensor_dims none = TENSOR_NO_DIMS;
    tensor_picks_begin(picks, &none);
    pattern->wraps = true;
    for (int i = 0; i < selection->count; i++)
        if (!tensor_pick_by_chooser(picks, selection->view, &selection->choosers[i])) return false;
    tensor_axes indexed = 0;
    for (int i = 0; i < pattern->count; i++) {
        if (!tensor_broadcast_shape(&pattern->shape, &tensor_array_of(picks->indices[i])->shape))
            return false;
        indexed |= (tensor_axes)1 << pattern->axes[i];
    }
    bool are_neighbours = pattern->axes[pattern->count - 1] - pattern->axes[0] == pattern->count - 1;
    return tensor_picks_keep(picks, shape, indexed, are_neighbours ? pattern->axes[0] : 0);
}

/* One mask over every axis, which needs no indices. */
static const tensor_t *tensor_whole_mask(const tensor_selection *selection) {
    const tensor_chooser *first = &selection->choosers[0];
    if (selection->count != 1 || !first->is_mask || tensor_dim(first->tensor) != tensor_dim(selection->view))
        return NULL;
    return tensor_dtype_of(first->tensor) == TENSOR_BOOL &&
                   tensor_device_of(first->tensor) == tensor_device_of(selection->view)
               ? first->tensor
               : NULL;
}

static tensor_t *tensor_view_by(const tensor_t *t, const char *text) {
    tensor_selection selection;
    if (!tensor_select_by(&selection, t, text, TENSOR_NO_TENSORS)) return NULL;
    return selection.view == t ? tensor_expand_as(t, t) : selection.view;
}

static TENSOR_FORMAT(2, 0) tensor_t *tensor_view_by_format(const tensor_t *t, const char *format,
                                                           va_list arguments) {
    if (!format || !strchr(format, '%')) return tensor_view_by(t, format);
    char text[TENSOR_SUBSCRIPT_BYTES];
    int length = vsnprintf(text, sizeof text, format, arguments);
    if (length < 0 || length >= (int)sizeof text)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                           "subscript \"%.200s\" must come to fewer than %d characters", format,
                           TENSOR_SUBSCRIPT_BYTES);
    return tensor_view_by(t, text);
}

tensor_t *tensor_index(const tensor_t *t, const char *subscript, ...) {
    va_list arguments;
    va_start(arguments, subscript);
    tensor_t *view = TENSOR_CALL(tensor_view_by_format(t, subscript, arguments));
    va_end(arguments);
    return view;
}

static tensor_t *tensor_read_by(const tensor_t *t, const char *text, tensor_list indices) {
    tensor_selection selection;
    if (!tensor_select_by(&selection, t, text, indices)) return NULL;
    if (selection.count == 0) return tensor_clone(selection.view);
    const tensor_t *mask = tensor_whole_mask(&selection);
    if (mask) return tensor_masked_select(selection.view, mask);
    tensor_picks picks;
    return tensor_pick_selection(&picks, &selection) ? tensor_read_picks_in_order(selection.view, &picks)
                                                     : NULL;
}

tensor_t *tensor_index_by(const tensor_t *t, const char *subscript, tensor_list indices) {
    return TENSOR_CALL(tensor_read_by(t, subscript, indices));
}

/* As in PyTorch, assigned values may have more dimensions than their place if the first ones have size 1. */
static const tensor_t *tensor_trim_values(const tensor_t *values, int count) {
    while (tensor_dim(values) > count && tensor_size(values, 0) == 1)
        values = tensor_select(values, 0, 0);
    return values;
}

static tensor_t *tensor_write_selection(const tensor_selection *selection, const tensor_t *values,
                                        bool accumulate) {
    tensor_t *view = selection->view;
    if (selection->count == 0) {
        values = tensor_trim_values(values, tensor_dim(view));
        return accumulate ? tensor_add_(view, values) : tensor_copy_(view, values);
    }
    const tensor_t *mask = tensor_whole_mask(selection);
    if (mask && !accumulate && tensor_numel(values) == 1)
        return tensor_masked_fill_(view, mask, tensor_squeeze(values));
    tensor_picks picks;
    if (!tensor_pick_selection(&picks, selection)) return NULL;
    values = tensor_trim_values(values, picks.pattern.shape.count);
    if (tensor_dim(values) == 0) values = tensor_filler_for(view, values);
    return tensor_write_picks(view, &picks, values, accumulate ? TENSOR_COMBINE_SUM : TENSOR_COMBINE_REPLACE);
}

static tensor_t *tensor_write_by(tensor_t *t, const char *text, tensor_list indices, const tensor_t *values,
                                 bool accumulate) {
    tensor_selection selection;
    if (!tensor_select_by(&selection, t, text, indices) || !tensor_valid(values)) return NULL;
    if (tensor_body_of(values)->is_scalar) values = tensor_filler_for(t, values);
    return values && tensor_write_selection(&selection, values, accumulate) ? t : NULL;
}

tensor_t *tensor_index_put_(tensor_t *t, const char *subscript, tensor_list indices, const tensor_t *values,
                            bool accumulate) {
    return TENSOR_CALL(tensor_write_by(t, subscript, indices, values, accumulate));
}

tensor_t *tensor_index_put(const tensor_t *t, const char *subscript, tensor_list indices,
                           const tensor_t *values, bool accumulate) {
    return TENSOR_CALL(tensor_write_by(tensor_clone(tensor_matched(t, values)), subscript, indices,
                                       tensor_matched(values, t), accumulate));
}
