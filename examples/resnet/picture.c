/* Decodes pictures with stb_image, and prepares them as the model's config.json says. */
#include <stb/stb_image.h> /* first, for tensor_decode_stb */

#include "../common/program.h"
#include "picture.h"

#include <errno.h>
#include <string.h>

/* The crop takes 95% of the scaled picture's shorter side. */
enum { CROPPED_SIDE = 224, SCALED_SIDE = 235 };
enum { MOST_MEGAPIXELS = 250, MOST_ELONGATION = 50 };

static bool check_size(const char *path, int64_t width, int64_t height) {
    if (width * height <= MOST_MEGAPIXELS * INT64_C(1000000) && width <= MOST_ELONGATION * height &&
        height <= MOST_ELONGATION * width)
        return true;
    return fail(TENSOR_ERROR_FORMAT,
                "%s is %lld by %lld, but a picture may have %d million pixels, and one side %d times the "
                "other: crop it",
                path, (long long)width, (long long)height, MOST_MEGAPIXELS, MOST_ELONGATION);
}

/* Reads only the header, so that a huge picture is refused at once. */
static bool check_file(FILE *file, const char *path) {
    if ((fgetc(file) == EOF && ferror(file)) || fseek(file, 0, SEEK_SET) != 0)
        return fail(TENSOR_ERROR_IO, "cannot read %s: %s", path,
                    errno == ESPIPE ? "it is a pipe; save the picture to a file" : strerror(errno));
    int width, height, channels;
    return !stbi_info_from_file(file, &width, &height, &channels) || check_size(path, width, height);
}

tensor_t *picture_read(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        fail(TENSOR_ERROR_IO, "cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    bool is_fit = check_file(file, path);
    fclose(file);
    return is_fit ? tensor_image_to_rgb(tensor_decode_stb(path, NULL)) : NULL;
}

tensor_t *picture_prepare(const tensor_t *pixels) {
    if (!pixels) return NULL;
    int64_t height = tensor_size(pixels, 1), width = tensor_size(pixels, 2),
            shorter = height < width ? height : width;
    tensor_interpolate_options scaling = {
        .size = TENSOR_DIMS(SCALED_SIDE * height / shorter, SCALED_SIDE * width / shorter),
        .mode = TENSOR_INTERPOLATE_BICUBIC,
        .antialias = true,
    };
    tensor_t *scaled = tensor_select(tensor_interpolate(tensor_unsqueeze(pixels, 0), &scaling), 0, 0);
    tensor_t *square = tensor_image_to_float(tensor_image_center_crop(scaled, CROPPED_SIDE, CROPPED_SIDE));
    tensor_t *mean = tensor_literal("[0.485, 0.456, 0.406]", TENSOR_FLOAT32);
    tensor_t *deviation = tensor_literal("[0.229, 0.224, 0.225]", TENSOR_FLOAT32);
    return tensor_image_normalize(square, mean, deviation);
}
