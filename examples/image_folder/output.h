/* The folder that holds a fine-tuned model, as examples/resnet reads it. */
#ifndef IMAGE_FOLDER_OUTPUT_H
#define IMAGE_FOLDER_OUTPUT_H

#include "tensor.h"

typedef struct {
    char text[FILENAME_MAX + 32];
} path;

path path_in(const char *folder, const char *name);

/* Makes the folder, and finds before the training what would stop the saving. */
bool output_prepare(const char *folder, const char *pretrained_folder, const char *picture_folder,
                    const tensor_dataset *images);
/* Writes model.safetensors, labels.txt and loss.svg. */
bool output_save(const char *folder, const tensor_module *model, const tensor_dataset *images,
                 const tensor_dict *curves);

#endif
