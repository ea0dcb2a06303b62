/* Transforms of images. The random ones draw what torchvision's do, in the same order. */
#include "core/body.h"
#include "data/api/images.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/elements.h"
#include "ops/api/maths.h"
#include "ops/api/pooling.h"
#include "ops/api/rearrange.h"
#include "ops/api/reductions.h"
#include "ops/api/views.h"
#include "ops/arguments.h"

/* No image has a side this long, and under it no sum of sides and margins overflows. */
#define TENSOR_LONGEST_SIDE (INT64_C(1) << 31)
#define TENSOR_CROP_ATTEMPTS 10

typedef struct {
    int64_t top, left, height, width;
} tensor_image_box;

static bool tensor_check_image(const tensor_t *image) {
    return tensor_valid(image) &&
           TENSOR_REQUIRE(tensor_dim(image) >= 3 && tensor_size(image, -1) > 0 && tensor_size(image, -2) > 0,
                          TENSOR_ERROR_SHAPE, "an image has shape [channels, height, width], not %s",
                          tensor_shape_text(image));
}

static bool tensor_check_image_measure(int64_t value, int64_t least, const char *name) {
    return TENSOR_REQUIRE(value >= least && value <= TENSOR_LONGEST_SIDE, TENSOR_ERROR_ARGUMENT,
                          "the %s must be from %" PRId64 " to 2^31, not %" PRId64, name, least, value);
}

static bool tensor_check_image_and_size(const tensor_t *image, int64_t height, int64_t width) {
    return tensor_check_image(image) && tensor_check_image_measure(height, 1, "height") &&
           tensor_check_image_measure(width, 1, "width");
}

/* ---- Values ---- */

static tensor_t *tensor_three_channels(const tensor_t *image) {
    if (!tensor_check_image(image)) return NULL;
    int64_t channels = tensor_size(image, -3);
    if (channels < 1 || channels > 4)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "an image has 1 to 4 channels before its height and width, but this is %s",
                           tensor_shape_text(image));
    if (channels >= 3) return channels == 3 ? tensor_same(image) : tensor_narrow(image, -3, 0, 3);
    tensor_dims shape = tensor_shape(image);
    shape.at[shape.count - 3] = 3;
    return tensor_contiguous(tensor_expand(tensor_narrow(image, -3, 0, 1), shape));
}

tensor_t *tensor_image_to_rgb(const tensor_t *image) {
    return TENSOR_CALL(tensor_three_channels(image));
}

static tensor_t *tensor_unit_intensities(const tensor_t *image) {
    if (!tensor_valid(image)) return NULL;
    tensor_dtype dtype = tensor_dtype_of(image), wanted = tensor_get_default_dtype();
    if (dtype & TENSOR_FLOATS) return tensor_to(image, wanted);
    tensor_t *wide = tensor_to(image, tensor_compute_dtype(wanted));
    return tensor_to(tensor_div_(wide, tensor_scalar((double)tensor_traits(dtype)->highest)), wanted);
}

tensor_t *tensor_image_to_float(const tensor_t *image) {
    return TENSOR_CALL(tensor_unit_intensities(image));
}

static tensor_t *tensor_for_each_channel(const tensor_t *values, const char *name, const tensor_t *image) {
    if (!tensor_valid(values)) return NULL;
    if (tensor_numel(values) != 1 && tensor_numel(values) != tensor_size(image, -3))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "%s has shape %s, but the image has %" PRId64 " channels",
                           name, tensor_shape_text(values), tensor_size(image, -3));
    return tensor_reshape(tensor_to(values, tensor_options_of(image)), TENSOR_DIMS(-1, 1, 1));
}

static tensor_t *tensor_normalize_channels(const tensor_t *image, const tensor_t *mean, const tensor_t *std) {
    if (!tensor_check_image(image)) return NULL;
    if (!tensor_is_floating_point(image))
        return TENSOR_FAIL(TENSOR_ERROR_DTYPE, "the image is %s: call tensor_image_to_float first",
                           tensor_dtype_text(image));
    const tensor_t *centres = tensor_for_each_channel(mean, "mean", image);
    const tensor_t *spreads = tensor_for_each_channel(std, "std", image);
    if (!centres || !spreads) return NULL;
    if (tensor_item_int(tensor_all(spreads)) != 1)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "an element of std is 0 in %s", tensor_dtype_text(image));
    return tensor_div_(tensor_sub(image, centres), spreads);
}

tensor_t *tensor_image_normalize(const tensor_t *image, const tensor_t *mean, const tensor_t *std) {
    return TENSOR_CALL(tensor_normalize_channels(image, mean, std));
}

/* ---- Resizing ---- */

