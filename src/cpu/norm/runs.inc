/* The passes of a norm over the elements of one statistic: see tensor_norm_runs.
 * Portable C leaves this kernel's slot empty, so its instance has no code. */

#define TENSOR_NORM_PAIR ((int64_t)2 * TENSOR_LANES)
#define tensor_norm_load TENSOR_NAME(tensor_norm_load)
#define tensor_norm_store TENSOR_NAME(tensor_norm_store)
#define tensor_norm_scaling TENSOR_NAME(tensor_norm_scaling)
#define tensor_norm_scaling_of TENSOR_NAME(tensor_norm_scaling_of)
#define tensor_norm_standard TENSOR_NAME(tensor_norm_standard)
#define tensor_norm_factor TENSOR_NAME(tensor_norm_factor)
#define tensor_norm_factor_of TENSOR_NAME(tensor_norm_factor_of)
#define tensor_norm_factor_at TENSOR_NAME(tensor_norm_factor_at)

/* The vector at element `at` of a run, with zeros from `end` on. */
TENSOR_INLINE tensor_vector tensor_norm_load(const tensor_lane *run, int64_t at, int64_t end) {
    return TENSOR_LIKELY(at + TENSOR_LANES <= end) ? tensor_v_load(run + at)
                                                   : tensor_v_load_part(run + at, end - at);
}

TENSOR_INLINE void tensor_norm_store(tensor_lane *run, int64_t at, int64_t end, tensor_vector x) {
    if (TENSOR_LIKELY(at + TENSOR_LANES <= end))
        tensor_v_store(run + at, x);
    else
        tensor_v_store_part(run + at, x, end - at);
}

/* The mean is subtracted in two parts, since rounding it would show where it is large beside the deviation.
 */
typedef struct {
    tensor_vector centre, scale, rest;
} tensor_norm_scaling;

TENSOR_INLINE tensor_norm_scaling tensor_norm_scaling_of(double mean, double var, double eps) {
    double scale = 1 / sqrt(var + eps);
    tensor_norm_scaling scaling = {tensor_v_splat((tensor_lane)mean), tensor_v_splat((tensor_lane)scale),
                                   tensor_v_splat((tensor_lane)(((tensor_lane)mean - mean) * scale))};
    return scaling;
}

TENSOR_INLINE tensor_vector tensor_norm_standard(const tensor_norm_scaling *scaling, tensor_vector x) {
    return tensor_v_fma(x - scaling->centre, scaling->scale, scaling->rest);
}

/* The weight or the bias of a run: one for each element, or else one that all share. */
typedef struct {
    const tensor_lane *each;
    tensor_lane shared;
} tensor_norm_factor;

TENSOR_INLINE tensor_norm_factor tensor_norm_factor_of(const tensor_norm_runs *runs, const void *data,
                                                       int64_t run, tensor_lane otherwise) {
    tensor_norm_factor factor = {runs->weighs_each ? (const tensor_lane *)data : NULL,
                                 data ? ((const tensor_lane *)data)[run * runs->channel_step] : otherwise};
    return factor;
}

TENSOR_INLINE tensor_vector tensor_norm_factor_at(tensor_norm_factor factor, int64_t at, int64_t end) {
    return TENSOR_LIKELY(factor.each) ? tensor_norm_load(factor.each, at, end)
                                      : tensor_v_splat(factor.shared);
}

