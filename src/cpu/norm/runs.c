/* The kernel of the norms. One thread makes all the passes over a statistic's elements, while they are in its
 * cache. They lie in runs: a sample's channels, or a channel's samples. Where the channels have one element
 * each, they are all one run. */
#include "base/object.h"
#include "base/pool.h"
#include "cpu/fetch.h"
#include "cpu/kernels.h"
#include "cpu/norm/norm.h"
#include "cpu/reduce/tile.h"
#include "cpu/vector/vector.h"

/* Elements that are summed in the compute type at a time. Blocks add up in float64. */
#define TENSOR_NORM_BLOCK 1024
/* A shorter run of a batch leaves its vectors partly empty, and spends its time on their totals. */
#define TENSOR_NORM_SHORT_RUN 16

/* The elements of one statistic, in the compute type. */
typedef struct {
    const void *input, *grad;
    void *result;
    int64_t runs, length, run_stride;
    bool weighs_each;     /* element, rather than each run */
    int64_t channel_step; /* from one run to the next */
    /* From the group's first channel on. The first two may be NULL. */
    const void *weight, *bias;
    void *grad_weight, *grad_bias;
    bool centres;
    double eps, share; /* the second is one over the number of elements */
    double *mean, *var;
} tensor_norm_runs;

typedef void tensor_norm_loop(const tensor_norm_runs *runs);

#define TENSOR_TEMPLATE "cpu/norm/runs.inc"
#include "cpu/vector/each_float.inc"

typedef struct {
    const tensor_standardize_task *task;
    tensor_norm_loop *loop;
    tensor_norm_runs model; /* without its pointers */
    int64_t bytes, compute_bytes;
    int64_t samples, parts; /* that have statistics of their own, and how they are shared out */
    int64_t per_task;       /* pairs of a part and a group */
    char *widened;          /* for 16-bit elements: each thread's copy of an input and of its gradient */
    int64_t widened_stride;
} tensor_norm_job;

static void tensor_norm_run_widened(const tensor_norm_job *job, const tensor_norm_runs *given, int worker) {
    const int64_t count = given->runs * given->length, size = sizeof(float);
    float *input = (float *)(job->widened + worker * job->widened_stride), *grad = input + count;
    tensor_tile_view wide = tensor_tile_at(input, TENSOR_FLOAT32, given->length * size, size);
    tensor_tile_view narrow =
        tensor_tile_at((void *)given->input, job->task->dtype, given->run_stride * job->bytes, job->bytes);
    tensor_convert_lines(&wide, &narrow, given->runs, given->length);
    if (given->grad) {
        tensor_tile_view wide_grad = tensor_tile_at(grad, TENSOR_FLOAT32, wide.line_stride, size);
        narrow.data = (char *)given->grad;
        tensor_convert_lines(&wide_grad, &narrow, given->runs, given->length);
    }
    tensor_norm_runs runs = *given;
    runs.input = runs.result = input;
    runs.grad = grad;
    runs.run_stride = runs.length;
    job->loop(&runs);
    narrow.data = (char *)given->result;
    if (narrow.data) tensor_convert_lines(&narrow, &wide, given->runs, given->length);
}

static char *tensor_norm_offset(const void *data, int64_t bytes) {
    return data ? (char *)data + bytes : NULL;
}

