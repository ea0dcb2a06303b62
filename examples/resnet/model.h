/* ResNet-18, with the parameter names of timm and torchvision. */
#ifndef RESNET_MODEL_H
#define RESNET_MODEL_H

#include "tensor.h"

enum { RESNET_FEATURES = 512 };

/* Takes [batch, 3, height, width] and gives [batch, classes]. Its layers start as PyTorch's defaults, in the
 * default dtype. To fine-tune it for other classes, replace its child "fc", a Linear from RESNET_FEATURES. */
tensor_module *resnet18(int64_t classes);

/* The model in a safetensors file, with as many classes as that has. */
tensor_module *resnet18_load(const char *path);

#endif
