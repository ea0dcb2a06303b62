/* The sort behind the stand-ins for CUB's. */
#include "cub/cub.cuh"

#include <algorithm>
#include <vector>

namespace emulator {

static void require_apart(const void *input, const void *output, int64_t first, int64_t last,
                          size_t item_bytes) {
    size_t bytes = (size_t)(last - first) * item_bytes;
    require_device_bytes((const char *)input + first * item_bytes, bytes, "the input of CUB's sort");
    require_device_bytes((const char *)output + first * item_bytes, bytes, "the output of CUB's sort");
    if ((size_t)llabs((const char *)input - (const char *)output) < bytes) fault("CUB cannot sort in place");
}

void sort_range(const sort_task &task, int64_t first, int64_t last) {
    if (task.begin_bit < 0 || task.end_bit <= task.begin_bit || (size_t)task.end_bit > 8 * task.key_bytes)
        fault("CUB cannot sort by bits %d to %d", task.begin_bit, task.end_bit);
    if (last <= first) return;
    require_apart(task.keys, task.sorted_keys, first, last, task.key_bytes);
    require_apart(task.values, task.sorted_values, first, last, task.value_bytes);

    std::vector<std::pair<uint64_t, int64_t>> order;
    for (int64_t index = first; index < last; index++) {
        uint64_t key = 0;
        memcpy(&key, (const char *)task.keys + index * task.key_bytes, task.key_bytes);
        order.emplace_back((key & UINT64_MAX >> (64 - task.end_bit)) >> task.begin_bit, index);
    }
    std::sort(order.begin(), order.end());
    for (int64_t index = first; index < last; index++) {
        int64_t source = order[index - first].second;
        memcpy((char *)task.sorted_keys + index * task.key_bytes,
               (const char *)task.keys + source * task.key_bytes, task.key_bytes);
        memcpy((char *)task.sorted_values + index * task.value_bytes,
               (const char *)task.values + source * task.value_bytes, task.value_bytes);
    }
}

} // namespace emulator