/* One group of one part of the samples. */
static void tensor_norm_run_group(const tensor_norm_job *job, int64_t part, int64_t group, int worker) {
    const tensor_standardize_task *task = job->task;
    const tensor_norm_layout *layout = &task->layout;
    const int64_t width = layout->groups * layout->channels, channel = group * layout->channels;
    const int64_t share = tensor_divide_up(job->samples, job->parts);
    tensor_norm_runs runs = job->model;
    runs.weight = tensor_norm_offset(task->weight, channel * job->compute_bytes);
    runs.bias = tensor_norm_offset(task->bias, channel * job->compute_bytes);
    runs.grad_weight = tensor_norm_offset(task->partial_sums, (part * width + channel) * job->compute_bytes);
    runs.grad_bias = tensor_norm_offset(runs.grad_weight, job->parts * width * job->compute_bytes);
    for (int64_t sample = part * share; sample < tensor_lesser((part + 1) * share, job->samples); sample++) {
        int64_t start = (sample * width + channel) * layout->inner * job->bytes;
        runs.input = tensor_norm_offset(task->input, start);
        runs.grad = tensor_norm_offset(task->grad, start);
        runs.result = tensor_norm_offset(task->result, start);
        runs.mean = task->mean + sample * layout->groups + group;
        runs.var = task->var + sample * layout->groups + group;
        if (job->widened)
            tensor_norm_run_widened(job, &runs, worker);
        else
            job->loop(&runs);
    }
}

static void tensor_norm_run_task(void *context, int64_t number, int worker) {
    const tensor_norm_job *job = (const tensor_norm_job *)context;
    const int64_t groups = job->task->layout.groups;
    for (int64_t pair = number * job->per_task;
         pair < tensor_lesser((number + 1) * job->per_task, job->parts * groups); pair++)
        tensor_norm_run_group(job, pair / groups, pair % groups, worker);
}

static tensor_norm_runs tensor_runs_of_layout(const tensor_norm_layout *layout) {
    tensor_norm_runs runs = TENSOR_ZEROED;
    runs.weighs_each = layout->inner == 1;
    runs.length = runs.weighs_each ? layout->channels : layout->inner;
    runs.runs = layout->spans_samples ? layout->samples : runs.weighs_each ? 1 : layout->channels;
    runs.run_stride = layout->spans_samples ? layout->groups * runs.length : runs.length;
    runs.channel_step = !layout->spans_samples;
    runs.centres = layout->centres;
    runs.eps = layout->eps;
    runs.share = 1 / (double)(runs.runs * runs.length);
    return runs;
}

bool tensor_cpu_standardize(const tensor_standardize_task *task) {
    static tensor_norm_loop *const forward[TENSOR_ISA_COUNT][2] = TENSOR_FLOAT_TABLE(tensor_norm_forward);
    static tensor_norm_loop *const backward[TENSOR_ISA_COUNT][2] = TENSOR_FLOAT_TABLE(tensor_norm_backward);
    const tensor_norm_layout *layout = &task->layout;
    if (layout->spans_samples && layout->inner < TENSOR_NORM_SHORT_RUN)
        return tensor_standardize_columns(task);
    tensor_dtype compute = tensor_compute_dtype(task->dtype);
    tensor_norm_job job = TENSOR_ZEROED;
    job.task = task;
    job.loop = TENSOR_PICK(task->grad ? backward : forward, compute);
    job.model = tensor_runs_of_layout(layout);
    job.bytes = tensor_dtype_bytes(task->dtype);
    job.compute_bytes = tensor_dtype_bytes(compute);
    job.samples = layout->spans_samples ? 1 : layout->samples;
    const int64_t elements = job.model.runs * job.model.length;
    job.parts = task->grad ? task->parts
                           : tensor_divide_up(job.samples, tensor_divide_up(TENSOR_NORM_GRAIN, elements));
    job.per_task = tensor_divide_up(TENSOR_NORM_GRAIN, elements * tensor_divide_up(job.samples, job.parts));
    int64_t tasks = tensor_divide_up(job.parts * layout->groups, job.per_task);
    int workers = (int)tensor_lesser(tasks, tensor_get_num_threads());
    if (task->dtype != compute) {
        job.widened_stride =
            tensor_worker_stride(elements * (task->grad ? 2 : 1) * job.compute_bytes, workers);
        job.widened = (char *)tensor_scratch(job.widened_stride, (size_t)workers);
        if (!job.widened) return false;
    }
    tensor_parallel_tasks(tasks, workers, tensor_norm_run_task, &job);
    return true;
}
