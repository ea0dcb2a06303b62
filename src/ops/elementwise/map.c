/* The one path of all elementwise ops: check, promote, broadcast, launch and record. */
#include "ops/elementwise/map.h"

#include "autograd/graph.h"
#include "core/backend.h"
#include "ops/api/copy.h"
#include "ops/autocast.h"
#include "ops/creation.h"
#include "ops/output.h"

/* What the inputs have in common. Those that are 0-dim and on the CPU are numbers: they reach the kernel by
 * value, and so go with any shape, layout and device. */
typedef struct {
    const tensor_array *lead; /* the first that is no number, or else the first */
    bool same_dtype;          /* all have the lead's dtype */
    bool is_flat;             /* all but numbers have its shape and are contiguous */
    bool has_numbers;
} tensor_map_survey;

TENSOR_INLINE bool tensor_map_is_number(const tensor_array *array) {
    return array->shape.count == 0 && array->device == TENSOR_CPU;
}

TENSOR_INLINE bool tensor_map_take_survey(tensor_list inputs, tensor_map_survey *survey) {
    const tensor_array *lead = NULL;
    tensor_dtype dtypes = 0;
    survey->is_flat = true;
    survey->has_numbers = false;
    for (size_t k = 0; k < inputs.count; k++) {
        if (!tensor_valid(inputs.at[k])) return false;
        const tensor_body *body = tensor_body_of(inputs.at[k]);
        dtypes |= body->is_scalar ? (tensor_dtype)TENSOR_ALL_DTYPES : body->array.dtype;
        if (tensor_map_is_number(&body->array)) {
            survey->has_numbers = true;
            continue;
        }
        if (lead && lead->device != body->array.device && !tensor_all_valid(inputs)) return false;
        if (!body->is_contiguous || (lead && !tensor_dims_equal(&lead->shape, &body->array.shape)))
            survey->is_flat = false;
        if (!lead) lead = &body->array;
    }
    survey->lead = lead ? lead : tensor_array_of(inputs.at[0]);
    survey->same_dtype = dtypes == survey->lead->dtype;
    return true;
}

/* ---- Dtypes */

/* Settles call->dtype and call->op. */
TENSOR_INLINE bool tensor_map_promote(tensor_map_call *call, const tensor_map_survey *survey) {
    const tensor_map_traits *traits = tensor_map_traits_of(call->recipe->op);
    tensor_list promoted = call->inputs;
    if (traits->rule & TENSOR_RULE_CHOOSING) {
        if (!tensor_check_dtype_in(tensor_array_of(promoted.at[0])->dtype, TENSOR_BOOL, "the condition"))
            return false;
        promoted.at++;
        promoted.count--;
    }
    call->op = call->recipe->op;
    call->dtype = survey->same_dtype ? survey->lead->dtype : tensor_common_dtype(promoted);
    if (traits->rule & TENSOR_RULE_FLOATING && !(call->dtype & TENSOR_FLOATS))
        call->dtype = tensor_get_default_dtype();
    if (call->recipe->adapt && !call->recipe->adapt(call)) return false;
    return TENSOR_LIKELY(call->dtype & traits->dtypes) ||
           tensor_check_dtype_in(call->dtype, traits->dtypes, "the input");
}

/* A number takes the promoted dtype, as in PyTorch, except where that would lose a true answer. */
static tensor_element tensor_map_input_number(const tensor_array *array, tensor_dtype dtype, int rule) {
    tensor_number number = tensor_load_number(array->data, array->dtype);
    tensor_element element;
    if (!(dtype & TENSOR_FLOATS)) {
        element.integer = (rule & TENSOR_RULE_TESTING ? number : tensor_number_as(number, dtype)).integer;
        return element;
    }
    element.real = dtype == TENSOR_FLOAT64 ? number.real : (double)(float)number.real;
    if (dtype & TENSOR_HALVES && !(rule & TENSOR_RULE_SCALING)) {
        double narrowed = tensor_number_as(number, dtype).real;
        if (fabs(narrowed) <= tensor_traits(dtype)->largest) element.real = narrowed;
    }
    return element;
}

static tensor_element tensor_map_parameter_number(double value, tensor_dtype dtype) {
    tensor_element element;
    if (dtype & TENSOR_FLOATS)
        element.real = value;
    else
        element.integer = tensor_saturate(value, INT64_MIN, INT64_MAX);
    return element;
}

/* ---- Launching */

/* An input as the kernel needs it. Kernels convert straight to their compute type, so what the promoted dtype
 * would round is cast first. */
