/* Fills the op table, and installs it. */
#ifndef TENSOR_CUDA_BACKEND_CUH
#define TENSOR_CUDA_BACKEND_CUH

#include "cuda/kernels/kernels.cuh"
#include "cuda/product/gemm.cuh"
#include "cuda/recording.cuh"
#include "cuda/transfer.cuh"

/* Creating cuBLAS's handle is among the things that a capture does not allow. */
static void *tensor_cuda_begin_recording(tensor_device device) {
    return tensor_cuda_select(device) && tensor_cuda_open_blas() ? tensor_cuda_start_recording() : nullptr;
}

/* Streams stay, since a program may have kept one. */
static void tensor_cuda_shut_down() {
    for (int device = 0; device < tensor_cuda_table->device_count; device++)
        (void)tensor_cuda_wait_for_queues(device, tensor_cuda_count_queues(device));
    tensor_cuda_close_blas();
    tensor_cuda_empty_caches();
}

static bool tensor_cuda_fill_backend(tensor_backend *backend, const tensor_host *host) {
    tensor_cuda_host = host;
    tensor_cuda_table = backend;
    int count = 0;
    cudaError_t status = tensor_cuda_cleared(cudaGetDeviceCount(&count));
    if (status != cudaSuccess || count == 0)
        return TENSOR_REFUSE(TENSOR_ERROR_DEVICE, "there is no usable GPU: %s",
                             cudaGetErrorString(status != cudaSuccess ? status : cudaErrorNoDevice));
    backend->device_count = (int)tensor_lesser(count, TENSOR_CUDA_MAX_DEVICES);

    backend->allocate = tensor_cuda_allocate;
    backend->deallocate = tensor_cuda_deallocate;
    backend->cached_bytes = tensor_cuda_cached_bytes;
    backend->limit_cache = tensor_cuda_limit_cache;
    backend->empty_caches = tensor_cuda_empty_caches;
    backend->shut_down = tensor_cuda_shut_down;

    backend->select = tensor_cuda_select;
    backend->transfer = tensor_cuda_transfer;
    backend->queue_transfer = tensor_cuda_queue_transfer;
    backend->synchronize = tensor_cuda_synchronize_queue;
    backend->drain = tensor_cuda_drain;

    backend->new_stream = tensor_cuda_new_queue;
    backend->get_stream = tensor_cuda_get_queue;
    backend->set_stream = tensor_cuda_set_queue;
    backend->wait_stream = tensor_cuda_wait_queue;
    backend->native_stream = tensor_cuda_native_queue;

    backend->begin_recording = tensor_cuda_begin_recording;
    backend->end_recording = tensor_cuda_end_recording;
    backend->replay = tensor_cuda_replay;
    backend->discard_recording = tensor_cuda_discard_recording;

    tensor_cuda_fill_kernels(backend);
    backend->gemm = tensor_cuda_gemm;
    backend->allow_tf32 = tensor_cuda_set_tf32;
    return true;
}

bool tensor_cuda_init(void) {
    return tensor_install_backend(__func__, TENSOR_BACKEND_VERSION, tensor_cuda_fill_backend);
}

#endif
