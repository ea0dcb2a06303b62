/* Blocks of middling size are cut from slabs of huge pages, by first fit. Only pages in use take memory, and
 * a slab is freed with its last block. The cache above makes all of this rare. */
#include "base/huge_pages.h"

#if defined(__linux__) && defined(__GNUC__)
#define TENSOR_HUGE_PAGE ((size_t)2 << 20)
#define TENSOR_MADV_DONTNEED 4
#define TENSOR_MADV_HUGEPAGE 14

/* Under another name, because the user's feature-test macros may hide the real declaration. */
extern int tensor_libc_madvise(void *address, size_t bytes, int advice) __asm__("madvise");

static char *tensor_next_huge_page(char *address) {
    return address + (0 - (uintptr_t)address) % TENSOR_HUGE_PAGE;
}

void tensor_advise_huge_pages(char *block, size_t bytes) {
    if (bytes < 2 * TENSOR_HUGE_PAGE) return;
    char *first = tensor_next_huge_page(block);
    size_t pages = (size_t)(block + bytes - first) / TENSOR_HUGE_PAGE;
    tensor_libc_madvise(first, pages * TENSOR_HUGE_PAGE, TENSOR_MADV_HUGEPAGE);
}
#else
void tensor_advise_huge_pages(char *block, size_t bytes) {
    (void)block;
    (void)bytes;
}
#endif

/* Other machines may have pages larger than a unit, and a sanitizer needs each block to be malloc's own. */
#if defined(TENSOR_HUGE_PAGE) && defined(__x86_64__) && !defined(TENSOR_ADDRESS_SANITIZER)
/* The step between the cache's size classes, at the least size. */
#define TENSOR_SLAB_UNIT ((size_t)32 << 10)
#define TENSOR_SLAB_UNITS 1024
#define TENSOR_SLAB_BYTES (TENSOR_SLAB_UNITS * TENSOR_SLAB_UNIT)
#define TENSOR_SLAB_LEAST_BLOCK (4 * TENSOR_SLAB_UNIT)
#define TENSOR_SLAB_LARGEST_BLOCK (2 * TENSOR_HUGE_PAGE)

/* Its memory follows it, from the next huge page on. */
typedef struct tensor_slab {
    struct tensor_slab *next;
    char *memory;
    size_t free_units;
    uint16_t lengths[TENSOR_SLAB_UNITS]; /* of the block that starts at each unit, or 0 */
} tensor_slab;

static tensor_slab *tensor_slabs; /* oldest first; guarded by TENSOR_LOCK_MEMORY */

static size_t tensor_slab_units(size_t bytes) {
    return (bytes + TENSOR_SLAB_UNIT - 1) / TENSOR_SLAB_UNIT;
}

static tensor_slab *tensor_new_slab(void) {
    tensor_slab *slab = (tensor_slab *)malloc(sizeof *slab + TENSOR_HUGE_PAGE + TENSOR_SLAB_BYTES);
    if (!slab) return NULL;
    memset(slab, 0, sizeof *slab);
    slab->memory = tensor_next_huge_page((char *)(slab + 1));
    slab->free_units = TENSOR_SLAB_UNITS;
    tensor_advise_huge_pages(slab->memory, TENSOR_SLAB_BYTES);
    return slab;
}

static void *tensor_cut_from_slab(tensor_slab *slab, size_t units) {
    if (slab->free_units < units) return NULL;
    for (size_t first = 0, end = 0; end < TENSOR_SLAB_UNITS;) {
        if (slab->lengths[end]) {
            first = end += slab->lengths[end];
        } else if (++end - first == units) {
            slab->lengths[first] = (uint16_t)units;
            slab->free_units -= units;
            return slab->memory + first * TENSOR_SLAB_UNIT;
        }
    }
    return NULL;
}

void *tensor_slab_allocate(size_t bytes) {
    if (bytes < TENSOR_SLAB_LEAST_BLOCK || bytes > TENSOR_SLAB_LARGEST_BLOCK) return NULL;
    void *block = NULL;
    tensor_lock(TENSOR_LOCK_MEMORY);
    for (tensor_slab **link = &tensor_slabs; !block; link = &(*link)->next) {
        if (!*link) *link = tensor_new_slab();
        if (!*link) break;
        block = tensor_cut_from_slab(*link, tensor_slab_units(bytes));
    }
    tensor_unlock(TENSOR_LOCK_MEMORY);
    return block;
}

bool tensor_slab_release(void *block, size_t kept) {
    tensor_slab **link = &tensor_slabs;
    while (*link && (uintptr_t)block - (uintptr_t)(*link)->memory >= TENSOR_SLAB_BYTES)
        link = &(*link)->next;
    tensor_slab *slab = *link;
    if (!slab) return false;
    uint16_t *length = &slab->lengths[(size_t)((char *)block - slab->memory) / TENSOR_SLAB_UNIT];
    size_t freed = *length - tensor_slab_units(kept);
    *length = (uint16_t)(*length - freed);
    slab->free_units += freed;
    if (slab->free_units < TENSOR_SLAB_UNITS) {
        tensor_libc_madvise((char *)block + *length * TENSOR_SLAB_UNIT, freed * TENSOR_SLAB_UNIT,
                            TENSOR_MADV_DONTNEED);
    } else {
        *link = slab->next;
        free(slab);
    }
    return true;
}
#else
void *tensor_slab_allocate(size_t bytes) {
    (void)bytes;
    return NULL;
}

bool tensor_slab_release(void *block, size_t kept) {
    (void)block;
    (void)kept;
    return false;
}
#endif
