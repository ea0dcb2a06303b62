/* What the emulator's parts share. One lock guards everything, and work runs on whichever thread waits. */
#ifndef EMULATOR_MACHINE_H
#define EMULATOR_MACHINE_H

#include "cuda_runtime.h"

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

/* Weak, so that the emulator also links into a program without AddressSanitizer. */
extern "C" {
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom,
                                                          size_t bytes);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom,
                                                           size_t *bytes);
__attribute__((weak)) void __sanitizer_print_stack_trace();
}

namespace emulator {

/* ---- devices.cpp ---- */

constexpr int max_devices = 2;
/* It has compute capability 7.5, and the other has 9.0. */
constexpr int oldest_device = 1;
constexpr size_t device_bytes = size_t(1) << 30;
/* In every byte, it is a large float, an index out of range, and a bool that is neither true nor false. */
constexpr char garbage = 0x7b;
extern statistics counts;
extern thread_local int current_device;

/* State that is never destroyed, since the program's own destructors may still call in. */
template <typename T> T &lasting() {
    static T *state = new T();
    return *state;
}

/* Runs a call of the runtime under the lock, if there is a device, and remembers its error. */
cudaError_t call(const std::function<cudaError_t()> &body);
bool is_device(int device);

/* ---- memory.cpp ---- */

struct place {
    cudaMemoryType type;
    int device;
    bool fits; /* the bytes end inside the allocation */
};
place locate(const void *data, size_t bytes);
/* A quick test for each access by a kernel: in the running device's memory, or pinned. */
bool is_reachable(const void *data);

/* While one of these lives, the device's memory can be touched. */
class opened {
  public:
    explicit opened(int device);
    ~opened();
    opened(const opened &) = delete;

  private:
    int before;
};
/* Takes back access to every device's memory. */
void close_memory();

/* ---- streams.cpp, graphs.cpp ---- */

struct stream;

/* The point in a stream at which `position` pieces of work are done. */
struct mark {
    std::shared_ptr<stream> in;
    uint64_t position = 0;
};

struct work {
    int device;
    std::function<void()> run;
    std::vector<mark> after;
};

struct capture {
    stream *origin;
    cudaStreamCaptureMode mode;
    std::thread::id thread;
    bool is_spoilt = false;
    std::vector<work> nodes;
};

struct stream {
    int device = 0;
    bool is_legacy = false, is_blocking = true;
    std::deque<work> pending;
    uint64_t done = 0;
    std::shared_ptr<capture> capturing;
    bool is_unjoined = false; /* it has captured work that no event covers */
    int polls = 0;
};

/* Null for a handle that is not a live stream. */
std::shared_ptr<stream> stream_of(cudaStream_t handle);
const std::vector<std::shared_ptr<stream>> &all_streams();
/* Queues the work, or captures it. */
cudaError_t submit(cudaStream_t handle, std::function<void()> run, std::vector<mark> after = {});
/* The same for a kernel, which needs a stream of the current device. */
cudaError_t submit_kernel(cudaStream_t handle, std::function<void()> run);
mark end_of(const std::shared_ptr<stream> &in);
/* Runs what the mark needs, and nothing else. */
void wait_for(const mark &target);
void wait_for_device(int device);
/* Is cudaErrorNotReady a few times, and then lets the work finish. */
cudaError_t poll(const mark &target);

cudaError_t spoil(capture &spoilt, cudaError_t error);
/* For a call that may synchronise: an error if a capture's mode forbids it. */
cudaError_t check_unsafe_call();

/* ---- threads.cpp, accesses.cpp ---- */

void run_block(const std::function<void()> &thread, bool backwards);
void scramble_shared_memory();
bool is_kernel_stack(const void *address);

/* Who is running, and how many barriers it has passed. Block-wide barriers are counted over all blocks. */
struct moment {
    int thread; /* -1 outside kernels */
    uint32_t block, block_barriers, warp_barriers;
};
extern moment now;

} // namespace emulator

#endif
