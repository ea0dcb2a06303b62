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

#define ERROR_ROW(name, value, text) {name, #name, text},

struct error_row {
    cudaError_t error;
    const char *name, *text;
};

static error_row row_of(cudaError_t error) {
    static const error_row rows[] = {EMULATOR_ERRORS(ERROR_ROW)};
    for (const error_row &row : rows)
        if (row.error == error) return row;
    return {error, "unrecognized error code", "unrecognized error code"};
}

const char *cudaGetErrorName(cudaError_t error) {
    return row_of(error).name;
}

const char *cudaGetErrorString(cudaError_t error) {
    return row_of(error).text;
}

cudaError_t cudaGetLastError() {
    return std::exchange(last_error, cudaSuccess);
}

cudaError_t cudaPeekAtLastError() {
    return last_error;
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

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    return call([&] {
        if (!is_device(device)) return cudaErrorInvalidDevice;
        *properties = {"emulated device", device_bytes, 9, 0, multiprocessors, 2048};
        if (device == oldest_device)
            *properties = {"emulated device", device_bytes, 7, 5, multiprocessors, 1024};
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
    cudaDeviceProp properties;
    if (cudaError_t error = cudaGetDeviceProperties(&properties, device)) return error;
    switch (attribute) {
    case cudaDevAttrMultiProcessorCount: *value = properties.multiProcessorCount; break;
    case cudaDevAttrMaxThreadsPerMultiProcessor: *value = properties.maxThreadsPerMultiProcessor; break;
    case cudaDevAttrComputeCapabilityMajor: *value = properties.major; break;
    case cudaDevAttrComputeCapabilityMinor: *value = properties.minor; break;
    }
    return cudaSuccess;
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
