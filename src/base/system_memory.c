/* The allocator under the cache. */
#include "base/system_memory.h"
#include "base/debug.h"
#include "base/huge_pages.h"
#include "base/shrink.h"

static tensor_allocator tensor_user_allocator;

/* C99 has no aligned allocation. So malloc is asked for a line more, and the byte before the block says how
 * far back its pointer lies. */
static char *tensor_block_within(char *start) {
    return start + (TENSOR_CACHE_LINE - (uintptr_t)start % TENSOR_CACHE_LINE);
}

static void tensor_mark_block(char *start, char *block, size_t bytes) {
    (void)bytes; /* but for the sanitizer */
    block[-1] = (char)(block - start);
    TENSOR_POISON(start, (size_t)(block - start));
    TENSOR_POISON(block + bytes, TENSOR_CACHE_LINE - (size_t)(block - start));
}

static size_t tensor_block_offset(void *block) {
    char *mark = (char *)block - 1;
    TENSOR_UNPOISON(mark, 1);
    return (size_t)*mark;
}

void *tensor_system_allocate(size_t bytes) {
    if (tensor_user_allocator.allocate)
        return tensor_user_allocator.allocate(bytes, TENSOR_CACHE_LINE, tensor_user_allocator.user);
    void *shared = tensor_slab_allocate(bytes);
    if (shared) return shared;
    char *start = (char *)malloc(bytes + TENSOR_CACHE_LINE);
    if (!start) return NULL;
    char *block = tensor_block_within(start);
    tensor_mark_block(start, block, bytes);
    tensor_advise_huge_pages(block, bytes);
    return block;
}

void tensor_system_deallocate(void *block, size_t bytes) {
    TENSOR_UNPOISON(block, bytes);
    if (tensor_user_allocator.deallocate)
        tensor_user_allocator.deallocate(block, bytes, tensor_user_allocator.user);
    else if (!tensor_slab_release(block, 0))
        free((char *)block - tensor_block_offset(block));
}

bool tensor_can_shrink(void) {
    return !tensor_user_allocator.allocate;
}

void *tensor_system_shrink(void *block, size_t bytes) {
    tensor_lock(TENSOR_LOCK_MEMORY);
    bool is_in_slab = tensor_slab_release(block, bytes);
    tensor_unlock(TENSOR_LOCK_MEMORY);
    if (is_in_slab) return block;
    size_t offset = tensor_block_offset(block);
    char *start = (char *)realloc((char *)block - offset, bytes + TENSOR_CACHE_LINE);
    if (!start) return block;
    char *moved = tensor_block_within(start);
    if (moved != start + offset) memmove(moved, start + offset, bytes);
    tensor_mark_block(start, moved, bytes);
    return moved;
}

void tensor_system_use(tensor_allocator allocator) {
    tensor_user_allocator = allocator;
}
