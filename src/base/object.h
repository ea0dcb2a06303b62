/* Objects and handles.
 *
 * What a user holds (tensor_t *, tensor_module *, ...) points to a tensor_handle, which owns one reference
 * to an object and sits in one scope. The public types are never defined: they only keep kinds apart. */
#ifndef TENSOR_BASE_OBJECT_H
#define TENSOR_BASE_OBJECT_H

#include "base/api/lifetime.h"
#include "base/counted.h"
#include "base/debug.h"
#include "base/error.h"

typedef struct tensor_handle {
    struct tensor_object *object;
    size_t depth; /* of its scope, or one of the two values below */
    struct tensor_handle *older, *newer;
#ifdef TENSOR_DEBUG
    const tensor_kind *kind; /* with `maker`, what its object was, once it is released */
    const char *maker;
#endif
} tensor_handle;

#define TENSOR_DEPTH_KEPT ((size_t)0)
#define TENSOR_DEPTH_BORROWED SIZE_MAX

/* The first member of everything that has handles. */
typedef struct tensor_object {
    tensor_counted counted;
    tensor_handle first;    /* the handle that creation returns, which so needs no allocation */
    tensor_handle borrowed; /* stands for every reference that other objects hold */
#ifdef TENSOR_DEBUG
    const char *maker;
    struct tensor_object *older, *newer;
    bool is_listed;
#endif
} tensor_object;

/* Puts a handle in the innermost scope, if one is open. */
TENSOR_INLINE void tensor_attach(tensor_thread *thread, tensor_handle *handle) {
    handle->depth = thread->depth;
    if (handle->depth == TENSOR_DEPTH_KEPT) return;
    handle->older = thread->newest;
    handle->newer = NULL;
    if (thread->newest) thread->newest->newer = handle;
    thread->newest = handle;
}

/* A zeroed object whose handle, tensor_first_handle(object), is in the innermost scope. */
TENSOR_PRIVATE void *tensor_object_new(const tensor_kind *kind, size_t bytes);

/* The same, with all but the header left uninitialised. */
TENSOR_INLINE void *tensor_object_new_raw(const tensor_kind *kind, size_t bytes) {
    tensor_object *object = (tensor_object *)tensor_counted_new(kind, bytes);
    if (!object) return NULL;
    object->counted.has_handles = true;
    object->first.object = object;
    object->borrowed.object = object;
    object->borrowed.depth = TENSOR_DEPTH_BORROWED;
    tensor_attach(&tensor_this_thread, &object->first);
    tensor_count_objects(1);
    tensor_debug_birth(object);
    return object;
}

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
