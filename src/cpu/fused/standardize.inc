/* The passes of a norm over one block of elements: see tensor_norm_block.
 * Portable C leaves this kernel's slot empty, so its instance has no code. */

#define tensor_norm_load TENSOR_NAME(tensor_norm_load)
#define tensor_norm_store TENSOR_NAME(tensor_norm_store)
#define tensor_norm_factor TENSOR_NAME(tensor_norm_factor)
#define tensor_norm_standard TENSOR_NAME(tensor_norm_standard)

/* Visits each vector of a block. `at` counts elements within a run, which starts at `run`. */
#define TENSOR_FOR_NORM_VECTORS(block)                                                        \
    for (int64_t run = 0; run < (block).runs * (block).run_stride; run += (block).run_stride) \
        for (int64_t at = 0; at < (block).count; at += TENSOR_LANES)

/* The vector at element `at` of a run, with zeros past its end. */
TENSOR_INLINE tensor_vector tensor_norm_load(const tensor_norm_block *block, const void *data, int64_t at) {
    const tensor_lane *from = (const tensor_lane *)data + at;
    return TENSOR_LIKELY(at + TENSOR_LANES <= block->count) ? tensor_v_load(from)
                                                            : tensor_v_load_part(from, block->count - at);
}

TENSOR_INLINE void tensor_norm_store(const tensor_norm_block *block, void *data, int64_t at,
                                     tensor_vector x) {
    if (TENSOR_LIKELY(at + TENSOR_LANES <= block->count))
        tensor_v_store((tensor_lane *)data + at, x);
    else
        tensor_v_store_part((tensor_lane *)data + at, x, block->count - at);
}

/* The weight or the bias: its elements, or else the one that all share. */
TENSOR_INLINE tensor_vector tensor_norm_factor(const tensor_norm_block *block, const void *each,
                                               double shared, int64_t at) {
    return each ? tensor_norm_load(block, each, at) : tensor_v_splat((tensor_lane)shared);
}

/* The mean is subtracted in two parts, since rounding it would show where it is large beside the deviation.
 */
TENSOR_INLINE tensor_vector tensor_norm_standard(const tensor_norm_block *block, int64_t run, int64_t at) {
    tensor_lane rounded = (tensor_lane)block->mean;
    return tensor_v_fma(tensor_norm_load(block, (const tensor_lane *)block->input + run, at) -
                            tensor_v_splat(rounded),
                        tensor_v_splat((tensor_lane)block->scale),
                        tensor_v_splat((tensor_lane)((rounded - block->mean) * block->scale)));
}

static void TENSOR_NAME(tensor_norm_moments)(tensor_norm_block *given) {
    if (TENSOR_LANES == 1) return;
    const tensor_norm_block block = *given;
    const tensor_vector zero = tensor_v_splat(0), centre = tensor_v_splat((tensor_lane)block.mean);
    tensor_vector sum = zero, squares = zero;
    TENSOR_FOR_NORM_VECTORS(block) {
        tensor_vector x = tensor_norm_load(&block, (const tensor_lane *)block.input + run, at) - centre;
        if (at + TENSOR_LANES > block.count) x = tensor_v_select(tensor_v_first(block.count - at), x, zero);
        sum = sum + x;
        squares = squares + x * x;
    }
    given->sums[0] = tensor_v_sum(sum);
    given->sums[1] = tensor_v_sum(squares);
}

static void TENSOR_NAME(tensor_norm_apply)(tensor_norm_block *given) {
    if (TENSOR_LANES == 1) return;
    const tensor_norm_block block = *given;
    TENSOR_FOR_NORM_VECTORS(block) {
        tensor_norm_store(&block, (tensor_lane *)block.result + run, at,
                          tensor_v_fma(tensor_norm_standard(&block, run, at),
                                       tensor_norm_factor(&block, block.weights, block.weight, at),
                                       tensor_norm_factor(&block, block.biases, block.bias, at)));
    }
}

static void TENSOR_NAME(tensor_norm_gradient_sums)(tensor_norm_block *given) {
    if (TENSOR_LANES == 1) return;
    const tensor_norm_block block = *given;
    const tensor_vector zero = tensor_v_splat(0);
    tensor_vector sum = zero, products = zero;
    TENSOR_FOR_NORM_VECTORS(block) {
        tensor_vector grad = tensor_norm_load(&block, (const tensor_lane *)block.grad + run, at),
                      product = grad * tensor_norm_standard(&block, run, at);
        if (at + TENSOR_LANES > block.count)
            product = tensor_v_select(tensor_v_first(block.count - at), product, zero);
        if (block.grad_weights) {
            tensor_norm_store(&block, block.grad_weights, at,
                              tensor_norm_load(&block, block.grad_weights, at) + product);
            tensor_norm_store(&block, block.grad_biases, at,
                              tensor_norm_load(&block, block.grad_biases, at) + grad);
        }
        tensor_vector weight = tensor_norm_factor(&block, block.weights, 1, at);
        sum = sum + grad * weight;
        products = products + product * weight;
    }
    given->sums[0] = tensor_v_sum(sum);
    given->sums[1] = tensor_v_sum(products);
}

static void TENSOR_NAME(tensor_norm_gradient)(tensor_norm_block *given) {
    if (TENSOR_LANES == 1) return;
    const tensor_norm_block block = *given;
    const tensor_vector level = tensor_v_splat((tensor_lane)block.level),
                        tilt = tensor_v_splat((tensor_lane)-block.tilt);
    TENSOR_FOR_NORM_VECTORS(block) {
        tensor_vector grad = tensor_norm_load(&block, (const tensor_lane *)block.grad + run, at) *
                             tensor_norm_factor(&block, block.weights, block.weight, at);
        tensor_norm_store(&block, (tensor_lane *)block.result + run, at,
                          tensor_v_fma(tensor_norm_standard(&block, run, at), tilt, grad - level) *
                              tensor_v_splat((tensor_lane)block.scale));
    }
}

static tensor_norm_loop *const TENSOR_NAME(tensor_norm_loops)[] = {
    TENSOR_NAME(tensor_norm_moments), TENSOR_NAME(tensor_norm_apply), TENSOR_NAME(tensor_norm_gradient_sums),
    TENSOR_NAME(tensor_norm_gradient)};

#undef tensor_norm_load
#undef tensor_norm_store
#undef tensor_norm_factor
#undef tensor_norm_standard
#undef TENSOR_FOR_NORM_VECTORS
