/* Batch norm with its vectors across the channels. A sample is one row, and each channel has `inner` columns
 * of it. Every pass deals out tiles, whose shape follows from the sizes alone. */
#include "base/object.h"
#include "base/pool.h"
#include "cpu/fetch.h"
#include "cpu/norm/norm.h"
#include "cpu/reduce/tile.h"
#include "cpu/vector/vector.h"

/* Rows that are taken together, with the numbers of their columns in registers. */
#define TENSOR_BAND_ROWS 8
/* A tile is summed in the compute type. Tiles add up in float64. */
#define TENSOR_NORM_TILE_ROWS 128
#define TENSOR_NORM_TILE_COLUMNS 512

/* With d for the input less its centre, and g for the gradient, the result is d * slope + g * gain + level.
 */
enum {
    TENSOR_COLUMN_CENTRE,
    TENSOR_COLUMN_SLOPE,
    TENSOR_COLUMN_GAIN,
    TENSOR_COLUMN_LEVEL,
    TENSOR_COLUMN_NUMBERS
};

/* Some rows of a tile, in the compute type. The two sums gain g and g * d; without a gradient, g is d. */
typedef struct {
    const void *input, *grad;
    void *result;
    int64_t rows, columns, stride;
    char *numbers[TENSOR_COLUMN_NUMBERS], *sums[2];
} tensor_norm_band;

typedef void tensor_band_loop(const tensor_norm_band *band);

#define TENSOR_TEMPLATE "cpu/norm/columns.inc"
#include "cpu/vector/each_float.inc"

typedef struct {
    const tensor_standardize_task *task;
    tensor_dtype compute;
    int64_t width;
    int64_t rows, row_step; /* the samples that this pass takes */
    bool writes;            /* the result, rather than the sums */
    char *numbers;          /* [TENSOR_COLUMN_NUMBERS, width] */
    char *sums;             /* [tiles down, 2, width] */
} tensor_column_job;

/* ---- Passes ---- */

/* `band` has the task's 16-bit elements. */
static void tensor_run_band_widened(tensor_band_loop *loop, tensor_norm_band band, tensor_dtype dtype) {
    float input[TENSOR_BAND_ROWS * TENSOR_NORM_TILE_COLUMNS],
        grad[TENSOR_BAND_ROWS * TENSOR_NORM_TILE_COLUMNS];
    const int64_t size = sizeof(float), bytes = tensor_dtype_bytes(dtype);
    tensor_tile_view wide = tensor_tile_at(grad, TENSOR_FLOAT32, band.columns * size, size);
    tensor_tile_view narrow = tensor_tile_at((void *)band.grad, dtype, band.stride * bytes, bytes);
    if (band.grad) tensor_convert_lines(&wide, &narrow, band.rows, band.columns);
    wide.data = (char *)input;
    narrow.data = (char *)band.input;
    tensor_convert_lines(&wide, &narrow, band.rows, band.columns);
    narrow.data = (char *)band.result;
    band.input = band.result = input;
    band.grad = band.grad ? grad : NULL;
    band.stride = band.columns;
    loop(&band);
    if (narrow.data) tensor_convert_lines(&narrow, &wide, band.rows, band.columns);
}

