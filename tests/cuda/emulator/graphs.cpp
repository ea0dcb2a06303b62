/* Stream capture and graphs. A graph replays its work in the order in which it was captured. */
#include "machine.h"

using namespace emulator;

struct CUgraph_st {
    std::vector<work> nodes;
};

struct CUgraphExec_st {
    std::shared_ptr<const std::vector<work>> nodes; /* shared with the launches under way */
};

cudaError_t emulator::spoil(capture &spoilt, cudaError_t error) {
    spoilt.is_spoilt = true;
    return error;
}

cudaError_t emulator::check_unsafe_call() {
    for (const auto &each : all_streams()) {
        capture *under_way = each->capturing.get();
        if (!under_way || under_way->mode == cudaStreamCaptureModeRelaxed) continue;
        if (under_way->mode == cudaStreamCaptureModeGlobal || under_way->thread == std::this_thread::get_id())
            return spoil(*under_way, cudaErrorStreamCaptureUnsupported);
    }
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    return call([&] {
        auto in = stream_of(stream);
        if (!in) return cudaErrorInvalidResourceHandle;
        if (in->is_legacy) return cudaErrorStreamCaptureUnsupported;
        if (in->capturing) return cudaErrorIllegalState;
        in->capturing =
            std::make_shared<capture>(capture{in.get(), mode, std::this_thread::get_id(), false, {}});
        return cudaSuccess;
    });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    return call([&] {
        auto in = stream_of(stream);
        *graph = nullptr;
        if (!in) return cudaErrorInvalidResourceHandle;
        auto ended = in->capturing;
        if (!ended) return cudaErrorIllegalState;
        if (ended->origin != in.get()) return spoil(*ended, cudaErrorStreamCaptureUnmatched);
        if (ended->mode != cudaStreamCaptureModeRelaxed && ended->thread != std::this_thread::get_id())
            return cudaErrorStreamCaptureWrongThread;
        bool is_unjoined = false;
        for (const auto &each : all_streams()) {
            if (each->capturing != ended) continue;
            is_unjoined |= each != in && each->is_unjoined;
            each->capturing = nullptr;
            each->is_unjoined = false;
        }
        ended->origin = nullptr;
        if (ended->is_spoilt) return cudaErrorStreamCaptureInvalidated;
        if (is_unjoined) return cudaErrorStreamCaptureUnjoined;
        *graph = new CUgraph_st{std::move(ended->nodes)};
        return cudaSuccess;
    });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return call([&] {
        if (!graph) return cudaErrorInvalidValue;
        delete graph;
        return cudaSuccess;
    });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
    return call([&] {
        if (!graph) return cudaErrorInvalidValue;
        *executable = new CUgraphExec_st{std::make_shared<std::vector<work>>(graph->nodes)};
        return cudaSuccess;
    });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    return call([&] {
        auto in = stream_of(stream);
        if (!executable) return cudaErrorInvalidValue;
        if (in && in->capturing) return spoil(*in->capturing, cudaErrorStreamCaptureUnsupported);
        counts.launches++;
        return submit(stream, [nodes = executable->nodes] {
            for (const work &node : *nodes) {
                opened memory(node.device);
                node.run();
            }
        });
    });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    return call([&] {
        if (!executable) return cudaErrorInvalidValue;
        delete executable;
        return cudaSuccess;
    });
}
