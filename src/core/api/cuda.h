/* ---- CUDA ------------------------------------------------------------------------------------------------
 *
 * An op on a GPU returns once its work is queued. A call that brings numbers to the host waits for them, and
 * also reports what kernels have found wrong since the last such call, such as an index out of range. The
 * results of that kernel are then unspecified, but every object is valid and the device goes on working. */
#ifndef TENSOR_CORE_API_CUDA_H
#define TENSOR_CORE_API_CUDA_H

#include "core/api/types.h"

/* The one function that tensor_cuda.cuh defines, so a program that calls it links that and CUDA. Without a
 * driver or a device it fails, and the CPU works as before. Once it has succeeded it does nothing. */
#if !defined(TENSOR_STATIC) || defined(TENSOR_CUDA_IMPLEMENTATION)
TENSOR_API bool tensor_cuda_init(void);
#endif
/* 0 until then. */
TENSOR_API int tensor_cuda_device_count(void);
/* Waits for every stream of the device. For the CPU it does nothing. */
TENSOR_API bool tensor_cuda_synchronize(tensor_device device);
/* Lets float32 products round their factors to TF32, which is faster. Off at first; shared by all threads. */
TENSOR_API bool tensor_cuda_set_allow_tf32(bool allowed);

/* Freed memory is kept for reuse. This waits for the devices, and gives that memory back to the driver. */
TENSOR_API void tensor_cuda_empty_cache(void);
/* The most that is kept: at first, all of a GPU's memory, and 1 GiB of pinned memory, whose device is
 * TENSOR_CPU. A cache that grows past it is emptied. */
TENSOR_API bool tensor_cuda_set_cache_limit(tensor_device device, size_t bytes);

/* Each thread has a current stream on each device: at first, the default stream. Order the use of a tensor on
 * two streams with tensor_cuda_stream_wait_stream. Unlike in PyTorch, releasing it is safe at any time. */
typedef struct tensor_cuda_stream tensor_cuda_stream;

/* As in PyTorch, it is the next of 32 that take turns. It does not wait for the default stream. */
TENSOR_API tensor_cuda_stream *tensor_cuda_stream_new(tensor_device device);
TENSOR_API tensor_cuda_stream *tensor_cuda_default_stream(tensor_device device);
TENSOR_API tensor_cuda_stream *tensor_cuda_current_stream(tensor_device device);
TENSOR_API bool tensor_cuda_set_stream(const tensor_cuda_stream *stream);
/* What is queued on `stream` from now on waits for what has been queued on `other`. The host does not. */
TENSOR_API bool tensor_cuda_stream_wait_stream(const tensor_cuda_stream *stream,
                                               const tensor_cuda_stream *other);
TENSOR_API bool tensor_cuda_stream_synchronize(const tensor_cuda_stream *stream);
/* Its cudaStream_t, for kernels of your own. It stays valid until the program ends. */
TENSOR_API void *tensor_cuda_stream_native(const tensor_cuda_stream *stream);

/* A graph is work on one device that was captured once, and can be queued again and again at little cost.
 * A replay reads and writes the same memory: copy new inputs into the tensors that the capture read. It draws
 * new random numbers, and tensor_optim_step takes the optimizer's next step, with its settings of the moment.
 * Nothing else that the host did is repeated. Memory that was in use stays reserved while the graph lives. */
typedef struct tensor_cuda_graph tensor_cuda_graph;

/* Empties the device's cache. From here on, this thread's work on the device is recorded and not run. A call
 * fails if it must wait for the device (tensor_item), takes or gives a stream, or uses another GPU. */
TENSOR_API bool tensor_cuda_capture_begin(tensor_device device);
/* Always ends the capture. Fails if any call has failed during it. */
TENSOR_API tensor_cuda_graph *tensor_cuda_capture_end(void);
TENSOR_API bool tensor_cuda_is_capturing(void);
/* Queues it on the current stream. Autograd does not notice its writes. */
TENSOR_API bool tensor_cuda_graph_replay(const tensor_cuda_graph *graph);

/* For those who write a backend, as tensor_cuda.cuh is one: see core/host.h in the source. The two structs
 * are private and change between releases, so this fails unless `version` is this release's own. Errors are
 * raised in the name of `caller`. There is room for one backend beside the CPU's. */
struct tensor_backend;
struct tensor_host;
typedef bool tensor_backend_fill_fn(struct tensor_backend *backend, const struct tensor_host *host);
TENSOR_API bool tensor_install_backend(const char *caller, uint64_t version, tensor_backend_fill_fn *fill);

#endif
