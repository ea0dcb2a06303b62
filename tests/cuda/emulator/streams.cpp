/* Streams. Work runs only when the host waits for it, or for work that depends on it, so a missing wait gives
 * a wrong answer every time. */
#include "machine.h"

#include <algorithm>

namespace emulator {

/* A card's queue is finite too: a launch past its end waits for the oldest. */
constexpr size_t queue_length = 1024;
constexpr int polls_before_ready = 3;

struct streams {
    std::vector<std::shared_ptr<stream>> all; /* the legacy streams first; destroyed ones stay until idle */
    std::vector<stream *> live;

    streams() {
        for (int device = 0; device < max_devices; device++)
            add(device, true)->is_legacy = true;
    }
    stream *add(int device, bool is_blocking) {
        all.push_back(std::make_shared<stream>());
        all.back()->device = device;
        all.back()->is_blocking = is_blocking;
        live.push_back(all.back().get());
        return live.back();
    }
};

const std::vector<std::shared_ptr<stream>> &all_streams() {
    return lasting<streams>().all;
}

std::shared_ptr<stream> stream_of(cudaStream_t handle) {
    streams &known = lasting<streams>();
    if (!handle || handle == cudaStreamLegacy) return known.all[current_device];
    auto *wanted = (stream *)handle;
    if (std::find(known.live.begin(), known.live.end(), wanted) == known.live.end()) return nullptr;
    return *std::find_if(known.all.begin(), known.all.end(),
                         [&](auto &each) { return each.get() == wanted; });
}

mark end_of(const std::shared_ptr<stream> &in) {
    return {in, in->done + in->pending.size()};
}

static void run_until(const mark &target) {
    while (target.in && target.in->done < target.position) {
        for (const mark &earlier : target.in->pending.front().after)
            run_until(earlier);
        work next = std::move(target.in->pending.front());
        target.in->pending.pop_front();
        target.in->done++;
        if (!next.run) continue;
        opened memory(next.device);
        next.run();
    }
}

void wait_for(const mark &target) {
    counts.synchronizations++;
    run_until(target);
}

/* The newest stream goes first, which is the order least likely to be right by luck. */
void wait_for_device(int device) {
    streams &known = lasting<streams>();
    counts.synchronizations++;
    for (size_t index = known.all.size(); index-- > 0;) {
        if (known.all[index]->device != device) continue;
        run_until(end_of(known.all[index]));
        if (std::find(known.live.begin(), known.live.end(), known.all[index].get()) == known.live.end())
            known.all.erase(known.all.begin() + (ptrdiff_t)index);
    }
}

cudaError_t poll(const mark &target) {
    if (!target.in || target.in->done >= target.position) return cudaSuccess;
    if (++target.in->polls <= polls_before_ready) return cudaErrorNotReady;
    target.in->polls = 0;
    run_until(target);
    return cudaSuccess;
}

cudaError_t submit(cudaStream_t handle, std::function<void()> run, std::vector<mark> after) {
    auto in = stream_of(handle);
    if (!in) return cudaErrorInvalidResourceHandle;
    if (in->capturing) {
        if (in->capturing->is_spoilt) return cudaErrorStreamCaptureInvalidated;
        in->capturing->nodes.push_back({in->device, std::move(run), {}});
        in->is_unjoined = true;
        return cudaSuccess;
    }
    /* A device's legacy stream and its blocking streams wait for each other. */
    for (const auto &other : all_streams()) {
        if (other->device != in->device || other->is_legacy == in->is_legacy) continue;
        if (!other->is_blocking || !in->is_blocking) continue;
        if (other->capturing) return spoil(*other->capturing, cudaErrorStreamCaptureImplicit);
        if (!other->pending.empty()) after.push_back(end_of(other));
    }
    in->pending.push_back({in->device, std::move(run), std::move(after)});
    if (in->pending.size() > queue_length) run_until({in, in->done + queue_length / 2});
    return cudaSuccess;
}

cudaError_t submit_kernel(cudaStream_t handle, std::function<void()> run) {
    auto in = stream_of(handle);
    if (!in || in->device != current_device) return cudaErrorInvalidResourceHandle;
    counts.launches++;
    return submit(handle, std::move(run));
}

/* What a stream's own synchronisation and query share. */
static cudaError_t observe(cudaStream_t handle, bool waits) {
    auto in = stream_of(handle);
    if (!in) return cudaErrorInvalidResourceHandle;
    if (in->capturing) return spoil(*in->capturing, cudaErrorStreamCaptureUnsupported);
    if (cudaError_t error = check_unsafe_call()) return error;
    if (!waits) return poll(end_of(in));
    if (cudaError_t error = submit(handle, nullptr)) return error;
    wait_for(end_of(in));
    return cudaSuccess;
}

} // namespace emulator

using namespace emulator;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    return call([&] {
        if (flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
        *stream = (cudaStream_t)lasting<streams>().add(current_device, flags == cudaStreamDefault);
        return cudaSuccess;
    });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return call([&] {
        auto in = stream_of(stream);
        if (!in || in->is_legacy) return cudaErrorInvalidResourceHandle;
        auto &live = lasting<streams>().live;
        live.erase(std::find(live.begin(), live.end(), in.get()));
        return cudaSuccess;
    });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return call([&] { return observe(stream, true); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    return call([&] { return observe(stream, false); });
}
