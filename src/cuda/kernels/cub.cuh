/* The device-wide algorithms that come from CUB. Each instance takes seconds to compile, so there are few. */
#ifndef TENSOR_CUDA_KERNELS_CUB_CUH
#define TENSOR_CUDA_KERNELS_CUB_CUH

#include "cuda/kernels/grid.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <utility>

/* `call` takes temporary storage and its size. Without storage, it only sets the size. */
template <typename Call> static bool tensor_cuda_call_cub(Call call) {
    size_t bytes = 0;
    if (!tensor_cuda_check(call(nullptr, bytes))) return false;
    tensor_cuda_scratch storage(bytes);
    return storage && tensor_cuda_check(call(storage.as<void>(), bytes));
}

/* Keys, each with a payload, in scratch memory. `Word` is uint32_t or uint64_t, and holds the count too. */
template <typename Word> class tensor_cuda_pairs {
  public:
    explicit tensor_cuda_pairs(int64_t pairs)
        : count(pairs), memory(tensor_cuda_room(pairs + TENSOR_CUDA_WARP, 4 * sizeof(Word))) {
        if (!memory) return;
        int64_t apart = tensor_divide_up(count, TENSOR_CUDA_WARP) * TENSOR_CUDA_WARP;
        Word *words = memory.as<Word>();
        key_buffers = {words, words + apart};
        payload_buffers = {words + 2 * apart, words + 3 * apart};
    }
    explicit operator bool() const {
        return (bool)memory;
    }
    /* A sort moves them. */
    Word *keys() {
        return key_buffers.Current();
    }
    Word *payloads() {
        return payload_buffers.Current();
    }
    /* Stable, and by the low `bits` of the keys. */
    bool sort(int bits) {
        return bits == 0 || tensor_cuda_call_cub([&](void *storage, size_t &bytes) {
                   return cub::DeviceRadixSort::SortPairs(storage, bytes, key_buffers, payload_buffers,
                                                          (Word)count, 0, bits, tensor_cuda_launch_stream());
               });
    }

  private:
    int64_t count;
    tensor_cuda_scratch memory;
    cub::DoubleBuffer<Word> key_buffers, payload_buffers;
};

/* Replaces each count by the sum of those before it. */
static bool tensor_cuda_count_up(int64_t *counts, int length) {
    return tensor_cuda_call_cub([&](void *storage, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(storage, bytes, counts, counts, length,
                                             tensor_cuda_launch_stream());
    });
}

#endif
