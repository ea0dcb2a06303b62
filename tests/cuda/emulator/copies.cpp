/* Copies and fills, each as late as the runtime's rules allow. */
#include "machine.h"

using namespace emulator;

static bool direction_matches(cudaMemcpyKind kind, place to, place from) {
    bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
    bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
    return kind == cudaMemcpyDefault || (to_device == (to.type == cudaMemoryTypeDevice) &&
                                         from_device == (from.type == cudaMemoryTypeDevice));
}

static void move_bytes(void *to, const void *from, size_t bytes) {
    opened target(max(locate(to, bytes).device, 0));
    opened source(max(locate(from, bytes).device, 0));
    memcpy(to, from, bytes);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return call([&] {
        if (bytes == 0) return cudaSuccess;
        place target = locate(to, bytes);
        place source = locate(from, bytes);
        if (!to || !from || !target.fits || !source.fits || !direction_matches(kind, target, source))
            return cudaErrorInvalidValue;
        auto in = stream_of(stream);
        if (!in) return cudaErrorInvalidResourceHandle;

        /* Pageable memory is read before the call returns, unless a graph is to read it at every launch. */
        if (source.type == cudaMemoryTypeUnregistered && target.type == cudaMemoryTypeDevice &&
            !in->capturing) {
            std::vector<char> staged((const char *)from, (const char *)from + bytes);
            return submit(stream, [=, staged = std::move(staged)] { move_bytes(to, staged.data(), bytes); });
        }
        if (cudaError_t error = submit(stream, [=] { move_bytes(to, from, bytes); })) return error;
        bool is_synchronous = target.type == cudaMemoryTypeUnregistered ||
                              (target.type != cudaMemoryTypeDevice && source.type != cudaMemoryTypeDevice);
        if (is_synchronous && !in->capturing) wait_for(end_of(in));
        return cudaSuccess;
    });
}

/* Even this may return before a device has received pageable memory, or another device's. */
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    return call([&] {
        if (cudaError_t error = cudaMemcpyAsync(to, from, bytes, kind, nullptr)) return error;
        bool is_pinned =
            locate(to, bytes).type == cudaMemoryTypeHost || locate(from, bytes).type == cudaMemoryTypeHost;
        return is_pinned ? cudaStreamSynchronize(nullptr) : cudaSuccess;
    });
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device, size_t bytes,
                                cudaStream_t stream) {
    return call([&] {
        if (!is_device(to_device) || !is_device(from_device)) return cudaErrorInvalidDevice;
        if (bytes && (locate(to, bytes).device != to_device || locate(from, bytes).device != from_device))
            return cudaErrorInvalidValue;
        return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
    });
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t stream) {
    return call([&] {
        if (bytes == 0) return cudaSuccess;
        place target = locate(to, bytes);
        if (target.type == cudaMemoryTypeUnregistered || !target.fits) return cudaErrorInvalidValue;
        return submit(stream, [=] {
            require_device_bytes(to, bytes, "the target of a fill");
            memset(to, byte, bytes);
        });
    });
}

cudaError_t cudaMemset(void *to, int byte, size_t bytes) {
    return cudaMemsetAsync(to, byte, bytes, nullptr);
}