static const tensor_t *tensor_map_prepare(const tensor_t *input, tensor_dtype dtype,
                                          const tensor_array *written) {
    const tensor_dtype always_exact = TENSOR_BOOL | TENSOR_UINT8 | TENSOR_INT8;
    const tensor_array *array = tensor_array_of(input);
    bool rounds = !(array->dtype & (dtype | always_exact)) &&
                  (dtype & TENSOR_HALVES || (array->shape.count == 0 && dtype & TENSOR_FLOATS));
    if (!rounds && !(written && written != array && tensor_write_disturbs(written, array))) return input;
    tensor_t *copy = tensor_new_like(input, (rounds ? dtype : array->dtype) | array->device);
    return copy && tensor_copy_elements(copy, input) ? copy : NULL;
}

/* The plan for operands that are contiguous or numbers, without the search for axes to merge. */
TENSOR_INLINE void tensor_map_plan_flat(tensor_map_task *task, const tensor_array *const *arrays, int count,
                                        int64_t numel) {
    tensor_plan *plan = &task->plan;
    plan->operands = count;
    plan->axes = 1;
    plan->count = plan->sizes[0] = numel;
    for (int k = 0; k < count; k++) {
        plan->data[k] = arrays[k]->data;
        plan->dtypes[k] = arrays[k]->dtype;
        plan->strides[0][k] = task->numbers >> k & 1 ? 0 : tensor_dtype_bytes(arrays[k]->dtype);
    }
}

TENSOR_INLINE bool tensor_map_run_task(const tensor_map_task *task, tensor_device device) {
    bool (*kernel)(const tensor_map_task *) = tensor_backend_of(device)->map[task->op];
    return tensor_prepare_launch(device, kernel != NULL, tensor_map_traits_of(task->op)->name) && kernel &&
           kernel(task);
}

static bool tensor_map_launch(const tensor_map_call *call, const tensor_t *target, bool is_flat,
                              bool is_new) {
    const tensor_map_traits *traits = tensor_map_traits_of(call->op);
    const tensor_body *result = tensor_body_of(target);
    int tensors = (int)call->inputs.count, operands = 1 + (traits->inputs ? traits->inputs : tensors);
    const tensor_array *arrays[TENSOR_MAX_OPERANDS];
    tensor_array number_arrays[TENSOR_MAX_OPERANDS];
    tensor_element numbers[TENSOR_MAX_OPERANDS];
    tensor_map_task task;
    task.op = call->op;
    task.dtype = call->dtype;
    task.numbers = 0;
    task.custom = call->op == TENSOR_MAP_CUSTOM ? &call->custom : NULL;

    arrays[0] = &result->array;
    for (int k = 1; k < operands; k++) {
        const tensor_t *input = k <= tensors ? call->inputs.at[k - 1] : NULL;
        if (input && !tensor_map_is_number(tensor_array_of(input))) {
            if (!is_new || tensor_array_of(input)->dtype != call->dtype)
                input = tensor_map_prepare(input, call->dtype, is_new ? NULL : arrays[0]);
            if (!input) return false;
            arrays[k] = tensor_array_of(input);
            continue;
        }
        numbers[k] = input ? tensor_map_input_number(tensor_array_of(input), call->dtype, traits->rule)
                           : tensor_map_parameter_number(call->parameters.at[k - 1 - tensors], call->dtype);
        tensor_array *number = &number_arrays[k];
        number->data = (char *)&numbers[k];
        number->dtype = call->dtype & TENSOR_FLOATS ? TENSOR_FLOAT64 : TENSOR_INT64;
        number->device = TENSOR_CPU;
        number->shape.count = number->strides.count = 0;
        arrays[k] = number;
        task.numbers |= 1u << k;
    }

    if (is_flat && result->is_contiguous)
        tensor_map_plan_flat(&task, arrays, operands, result->numel);
    else
        tensor_plan_build(&task.plan, &result->array.shape, arrays, operands, TENSOR_MEMORY_ORDER);
    return tensor_map_run_task(&task, result->array.device);
}

/* ---- Recording */

static tensor_derivative *tensor_map_derivative(const tensor_map_call *call) {
    return call->recipe->derivative ? call->recipe->derivative : tensor_flat_backward;
}

/* Lists the inputs and then the result in `room`, each TENSOR_NONE unless some wanted gradient needs it; or
 * nothing, if none does. An input that the write would change is saved as a copy, which may fail. */
