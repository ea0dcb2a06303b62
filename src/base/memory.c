/* The caching allocator. Sizes are rounded up to classes. A freed block waits in its thread's own list if it
 * is small and there is room, and otherwise in a shared cache that gives up its oldest blocks first. */
#include "base/memory.h"
#include "base/call.h"
#include "base/debug.h"
#include "base/shrink.h"
#include "base/system_memory.h"
#include "base/threads.h"

#define TENSOR_SMALL_BYTES ((size_t)TENSOR_SMALL_CLASSES * TENSOR_CACHE_LINE)
/* Four classes to each doubling waste at most a fifth of a block. Most programs repeat a few sizes, so the
 * first size that is asked of a class is not rounded at all, and has a list of its own. */
#define TENSOR_CLASSES_PER_DOUBLING 4
#define TENSOR_SIZE_CLASSES (TENSOR_SMALL_CLASSES + 64 * TENSOR_CLASSES_PER_DOUBLING)
/* Under this size, no rounding or padding overflows. */
#define TENSOR_LARGEST_BLOCK (SIZE_MAX / 2)
/* For each of a thread's lists: some dozens of tensors, and under 1 MiB over all classes. */
#define TENSOR_FREE_LIST_BYTES ((size_t)31 << 10)

#ifdef TENSOR_ADDRESS_SANITIZER
/* Nothing is cached or rounded up, so that the sanitizer sees every overrun and stale pointer. */
#define TENSOR_CACHING false
#else
#define TENSOR_CACHING true
#endif

/* A block in the shared cache is in two lists, both newest first: that of its class, and that of all. Small
 * blocks come and go as a thread's whole list, for which the first one stands. */
enum { TENSOR_BY_CLASS, TENSOR_BY_AGE };

typedef struct tensor_cached_block {
    void *followers; /* where a thread's list has its link */
    struct tensor_cached_block *newer[2], *older[2];
    struct tensor_block_list *list; /* of its class */
    size_t bytes, total;            /* its own, and with its followers */
} tensor_cached_block;

typedef struct tensor_block_list {
    tensor_cached_block *newest, *oldest;
} tensor_block_list;

typedef struct {
    size_t first_size; /* 0 until one is asked, and then for good */
    tensor_block_list exact, rounded;
} tensor_size_class;

/* Guarded by TENSOR_LOCK_MEMORY. */
static struct {
    tensor_size_class classes[TENSOR_SIZE_CLASSES];
    tensor_block_list all;
    size_t bytes;
    tensor_thread *threads;
    ptrdiff_t live_objects; /* what threads that have left had counted */
} tensor_cache;

static tensor_gauge tensor_host_gauge;

static size_t tensor_cache_limit = (size_t)1 << (sizeof(size_t) > 4 ? 30 : 27);

/* ---- The shared cache ---- */

/* Rounds *bytes up to the size of the block that serves it, and gives the list in which such blocks wait. */
static tensor_block_list *tensor_list_for(size_t *bytes) {
    size_t lines = (*bytes + TENSOR_CACHE_LINE - 1) / TENSOR_CACHE_LINE + (*bytes == 0);
    *bytes = lines * TENSOR_CACHE_LINE;
    if (lines <= TENSOR_SMALL_CLASSES) return &tensor_cache.classes[lines - 1].rounded;

    size_t first = TENSOR_SMALL_CLASSES;
    size_t start = TENSOR_SMALL_BYTES;
    for (; *bytes > 2 * start; start *= 2)
        first += TENSOR_CLASSES_PER_DOUBLING;
    size_t step = start / TENSOR_CLASSES_PER_DOUBLING;
    size_t steps = (*bytes - start + step - 1) / step;
    tensor_size_class *size_class = &tensor_cache.classes[first + steps - 1];
    if (size_class->first_size == 0) size_class->first_size = *bytes;
    if (*bytes != size_class->first_size) *bytes = start + steps * step;
    return *bytes == size_class->first_size ? &size_class->exact : &size_class->rounded;
}

static void tensor_link_block(tensor_block_list *list, tensor_cached_block *block, int order) {
    block->newer[order] = NULL;
    block->older[order] = list->newest;
    *(list->newest ? &list->newest->newer[order] : &list->oldest) = block;
    list->newest = block;
}

