/* The emulated devices and their errors. There are two, unless CUDA_VISIBLE_DEVICES says otherwise. */
#include "machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

namespace emulator {

statistics counts;
thread_local int current_device;
static thread_local cudaError_t last_error;

/* Few, so that a small tensor already needs several rounds of a grid that is sized to fill the device. */
constexpr int multiprocessors = 2;

static int device_count() {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (!visible) return max_devices;
    if (visible[0] != '0' && visible[0] != '1') return 0;
    return visible[1] == ',' ? max_devices : 1;
}

bool is_device(int device) {
    static const int count = device_count();
    return device >= 0 && device < count;
}

cudaError_t call(const std::function<cudaError_t()> &body) {
    std::lock_guard<std::recursive_mutex> lock(lasting<std::recursive_mutex>());
    cudaError_t error = is_device(0) ? body() : cudaErrorNoDevice;
    close_memory();
    if (error != cudaSuccess && error != cudaErrorNotReady) last_error = error;
    return error;
}

statistics counted() {
    std::lock_guard<std::recursive_mutex> lock(lasting<std::recursive_mutex>());
    return counts;
}

void fault(const char *format, ...) { /* NOLINT(cert-dcl50-cpp) */
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    fputs("emulated device: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (now.thread >= 0)
        fprintf(stderr, ", in thread %d of block (%u, %u, %u)", now.thread, blockIdx.x, blockIdx.y,
                blockIdx.z);
    fputs("\n", stderr);
    if (__sanitizer_print_stack_trace) __sanitizer_print_stack_trace();
    abort();
}

} // namespace emulator

using namespace emulator;

#define ERROR_CASE(name, value, text) \
    case name: return text;

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) { EMULATOR_ERRORS(ERROR_CASE) }
    return "unrecognized error code";
}

cudaError_t cudaGetLastError() {
    return std::exchange(last_error, cudaSuccess);
}

cudaError_t cudaGetDeviceCount(int *count) {
    return call([&] {
        for (*count = 0; is_device(*count);)
            ++*count;
        return cudaSuccess;
    });
}

cudaError_t cudaGetDevice(int *device) {
    return call([&] {
        *device = current_device;
        return cudaSuccess;
    });
}

cudaError_t cudaSetDevice(int device) {
    return call([&] {
        if (!is_device(device)) return cudaErrorInvalidDevice;
        current_device = device;
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
    return call([&] {
        if (!is_device(device)) return cudaErrorInvalidDevice;
        switch (attribute) {
        case cudaDevAttrMultiProcessorCount: *value = multiprocessors; break;
        case cudaDevAttrComputeCapabilityMajor: *value = device == oldest_device ? 7 : 9; break;
        }
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceSynchronize() {
    return call([] {
        for (const auto &each : all_streams())
            if (each->capturing && each->device == current_device)
                return spoil(*each->capturing, cudaErrorStreamCaptureUnsupported);
        wait_for_device(current_device);
        return cudaSuccess;
    });
}
