/* Softmax and its gradient, over a strip of vectors: see tensor_softmax_strip. */

#define tensor_strip_load TENSOR_NAME(tensor_strip_load)
#define tensor_strip_store TENSOR_NAME(tensor_strip_store)
#define tensor_strip_total TENSOR_NAME(tensor_strip_total)
#define tensor_strip_add TENSOR_NAME(tensor_strip_add)

/* Vector `i` of the strip. Lanes past its end hold `filler`. */
TENSOR_INLINE tensor_vector tensor_strip_load(const tensor_softmax_strip *strip, const void *data, int64_t i,
                                              tensor_lane filler) {
    const tensor_lane *from = (const tensor_lane *)data + i * strip->step;
    if (TENSOR_LIKELY(i < strip->whole)) return tensor_v_load(from);
    return tensor_v_select(tensor_v_first(strip->part), tensor_v_load_part(from, strip->part),
                           tensor_v_splat(filler));
}

TENSOR_INLINE void tensor_strip_store(const tensor_softmax_strip *strip, int64_t i, tensor_vector x) {
    tensor_lane *to = (tensor_lane *)strip->result + i * strip->step;
    if (TENSOR_LIKELY(i < strip->whole))
        tensor_v_store(to, x);
    else
        tensor_v_store_part(to, x, strip->part);
}

/* A sum in two levels, so that it stays accurate over a vocabulary. */
TENSOR_INLINE void tensor_strip_add(tensor_vector sums[2], int64_t i, tensor_vector x) {
    sums[0] = sums[0] + x;
    if (TENSOR_LIKELY((uint64_t)(i + 1) % TENSOR_SOFTMAX_BLOCK != 0)) return;
    sums[1] = sums[1] + sums[0];
    sums[0] = tensor_v_splat(0);
}

TENSOR_INLINE tensor_vector tensor_strip_total(const tensor_softmax_strip *strip,
                                               const tensor_vector sums[2]) {
    if (strip->interleaved) return sums[0] + sums[1];
    return tensor_v_splat(tensor_v_sum(sums[0] + sums[1]));
}

/* It skips NaN, which reaches every result through the sum. */
TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_strip_greatest)(const tensor_softmax_strip *strip) {
    const tensor_lane *from = (const tensor_lane *)strip->source;
    tensor_vector greatest = tensor_v_splat(-INFINITY), other = greatest;
    int64_t i = 0;
    for (; TENSOR_LANES > 1 && i + 2 <= strip->whole; i += 2) {
        greatest = tensor_v_max(tensor_v_load(from + i * strip->step), greatest);
        other = tensor_v_max(tensor_v_load(from + (i + 1) * strip->step), other);
    }
    for (; i < strip->vectors; i++)
        other = tensor_v_max(tensor_strip_load(strip, from, i, -INFINITY), other);
    greatest = tensor_v_max(greatest, other);
    return strip->interleaved ? greatest : tensor_v_splat(tensor_v_greatest_number(greatest));
}

static void TENSOR_NAME(tensor_softmax_forward)(const tensor_softmax_strip *given) {
    const tensor_softmax_strip strip = *given;
    tensor_vector greatest = TENSOR_NAME(tensor_strip_greatest)(&strip),
                  sums[2] = {tensor_v_splat(0), tensor_v_splat(0)};
    for (int64_t i = 0; i < strip.vectors; i++) {
        /* The exponentials leave time to fetch the next strip. */
        tensor_fetch((const tensor_lane *)strip.source + i * strip.step, strip.next);
        tensor_fetch((const tensor_lane *)strip.result + i * strip.step, strip.next);
        tensor_vector power =
            tensor_v_exp_for_softmax(tensor_strip_load(&strip, strip.source, i, -INFINITY) - greatest);
        tensor_strip_add(sums, i, power);
        if (!strip.logarithmic) tensor_strip_store(&strip, i, power);
    }
    tensor_vector total = tensor_strip_total(&strip, sums);
    if (strip.logarithmic) {
        total = tensor_v_log(total);
        for (int64_t i = 0; i < strip.vectors; i++)
            tensor_strip_store(&strip, i, tensor_strip_load(&strip, strip.source, i, 0) - greatest - total);
    } else {
        total = tensor_v_splat(1) / total;
        for (int64_t i = 0; i < strip.vectors; i++)
            tensor_strip_store(&strip, i, tensor_strip_load(&strip, strip.result, i, 0) * total);
    }
}

static void TENSOR_NAME(tensor_softmax_gradient)(const tensor_softmax_strip *given) {
    const tensor_softmax_strip strip = *given;
    tensor_vector sums[2] = {tensor_v_splat(0), tensor_v_splat(0)};
    for (int64_t i = 0; i < strip.vectors; i++) {
        tensor_vector term = tensor_strip_load(&strip, strip.grad, i, 0);
        if (!strip.logarithmic) term = term * tensor_strip_load(&strip, strip.source, i, 0);
        tensor_strip_add(sums, i, term);
    }
    tensor_vector total = tensor_strip_total(&strip, sums);
    for (int64_t i = 0; i < strip.vectors; i++) {
        tensor_vector grad = tensor_strip_load(&strip, strip.grad, i, 0),
                      result = tensor_strip_load(&strip, strip.source, i, 0);
        tensor_strip_store(&strip, i,
                           strip.logarithmic ? grad - tensor_v_exp(result) * total : result * (grad - total));
    }
}

static const tensor_softmax_loops TENSOR_NAME(tensor_softmax_on) = {
    TENSOR_NAME(tensor_softmax_forward), TENSOR_NAME(tensor_softmax_gradient), TENSOR_LANES};

#undef tensor_strip_load
#undef tensor_strip_store
#undef tensor_strip_total
#undef tensor_strip_add
