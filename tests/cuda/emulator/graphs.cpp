/* Stream capture and graphs. A graph replays its work in the order in which it was captured. */
#include "machine.h"

#include <algorithm>

using namespace emulator;

struct CUgraph_st {
    std::vector<work> nodes;
};

struct CUgraphExec_st {
    std::shared_ptr<const std::vector<work>> nodes; /* launches under way keep those that they began with */
};

static thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

cudaError_t emulator::spoil(capture &spoilt, cudaError_t error) {
    spoilt.is_spoilt = true;
    return error;
}

cudaError_t emulator::check_unsafe_call() {
    if (thread_mode == cudaStreamCaptureModeRelaxed) return cudaSuccess;
    for (const auto &each : all_streams()) {
        capture *under_way = each->capturing.get();
        if (!under_way || under_way->mode == cudaStreamCaptureModeRelaxed) continue;
        bool are_global =
            under_way->mode == cudaStreamCaptureModeGlobal && thread_mode == cudaStreamCaptureModeGlobal;
        if (are_global || under_way->thread == std::this_thread::get_id())
            return spoil(*under_way, cudaErrorStreamCaptureUnsupported);
    }
    return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode) {
    std::swap(*mode, thread_mode);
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

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status) {
    return call([&] {
        auto in = stream_of(stream);
        if (!in) return cudaErrorInvalidResourceHandle;
        *status = cudaStreamCaptureStatusNone;
        if (in->capturing)
            *status =
                in->capturing->is_spoilt ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
        return cudaSuccess;
    });
}

/* Only counts. */
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
    return call([&] {
        if (!graph || nodes) return cudaErrorInvalidValue;
        *count = graph->nodes.size();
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

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo *info) {
    return call([&] {
        if (!executable || !graph || !info) return cudaErrorInvalidValue;
        auto are_alike = [](const work &a, const work &b) {
            return a.kind == b.kind && a.device == b.device;
        };
        info->result = cudaGraphExecUpdateErrorTopologyChanged;
        if (!std::equal(graph->nodes.begin(), graph->nodes.end(), executable->nodes->begin(),
                        executable->nodes->end(), are_alike))
            return cudaErrorGraphExecUpdateFailure;
        info->result = cudaGraphExecUpdateSuccess;
        executable->nodes = std::make_shared<std::vector<work>>(graph->nodes);
        return cudaSuccess;
    });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    return call([&] {
        auto in = stream_of(stream);
        if (!executable) return cudaErrorInvalidValue;
        if (in && in->capturing) return spoil(*in->capturing, cudaErrorStreamCaptureUnsupported);
        counts.launches++;
        return submit(stream, work_kind::kernel, [nodes = executable->nodes] {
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
