/* Checks a launch against the limits of sm_75, and runs its blocks one after another. */
#include "machine.h"

/* None starts as zero, since zeroed statics are taken for shared memory. */
uint3 threadIdx = {1, 1, 1}, blockIdx = {1, 1, 1};
dim3 blockDim, gridDim;

namespace emulator {

constexpr size_t argument_limit = 4096;

static bool is_within(dim3 shape, dim3 limit) {
    return shape.x - 1 < limit.x && shape.y - 1 < limit.y && shape.z - 1 < limit.z;
}

/* Blocks, and the threads in them, go forwards and backwards by turns, so that reliance on an order shows. */
static void run_grid(const kernel &kernel, dim3 grid, dim3 block, const std::vector<char> &bytes,
                     const std::vector<size_t> &offsets) {
    alignas(64) static char constants[argument_limit] = {1};
    static void *arguments[argument_limit] = {constants};
    static unsigned turn;
    std::copy(bytes.begin(), bytes.end(), constants);
    for (size_t index = 0; index < offsets.size(); index++)
        arguments[index] = constants + offsets[index];

    const std::function<void()> thread = [&] { kernel.call(kernel.function, arguments); };
    uint64_t blocks = (uint64_t)grid.x * grid.y * grid.z;
    unsigned order = turn++ % 3;
    gridDim = grid;
    blockDim = block;
    for (uint64_t step = 0; step < blocks; step++) {
        uint64_t index = order == 0 ? blocks - 1 - step : step;
        blockIdx = {unsigned(index % grid.x), unsigned(index / grid.x % grid.y),
                    unsigned(index / grid.x / grid.y)};
        run_block(thread, (order + step) % 2);
    }
}

cudaError_t launch(const kernel &kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                   cudaStream_t stream) {
    return call([&] {
        if (!is_within(grid, {0x7fffffff, 65535, 65535}) || !is_within(block, {1024, 1024, 64}) ||
            block.x * block.y * block.z > 1024)
            return cudaErrorInvalidConfiguration;
        if (shared_bytes) fault("dynamic shared memory is not emulated");

        std::vector<char> bytes;
        std::vector<size_t> offsets;
        for (int index = 0; index < kernel.parameters; index++) {
            bytes.resize(bytes.size() + (-bytes.size() & (kernel.alignments[index] - 1)));
            offsets.push_back(bytes.size());
            bytes.insert(bytes.end(), (char *)arguments[index],
                         (char *)arguments[index] + kernel.sizes[index]);
        }
        if (bytes.size() > argument_limit) return cudaErrorInvalidValue;
        return submit_kernel(stream, [=] { run_grid(kernel, grid, block, bytes, offsets); });
    });
}

cudaError_t launch_routine(cudaStream_t stream, void (*run)(const void *state), const void *state,
                           size_t bytes) {
    std::vector<char> kept((const char *)state, (const char *)state + bytes);
    return call([&] { return submit_kernel(stream, [=] { run(kept.data()); }); });
}

} // namespace emulator
