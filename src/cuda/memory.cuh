/* The caching allocator, for each device's memory and for pinned memory.
 *
 * A block is freed while work that uses it may still be queued, on any stream. So a clock ticks with each
 * free, and each stream knows a time up to which its work is done. A stream may take a block once every
 * *other* stream has passed the time of its free, since its own work stays in order. With one stream, that is
 * at once and costs no call to CUDA. Its own scratch blocks, which no other stream has seen, it may take
 * at any time. The host, which writes pinned blocks, waits for all streams.
 *
 * A graph uses addresses for as long as it lives, and nothing says which. So it keeps every block that is
 * freed and that was in use before its capture ended. */
#ifndef TENSOR_CUDA_MEMORY_CUH
#define TENSOR_CUDA_MEMORY_CUH

#include "cuda/devices.cuh"

#include <initializer_list>

/* In place of a device's index. */
#define TENSOR_CUDA_PINNED (-1)
#define TENSOR_CUDA_PINNED_LIMIT ((size_t)1 << 30)
/* Sizes are rounded up to one of eight for each power of two, so that at most a ninth is wasted. But they are
 * multiples of the first of these, and need only be multiples of the second, which is the driver's page. */
#define TENSOR_CUDA_FINEST_STEP ((size_t)512)
#define TENSOR_CUDA_COARSEST_STEP ((size_t)2 << 20)
#define TENSOR_CUDA_SIZE_CLASSES (64 * 8)
/* In place of a stream's index. */
#define TENSOR_CUDA_NO_QUEUE (-1)

struct tensor_cuda_block {
    void *data;
    size_t bytes;
    int device;
    int only_queue; /* the one stream that uses it, if that is known */
    uint64_t taken, freed;
    uint64_t capture; /* when the capture that took it began, or 0 */
    tensor_cuda_block *next;
};

struct tensor_cuda_cache {
    tensor_cuda_block *classes[TENSOR_CUDA_SIZE_CLASSES]; /* the latest to be freed comes first */
    size_t cached_bytes, limit;
    bool has_limit;
};

/* What the allocator keeps for a graph. */
struct tensor_cuda_reservation {
    int device;
    uint64_t began, ended; /* `ended` is UINT64_MAX during the capture */
    tensor_cuda_block *kept;
    tensor_cuda_block *reusable; /* taken and freed in the capture, whose later work may have them again */
    tensor_cuda_reservation *next;
};

static tensor_cuda_cache tensor_cuda_caches[1 + TENSOR_CUDA_MAX_DEVICES];
static tensor_cuda_reservation *tensor_cuda_reservations;
static thread_local tensor_cuda_reservation *tensor_cuda_open_reservation;
static uint64_t tensor_cuda_clock;

static size_t tensor_cuda_rounded_size(size_t bytes) {
    size_t step = TENSOR_CUDA_FINEST_STEP;
    while (step < TENSOR_CUDA_COARSEST_STEP && step * 16 <= bytes)
        step *= 2;
    return bytes == 0 ? step : (bytes + step - 1) / step * step;
}

static int tensor_cuda_size_class(size_t bytes) {
    int size_class = 0;
    for (; bytes >= 16; bytes /= 2)
        size_class += 8;
    return size_class + (int)bytes;
}

/* ---- All that follows is called under the mutex ----------------------------------------------------------
 */

static tensor_cuda_cache *tensor_cuda_cache_of(int device) {
    return &tensor_cuda_caches[1 + device];
}

static bool tensor_cuda_may_touch(int device, int memory) {
    return memory == device || memory == TENSOR_CUDA_PINNED;
}

/* Finds out, without waiting, how far a stream has come. The marker brings news of one that is never idle. */
static void tensor_cuda_poll(int device, tensor_cuda_queue *queue) {
    tensor_cuda_visit visit(device);
    if (tensor_cuda_cleared(cudaStreamQuery(queue->stream)) == cudaSuccess) {
        queue->passed = tensor_cuda_clock;
        return;
    }
    if (queue->marked > queue->passed) {
        if (tensor_cuda_cleared(cudaEventQuery(queue->marker)) != cudaSuccess) return;
        queue->passed = queue->marked;
    }
    if (tensor_cuda_cleared(cudaEventRecord(queue->marker, queue->stream)) == cudaSuccess)
        queue->marked = tensor_cuda_clock;
}

/* The stream in whose order this thread will use a new block. A graph may be replayed on any. */
static int tensor_cuda_own_queue(int memory) {
    bool is_ordered = memory != TENSOR_CUDA_PINNED && !tensor_cuda_open_reservation;
    return is_ordered ? tensor_cuda_context.queues[memory] : TENSOR_CUDA_NO_QUEUE;
}

/* Blocks that were freed by this time are safe for this thread. */
static uint64_t tensor_cuda_safe_time(int memory, bool polls) {
    uint64_t time = tensor_cuda_clock;
    for (int device = 0; device < tensor_cuda_table->device_count; device++) {
        tensor_cuda_gpu *gpu = &tensor_cuda_gpus[device];
        for (int index = 0; tensor_cuda_may_touch(device, memory) && index < gpu->queue_count; index++) {
            tensor_cuda_queue *queue = &gpu->queues[index];
            if (index == tensor_cuda_own_queue(memory)) continue;
            if (polls && queue->passed < tensor_cuda_clock) tensor_cuda_poll(device, queue);
            if (queue->passed < time) time = queue->passed;
        }
    }
    return time;
}

