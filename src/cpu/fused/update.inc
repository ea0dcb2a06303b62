/* An optimizer's step on contiguous runs: the parameter, its gradient, and the state that the rule keeps. */

static void TENSOR_NAME(tensor_update_loop)(const tensor_update_task *task, const tensor_update_item *item,
                                            char *const *data, int64_t count) {
    tensor_lane *parameters = (tensor_lane *)data[0], *means = (tensor_lane *)data[2];
    tensor_lane *squares = (tensor_lane *)data[3];
    const tensor_lane *grads = (const tensor_lane *)data[1];
    const tensor_update_rule rule = task->rule;
    const bool decays = task->weight_decay != 0;
    const tensor_vector shrink = tensor_v_splat((tensor_lane)task->shrink);
    const tensor_vector decay = tensor_v_splat((tensor_lane)task->weight_decay);
    const tensor_vector beta1 = tensor_v_splat((tensor_lane)task->beta1);
    const tensor_vector beta2 = tensor_v_splat((tensor_lane)task->beta2);
    const tensor_vector rest1 = tensor_v_splat((tensor_lane)(1 - task->beta1));
    const tensor_vector rest2 = tensor_v_splat((tensor_lane)(1 - task->beta2));
    const tensor_vector eps = tensor_v_splat((tensor_lane)task->eps);
    const tensor_vector descent = tensor_v_splat((tensor_lane)-item->step_size);
    const tensor_vector inverse_scale = tensor_v_splat((tensor_lane)item->inverse_scale);

    for (int64_t i = 0, left = count; left > 0; i += TENSOR_LANES, left -= TENSOR_LANES) {
        tensor_vector parameter = tensor_v_load_left(parameters + i, left) * shrink;
        tensor_vector direction = tensor_v_load_left(grads + i, left);
        if (decays) direction = tensor_v_fma(decay, parameter, direction);
        if (rule == TENSOR_UPDATE_MOMENTUM) {
            direction = tensor_v_fma(beta1, tensor_v_load_left(means + i, left), direction);
            tensor_v_store_left(means + i, direction, left);
        } else if (rule == TENSOR_UPDATE_ADAM) {
            tensor_vector mean = tensor_v_load_left(means + i, left);
            tensor_vector square = beta2 * tensor_v_load_left(squares + i, left);
            mean = tensor_v_fma(rest1, direction - mean, mean);
            square = tensor_v_fma(rest2 * direction, direction, square);
            tensor_v_store_left(means + i, mean, left);
            tensor_v_store_left(squares + i, square, left);
            direction = mean / tensor_v_fma(tensor_v_sqrt(square), inverse_scale, eps);
        }
        tensor_v_store_left(parameters + i, tensor_v_fma(descent, direction, parameter), left);
    }
}
