/* The scan kernel. It converts a tile of lines to float64 or int64, runs along each, and converts it back.
 * The commonest sums need no tiles. */
#include "core/number.h"
#include "cpu/kernels.h"
#include "cpu/reduce/tile.h"
#include "cpu/vector/target.h"

/* Elements in a tile. With their indices they fill the first-level cache. */
#define TENSOR_SCAN_TILE 2048
/* Lines in a tile at most, which leaves each of them a stretch of 8. */
#define TENSOR_SCAN_LINES 256
/* Interleaved lines that are summed side by side: up to a page or two of them, in chunks that are vectorised.
 */
#define TENSOR_SUMMED_LINES 1024
#define TENSOR_SUMMED_CHUNK 4
/* A scan takes some cycles for each element, so less work is worth a thread. */
#define TENSOR_SCAN_GRAIN (TENSOR_LINES_GRAIN / 4)

/* What one line carries from stretch to stretch. */
typedef struct {
    tensor_element total;
    int64_t index;
} tensor_scan_carry;

/* Elements `first` to `first + length` of one line, `step` apart. */
typedef struct {
    tensor_element *values;
    int64_t *indices;
    int64_t first, length, step;
} tensor_scan_stretch;

TENSOR_KERNELS_BEGIN

static double tensor_add_logs(double a, double b) {
    if (a == b && isinf(a)) return a;
    return fmax(a, b) + log1p(exp(-fabs(a - b)));
}

static void tensor_scan_totals(tensor_scan_kind scan, bool floating, tensor_element *x, int64_t count,
                               int64_t step, tensor_element *carried) {
    double real = carried->real;
    uint64_t integer = (uint64_t)carried->integer;
    const int64_t end = count * step;
    if (scan == TENSOR_SCAN_LOGSUMEXP) {
        for (int64_t i = 0; i < end; i += step)
            x[i].real = real = tensor_add_logs(real, x[i].real);
    } else if (floating && scan == TENSOR_SCAN_SUM) {
        for (int64_t i = 0; i < end; i += step)
            x[i].real = real += x[i].real;
    } else if (floating) {
        for (int64_t i = 0; i < end; i += step)
            x[i].real = real *= x[i].real;
    } else if (scan == TENSOR_SCAN_SUM) {
        for (int64_t i = 0; i < end; i += step)
            x[i].integer = (int64_t)(integer += (uint64_t)x[i].integer);
    } else {
        for (int64_t i = 0; i < end; i += step)
            x[i].integer = (int64_t)(integer *= (uint64_t)x[i].integer);
    }
    *carried = x[end - step];
}

static void tensor_scan_extremes(bool greatest, bool floating, const tensor_scan_stretch *stretch,
                                 tensor_scan_carry *carry) {
    tensor_scan_carry best = *carry;
    for (int64_t i = 0; i < stretch->length; i++) {
        tensor_element x = stretch->values[i * stretch->step];
        tensor_element high = greatest ? x : best.total, low = greatest ? best.total : x;
        if (stretch->first + i == 0 ||
            (floating ? high.real >= low.real || isnan(x.real) : high.integer >= low.integer)) {
            best.total = x;
            best.index = stretch->first + i;
        }
        stretch->values[i * stretch->step] = best.total;
        stretch->indices[i * stretch->step] = best.index;
    }
    *carry = best;
}

#define tensor_summed float
#define tensor_running double
#define TENSOR_SUMMER tensor_running_sums_float32
#include "cpu/reduce/running_sum.inc"
#define tensor_summed double
#define tensor_running double
#define TENSOR_SUMMER tensor_running_sums_float64
#include "cpu/reduce/running_sum.inc"
#define tensor_summed uint64_t
#define tensor_running uint64_t
#define TENSOR_SUMMER tensor_running_sums_int64
#include "cpu/reduce/running_sum.inc"

TENSOR_KERNELS_END

