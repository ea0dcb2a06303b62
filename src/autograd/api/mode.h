/* ---- Autograd: what is recorded ------------------------------------------------------------------------ */
#ifndef TENSOR_AUTOGRAD_API_MODE_H
#define TENSOR_AUTOGRAD_API_MODE_H

#include "core/api/types.h"

/* Per thread; on at first. Returns the setting before, so that it can be put back. */
TENSOR_API bool tensor_set_grad_enabled(bool enabled);
TENSOR_API bool tensor_is_grad_enabled(void);

/* Only a floating tensor may require gradients, and only a leaf may stop. */
TENSOR_API tensor_t *tensor_requires_grad_(tensor_t *t, bool requires_grad);
TENSOR_API bool tensor_requires_grad(const tensor_t *t);
/* True unless a recorded op made it. */
TENSOR_API bool tensor_is_leaf(const tensor_t *t);
/* The name of the call that made it, such as "tensor_mul"; NULL for a leaf. */
TENSOR_API const char *tensor_grad_fn_name(const tensor_t *t);
/* The same memory, outside the graph. */
TENSOR_API tensor_t *tensor_detach(const tensor_t *t);

/* TENSOR_NONE when it has none. */
TENSOR_API tensor_t *tensor_grad(const tensor_t *t);
/* t.grad = grad, which is TENSOR_NONE or has the shape, dtype and device of `t`. */
TENSOR_API bool tensor_set_grad(tensor_t *t, const tensor_t *grad);

#endif
