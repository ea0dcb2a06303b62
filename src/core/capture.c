/* CUDA graphs. One is a list of stages: recordings that the backend made, and between them the calls that
 * the host must make itself. */
#include "core/capture.h"
#include "base/call.h"
#include "base/memory.h"
#include "core/backend.h"

/* A recording, or else an object, which is passed to `run` if there is one. */
typedef struct {
    void *recording;
    void *held;
    tensor_deferred_fn *run;
} tensor_capture_stage;

typedef struct {
    tensor_object object;
    tensor_device device;
    tensor_capture_stage *stages;
    size_t count, capacity;
    uint64_t error_count; /* the thread's, when the capture began */
    bool is_recording;
} tensor_capture_body;

/* Holds a reference. */
static TENSOR_THREAD_LOCAL tensor_capture_body *tensor_open_capture;

static void tensor_capture_destroy(tensor_counted *self) {
    const tensor_capture_body *graph = (tensor_capture_body *)self;
    for (size_t i = 0; i < graph->count; i++) {
        if (graph->stages[i].recording)
            tensor_backend_of(graph->device)->discard_recording(graph->stages[i].recording);
        tensor_drop(graph->stages[i].held);
    }
    tensor_deallocate(graph->stages, graph->capacity * sizeof *graph->stages);
}

static const tensor_kind tensor_capture_kind = {"CUDA graph", tensor_capture_destroy};

bool tensor_cuda_is_capturing(void) {
    return tensor_open_capture != NULL;
}

bool tensor_check_not_capturing(void) {
    return TENSOR_REQUIRE(!tensor_open_capture, TENSOR_ERROR_DEVICE,
                          "a graph is being captured: make this call after tensor_cuda_capture_end");
}

/* A zeroed stage, or NULL with an error. */
static tensor_capture_stage *tensor_add_stage(tensor_capture_body *graph) {
    void *stages = tensor_grow(graph->stages, &graph->capacity, graph->count + 1, sizeof *graph->stages);
    if (!stages) return NULL;
    graph->stages = (tensor_capture_stage *)stages;
    return (tensor_capture_stage *)memset(&graph->stages[graph->count++], 0, sizeof *graph->stages);
}

static bool tensor_start_recording(tensor_capture_body *graph) {
    tensor_capture_stage *stage = tensor_add_stage(graph);
    if (stage) stage->recording = tensor_backend_of(graph->device)->begin_recording(graph->device);
    graph->is_recording = stage && stage->recording;
    return graph->is_recording;
}

static bool tensor_stop_recording(tensor_capture_body *graph) {
    bool was_recording = graph->is_recording;
    graph->is_recording = false;
    return was_recording && tensor_backend_of(graph->device)->end_recording();
}

static bool tensor_add_object_stage(tensor_deferred_fn *run, const void *handle) {
    tensor_capture_stage *stage = handle ? tensor_add_stage(tensor_open_capture) : NULL;
    if (!stage) return false;
    stage->held = tensor_hold(handle);
    stage->run = run;
    return true;
}

bool tensor_capture_hold(const void *handle) {
    return !tensor_open_capture || tensor_add_object_stage(NULL, handle);
}

bool tensor_capture_defer(tensor_deferred_fn *run, const void *handle) {
    if (!tensor_add_object_stage(run, handle)) return false;
    bool has_stopped = tensor_stop_recording(tensor_open_capture);
    return tensor_start_recording(tensor_open_capture) && has_stopped;
}

static bool tensor_begin_capture(tensor_device device) {
    if (!TENSOR_OFFERS(device, begin_recording) || !tensor_check_not_capturing()) return false;
    tensor_capture_body *graph =
        (tensor_capture_body *)tensor_object_new(&tensor_capture_kind, sizeof *graph);
    if (!graph) return false;
    graph->device = device;
    graph->error_count = tensor_error_count();
    if (!tensor_start_recording(graph)) return false;
    tensor_counted_hold(&graph->object.counted);
    tensor_open_capture = graph;
    return true;
}

bool tensor_cuda_capture_begin(tensor_device device) {
    return TENSOR_CALL_BOOL(tensor_begin_capture(device));
}

static void *tensor_end_capture(void) {
    tensor_capture_body *graph = tensor_open_capture;
    if (!graph)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "this thread has not called tensor_cuda_capture_begin");
    tensor_open_capture = NULL;
    bool is_whole = tensor_stop_recording(graph) && tensor_error_count() == graph->error_count;
    void *handle = is_whole ? tensor_ref((const void *)&graph->object.borrowed)
                            : TENSOR_FAIL(TENSOR_ERROR_DEVICE, "a call failed during the capture");
    tensor_counted_drop(&graph->object.counted);
    return handle;
}

tensor_cuda_graph *tensor_cuda_capture_end(void) {
    return TENSOR_CALL_AS(tensor_cuda_graph, tensor_end_capture());
}

static bool tensor_replay_stages(const tensor_capture_body *graph) {
    if (!graph || !tensor_check_not_capturing()) return false;
    for (size_t i = 0; i < graph->count; i++) {
        const tensor_capture_stage *stage = &graph->stages[i];
        if (stage->recording && !tensor_backend_of(graph->device)->replay(stage->recording)) return false;
        if (stage->run && !stage->run(stage->held)) return false;
    }
    return true;
}

bool tensor_cuda_graph_replay(const tensor_cuda_graph *graph) {
    return TENSOR_CALL_BOOL(
        tensor_replay_stages((const tensor_capture_body *)tensor_object_of(graph, &tensor_capture_kind)));
}
