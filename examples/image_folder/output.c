#define _POSIX_C_SOURCE 200809L

#include "output.h"
#include "../common/curve.h"
#include "../common/program.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

path path_in(const char *folder, const char *name) {
    path joined;
    snprintf(joined.text, sizeof joined.text, "%.*s/%s", FILENAME_MAX, folder, name);
    return joined;
}

bool output_prepare(const char *folder, const char *pretrained_folder, const char *picture_folder,
                    const tensor_dataset *images) {
    for (int64_t label = 0; label < tensor_dataset_class_count(images); label++) {
        const char *name = tensor_dataset_class_name(images, label);
        if (strpbrk(name, "\r\n"))
            return fail(TENSOR_ERROR_FORMAT, "the class \"%s\" has a line break in its name: rename it",
                        name);
    }
    if (are_one_file(folder, pretrained_folder))
        return fail(TENSOR_ERROR_ARGUMENT, "%s holds the pretrained model: give another --output", folder);
    if (are_one_file(folder_of(folder), picture_folder))
        return fail(TENSOR_ERROR_ARGUMENT,
                    "%s would be taken for a class next time: give an --output elsewhere", folder);
    path inside = path_in(folder, ".");
    if ((mkdir(folder, 0777) != 0 && errno != EEXIST) || access(inside.text, W_OK) != 0)
        return fail(TENSOR_ERROR_IO, "cannot write in \"%s\": %s", folder, strerror(errno));
    return true;
}

static bool save_labels(const char *name, const tensor_dataset *images) {
    FILE *file = output_open(name);
    for (int64_t label = 0; file && label < tensor_dataset_class_count(images); label++)
        fprintf(file, "%s\n", tensor_dataset_class_name(images, label));
    return file && output_close(file, name);
}

bool output_save(const char *folder, const tensor_module *model, const tensor_dataset *images,
                 const tensor_dict *curves) {
    path weights = path_in(folder, "model.safetensors");
    path labels = path_in(folder, "labels.txt");
    path curve = path_in(folder, "loss.svg");
    return tensor_save_safetensors(weights.text, tensor_module_state_dict(model)) &&
           save_labels(labels.text, images) && curve_save(curve.text, "Cross-entropy", "epoch", curves);
}
