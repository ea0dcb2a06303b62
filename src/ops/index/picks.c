/* Reads and writes picks: plans the gather and scatter kernels, and records their derivatives. */
#include "ops/index/picks.h"
#include "core/backend.h"
#include "ops/api/copy.h"
#include "ops/index/operands.h"
#include "ops/output.h"
#include "ops/record.h"

void tensor_picks_begin(tensor_picks *picks, const tensor_dims *shape) {
    memset(&picks->pattern, 0, sizeof picks->pattern);
    tensor_dims_assign(&picks->pattern.shape, shape);
    memset(picks->pattern.follows, -1, sizeof picks->pattern.follows);
}

bool tensor_picks_add(tensor_picks *picks, const tensor_t *t, int axis, const tensor_t *index) {
    if (!tensor_valid(index)) return false;
    if (!(tensor_dtype_of(index) & (TENSOR_INT64 | TENSOR_INT32)) && tensor_numel(index) > 0)
        return TENSOR_REFUSE(TENSOR_ERROR_DTYPE,
                             "the indices are %s, but must be int64 or int32: convert them with tensor_long",
                             tensor_dtype_text(index));
    int position = picks->pattern.count++;
    picks->pattern.axes[position] = picks->pattern.labels[position] = (int8_t)axis;
    picks->indices[position] = tensor_to(index, TENSOR_INT64 | tensor_device_of(t));
    return picks->indices[position] != NULL;
}

bool tensor_picks_keep(tensor_picks *picks, const tensor_dims *shape, tensor_axes indexed, int leading) {
    tensor_pick_pattern *pattern = &picks->pattern;
    for (int axis = 0; axis < shape->count; axis++) {
        if (indexed >> axis & 1) continue;
        int position = axis < leading ? axis : pattern->shape.count;
        if (!tensor_dims_insert(&pattern->shape, position, shape->at[axis])) return false;
        pattern->follows[position] = (int8_t)axis;
        pattern->trailing += axis >= leading;
    }
    return tensor_check_shape(&pattern->shape);
}

bool tensor_pick_slices(tensor_picks *picks, const tensor_t *t, int dim, const tensor_t *index) {
    if (!tensor_valid(index)) return false;
    tensor_picks_begin(picks, &tensor_array_of(index)->shape);
    return tensor_picks_add(picks, t, dim, index) &&
           tensor_picks_keep(picks, &tensor_array_of(t)->shape, (tensor_axes)1 << dim, dim);
}

/* The array with `count` more axes of size 1 at its end. */
static tensor_array tensor_with_trailing(const tensor_t *t, int count) {
    tensor_array array = *tensor_array_of(t);
    for (int added = 0; added < count; added++) {
        array.shape.at[array.shape.count++] = 1;
        array.strides.at[array.strides.count++] = 0;
    }
    return array;
}

/* Where each of the values would lie in `t` if every index were 0. */
static tensor_array tensor_pick_base(const tensor_t *t, const tensor_pick_pattern *pattern) {
    const tensor_array *array = tensor_array_of(t);
    tensor_array base = *array;
    base.shape = pattern->shape;
    base.strides.count = base.shape.count;
    for (int axis = 0; axis < base.shape.count; axis++)
        base.strides.at[axis] = pattern->follows[axis] < 0 ? 0 : array->strides.at[pattern->follows[axis]];
    return base;
}

/* One of the indices, with a stride in elements. */
static tensor_axis_index tensor_pick_axis(const tensor_t *t, const tensor_picks *picks, int position) {
    const tensor_array *array = tensor_array_of(t);
    int axis = (uint8_t)picks->pattern.axes[position];
    tensor_axis_index index = {tensor_array_of(picks->indices[position]), tensor_extent(t, axis),
                               array->shape.count ? array->strides.at[axis] : 0,
                               picks->pattern.labels[position], picks->pattern.wraps};
    return index;
}