static void tensor_unlink_block(tensor_block_list *list, tensor_cached_block *block, int order) {
    tensor_cached_block *newer = block->newer[order];
    tensor_cached_block *older = block->older[order];
    *(newer ? &newer->older[order] : &list->newest) = older;
    *(older ? &older->newer[order] : &list->oldest) = newer;
}

static void tensor_cache_remove(tensor_cached_block *block) {
    tensor_unlink_block(block->list, block, TENSOR_BY_CLASS);
    tensor_unlink_block(&tensor_cache.all, block, TENSOR_BY_AGE);
    tensor_cache.bytes -= block->total;
}

static void tensor_free_chain(void *block, size_t bytes) {
    while (block) {
        void *next = NULL;
        memcpy(&next, block, sizeof next);
        tensor_system_deallocate(block, bytes);
        block = next;
    }
}

static void tensor_cache_trim(size_t limit) {
    while (tensor_cache.bytes > limit) {
        tensor_cached_block *block = tensor_cache.all.oldest;
        tensor_cache_remove(block);
        tensor_free_chain(block, block->bytes);
    }
}

/* `first` starts with the link to the others, or with NULL. */
static void tensor_cache_add(void *first, size_t bytes, size_t count) {
    tensor_block_list *list = tensor_list_for(&bytes);
    size_t total = count * bytes;
    if (total > tensor_cache_limit) {
        tensor_free_chain(first, bytes);
        return;
    }
    tensor_cache_trim(tensor_cache_limit - total);
    tensor_cached_block *block = (tensor_cached_block *)first;
    block->bytes = bytes;
    block->total = total;
    block->list = list;
    tensor_link_block(list, block, TENSOR_BY_CLASS);
    tensor_link_block(&tensor_cache.all, block, TENSOR_BY_AGE);
    tensor_cache.bytes += total;
}

/* ---- The list of threads ---- */

static void tensor_surrender_list(tensor_thread *thread, size_t size_class) {
    tensor_free_list *list = &thread->small[size_class];
    size_t bytes = (size_class + 1) * TENSOR_CACHE_LINE;
    if (list->first) tensor_cache_add(list->first, bytes, list->bytes / bytes);
    list->first = NULL;
    list->bytes = 0;
}

static void tensor_collect_counts(tensor_thread *thread) {
    tensor_cache.live_objects += thread->live_objects;
    tensor_gauge_add(&tensor_host_gauge, thread->unreported_bytes);
    thread->live_objects = thread->unreported_bytes = 0;
}

static void tensor_dismiss_thread(tensor_thread *thread) {
    tensor_thread **link = &tensor_cache.threads;
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
    for (size_t size_class = 0; size_class < TENSOR_SMALL_CLASSES; size_class++)
        tensor_surrender_list(thread, size_class);
    tensor_collect_counts(thread);
    thread->enrolled = false;
}

#ifdef TENSOR_NO_THREADS
static bool tensor_watch_thread_exit(void) {
    return true;
}
#else
static bool tensor_threads_watch_fork;

static void tensor_on_thread_exit(void *thread) {
    tensor_lock(TENSOR_LOCK_MEMORY);
    if (tensor_this_thread.enrolled) tensor_dismiss_thread((tensor_thread *)thread);
    tensor_unlock(TENSOR_LOCK_MEMORY);
}

/* The other threads are gone, perhaps in the middle of changing their lists, so their blocks are let be. */
static void tensor_forget_other_threads(void) {
    for (tensor_thread *thread = tensor_cache.threads; thread; thread = thread->next)
        if (thread != &tensor_this_thread) tensor_collect_counts(thread);
    tensor_cache.threads = tensor_this_thread.enrolled ? &tensor_this_thread : NULL;
    tensor_this_thread.next = NULL;
}

static void tensor_prepare_for_threads(void) {
    tensor_threads_watch_fork = tensor_watch_fork(NULL, NULL, tensor_forget_other_threads);
}

static bool tensor_watch_thread_exit(void) {
    static tensor_once once = TENSOR_ONCE_INIT;
    tensor_run_once(&once, tensor_prepare_for_threads);
    return tensor_threads_watch_fork && tensor_at_thread_exit(tensor_on_thread_exit, &tensor_this_thread);
}
#endif