static bool tensor_map_save(const tensor_map_call *call, tensor_t *result, bool is_new, tensor_t **room,
                            tensor_list *saved) {
    unsigned needs = 0;
    for (size_t k = 0; k < call->inputs.count; k++)
        if (call->recipe->saves[k] && tensor_requires_grad(call->inputs.at[k]))
            needs |= call->recipe->saves[k];
    if (!needs) return true;
    for (size_t k = 0; k < call->inputs.count; k++) {
        tensor_t *input = call->inputs.at[k];
        room[k] = needs >> k & 1 ? input : TENSOR_NONE;
        if (needs >> k & 1 && !is_new && tensor_is_alias_of(input, result)) room[k] = tensor_clone(input);
        if (!room[k]) return false;
    }
    room[call->inputs.count] = needs & TENSOR_SAVE_RESULT ? result : TENSOR_NONE;
    saved->count = call->inputs.count + 1;
    saved->at = room;
    return true;
}

static tensor_t *tensor_map_record(const tensor_map_call *call, tensor_t *result) {
    tensor_t *room[TENSOR_MAX_OPERANDS];
    tensor_list saved = TENSOR_NO_TENSORS;
    if (!tensor_map_save(call, result, true, room, &saved)) return NULL;
    return tensor_record(result, tensor_map_derivative(call), call->inputs, saved, call->state,
                         call->state_bytes);
}

/* ---- The three forms */

static bool tensor_map_broadcast(tensor_list inputs, tensor_dims *shape) {
    tensor_dims_assign(shape, &tensor_array_of(inputs.at[0])->shape);
    for (size_t k = 1; k < inputs.count; k++)
        if (!tensor_broadcast_shape(shape, &tensor_array_of(inputs.at[k])->shape)) return false;
    return true;
}

static tensor_t *tensor_map_new_result(tensor_list inputs, const tensor_map_survey *survey,
                                       tensor_dtype dtype) {
    const tensor_dims *lead = &survey->lead->shape;
    tensor_options options = dtype | survey->lead->device;
    /* Beside a number, the stride of an axis of size 0 or 1 follows the input's, whatever that is. */
    bool is_plain = survey->is_flat;
    for (int axis = 0; survey->has_numbers && axis < lead->count; axis++)
        is_plain = is_plain && lead->at[axis] > 1;
    if (is_plain) return tensor_new(lead, options);

    const tensor_array *arrays[TENSOR_MAP_MAX_INPUTS] = {NULL};
    tensor_dims shape, strides;
    for (size_t k = 0; k < inputs.count; k++)
        arrays[k] = tensor_array_of(inputs.at[k]);
    if (!tensor_map_broadcast(inputs, &shape) || !tensor_check_shape(&shape)) return NULL;
    tensor_result_strides(&shape, arrays, (int)inputs.count, &strides);
    return tensor_new_strided(&shape, &strides, options);
}

static tensor_t *tensor_map_anew(const tensor_map_call *call, const tensor_map_survey *survey,
                                 tensor_dtype dtype) {
    tensor_t *result = tensor_map_new_result(call->inputs, survey, dtype);
    if (!result || !tensor_map_launch(call, result, survey->is_flat, true)) return NULL;
    return dtype & TENSOR_FLOATS && tensor_is_recording(call->inputs) ? tensor_map_record(call, result)
                                                                      : result;
}

/* Writes to a target that has the result's shape. */
static tensor_t *tensor_map_overwrite(const tensor_map_call *call, const tensor_map_survey *survey,
                                      tensor_dtype dtype, tensor_t *target) {
    if (!tensor_check_result_dtype(dtype, target) || !tensor_check_distinct_elements(target) ||
        !tensor_check_result_device(survey->lead, target))
        return NULL;
    tensor_t *room[TENSOR_MAX_OPERANDS];
    tensor_list saved = TENSOR_NO_TENSORS;
    if (tensor_is_recording(call->inputs) && !tensor_map_save(call, target, false, room, &saved)) return NULL;
    tensor_write write;
    if (!tensor_begin_write(&write, target, tensor_map_derivative(call), call->inputs, saved, call->state,
                            call->state_bytes))
        return NULL;
    return tensor_end_write(&write, tensor_map_launch(call, target, survey->is_flat, false));
}