static void tensor_cuda_push(tensor_cuda_block **list, tensor_cuda_block *block) {
    block->next = *list;
    *list = block;
}

static tensor_cuda_block *tensor_cuda_unlink(tensor_cuda_block **list, size_t bytes, uint64_t safe_time) {
    for (; *list; list = &(*list)->next) {
        tensor_cuda_block *block = *list;
        if (block->bytes < bytes || block->bytes - bytes > bytes / 8) continue;
        bool is_own = block->only_queue != TENSOR_CUDA_NO_QUEUE &&
                      block->only_queue == tensor_cuda_own_queue(block->device);
        if (block->freed > safe_time && !is_own) continue;
        *list = block->next;
        return block;
    }
    return nullptr;
}

static tensor_cuda_block *tensor_cuda_from_cache(int memory, size_t bytes) {
    tensor_cuda_cache *cache = tensor_cuda_cache_of(memory);
    tensor_cuda_block **list = &cache->classes[tensor_cuda_size_class(bytes)];
    tensor_cuda_block *block = tensor_cuda_unlink(list, bytes, tensor_cuda_safe_time(memory, false));
    if (!block && *list) block = tensor_cuda_unlink(list, bytes, tensor_cuda_safe_time(memory, true));
    if (block) cache->cached_bytes -= block->bytes;
    return block;
}

/* Does nothing during a capture on any thread, which cudaFree could break. */
static void tensor_cuda_release_cache(int memory) {
    tensor_cuda_cache *cache = tensor_cuda_cache_of(memory);
    if (cache->cached_bytes == 0) return;
    for (const tensor_cuda_reservation *graph = tensor_cuda_reservations; graph; graph = graph->next)
        if (graph->ended == UINT64_MAX) return;
    for (int device = 0; device < tensor_cuda_table->device_count; device++)
        if (tensor_cuda_may_touch(device, memory))
            (void)tensor_cuda_wait_for_queues(device, tensor_cuda_gpus[device].queue_count);

    tensor_cuda_visit visit(memory == TENSOR_CUDA_PINNED ? tensor_cuda_context.device : memory);
    for (tensor_cuda_block *&list : cache->classes)
        while (tensor_cuda_block *block = list) {
            list = block->next;
            (void)tensor_cuda_cleared(memory == TENSOR_CUDA_PINNED ? cudaFreeHost(block->data)
                                                                   : cudaFree(block->data));
            free(block);
        }
    cache->cached_bytes = 0;
}

static void tensor_cuda_enforce_limit(int memory) {
    const tensor_cuda_cache *cache = tensor_cuda_cache_of(memory);
    size_t usual = memory == TENSOR_CUDA_PINNED ? TENSOR_CUDA_PINNED_LIMIT : SIZE_MAX;
    if (cache->cached_bytes > (cache->has_limit ? cache->limit : usual)) tensor_cuda_release_cache(memory);
}

static cudaError_t tensor_cuda_ask_driver(int memory, size_t bytes, void **data) {
    return tensor_cuda_cleared(memory == TENSOR_CUDA_PINNED
                                   ? cudaHostAlloc(data, bytes, cudaHostAllocPortable)
                                   : cudaMalloc(data, bytes));
}

static tensor_cuda_block *tensor_cuda_from_driver(int memory, size_t bytes, cudaError_t *status) {
    tensor_cuda_block *block = (tensor_cuda_block *)calloc(1, sizeof *block);
    *status = block ? tensor_cuda_ask_driver(memory, bytes, &block->data) : cudaErrorMemoryAllocation;
    if (block && *status == cudaErrorMemoryAllocation) {
        tensor_cuda_release_cache(memory);
        *status = tensor_cuda_ask_driver(memory, bytes, &block->data);
    }
    if (!block || *status != cudaSuccess) {
        free(block);
        return nullptr;
    }
    block->bytes = bytes;
    block->device = memory;
    return block;
}

static void tensor_cuda_shelve(tensor_cuda_block *block) {
    block->freed = ++tensor_cuda_clock;
    tensor_cuda_reservation *own = tensor_cuda_open_reservation;
    if (own && block->capture == own->began && block->device == own->device)
        return tensor_cuda_push(&own->reusable, block);
    for (tensor_cuda_reservation *graph = tensor_cuda_reservations; graph; graph = graph->next)
        if (tensor_cuda_may_touch(graph->device, block->device) && block->taken < graph->ended)
            return tensor_cuda_push(&graph->kept, block);
    tensor_cuda_cache *cache = tensor_cuda_cache_of(block->device);
    tensor_cuda_push(&cache->classes[tensor_cuda_size_class(block->bytes)], block);
    cache->cached_bytes += block->bytes;
    tensor_cuda_enforce_limit(block->device);
}