static tensor_t *tensor_resample_image(const tensor_t *image, int64_t height, int64_t width) {
    if (!tensor_check_image_and_size(image, height, width)) return NULL;
    tensor_dims shape = tensor_shape(image);
    int64_t *sides = &shape.at[shape.count - 3];
    if (sides[1] == height && sides[2] == width) return tensor_same(image);
    tensor_dtype dtype = tensor_dtype_of(image);
    tensor_t *batch = tensor_to(image, dtype == TENSOR_FLOAT64 ? dtype : (tensor_dtype)TENSOR_FLOAT32);
    batch = shape.count == 3 ? tensor_unsqueeze(batch, 0) : tensor_flatten(batch, 0, -4);
    tensor_interpolate_options options = TENSOR_ZEROED;
    options.size = TENSOR_DIMS(height, width);
    options.mode = TENSOR_INTERPOLATE_BILINEAR;
    options.antialias = true;
    batch = tensor_interpolate(batch, &options);
    if (!(dtype & TENSOR_FLOATS)) batch = tensor_round_(batch);
    sides[1] = height;
    sides[2] = width;
    return tensor_reshape(tensor_to(batch, dtype), shape);
}

tensor_t *tensor_image_resize(const tensor_t *image, int64_t height, int64_t width) {
    return TENSOR_CALL(tensor_resample_image(image, height, width));
}

static tensor_t *tensor_fit_shorter_side(const tensor_t *image, int64_t size) {
    if (!tensor_check_image(image) || !tensor_check_image_measure(size, 1, "size")) return NULL;
    double height = (double)tensor_size(image, -2), width = (double)tensor_size(image, -1);
    int64_t longer = tensor_saturate((double)size * fmax(height, width) / fmin(height, width), 0, INT64_MAX);
    return tensor_resample_image(image, width <= height ? longer : size, width <= height ? size : longer);
}

tensor_t *tensor_image_resize_shorter(const tensor_t *image, int64_t size) {
    return TENSOR_CALL(tensor_fit_shorter_side(image, size));
}

/* ---- Cropping ---- */

/* One axis of a crop: a view where it lies inside, and otherwise a copy with zeros around it. */
static tensor_t *tensor_crop_axis(const tensor_t *image, int axis, int64_t start, int64_t length) {
    if (!image) return NULL;
    int64_t size = tensor_size(image, axis);
    int64_t first = tensor_lesser(tensor_greater(start, 0), size);
    int64_t inside = tensor_greater(tensor_lesser(start + length, size) - first, 0);
    tensor_t *kept = tensor_narrow(image, axis, first, inside);
    if (inside == length) return kept;
    int64_t before = tensor_lesser(tensor_greater(-start, 0), length), after = length - inside - before;
    return tensor_pad(kept, axis == -1 ? TENSOR_DIMS(before, after) : TENSOR_DIMS(0, 0, before, after),
                      TENSOR_PAD_CONSTANT, 0);
}

static tensor_t *tensor_crop_box(const tensor_t *image, tensor_image_box box) {
    if (!tensor_check_image_and_size(image, box.height, box.width) ||
        !tensor_check_image_measure(box.top, -TENSOR_LONGEST_SIDE, "top") ||
        !tensor_check_image_measure(box.left, -TENSOR_LONGEST_SIDE, "left"))
        return NULL;
    return tensor_crop_axis(tensor_crop_axis(image, -2, box.top, box.height), -1, box.left, box.width);
}

tensor_t *tensor_image_crop(const tensor_t *image, int64_t top, int64_t left, int64_t height, int64_t width) {
    tensor_image_box box = {top, left, height, width};
    return TENSOR_CALL(tensor_crop_box(image, box));
}

/* Half of an odd surplus rounds to even, as in Python, and half of an odd shortfall toward 0. */
static int64_t tensor_centred_start(int64_t size, int64_t length) {
    int64_t half = (size - length) / 2;
    return half + (size > length && (size - length) % 2 == 1 && half % 2 == 1);
}

static tensor_t *tensor_crop_centre(const tensor_t *image, int64_t height, int64_t width) {
    if (!tensor_check_image_and_size(image, height, width)) return NULL;
    return tensor_image_crop(image, tensor_centred_start(tensor_size(image, -2), height),
                             tensor_centred_start(tensor_size(image, -1), width), height, width);
}

tensor_t *tensor_image_center_crop(const tensor_t *image, int64_t height, int64_t width) {
    return TENSOR_CALL(tensor_crop_centre(image, height, width));
}

/* Puts the box somewhere in an area that has room for it. */
static bool tensor_place_box(tensor_image_box *box, int64_t height, int64_t width) {
    const tensor_t *top = tensor_randint(0, height - box->height + 1, TENSOR_NO_DIMS, TENSOR_CPU);
    const tensor_t *left = tensor_randint(0, width - box->width + 1, TENSOR_NO_DIMS, TENSOR_CPU);
    box->top = tensor_item_int(top);
    box->left = tensor_item_int(left);
    return top && left;
}

