/* Runs the threads of one block. A fiber takes thread after thread until one has to wait, and only then does
 * the next fiber start, so a kernel that never synchronises costs a plain loop. */
#include "machine.h"

#include <sys/mman.h>
#include <ucontext.h>

namespace emulator {

constexpr int max_threads = 1024;
constexpr size_t stack_bytes = size_t(256) << 10;
constexpr uint64_t garbage_word = UINT64_MAX / 255 * garbage;

struct fiber {
    void *registers[5]; /* as __builtin_setjmp keeps them; swapcontext would make a system call each time */
    const void *stack;
    size_t bytes;
    bool has_begun;
    int thread;
};

struct lane_state {
    fiber *waiter;
    unsigned mask;
    int source;
    uint64_t value;
    exchange result;
};

struct warp_state {
    unsigned alive, waiting; /* lanes that have not returned, and those of them that are in meet_warp */
    uint32_t barriers;
    lane_state lanes[warpSize];
};

struct block_state {
    const std::function<void()> *body;
    bool backwards;
    int threads, begun, ended;
    int barrier_line;
    std::vector<fiber *> ready, at_barrier, idle;
    warp_state warps[max_threads / warpSize];
};

moment now = {-1, 0, 0, 0};
static block_state &block = lasting<block_state>();
static fiber host, fibers[max_threads];
static fiber *running = &host;
static int fibers_made;
static char *stacks;

bool is_kernel_stack(const void *address) {
    return (uintptr_t)address - (uintptr_t)running->stack < stack_bytes;
}

int lane() {
    return now.thread % warpSize;
}

static void become(int thread) {
    auto index = (unsigned)thread;
    running->thread = now.thread = thread;
    now.warp_barriers = block.warps[thread / warpSize].barriers;
    threadIdx = {index % blockDim.x, index / blockDim.x % blockDim.y, index / blockDim.x / blockDim.y};
}

/* ---- Fibers ---- */

static void work_through_threads();
static bool is_leaving_host;

static void arrive(void *fake_stack) {
    if (!__sanitizer_finish_switch_fiber) return;
    __sanitizer_finish_switch_fiber(fake_stack, is_leaving_host ? &host.stack : nullptr,
                                    is_leaving_host ? &host.bytes : nullptr);
}

[[noreturn]] __attribute__((noinline)) static void jump_to(fiber *target) {
    if (std::exchange(target->has_begun, true)) __builtin_longjmp(target->registers, 1);
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = const_cast<void *>(target->stack);
    context.uc_stack.ss_size = target->bytes;
    makecontext(&context, work_through_threads, 0);
    setcontext(&context);
    fault("cannot start a fiber");
}

__attribute__((noinline)) static void switch_to(fiber *target) {
    void *fake_stack = nullptr;
    if (target == running) return;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&fake_stack, target->stack, target->bytes);
    is_leaving_host = running == &host;
    if (!__builtin_setjmp(running->registers)) jump_to(running = target);
    arrive(fake_stack);
}

static fiber *take_last(std::vector<fiber *> &from) {
    fiber *last = from.back();
    from.pop_back();
    return last;
}

static fiber *idle_fiber() {
    if (!block.idle.empty()) return take_last(block.idle);
    if (!stacks)
        stacks = (char *)mmap(nullptr, max_threads * stack_bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stacks == MAP_FAILED) fault("cannot reserve its stacks");
    fiber *made = &fibers[fibers_made];
    made->stack = stacks + stack_bytes * fibers_made++;
    made->bytes = stack_bytes;
    return made;
}

/* A thread that can go on does so before a new one begins, so warps get as far apart as they may. */
static fiber *next_fiber() {
    if (!block.ready.empty()) return take_last(block.ready);
    if (block.begun < block.threads) return idle_fiber();
    if (block.ended < block.threads)
        fault(
            "divergent barrier: %zu of %d threads wait in __syncthreads, %d have returned, and the rest wait "
            "for their warps",
            block.at_barrier.size(), block.threads, block.ended);
    return &host;
}

static void wait_until_ready() {
    switch_to(next_fiber());
    become(running->thread);
}

/* ---- Barriers ---- */

void meet_block(int line) {
    if (!block.at_barrier.empty() && line != block.barrier_line)
        fault("divergent barrier: threads wait in __syncthreads on lines %d and %d", block.barrier_line,
              line);
    block.barrier_line = line;
    block.at_barrier.push_back(running);
    if ((int)block.at_barrier.size() == block.threads) {
        block.ready.swap(block.at_barrier);
        now.block_barriers++;
    }
    wait_until_ready();
}

/* Lets the lanes of the mask go if all that are alive have come with that same mask. */
static void release_lanes(warp_state &warp, unsigned mask) {
    unsigned lanes = mask & warp.alive;
    unsigned ballot = 0;
    if (lanes & ~warp.waiting) return;
    for (int each = 0; each < warpSize; each++) {
        if (!(lanes >> each & 1)) continue;
        if (warp.lanes[each].mask != mask) return;
        ballot |= unsigned(warp.lanes[each].value != 0) << each;
    }
    for (int each = 0; each < warpSize; each++) {
        if (!(lanes >> each & 1)) continue;
        lane_state &own = warp.lanes[each];
        own.result = {lanes >> own.source & 1 ? warp.lanes[own.source].value : garbage_word, ballot};
        block.ready.push_back(own.waiter);
    }
    warp.waiting &= ~lanes;
    warp.barriers++;
}

exchange meet_warp(unsigned mask, uint64_t value, int source) {
    warp_state &warp = block.warps[now.thread / warpSize];
    lane_state &own = warp.lanes[lane()];
    if (!(mask >> lane() & 1)) fault("lane %d is missing from its own mask, 0x%x", lane(), mask);
    own = {running, mask, source, value, {}};
    warp.waiting |= 1U << lane();
    release_lanes(warp, mask);
    wait_until_ready();
    return own.result;
}

/* ---- Threads ---- */

static void end_thread() {
    warp_state &warp = block.warps[now.thread / warpSize];
    warp.alive &= ~(1U << lane());
    block.ended++;
    for (int each = 0; each < warpSize && warp.waiting; each++)
        if (warp.waiting >> each & 1) release_lanes(warp, warp.lanes[each].mask);
}

static void work_through_threads() {
    arrive(nullptr);
    for (;;) {
        while (block.begun < block.threads) {
            int step = block.begun++;
            become(block.backwards ? block.threads - 1 - step : step);
            (*block.body)();
            end_thread();
        }
        block.idle.push_back(running);
        switch_to(next_fiber());
    }
}

void run_block(const std::function<void()> &thread, bool backwards) {
    block.body = &thread;
    block.backwards = backwards;
    block.threads = int(blockDim.x * blockDim.y * blockDim.z);
    block.begun = block.ended = 0;
    for (int first = 0; first < block.threads; first += warpSize)
        block.warps[first / warpSize].alive = ~0U >> max(first + warpSize - block.threads, 0);
    now.block++;
    host.has_begun = true;
    switch_to(idle_fiber());
    now.thread = -1;
    scramble_shared_memory();
}

} // namespace emulator
