/* Deals lines to threads, and converts tiles in as few and as contiguous runs as their strides allow. */
#include "cpu/reduce/tile.h"

#include "base/object.h"
#include "base/pool.h"
#include "cpu/convert.h"

/* Below this, a run does not repay the call that converts it. */
#define TENSOR_SHORT_RUN 8

/* A thread gets at least this many interleaved lines, so that it reads several whole cache lines at a time.
 */
#define TENSOR_INTERLEAVED_GRAIN 256
/* Several tasks for each thread let the others make up for one that is slow. */
#define TENSOR_LINE_TASKS_PER_THREAD 4

int64_t tensor_lines_grain(const tensor_lines *lines, int64_t elements) {
    int64_t grain = tensor_divide_up(elements, lines->length);
    if (!tensor_lines_interleave(lines)) return grain;
    /* Short rows stay whole, as the prefetcher likes them, if there are enough to share evenly. */
    int64_t run = lines->plan.sizes[0];
    if (run > TENSOR_FEW_LINES ||
        lines->plan.count < run * TENSOR_LINE_TASKS_PER_THREAD * tensor_get_num_threads())
        run = tensor_lesser(run, TENSOR_INTERLEAVED_GRAIN);
    return tensor_divide_up(grain, run) * run;
}

typedef struct {
    const tensor_plan *plan;
    tensor_lines_fn *run;
    void *context;
    char *memory;
    int64_t bytes, lines_per_task;
} tensor_lines_job;

static void tensor_run_some_lines(void *context, char *const *data, const int64_t *strides, int64_t count) {
    const tensor_lines_job *job = (const tensor_lines_job *)context;
    (void)strides;
    job->run(job->context, data, job->memory, count);
}

static void tensor_run_lines_task(void *context, int64_t task, int worker) {
    tensor_lines_job job = *(const tensor_lines_job *)context;
    int64_t begin = task * job.lines_per_task;
    if (job.memory) job.memory += worker * job.bytes;
    tensor_plan_visit(job.plan, begin, tensor_lesser(begin + job.lines_per_task, job.plan->count),
                      tensor_run_some_lines, &job);
}

bool tensor_run_lines(const tensor_lines *lines, int64_t grain, int64_t bytes, tensor_lines_fn *run,
                      void *context) {
    int64_t grains = tensor_divide_up(lines->plan.count, grain);
    int workers = grains > 1 ? (int)tensor_lesser(grains, tensor_get_num_threads()) : 1;
    tensor_lines_job job = {&lines->plan,
                            run,
                            context,
                            NULL,
                            tensor_worker_stride(bytes, workers),
                            tensor_divide_up(grains, (int64_t)workers * TENSOR_LINE_TASKS_PER_THREAD) *
                                grain};
    if (bytes > 0) job.memory = (char *)tensor_scratch(job.bytes, (size_t)workers);
    if (bytes > 0 && !job.memory) return false;
    tensor_parallel_tasks(tensor_divide_up(lines->plan.count, job.lines_per_task), workers,
                          tensor_run_lines_task, &job);
    return true;
}

void tensor_convert_lines(const tensor_tile_view *to, const tensor_tile_view *from, int64_t count,
                          int64_t length) {
    bool along_lines = to->step + from->step <= to->line_stride + from->line_stride;
    if (count == 1 || length == 1) along_lines = count == 1;
    int64_t run = along_lines ? length : count, runs = along_lines ? count : length;
    int64_t to_strides[2] = {to->line_stride, to->step}, from_strides[2] = {from->line_stride, from->step};
    int inner = along_lines;
    if (to_strides[!inner] == to_strides[inner] * run && from_strides[!inner] == from_strides[inner] * run) {
        run *= runs;
        runs = 1;
    } else if (run < TENSOR_SHORT_RUN && run < runs) {
        inner = !inner;
        run = runs;
        runs = along_lines ? length : count;
    }
    for (int64_t i = 0; i < runs; i++)
        tensor_cpu_convert(to->data + i * to_strides[!inner], to->dtype, to_strides[inner],
                           from->data + i * from_strides[!inner], from->dtype, from_strides[inner], run);
}