static tensor_t *tensor_crop_at_random(const tensor_t *image, int64_t height, int64_t width,
                                       int64_t padding) {
    if (!tensor_check_image_and_size(image, height, width) ||
        !tensor_check_image_measure(padding, 0, "padding"))
        return NULL;
    int64_t rows = tensor_size(image, -2) + 2 * padding, columns = tensor_size(image, -1) + 2 * padding;
    if (height > rows || width > columns)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "cannot crop %" PRId64 " by %" PRId64
                           " from an image of shape %s with padding %" PRId64,
                           height, width, tensor_shape_text(image), padding);
    tensor_image_box box = {0, 0, height, width};
    if ((height < rows || width < columns) && !tensor_place_box(&box, rows, columns)) return NULL;
    return tensor_image_crop(image, box.top - padding, box.left - padding, height, width);
}

tensor_t *tensor_image_random_crop(const tensor_t *image, int64_t height, int64_t width, int64_t padding) {
    return TENSOR_CALL(tensor_crop_at_random(image, height, width, padding));
}

/* NaN with an error. */
static double tensor_draw_single(double from, double to) {
    return tensor_item(tensor_uniform_(tensor_empty(TENSOR_NO_DIMS, TENSOR_FLOAT32 | TENSOR_CPU), from, to));
}

static int64_t tensor_nearest_side(double length) {
    return tensor_saturate(nearbyint(length), 0, INT64_MAX);
}

/* If no attempt fits, the box is the largest in the middle that has an allowed ratio. */
static bool tensor_draw_box(tensor_image_box *box, int64_t height, int64_t width,
                            const tensor_random_resized_crop_options *limits) {
    for (int attempt = 0; attempt < TENSOR_CROP_ATTEMPTS; attempt++) {
        double area =
            (double)height * (double)width * tensor_draw_single(limits->min_scale, limits->max_scale);
        double ratio =
            expf((float)tensor_draw_single(logf((float)limits->min_ratio), logf((float)limits->max_ratio)));
        if (isnan(area + ratio)) return false;
        box->width = tensor_nearest_side(sqrt(area * ratio));
        box->height = tensor_nearest_side(sqrt(area / ratio));
        if (box->width > 0 && box->width <= width && box->height > 0 && box->height <= height)
            return tensor_place_box(box, height, width);
    }
    box->height =
        tensor_greater(tensor_lesser(height, tensor_nearest_side((double)width / limits->min_ratio)), 1);
    box->width =
        tensor_greater(tensor_lesser(width, tensor_nearest_side((double)height * limits->max_ratio)), 1);
    box->top = (height - box->height) / 2;
    box->left = (width - box->width) / 2;
    return true;
}

static bool tensor_settle_range(double *least, double *most, double usual_least, double usual_most,
                                const char *name) {
    if (*least == 0) *least = usual_least;
    if (*most == 0) *most = usual_most;
    return TENSOR_REQUIRE(*least > 0 && *least <= *most, TENSOR_ERROR_ARGUMENT,
                          "the %s must run upward from above 0, not from %g to %g", name, *least, *most);
}

static tensor_t *tensor_zoom_at_random(const tensor_t *image, int64_t height, int64_t width,
                                       const tensor_random_resized_crop_options *options) {
    tensor_random_resized_crop_options limits = {0, 0, 0, 0};
    if (options) limits = *options;
    tensor_image_box box;
    if (!tensor_check_image_and_size(image, height, width) ||
        !tensor_settle_range(&limits.min_scale, &limits.max_scale, 0.08, 1, "scale") ||
        !tensor_settle_range(&limits.min_ratio, &limits.max_ratio, 3.0 / 4, 4.0 / 3, "ratio") ||
        !tensor_draw_box(&box, tensor_size(image, -2), tensor_size(image, -1), &limits))
        return NULL;
    return tensor_resample_image(tensor_crop_box(image, box), height, width);
}

tensor_t *tensor_image_random_resized_crop(const tensor_t *image, int64_t height, int64_t width,
                                           const tensor_random_resized_crop_options *options) {
    return TENSOR_CALL(tensor_zoom_at_random(image, height, width, options));
}

/* ---- Flipping ---- */

tensor_t *tensor_image_hflip(const tensor_t *image) {
    return TENSOR_CALL(tensor_check_image(image) ? tensor_flip(image, TENSOR_DIMS(-1)) : NULL);
}

tensor_t *tensor_image_vflip(const tensor_t *image) {
    return TENSOR_CALL(tensor_check_image(image) ? tensor_flip(image, TENSOR_DIMS(-2)) : NULL);
}

static tensor_t *tensor_flip_at_random(const tensor_t *image, int axis, double p) {
    if (!tensor_check_image(image) || !tensor_check_fraction(p, "p")) return NULL;
    double drawn = tensor_draw_single(0, 1);
    if (isnan(drawn)) return NULL;
    return drawn < p ? tensor_flip(image, TENSOR_DIMS(axis)) : tensor_same(image);
}

tensor_t *tensor_image_random_hflip(const tensor_t *image, double p) {
    return TENSOR_CALL(tensor_flip_at_random(image, -1, p));
}

tensor_t *tensor_image_random_vflip(const tensor_t *image, double p) {
    return TENSOR_CALL(tensor_flip_at_random(image, -2, p));
}
