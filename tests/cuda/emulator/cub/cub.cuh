/* Stands in for CUB's device-wide radix sort and prefix sum. As there, a call without temporary storage only
 * says how much it needs, and too little is an error. */
#ifndef EMULATOR_CUB_CUH
#define EMULATOR_CUB_CUH

#include "../cuda_runtime.h"

namespace emulator {

/* Sorts the pairs from `first` to `last` by those bits of their unsigned keys. It is stable. */
struct sort_task {
    const void *keys, *values;
    void *sorted_keys, *sorted_values;
    size_t key_bytes, value_bytes;
    int begin_bit, end_bit;
};
void sort_range(const sort_task &task, int64_t first, int64_t last);

template <typename Key, typename Value>
sort_task sort_of(const Key *keys, Key *sorted_keys, const Value *values, Value *sorted_values, int begin_bit,
                  int end_bit) {
    static_assert(std::is_unsigned<Key>::value, "only unsigned keys are emulated");
    return {keys, values, sorted_keys, sorted_values, sizeof(Key), sizeof(Value), begin_bit, end_bit};
}

template <typename T> void require_items(T *items, int64_t count) {
    require_device_bytes(items, (size_t)count * sizeof(T), "an array given to CUB");
}
template <typename Iterator> void require_items(const Iterator & /*unused*/, int64_t /*unused*/) {
}

template <typename Routine>
cudaError_t with_storage(void *storage, size_t &bytes, int64_t count, cudaStream_t stream, Routine routine) {
    size_t needed = 767 + (size_t)count / 8;
    if (!storage) {
        bytes = needed;
        return cudaSuccess;
    }
    if (bytes < needed) return cudaErrorInvalidValue;
    return launch_routine(stream, [=] {
        require_device_bytes(storage, needed, "CUB's temporary storage");
        memset(storage, 0x7b, needed);
        routine();
    });
}

} // namespace emulator

namespace cub {

template <typename T> struct DoubleBuffer {
    T *d_buffers[2] = {};
    int selector = 0;

    DoubleBuffer() = default;
    DoubleBuffer(T *current, T *alternate) : d_buffers{current, alternate} {
    }
    T *Current() {
        return d_buffers[selector];
    }
    T *Alternate() {
        return d_buffers[selector ^ 1];
    }
};

struct DeviceRadixSort {
    /* The result may be in either buffer, and the other may hold anything. */
    template <typename Key, typename Value, typename Count>
    static cudaError_t SortPairs(void *storage, size_t &bytes, DoubleBuffer<Key> &keys,
                                 DoubleBuffer<Value> &values, Count count, int begin_bit = 0,
                                 int end_bit = 8 * sizeof(Key), cudaStream_t stream = nullptr) {
        Key *old_keys = keys.Current();
        Value *old_values = values.Current();
        auto task =
            emulator::sort_of(old_keys, keys.Alternate(), old_values, values.Alternate(), begin_bit, end_bit);
        keys.selector ^= storage != nullptr;
        values.selector ^= storage != nullptr;
        return emulator::with_storage(storage, bytes, count, stream, [=] {
            emulator::sort_range(task, 0, count);
            memset(old_keys, 0x7b, count * sizeof(Key));
            memset(old_values, 0x7b, count * sizeof(Value));
        });
    }

    template <typename Key, typename Value, typename Count>
    static cudaError_t SortPairs(void *storage, size_t &bytes, const Key *keys, Key *sorted_keys,
                                 const Value *values, Value *sorted_values, Count count, int begin_bit = 0,
                                 int end_bit = 8 * sizeof(Key), cudaStream_t stream = nullptr) {
        auto task = emulator::sort_of(keys, sorted_keys, values, sorted_values, begin_bit, end_bit);
        return emulator::with_storage(storage, bytes, count, stream,
                                      [=] { emulator::sort_range(task, 0, count); });
    }
};

/* The totals have the type of the input's elements, whatever the output's. */
struct DeviceScan {
    template <typename Input, typename Output, typename Count>
    static cudaError_t ExclusiveSum(void *storage, size_t &bytes, Input input, Output output, Count count,
                                    cudaStream_t stream = nullptr) {
        return emulator::with_storage(storage, bytes, count, stream, [=] {
            emulator::require_items(input, count);
            emulator::require_items(output, count);
            std::decay_t<decltype(input[0])> total = {};
            for (Count index = 0; index < count; index++)
                output[index] = std::exchange(total, total + input[index]);
        });
    }
};

} // namespace cub

#endif