/* A thread whose exit cannot be watched stays out of the list, and uses only what is shared. */
void tensor_enrol_and_count(ptrdiff_t change) {
    tensor_thread *thread = &tensor_this_thread;
    bool watched = tensor_watch_thread_exit();
    tensor_lock(TENSOR_LOCK_MEMORY);
    tensor_cache.live_objects += change;
    if (watched) {
        thread->next = tensor_cache.threads;
        tensor_cache.threads = thread;
        thread->enrolled = true;
    }
    tensor_unlock(TENSOR_LOCK_MEMORY);
}

/* Small changes wait in the thread, which spares each small op two atomic steps on a line that all share. */
void tensor_count_host_bytes(ptrdiff_t change) {
    tensor_thread *thread = &tensor_this_thread;
    size_t sum = (size_t)thread->unreported_bytes + (size_t)change;
    bool can_wait =
        thread->enrolled && sum + TENSOR_UNREPORTED_BYTES <= (size_t)2 * TENSOR_UNREPORTED_BYTES &&
        TENSOR_ATOMIC_LOAD(&tensor_host_gauge.live) + sum <= TENSOR_ATOMIC_LOAD(&tensor_host_gauge.peak);
    TENSOR_ATOMIC_STORE(&thread->unreported_bytes, can_wait ? (ptrdiff_t)sum : 0);
    if (!can_wait) tensor_gauge_add(&tensor_host_gauge, (ptrdiff_t)sum);
}

tensor_gauge tensor_host_bytes(void) {
    tensor_lock(TENSOR_LOCK_MEMORY);
    tensor_gauge gauge = tensor_gauge_read(&tensor_host_gauge);
    for (tensor_thread *thread = tensor_cache.threads; thread; thread = thread->next)
        gauge.live += (size_t)TENSOR_ATOMIC_LOAD(&thread->unreported_bytes);
    tensor_unlock(TENSOR_LOCK_MEMORY);
    if (tensor_tops_peak(gauge.live, gauge.peak)) gauge.peak = gauge.live;
    if (gauge.live > gauge.peak) gauge.live = 0;
    return gauge;
}

size_t tensor_live_objects(void) {
    tensor_lock(TENSOR_LOCK_MEMORY);
    ptrdiff_t count = tensor_cache.live_objects;
    for (tensor_thread *thread = tensor_cache.threads; thread; thread = thread->next)
        count += TENSOR_ATOMIC_LOAD(&thread->live_objects);
    tensor_unlock(TENSOR_LOCK_MEMORY);
    return count > 0 ? (size_t)count : 0;
}

size_t tensor_cached_bytes(void) {
    tensor_lock(TENSOR_LOCK_MEMORY);
    size_t bytes = tensor_cache.bytes;
    for (tensor_thread *thread = tensor_cache.threads; thread; thread = thread->next)
        for (size_t size_class = 0; size_class < TENSOR_SMALL_CLASSES; size_class++)
            bytes += TENSOR_ATOMIC_LOAD(&thread->small[size_class].bytes);
    tensor_unlock(TENSOR_LOCK_MEMORY);
    return bytes;
}

void tensor_empty_caches(void) {
    tensor_debug_empty_quarantine();
    tensor_lock(TENSOR_LOCK_MEMORY);
    while (tensor_cache.threads)
        tensor_dismiss_thread(tensor_cache.threads);
    tensor_cache_trim(0);
    tensor_unlock(TENSOR_LOCK_MEMORY);
}

/* ---- Allocation ---- */

/* Its followers join this thread's list of that size, which is empty. */
static void *tensor_cache_take(tensor_cached_block *block) {
    if (!block) return NULL;
    tensor_cache_remove(block);
    if (!block->followers) return block;
    tensor_thread *thread = &tensor_this_thread;
    size_t size_class = block->bytes / TENSOR_CACHE_LINE - 1;
    thread->small[size_class].first = block->followers;
    thread->small[size_class].bytes = block->total - block->bytes;
    if (!thread->enrolled) tensor_surrender_list(thread, size_class);
    return block;
}

static void *tensor_allocate_shared(size_t bytes) {
    if (!TENSOR_CACHING) return tensor_system_allocate(bytes);
    tensor_lock(TENSOR_LOCK_MEMORY);
    void *block = tensor_cache_take(tensor_list_for(&bytes)->newest);
    tensor_unlock(TENSOR_LOCK_MEMORY);
    if (!block) block = tensor_system_allocate(bytes);
    if (block) return block;

    tensor_lock(TENSOR_LOCK_MEMORY);
    bool freed_some = tensor_cache.bytes > 0;
    tensor_cache_trim(0);
    tensor_unlock(TENSOR_LOCK_MEMORY);
    return freed_some ? tensor_system_allocate(bytes) : NULL;
}