/* Several indices as one: offsets in elements. */
static tensor_t *tensor_pick_offsets(const tensor_t *t, const tensor_picks *picks) {
    tensor_device device = tensor_device_of(t);
    tensor_dims shape = TENSOR_NO_DIMS;
    for (int position = 0; position < picks->pattern.count; position++)
        if (!tensor_broadcast_shape(&shape, &tensor_array_of(picks->indices[position])->shape)) return NULL;
    tensor_t *offsets = tensor_new_zeroed(&shape, TENSOR_INT64 | device);
    /* As in PyTorch, indices that broadcast to nothing are never looked at. */
    if (!offsets || tensor_numel(offsets) == 0) return offsets;
    for (int position = 0; position < picks->pattern.count; position++) {
        tensor_locate_task task;
        task.index = tensor_pick_axis(t, picks, position);
        const tensor_array *arrays[2] = {tensor_array_of(offsets), task.index.array};
        tensor_plan_build(&task.plan, &shape, arrays, 2, TENSOR_MEMORY_ORDER);
        if (!TENSOR_LAUNCH(device, locate, &task)) return NULL;
    }
    return offsets;
}

/* Fills in what a gather's task and a scatter's have in common. */
static bool tensor_plan_picks(tensor_plan *plan, tensor_axis_index *index, const tensor_t *t,
                              const tensor_picks *picks, const tensor_t *values) {
    const tensor_t *chooser = picks->pattern.count == 1 ? picks->indices[0] : tensor_pick_offsets(t, picks);
    if (!chooser) return false;
    tensor_axis_index offsets = {tensor_array_of(chooser), INT64_MAX, 1, -1, false};
    if (picks->pattern.count > 1 && tensor_numel(t) > 0) offsets.size = tensor_array_span(tensor_array_of(t));
    *index = picks->pattern.count == 1 ? tensor_pick_axis(t, picks, 0) : offsets;
    /* A stride that is never taken may be of any size. */
    index->stride = index->size > 1 && tensor_numel(t) > 0 ? index->stride * tensor_element_size(t) : 0;
    tensor_array base = tensor_pick_base(t, &picks->pattern);
    tensor_array aligned = tensor_with_trailing(chooser, picks->pattern.trailing);
    const tensor_array *arrays[TENSOR_INDEXING_OPERANDS] = {tensor_array_of(values), &base, &aligned};
    tensor_plan_build(plan, &picks->pattern.shape, arrays, TENSOR_INDEXING_OPERANDS, TENSOR_MEMORY_ORDER);
    return true;
}

static tensor_list tensor_pick_indices(const tensor_picks *picks) {
    tensor_list indices = {(size_t)picks->pattern.count, picks->indices};
    return indices;
}

/* The picks that a step recorded: the pattern is its state, and the indices are what it saved. */
static bool tensor_recall_picks(const tensor_step *step, tensor_picks *picks) {
    picks->pattern = *(const tensor_pick_pattern *)step->state;
    for (int position = 0; position < picks->pattern.count; position++) {
        picks->indices[position] = tensor_saved(step, position);
        if (!picks->indices[position]) return false;
    }
    return true;
}

static tensor_t *tensor_read_picks_backward(const tensor_step *step, int input) {
    tensor_picks picks;
    return tensor_recall_picks(step, &picks)
               ? tensor_spread_picks(&step->inputs[input].shape, &picks, step->grad)
               : NULL;
}

static tensor_t *tensor_read_picks_into(tensor_t *result, const tensor_t *t, const tensor_picks *picks) {
    tensor_gather_task task;
    if (!result || !tensor_plan_picks(&task.plan, &task.index, t, picks, result) ||
        !TENSOR_LAUNCH(tensor_device_of(t), gather, &task))
        return NULL;
    return tensor_record(result, tensor_read_picks_backward, TENSOR_LIST(t), tensor_pick_indices(picks),
                         TENSOR_STATE(picks->pattern));
}

tensor_t *tensor_read_picks(const tensor_t *t, const tensor_picks *picks) {
    if (!tensor_valid(t)) return NULL;
    return tensor_read_picks_into(tensor_new(&picks->pattern.shape, tensor_options_of(t)), t, picks);
}

tensor_t *tensor_read_picks_in_order(const tensor_t *t, const tensor_picks *picks) {
    if (!tensor_valid(t)) return NULL;
    tensor_array arrays[TENSOR_MAX_OPERANDS];
    const tensor_array *inputs[TENSOR_MAX_OPERANDS];
    int count = (int)tensor_lesser(1 + picks->pattern.count, TENSOR_MAX_OPERANDS);
    for (int i = 0; i < count; i++) {
        arrays[i] = i ? tensor_with_trailing(picks->indices[i - 1], picks->pattern.trailing)
                      : tensor_pick_base(t, &picks->pattern);
        inputs[i] = &arrays[i];
    }
    tensor_dims strides;
    tensor_result_strides(&picks->pattern.shape, inputs, count, &strides);
    return tensor_read_picks_into(tensor_new_strided(&picks->pattern.shape, &strides, tensor_options_of(t)),
                                  t, picks);
}

