/* Runs a plan in small blocks, and asks for its operands ahead. Unless the machine is faster without, the
 * results of consecutive runs collect in a buffer, which goes past the cache in whole lines. */
#include "cpu/stream.h"

#include "base/machine.h"
#include "base/pool.h"
#include "cpu/move.h"

/* An operand is asked for ahead if its elements are this close, so that all of its lines are needed. */
#define TENSOR_STREAM_FETCHED_STRIDE 16

typedef struct {
    const tensor_plan *plan;
    tensor_run_fn *run;
    void *context;
    int64_t capacity; /* of a buffer, in bytes */
    int64_t ahead;    /* how far operands are asked for, in bytes */
    bool is_buffered; /* or else the result is fetched ahead like the inputs, and written in place */
} tensor_stream_job;

/* Bytes `begin` to `end` of the buffer belong just before `next`, and lie alike within their cache lines. */
typedef struct {
    TENSOR_ALIGNED(TENSOR_CACHE_LINE) double buffer[TENSOR_STREAM_BLOCK_BYTES / sizeof(double)];
    const tensor_stream_job *job;
    char *next;
    int64_t begin, end;
} tensor_stream_writer;

bool tensor_plan_should_stream(const tensor_plan *plan) {
    int64_t bytes = tensor_dtype_bytes(plan->dtypes[0]), strides = 0;
    if (plan->strides[0][0] != bytes || !tensor_is_worth_streaming(plan->count * bytes)) return false;
    for (int k = 1; k < plan->operands; k++)
        if (plan->data[k] == plan->data[0]) return false;
    int64_t piece = plan->sizes[0] * bytes; /* that is contiguous */
    for (int axis = 1; axis < plan->axes; axis++) {
        if (plan->strides[axis][0] == piece && !strides)
            piece *= plan->sizes[axis];
        else
            strides |= plan->strides[axis][0];
    }
    return (uintptr_t)plan->data[0] % (uintptr_t)bytes == 0 &&
           tensor_pieces_can_stream(plan->data[0], strides, piece);
}

bool tensor_plan_should_bypass(const tensor_plan *plan) {
    int64_t total = 0;
    for (int k = 0; k < plan->operands; k++) {
        int64_t bytes = tensor_dtype_bytes(plan->dtypes[k]);
        for (int axis = 0; axis < plan->axes; axis++)
            if (plan->strides[axis][k] != 0) bytes *= plan->sizes[axis];
        total += bytes;
    }
    return total >= tensor_machine_traits().least_bypass_bytes;
}

/* Empties the buffer, and readies it for results that go to `next`. */
static void tensor_stream_flush(tensor_stream_writer *writer, char *next) {
    int64_t bytes = writer->end - writer->begin;
    if (bytes > 0) tensor_stream_bytes(writer->next - bytes, (char *)writer->buffer + writer->begin, bytes);
    writer->next = next;
    writer->begin = writer->end = (int64_t)((uintptr_t)next % TENSOR_CACHE_LINE);
}

/* Points at an operand's next block, and asks for a later one. */
TENSOR_INLINE char *tensor_stream_block(char *run, int64_t stride, int64_t done, int64_t size,
                                        int64_t ahead) {
    if (stride <= TENSOR_STREAM_FETCHED_STRIDE)
        tensor_fetch_for_streaming(run + done * stride, ahead, size * stride);
    return run + done * stride;
}

static void tensor_stream_run(void *context, char *const *data, const int64_t *strides, int64_t count) {
    tensor_stream_writer *writer = (tensor_stream_writer *)context;
    const tensor_stream_job *job = writer->job;
    if (!job->run) {
        tensor_stream_run_of_bytes(data[0], data[1], count * strides[0], job->is_buffered);
        return;
    }
    if (writer->next != data[0]) tensor_stream_flush(writer, data[0]);
    char *pointers[TENSOR_MAX_OPERANDS];
    for (int64_t done = 0, size = 0; done < count; done += size) {
        size = tensor_lesser(count - done, (job->capacity - writer->end) / strides[0]);
        pointers[0] = (char *)writer->buffer + writer->end;
        for (int k = job->is_buffered; k < job->plan->operands; k++)
            pointers[k] = tensor_stream_block(data[k], strides[k], done, size, job->ahead);
        job->run(job->context, pointers, strides, size);
        if (!job->is_buffered) {
            writer->begin = writer->end = 0; /* the next block starts a cache line */
            continue;
        }
        writer->next += size * strides[0];
        writer->end += size * strides[0];
        if (writer->end == job->capacity) tensor_stream_flush(writer, writer->next);
    }
}

static void tensor_stream_range(void *context, int64_t begin, int64_t end) {
    tensor_stream_writer writer;
    writer.job = (const tensor_stream_job *)context;
    writer.next = NULL;
    writer.begin = writer.end = 0;
    tensor_plan_visit(writer.job->plan, begin, end, tensor_stream_run, &writer);
    tensor_stream_flush(&writer, NULL);
    tensor_finish_streaming();
}

void tensor_plan_stream(const tensor_plan *plan, int64_t grain, tensor_run_fn *run, void *context) {
    int64_t widest = 1;
    for (int k = 0; k < plan->operands; k++)
        widest = tensor_greater(widest, tensor_dtype_bytes(plan->dtypes[k]));
    /* With a small cache, asking less far ahead is a tenth faster. */
    const bool has_small_cache = tensor_machine_traits().cache_bytes <= TENSOR_SMALL_CACHE_BYTES;
    const int64_t ahead = TENSOR_STREAM_FETCH_BYTES / (has_small_cache ? 4 : 1);
    const int64_t capacity = TENSOR_STREAM_BLOCK_BYTES / widest * plan->strides[0][0];
    tensor_stream_job job = {plan, run, context, capacity, ahead, tensor_plan_should_bypass(plan)};
    tensor_parallel_for(plan->count, grain, tensor_stream_range, &job);
}
