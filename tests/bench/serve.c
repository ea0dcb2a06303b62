/* A contestant's main loop: makes the inputs, and times the library when the benchmark asks. */
#define _POSIX_C_SOURCE 200809L
#include "protocol.h"

#include <time.h>

/* A timing lasts at least this long, after a shorter run that wakes the threads and fills the caches. */
#define TIMED_SECONDS 0.012
#define WARM_UP_SECONDS 0.004

static bench_array arrays[BENCH_MAX_INPUTS];

static void make_array(bench_array *array, const bench_input *input, bool is_double, uint64_t seed) {
    array->dims = 0;
    while (array->dims < BENCH_MAX_DIMS && input->shape[array->dims] > 0)
        array->dims++;
    int64_t count = 1;
    for (int from_end = 0; from_end < array->dims; from_end++) {
        int axis = array->dims - 1 - (input->transposed && from_end < 2 ? 1 - from_end : from_end);
        array->shape[axis] = input->shape[axis];
        array->strides[axis] = count;
        count *= input->shape[axis];
    }
    size_t bytes = (size_t)count * (is_double ? sizeof(double) : sizeof(float));
    bench_require(posix_memalign(&array->data, 64, bytes) == 0, "out of memory");
    for (int64_t i = 0; i < count; i++) {
        seed = seed * 6364136223846793005u + 1442695040888963407u;
        double value = (double)(seed >> 40) / (1 << 23) - 1;
        if (is_double)
            ((double *)array->data)[i] = value;
        else
            ((float *)array->data)[i] = (float)value;
    }
}

static bool prepare(const bench_request *request) {
    int count = 0;
    for (int i = 0; i < BENCH_MAX_INPUTS; i++) {
        free(arrays[i].data);
        arrays[i].data = NULL;
        if (request->work.inputs[i].shape[0] > 0)
            make_array(&arrays[count++], &request->work.inputs[i], request->work.is_double, (uint64_t)i + 1);
    }
    return contestant_prepare(&request->work, arrays, count, request->threads);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* The calls between two looks at the clock grow by a quarter, so that its own cost vanishes. */
static double seconds_per_call(double duration) {
    double start = now(), elapsed = 0;
    int64_t calls = 0;
    while (elapsed < duration) {
        int64_t more = calls / 4 + 1;
        contestant_run(more);
        calls += more;
        elapsed = now() - start;
    }
    return elapsed / (double)calls;
}

static void answer(const bench_request *request) {
    if (request->verb == BENCH_NAME) {
        char name[BENCH_NAME_BYTES] = {0};
        snprintf(name, sizeof name, "%s", contestant_name());
        bench_send(stdout, name, sizeof name);
    } else if (request->verb == BENCH_PREPARE) {
        bool has_op = prepare(request);
        bench_send(stdout, &has_op, sizeof has_op);
    } else if (request->verb == BENCH_RESULT) {
        int64_t count = 0;
        double *values = contestant_result(&count);
        bench_require(values != NULL, "a library gave no result");
        bench_send(stdout, &count, sizeof count);
        bench_send(stdout, values, (size_t)count * sizeof *values);
        free(values);
    } else {
        seconds_per_call(WARM_UP_SECONDS);
        double seconds = seconds_per_call(TIMED_SECONDS);
        bench_send(stdout, &seconds, sizeof seconds);
    }
}

int main(void) {
    bench_request request;
    while (fread(&request, sizeof request, 1, stdin) == 1)
        answer(&request);
    return 0;
}
