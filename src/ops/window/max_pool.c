/* Max pooling, plain and adaptive. */
#include "autograd/api/mode.h"
#include "core/backend.h"
#include "ops/api/copy.h"
#include "ops/api/index.h"
#include "ops/api/pooling.h"
#include "ops/index/operands.h"
#include "ops/record.h"
#include "ops/window/pooling.h"
#include "ops/window/resample.h"

static const tensor_ranked tensor_nothing_pooled = {NULL, NULL};

static tensor_t *tensor_max_pool_backward(const tensor_step *step, int input) {
    const tensor_t *indices = tensor_saved(step, 0);
    if (!indices) return NULL;
    tensor_t *result = tensor_zero_(tensor_new_formatted(
        &step->inputs[input].shape, tensor_options_of(step->grad), *(const bool *)step->state));
    return tensor_scatter_add_(tensor_flatten(result, 2, 3), 2, tensor_flatten(indices, 2, 3),
                               tensor_flatten(step->grad, 2, 3))
               ? result
               : NULL;
}

/* For indices that the kernel has found. */
static tensor_t *tensor_unpool_backward(const tensor_step *step, int input) {
    const tensor_t *indices = tensor_saved(step, 0), *grad = step->grad;
    if (!indices || tensor_is_recording(TENSOR_LIST(grad)) || tensor_dtype_of(grad) & TENSOR_HALVES)
        return tensor_max_pool_backward(step, input);
    const bool channels_last = *(const bool *)step->state;
    const tensor_array *places = tensor_array_of(indices);
    if (!tensor_dims_equal(&tensor_array_of(grad)->strides, &places->strides))
        grad =
            tensor_copy_(tensor_new_formatted(&places->shape, tensor_options_of(grad), channels_last), grad);
    tensor_t *result =
        grad ? tensor_new_formatted(&step->inputs[input].shape, tensor_options_of(grad), channels_last)
             : NULL;
    if (!result) return NULL;
    const tensor_windows none = TENSOR_ZEROED;
    tensor_max_pool_task task = {none, tensor_array_of(result), tensor_array_of(grad), places, true};
    return TENSOR_LAUNCH(places->device, max_pool, &task) ? result : NULL;
}

static tensor_ranked tensor_record_max_pool(tensor_ranked result, const tensor_t *image,
                                            tensor_derivative *derivative) {
    bool channels_last = tensor_suggests_channels_last(image);
    if (!result.indices) return tensor_nothing_pooled;
    result.values = tensor_record(result.values, derivative, TENSOR_LIST(image), TENSOR_LIST(result.indices),
                                  TENSOR_STATE(channels_last));
    return result;
}

static bool tensor_list_window_taps(tensor_tap_table *table, const tensor_window_axis *axis) {
    if (!tensor_new_tap_table(table, tensor_lesser(axis->kernel, axis->size), axis->count)) return false;
    for (int64_t window = 0; window < axis->count; window++) {
        tensor_span taps = tensor_taps_inside(axis, window);
        for (int64_t tap = 0; tap < table->taps; tap++)
            table->indices[tap * axis->count + window] =
                tensor_tap_position(axis, window, taps.first + tensor_lesser(tap, taps.count - 1));
    }
    return true;
}

/* The indices are TENSOR_NONE if they are neither wanted nor needed. */
static tensor_ranked tensor_pool_greatest(const tensor_t *image, const tensor_windows *windows,
                                          bool wants_indices) {
    const tensor_array *input = tensor_array_of(image);
    const tensor_backend *backend = tensor_backend_of(input->device);
    if (!backend->max_pool || !(input->dtype & TENSOR_FLOATS) || tensor_numel(image) == 0 ||
        windows->rows.size * windows->columns.size > TENSOR_MAX_POOL_PLANE) {
        tensor_tap_table tables[2];
        const tensor_t *detached = tensor_detach(image);
        if (!detached || !tensor_list_window_taps(&tables[0], &windows->rows) ||
            !tensor_list_window_taps(&tables[1], &windows->columns))
            return tensor_nothing_pooled;
        return tensor_record_max_pool(tensor_resample_greatest(detached, tables), image,
                                      tensor_max_pool_backward);
    }
    tensor_dims shape =
        TENSOR_DIMS(input->shape.at[0], input->shape.at[1], windows->rows.count, windows->columns.count);
    bool channels_last = tensor_suggests_channels_last(image);
    bool needs_indices = wants_indices || tensor_is_recording(TENSOR_LIST(image));
    tensor_options indexing = (input->dtype == TENSOR_FLOAT64 ? TENSOR_INT64 : TENSOR_INT32) | input->device;
    tensor_ranked result = {tensor_new_formatted(&shape, tensor_options_of(image), channels_last),
                            needs_indices ? tensor_new_formatted(&shape, indexing, channels_last)
                                          : TENSOR_NONE};
    if (!result.values || !result.indices) return tensor_nothing_pooled;
    tensor_max_pool_task task = {*windows, input, tensor_array_of(result.values),
                                 needs_indices ? tensor_array_of(result.indices) : NULL, false};
    if (!TENSOR_LAUNCH(input->device, max_pool, &task)) return tensor_nothing_pooled;
    result = tensor_record_max_pool(result, image, tensor_unpool_backward);
    if (wants_indices) result.indices = tensor_to(result.indices, TENSOR_INT64);
    return result;
}

