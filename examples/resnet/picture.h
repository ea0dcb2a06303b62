/* From a file to the input that timm gives resnet18.a1_in1k. */
#ifndef RESNET_PICTURE_H
#define RESNET_PICTURE_H

#include "tensor.h"

/* A JPEG or PNG as uint8 [3, height, width]. Grey becomes three equal channels, and alpha is dropped. An
 * error names the file. */
tensor_t *picture_read(const char *path);

/* Scales such a picture, cuts a square from its middle and normalises it, to [3, 224, 224] in the default
 * dtype. */
tensor_t *picture_prepare(const tensor_t *pixels);

#endif
