/* Host memory. Every allocation of the library goes through here, and so through the cache and the
 * user's allocator. Blocks are aligned to a cache line. */
#ifndef TENSOR_BASE_MEMORY_H
#define TENSOR_BASE_MEMORY_H

#include "base/platform.h"

/* Uninitialised memory, or NULL with an error. */
TENSOR_PRIVATE void *tensor_allocate(size_t bytes);
/* `bytes` is what was asked for. NULL is ignored. */
TENSOR_PRIVATE void tensor_deallocate(void *block, size_t bytes);
/* Makes room for `needed` items in an array that has room for *capacity, and returns the array, which may
 * have moved. NULL leaves the old one as it was. Free it with *capacity * item_bytes. */
TENSOR_PRIVATE void *tensor_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes);

TENSOR_PRIVATE void tensor_count_objects(ptrdiff_t change);
TENSOR_PRIVATE size_t tensor_live_objects(void);
TENSOR_PRIVATE size_t tensor_cached_bytes(void);
TENSOR_PRIVATE void tensor_empty_caches(void);

#endif
