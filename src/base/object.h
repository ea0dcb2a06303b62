/* Reference counts, objects and handles.
 *
 * What a user holds (tensor_t *, tensor_module *, ...) points to a tensor_handle, which owns one reference
 * to an object and sits in one scope. The public types are never defined: they only keep kinds apart. */
#ifndef TENSOR_BASE_OBJECT_H
#define TENSOR_BASE_OBJECT_H

#include "base/api/lifetime.h"
#include "base/error.h"

typedef struct tensor_counted tensor_counted;

typedef struct {
    const char *name;                      /* for messages: "tensor", "module" */
    void (*destroy)(tensor_counted *self); /* drops what it holds, but does not free it; may be NULL */
} tensor_kind;

/* The first member of everything that is counted. */
struct tensor_counted {
    size_t references;
    size_t bytes;
    const tensor_kind *kind;
    tensor_counted *next_dying;
    bool has_handles; /* it is a tensor_object, and counts among the live objects */
};

typedef struct tensor_handle {
    struct tensor_object *object;
    size_t depth; /* of its scope, or one of the two values below */
    struct tensor_handle *older, *newer;
} tensor_handle;

#define TENSOR_DEPTH_KEPT ((size_t)0)
#define TENSOR_DEPTH_BORROWED SIZE_MAX

/* The first member of everything that has handles. */
typedef struct tensor_object {
    tensor_counted counted;
    tensor_handle first;    /* the handle that creation returns, which so needs no allocation */
    tensor_handle borrowed; /* stands for every reference that other objects hold */
} tensor_object;

/* `bytes` with one reference, of which only the header is initialised. NULL with an error. */
TENSOR_PRIVATE void *tensor_counted_new(const tensor_kind *kind, size_t bytes);
/* Both ignore NULL. Destruction never recurses, however long the chain of references. */
TENSOR_PRIVATE void tensor_counted_hold(tensor_counted *counted);
TENSOR_PRIVATE void tensor_counted_drop(tensor_counted *counted);
/* For a pointer that holds no reference: false if the last one is gone and destruction has begun. */
TENSOR_PRIVATE bool tensor_counted_try_hold(tensor_counted *counted);

/* A zeroed object whose handle, tensor_first_handle(object), is in the innermost scope. */
TENSOR_PRIVATE void *tensor_object_new(const tensor_kind *kind, size_t bytes);
/* The same, with all but the header left uninitialised. */
TENSOR_PRIVATE void *tensor_object_new_raw(const tensor_kind *kind, size_t bytes);

TENSOR_INLINE void *tensor_first_handle(void *object) {
    return object ? &((tensor_object *)object)->first : NULL;
}

/* For one object to refer to another. tensor_hold cannot fail: it counts a reference and gives a borrowed
 * handle, which any call accepts and tensor_drop ends. Both pass NULL and TENSOR_NONE through. */
TENSOR_PRIVATE void *tensor_hold(const void *handle);
TENSOR_PRIVATE void tensor_drop(void *held);

TENSOR_PRIVATE TENSOR_COLD void tensor_raise_wrong_kind(const void *handle, const tensor_kind *kind);

/* The object behind a handle; NULL, with an error, for NULL, TENSOR_NONE or an object of another kind. */
TENSOR_INLINE void *tensor_object_of(const void *handle, const tensor_kind *kind) {
    tensor_object *object = handle ? ((const tensor_handle *)handle)->object : NULL;
    if (TENSOR_LIKELY(object && object->counted.kind == kind)) return object;
    tensor_raise_wrong_kind(handle, kind);
    return NULL;
}

/* Uninitialised memory that lasts until the innermost scope ends, which is to say the public call. NULL,
 * with an error, also when the size overflows. Aligned to a cache line. Not for the pool's workers. */
TENSOR_PRIVATE void *tensor_scratch(int64_t count, size_t item_bytes);

#endif
