/* Trading channels for space, and back. */
#include "ops/api/rearrange.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"

/* Views `t` as `split`, and copies that in the given order of its axes to the shape `result`. */
static tensor_t *tensor_move_pixels(const tensor_t *t, tensor_dims split, tensor_dims order,
                                    const tensor_dims *result) {
    return tensor_format_like(tensor_copy_as(tensor_permute(tensor_reshape(t, split), order), result), t);
}

/* Checks the arguments, and counts the images. */
static bool tensor_count_images(const tensor_t *t, int64_t factor, int64_t *images) {
    if (!tensor_check_rank(t, 3)) return false;
    *images = 1;
    for (int axis = 0; axis < tensor_dim(t) - 3; axis++)
        *images *= tensor_size(t, axis);
    return TENSOR_REQUIRE(factor > 0, TENSOR_ERROR_ARGUMENT,
                          "the factor is %" PRId64 ", but must be positive", factor);
}

static tensor_t *tensor_channels_to_space(const tensor_t *t, int64_t factor) {
    int64_t images;
    if (!tensor_count_images(t, factor, &images)) return NULL;
    tensor_dims shape = tensor_shape(t);
    int64_t *image = shape.at + shape.count - 3;
    if (image[0] % factor != 0 || image[0] / factor % factor != 0)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "the %" PRId64 " channels of %s must be a multiple of the square of %" PRId64,
                           image[0], tensor_shape_text(t), factor);
    image[0] = image[0] / factor / factor;
    tensor_dims split = {6, {images, image[0], factor, factor, image[1], image[2]}};
    if (!tensor_magnify(&image[1], factor) || !tensor_magnify(&image[2], factor)) return NULL;
    return tensor_move_pixels(t, split, TENSOR_DIMS(0, 1, 4, 2, 5, 3), &shape);
}

tensor_t *tensor_pixel_shuffle(const tensor_t *t, int64_t upscale_factor) {
    return TENSOR_CALL(tensor_channels_to_space(t, upscale_factor));
}

static tensor_t *tensor_space_to_channels(const tensor_t *t, int64_t factor) {
    int64_t images;
    if (!tensor_count_images(t, factor, &images)) return NULL;
    tensor_dims shape = tensor_shape(t);
    int64_t *image = shape.at + shape.count - 3;
    if (image[1] % factor != 0 || image[2] % factor != 0)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the height and width of %s must be multiples of %" PRId64,
                           tensor_shape_text(t), factor);
    for (int axis = 1; axis <= 2; axis++) {
        image[axis] /= factor;
        if (!tensor_magnify(&image[0], factor)) return NULL;
    }
    tensor_dims split = {6, {images, tensor_size(t, -3), image[1], factor, image[2], factor}};
    return tensor_move_pixels(t, split, TENSOR_DIMS(0, 1, 3, 5, 2, 4), &shape);
}

tensor_t *tensor_pixel_unshuffle(const tensor_t *t, int64_t downscale_factor) {
    return TENSOR_CALL(tensor_space_to_channels(t, downscale_factor));
}
