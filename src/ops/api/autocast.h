/* ---- Autocast ------------------------------------------------------------------------------------------
 *
 * While it is on, products, convolutions, attention and recurrent layers cast their inputs to 16 bits. Ops
 * that need range or precision (losses, sums, norms, softmax, exp, log and pow) cast theirs to float32. The
 * lists are those that PyTorch has for CUDA, here on every device.
 *
 * It leaves alone float64 and integer tensors, and the name_ and name_out forms. The casts are recorded, so
 * float32 parameters get float32 gradients, and a backward pass is the same whether it is on or off. */
#ifndef TENSOR_OPS_API_AUTOCAST_H
#define TENSOR_OPS_API_AUTOCAST_H

#include "core/api/types.h"

/* TENSOR_BFLOAT16, TENSOR_FLOAT16, or TENSOR_DEFAULT for off. Per thread; off at first. Returns the setting
 * before, so that it can be put back, even if it fails. */
TENSOR_API tensor_dtype tensor_set_autocast(tensor_dtype dtype);
TENSOR_API tensor_dtype tensor_get_autocast(void);

#endif