static tensor_ranked tensor_pooled_like(tensor_ranked result, const tensor_t *image, const tensor_t *input,
                                        int axes) {
    result.values = tensor_from_image(tensor_from_planes(result.values, image), input, axes);
    if (result.indices != TENSOR_NONE)
        result.indices = tensor_from_image(tensor_from_planes(result.indices, image), input, axes);
    return result.indices ? result : tensor_nothing_pooled;
}

/* A dilated window can step over all of a small input. */
static bool tensor_check_windows_meet_input(const tensor_window_axis *axis) {
    for (int64_t window = 0; window < axis->count && axis->dilation > axis->size; window++)
        if (tensor_taps_inside(axis, window).count == 0)
            return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                                 "with a dilation of %" PRId64 " a window meets none of the %" PRId64
                                 " elements: give a larger input or less dilation",
                                 axis->dilation, axis->size);
    return true;
}

static tensor_ranked tensor_max_pool_input(int axes, const tensor_t *input, const tensor_dims *kernel,
                                           const tensor_max_pool_options *options, bool wants_indices) {
    static const tensor_max_pool_options defaults = TENSOR_ZEROED;
    if (!options) options = &defaults;
    const tensor_t *image = tensor_as_image(input, axes);
    tensor_windows windows;
    if (!image || !tensor_check_dtype_in(tensor_dtype_of(input), TENSOR_NUMBERS, "the input") ||
        !tensor_read_pool_windows(&windows, axes, kernel, &options->stride, &options->padding,
                                  &options->dilation) ||
        !tensor_count_windows(&windows, axes, tensor_size(image, 2), tensor_size(image, 3),
                              options->ceil_mode) ||
        !tensor_check_windows_meet_input(&windows.rows) || !tensor_check_windows_meet_input(&windows.columns))
        return tensor_nothing_pooled;
    const tensor_t *planes = tensor_as_planes(image);
    if (!planes) return tensor_nothing_pooled;
    return tensor_pooled_like(tensor_pool_greatest(planes, &windows, wants_indices), image, input, axes);
}

static tensor_ranked tensor_adaptive_max_pool_input(int axes, const tensor_t *input, const tensor_dims *size,
                                                    bool wants_indices) {
    const tensor_t *image = tensor_as_image(input, axes);
    int64_t counts[2];
    if (!tensor_read_output_size(counts, *size, image, axes)) return tensor_nothing_pooled;
    tensor_windows windows;
    if (tensor_divides_evenly(&windows, counts, image))
        return tensor_pooled_like(tensor_pool_greatest(image, &windows, wants_indices), image, input, axes);
    tensor_tap_table tables[2];
    const tensor_t *detached = tensor_detach(image);
    if (!detached || !tensor_adaptive_table(&tables[0], tensor_size(image, 2), counts[0]) ||
        !tensor_adaptive_table(&tables[1], tensor_size(image, 3), counts[1]))
        return tensor_nothing_pooled;
    return tensor_pooled_like(
        tensor_record_max_pool(tensor_resample_greatest(detached, tables), image, tensor_max_pool_backward),
        image, input, axes);
}

tensor_t *tensor_max_pool1d(const tensor_t *input, tensor_dims kernel_size) {
    return TENSOR_CALL(tensor_max_pool_input(1, input, &kernel_size, NULL, false).values);
}

tensor_t *tensor_max_pool1d_with(const tensor_t *input, tensor_dims kernel_size,
                                 const tensor_max_pool_options *options) {
    return TENSOR_CALL(tensor_max_pool_input(1, input, &kernel_size, options, false).values);
}

tensor_ranked tensor_max_pool1d_with_indices(const tensor_t *input, tensor_dims kernel_size,
                                             const tensor_max_pool_options *options) {
    return TENSOR_CALL_RANKED(tensor_max_pool_input(1, input, &kernel_size, options, true));
}

tensor_t *tensor_adaptive_max_pool1d(const tensor_t *input, tensor_dims output_size) {
    return TENSOR_CALL(tensor_adaptive_max_pool_input(1, input, &output_size, false).values);
}

tensor_ranked tensor_adaptive_max_pool1d_with_indices(const tensor_t *input, tensor_dims output_size) {
    return TENSOR_CALL_RANKED(tensor_adaptive_max_pool_input(1, input, &output_size, true));
}

tensor_t *tensor_max_pool2d(const tensor_t *input, tensor_dims kernel_size) {
    return TENSOR_CALL(tensor_max_pool_input(2, input, &kernel_size, NULL, false).values);
}

tensor_t *tensor_max_pool2d_with(const tensor_t *input, tensor_dims kernel_size,
                                 const tensor_max_pool_options *options) {
    return TENSOR_CALL(tensor_max_pool_input(2, input, &kernel_size, options, false).values);
}

tensor_ranked tensor_max_pool2d_with_indices(const tensor_t *input, tensor_dims kernel_size,
                                             const tensor_max_pool_options *options) {
    return TENSOR_CALL_RANKED(tensor_max_pool_input(2, input, &kernel_size, options, true));
}

tensor_t *tensor_adaptive_max_pool2d(const tensor_t *input, tensor_dims output_size) {
    return TENSOR_CALL(tensor_adaptive_max_pool_input(2, input, &output_size, false).values);
}

tensor_ranked tensor_adaptive_max_pool2d_with_indices(const tensor_t *input, tensor_dims output_size) {
    return TENSOR_CALL_RANKED(tensor_adaptive_max_pool_input(2, input, &output_size, true));
}
