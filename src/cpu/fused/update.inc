/* An optimizer's step on contiguous runs: the parameter, its gradient, and the moments that are kept. */
#include "cpu/fused/update_formula.inc"

#if TENSOR_LANES > 1 && TENSOR_LANE_BITS == 32
/* Plain SGD and plain Adam do so little that the tests for moments and tails would show, so here the compiler
 * knows the rule, and takes only whole vectors. Gives the number of elements that it has done. */
TENSOR_INLINE int64_t TENSOR_NAME(tensor_update_plainly)(TENSOR_NAME(tensor_update_constants) constants,
                                                         tensor_update_rule rule, char *const *data,
                                                         int64_t count) {
    const bool is_adam = rule == TENSOR_UPDATE_ADAM;
    tensor_lane *parameters = (tensor_lane *)data[0];
    const tensor_lane *grads = (const tensor_lane *)data[1];
    tensor_lane *means = is_adam ? (tensor_lane *)data[2] : NULL,
                *squares = is_adam ? (tensor_lane *)data[3] : NULL;
    constants.rule = rule;
    constants.keeps[TENSOR_MOMENT_PEAK] = constants.keeps[TENSOR_MOMENT_VELOCITY] = false;
    int64_t i = 0;
    for (; i + TENSOR_LANES <= count; i += TENSOR_LANES) {
        tensor_vector moments[TENSOR_MOMENT_COUNT];
        if (is_adam) moments[TENSOR_MOMENT_MEAN] = tensor_v_load(means + i);
        if (is_adam) moments[TENSOR_MOMENT_SQUARE] = tensor_v_load(squares + i);
        tensor_v_store(parameters + i,
                       TENSOR_NAME(tensor_update_formula)(&constants, tensor_v_load(parameters + i),
                                                          tensor_v_load(grads + i), moments));
        if (is_adam) tensor_v_store(means + i, moments[TENSOR_MOMENT_MEAN]);
        if (is_adam) tensor_v_store(squares + i, moments[TENSOR_MOMENT_SQUARE]);
    }
    return i;
}
#endif

static void TENSOR_NAME(tensor_update_loop)(const tensor_update_task *task, const tensor_update_item *item,
                                            char *const *data, int64_t count) {
    tensor_lane *parameters = (tensor_lane *)data[0], *runs[TENSOR_MOMENT_COUNT];
    const tensor_lane *grads = (const tensor_lane *)data[1];
    for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
        runs[moment] = task->operand_of[moment] ? (tensor_lane *)data[task->operand_of[moment]] : NULL;
    TENSOR_NAME(tensor_update_constants) constants;
    TENSOR_NAME(tensor_update_prepare)(&constants, task, item);

    int64_t done = 0;
#if TENSOR_LANES > 1 && TENSOR_LANE_BITS == 32
    if (item->plan.operands == 2)
        done = TENSOR_NAME(tensor_update_plainly)(constants, TENSOR_UPDATE_SGD, data, count);
    if (item->plan.operands == 4 && task->rule == TENSOR_UPDATE_ADAM)
        done = TENSOR_NAME(tensor_update_plainly)(constants, TENSOR_UPDATE_ADAM, data, count);
#endif
    for (int64_t i = done, left = count - done; left > 0; i += TENSOR_LANES, left -= TENSOR_LANES) {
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
