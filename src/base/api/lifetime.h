/* ---- Lifetime: one rule for every kind of object -------------------------------------------------------
 *
 * A call that returns an object returns a fresh handle to it, even when nothing was copied
 * (tensor_dict_get, tensor_grad, a cast to the same dtype). The handle belongs to this thread's innermost
 * open scope, or to the caller when none is open. An object lives while a handle or another object refers
 * to it. A call that changes its first argument (a name ending in _ or _out, a module's casts and train)
 * returns that very argument instead. The calls that clip gradients are the exceptions.
 *
 * A handle in a scope is released by its own thread; a kept one by any. The calls below pass NULL and
 * TENSOR_NONE through, and keeping twice is keeping once. */
#ifndef TENSOR_BASE_API_LIFETIME_H
#define TENSOR_BASE_API_LIFETIME_H

#include "base/api/linkage.h"

typedef struct tensor_t tensor_t;

/* Python's None, for an optional tensor. A NULL object always means "an earlier call failed". */
TENSOR_API tensor_t *tensor_none(void);
#define TENSOR_NONE (tensor_none())

typedef struct {
    size_t mark;
} tensor_scope;

TENSOR_API tensor_scope tensor_scope_begin(void);
/* Releases the scope's handles, and ends the scopes inside it. */
TENSOR_API void tensor_scope_end(tensor_scope scope);
/* Ends the scope. The handle, if it was the scope's, moves outward. */
TENSOR_API void *tensor_scope_return(tensor_scope scope, void *handle);
/* Takes the handle out of its scope: it is now the caller's to release. */
TENSOR_API void *tensor_keep(void *handle);
/* Releases this handle now, whether a scope or the caller owns it. */
TENSOR_API void tensor_release(void *handle);
/* A fresh handle to the same object. */
TENSOR_API void *tensor_ref(const void *handle);
TENSOR_API bool tensor_is_same(const void *a, const void *b);

/* Callbacks run inside a scope that the library opens. Their arguments are borrowed: to hold on to one, use
 * tensor_keep(tensor_ref(argument)). The library takes its own reference to their result. They fail by
 * returning NULL. A destroy function may be NULL; it runs once, on any thread, and not at all if creation
 * failed. */
typedef void tensor_destroy_fn(void *user);

#endif
