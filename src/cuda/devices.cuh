/* The devices and their streams, and which of them each thread is using. */
#ifndef TENSOR_CUDA_DEVICES_CUH
#define TENSOR_CUDA_DEVICES_CUH

#include "cuda/runtime.cuh"

#include <atomic>
#include <mutex>

#define TENSOR_CUDA_MAX_DEVICES (TENSOR_MAX_DEVICES - 1)
/* The default one, and as many more as PyTorch has. */
#define TENSOR_CUDA_MAX_STREAMS 33

/* Guards all that threads share here. No error is raised under it, since the handler may call anything. */
static std::mutex tensor_cuda_mutex;
using tensor_cuda_lock = std::lock_guard<std::mutex>;

/* The times are those of the allocator's clock. */
struct tensor_cuda_queue {
    cudaStream_t stream;
    cudaEvent_t marker;
    uint64_t marked; /* when the marker was recorded */
    uint64_t passed; /* all that was queued before this time is known to be done */
};

struct tensor_cuda_gpu {
    std::atomic<bool> is_open;
    int multiprocessors, major_version;
    size_t total_bytes;
    tensor_cuda_fault *fault;
    std::atomic<bool> may_fault; /* some kernel has been given the record */
    tensor_cuda_queue queues[TENSOR_CUDA_MAX_STREAMS];
    int queue_count, newest_queue;
};

static tensor_cuda_gpu tensor_cuda_gpus[TENSOR_CUDA_MAX_DEVICES];

static thread_local struct {
    int device;
    unsigned char queues[TENSOR_CUDA_MAX_DEVICES]; /* the current one on each device */
    struct tensor_cuda_recording *recording;       /* in progress, and then `device` does not change */
    cudaStream_t recorded_stream;
} tensor_cuda_context;

/* CUDA keeps a failure, and even "not ready", as the thread's last error, where CUB would take it for its
 * own. */
static cudaError_t tensor_cuda_cleared(cudaError_t status) {
    if (status != cudaSuccess) (void)cudaGetLastError();
    return status;
}

static bool tensor_cuda_check(cudaError_t status) {
    if (TENSOR_LIKELY(tensor_cuda_cleared(status) == cudaSuccess)) return true;
    return TENSOR_REFUSE(status == cudaErrorMemoryAllocation ? TENSOR_ERROR_MEMORY : TENSOR_ERROR_DEVICE,
                         "CUDA failed with error %d: %s", (int)status, cudaGetErrorString(status));
}

static int tensor_cuda_index(tensor_device device) {
    return tensor_device_number(device) - 1;
}

static tensor_cuda_gpu *tensor_cuda_this_gpu() {
    return &tensor_cuda_gpus[tensor_cuda_context.device];
}

static int tensor_cuda_multiprocessors() {
    return tensor_cuda_this_gpu()->multiprocessors;
}

static cudaStream_t tensor_cuda_launch_stream() {
    if (tensor_cuda_context.recording) return tensor_cuda_context.recorded_stream;
    return tensor_cuda_this_gpu()->queues[tensor_cuda_context.queues[tensor_cuda_context.device]].stream;
}

/* Makes a device current for a while. The default stream's handle means that of the current device. */
class tensor_cuda_visit {
  public:
    explicit tensor_cuda_visit(int device) {
        (void)tensor_cuda_cleared(cudaGetDevice(&before));
        (void)tensor_cuda_cleared(cudaSetDevice(device));
    }
    ~tensor_cuda_visit() {
        (void)tensor_cuda_cleared(cudaSetDevice(before));
    }
    tensor_cuda_visit(const tensor_cuda_visit &) = delete;
    tensor_cuda_visit &operator=(const tensor_cuda_visit &) = delete;

  private:
    int before = 0;
};

/* Under the mutex, with the device current. */
static cudaError_t tensor_cuda_add_queue(tensor_cuda_gpu *gpu) {
    tensor_cuda_queue queue = {cudaStreamLegacy, nullptr, 0, 0};
    cudaError_t status = cudaEventCreateWithFlags(&queue.marker, cudaEventDisableTiming);
    if (status != cudaSuccess) return status;
    if (gpu->queue_count > 0) status = cudaStreamCreateWithFlags(&queue.stream, cudaStreamNonBlocking);
    if (status == cudaSuccess)
        gpu->queues[gpu->queue_count++] = queue;
    else
        (void)cudaEventDestroy(queue.marker);
    return status;
}

