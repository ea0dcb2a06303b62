/* An optimizer's step on contiguous runs: the parameter, its gradient, and the moments that are kept. */
#include "cpu/fused/update_formula.inc"

/* Plain SGD does so little that the tests for moments would show. Here the compiler knows that there are
 * none.
 */
static void TENSOR_NAME(tensor_descent_loop)(const tensor_update_task *task, const tensor_update_item *item,
                                             char *const *data, int64_t count) {
    tensor_lane *parameters = (tensor_lane *)data[0];
    const tensor_lane *grads = (const tensor_lane *)data[1];
    TENSOR_NAME(tensor_update_constants) constants;
    TENSOR_NAME(tensor_update_prepare)(&constants, task, item);
    constants.rule = TENSOR_UPDATE_SGD;
    constants.keeps[TENSOR_MOMENT_VELOCITY] = false;
    for (int64_t i = 0, left = count; left > 0; i += TENSOR_LANES, left -= TENSOR_LANES) {
        tensor_vector parameter = TENSOR_NAME(tensor_update_formula)(
            &constants, tensor_v_load_left(parameters + i, left), tensor_v_load_left(grads + i, left), NULL);
        tensor_v_store_left(parameters + i, parameter, left);
    }
}

static void TENSOR_NAME(tensor_update_loop)(const tensor_update_task *task, const tensor_update_item *item,
                                            char *const *data, int64_t count) {
    tensor_lane *parameters = (tensor_lane *)data[0], *runs[TENSOR_MOMENT_COUNT];
    const tensor_lane *grads = (const tensor_lane *)data[1];
    for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
        runs[moment] = task->operand_of[moment] ? (tensor_lane *)data[task->operand_of[moment]] : NULL;
    TENSOR_NAME(tensor_update_constants) constants;
    TENSOR_NAME(tensor_update_prepare)(&constants, task, item);

    for (int64_t i = 0, left = count; left > 0; i += TENSOR_LANES, left -= TENSOR_LANES) {
        tensor_vector moments[TENSOR_MOMENT_COUNT];
        TENSOR_UNROLL(4)
        for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
            moments[moment] = runs[moment] ? tensor_v_load_left(runs[moment] + i, left) : tensor_v_splat(0);
        tensor_vector parameter =
            TENSOR_NAME(tensor_update_formula)(&constants, tensor_v_load_left(parameters + i, left),
                                               tensor_v_load_left(grads + i, left), moments);
        tensor_v_store_left(parameters + i, parameter, left);
        TENSOR_UNROLL(4)
        for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
            if (runs[moment]) tensor_v_store_left(runs[moment] + i, moments[moment], left);
    }
}