/* The means of the elements less `centre`, and of the squares of that. */
TENSOR_INLINE void TENSOR_NAME(tensor_norm_moments)(const tensor_norm_runs *runs, tensor_lane centre,
                                                    double *means) {
    const tensor_vector zero = tensor_v_splat(0), centres = tensor_v_splat(centre);
    means[0] = means[1] = 0;
    for (int64_t run = 0; run < runs->runs; run++) {
        const tensor_lane *input = (const tensor_lane *)runs->input + run * runs->run_stride;
        for (int64_t at = 0; at < runs->length;) {
            const int64_t end = tensor_lesser(at + TENSOR_NORM_BLOCK, runs->length);
            tensor_vector sum = zero, squares = zero;
            for (; at + TENSOR_NORM_PAIR <= end; at += TENSOR_NORM_PAIR) {
                tensor_vector x = tensor_v_load(input + at) - centres,
                              y = tensor_v_load(input + at + TENSOR_LANES) - centres;
                sum = sum + (x + y);
                squares = squares + tensor_v_fma(x, x, y * y);
            }
            for (; at < end; at += TENSOR_LANES) {
                tensor_vector x = tensor_norm_load(input, at, end) - centres;
                if (!TENSOR_LIKELY(at + TENSOR_LANES <= end))
                    x = tensor_v_select(tensor_v_first(end - at), x, zero);
                sum = sum + x;
                squares = squares + x * x;
            }
            means[0] += tensor_v_sum(sum);
            means[1] += tensor_v_sum(squares);
        }
    }
    means[0] = runs->centres ? means[0] * runs->share : 0;
    means[1] *= runs->share;
}

static void TENSOR_NAME(tensor_norm_forward)(const tensor_norm_runs *runs) {
    if (TENSOR_LANES == 1) return;
    double mean = 0, var = 0, means[2];
    for (int attempt = 0; attempt < 2; attempt++) {
        TENSOR_NAME(tensor_norm_moments)(runs, (tensor_lane)mean, means);
        if (tensor_settle_moments((tensor_lane)mean, means[0], means[1], &mean, &var)) break;
    }
    *runs->mean = mean;
    *runs->var = var;
    const tensor_norm_scaling scaling = tensor_norm_scaling_of(mean, var, runs->eps);
    for (int64_t run = 0, end = runs->length; run < runs->runs; run++) {
        const tensor_lane *input = (const tensor_lane *)runs->input + run * runs->run_stride;
        tensor_lane *result = (tensor_lane *)runs->result + run * runs->run_stride;
        const tensor_norm_factor weight = tensor_norm_factor_of(runs, runs->weight, run, 1);
        const tensor_norm_factor bias = tensor_norm_factor_of(runs, runs->bias, run, 0);
        int64_t at = 0;
        /* A layer norm with all its parameters has a loop without a branch. */
        for (; weight.each && bias.each && at + TENSOR_NORM_PAIR <= end; at += TENSOR_NORM_PAIR) {
            tensor_fetch_bytes(input + at, TENSOR_FETCH_AHEAD, 2 * sizeof(tensor_vector));
            tensor_fetch_bytes(result + at, TENSOR_FETCH_AHEAD, 2 * sizeof(tensor_vector));
            TENSOR_UNROLL_ALL
            for (int64_t i = 0; i < TENSOR_NORM_PAIR; i += TENSOR_LANES)
                tensor_v_store(result + at + i,
                               tensor_v_fma(tensor_norm_standard(&scaling, tensor_v_load(input + at + i)),
                                            tensor_v_load(weight.each + at + i),
                                            tensor_v_load(bias.each + at + i)));
        }
        for (; at < end; at += TENSOR_LANES) {
            tensor_fetch(input + at, TENSOR_FETCH_AHEAD);
            tensor_fetch(result + at, TENSOR_FETCH_AHEAD);
            tensor_norm_store(result, at, end,
                              tensor_v_fma(tensor_norm_standard(&scaling, tensor_norm_load(input, at, end)),
                                           tensor_norm_factor_at(weight, at, end),
                                           tensor_norm_factor_at(bias, at, end)));
        }
    }
}

/* Adds one run to the gradients of the weight and the bias. `totals` gain the sums of the weighted gradient,
 * and of that times the standardised input. */
