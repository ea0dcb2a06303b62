/* An optimizer's step on vectors. It neither loads nor stores, so it serves any number of lanes. */

/* What is the same for every element of one parameter. */
typedef struct {
    tensor_update_rule rule;
    bool keeps[TENSOR_MOMENT_COUNT];
    bool decays, nesterov;
    tensor_vector sign, shrink, weight_decay;
    tensor_vector mean_intake, beta2, square_intake, inverse_scale, eps;
    tensor_vector momentum, intake, descent;
} TENSOR_NAME(tensor_update_constants);

TENSOR_INLINE void TENSOR_NAME(tensor_update_prepare)(TENSOR_NAME(tensor_update_constants) * constants,
                                                      const tensor_update_task *task,
                                                      const tensor_update_item *item) {
    constants->rule = task->rule;
    for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
        constants->keeps[moment] = task->operand_of[moment] != 0;
    constants->decays = task->weight_decay != 0;
    constants->nesterov = task->nesterov;
    constants->sign = tensor_v_splat((tensor_lane)(task->maximize ? -1 : 1));
    constants->shrink = tensor_v_splat((tensor_lane)task->shrink);
    constants->weight_decay = tensor_v_splat((tensor_lane)task->weight_decay);
    constants->mean_intake = tensor_v_splat((tensor_lane)(1 - task->beta1));
    constants->beta2 = tensor_v_splat((tensor_lane)task->beta2);
    constants->square_intake = tensor_v_splat((tensor_lane)(1 - task->beta2));
    constants->inverse_scale = tensor_v_splat((tensor_lane)item->inverse_scale);
    constants->eps = tensor_v_splat((tensor_lane)task->eps);
    constants->momentum = tensor_v_splat((tensor_lane)task->momentum);
    constants->intake = tensor_v_splat((tensor_lane)item->intake);
    constants->descent = tensor_v_splat((tensor_lane)-item->step_size);
}

/* Gives the parameter's new value, and advances `moments`, which is indexed by tensor_moment. Those that are
 * not kept come in as 0, and go out as anything. */
TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_update_formula)(const TENSOR_NAME(tensor_update_constants) * k,
                                                               tensor_vector parameter, tensor_vector grad,
                                                               tensor_vector *moments) {
    tensor_vector direction = grad * k->sign;
    parameter = parameter * k->shrink;
    if (k->decays) direction = tensor_v_fma(k->weight_decay, parameter, direction);

    if (k->rule != TENSOR_UPDATE_SGD) {
        tensor_vector mean = moments[TENSOR_MOMENT_MEAN], square = k->beta2 * moments[TENSOR_MOMENT_SQUARE];
        mean = moments[TENSOR_MOMENT_MEAN] = tensor_v_fma(k->mean_intake, direction - mean, mean);
        square = moments[TENSOR_MOMENT_SQUARE] =
            tensor_v_fma(k->square_intake * direction, direction, square);
        if (k->keeps[TENSOR_MOMENT_PEAK])
            square = moments[TENSOR_MOMENT_PEAK] = tensor_v_maximum(moments[TENSOR_MOMENT_PEAK], square);
        if (k->rule == TENSOR_UPDATE_ADAM)
            direction = mean;
        else if (k->keeps[TENSOR_MOMENT_MEAN])
            square = tensor_v_fma(-mean, mean, square);
        direction = direction / tensor_v_fma(tensor_v_sqrt(square), k->inverse_scale, k->eps);
    }
    if (k->keeps[TENSOR_MOMENT_VELOCITY]) {
        tensor_vector velocity =
            tensor_v_fma(k->intake, direction, k->momentum * moments[TENSOR_MOMENT_VELOCITY]);
        moments[TENSOR_MOMENT_VELOCITY] = velocity;
        direction = k->nesterov ? tensor_v_fma(k->momentum, velocity, direction) : velocity;
    }
    return tensor_v_fma(k->descent, direction, parameter);
}
