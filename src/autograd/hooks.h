/* The user's hooks on an outlet or a module. A list of them is the first one, held, or NULL. */
#ifndef TENSOR_AUTOGRAD_HOOKS_H
#define TENSOR_AUTOGRAD_HOOKS_H

#include "autograd/graph.h"

/* Stands for the type of function that the list's owner takes. */
typedef void tensor_any_hook_fn(void);

typedef struct {
    tensor_object object;
    tensor_any_hook_fn *function; /* NULL once it is removed */
    void *user;
    tensor_destroy_fn *destroy;
    void *next; /* held */
} tensor_hook_body;

TENSOR_PRIVATE const tensor_kind *tensor_hook_kind(void);
/* Puts a new hook last and gives its handle. Lets go of those that were removed. */
TENSOR_PRIVATE void *tensor_append_hook(void **list, tensor_any_hook_fn *function, void *user,
                                        tensor_destroy_fn *destroy);

/* Calls one hook, and gives the value as that leaves it, or NULL with an error. */
typedef const tensor_t *tensor_hook_caller(const tensor_hook_body *hook, const tensor_t *value,
                                           void *context);
/* Passes `value` through each hook in turn. */
TENSOR_PRIVATE const tensor_t *tensor_pass_through_hooks(const void *list, const tensor_t *value,
                                                         tensor_hook_caller *call, void *context);
/* The gradient as the outlet's hooks leave it, or NULL with an error. */
TENSOR_PRIVATE tensor_t *tensor_run_hooks(const tensor_outlet *outlet, tensor_t *grad);

#endif
