/* The kernel of the norms. One thread makes all the passes over a group, while that is in its cache. */
#include "base/pool.h"
#include "cpu/convert.h"
#include "cpu/kernels.h"
#include "cpu/vector/vector.h"

/* Elements that are converted, and summed in the compute type, at a time. Blocks add up in float64. */
#define TENSOR_NORM_BLOCK 1024
/* The least number of elements that is worth handing to another thread. */
#define TENSOR_NORM_GRAIN 16384

typedef enum {
    TENSOR_NORM_MOMENTS,       /* sums the input less `mean`, and the squares of that */
    TENSOR_NORM_APPLY,         /* writes the result */
    TENSOR_NORM_GRADIENT_SUMS, /* sums the weighted gradient, and that times the standardised input */
    TENSOR_NORM_GRADIENT /* writes the input's gradient; `level` and `tilt` are the means of those two */
} tensor_norm_pass;

/* Runs of `count` elements of the compute type. A pass over a block gives `sums`, which leave out `weight`.
 */
typedef struct {
    const void *input, *grad;
    void *result;
    int64_t count, runs, run_stride;
    double mean, scale, level, tilt;
    double weight, bias;          /* of all the elements... */
    const void *weights, *biases; /* ...unless each has its own */
    void *grad_weights, *grad_biases;
    double sums[2];
} tensor_norm_block;

typedef void tensor_norm_loop(tensor_norm_block *block);

#define TENSOR_TEMPLATE "cpu/fused/standardize.inc"
#include "cpu/vector/each_float.inc"

/* The elements of one statistic are some runs: a sample's channels, or a channel's samples. Where the
 * channels have one element each, they are all one run. */
typedef struct {
    const tensor_standardize_task *task;
    tensor_norm_loop *const *loops;
    tensor_dtype compute;
    int64_t bytes, compute_bytes;
    bool weighs_each;
    int64_t runs, length, run_stride;
    int64_t block_runs;        /* short runs that share a weight go together */
    int64_t statistics, parts; /* of each group */
} tensor_norm_job;

static void tensor_norm_run_block(const tensor_norm_job *job, tensor_norm_pass pass, tensor_norm_block *block,
                                  int64_t first) {
    const tensor_standardize_task *task = job->task;
    char *result = (char *)task->result + first * job->bytes;
    block->input = (const char *)task->input + first * job->bytes;
    block->grad = task->grad ? (const char *)task->grad + first * job->bytes : NULL;
    block->result = result;
    if (task->dtype == job->compute) {
        job->loops[pass](block);
        return;
    }
    float input[TENSOR_NORM_BLOCK], grad[TENSOR_NORM_BLOCK];
    tensor_norm_block wide = *block;
    tensor_cpu_convert(input, TENSOR_FLOAT32, sizeof(float), block->input, task->dtype, job->bytes,
                       block->count);
    if (task->grad)
        tensor_cpu_convert(grad, TENSOR_FLOAT32, sizeof(float), block->grad, task->dtype, job->bytes,
                           block->count);
    wide.input = wide.result = input;
    wide.grad = grad;
    job->loops[pass](&wide);
    memcpy(block->sums, wide.sums, sizeof wide.sums);
    if (pass == TENSOR_NORM_APPLY || pass == TENSOR_NORM_GRADIENT)
        tensor_cpu_convert(result, task->dtype, job->bytes, input, TENSOR_FLOAT32, sizeof(float),
                           block->count);
}

static char *tensor_norm_element(const tensor_norm_job *job, const void *vector, int64_t index) {
    return vector ? (char *)vector + index * job->compute_bytes : NULL;
}

static double tensor_norm_number(const tensor_norm_job *job, const void *vector, int64_t index,
                                 double otherwise) {
    if (!vector) return otherwise;
    return job->compute == TENSOR_FLOAT32 ? (double)((const float *)vector)[index]
                                          : ((const double *)vector)[index];
}

static void tensor_norm_add(const tensor_norm_job *job, void *vector, int64_t index, double amount) {
    if (job->compute == TENSOR_FLOAT32)
        ((float *)vector)[index] += (float)amount;
    else
        ((double *)vector)[index] += amount;
}

/* One pass over the elements of one statistic. `block` holds its numbers, and receives the means of the sums.
 */