static tensor_t *tensor_map_write(const tensor_map_call *call, const tensor_map_survey *survey,
                                  tensor_dtype dtype, tensor_place place) {
    if (place.kind == TENSOR_PLACE_OUT && !tensor_check_out(place.target, call->inputs)) return NULL;
    const tensor_array *target = tensor_array_of(place.target);
    const tensor_dims *shape = &survey->lead->shape;
    tensor_dims broadcast;
    if (!survey->is_flat) {
        if (!tensor_map_broadcast(call->inputs, &broadcast)) return NULL;
        shape = &broadcast;
    }
    bool has_shape = tensor_dims_equal(shape, &target->shape);
    if (place.kind == TENSOR_PLACE_OUT) {
        /* A kernel converts straight from its compute type, which would skip the rounding or wrapping. */
        bool skips_dtype = dtype != target->dtype && dtype != tensor_compute_dtype(dtype);
        if (!has_shape || skips_dtype)
            return tensor_deliver(place.target, tensor_map_anew(call, survey, dtype));
    } else if (!has_shape) {
        return TENSOR_FAIL(
            TENSOR_ERROR_SHAPE,
            "cannot write a result of shape %s in place to shape %s: use the call without the final _",
            tensor_dims_text(shape), tensor_dims_text(&target->shape));
    }
    return tensor_map_overwrite(call, survey, dtype, place.target);
}

/* Under autocast, an op that overflows 16 bits or is too steep for them runs in float32. A few others do if
 * any input is float32, even a 0-dim one. */
static TENSOR_COLD bool tensor_map_autocast(tensor_map_call *call) {
    static const tensor_map always[] = {
        TENSOR_MAP_POW,    TENSOR_MAP_SQUARE,  TENSOR_MAP_RECIPROCAL, TENSOR_MAP_RSQRT, TENSOR_MAP_EXP,
        TENSOR_MAP_EXPM1,  TENSOR_MAP_LOG,     TENSOR_MAP_LOG2,       TENSOR_MAP_LOG10, TENSOR_MAP_LOG1P,
        TENSOR_MAP_TAN,    TENSOR_MAP_ASIN,    TENSOR_MAP_ACOS,       TENSOR_MAP_SINH,  TENSOR_MAP_COSH,
        TENSOR_MAP_ERFINV, TENSOR_MAP_SOFTPLUS};
    tensor_map op = call->recipe->op;
    bool widens = false;
    for (size_t i = 0; i < TENSOR_COUNT_OF(always); i++)
        widens |= always[i] == op;
    if (op == TENSOR_MAP_ATAN2 || op == TENSOR_MAP_ADDCMUL || op == TENSOR_MAP_ADDCDIV)
        for (size_t k = 0; k < call->inputs.count; k++)
            widens |= tensor_dtype_of(call->inputs.at[k]) == TENSOR_FLOAT32;
    return !widens || tensor_autocast_all(&call->inputs, TENSOR_FLOAT32);
}

tensor_t *tensor_map_execute(tensor_map_call *call, tensor_place place) {
    if (tensor_autocast_here() && place.kind == TENSOR_PLACE_NEW && !tensor_map_autocast(call)) return NULL;
    tensor_map_survey survey;
    if (!tensor_map_take_survey(call->inputs, &survey) || !tensor_map_promote(call, &survey)) return NULL;
    bool tests = tensor_map_traits_of(call->recipe->op)->rule & TENSOR_RULE_TESTING;
    tensor_dtype dtype = tests ? (tensor_dtype)TENSOR_BOOL : call->dtype;
    if (place.kind == TENSOR_PLACE_NEW) return tensor_map_anew(call, &survey, dtype);
    return tensor_map_write(call, &survey, dtype, place);
}

TENSOR_INLINE void tensor_map_begin(tensor_map_call *call, const tensor_map_recipe *recipe,
                                    tensor_list inputs, tensor_map_parameters parameters) {
    call->recipe = recipe;
    call->inputs = inputs;
    call->parameters = parameters;
    call->state = &call->parameters;
    call->state_bytes = sizeof call->parameters;
}

/* ---- The short cut
 *
 * Most calls take one or two contiguous floating tensors that are alike, and give a third. For a small
 * tensor, finding that out by the general path would cost more than all the rest. */

TENSOR_INLINE const tensor_body *tensor_map_plain_body(const tensor_t *t) {
    const tensor_body *body = t ? tensor_body_of(t) : NULL;
    return body && body->object.counted.kind == tensor_body_kind() && body->is_contiguous ? body : NULL;
}

/* A unary op gives its input twice. */
TENSOR_INLINE bool tensor_map_is_plain(const tensor_map_recipe *recipe, int count, const tensor_body *a,
                                       const tensor_body *b) {
    const tensor_map_traits *traits = tensor_map_traits_of(recipe->op);
    return a && b && traits->inputs == count && !(traits->rule & TENSOR_RULE_TESTING) &&
           !tensor_this_thread.autocast && a->array.dtype & traits->dtypes & TENSOR_FLOATS &&
           a->array.shape.count > 0 && a->array.dtype == b->array.dtype &&
           a->array.device == b->array.device && tensor_dims_equal(&a->array.shape, &b->array.shape);
}

