/* The emulator runs correct CUDA, and catches each kind of fault that it claims to. */
#include "../../harness.h"

#include <cub/cub.cuh>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

template <typename... Parameters>
static cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, cudaStream_t stream,
                          typename emulator::same<Parameters>::type... arguments) {
    void *addresses[] = {(void *)&arguments..., nullptr};
    return cudaLaunchKernel(kernel, grid, block, addresses, 0, stream);
}

template <typename T = int> static T *on_device(size_t count) {
    T *block = nullptr;
    cudaMalloc(&block, count * sizeof(T));
    return block;
}

template <typename T> static T fetch(const T *element, cudaStream_t stream = nullptr) {
    T value = T();
    cudaMemcpyAsync(&value, element, sizeof value, cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    return value;
}

static cudaStream_t new_stream() {
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return stream;
}

/* Runs it in a child, which must die with these words in its report. */
static bool dies(void (*program)(), const char *words) {
    FILE *report = tmpfile();
    char text[4096] = "";
    int status = 0;
    if (fork() == 0) {
        dup2(fileno(report), STDERR_FILENO);
        program();
        cudaDeviceSynchronize();
        _exit(0);
    }
    wait(&status);
    rewind(report);
    text[fread(text, 1, sizeof text - 1, report)] = 0;
    fclose(report);
    if (status != 0 && strstr(text, words)) return true;
    printf("expected a death by \"%s\", got status %d and: %s\n", words, status, text);
    return false;
}

/* Looking up symbols would take most of this suite's time. */
extern "C" const char *__asan_default_options() {
    return "symbolize=0";
}

/* ---- Kernels ---- */

static __global__ void store(int *target, int value) {
    target[threadIdx.x] = value;
}

static __global__ void increment(int *target) {
    atomicAdd(target, 1);
}

static __global__ void sum_indices(int *total, bool has_barrier) {
    __shared__ int sums[32];
    unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    int sum = (int)thread;
    for (int delta = 16; delta > 0; delta /= 2)
        sum += __shfl_down_sync(~0U, sum, delta);
    if (thread % 32 == 0) sums[thread / 32] = sum;
    if (has_barrier) __syncthreads();
    if (thread < blockDim.x * blockDim.y / 32) atomicAdd(total, sums[thread]);
}

static __global__ void exchange_in_warp(int *results) {
    int lane = (int)threadIdx.x;
    results[lane] = __shfl_sync(~0U, lane, 3, 8);
    results[32 + lane] = __shfl_up_sync(~0U, lane, 2, 16);
    results[64 + lane] = __shfl_xor_sync(~0U, lane, 5);
    if (lane < 8) results[96] = (int)__ballot_sync(0xff, lane % 2);
}

static __global__ void read_unwritten_shared(int *results) {
    __shared__ int slots[32];
    results[blockIdx.x] = slots[threadIdx.x];
    __syncthreads();
    slots[threadIdx.x] = 0;
}

static __global__ void overrun_shared(int *target) {
    __shared__ int slots[32];
    int *volatile start = slots;
    start[threadIdx.x] = *target;
}

static __global__ void half_meet() {
    if (threadIdx.x % 2) __syncthreads();
}

static __global__ void meet_apart() {
    if (threadIdx.x < 32) __syncthreads();
    if (threadIdx.x >= 32) __syncthreads();
}

static __global__ void half_shuffle() {
    if (threadIdx.x % 2) __syncwarp();
    __syncthreads();
}

static __global__ void store_vector(int *target) {
    *(int4 *)target = make_int4(1, 2, 3, 4);
}

struct bulky {
    char bytes[4097];
};

static __global__ void take_bulk(bulky /*unused*/) {
}

/* ---- Tests ---- */

TEST emulated_blocks_share_memory_and_shuffle() {
    int *total = on_device(1);
    cudaMemset(total, 0, sizeof *total);
    ASSERT_EQ(cudaSuccess, launch(sum_indices, {3, 2}, {64, 16}, nullptr, total, true));
    ASSERT_EQ(6 * 1023 * 1024 / 2, fetch(total));

    int *results = on_device(97);
    launch(exchange_in_warp, 1, 32, nullptr, results);
    for (int lane = 0; lane < 32; lane++) {
        ASSERT_EQ(lane / 8 * 8 + 3, fetch(results + lane));
        ASSERT_EQ(lane % 16 < 2 ? lane : lane - 2, fetch(results + 32 + lane));
        ASSERT_EQ(lane ^ 5, fetch(results + 64 + lane));
    }
    ASSERT_EQ(0xaa, fetch(results + 96));
    PASS();
}

TEST emulated_memory_starts_as_garbage() {
    int *results = on_device(3);
    ASSERT_GT(fetch(results), 1 << 30);
    launch(read_unwritten_shared, 3, 32, nullptr, results);
    ASSERT_GT(fetch(results + 1), 1 << 30);
    PASS();
}

TEST emulated_memory_catches_strays() {
    ASSERT(dies([] { *(volatile int *)on_device(1) = 0; }, "SEGV"));
    ASSERT(dies([] { launch(store, 1, 33, nullptr, on_device(32), 0); }, "use-after-poison"));
    ASSERT(dies([] { launch(overrun_shared, 1, 33, nullptr, on_device(1)); }, "global-buffer-overflow"));
    ASSERT(dies([] { launch(store_vector, 1, 1, nullptr, on_device(8) + 1); }, "misaligned"));
    ASSERT(dies([] { launch(store, 1, 1, nullptr, (int *)malloc(sizeof(int)), 0); }, "the host's memory"));
    auto on_other_device = [] {
        int *target = on_device(1);
        cudaSetDevice(1);
        launch(store, 1, 1, nullptr, target, 0);
    };
    ASSERT(dies(on_other_device, "another device's memory"));
    PASS();
}

TEST emulated_barriers_catch_divergence_and_races() {
    ASSERT(dies([] { launch(half_meet, 1, 64, nullptr); }, "divergent barrier"));
    ASSERT(dies([] { launch(meet_apart, 1, 64, nullptr); }, "divergent barrier"));
    ASSERT(dies([] { launch(half_shuffle, 1, 64, nullptr); }, "divergent barrier"));
    ASSERT(dies([] { launch(sum_indices, 1, 64, nullptr, on_device(1), false); }, "a race on shared memory"));
    PASS();
}

TEST emulated_launches_have_limits() {
    ASSERT_EQ(cudaErrorInvalidConfiguration, launch(half_meet, 0, 1, nullptr));
    ASSERT_EQ(cudaErrorInvalidConfiguration, launch(half_meet, {1, 65536}, 1, nullptr));
    ASSERT_EQ(cudaErrorInvalidConfiguration, launch(half_meet, 1, {33, 32}, nullptr));
    ASSERT_EQ(cudaErrorInvalidValue, launch(take_bulk, 1, 1, nullptr, bulky()));
    cudaStream_t stream = new_stream();
    cudaSetDevice(1);
    ASSERT_EQ(cudaErrorInvalidResourceHandle, launch(half_meet, 1, 1, stream));
    cudaSetDevice(0);
    ASSERT_EQ(cudaErrorInvalidResourceHandle, cudaGetLastError());
    ASSERT_EQ(cudaSuccess, cudaGetLastError());
    PASS();
}

TEST emulated_streams_show_a_missing_wait() {
    cudaStream_t writer = new_stream();
    cudaStream_t reader = new_stream();
    cudaEvent_t written = nullptr;
    int *target = on_device(1);
    cudaEventCreate(&written);
    launch(store, 1, 1, writer, target, 7);
    cudaEventRecord(written, writer);
    ASSERT_NEQ(7, fetch(target, reader));
    ASSERT_NEQ(7, fetch(target));
    ASSERT_EQ(cudaErrorNotReady, cudaEventQuery(written));
    cudaStreamWaitEvent(reader, written);
    ASSERT_EQ(7, fetch(target, reader));
    PASS();
}

TEST emulated_copies_read_pinned_memory_late() {
    int *pinned = nullptr;
    int pageable = 1;
    int *target = on_device(2);
    cudaMallocHost(&pinned, sizeof *pinned);
    *pinned = 1;
    cudaMemcpyAsync(target, pinned, sizeof(int), cudaMemcpyHostToDevice);
    cudaMemcpyAsync(target + 1, &pageable, sizeof(int), cudaMemcpyHostToDevice);
    *pinned = pageable = 2;
    ASSERT_EQ(2, fetch(target));
    ASSERT_EQ(1, fetch(target + 1));
    ASSERT_EQ(cudaErrorInvalidValue, cudaMemcpy(target + 1, target, 2 * sizeof(int), cudaMemcpyDefault));
    PASS();
}

TEST emulated_graphs_replay_and_refuse_unsafe_calls() {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    int *count = on_device(1);
    launch(store, 1, 1, stream, count, 0);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
    launch(increment, 1, 1, stream, count);
    ASSERT_EQ(cudaSuccess, cudaStreamEndCapture(stream, &graph));
    cudaGraphInstantiate(&executable, graph);
    cudaGraphDestroy(graph);
    cudaGraphLaunch(executable, stream);
    cudaGraphLaunch(executable, stream);
    cudaGraphExecDestroy(executable);
    ASSERT_EQ(2, fetch(count, stream));

    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
    ASSERT_EQ(cudaErrorStreamCaptureUnsupported, cudaMalloc(&count, 1));
    ASSERT_EQ(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    ASSERT_EQ(cudaSuccess, cudaMalloc(&count, 1));
    ASSERT_EQ(cudaErrorStreamCaptureUnsupported, cudaStreamSynchronize(stream));
    ASSERT_EQ(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
    ASSERT_EQ(cudaErrorStreamCaptureUnsupported,
              cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed));
    PASS();
}

TEST emulated_memory_runs_out() {
    int *block = nullptr;
    ASSERT_EQ(cudaErrorMemoryAllocation, cudaMalloc(&block, size_t(1) << 40));
    emulator::fail_allocation(1);
    ASSERT_EQ(cudaSuccess, cudaMalloc(&block, 1));
    ASSERT_EQ(cudaErrorMemoryAllocation, cudaMalloc(&block, 1));
    emulator::fail_allocation(-1);
    PASS();
}

TEST emulated_halves_round_to_even() {
    ASSERT_EQ(0x3c00, __half_as_ushort(__float2half(1 + 0x1p-11F)));
    ASSERT_EQ(0x3c02, __half_as_ushort(__float2half(1 + 0x3p-11F)));
    ASSERT_EQ(0x7c00, __half_as_ushort(__float2half(65520)));
    ASSERT_EQ(0x8001, __half_as_ushort(__float2half(-0x1p-24F)));
    ASSERT_EQ(0x3f81, __bfloat16_as_ushort(__double2bfloat16(1 + 0x1p-8 + 0x1p-40)));
    ASSERT_EQ(65504, __half2float(__ushort_as_half(0x7bff)));
    ASSERT_EQ(-INFINITY, __bfloat162float(__ushort_as_bfloat16(0xff80)));
    PASS();
}

TEST emulated_cublas_is_column_major_and_strict() {
    const float numbers[] = {1, 2, 3, 4};
    const float one = 1;
    const float zero = 0;
    auto *a = on_device<float>(4);
    auto *c = on_device<float>(4);
    cublasHandle_t handle = nullptr;
    cudaMemcpy(a, numbers, sizeof numbers, cudaMemcpyHostToDevice);
    cublasCreate(&handle);
    auto multiply = [&](int leading, cudaDataType result) {
        return cublasGemmEx_64(handle, CUBLAS_OP_T, CUBLAS_OP_N, 2, 2, 2, &one, a, CUDA_R_32F, leading, a,
                               CUDA_R_32F, 2, &zero, c, result, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    };
    ASSERT_EQ(CUBLAS_STATUS_INVALID_VALUE, multiply(1, CUDA_R_32F));
    ASSERT_EQ(CUBLAS_STATUS_NOT_SUPPORTED, multiply(2, CUDA_R_16F));
    ASSERT_EQ(CUBLAS_STATUS_SUCCESS, multiply(2, CUDA_R_32F));
    ASSERT_EQ(1 * 3 + 2 * 4, fetch(c + 1));
    cublasDestroy(handle);
    PASS();
}

TEST emulated_cub_needs_its_storage() {
    const unsigned numbers[] = {0x12, 0x21, 0x02};
    auto *keys = on_device<unsigned>(9);
    size_t bytes = 0;
    cudaMemcpy(keys, numbers, sizeof numbers, cudaMemcpyHostToDevice);
    auto sort = [&](void *storage, size_t &size) {
        return cub::DeviceRadixSort::SortPairs(storage, size, keys, keys + 3, keys, keys + 6, 3, 0, 4);
    };
    ASSERT_EQ(cudaSuccess, sort(nullptr, bytes));
    size_t too_few = bytes - 1;
    ASSERT_EQ(cudaErrorInvalidValue, sort(on_device<char>(too_few), too_few));
    ASSERT_EQ(cudaSuccess, sort(on_device<char>(bytes), bytes));
    ASSERT_EQ(0x21, fetch(keys + 6));
    ASSERT_EQ(0x12, fetch(keys + 7));
    PASS();
}

SUITE(emulation) {
    RUN_TEST(emulated_blocks_share_memory_and_shuffle);
    RUN_TEST(emulated_memory_starts_as_garbage);
    RUN_TEST(emulated_memory_catches_strays);
    RUN_TEST(emulated_barriers_catch_divergence_and_races);
    RUN_TEST(emulated_launches_have_limits);
    RUN_TEST(emulated_streams_show_a_missing_wait);
    RUN_TEST(emulated_copies_read_pinned_memory_late);
    RUN_TEST(emulated_graphs_replay_and_refuse_unsafe_calls);
    RUN_TEST(emulated_memory_runs_out);
    RUN_TEST(emulated_halves_round_to_even);
    RUN_TEST(emulated_cublas_is_column_major_and_strict);
    RUN_TEST(emulated_cub_needs_its_storage);
}

GREATEST_MAIN_DEFS();

int main(int argc, char **argv) {
    GREATEST_MAIN_BEGIN();
    RUN_SUITE(emulation);
    GREATEST_MAIN_END();
}
