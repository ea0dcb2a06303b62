/* ---- Images --------------------------------------------------------------------------------------------
 *
 * An image has shape [channels, height, width], and a batch of them more axes in front. The transforms are
 * torchvision's, and after the same seed the random ones make the same choices, once for a whole batch. A
 * result may be the image itself or a view of it. */
#ifndef TENSOR_DATA_API_IMAGES_H
#define TENSOR_DATA_API_IMAGES_H

#include "base/api/errors.h"
#include "data/api/dataset.h"
#include "ops/api/creation.h"

/* Three channels from 1 to 4: grey is repeated, and alpha is dropped. */
TENSOR_API tensor_t *tensor_image_to_rgb(const tensor_t *image);
/* The default dtype. An integer is divided by the largest of its dtype, so uint8 goes from 0 to 1. */
TENSOR_API tensor_t *tensor_image_to_float(const tensor_t *image);
/* (image - mean) / std, for a floating image. Each of the two has one element, or one for each channel. */
TENSOR_API tensor_t *tensor_image_normalize(const tensor_t *image, const tensor_t *mean, const tensor_t *std);

/* Bilinear and antialiased. It keeps the dtype, and so rounds integers. */
TENSOR_API tensor_t *tensor_image_resize(const tensor_t *image, int64_t height, int64_t width);
/* Resize(size): the shorter side becomes `size`, and the other follows, rounded down. */
TENSOR_API tensor_t *tensor_image_resize_shorter(const tensor_t *image, int64_t size);

/* What lies outside the image is 0. */
TENSOR_API tensor_t *tensor_image_crop(const tensor_t *image, int64_t top, int64_t left, int64_t height,
                                       int64_t width);
TENSOR_API tensor_t *tensor_image_center_crop(const tensor_t *image, int64_t height, int64_t width);
/* From the image with `padding` zeros on every side. */
TENSOR_API tensor_t *tensor_image_random_crop(const tensor_t *image, int64_t height, int64_t width,
                                              int64_t padding);

typedef struct {
    double min_scale, max_scale; /* the crop's share of the area: 0.08 and 1 */
    double min_ratio, max_ratio; /* its width over its height: 3/4 and 4/3 */
} tensor_random_resized_crop_options;
TENSOR_API tensor_t *tensor_image_random_resized_crop(const tensor_t *image, int64_t height, int64_t width,
                                                      const tensor_random_resized_crop_options *options);

TENSOR_API tensor_t *tensor_image_hflip(const tensor_t *image);
TENSOR_API tensor_t *tensor_image_vflip(const tensor_t *image);
/* These flip with probability `p`. */
TENSOR_API tensor_t *tensor_image_random_hflip(const tensor_t *image, double p);
TENSOR_API tensor_t *tensor_image_random_vflip(const tensor_t *image, double p);

#ifndef TENSOR_NO_STDIO
/* Reads a file as an image of 1 to 4 channels. With workers, it runs on several threads at once. */
typedef tensor_t *tensor_decode_fn(const char *path, void *user);

typedef struct {
    /* Between spaces, and matched in any letter case: ".jpg .jpeg .png .ppm .bmp .pgm .tif .tiff .webp". */
    const char *extensions;
    bool allow_empty; /* a class without images is not an error */
    void *decode_user;
    tensor_destroy_fn *decode_destroy;
} tensor_image_folder_options;

/* ImageFolder. Each folder in `root` is a class, and holds its images at any depth; both come in
 * torchvision's order. Names that start with a dot, and __MACOSX, are left out. A sample has "image", with
 * three channels, and "label", which is int64. */
TENSOR_API tensor_dataset *tensor_dataset_image_folder(const char *root, tensor_decode_fn *decode,
                                                       const tensor_image_folder_options *options);
/* These take an image folder, or a subset or map of one. A name lasts as long as the dataset. */
TENSOR_API int64_t tensor_dataset_class_count(const tensor_dataset *dataset);
TENSOR_API const char *tensor_dataset_class_name(const tensor_dataset *dataset, int64_t label);

#ifdef STBI_INCLUDE_STB_IMAGE_H
/* Not for users. stb makes up the rest of a BMP or PPM file that is cut short, so these watch it read. */
typedef struct {
    FILE *file;
    const char *buffer; /* where stb reads first. It asks for more than it needs only there */
    bool ran_out;
} tensor_private_stb_file;

static inline int tensor_private_stb_read(void *user, char *data, int size) {
    tensor_private_stb_file *source = (tensor_private_stb_file *)user;
    if (!source->buffer) source->buffer = data;
    int count = (int)fread(data, 1, (size_t)size, source->file);
    if (count < (data == source->buffer ? 1 : size)) source->ran_out = true;
    return count;
}

static inline void tensor_private_stb_skip(void *user, int count) {
    FILE *file = ((tensor_private_stb_file *)user)->file;
    if (fseek(file, count, SEEK_CUR) == 0) (void)ungetc(fgetc(file), file); /* for feof */
}

static inline int tensor_private_stb_ended(void *user) {
    FILE *file = ((tensor_private_stb_file *)user)->file;
    return feof(file) || ferror(file);
}

/* A decoder to uint8 for the formats of stb_image.h, in any file that includes that header before this one.
 */
static inline tensor_t *tensor_decode_stb(const char *path, void *user) {
    (void)user;
    if (!path) return (tensor_t *)tensor_fail(TENSOR_ERROR_ARGUMENT, "cannot decode a NULL path");
    int width = 0, height = 0, channels = 0;
    FILE *file = fopen(path, "rb");
    tensor_private_stb_file source = {file, NULL, false};
    const stbi_io_callbacks reader = {tensor_private_stb_read, tensor_private_stb_skip,
                                      tensor_private_stb_ended};
    stbi_uc *pixels = file ? stbi_load_from_callbacks(&reader, &source, &width, &height, &channels, 0) : NULL;
    tensor_status status = file ? TENSOR_ERROR_FORMAT : TENSOR_ERROR_IO;
    const char *cause = !file            ? "it cannot be opened"
                        : source.ran_out ? "the file ends too soon"
                                         : stbi_failure_reason();
    if (file) (void)fclose(file);
    if (!pixels || source.ran_out) {
        stbi_image_free(pixels);
        char message[1024];
        (void)snprintf(message, sizeof message, "cannot decode \"%.900s\": %s", path,
                       cause ? cause : "corrupt");
        return (tensor_t *)tensor_fail(status, message);
    }
    tensor_t *image = tensor_from_blob(pixels, TENSOR_DIMS(channels, height, width),
                                       TENSOR_DIMS(1, (int64_t)width * channels, channels),
                                       TENSOR_UINT8 | TENSOR_CPU, pixels, stbi_image_free);
    if (!image) stbi_image_free(pixels);
    return image;
}
#endif
#endif

#endif
