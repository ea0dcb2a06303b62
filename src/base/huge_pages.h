/* Puts large blocks on huge pages, where the system has to be asked for those. Their first touch is eight
 * times faster, later ones miss the TLB less, and a few blocks that fit a cache together do not collide in
 * it. */
#ifndef TENSOR_BASE_HUGE_PAGES_H
#define TENSOR_BASE_HUGE_PAGES_H

#include "base/platform.h"

/* For the whole huge pages within a block from malloc. */
TENSOR_PRIVATE void tensor_advise_huge_pages(char *block, size_t bytes);

/* A block of a size that shares huge pages with others, or else NULL. Takes TENSOR_LOCK_MEMORY. */
TENSOR_PRIVATE void *tensor_slab_allocate(size_t bytes);
/* Frees all of a block but its first `kept` bytes. False if it is not from a slab. The caller holds
 * TENSOR_LOCK_MEMORY. */
TENSOR_PRIVATE bool tensor_slab_release(void *block, size_t kept);

#endif
