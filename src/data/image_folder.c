/* The dataset of the images in a folder of classes. */
#include "data/api/images.h"
#include "data/dataset.h"
#include "data/listing.h"

#ifndef TENSOR_NO_STDIO

#define TENSOR_IMAGE_EXTENSIONS ".jpg .jpeg .png .ppm .bmp .pgm .tif .tiff .webp"

/* What the dataset's callback works from. */
typedef struct {
    tensor_object object;
    tensor_paths classes, files;
    tensor_t *labels; /* held: one for each file */
    tensor_decode_fn *decode;
    void *user;
    tensor_destroy_fn *destroy;
} tensor_image_catalogue;

static void tensor_catalogue_destroy(tensor_counted *self) {
    tensor_image_catalogue *catalogue = (tensor_image_catalogue *)self;
    if (catalogue->destroy) catalogue->destroy(catalogue->user);
    tensor_paths_free(&catalogue->classes);
    tensor_paths_free(&catalogue->files);
    tensor_drop(catalogue->labels);
}

static void tensor_catalogue_drop(void *catalogue) {
    tensor_counted_drop((tensor_counted *)catalogue);
}

static tensor_dict *tensor_catalogue_item(int64_t index, void *user) {
    const tensor_image_catalogue *catalogue = (const tensor_image_catalogue *)user;
    tensor_callback callback = tensor_callback_begin();
    const tensor_t *decoded = catalogue->decode(catalogue->files.at[index], catalogue->user);
    tensor_t *image = (tensor_t *)tensor_callback_end(callback, decoded, "the decoder");
    if (!image) return NULL;
    const int64_t *label = tensor_indices_in(catalogue->labels) + index;
    tensor_dict *sample = tensor_dict_new();
    bool is_whole =
        tensor_dict_set(sample, "image", tensor_image_to_rgb(image)) &&
        tensor_dict_set(sample, "label", tensor_from_data(label, TENSOR_NO_DIMS, TENSOR_INT64 | TENSOR_CPU));
    return is_whole ? sample : NULL;
}

static bool tensor_fill_catalogue(tensor_image_catalogue *catalogue, const char *root,
                                  const tensor_image_folder_options *options) {
    const char *extensions = options->extensions ? options->extensions : TENSOR_IMAGE_EXTENSIONS;
    const tensor_paths *classes = &catalogue->classes;
    if (!tensor_list_folders(root, &catalogue->classes) ||
        !TENSOR_REQUIRE(classes->count > 0, TENSOR_ERROR_FORMAT,
                        "\"%s\" has no folders: put the images of each class in a folder of its own", root))
        return false;
    size_t *ends = (size_t *)tensor_scratch((int64_t)classes->count, sizeof *ends);
    if (!ends) return false;
    for (size_t label = 0; label < classes->count; label++) {
        size_t start = catalogue->files.count;
        if (!tensor_list_files(classes->at[label], extensions, &catalogue->files)) return false;
        ends[label] = catalogue->files.count;
        if (ends[label] == start && !options->allow_empty)
            return TENSOR_REFUSE(TENSOR_ERROR_FORMAT, "the class \"%s\" has no file that ends in any of %s",
                                 classes->at[label], extensions);
    }
    tensor_t *labels = tensor_empty(TENSOR_DIMS((int64_t)catalogue->files.count), TENSOR_INT64 | TENSOR_CPU);
    for (size_t label = 0, file = 0; labels && label < classes->count; label++)
        for (; file < ends[label]; file++)
            tensor_indices_in(labels)[file] = (int64_t)label;
    catalogue->labels = (tensor_t *)tensor_hold(labels);
    return labels != NULL;
}

static tensor_dataset *tensor_open_image_folder(const char *root, tensor_decode_fn *decode,
                                                const tensor_image_folder_options *given) {
    static const tensor_kind kind = {"catalogue", tensor_catalogue_destroy};
    tensor_image_folder_options options = TENSOR_ZEROED;
    if (given) options = *given;
    if (!TENSOR_REQUIRE(root && decode, TENSOR_ERROR_ARGUMENT, "the %s is NULL", root ? "decoder" : "path"))
        return NULL;
    tensor_image_catalogue *catalogue = (tensor_image_catalogue *)tensor_object_new(&kind, sizeof *catalogue);
    if (!catalogue || !tensor_fill_catalogue(catalogue, root, &options)) return NULL;
    tensor_dataset *dataset = tensor_dataset_new((int64_t)catalogue->files.count, tensor_catalogue_item,
                                                 catalogue, tensor_catalogue_drop);
    if (!dataset) return NULL;
    tensor_counted_hold(&catalogue->object.counted);
    tensor_dataset_body_of(dataset)->paths = (const char *const *)catalogue->files.at;
    catalogue->decode = decode;
    catalogue->user = options.decode_user;
    catalogue->destroy = options.decode_destroy;
    return dataset;
}

tensor_dataset *tensor_dataset_image_folder(const char *root, tensor_decode_fn *decode,
                                            const tensor_image_folder_options *options) {
    return TENSOR_CALL_AS(tensor_dataset, tensor_open_image_folder(root, decode, options));
}

static const tensor_paths *tensor_classes_of(const tensor_dataset *dataset) {
    const tensor_dataset_body *body = tensor_dataset_body_of(dataset);
    while (body && body->first && !body->second)
        body = tensor_dataset_body_of(body->first);
    if (!body || !TENSOR_REQUIRE(body->get_item == tensor_catalogue_item, TENSOR_ERROR_ARGUMENT,
                                 "only an image folder, or a subset or map of one, has classes"))
        return NULL;
    return &((const tensor_image_catalogue *)body->user)->classes;
}

int64_t tensor_dataset_class_count(const tensor_dataset *dataset) {
    tensor_enter(__func__);
    const tensor_paths *classes = tensor_classes_of(dataset);
    return tensor_leave_int(classes ? (int64_t)classes->count : -1);
}

const char *tensor_dataset_class_name(const tensor_dataset *dataset, int64_t label) {
    tensor_enter(__func__);
    const tensor_paths *classes = tensor_classes_of(dataset);
    bool found =
        classes && TENSOR_REQUIRE((uint64_t)label < classes->count, TENSOR_ERROR_INDEX,
                                  "label %" PRId64 " is out of range for %zu classes", label, classes->count);
    tensor_leave(NULL);
    return found ? tensor_file_name_in(classes->at[label]) : NULL;
}

#endif