static tensor_scan_carry tensor_scan_start(tensor_scan_kind scan, bool floating) {
    tensor_scan_carry start = {{scan == TENSOR_SCAN_LOGSUMEXP ? -INFINITY
                                : scan == TENSOR_SCAN_PRODUCT ? 1.0
                                                              : 0.0},
                               0};
    if (!floating) start.total.integer = scan == TENSOR_SCAN_PRODUCT;
    return start;
}

static void tensor_scan_tile(const tensor_scan_task *task, char *const *data, int64_t line, int64_t count) {
    const tensor_lines *lines = &task->lines;
    tensor_element values[TENSOR_SCAN_TILE];
    int64_t indices[TENSOR_SCAN_TILE];
    tensor_scan_carry carries[TENSOR_SCAN_LINES];
    bool floating = (lines->plan.dtypes[1] & TENSOR_FLOATS) != 0, has_indices = lines->plan.operands == 3;
    bool interleaved = tensor_lines_interleave(lines);
    for (int64_t i = 0; i < count; i++)
        carries[i] = tensor_scan_start(task->scan, floating);

    for (int64_t first = 0; first < lines->length; first += TENSOR_SCAN_TILE / count) {
        int64_t length = tensor_lesser(TENSOR_SCAN_TILE / count, lines->length - first);
        int64_t line_stride = interleaved ? 1 : length, step = interleaved ? count : 1;
        tensor_tile_view staged =
            tensor_tile_at(values, floating ? TENSOR_FLOAT64 : TENSOR_INT64,
                           line_stride * (int64_t)sizeof *values, step * (int64_t)sizeof *values);
        tensor_tile_view operand = tensor_tile_of(lines, 0, data, line, first);
        tensor_convert_lines(&staged, &operand, count, length);
        for (int64_t i = 0; i < count; i++) {
            tensor_scan_stretch stretch = {values + i * line_stride, indices + i * line_stride, first, length,
                                           step};
            if (has_indices)
                tensor_scan_extremes(task->scan == TENSOR_SCAN_MAX, floating, &stretch, &carries[i]);
            else
                tensor_scan_totals(task->scan, floating, stretch.values, length, step, &carries[i].total);
        }
        operand = tensor_tile_of(lines, 1, data, line, first);
        tensor_convert_lines(&operand, &staged, count, length);
        if (!has_indices) continue;
        staged = tensor_tile_at(indices, TENSOR_INT64, staged.line_stride, staged.step);
        operand = tensor_tile_of(lines, 2, data, line, first);
        tensor_convert_lines(&operand, &staged, count, length);
    }
}

static void tensor_scan_run(void *context, char *const *data, const int64_t *strides, int64_t count) {
    const tensor_scan_task *task = (const tensor_scan_task *)context;
    int64_t width = TENSOR_SCAN_LINES;
    (void)strides;
    if (!tensor_lines_interleave(&task->lines))
        width = tensor_lesser(width, tensor_greater(TENSOR_SCAN_TILE / task->lines.length, 1));
    for (int64_t line = 0; line < count; line += width)
        tensor_scan_tile(task, data, line, tensor_lesser(width, count - line));
}

static tensor_run_fn *tensor_pick_scan(const tensor_scan_task *task) {
    const tensor_plan *plan = &task->lines.plan;
    int64_t bytes = tensor_dtype_bytes(plan->dtypes[0]);
    bool has_gaps = tensor_lines_interleave(&task->lines) &&
                    (plan->strides[0][0] != bytes || plan->strides[0][1] != bytes);
    if (task->scan != TENSOR_SCAN_SUM || plan->dtypes[0] != plan->dtypes[1] || has_gaps)
        return tensor_scan_run;
    if (plan->dtypes[0] == TENSOR_FLOAT32) return tensor_running_sums_float32;
    if (plan->dtypes[0] == TENSOR_FLOAT64) return tensor_running_sums_float64;
    return plan->dtypes[0] == TENSOR_INT64 ? tensor_running_sums_int64 : tensor_scan_run;
}

bool tensor_cpu_scan(const tensor_scan_task *task) {
    tensor_plan_run(&task->lines.plan, tensor_lines_grain(&task->lines, TENSOR_SCAN_GRAIN),
                    tensor_pick_scan(task), (void *)task);
    return true;
}