static void tensor_run_column_tiles(void *context, int64_t begin, int64_t end) {
    static tensor_band_loop *const summing[TENSOR_ISA_COUNT][2] = TENSOR_FLOAT_TABLE(tensor_sum_band);
    static tensor_band_loop *const writing[TENSOR_ISA_COUNT][2] = TENSOR_FLOAT_TABLE(tensor_write_band);
    const tensor_column_job *job = (const tensor_column_job *)context;
    const tensor_standardize_task *task = job->task;
    const int64_t bytes = tensor_dtype_bytes(task->dtype), compute_bytes = tensor_dtype_bytes(job->compute);
    const int64_t across = tensor_divide_up(job->width, TENSOR_NORM_TILE_COLUMNS);
    tensor_band_loop *loop = TENSOR_PICK(job->writes ? writing : summing, job->compute);
    for (int64_t tile = begin; tile < end; tile++) {
        const int64_t down = tile / across, column = tile % across * TENSOR_NORM_TILE_COLUMNS;
        const int64_t last = tensor_lesser((down + 1) * TENSOR_NORM_TILE_ROWS, job->rows);
        tensor_norm_band band = TENSOR_ZEROED;
        band.columns = tensor_lesser(TENSOR_NORM_TILE_COLUMNS, job->width - column);
        band.stride = job->row_step * job->width;
        for (int i = 0; i < TENSOR_COLUMN_NUMBERS; i++)
            band.numbers[i] = job->numbers + (i * job->width + column) * compute_bytes;
        for (int i = 0; i < 2; i++) {
            band.sums[i] = job->sums + ((2 * down + i) * job->width + column) * compute_bytes;
            memset(band.sums[i], 0, (size_t)(band.columns * compute_bytes));
        }
        for (int64_t row = down * TENSOR_NORM_TILE_ROWS; row < last; row += TENSOR_BAND_ROWS) {
            int64_t start = (row * band.stride + column) * bytes;
            band.rows = tensor_lesser(TENSOR_BAND_ROWS, last - row);
            band.input = (const char *)task->input + start;
            band.grad = task->grad ? (const char *)task->grad + start : NULL;
            band.result = job->writes ? (char *)task->result + start : NULL;
            if (task->dtype == job->compute)
                loop(&band);
            else
                tensor_run_band_widened(loop, band, task->dtype);
        }
    }
}

static void tensor_run_column_pass(tensor_column_job *job, int64_t row_step, bool writes) {
    job->row_step = row_step;
    job->rows = job->task->layout.samples / row_step;
    job->writes = writes;
    int64_t elements =
        tensor_lesser(job->rows, TENSOR_NORM_TILE_ROWS) * tensor_lesser(job->width, TENSOR_NORM_TILE_COLUMNS);
    tensor_parallel_for(tensor_divide_up(job->rows, TENSOR_NORM_TILE_ROWS) *
                            tensor_divide_up(job->width, TENSOR_NORM_TILE_COLUMNS),
                        tensor_divide_up(TENSOR_LINES_GRAIN, elements), tensor_run_column_tiles, job);
}

/* ---- The numbers of each channel ---- */

TENSOR_KERNELS_BEGIN

TENSOR_INLINE double tensor_column_get(const tensor_column_job *job, const void *vector, int64_t index) {
    return job->compute == TENSOR_FLOAT32 ? (double)((const float *)vector)[index]
                                          : ((const double *)vector)[index];
}

TENSOR_INLINE void tensor_column_put(const tensor_column_job *job, void *vector, int64_t index,
                                     double value) {
    if (job->compute == TENSOR_FLOAT32)
        ((float *)vector)[index] = (float)value;
    else
        ((double *)vector)[index] = value;
}

static void tensor_set_channel(const tensor_column_job *job, int number, int64_t channel, double value) {
    const int64_t inner = job->task->layout.inner;
    for (int64_t i = 0; i < inner; i++)
        tensor_column_put(job, job->numbers, number * job->width + channel * inner + i, value);
}

static double tensor_channel_centre(const tensor_column_job *job, int64_t channel) {
    return tensor_column_get(job, job->numbers,
                             TENSOR_COLUMN_CENTRE * job->width + channel * job->task->layout.inner);
}

static void tensor_sum_channel(const tensor_column_job *job, int64_t channel, double *sums) {
    const int64_t inner = job->task->layout.inner;
    double first = 0, second = 0;
    for (int64_t down = 0; down * TENSOR_NORM_TILE_ROWS < job->rows; down++) {
        for (int64_t column = channel * inner; column < (channel + 1) * inner; column++) {
            first += tensor_column_get(job, job->sums, 2 * down * job->width + column);
            second += tensor_column_get(job, job->sums, (2 * down + 1) * job->width + column);
        }
    }
    sums[0] = first;
    sums[1] = second;
}

