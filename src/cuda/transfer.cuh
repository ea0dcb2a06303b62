/* Copies to and from the devices, waiting for them, and the faults that come to light then. */
#ifndef TENSOR_CUDA_TRANSFER_CUH
#define TENSOR_CUDA_TRANSFER_CUH

#include "cuda/memory.cuh"

/* Up to this many bytes go to a device by way of a pinned block, which costs the host less than waiting. */
#define TENSOR_CUDA_STAGED_BYTES ((size_t)1 << 20)

static tensor_cuda_faults tensor_cuda_watch_faults() {
    tensor_cuda_gpu *gpu = tensor_cuda_this_gpu();
    gpu->may_fault.store(true, std::memory_order_relaxed);
    return {gpu->fault, tensor_cuda_host->call_name()};
}

static bool tensor_cuda_refuse_fault(const tensor_cuda_fault &fault) {
    char range[64];
    if (fault.axis < 0)
        (void)snprintf(range, sizeof range, "%" PRId64 " elements", fault.size);
    else
        (void)snprintf(range, sizeof range, "axis %d of size %" PRId64, fault.axis, fault.size);
    return TENSOR_REFUSE(TENSOR_ERROR_INDEX,
                         "in an earlier %s on cuda:%d, index %" PRId64 " is out of range for %s", fault.call,
                         tensor_cuda_context.device, fault.index, range);
}

/* A kernel on another stream may have been writing the record while it was first read, so it is read again.
 * One thread at a time does this, and a later one finds it empty. Only the flags are cleared, since such a
 * kernel may fill in the rest as soon as they are. */
static cudaError_t tensor_cuda_take_fault(tensor_cuda_fault *fault, cudaStream_t stream) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    tensor_cuda_fault *record = tensor_cuda_this_gpu()->fault;
    cudaError_t status = cudaMemcpyAsync(fault, record, sizeof *fault, cudaMemcpyDeviceToHost, stream);
    if (!status) status = cudaStreamSynchronize(stream);
    if (!status && fault->is_complete)
        status = cudaMemsetAsync(record, 0, offsetof(tensor_cuda_fault, axis), stream);
    return status ? status : cudaStreamSynchronize(stream);
}

/* Waits for a stream of the current device, and raises the fault that is on record. */
static bool tensor_cuda_finish(cudaStream_t stream) {
    tensor_cuda_gpu *gpu = tensor_cuda_this_gpu();
    tensor_cuda_fault fault = {};
    if (gpu->may_fault.load(std::memory_order_relaxed) &&
        !tensor_cuda_check(cudaMemcpyAsync(&fault, gpu->fault, sizeof fault, cudaMemcpyDeviceToHost, stream)))
        return false;
    if (!tensor_cuda_check(cudaStreamSynchronize(stream))) return false;
    if (fault.is_complete && !tensor_cuda_check(tensor_cuda_take_fault(&fault, stream))) return false;
    return !fault.is_complete || tensor_cuda_refuse_fault(fault);
}

static bool tensor_cuda_read(void *to, const void *from, size_t bytes) {
    if (tensor_cuda_context.recording)
        return TENSOR_REFUSE(TENSOR_ERROR_DEVICE,
                             "this needs numbers from the device, which runs nothing while a "
                             "graph is being captured: call it after a replay");
    cudaStream_t stream = tensor_cuda_launch_stream();
    return tensor_cuda_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream)) &&
           tensor_cuda_finish(stream);
}

static bool tensor_cuda_synchronize_queue(tensor_device device, int queue) {
    if (!tensor_cuda_select(device)) return false;
    int index = tensor_cuda_index(device);
    if (queue == TENSOR_EVERY_STREAM &&
        !tensor_cuda_check(tensor_cuda_wait_for_queues(index, tensor_cuda_count_queues(index))))
        return false;
    return tensor_cuda_finish(
        tensor_cuda_this_gpu()->queues[queue == TENSOR_EVERY_STREAM ? 0 : queue].stream);
}

/* In a graph, the pinned block is kept, and so every replay copies the bytes as they are now. */
static bool tensor_cuda_write(void *to, const void *from, size_t bytes) {
    cudaStream_t stream = tensor_cuda_launch_stream();
    if (bytes > TENSOR_CUDA_STAGED_BYTES && !tensor_cuda_context.recording)
        return tensor_cuda_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream)) &&
               tensor_cuda_check(cudaStreamSynchronize(stream));
    tensor_cuda_block *stage = tensor_cuda_take_from(TENSOR_CUDA_PINNED, bytes, true);
    if (!stage) return false;
    cudaError_t status =
        cudaMemcpyAsync(to, memcpy(stage->data, from, bytes), bytes, cudaMemcpyHostToDevice, stream);
    tensor_cuda_return_block(stage);
    return tensor_cuda_check(status);
}

/* The copy takes its place in the current streams of both devices. */
static bool tensor_cuda_copy_to_peer(void *to, tensor_device to_device, const void *from,
                                     tensor_device from_device, size_t bytes) {
    int to_queue = tensor_cuda_get_queue(to_device), from_queue = tensor_cuda_get_queue(from_device);
    return tensor_cuda_select(to_device) &&
           tensor_cuda_wait_queue(from_device, from_queue, to_device, to_queue) &&
           tensor_cuda_check(cudaMemcpyPeerAsync(to, tensor_cuda_index(to_device), from,
                                                 tensor_cuda_index(from_device), bytes,
                                                 tensor_cuda_launch_stream())) &&
           tensor_cuda_wait_queue(to_device, to_queue, from_device, from_queue);
}

static bool tensor_cuda_queue_transfer(void *to, tensor_device to_device, const void *from,
                                       tensor_device from_device, size_t bytes) {
    cudaMemcpyKind kind = to_device == TENSOR_CPU     ? cudaMemcpyDeviceToHost
                          : from_device == TENSOR_CPU ? cudaMemcpyHostToDevice
                                                      : cudaMemcpyDeviceToDevice;
    if (kind == cudaMemcpyDeviceToDevice && to_device != from_device)
        return tensor_cuda_select(from_device) &&
               tensor_cuda_copy_to_peer(to, to_device, from, from_device, bytes);
    return tensor_cuda_select(to_device == TENSOR_CPU ? from_device : to_device) &&
           tensor_cuda_check(cudaMemcpyAsync(to, from, bytes, kind, tensor_cuda_launch_stream()));
}

static bool tensor_cuda_transfer(void *to, tensor_device to_device, const void *from,
                                 tensor_device from_device, size_t bytes) {
    if (to_device == TENSOR_CPU) return tensor_cuda_select(from_device) && tensor_cuda_read(to, from, bytes);
    if (from_device == TENSOR_CPU) return tensor_cuda_select(to_device) && tensor_cuda_write(to, from, bytes);
    return tensor_cuda_queue_transfer(to, to_device, from, from_device, bytes);
}

#endif
