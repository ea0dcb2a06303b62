/* A contestant's main loop: answers the benchmark's messages, which wire.py describes. */
#define _POSIX_C_SOURCE 200809L
#include "contestant.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    char verb[16], text[240];
    int64_t numbers[16], payload_bytes;
} message;

static bench_array inputs[BENCH_MAX_INPUTS];
static int input_count;
static int64_t live_bytes, peak_bytes;

void bench_require(bool condition, const char *message) {
    if (!condition) errx(EXIT_FAILURE, "%s", message);
}

bool bench_counts_memory(void) {
    return getenv("BENCH_COUNT_MEMORY") != NULL;
}

void bench_count_memory(int64_t change) {
    int64_t live = __atomic_add_fetch(&live_bytes, change, __ATOMIC_RELAXED);
    int64_t peak = __atomic_load_n(&peak_bytes, __ATOMIC_RELAXED);
    while (live > peak)
        if (__atomic_compare_exchange_n(&peak_bytes, &peak, live, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            break;
}

static void send_bytes(const void *data, size_t bytes) {
    bench_require(fwrite(data, 1, bytes, stdout) == bytes && fflush(stdout) == 0, "the benchmark has gone");
}

void bench_send_result(bench_dtype dtype, const void *data, size_t bytes) {
    message result = {.verb = "result", .numbers = {dtype}, .payload_bytes = (int64_t)bytes};
    send_bytes(&result, sizeof result);
    send_bytes(data, bytes);
}

static void receive_input(const message *request) {
    bench_require(input_count < BENCH_MAX_INPUTS && request->numbers[1] <= BENCH_MAX_DIMS, "too large a row");
    bench_array *array = &inputs[input_count++];
    array->dtype = (bench_dtype)request->numbers[0];
    array->dims = (int)request->numbers[1];
    array->bytes = (size_t)request->payload_bytes;
    for (int axis = 0; axis < array->dims; axis++) {
        array->shape[axis] = request->numbers[2 + axis];
        array->strides[axis] = request->numbers[2 + array->dims + axis];
    }
    bench_require(posix_memalign(&array->data, 64, array->bytes) == 0, "out of memory");
    bench_require(fread(array->data, 1, array->bytes, stdin) == array->bytes, "an input ended early");
}

static int prepare(const message *request) {
    bench_work work = {.op = request->text,
                       .inputs = inputs,
                       .input_count = input_count,
                       .threads = (int)request->numbers[0],
                       .variant = (int)request->numbers[1],
                       .with_autograd = request->numbers[2] != 0};
    memcpy(work.arguments, &request->numbers[3], sizeof work.arguments);
    return contestant_prepare(&work);
}

static int64_t nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Makes at least one call. Those between two looks at the clock grow by a quarter, so that its cost vanishes.
 */
static message run_for(int64_t duration) {
    int64_t start = nanoseconds(), elapsed = 0, calls = 0;
    do {
        int64_t more = calls / 4 + 1;
        contestant_run(more);
        calls += more;
        elapsed = nanoseconds() - start;
    } while (elapsed < duration);
    return (message){.numbers = {elapsed, calls}};
}

static message answer(const message *request) {
    message reply = {.verb = ""};
    if (strcmp(request->verb, "describe") == 0) {
        snprintf(reply.text, sizeof reply.text, "%s", contestant_describe());
    } else if (strcmp(request->verb, "clear") == 0) {
        while (input_count > 0)
            free(inputs[--input_count].data);
    } else if (strcmp(request->verb, "input") == 0) {
        receive_input(request);
    } else if (strcmp(request->verb, "prepare") == 0) {
        reply.numbers[0] = prepare(request);
    } else if (strcmp(request->verb, "results") == 0) {
        contestant_send_results();
    } else if (strcmp(request->verb, "time") == 0) {
        if (request->numbers[0] > 0) run_for(request->numbers[0]);
        reply = run_for(request->numbers[1]);
    } else {
        bench_require(strcmp(request->verb, "memory") == 0, "an unknown message");
        peak_bytes = live_bytes;
        contestant_run(1);
        reply.numbers[0] = peak_bytes;
    }
    return reply;
}

int main(void) {
    message request;
    while (fread(&request, sizeof request, 1, stdin) == 1) {
        message reply = answer(&request);
        send_bytes(&reply, sizeof reply);
    }
    return 0;
}