void *tensor_allocate_slowly(size_t bytes) {
    if (bytes == 0) return tensor_allocate(1);
    void *block = bytes <= TENSOR_LARGEST_BLOCK ? tensor_allocate_shared(bytes) : NULL;
    if (!block)
        tensor_raise(TENSOR_ERROR_MEMORY, "out of memory: cannot allocate %" PRIu64 " bytes",
                     (uint64_t)bytes);
    return block;
}

static TENSOR_NO_INLINE void tensor_deallocate_slowly(void *block, size_t bytes) {
    if (!TENSOR_CACHING) {
        tensor_system_deallocate(block, bytes + (bytes == 0));
        return;
    }
    tensor_lock(TENSOR_LOCK_MEMORY);
    ((tensor_cached_block *)block)->followers = NULL;
    tensor_cache_add(block, bytes, 1);
    tensor_unlock(TENSOR_LOCK_MEMORY);
}

static TENSOR_NO_INLINE void tensor_overflow_list(size_t size_class) {
    tensor_lock(TENSOR_LOCK_MEMORY);
    tensor_surrender_list(&tensor_this_thread, size_class);
    tensor_unlock(TENSOR_LOCK_MEMORY);
}

void *tensor_allocate(size_t bytes) {
    return tensor_allocate_quickly(bytes);
}

void tensor_deallocate(void *block, size_t bytes) {
    if (!block) return;
    size_t size_class = (bytes - 1) / TENSOR_CACHE_LINE;
    if (!TENSOR_CACHING || size_class >= TENSOR_SMALL_CLASSES) {
        tensor_deallocate_slowly(block, bytes);
        return;
    }
    tensor_thread *thread = &tensor_this_thread;
    tensor_free_list *list = &thread->small[size_class];
    size_t total = list->bytes + (size_class + 1) * TENSOR_CACHE_LINE;
    memcpy(block, &list->first, sizeof list->first);
    list->first = block;
    TENSOR_ATOMIC_STORE(&list->bytes, total);
    if (total > TENSOR_FREE_LIST_BYTES || !thread->enrolled || TENSOR_ATOMIC_LOAD(&tensor_cache_limit) == 0)
        tensor_overflow_list(size_class);
}

void *tensor_shrink(void *block, size_t bytes) {
    tensor_lock(TENSOR_LOCK_MEMORY);
    if (TENSOR_CACHING) tensor_list_for(&bytes);
    tensor_unlock(TENSOR_LOCK_MEMORY);
    return tensor_system_shrink(block, bytes);
}

void *tensor_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes) {
    if (items && needed <= *capacity) return items;
    size_t wanted = needed > 2 * *capacity ? needed + 3 : 2 * *capacity + 4;
    bool fits = needed < TENSOR_LARGEST_BLOCK && wanted <= TENSOR_LARGEST_BLOCK / item_bytes;
    void *grown = tensor_allocate(fits ? wanted * item_bytes : SIZE_MAX);
    if (!grown) return NULL;
    if (items) memcpy(grown, items, *capacity * item_bytes);
    tensor_deallocate(items, *capacity * item_bytes);
    *capacity = wanted;
    return grown;
}

/* ---- Settings ---- */

size_t tensor_set_cache_limit(size_t bytes) {
    tensor_lock(TENSOR_LOCK_MEMORY);
    size_t before = tensor_cache_limit;
    TENSOR_ATOMIC_STORE(&tensor_cache_limit, bytes);
    if (tensor_this_thread.enrolled) tensor_dismiss_thread(&tensor_this_thread);
    tensor_cache_trim(bytes);
    tensor_unlock(TENSOR_LOCK_MEMORY);
    return before;
}

static bool tensor_change_allocator(tensor_allocator allocator) {
    if (!allocator.allocate != !allocator.deallocate)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "give both allocate and deallocate, or neither");
    size_t live = tensor_live_objects();
    if (live > 0)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                             "%" PRIu64 " objects still use the old allocator: set it before making any",
                             (uint64_t)live);
    tensor_empty_caches();
    tensor_system_use(allocator);
    return true;
}

bool tensor_set_allocator(tensor_allocator allocator) {
    return TENSOR_CALL_BOOL(tensor_change_allocator(allocator));
}