/* Finds the statistics of every so many samples, and centres on their means. True if they are accurate. */
static bool tensor_measure_columns(tensor_column_job *job, int64_t row_step) {
    const tensor_standardize_task *task = job->task;
    bool is_settled = true;
    tensor_run_column_pass(job, row_step, false);
    const double share = 1 / (double)(job->rows * task->layout.inner);
    for (int64_t channel = 0; channel < task->layout.groups; channel++) {
        double sums[2];
        tensor_sum_channel(job, channel, sums);
        is_settled &= tensor_settle_moments(tensor_channel_centre(job, channel), sums[0] * share,
                                            sums[1] * share, &task->mean[channel], &task->var[channel]);
        tensor_set_channel(job, TENSOR_COLUMN_CENTRE, channel, task->mean[channel]);
    }
    return is_settled;
}

/* Backward, it also gives the gradients of the weight and the bias, from the sums. */
static void tensor_prepare_channel(const tensor_column_job *job, int64_t channel) {
    const tensor_standardize_task *task = job->task;
    const double scale = 1 / sqrt(task->var[channel] + task->layout.eps);
    const double gain = task->weight ? scale * tensor_column_get(job, task->weight, channel) : scale;
    const double rest = task->mean[channel] - tensor_channel_centre(job, channel);
    double slope = gain, level = task->bias ? tensor_column_get(job, task->bias, channel) : 0;
    if (task->grad) {
        double sums[2], share = 1 / (double)(job->rows * task->layout.inner);
        tensor_sum_channel(job, channel, sums);
        double grad_weight = (sums[1] - rest * sums[0]) * scale;
        tensor_column_put(job, task->partial_sums, channel, grad_weight);
        tensor_column_put(job, task->partial_sums, task->layout.groups + channel, sums[0]);
        tensor_set_channel(job, TENSOR_COLUMN_GAIN, channel, gain);
        slope = -gain * scale * grad_weight * share;
        level = -gain * sums[0] * share;
    }
    tensor_set_channel(job, TENSOR_COLUMN_SLOPE, channel, slope);
    tensor_set_channel(job, TENSOR_COLUMN_LEVEL, channel, level - rest * slope);
}

TENSOR_KERNELS_END

bool tensor_standardize_columns(const tensor_standardize_task *task) {
    const tensor_norm_layout *layout = &task->layout;
    tensor_column_job job = {
        task, tensor_compute_dtype(task->dtype), layout->groups * layout->inner, 0, 0, false, NULL, NULL};
    const int64_t row_bytes = job.width * tensor_dtype_bytes(job.compute);
    job.numbers = (char *)tensor_scratch(TENSOR_COLUMN_NUMBERS +
                                             2 * tensor_divide_up(layout->samples, TENSOR_NORM_TILE_ROWS),
                                         (size_t)row_bytes);
    if (!job.numbers) return false;
    job.sums = job.numbers + TENSOR_COLUMN_NUMBERS * row_bytes;
    for (int64_t channel = 0; channel < layout->groups; channel++)
        tensor_set_channel(&job, TENSOR_COLUMN_CENTRE, channel, task->grad ? task->mean[channel] : 0);
    if (task->grad) {
        tensor_run_column_pass(&job, 1, false);
    } else {
        /* The means of a few samples are nearly always good enough centres for one pass over them all. */
        tensor_measure_columns(&job, tensor_greater(layout->samples / (4 * (int64_t)TENSOR_BAND_ROWS), 1));
        if (!tensor_measure_columns(&job, 1)) tensor_measure_columns(&job, 1);
    }
    for (int64_t channel = 0; channel < layout->groups; channel++)
        tensor_prepare_channel(&job, channel);
    if (task->result) tensor_run_column_pass(&job, 1, true);
    return true;
}