TENSOR_INLINE bool tensor_map_launch_plain(tensor_map op, int count, const tensor_body *result,
                                           const tensor_body *a, const tensor_body *b) {
    tensor_map_task task;
    tensor_plan *plan = &task.plan;
    task.op = op;
    task.numbers = 0;
    task.custom = NULL;
    task.dtype = plan->dtypes[0] = plan->dtypes[1] = plan->dtypes[2] = a->array.dtype;
    plan->operands = 1 + count;
    plan->axes = 1;
    plan->count = plan->sizes[0] = result->numel;
    plan->data[0] = result->array.data;
    plan->data[1] = a->array.data;
    plan->data[2] = b->array.data;
    plan->strides[0][0] = plan->strides[0][1] = plan->strides[0][2] = tensor_dtype_bytes(task.dtype);
    return tensor_map_run_task(&task, a->array.device);
}

TENSOR_INLINE tensor_t *tensor_map_call_plainly(const tensor_map_recipe *recipe, tensor_place place,
                                                tensor_list inputs) {
    const int count = (int)inputs.count;
    const tensor_body *a = tensor_map_plain_body(inputs.at[0]),
                      *b = tensor_map_plain_body(inputs.at[count - 1]);
    if (place.kind != TENSOR_PLACE_NEW || !tensor_map_is_plain(recipe, count, a, b))
        return tensor_map_apply(recipe, place, inputs);
    const tensor_dtype dtype = a->array.dtype;
    const bool records = tensor_needs_gradient(a) || tensor_needs_gradient(b);
    tensor_map_call call;
    if (recipe->adapt || records) tensor_map_begin(&call, recipe, inputs, tensor_parameters_of(0, 0, 0));
    if (recipe->adapt) {
        call.op = recipe->op;
        call.dtype = dtype;
        if (!recipe->adapt(&call)) return NULL;
        if (call.op != recipe->op || call.dtype != dtype) return tensor_map_apply(recipe, place, inputs);
    }

    tensor_t *result = tensor_new(&a->array.shape, dtype | a->array.device);
    if (!result || !tensor_map_launch_plain(recipe->op, count, tensor_body_of(result), a, b)) return NULL;
    return records ? tensor_map_record(&call, result) : result;
}

/* ---- Ways in */

tensor_t *tensor_map_apply_with(const tensor_map_recipe *recipe, tensor_place place, tensor_list inputs,
                                tensor_map_parameters parameters) {
    tensor_map_call call;
    tensor_map_begin(&call, recipe, inputs, parameters);
    return tensor_map_execute(&call, place);
}

tensor_t *tensor_map_apply(const tensor_map_recipe *recipe, tensor_place place, tensor_list inputs) {
    return tensor_map_apply_with(recipe, place, inputs, tensor_parameters_of(0, 0, 0));
}

tensor_t *tensor_map_unary(const char *name, const tensor_map_recipe *recipe, tensor_place place,
                           const tensor_t *t) {
    tensor_enter(name);
    return (tensor_t *)tensor_leave(tensor_map_call_plainly(recipe, place, TENSOR_LIST(t)));
}

tensor_t *tensor_map_binary(const char *name, const tensor_map_recipe *recipe, tensor_place place,
                            const tensor_t *a, const tensor_t *b) {
    tensor_enter(name);
    return (tensor_t *)tensor_leave(tensor_map_call_plainly(recipe, place, TENSOR_LIST(a, b)));
}

bool tensor_map_check_scalars(tensor_map_call *call) {
    for (size_t k = 0; call->dtype & TENSOR_INTEGERS && k < call->inputs.count; k++) {
        const tensor_body *body = tensor_body_of(call->inputs.at[k]);
        if (body->is_scalar &&
            !tensor_check_number_fits(tensor_load_number(body->array.data, body->array.dtype), call->dtype))
            return false;
    }
    return true;
}

bool tensor_map_check_parameters(tensor_map_call *call) {
    for (size_t k = 0; call->dtype & TENSOR_INTEGERS && k < TENSOR_COUNT_OF(call->parameters.at); k++) {
        double value = call->parameters.at[k];
        if (!tensor_check_number_fits(tensor_float_number(call->dtype == TENSOR_UINT8 ? fabs(value) : value),
                                      call->dtype))
            return false;
    }
    return true;
}

bool tensor_map_check_same_dtypes(tensor_map_call *call) {
    const tensor_t *a = call->inputs.at[0], *b = call->inputs.at[1];
    return tensor_body_of(a)->is_scalar || tensor_body_of(b)->is_scalar ||
           tensor_check_peer_dtypes(a, "the first input", b, "the second");
}
