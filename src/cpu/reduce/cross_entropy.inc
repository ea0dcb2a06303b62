/* The gradient of some rows of a cross-entropy. Portable C leaves this kernel's slot empty. */

static void TENSOR_NAME(tensor_cross_entropy_gradient)(void *context, int64_t begin, int64_t end) {
    if (TENSOR_LANES == 1) return;
    const tensor_cross_entropy_job *job = (const tensor_cross_entropy_job *)context;
    const tensor_cross_entropy_task task = *job->task;
    for (int64_t row = begin; row < end; row++) {
        const tensor_lane *logarithms = (const tensor_lane *)task.log_probabilities + row * task.classes;
        tensor_lane *result = (tensor_lane *)task.result + row * task.classes;
        const bool counts = task.targets[row] != task.ignored;
        const tensor_lane grad =
            counts ? ((const tensor_lane *)task.grad)[task.reduces ? 0 : row] / (tensor_lane)job->divisor : 0;
        for (int64_t i = 0; i < task.classes; i += TENSOR_LANES) {
            const int64_t left = task.classes - i;
            tensor_fetch(result + i, TENSOR_FETCH_AHEAD);
            tensor_vector x = left >= TENSOR_LANES ? tensor_v_load(logarithms + i)
                                                   : tensor_v_load_part(logarithms + i, left);
            x = tensor_v_exp_for_softmax(x) * tensor_v_splat(grad);
            if (TENSOR_LIKELY(left >= TENSOR_LANES))
                tensor_v_store(result + i, x);
            else
                tensor_v_store_part(result + i, x, left);
        }
        if (counts) result[task.targets[row]] -= grad;
    }
}
