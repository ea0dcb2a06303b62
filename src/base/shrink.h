/* Gives the end of a block from tensor_allocate back to the system. */
#ifndef TENSOR_BASE_SHRINK_H
#define TENSOR_BASE_SHRINK_H

#include "base/platform.h"

/* False under the user's allocator, which has no way to. */
TENSOR_PRIVATE bool tensor_can_shrink(void);
/* Keeps the first `bytes`, at most half of the block, which is from now on its size. The block may move, but
 * this cannot fail. */
TENSOR_PRIVATE void *tensor_shrink(void *block, size_t bytes);

#endif