TENSOR_INLINE void TENSOR_NAME(tensor_norm_gradient_sums)(const tensor_norm_runs *runs, int64_t run,
                                                          const tensor_norm_scaling *scaling,
                                                          double *totals) {
    const tensor_vector zero = tensor_v_splat(0);
    const tensor_lane *input = (const tensor_lane *)runs->input + run * runs->run_stride;
    const tensor_lane *grads = (const tensor_lane *)runs->grad + run * runs->run_stride;
    tensor_lane *grad_weight = (tensor_lane *)runs->grad_weight, *grad_bias = (tensor_lane *)runs->grad_bias;
    const tensor_norm_factor weight = tensor_norm_factor_of(runs, runs->weight, run, 1);
    const bool weighs_each = runs->weighs_each;
    double sums[2] = {0, 0};
    for (int64_t at = 0; at < runs->length;) {
        const int64_t end = tensor_lesser(at + TENSOR_NORM_BLOCK, runs->length);
        tensor_vector sum = zero, products = zero;
        for (; at < end; at += TENSOR_LANES) {
            tensor_vector grad = tensor_norm_load(grads, at, end);
            tensor_vector product = grad * tensor_norm_standard(scaling, tensor_norm_load(input, at, end));
            if (!TENSOR_LIKELY(at + TENSOR_LANES <= end))
                product = tensor_v_select(tensor_v_first(end - at), product, zero);
            if (weighs_each) {
                tensor_vector factor = tensor_norm_factor_at(weight, at, end);
                tensor_norm_store(grad_weight, at, end, tensor_norm_load(grad_weight, at, end) + product);
                tensor_norm_store(grad_bias, at, end, tensor_norm_load(grad_bias, at, end) + grad);
                grad = grad * factor;
                product = product * factor;
            }
            sum = sum + grad;
            products = products + product;
        }
        sums[0] += tensor_v_sum(sum);
        sums[1] += tensor_v_sum(products);
    }
    for (int i = 0; i < 2; i++)
        totals[i] += weighs_each ? sums[i] : sums[i] * weight.shared;
    if (weighs_each) return;
    grad_bias[run * runs->channel_step] += (tensor_lane)sums[0];
    grad_weight[run * runs->channel_step] += (tensor_lane)sums[1];
}

static void TENSOR_NAME(tensor_norm_backward)(const tensor_norm_runs *runs) {
    if (TENSOR_LANES == 1) return;
    const tensor_norm_scaling scaling = tensor_norm_scaling_of(*runs->mean, *runs->var, runs->eps);
    double totals[2] = {0, 0};
    for (int64_t run = 0; run < runs->runs; run++)
        TENSOR_NAME(tensor_norm_gradient_sums)(runs, run, &scaling, totals);
    const tensor_vector level = tensor_v_splat(runs->centres ? (tensor_lane)(totals[0] * runs->share) : 0);
    const tensor_vector tilt = tensor_v_splat((tensor_lane)(-totals[1] * runs->share));
    for (int64_t run = 0, end = runs->length; runs->result && run < runs->runs; run++) {
        const tensor_lane *input = (const tensor_lane *)runs->input + run * runs->run_stride;
        const tensor_lane *grads = (const tensor_lane *)runs->grad + run * runs->run_stride;
        tensor_lane *result = (tensor_lane *)runs->result + run * runs->run_stride;
        const tensor_norm_factor weight = tensor_norm_factor_of(runs, runs->weight, run, 1);
        for (int64_t at = 0; at < end; at += TENSOR_LANES) {
            tensor_fetch(input + at, TENSOR_FETCH_AHEAD);
            tensor_fetch(grads + at, TENSOR_FETCH_AHEAD);
            tensor_fetch(result + at, TENSOR_FETCH_AHEAD);
            tensor_vector grad = tensor_norm_load(grads, at, end) * tensor_norm_factor_at(weight, at, end);
            tensor_vector standard = tensor_norm_standard(&scaling, tensor_norm_load(input, at, end));
            tensor_norm_store(result, at, end, tensor_v_fma(standard, tilt, grad - level) * scaling.scale);
        }
    }
}

#undef TENSOR_NORM_PAIR
#undef tensor_norm_load
#undef tensor_norm_store
#undef tensor_norm_scaling
#undef tensor_norm_scaling_of
#undef tensor_norm_standard
#undef tensor_norm_factor
#undef tensor_norm_factor_of
#undef tensor_norm_factor_at
