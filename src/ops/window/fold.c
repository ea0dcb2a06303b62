/* F.unfold and F.fold, each of which is the other's derivative. */
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/convolution.h"
#include "ops/api/copy.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"
#include "ops/record.h"
#include "ops/window/geometry.h"

static tensor_t *tensor_fold_backward(const tensor_step *step, int input);
static tensor_t *tensor_unfold_patches_backward(const tensor_step *step, int input);

static tensor_t *tensor_gather_patches(const tensor_t *image, tensor_windows windows) {
    int64_t samples = tensor_size(image, 0), taps = tensor_size(image, 1), count = windows.rows.count;
    if (!tensor_magnify(&taps, tensor_window_taps(&windows)) ||
        !tensor_magnify(&count, windows.columns.count))
        return NULL;
    tensor_dims shape = TENSOR_DIMS(samples, taps, count);
    tensor_box all = {{0, samples}, {0, windows.rows.count}, {0, windows.columns.count}};
    tensor_t *result = tensor_copy_as(tensor_patches_of(image, &windows, &all), &shape);
    return tensor_record(result, tensor_unfold_patches_backward, TENSOR_LIST(image), TENSOR_NO_TENSORS,
                         TENSOR_STATE(windows));
}

/* Within one tap no two windows meet, so it is a plain sum of strided views. */
static bool tensor_add_tap(const tensor_t *image, const tensor_t *patches, const tensor_windows *windows,
                           int64_t row, int64_t column) {
    tensor_span rows = tensor_windows_inside(&windows->rows, row),
                columns = tensor_windows_inside(&windows->columns, column);
    if (rows.count == 0 || columns.count == 0) return true;
    tensor_box from = {{0, tensor_size(image, 0)}, rows, columns}, to = from;
    to.rows.first = tensor_tap_position(&windows->rows, rows.first, row);
    to.columns.first = tensor_tap_position(&windows->columns, columns.first, column);
    tensor_scope scope = tensor_scope_begin();
    const tensor_t *source =
        tensor_box_within(tensor_select(patches, 2, row * windows->columns.kernel + column), &from);
    bool added = tensor_add_(tensor_strided_box_within(image, &to, windows), source) != NULL;
    tensor_scope_end(scope);
    return added;
}

static tensor_t *tensor_add_patches(const tensor_t *input, tensor_windows windows) {
    int64_t taps = tensor_window_taps(&windows);
    tensor_dims shape = TENSOR_DIMS(tensor_size(input, 0), tensor_size(input, 1) / taps, windows.rows.size,
                                    windows.columns.size);
    tensor_dtype dtype =
        tensor_dtype_of(input) & TENSOR_HALVES ? (tensor_dtype)TENSOR_FLOAT32 : tensor_dtype_of(input);
    tensor_t *image = tensor_new_zeroed(&shape, dtype | tensor_device_of(input));
    const tensor_t *patches =
        tensor_reshape(tensor_detach(input), TENSOR_DIMS(shape.at[0], shape.at[1], taps, windows.rows.count,
                                                         windows.columns.count));
    if (!image || !patches) return NULL;
    for (int64_t tap = 0; tap < taps && shape.at[0] > 0; tap++)
        if (!tensor_add_tap(image, patches, &windows, tap / windows.columns.kernel,
                            tap % windows.columns.kernel))
            return NULL;
    return tensor_record(tensor_type_as(image, input), tensor_fold_backward, TENSOR_LIST(input),
                         TENSOR_NO_TENSORS, TENSOR_STATE(windows));
}

static tensor_t *tensor_unfold_patches_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_add_patches(step->grad, *(const tensor_windows *)step->state);
}

static tensor_t *tensor_fold_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_gather_patches(step->grad, *(const tensor_windows *)step->state);
}

static bool tensor_find_fold_windows(tensor_windows *windows, const tensor_dims *kernel,
                                     const tensor_fold_options *options, int64_t rows, int64_t columns) {
    static const tensor_fold_options defaults = TENSOR_ZEROED;
    if (!options) options = &defaults;
    return tensor_read_windows(windows, 2, kernel, &options->stride, &options->padding, &options->dilation) &&
           tensor_count_windows(windows, 2, rows, columns, false);
}

static tensor_t *tensor_unfold_image(const tensor_t *input, const tensor_dims *kernel,
                                     const tensor_fold_options *options) {
    const tensor_t *image = tensor_as_image(input, 2);
    tensor_windows windows;
    if (!image ||
        !tensor_find_fold_windows(&windows, kernel, options, tensor_size(image, 2), tensor_size(image, 3)))
        return NULL;
    return tensor_from_image(tensor_gather_patches(image, windows), input, 2);
}

static tensor_t *tensor_fold_image(const tensor_t *input, tensor_dims *size, const tensor_dims *kernel,
                                   const tensor_fold_options *options) {
    tensor_windows windows;
    if (!tensor_valid(input) || !tensor_spread_setting(size, 2, "the output's size", 1, INT32_MAX) ||
        !tensor_find_fold_windows(&windows, kernel, options, size->at[0], size->at[1]))
        return NULL;
    int rank = tensor_dim(input);
    int64_t taps = tensor_window_taps(&windows), count = windows.rows.count * windows.columns.count;
    if ((rank != 2 && rank != 3) || tensor_size(input, -2) == 0 || tensor_size(input, -2) % taps != 0 ||
        tensor_size(input, -1) != count)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "the input is %s, but for these windows must be [batch, channels * %" PRId64
                           ", %" PRId64 "], with or without the batch",
                           tensor_shape_text(input), taps, count);
    if (rank == 3) return tensor_add_patches(input, windows);
    const tensor_t *batch = tensor_unsqueeze(input, 0);
    return batch ? tensor_squeeze_dim(tensor_add_patches(batch, windows), 0) : NULL;
}

tensor_t *tensor_unfold_patches(const tensor_t *input, tensor_dims kernel_size) {
    return TENSOR_CALL(tensor_unfold_image(input, &kernel_size, NULL));
}

tensor_t *tensor_unfold_patches_with(const tensor_t *input, tensor_dims kernel_size,
                                     const tensor_fold_options *options) {
    return TENSOR_CALL(tensor_unfold_image(input, &kernel_size, options));
}

tensor_t *tensor_fold(const tensor_t *input, tensor_dims output_size, tensor_dims kernel_size) {
    return TENSOR_CALL(tensor_fold_image(input, &output_size, &kernel_size, NULL));
}

tensor_t *tensor_fold_with(const tensor_t *input, tensor_dims output_size, tensor_dims kernel_size,
                           const tensor_fold_options *options) {
    return TENSOR_CALL(tensor_fold_image(input, &output_size, &kernel_size, options));
}
