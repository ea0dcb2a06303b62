/* The user's own elementwise op: their loop on the path that the built-in ops take. */
#include "ops/api/elementwise.h"

#include "core/backend.h"
#include "ops/elementwise/map.h"

/* Each of these hands the operands to a loop under its own pointer type. */
#define TENSOR_USER_LOOP(member, type)                                                         \
    static void tensor_run_user_##member(const void *context, char *const *data, int operands, \
                                         int64_t count) {                                      \
        const tensor_elementwise_op *op = (const tensor_elementwise_op *)context;              \
        const type *inputs[TENSOR_MAX_ELEMENTWISE_INPUTS] = {NULL};                            \
        for (int k = 1; k < operands; k++)                                                     \
            inputs[k - 1] = (const type *)data[k];                                             \
        op->member((type *)data[0], inputs, count, op->user);                                  \
    }

TENSOR_USER_LOOP(float32, float)
TENSOR_USER_LOOP(float64, double)
TENSOR_USER_LOOP(int64, int64_t)

static bool tensor_check_loop_reaches(const tensor_t *t) {
    return tensor_valid(t) && TENSOR_REQUIRE(tensor_array_of(t)->device == TENSOR_CPU, TENSOR_ERROR_DEVICE,
                                             "a C loop cannot run on %s: move the tensors with tensor_cpu",
                                             tensor_device_text(tensor_array_of(t)->device));
}

static bool tensor_adapt_user_op(tensor_map_call *call) {
    const tensor_elementwise_op *op = (const tensor_elementwise_op *)call->custom.context;
    for (size_t k = 0; k < call->inputs.count; k++)
        if (!tensor_check_loop_reaches(call->inputs.at[k])) return false;
    if (!op->backward && tensor_is_recording(call->inputs))
        return TENSOR_REFUSE(
            TENSOR_ERROR_AUTOGRAD,
            "an input requires gradients, but the op has no backward: give it one, or use tensor_detach");
    if (!op->int64 && !(call->dtype & TENSOR_FLOATS)) call->dtype = tensor_get_default_dtype();

    tensor_map_custom *custom = &call->custom;
    custom->dtype = tensor_compute_dtype(call->dtype);
    if (custom->dtype == TENSOR_FLOAT32 && !op->float32) custom->dtype = TENSOR_FLOAT64;
    if (custom->dtype == TENSOR_FLOAT64 && !op->float64)
        return TENSOR_REFUSE(TENSOR_ERROR_DTYPE,
                             "the op has no loop that holds %s: give it one, or cast the inputs",
                             tensor_traits(call->dtype)->name);
    custom->run = custom->dtype == TENSOR_FLOAT32   ? tensor_run_user_float32
                  : custom->dtype == TENSOR_FLOAT64 ? tensor_run_user_float64
                                                    : tensor_run_user_int64;
    return true;
}

static tensor_t *tensor_user_op_backward(const tensor_step *step, int input) {
    const tensor_elementwise_op *op = (const tensor_elementwise_op *)step->state;
    tensor_t *saved[TENSOR_MAX_ELEMENTWISE_INPUTS];
    tensor_list inputs = {(size_t)step->input_count, saved};
    for (int k = 0; k < step->input_count; k++) {
        saved[k] = tensor_saved(step, k);
        if (!saved[k]) return NULL;
    }
    tensor_callback callback = tensor_callback_begin();
    tensor_t *gradient = op->backward(step->grad, inputs, input, op->user);
    return (tensor_t *)tensor_callback_end(callback, gradient, "the op's backward");
}

static tensor_t *tensor_apply_user_op(tensor_place place, const tensor_elementwise_op *op,
                                      tensor_list inputs) {
    if (!op || !(op->float32 || op->float64 || op->int64))
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "the op has no loop: set float32, float64 or int64");
    if (inputs.count == 0 || inputs.count > TENSOR_MAX_ELEMENTWISE_INPUTS || !inputs.at)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "needs from 1 to %d inputs, but got %zu",
                           TENSOR_MAX_ELEMENTWISE_INPUTS, inputs.at ? inputs.count : 0);
    tensor_map_recipe recipe = {TENSOR_MAP_CUSTOM, tensor_adapt_user_op, tensor_user_op_backward, {0}};
    memset(recipe.saves, TENSOR_SAVE_INPUTS, sizeof recipe.saves);
    tensor_map_call call = TENSOR_ZEROED;
    call.recipe = &recipe;
    call.inputs = inputs;
    call.state = call.custom.context = op;
    call.state_bytes = sizeof *op;
    return tensor_map_execute(&call, place);
}

tensor_t *tensor_elementwise(const tensor_elementwise_op *op, tensor_list inputs) {
    return TENSOR_CALL(tensor_apply_user_op(tensor_anew(), op, inputs));
}

tensor_t *tensor_elementwise_out(tensor_t *out, const tensor_elementwise_op *op, tensor_list inputs) {
    return TENSOR_CALL(tensor_check_loop_reaches(out) ? tensor_apply_user_op(tensor_into(out), op, inputs)
                                                      : NULL);
}
