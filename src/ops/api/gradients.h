/* ---- Autograd: the backward pass --------------------------------------------------------------------- */
#ifndef TENSOR_OPS_API_GRADIENTS_H
#define TENSOR_OPS_API_GRADIENTS_H

#include "core/api/types.h"

/* Adds the gradient of `loss`, which has one element, to each leaf that requires it, and frees what the graph
 * saved. If it fails, some gradients may have been added already; every object stays valid. */
TENSOR_API bool tensor_backward(const tensor_t *loss);

typedef struct {
    bool retain_graph; /* keep what the graph saved, for another pass */
    bool create_graph; /* record this pass too, for higher derivatives; implies retain_graph */
    bool allow_unused; /* tensor_autograd_grad gives TENSOR_NONE for an input that plays no part */
} tensor_backward_options;

/* `gradient` has the shape of `t`. TENSOR_NONE stands for 1, where `t` has one element. */
TENSOR_API bool tensor_backward_with(const tensor_t *t, const tensor_t *gradient,
                                     const tensor_backward_options *options);
/* autograd.grad: puts the gradient of each input in `results`, and adds to no tensor's own gradient.
 * `grad_outputs` has one entry for each output, as above, or is TENSOR_NO_TENSORS. */
TENSOR_API bool tensor_autograd_grad(tensor_list outputs, tensor_list inputs, tensor_list grad_outputs,
                                     const tensor_backward_options *options, tensor_t **results);
/* Makes a tensor that is not a leaf keep its gradient too. */
TENSOR_API bool tensor_retain_grad(tensor_t *t);

/* A hook sees a tensor's gradient once it is complete, and must not write to it. It returns a replacement
 * of the same shape and dtype, or TENSOR_NONE for no change. Hooks run in the order of their registration.
 * One lasts as long as the tensor or its graph, whether or not its handle is kept. */
typedef struct tensor_hook tensor_hook;
typedef tensor_t *tensor_hook_fn(const tensor_t *grad, void *user);
TENSOR_API tensor_hook *tensor_register_hook(tensor_t *t, tensor_hook_fn *hook, void *user,
                                             tensor_destroy_fn *destroy);
TENSOR_API bool tensor_hook_remove(tensor_hook *hook);

#endif
