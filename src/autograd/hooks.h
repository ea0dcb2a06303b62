/* The user's hooks on an outlet. */
#ifndef TENSOR_AUTOGRAD_HOOKS_H
#define TENSOR_AUTOGRAD_HOOKS_H

#include "autograd/graph.h"

typedef struct {
    tensor_object object;
    tensor_t *(*function)(const tensor_t *grad, void *user); /* NULL once it is removed */
    void *user;
    tensor_destroy_fn *destroy;
    void *next; /* held */
} tensor_hook_body;

TENSOR_PRIVATE const tensor_kind *tensor_hook_kind(void);
/* Puts a new hook last, and lets go of those that were removed. */
TENSOR_PRIVATE void tensor_append_hook(tensor_outlet *outlet, tensor_hook_body *hook);
/* The gradient as the outlet's hooks leave it, or NULL with an error. */
TENSOR_PRIVATE tensor_t *tensor_run_hooks(const tensor_outlet *outlet, tensor_t *grad);

#endif
