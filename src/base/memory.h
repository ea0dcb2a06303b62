/* Host memory. Every allocation of the library goes through here, and so through the cache and the
 * user's allocator. Blocks are aligned to a cache line. */
#ifndef TENSOR_BASE_MEMORY_H
#define TENSOR_BASE_MEMORY_H

#include "base/gauge.h"
#include "base/thread_state.h"

/* Uninitialised memory, or NULL with an error. */
TENSOR_PRIVATE void *tensor_allocate(size_t bytes);
/* The same, past this thread's own lists. */
TENSOR_PRIVATE TENSOR_NO_INLINE void *tensor_allocate_slowly(size_t bytes);
/* `bytes` is what was asked for. NULL is ignored. */
TENSOR_PRIVATE void tensor_deallocate(void *block, size_t bytes);
/* Makes room for `needed` items in an array that has room for *capacity, and returns the array, which may
 * have moved. NULL leaves the old one as it was. Free it with *capacity * item_bytes. */
TENSOR_PRIVATE void *tensor_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes);

/* tensor_allocate with its usual case written out, for the few places that every op passes. */
TENSOR_INLINE void *tensor_allocate_quickly(size_t bytes) {
    size_t size_class = (bytes - 1) / TENSOR_CACHE_LINE;
    if (size_class >= TENSOR_SMALL_CLASSES) return tensor_allocate_slowly(bytes);
    tensor_free_list *list = &tensor_this_thread.small[size_class];
    void *block = list->first;
    if (!block) return tensor_allocate_slowly(bytes);
    memcpy(&list->first, block, sizeof list->first);
    TENSOR_ATOMIC_STORE(&list->bytes, list->bytes - (size_class + 1) * TENSOR_CACHE_LINE);
    return block;
}

/* Puts this thread in the list of those that count for themselves, if it can, and counts `change`. */
TENSOR_PRIVATE TENSOR_NO_INLINE void tensor_enrol_and_count(ptrdiff_t change);

TENSOR_INLINE void tensor_count_objects(ptrdiff_t change) {
    tensor_thread *thread = &tensor_this_thread;
    if (TENSOR_LIKELY(thread->enrolled))
        TENSOR_ATOMIC_STORE(&thread->live_objects, thread->live_objects + change);
    else
        tensor_enrol_and_count(change);
}

/* The bytes of the elements of tensors on the CPU. With one thread the peak is exact; each further one may
 * move it by TENSOR_UNREPORTED_BYTES. */
#define TENSOR_UNREPORTED_BYTES 16384
TENSOR_PRIVATE void tensor_count_host_bytes(ptrdiff_t change);
TENSOR_PRIVATE tensor_gauge tensor_host_bytes(void);

TENSOR_PRIVATE size_t tensor_live_objects(void);
TENSOR_PRIVATE size_t tensor_cached_bytes(void);
TENSOR_PRIVATE void tensor_empty_caches(void);

#endif
