/* Checks the settings of windows, and views inputs as images and as patches. */
#include "ops/window/geometry.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"
#include "ops/output.h"

bool tensor_spread_setting(tensor_dims *setting, int axes, const char *name, int64_t least, int64_t most) {
    if (!tensor_check_dims(setting)) return false;
    if (setting->count != 1 && setting->count != axes)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "%s is %s, but must be one number%s", name,
                             tensor_dims_text(setting),
                             axes == 1 ? "" : ", or one for each axis after the channels");
    for (int axis = 0; axis < setting->count; axis++)
        if (setting->at[axis] < least || setting->at[axis] > most)
            return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "%s is %s, but must be at %s %" PRId64, name,
                                 tensor_dims_text(setting), setting->at[axis] < least ? "least" : "most",
                                 setting->at[axis] < least ? least : most);
    for (; setting->count < axes; setting->count++)
        setting->at[setting->count] = setting->at[0];
    return true;
}

bool tensor_read_setting(const tensor_dims *setting, int axes, const char *name, int64_t least, int64_t *rows,
                         int64_t *columns) {
    *rows = *columns = least;
    if (setting->count == 0) return true;
    tensor_dims each = *setting;
    if (!tensor_spread_setting(&each, axes, name, least, TENSOR_MAX_WINDOW_SETTING)) return false;
    if (axes == 2) *rows = each.at[0];
    *columns = each.at[axes - 1];
    return true;
}

bool tensor_read_windows(tensor_windows *windows, int axes, const tensor_dims *kernel,
                         const tensor_dims *stride, const tensor_dims *padding, const tensor_dims *dilation) {
    tensor_window_axis *rows = &windows->rows, *columns = &windows->columns;
    return TENSOR_REQUIRE(kernel->count != 0, TENSOR_ERROR_ARGUMENT,
                          "the kernel's size is missing: give one such as TENSOR_DIMS(3)") &&
           tensor_read_setting(kernel, axes, "the kernel's size", 1, &rows->kernel, &columns->kernel) &&
           tensor_read_setting(stride, axes, "the stride", 1, &rows->stride, &columns->stride) &&
           tensor_read_setting(padding, axes, "the padding", 0, &rows->padding, &columns->padding) &&
           tensor_read_setting(dilation, axes, "the dilation", 1, &rows->dilation, &columns->dilation);
}

bool tensor_read_conv_windows(tensor_windows *windows, int axes, const tensor_dims *kernel,
                              const tensor_conv_options *options) {
    if (!tensor_read_windows(windows, axes, kernel, &options->stride, &options->padding, &options->dilation))
        return false;
    bool is_plain = windows->rows.stride == 1 && windows->columns.stride == 1 && windows->rows.padding == 0 &&
                    windows->columns.padding == 0;
    return TENSOR_REQUIRE(is_plain || !options->same_padding, TENSOR_ERROR_ARGUMENT,
                          "same_padding needs a stride of 1 and no other padding") &&
           TENSOR_REQUIRE(
               (unsigned)options->padding_mode <= TENSOR_PAD_CIRCULAR, TENSOR_ERROR_ARGUMENT,
               "%d is no padding mode: give TENSOR_PAD_CONSTANT, _REFLECT, _REPLICATE or _CIRCULAR",
               (int)options->padding_mode);
}

static bool tensor_count_along(tensor_window_axis *axis, int64_t size, bool ceil_mode, const char *name) {
    int64_t room = size - tensor_window_extent(axis);
    if (!TENSOR_REQUIRE(size < INT64_MAX / 2, TENSOR_ERROR_SHAPE, "a %s of %" PRId64 " is too large", name,
                        size))
        return false;
    room += 2 * axis->padding + (ceil_mode ? axis->stride - 1 : 0);
    if (room < 0)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                             "a window that spans %" PRId64 " does not fit a %s of %" PRId64
                             " with padding of %" PRId64
                             ": give a larger input, a smaller kernel or more padding",
                             tensor_window_extent(axis), name, size, axis->padding);
    axis->size = size;
    axis->count = room / axis->stride + 1;
    if (ceil_mode && tensor_tap_position(axis, axis->count - 1, 0) >= size) axis->count--;
    return true;
}