static bool tensor_launch_scatter(const tensor_t *t, const tensor_picks *picks, const tensor_t *values,
                                  tensor_combine combine) {
    tensor_scatter_task task;
    task.combine = combine;
    task.may_alias = tensor_array_may_overlap_itself(tensor_array_of(t));
    return values && tensor_plan_picks(&task.plan, &task.index, t, picks, values) &&
           TENSOR_LAUNCH(tensor_device_of(t), scatter, &task);
}

/* A narrow dtype is combined in a wide twin of `t`. Only the picked elements of that are ever touched, so a
 * few rows of a large table cost no more than those rows. */
static bool tensor_scatter_widened(const tensor_t *t, const tensor_picks *picks, const tensor_t *values,
                                   tensor_combine combine) {
    tensor_dtype dtype = tensor_dtype_of(t), wide = dtype & TENSOR_FLOATS ? TENSOR_FLOAT32 : TENSOR_INT32;
    tensor_t *twin = tensor_new_like(t, wide | tensor_device_of(t));
    return twin &&
           tensor_launch_scatter(twin, picks, tensor_to(tensor_read_picks(t, picks), wide),
                                 TENSOR_COMBINE_REPLACE) &&
           tensor_launch_scatter(twin, picks, tensor_to(values, wide), combine) &&
           tensor_launch_scatter(t, picks, tensor_to(tensor_read_picks(twin, picks), dtype),
                                 TENSOR_COMBINE_REPLACE);
}

static tensor_t *tensor_add_picks_backward(const tensor_step *step, int input) {
    tensor_picks picks;
    if (input == 0) return tensor_same(step->grad);
    return tensor_recall_picks(step, &picks) ? tensor_read_picks(step->grad, &picks) : NULL;
}

static tensor_t *tensor_replace_picks_backward(const tensor_step *step, int input) {
    tensor_picks picks;
    if (!tensor_recall_picks(step, &picks)) return NULL;
    if (input == 1) return tensor_read_picks(step->grad, &picks);
    return tensor_write_picks(tensor_row_major_copy(step->grad), &picks,
                              tensor_number_like(step->grad, tensor_int_number(0)), TENSOR_COMBINE_REPLACE);
}

tensor_t *tensor_write_picks(tensor_t *t, const tensor_picks *picks, const tensor_t *values,
                             tensor_combine combine) {
    if (!tensor_all_valid(TENSOR_LIST(t, values)) ||
        !tensor_check_same_dtype(values, "the source", t, "the target") ||
        !tensor_check_expands(&tensor_array_of(values)->shape, &picks->pattern.shape))
        return NULL;
    bool replaces = combine == TENSOR_COMBINE_REPLACE;
    if (!(replaces && tensor_dim(values) == 0) && !tensor_check_distinct_elements(t)) return NULL;
    tensor_picks apart = *picks;
    for (int position = 0; position < apart.pattern.count; position++) {
        apart.indices[position] = tensor_apart_from(t, picks->indices[position]);
        if (!apart.indices[position]) return NULL;
    }
    values = tensor_to(tensor_apart_from(t, values), tensor_device_of(t));
    tensor_write write;
    if (!values ||
        !tensor_begin_write(&write, t, replaces ? tensor_replace_picks_backward : tensor_add_picks_backward,
                            TENSOR_LIST(t, values), tensor_pick_indices(&apart), TENSOR_STATE(apart.pattern)))
        return NULL;
    bool is_direct = replaces || (tensor_dtype_of(t) & TENSOR_COMBINE_DTYPES);
    return tensor_end_write(&write, is_direct ? tensor_launch_scatter(t, &apart, values, combine)
                                              : tensor_scatter_widened(t, &apart, values, combine));
}

tensor_t *tensor_spread_picks(const tensor_dims *shape, const tensor_picks *picks, const tensor_t *values) {
    if (!tensor_valid(values)) return NULL;
    tensor_t *zeros = tensor_new_zeroed(shape, tensor_options_of(values));
    return tensor_write_picks(zeros, picks, values, TENSOR_COMBINE_SUM);
}
