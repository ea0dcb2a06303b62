/* Stands in for the CUDA runtime's header, so that a host compiler builds CUDA source for the emulator. */
#ifndef EMULATOR_CUDA_RUNTIME_H
#define EMULATOR_CUDA_RUNTIME_H

#include "cuda_runtime_api.h"
#include "device_functions.h"

#include <type_traits>
#include <utility>

namespace emulator {

struct kernel {
    void (*function)();
    void (*call)(void (*function)(), void **arguments);
    int parameters;
    const size_t *sizes, *alignments;
};

cudaError_t launch(const kernel &kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                   cudaStream_t stream);

/* Queues a library's stand-in for a kernel, which runs on the host with the device's memory open. */
cudaError_t launch_routine(cudaStream_t stream, void (*run)(const void *state), const void *state,
                           size_t bytes);

template <typename Routine> cudaError_t launch_routine(cudaStream_t stream, Routine routine) {
    static_assert(std::is_trivially_copyable<Routine>::value, "arguments travel as bytes");
    auto run = [](const void *state) { (*static_cast<const Routine *>(state))(); };
    return launch_routine(stream, run, &routine, sizeof routine);
}

template <typename... Parameters> struct signature {
    template <size_t... Index>
    static void unpack(void (*function)(), void **arguments, std::index_sequence<Index...> /*unused*/) {
        (void)arguments;
        reinterpret_cast<void (*)(Parameters...)>(function)(*static_cast<Parameters *>(arguments[Index])...);
    }
    static void call(void (*function)(), void **arguments) {
        unpack(function, arguments, std::index_sequence_for<Parameters...>());
    }
};

} // namespace emulator

/* The kernel must come with its type, not as a void pointer: that is how its arguments are known. */
template <typename... Parameters>
cudaError_t cudaLaunchKernel(void (*function)(Parameters...), dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes = 0, cudaStream_t stream = nullptr) {
    static_assert((std::is_trivially_copyable<Parameters>::value && ...), "arguments travel as bytes");
    static const size_t sizes[] = {sizeof(Parameters)..., 0};
    static const size_t alignments[] = {alignof(Parameters)..., 0};
    emulator::kernel kernel = {reinterpret_cast<void (*)()>(function),
                               emulator::signature<Parameters...>::call, sizeof...(Parameters), sizes,
                               alignments};
    return emulator::launch(kernel, grid, block, arguments, shared_bytes, stream);
}

/* Toolkit 12.0 cannot deduce that type from a pointer, so a caller may name it. */
template <typename Function>
cudaError_t cudaLaunchKernel(Function *function, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                             cudaStream_t stream) {
    return cudaLaunchKernel(function, grid, block, arguments, shared_bytes, stream);
}

template <typename T> cudaError_t cudaMalloc(T **block, size_t bytes) {
    return cudaMalloc((void **)block, bytes);
}
template <typename T> cudaError_t cudaMallocHost(T **block, size_t bytes) {
    return cudaMallocHost((void **)block, bytes);
}
template <typename T> cudaError_t cudaHostAlloc(T **block, size_t bytes, unsigned flags) {
    return cudaHostAlloc((void **)block, bytes, flags);
}

#endif