/* ---- All that follows takes the mutex --------------------------------------------------------------------
 */

static tensor_cuda_block *tensor_cuda_find_block(int memory, size_t bytes, bool is_exclusive,
                                                 cudaError_t *status) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    tensor_cuda_reservation *graph = tensor_cuda_open_reservation;
    tensor_cuda_block *block = nullptr;
    if (graph && memory == graph->device && !is_exclusive)
        block = tensor_cuda_unlink(&graph->reusable, bytes, UINT64_MAX);
    if (!block) block = tensor_cuda_from_cache(memory, bytes);
    if (!block) block = tensor_cuda_from_driver(memory, bytes, status);
    if (!block) return nullptr;
    block->only_queue = TENSOR_CUDA_NO_QUEUE;
    block->taken = tensor_cuda_clock;
    block->capture = graph ? graph->began : 0;
    return block;
}

/* `memory` is the current device, or TENSOR_CUDA_PINNED. An exclusive block is one that no work captured so
 * far uses. */
static tensor_cuda_block *tensor_cuda_take_from(int memory, size_t bytes, bool is_exclusive) {
    cudaError_t status = cudaErrorMemoryAllocation;
    tensor_cuda_block *block =
        bytes > SIZE_MAX / 2
            ? nullptr
            : tensor_cuda_find_block(memory, tensor_cuda_rounded_size(bytes), is_exclusive, &status);
    if (block) return block;
    if (status != cudaErrorMemoryAllocation)
        (void)tensor_cuda_check(status);
    else if (memory == TENSOR_CUDA_PINNED)
        tensor_raise(TENSOR_ERROR_MEMORY, "out of memory: cannot pin %zu bytes", bytes);
    else
        tensor_raise(TENSOR_ERROR_MEMORY,
                     "out of memory: cannot allocate %zu bytes on cuda:%d, which has %zu in all", bytes,
                     memory, tensor_cuda_gpus[memory].total_bytes);
    return nullptr;
}

static tensor_cuda_block *tensor_cuda_take_block(size_t bytes) {
    tensor_cuda_block *block = tensor_cuda_take_from(tensor_cuda_context.device, bytes, false);
    if (block) block->only_queue = tensor_cuda_own_queue(block->device);
    return block;
}

static void *tensor_cuda_block_data(const tensor_cuda_block *block) {
    return block->data;
}

static void tensor_cuda_return_block(tensor_cuda_block *block) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    tensor_cuda_shelve(block);
}

/* This is the last chance to empty the cache until the capture ends. */
static void tensor_cuda_begin_reservation(tensor_cuda_reservation *graph) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    tensor_cuda_release_cache(tensor_cuda_context.device);
    *graph = {tensor_cuda_context.device, ++tensor_cuda_clock, UINT64_MAX, nullptr, nullptr,
              tensor_cuda_reservations};
    tensor_cuda_reservations = tensor_cuda_open_reservation = graph;
}

static void tensor_cuda_close_reservation() {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    tensor_cuda_open_reservation->ended = ++tensor_cuda_clock;
    tensor_cuda_open_reservation = nullptr;
}

/* Its blocks are freed now, and so wait for the replays that are still queued. */
static void tensor_cuda_cancel_reservation(tensor_cuda_reservation *graph) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    tensor_cuda_reservation **link = &tensor_cuda_reservations;
    while (*link != graph)
        link = &(*link)->next;
    *link = graph->next;
    for (tensor_cuda_block *list : {graph->kept, graph->reusable})
        while (tensor_cuda_block *block = list) {
            list = block->next;
            tensor_cuda_shelve(block);
        }
}

/* ---- The backend's memory ------------------------------------------------------------------------------ */

static int tensor_cuda_memory_of(tensor_device device) {
    return device == TENSOR_CPU ? TENSOR_CUDA_PINNED : tensor_cuda_index(device);
}

static void *tensor_cuda_allocate(tensor_device device, size_t bytes, void **ticket) {
    if (device != TENSOR_CPU && !tensor_cuda_select(device)) return nullptr;
    tensor_cuda_block *block = tensor_cuda_take_from(tensor_cuda_memory_of(device), bytes, false);
    *ticket = block;
    return block ? block->data : nullptr;
}

static void tensor_cuda_deallocate(tensor_device, void *, size_t, void *ticket) {
    tensor_cuda_return_block((tensor_cuda_block *)ticket);
}

static size_t tensor_cuda_cached_bytes(tensor_device device) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    return tensor_cuda_cache_of(tensor_cuda_memory_of(device))->cached_bytes;
}

static bool tensor_cuda_limit_cache(tensor_device device, size_t bytes) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    tensor_cuda_cache *cache = tensor_cuda_cache_of(tensor_cuda_memory_of(device));
    cache->limit = bytes;
    cache->has_limit = true;
    tensor_cuda_enforce_limit(tensor_cuda_memory_of(device));
    return true;
}

static void tensor_cuda_empty_caches() {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    for (int memory = TENSOR_CUDA_PINNED; memory < tensor_cuda_table->device_count; memory++)
        tensor_cuda_release_cache(memory);
}

#endif
