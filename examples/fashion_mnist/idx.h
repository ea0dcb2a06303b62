/* The files in which Fashion-MNIST is published. */
#ifndef FASHION_MNIST_IDX_H
#define FASHION_MNIST_IDX_H

#include "tensor.h"

enum { SIDE = 28, CLASSES = 10 };

/* The part named "train" or "t10k": "image" is uint8 [count, 1, SIDE, SIDE] and "label" is int64 [count]. The
 * files may be gzipped or not. An error names the file. */
tensor_dict *idx_read_part(const char *folder, const char *part);

#endif