static void tensor_norm_run_pass(const tensor_norm_job *job, tensor_norm_pass pass, tensor_norm_block *block,
                                 int64_t sample, int64_t group, int64_t part) {
    const tensor_standardize_task *task = job->task;
    const tensor_norm_layout *layout = &task->layout;
    const int64_t width = layout->groups * layout->channels;
    void *grad_weight = tensor_norm_element(job, task->partial_sums, part * width);
    void *grad_bias = tensor_norm_element(job, task->partial_sums, (task->parts + part) * width);
    double totals[2] = {0, 0};
    for (int64_t run = 0; run < job->runs; run += job->block_runs) {
        block->runs = tensor_lesser(job->block_runs, job->runs - run);
        int64_t channel = group * layout->channels + (layout->spans_samples ? 0 : run);
        int64_t first = (sample * width + group * layout->channels) * layout->inner + run * job->run_stride;
        block->weight = tensor_norm_number(job, job->weighs_each ? NULL : task->weight, channel, 1);
        block->bias = tensor_norm_number(job, job->weighs_each ? NULL : task->bias, channel, 0);
        for (int64_t at = 0; at < job->length; at += TENSOR_NORM_BLOCK) {
            block->count = tensor_lesser(TENSOR_NORM_BLOCK, job->length - at);
            if (job->weighs_each) {
                block->weights = tensor_norm_element(job, task->weight, channel + at);
                block->biases = tensor_norm_element(job, task->bias, channel + at);
                block->grad_weights = tensor_norm_element(job, grad_weight, channel + at);
                block->grad_biases = tensor_norm_element(job, grad_bias, channel + at);
            }
            tensor_norm_run_block(job, pass, block, first + at);
            for (int i = 0; i < 2; i++)
                totals[i] += block->sums[i] * (pass == TENSOR_NORM_GRADIENT_SUMS ? block->weight : 1);
            if (pass != TENSOR_NORM_GRADIENT_SUMS || job->weighs_each) continue;
            tensor_norm_add(job, grad_bias, channel, block->sums[0]);
            tensor_norm_add(job, grad_weight, channel, block->sums[1]);
        }
    }
    for (int i = 0; i < 2; i++)
        block->sums[i] = totals[i] / (double)(job->runs * job->length);
}

static void tensor_norm_run_statistic(const tensor_norm_job *job, int64_t sample, int64_t group,
                                      int64_t part) {
    const tensor_standardize_task *task = job->task;
    const bool centres = task->layout.centres;
    const int64_t statistic = sample * task->layout.groups + group;
    tensor_norm_block block = TENSOR_ZEROED;
    block.run_stride = job->run_stride;
    if (!task->grad) {
        if (centres) tensor_norm_run_pass(job, TENSOR_NORM_MOMENTS, &block, sample, group, part);
        block.mean = job->compute == TENSOR_FLOAT32 ? (double)(float)block.sums[0] : block.sums[0];
        tensor_norm_run_pass(job, TENSOR_NORM_MOMENTS, &block, sample, group, part);
        double correction = centres ? block.sums[0] : 0, var = block.sums[1] - correction * correction;
        task->mean[statistic] = block.mean + correction;
        task->var[statistic] = var < 0 ? 0 : var;
    }
    block.mean = task->mean[statistic];
    block.scale = 1 / sqrt(task->var[statistic] + task->layout.eps);
    if (task->grad) {
        tensor_norm_run_pass(job, TENSOR_NORM_GRADIENT_SUMS, &block, sample, group, part);
        block.level = centres ? block.sums[0] : 0;
        block.tilt = block.sums[1];
    }
    tensor_norm_run_pass(job, task->grad ? TENSOR_NORM_GRADIENT : TENSOR_NORM_APPLY, &block, sample, group,
                         part);
}

/* Each number stands for one group of one part of the samples. */
static void tensor_norm_run_range(void *context, int64_t begin, int64_t end) {
    const tensor_norm_job *job = (const tensor_norm_job *)context;
    int64_t groups = job->task->layout.groups, share = tensor_divide_up(job->statistics, job->parts);
    for (int64_t number = begin; number < end; number++) {
        int64_t part = number / groups;
        for (int64_t sample = part * share; sample < tensor_lesser((part + 1) * share, job->statistics);
             sample++)
            tensor_norm_run_statistic(job, sample, number % groups, part);
    }
}

bool tensor_cpu_standardize(const tensor_standardize_task *task) {
    static tensor_norm_loop *const *const loops[TENSOR_ISA_COUNT][2] = TENSOR_FLOAT_TABLE(tensor_norm_loops);
    const tensor_norm_layout *layout = &task->layout;
    tensor_norm_job job = TENSOR_ZEROED;
    job.task = task;
    job.compute = tensor_compute_dtype(task->dtype);
    job.loops = TENSOR_PICK(loops, job.compute);
    job.bytes = tensor_dtype_bytes(task->dtype);
    job.compute_bytes = tensor_dtype_bytes(job.compute);
    job.weighs_each = layout->inner == 1 && !layout->spans_samples;
    job.length = job.weighs_each ? layout->channels : layout->inner;
    job.runs = layout->spans_samples ? layout->samples : layout->channels * layout->inner / job.length;
    job.run_stride = layout->spans_samples ? layout->groups * layout->inner : layout->inner;
    job.block_runs = layout->spans_samples && task->dtype == job.compute
                         ? tensor_greater(TENSOR_NORM_BLOCK / job.length, 1)
                         : 1;
    job.statistics = layout->spans_samples ? 1 : layout->samples;
    job.parts = task->grad ? task->parts : job.statistics;
    int64_t elements = job.runs * job.length * tensor_divide_up(job.statistics, job.parts);
    tensor_parallel_for(job.parts * layout->groups, tensor_divide_up(TENSOR_NORM_GRAIN, elements),
                        tensor_norm_run_range, &job);
    return true;
}
