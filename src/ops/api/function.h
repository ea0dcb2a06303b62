/* ---- Autograd: functions with their own backward ---------------------------------------------------- */
#ifndef TENSOR_OPS_API_FUNCTION_H
#define TENSOR_OPS_API_FUNCTION_H

#include "core/api/types.h"

/* What autograd.Function calls ctx. It is valid only during the callback that receives it. */
typedef struct tensor_context tensor_context;

/* Fills `results` from `arguments`, and returns false if it fails.
 *
 * As a forward, it gets the inputs and fills in every output. Gradients are off, and it may not write to an
 * input that requires them. As a backward, it gets the gradient of each output (zeros for one that nothing
 * used) and fills in those of the inputs, which start as TENSOR_NONE. Built from ordinary ops, a backward can
 * be differentiated in turn. */
typedef bool tensor_function_fn(tensor_context *context, tensor_t *const *arguments, tensor_t **results,
                                void *user);

typedef struct {
    const char *name; /* for errors and printing; the first 63 bytes count */
    tensor_function_fn *forward, *backward;
    int outputs; /* 0 means 1 */
} tensor_function;

/* Function.apply. An input may be TENSOR_NONE. `destroy` runs once no backward pass can need `user`. */
TENSOR_API bool tensor_function_apply(const tensor_function *function, tensor_list inputs, tensor_t **outputs,
                                      void *user, tensor_destroy_fn *destroy);

/* In a forward: any tensors, inputs and outputs included. A second call replaces the first. */
TENSOR_API bool tensor_context_save_for_backward(tensor_context *context, tensor_list tensors);
/* In a backward. It fails if the tensor has been changed in place since. */
TENSOR_API tensor_t *tensor_context_saved_tensor(const tensor_context *context, int index);
TENSOR_API bool tensor_context_needs_input_grad(const tensor_context *context, int index);

#endif
