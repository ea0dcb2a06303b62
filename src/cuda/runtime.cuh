/* What a kernel's launcher may call. A launcher runs with its operands' device current, queues its work on
 * tensor_cuda_launch_stream() and does not wait for it. All that returns false here has raised an error.
 *
 * Of the private functions of tensor.h, those that core/host.h lists can be called by their usual names. */
#ifndef TENSOR_CUDA_RUNTIME_CUH
#define TENSOR_CUDA_RUNTIME_CUH

#include "cuda/host.cuh"

#include <cuda_runtime.h>

static bool tensor_cuda_check(cudaError_t status);
/* This thread's, on the current device. During a capture, the stream that is being captured. */
static cudaStream_t tensor_cuda_launch_stream();
static int tensor_cuda_multiprocessors();

template <typename Type> struct tensor_cuda_exactly { using type = Type; };

/* The arguments are converted to the kernel's parameters, as in a call. An empty grid is no error. */
template <typename... Parameters>
static bool tensor_cuda_launch(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                               typename tensor_cuda_exactly<Parameters>::type... arguments) {
    if (grid.x == 0 || grid.y == 0 || grid.z == 0) return true;
    void *addresses[] = {(void *)&arguments..., nullptr};
    /* Toolkit 12.0 cannot deduce the kernel's type. */
    return tensor_cuda_check(cudaLaunchKernel<void(Parameters...)>(kernel, grid, block, addresses, 0,
                                                                   tensor_cuda_launch_stream()));
}

struct tensor_cuda_block;
/* On the current device, for the current stream alone. NULL when memory runs out. */
static tensor_cuda_block *tensor_cuda_take_block(size_t bytes);
static void *tensor_cuda_block_data(const tensor_cuda_block *block);
/* As soon as the work that uses it is queued. */
static void tensor_cuda_return_block(tensor_cuda_block *block);

/* Uninitialised device memory for one launcher, aligned to 256 bytes:
 *
 *     tensor_cuda_scratch sums(blocks * sizeof(float));
 *     return sums && tensor_cuda_launch(kernel, blocks, threads, sums.as<float>()); */
class tensor_cuda_scratch {
  public:
    explicit tensor_cuda_scratch(size_t bytes) : block(tensor_cuda_take_block(bytes)) {
    }
    ~tensor_cuda_scratch() {
        if (block) tensor_cuda_return_block(block);
    }
    tensor_cuda_scratch(const tensor_cuda_scratch &) = delete;
    tensor_cuda_scratch &operator=(const tensor_cuda_scratch &) = delete;

    explicit operator bool() const {
        return block != nullptr;
    }
    template <typename Element> Element *as() const {
        return static_cast<Element *>(block ? tensor_cuda_block_data(block) : nullptr);
    }

  private:
    tensor_cuda_block *block;
};

/* Waits for the stream, and copies to the host. Raises any fault that is pending. Fails during a capture. */
static bool tensor_cuda_read(void *to, const void *from, size_t bytes);

/* ---- Faults: indices out of range, which only a kernel can see ------------------------------------------
 */

/* One for each device, in its memory. The first thread to claim it fills it in, and sets `is_complete` last.
 */
struct tensor_cuda_fault {
    int is_claimed, is_complete, axis;
    int64_t index, size;
    const char *call; /* in the host's memory */
};

/* A kernel that takes indices takes one of these by value. It reports the fault, skips the element and
 * carries on; the next call that waits for the device raises the error. */
struct tensor_cuda_faults {
    tensor_cuda_fault *record;
    const char *call;

    /* `axis` is as in tensor_axis_index. */
    __device__ void index_out_of_range(int64_t index, int axis, int64_t size) const {
        if (atomicCAS(&record->is_claimed, 0, 1) != 0) return;
        record->index = index;
        record->axis = axis;
        record->size = size;
        record->call = call;
        __threadfence();
        record->is_complete = 1;
    }
};

static tensor_cuda_faults tensor_cuda_watch_faults();

/* ---- Random numbers ------------------------------------------------------------------------------------ */

/* Philox's key, and the first of a run of counters. */
struct tensor_cuda_counters {
    uint64_t seed, offset;
};

/* A random kernel takes one of these by value, and calls get(). A graph's replay claims its counters anew and
 * leaves them in `replayed`, so that no two replays draw the same numbers. */
struct tensor_cuda_claim {
    tensor_cuda_counters counters;
    const tensor_cuda_counters *replayed;

    __device__ tensor_cuda_counters get() const {
        if (!replayed) return counters;
        return {replayed->seed, replayed->offset + counters.offset};
    }
};

/* Advances the state's offset by `count`, under TENSOR_LOCK_RANDOM. */
static bool tensor_cuda_claim_counters(tensor_random_state *state, uint64_t count, tensor_cuda_claim *claim);

#endif
