/* Reference counts. An atomic step costs as much as a quarter of a small op, so they take as few as they can.
 */
#ifndef TENSOR_BASE_COUNTED_H
#define TENSOR_BASE_COUNTED_H

#include "base/memory.h"

/* glibc says whether the process has ever started a second thread, for this very purpose. */
#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 232 && !defined(TENSOR_NO_THREADS)
#include <sys/single_threaded.h>
#define TENSOR_IS_ONLY_THREAD __libc_single_threaded
#else
#define TENSOR_IS_ONLY_THREAD false
#endif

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
    bool is_watched;  /* a pointer without a reference may reach it, through tensor_counted_try_hold */
};

/* `bytes` with one reference, of which only the header is initialised. NULL with an error. */
TENSOR_INLINE void *tensor_counted_new(const tensor_kind *kind, size_t bytes) {
    tensor_counted *counted = (tensor_counted *)tensor_allocate_quickly(bytes);
    if (!counted) return NULL;
    counted->references = 1;
    counted->bytes = bytes;
    counted->kind = kind;
    counted->has_handles = counted->is_watched = false;
    return counted;
}

/* It never recurses, however long the chain of references. */
TENSOR_PRIVATE void tensor_counted_destroy(tensor_counted *counted);

/* This and tensor_counted_drop ignore NULL. */
TENSOR_INLINE void tensor_counted_hold(tensor_counted *counted) {
    if (!counted) return;
    if (TENSOR_IS_ONLY_THREAD)
        counted->references++;
    else
        TENSOR_ATOMIC_ADD(&counted->references, 1);
}

TENSOR_INLINE void tensor_counted_drop(tensor_counted *counted) {
    if (!counted) return;
    bool was_last = false;
    if (TENSOR_IS_ONLY_THREAD)
        was_last = --counted->references == 0;
    else /* Nobody else can add to a count of one. */
        was_last = (TENSOR_ATOMIC_LOAD(&counted->references) == 1 && !counted->is_watched) ||
                   TENSOR_ATOMIC_SUBTRACT(&counted->references, 1) == 0;
    if (was_last) tensor_counted_destroy(counted);
}

/* For one that is watched: false if the last reference is gone and destruction has begun. */
TENSOR_PRIVATE bool tensor_counted_try_hold(tensor_counted *counted);

#endif
