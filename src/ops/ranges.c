/* Evenly spaced values: arange, linspace and logspace. */
#include "core/backend.h"
#include "ops/api/creation.h"
#include "ops/creation.h"
#include "ops/output.h"

/* `options` is resolved. */
static tensor_t *tensor_run_sequence(tensor_sequence_task *task, int64_t count, tensor_options options) {
    tensor_dims shape = {1, {count}};
    if (!tensor_check_dtype_in(options & TENSOR_DTYPE_BITS, TENSOR_NUMBERS, "the result")) return NULL;
    tensor_t *t = tensor_new(&shape, options);
    if (!t) return NULL;
    task->target = tensor_array_of(t);
    return TENSOR_LAUNCH(task->target->device, sequence, task) ? tensor_apply_flags(t, options) : NULL;
}

/* ---- arange ---- */

static bool tensor_check_range(tensor_number start, tensor_number stop, tensor_number step) {
    if (!(step.real > 0 || step.real < 0))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                             "the step must be a number that is not zero in the dtype");
    bool rises = start.is_float ? stop.real > start.real : stop.integer > start.integer;
    bool falls = start.is_float ? stop.real < start.real : stop.integer < start.integer;
    bool is_finite = isfinite(start.real) && isfinite(stop.real);
    return TENSOR_REQUIRE(is_finite && !(step.real > 0 ? falls : rises), TENSOR_ERROR_ARGUMENT,
                          "steps of %g cannot lead from %g to %g", step.real, start.real, stop.real);
}

/* Of a range that passed the check. A count that overflows is INT64_MAX, which no tensor can hold. */
static int64_t tensor_range_length(tensor_number start, tensor_number stop, tensor_number step) {
    if (start.is_float) return tensor_saturate(ceil((stop.real - start.real) / step.real), 0, INT64_MAX);
    uint64_t distance = (uint64_t)stop.integer - (uint64_t)start.integer;
    uint64_t stride = (uint64_t)step.integer;
    if (step.integer < 0) {
        distance = 0 - distance;
        stride = 0 - stride;
    }
    uint64_t count = distance / stride + (distance % stride != 0);
    return count > INT64_MAX ? INT64_MAX : (int64_t)count;
}

static tensor_t *tensor_make_range(tensor_number start, tensor_number stop, tensor_number step,
                                   tensor_options options) {
    if (!tensor_resolve_options(&options, start.is_float ? TENSOR_DEFAULT : TENSOR_INT64) ||
        !tensor_check_range(start, stop, step))
        return NULL;
    tensor_sequence_task task = {NULL, TENSOR_SEQUENCE_STEPS, start, step, 0, 0};
    int64_t count = tensor_range_length(start, stop, step);
    /* PyTorch cuts the start and the step to whole numbers for every integer dtype, but only for int64 does
     * it count with what is left. */
    if (start.is_float && (options & TENSOR_INTEGERS)) {
        task.start = tensor_number_as(start, TENSOR_INT64);
        task.step = tensor_number_as(step, TENSOR_INT64);
    }
    if (start.is_float && (options & TENSOR_INT64)) {
        stop = tensor_number_as(stop, TENSOR_INT64);
        if (!tensor_check_range(task.start, stop, task.step)) return NULL;
        count = tensor_range_length(task.start, stop, task.step);
    }
    return tensor_run_sequence(&task, count, options);
}

tensor_t *tensor_arange(double start, double stop, double step, tensor_options options) {
    return TENSOR_CALL(tensor_make_range(tensor_float_number(start), tensor_float_number(stop),
                                         tensor_float_number(step), options));
}

tensor_t *tensor_arange_out(tensor_t *out, double start, double stop, double step) {
    return TENSOR_CALL(tensor_deliver(out, tensor_arange(start, stop, step, tensor_options_of(out))));
}

tensor_t *tensor_arange_int(int64_t start, int64_t stop, int64_t step, tensor_options options) {
    return TENSOR_CALL(tensor_make_range(tensor_int_number(start), tensor_int_number(stop),
                                         tensor_int_number(step), options));
}

tensor_t *tensor_arange_int_out(tensor_t *out, int64_t start, int64_t stop, int64_t step) {
    return TENSOR_CALL(tensor_deliver(out, tensor_arange_int(start, stop, step, tensor_options_of(out))));
}

/* ---- linspace and logspace ---- */

/* As in PyTorch, an end must fit the dtype, and an integer dtype cuts it to a whole number. */
static bool tensor_fit_end(double *end, tensor_dtype dtype) {
    if (!tensor_check_number_fits(tensor_float_number(*end), dtype)) return false;
    if (dtype & TENSOR_INTEGERS)
        *end = tensor_number_as(tensor_number_as(tensor_float_number(*end), TENSOR_INT64), dtype).real;
    return true;
}

static tensor_t *tensor_make_spread(tensor_sequence_kind kind, double start, double stop, int64_t steps,
                                    double base, tensor_options options) {
    if (steps < 0)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "the number of steps cannot be negative, but is %" PRId64,
                           steps);
    if (!tensor_resolve_options(&options, TENSOR_DEFAULT)) return NULL;
    tensor_dtype dtype = options & TENSOR_DTYPE_BITS;
    if (steps > 1 && !(tensor_fit_end(&start, dtype) && tensor_fit_end(&stop, dtype))) return NULL;
    if (steps == 1) stop = start;
    double step = steps > 1 ? (stop - start) / (double)(steps - 1) : 0;
    tensor_sequence_task task = {NULL, kind, tensor_float_number(start), tensor_float_number(step),
                                 stop, base};
    return tensor_run_sequence(&task, steps, options);
}

tensor_t *tensor_linspace(double start, double stop, int64_t steps, tensor_options options) {
    return TENSOR_CALL(tensor_make_spread(TENSOR_SEQUENCE_SPREAD, start, stop, steps, 0, options));
}

tensor_t *tensor_linspace_out(tensor_t *out, double start, double stop, int64_t steps) {
    return TENSOR_CALL(tensor_deliver(out, tensor_linspace(start, stop, steps, tensor_options_of(out))));
}

tensor_t *tensor_logspace(double start, double stop, int64_t steps, double base, tensor_options options) {
    return TENSOR_CALL(tensor_make_spread(TENSOR_SEQUENCE_POWERS, start, stop, steps, base, options));
}

tensor_t *tensor_logspace_out(tensor_t *out, double start, double stop, int64_t steps, double base) {
    return TENSOR_CALL(
        tensor_deliver(out, tensor_logspace(start, stop, steps, base, tensor_options_of(out))));
}