bool tensor_count_windows(tensor_windows *windows, int axes, int64_t rows, int64_t columns, bool ceil_mode) {
    return tensor_count_along(&windows->rows, rows, ceil_mode, "height") &&
           tensor_count_along(&windows->columns, columns, ceil_mode, axes == 1 ? "length" : "width");
}

tensor_t *tensor_as_image(const tensor_t *input, int axes) {
    if (!tensor_valid(input)) return NULL;
    const tensor_dims *shape = &tensor_array_of(input)->shape;
    if (shape->count != axes + 1 && shape->count != axes + 2)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "the input is %s, but must be [batch, channels, %s], with or without the batch",
                           tensor_dims_text(shape), axes == 1 ? "length" : "height, width");
    for (int axis = shape->count - axes - 1; axis < shape->count; axis++)
        if (shape->at[axis] == 0)
            return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the input is %s, but only its batch may be empty",
                               tensor_dims_text(shape));
    tensor_t *image = shape->count == axes + 1 ? tensor_unsqueeze(input, 0) : tensor_same(input);
    return axes == 1 ? tensor_unsqueeze(image, 2) : image;
}

tensor_t *tensor_from_image(tensor_t *image, const tensor_t *input, int axes) {
    if (!image) return NULL;
    if (axes == 1) image = tensor_squeeze_dim(image, 2);
    return tensor_dim(input) == axes + 1 ? tensor_squeeze_dim(image, 0) : image;
}

/* `array`, which lies in the memory of `t`, as a tensor without history. */
static tensor_t *tensor_within(const tensor_t *t, const tensor_array *array) {
    return tensor_new_over(tensor_body_of(t)->storage, array);
}

tensor_t *tensor_box_within(const tensor_t *image, const tensor_box *box) {
    if (!image) return NULL;
    tensor_array part =
        tensor_image_part(tensor_array_of(image), box, tensor_span_of(0, tensor_size(image, 1)));
    return tensor_within(image, &part);
}

tensor_t *tensor_strided_box_within(const tensor_t *image, const tensor_box *box,
                                    const tensor_windows *windows) {
    tensor_array part =
        tensor_image_part(tensor_array_of(image), box, tensor_span_of(0, tensor_size(image, 1)));
    part.strides.at[2] *= windows->rows.stride;
    part.strides.at[3] *= windows->columns.stride;
    return tensor_within(image, &part);
}

/* All that `reach` covers, padding included. */
static tensor_t *tensor_padded_part(const tensor_t *image, const tensor_windows *windows,
                                    const tensor_box *reach) {
    tensor_box inside = tensor_box_inside(reach, windows);
    if (inside.rows.count == reach->rows.count && inside.columns.count == reach->columns.count)
        return tensor_box_within(image, reach);
    tensor_dims shape =
        TENSOR_DIMS(reach->samples.count, tensor_size(image, 1), reach->rows.count, reach->columns.count);
    tensor_t *padded = tensor_new_zeroed(&shape, tensor_options_of(image));
    if (inside.rows.count == 0 || inside.columns.count == 0) return padded;
    const tensor_t *source = tensor_box_within(image, &inside);
    inside.samples.first = 0;
    inside.rows.first -= reach->rows.first;
    inside.columns.first -= reach->columns.first;
    const tensor_t *target = tensor_box_within(padded, &inside);
    return source && target && tensor_copy_elements(target, source) ? padded : NULL;
}

tensor_t *tensor_patches_of(const tensor_t *image, const tensor_windows *windows, const tensor_box *box) {
    tensor_box reach = tensor_box_reach(box, windows);
    const tensor_t *part = tensor_padded_part(image, windows, &reach);
    if (!part) return NULL;
    tensor_array patches = *tensor_array_of(part);
    const int64_t *strides = tensor_array_of(part)->strides.at;
    patches.shape = TENSOR_DIMS(box->samples.count, patches.shape.at[1], windows->rows.kernel,
                                windows->columns.kernel, box->rows.count, box->columns.count);
    patches.strides = TENSOR_DIMS(strides[0], strides[1], strides[2] * windows->rows.dilation,
                                  strides[3] * windows->columns.dilation, strides[2] * windows->rows.stride,
                                  strides[3] * windows->columns.stride);
    return tensor_check_shape(&patches.shape) ? tensor_within(part, &patches) : NULL;
}
