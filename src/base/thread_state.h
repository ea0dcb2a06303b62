/* All that the base layer keeps per thread, in one place so that a call looks it up once. */
#ifndef TENSOR_BASE_THREAD_STATE_H
#define TENSOR_BASE_THREAD_STATE_H

#include "base/api/errors.h"
#include "base/float_mode.h"

/* Blocks of up to this many cache lines are cached per thread: handles, tensors, nodes and small data. */
#define TENSOR_SMALL_CLASSES 32

/* The outermost public call in progress. */
typedef struct {
    const char *name; /* NULL between calls and inside callbacks */
    size_t depth;     /* of the scope that it opened */
    bool failed;
    tensor_float_mode float_mode; /* to go back to */
} tensor_call;

typedef struct {
    void *first; /* each free block starts with a pointer to the next */
    size_t bytes;
} tensor_free_list;

typedef struct tensor_thread {
    tensor_call call;
    size_t depth;                 /* open scopes */
    struct tensor_handle *newest; /* the handles in them, as a list that is sorted by depth */
    struct tensor_counted *dying; /* waiting for the destructor that is running to return */
    bool destroying;
    bool grad_disabled;
    uint32_t autocast; /* the dtype of products, or 0; see ops/autocast.h */

    bool enrolled; /* in the list of threads, whose counters and caches others can reach */
    struct tensor_thread *next;
    ptrdiff_t live_objects;     /* made less destroyed here; only the sum over all threads has a meaning */
    ptrdiff_t unreported_bytes; /* of tensors' elements, which the host's gauge has yet to hear of */
    tensor_free_list small[TENSOR_SMALL_CLASSES];

    tensor_status status;
    uint64_t error_count;
    char message[1024];
} tensor_thread;

#ifdef TENSOR_IMPLEMENTATION
static TENSOR_THREAD_LOCAL tensor_thread tensor_this_thread;
#else
TENSOR_PRIVATE TENSOR_THREAD_LOCAL tensor_thread tensor_this_thread;
#endif

#endif