/* A device is opened on first use, since its context takes time and memory. A failure can be tried again. */
static cudaError_t tensor_cuda_open(int device) {
    tensor_cuda_gpu *gpu = &tensor_cuda_gpus[device];
    tensor_cuda_lock lock(tensor_cuda_mutex);
    if (gpu->is_open) return cudaSuccess;
    size_t free_bytes = 0;
    cudaError_t status = cudaMemGetInfo(&free_bytes, &gpu->total_bytes);
    if (!status)
        status = cudaDeviceGetAttribute(&gpu->multiprocessors, cudaDevAttrMultiProcessorCount, device);
    if (!status)
        status = cudaDeviceGetAttribute(&gpu->major_version, cudaDevAttrComputeCapabilityMajor, device);
    if (!status && !gpu->fault) status = cudaMalloc((void **)&gpu->fault, sizeof *gpu->fault);
    if (!status) status = cudaMemsetAsync(gpu->fault, 0, sizeof *gpu->fault, cudaStreamLegacy);
    if (!status) status = cudaStreamSynchronize(cudaStreamLegacy);
    if (!status) status = tensor_cuda_add_queue(gpu);
    gpu->is_open = status == cudaSuccess;
    return status;
}

static bool tensor_cuda_select_index(int device) {
    if (tensor_cuda_context.recording && device != tensor_cuda_context.device)
        return TENSOR_REFUSE(TENSOR_ERROR_DEVICE,
                             "cannot use cuda:%d while a graph is being captured on cuda:%d", device,
                             tensor_cuda_context.device);
    /* The program's own code may have changed the current device since the last call. */
    if (!tensor_cuda_check(cudaSetDevice(device))) return false;
    tensor_cuda_context.device = device;
    return tensor_cuda_gpus[device].is_open || tensor_cuda_check(tensor_cuda_open(device));
}

static bool tensor_cuda_select(tensor_device device) {
    return tensor_cuda_select_index(tensor_cuda_index(device));
}

static int tensor_cuda_count_queues(int device) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    return tensor_cuda_gpus[device].queue_count;
}

/* Not cudaDeviceSynchronize, which would break a capture on any thread. */
static cudaError_t tensor_cuda_wait_for_queues(int device, int count) {
    if (count == 0) return cudaSuccess;
    tensor_cuda_visit visit(device);
    cudaError_t status = cudaSuccess;
    for (int queue = 0; queue < count && !status; queue++)
        status = cudaStreamSynchronize(tensor_cuda_gpus[device].queues[queue].stream);
    return tensor_cuda_cleared(status);
}

static void tensor_cuda_drain(tensor_device device) {
    int index = tensor_cuda_index(device);
    (void)tensor_cuda_wait_for_queues(index, tensor_cuda_count_queues(index));
}

/* ---- The backend's streams ----------------------------------------------------------------------------- */

static cudaError_t tensor_cuda_next_queue(tensor_cuda_gpu *gpu, int *queue) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    *queue = gpu->newest_queue % (TENSOR_CUDA_MAX_STREAMS - 1) + 1;
    cudaError_t status = *queue < gpu->queue_count ? cudaSuccess : tensor_cuda_add_queue(gpu);
    if (status == cudaSuccess) gpu->newest_queue = *queue;
    return status;
}

static int tensor_cuda_new_queue(tensor_device device) {
    int queue = -1;
    bool is_made = tensor_cuda_select(device) &&
                   tensor_cuda_check(tensor_cuda_next_queue(tensor_cuda_this_gpu(), &queue));
    return is_made ? queue : -1;
}

static int tensor_cuda_get_queue(tensor_device device) {
    return tensor_cuda_context.queues[tensor_cuda_index(device)];
}

static void tensor_cuda_set_queue(tensor_device device, int queue) {
    tensor_cuda_context.queues[tensor_cuda_index(device)] = (unsigned char)queue;
}

static void *tensor_cuda_native_queue(tensor_device device, int queue) {
    return queue == 0 ? cudaStreamLegacy : tensor_cuda_gpus[tensor_cuda_index(device)].queues[queue].stream;
}

/* Leaves `device` current. An event may be destroyed while a stream still waits for it. */
static bool tensor_cuda_wait_queue(tensor_device device, int queue, tensor_device other_device, int other) {
    cudaEvent_t event = nullptr;
    if (!tensor_cuda_select(other_device) ||
        !tensor_cuda_check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming)))
        return false;
    bool is_ordered =
        tensor_cuda_check(cudaEventRecord(event, tensor_cuda_this_gpu()->queues[other].stream)) &&
        tensor_cuda_select(device) &&
        tensor_cuda_check(cudaStreamWaitEvent(tensor_cuda_this_gpu()->queues[queue].stream, event, 0));
    return tensor_cuda_check(cudaEventDestroy(event)) && is_ordered;
}

#endif
