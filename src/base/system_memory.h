/* The allocator under the cache: the user's, or else malloc. */
#ifndef TENSOR_BASE_SYSTEM_MEMORY_H
#define TENSOR_BASE_SYSTEM_MEMORY_H

#include "base/api/runtime.h"
#include "base/platform.h"

/* Aligned to a cache line. NULL without an error. */
TENSOR_PRIVATE void *tensor_system_allocate(size_t bytes);
/* The caller holds TENSOR_LOCK_MEMORY, unless the build caches nothing. */
TENSOR_PRIVATE void tensor_system_deallocate(void *block, size_t bytes);
/* See base/shrink.h. */
TENSOR_PRIVATE void *tensor_system_shrink(void *block, size_t bytes);
/* No block of the allocator before may be left. */
TENSOR_PRIVATE void tensor_system_use(tensor_allocator allocator);

#endif
