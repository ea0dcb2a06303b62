/* Events: marks in a stream, or in a capture. */
#include "machine.h"

#include <set>

using namespace emulator;

struct CUevent_st {
    int device = current_device;
    mark recorded;
    std::shared_ptr<capture> captured; /* if it was last recorded in one */
};

static std::set<cudaEvent_t> &live_events() {
    return lasting<std::set<cudaEvent_t>>();
}

static cudaError_t check_observable(cudaEvent_t event) {
    if (!live_events().count(event)) return cudaErrorInvalidResourceHandle;
    return event->captured ? spoil(*event->captured, cudaErrorCapturedEvent) : check_unsafe_call();
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned /*flags*/) {
    return call([&] {
        *event = new CUevent_st();
        live_events().insert(*event);
        return cudaSuccess;
    });
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return call([&] {
        if (!live_events().erase(event)) return cudaErrorInvalidResourceHandle;
        delete event;
        return cudaSuccess;
    });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return call([&] {
        auto in = stream_of(stream);
        if (!in || !live_events().count(event) || event->device != in->device)
            return cudaErrorInvalidResourceHandle;
        event->captured = in->capturing;
        if (in->capturing) {
            in->is_unjoined = false;
            return in->capturing->is_spoilt ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
        }
        cudaError_t error = submit(stream, nullptr);
        event->recorded = end_of(in);
        return error;
    });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return call([&] {
        auto in = stream_of(stream);
        if (!in || !live_events().count(event)) return cudaErrorInvalidResourceHandle;
        if (flags) return cudaErrorInvalidValue;
        if (!event->captured && !event->recorded.in) return cudaSuccess;
        if (in->capturing)
            return in->capturing == event->captured ? cudaSuccess
                                                    : spoil(*in->capturing, cudaErrorStreamCaptureIsolation);
        if (!event->captured) return submit(stream, nullptr, {event->recorded});
        /* The stream joins the event's capture, if that is still going on. */
        if (!event->captured->origin) return cudaErrorInvalidValue;
        if (in->is_legacy) return spoil(*event->captured, cudaErrorStreamCaptureImplicit);
        in->capturing = event->captured;
        return cudaSuccess;
    });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return call([&] {
        if (cudaError_t error = check_observable(event)) return error;
        return poll(event->recorded);
    });
}
