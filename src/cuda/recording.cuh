/* Recordings: a CUDA graph, the memory that is reserved for it, and the random numbers that it draws. */
#ifndef TENSOR_CUDA_RECORDING_CUH
#define TENSOR_CUDA_RECORDING_CUH

#include "cuda/memory.cuh"

/* All that a recording draws from one generator. */
struct tensor_cuda_draws {
    tensor_random_state *state;
    uint64_t count;
    tensor_cuda_block *counters; /* where each replay leaves its tensor_cuda_counters */
    tensor_cuda_draws *next;
};

struct tensor_cuda_recording {
    tensor_cuda_reservation memory;
    cudaGraphExec_t executable;
    tensor_cuda_draws *draws;
};

template <typename Record> static Record *tensor_cuda_new_record() {
    Record *record = (Record *)calloc(1, sizeof(Record));
    if (!record)
        tensor_raise(TENSOR_ERROR_MEMORY, "out of memory: cannot allocate %zu bytes", sizeof(Record));
    return record;
}

static tensor_cuda_counters tensor_cuda_advance(tensor_random_state *state, uint64_t count) {
    tensor_lock(TENSOR_LOCK_RANDOM);
    tensor_cuda_counters counters = {state->seed, state->offset};
    state->offset += count;
    tensor_unlock(TENSOR_LOCK_RANDOM);
    return counters;
}

static tensor_cuda_draws *tensor_cuda_draws_from(tensor_cuda_recording *recording,
                                                 tensor_random_state *state) {
    for (tensor_cuda_draws *draws = recording->draws; draws; draws = draws->next)
        if (draws->state == state) return draws;
    tensor_cuda_draws *draws = tensor_cuda_new_record<tensor_cuda_draws>();
    tensor_cuda_block *counters =
        draws ? tensor_cuda_take_from(tensor_cuda_context.device, sizeof(tensor_cuda_counters), true)
              : nullptr;
    if (!counters) {
        free(draws);
        return nullptr;
    }
    *draws = {state, 0, counters, recording->draws};
    return recording->draws = draws;
}

static bool tensor_cuda_claim_counters(tensor_random_state *state, uint64_t count, tensor_cuda_claim *claim) {
    if (!tensor_cuda_context.recording) {
        *claim = {tensor_cuda_advance(state, count), nullptr};
        return true;
    }
    tensor_cuda_draws *draws = tensor_cuda_draws_from(tensor_cuda_context.recording, state);
    if (!draws) return false;
    *claim = {{0, draws->count}, (const tensor_cuda_counters *)draws->counters->data};
    draws->count += count;
    return true;
}

/* The default stream cannot be captured, so a recording has a stream of its own. The relaxed mode lets the
 * allocator call cudaMalloc meanwhile, and other threads do as they like. */
static void *tensor_cuda_start_recording() {
    tensor_cuda_recording *recording = tensor_cuda_new_record<tensor_cuda_recording>();
    cudaStream_t stream = nullptr;
    if (!recording || !tensor_cuda_check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking))) {
        free(recording);
        return nullptr;
    }
    tensor_cuda_begin_reservation(&recording->memory);
    if (!tensor_cuda_check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed))) {
        tensor_cuda_close_reservation();
        tensor_cuda_cancel_reservation(&recording->memory);
        (void)tensor_cuda_cleared(cudaStreamDestroy(stream));
        free(recording);
        return nullptr;
    }
    tensor_cuda_context.recorded_stream = stream;
    return tensor_cuda_context.recording = recording;
}

static bool tensor_cuda_end_recording() {
    tensor_cuda_recording *recording = tensor_cuda_context.recording;
    tensor_cuda_visit visit(recording->memory.device);
    cudaGraph_t graph = nullptr;
    cudaError_t status = cudaStreamEndCapture(tensor_cuda_context.recorded_stream, &graph);
    tensor_cuda_context.recording = nullptr;
    tensor_cuda_close_reservation();
    if (status == cudaSuccess) status = cudaGraphInstantiateWithFlags(&recording->executable, graph, 0);
    if (status != cudaSuccess) recording->executable = nullptr;
    if (graph) (void)tensor_cuda_cleared(cudaGraphDestroy(graph));
    (void)tensor_cuda_cleared(cudaStreamDestroy(tensor_cuda_context.recorded_stream));
    return tensor_cuda_check(status);
}

static __global__ void tensor_cuda_store_counters(tensor_cuda_counters *place,
                                                  tensor_cuda_counters counters) {
    *place = counters;
}

static bool tensor_cuda_replay(void *handle) {
    const tensor_cuda_recording *recording = (const tensor_cuda_recording *)handle;
    if (!tensor_cuda_select_index(recording->memory.device)) return false;
    for (const tensor_cuda_draws *draws = recording->draws; draws; draws = draws->next)
        if (!tensor_cuda_launch(tensor_cuda_store_counters, 1, 1,
                                (tensor_cuda_counters *)draws->counters->data,
                                tensor_cuda_advance(draws->state, draws->count)))
            return false;
    return tensor_cuda_check(cudaGraphLaunch(recording->executable, tensor_cuda_launch_stream()));
}

/* CUDA lets a replay that is in flight finish before it frees the graph. */
static void tensor_cuda_discard_recording(void *handle) {
    tensor_cuda_recording *recording = (tensor_cuda_recording *)handle;
    if (recording->executable) (void)tensor_cuda_cleared(cudaGraphExecDestroy(recording->executable));
    while (tensor_cuda_draws *draws = recording->draws) {
        recording->draws = draws->next;
        tensor_cuda_return_block(draws->counters);
        free(draws);
    }
    tensor_cuda_cancel_reservation(&recording->memory);
    free(recording);
}

#endif
