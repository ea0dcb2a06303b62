/* Storages, and the count of the bytes in them. */
#include "core/storage.h"
#include "base/call.h"
#include "core/backend.h"

/* On the CPU, up to this many bytes follow the header in the same block, which saves an allocation. */
#define TENSOR_INLINE_DATA_BYTES 1024
#define TENSOR_STORAGE_HEADER_BYTES ((size_t)2 * TENSOR_CACHE_LINE)
typedef char tensor_storage_header_fits[sizeof(tensor_storage) <= TENSOR_STORAGE_HEADER_BYTES ? 1 : -1];

/* Of accelerators. */
static tensor_gauge tensor_device_bytes[TENSOR_MAX_DEVICES];

static void tensor_count_bytes(tensor_device device, ptrdiff_t change) {
    if (device == TENSOR_CPU)
        tensor_count_host_bytes(change);
    else
        tensor_gauge_add(&tensor_device_bytes[tensor_device_number(device)], change);
}

static const tensor_backend *tensor_memory_source(tensor_device device, bool is_pinned) {
    return tensor_backend_of(is_pinned ? (tensor_device)TENSOR_CUDA : device);
}

/* The owner knows nothing of our streams, so it gets the memory back only when they are done with it. */
static void tensor_give_back_memory(const tensor_storage *storage) {
    const tensor_backend *backend = tensor_backend_of(storage->device);
    if (backend->drain) backend->drain(storage->device);
    storage->destroy(storage->user);
}

static void tensor_storage_destroy(tensor_counted *self) {
    tensor_storage *storage = (tensor_storage *)self;
    if (storage->is_foreign) {
        if (storage->destroy) tensor_give_back_memory(storage);
        return;
    }
    tensor_count_bytes(storage->device, -(ptrdiff_t)storage->bytes);
    tensor_memory_source(storage->device, storage->is_pinned)
        ->deallocate(storage->device, storage->data, storage->bytes, storage->user);
}

static void tensor_inline_storage_destroy(tensor_counted *self) {
    tensor_count_host_bytes(-(ptrdiff_t)((tensor_storage *)self)->bytes);
}

static const tensor_kind tensor_storage_kind = {"storage", tensor_storage_destroy};
static const tensor_kind tensor_inline_storage_kind = {"storage", tensor_inline_storage_destroy};

TENSOR_INLINE tensor_storage *tensor_storage_header(const tensor_kind *kind, size_t block_bytes, size_t bytes,
                                                    tensor_device device) {
    tensor_storage *storage = (tensor_storage *)tensor_counted_new(kind, block_bytes);
    if (!storage) return NULL;
    storage->data = (char *)storage + TENSOR_STORAGE_HEADER_BYTES;
    storage->bytes = bytes;
    storage->device = device;
    storage->is_foreign = storage->is_read_only = storage->is_pinned = false;
    storage->version = 0;
    storage->writer = NULL;
    storage->destroy = NULL;
    storage->user = NULL;
    return storage;
}

static TENSOR_NO_INLINE tensor_storage *tensor_storage_apart(size_t bytes, tensor_options options) {
    tensor_device device = options & TENSOR_DEVICE_BITS;
    bool is_pinned = options & TENSOR_PINNED && device == TENSOR_CPU && tensor_cuda_is_available();
    const tensor_backend *backend = tensor_memory_source(device, is_pinned);
    void *ticket = NULL;
    void *data = backend->allocate(device, bytes, &ticket);
    if (!data) return NULL;
    tensor_storage *storage =
        tensor_storage_header(&tensor_storage_kind, TENSOR_STORAGE_HEADER_BYTES, bytes, device);
    if (!storage) {
        backend->deallocate(device, data, bytes, ticket);
        return NULL;
    }
    storage->data = (char *)data;
    storage->is_pinned = is_pinned;
    storage->user = ticket;
    tensor_count_bytes(device, (ptrdiff_t)bytes);
    return storage;
}

TENSOR_INLINE tensor_storage *tensor_storage_inline(size_t bytes, size_t room) {
    tensor_storage *storage = tensor_storage_header(&tensor_inline_storage_kind,
                                                    TENSOR_STORAGE_HEADER_BYTES + room, bytes, TENSOR_CPU);
    if (!storage) return NULL;
    TENSOR_POISON(storage + 1, TENSOR_STORAGE_HEADER_BYTES - sizeof *storage);
    TENSOR_POISON(storage->data + bytes, room - bytes);
    tensor_count_host_bytes((ptrdiff_t)bytes);
    return storage;
}

tensor_storage *tensor_storage_new(size_t bytes, tensor_options options) {
    if ((options & (TENSOR_DEVICE_BITS | TENSOR_PINNED)) != TENSOR_CPU || bytes > TENSOR_INLINE_DATA_BYTES)
        return tensor_storage_apart(bytes, options);
    /* Scalars and the like are so common that their block is fetched before their size is worked out. */
    if (bytes <= TENSOR_CACHE_LINE) return tensor_storage_inline(bytes, TENSOR_CACHE_LINE);
    return tensor_storage_inline(bytes, bytes);
}

tensor_storage *tensor_storage_wrap(void *data, size_t bytes, tensor_device device) {
    tensor_storage *storage =
        tensor_storage_header(&tensor_storage_kind, TENSOR_STORAGE_HEADER_BYTES, bytes, device);
    if (!storage) return NULL;
    if (data) storage->data = (char *)data;
    storage->is_foreign = true;
    return storage;
}

tensor_memory tensor_memory_stats(tensor_device device) {
    tensor_memory stats = {0, 0, 0, 0};
    if (device == TENSOR_DEFAULT) device = tensor_get_default_device();
    if (!TENSOR_CALL_BOOL(tensor_check_device(device))) return stats;
    stats.live_objects = tensor_live_objects();
    tensor_gauge bytes = device == TENSOR_CPU
                             ? tensor_host_bytes()
                             : tensor_gauge_read(&tensor_device_bytes[tensor_device_number(device)]);
    stats.live_bytes = bytes.live;
    stats.peak_bytes = bytes.peak;
    stats.cached_bytes = tensor_backend_of(device)->cached_bytes(device);
    return stats;
}
