/* Copies from one device to another. */
#ifndef TENSOR_OPS_TRANSFER_H
#define TENSOR_OPS_TRANSFER_H

#include "core/body.h"

/* `source` broadcasts to `target`, and they may differ in dtype and strides. Nothing is recorded. */
TENSOR_PRIVATE bool tensor_copy_across_devices(const tensor_t *target, const tensor_t *source,
                                               bool non_blocking);

#endif
