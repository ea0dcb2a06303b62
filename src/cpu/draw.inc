/* Uniform and normal numbers, for one floating type and instruction set. Buffers hold whole groups. */

/* `count` numbers in [0, 1), each from as many low bits of a draw as the type has digits. */
static void TENSOR_NAME(tensor_draw_units)(tensor_random_state *state, tensor_lane *units, int count) {
    const int words_each = TENSOR_LANE_BITS / 32;
    uint32_t words[TENSOR_DRAW_BLOCK * (TENSOR_LANE_BITS / 32)];
    int64_t padded = tensor_divide_up(count, TENSOR_RANDOM_GROUP) * TENSOR_RANDOM_GROUP;
    memset(words + (padded - TENSOR_RANDOM_GROUP) * words_each, 0, TENSOR_RANDOM_GROUP * sizeof(tensor_lane));
    tensor_twister_draw(state, words, count * words_each);
    for (int64_t i = 0; i < padded; i++) {
#if TENSOR_LANE_BITS == 32
        units[i] = (float)(int32_t)(words[i] & 0xffffff) * 0x1p-24f;
#else
        units[i] = (int32_t)(words[2 * i] & 0x1fffff) * 0x1p-21 + words[2 * i + 1] * 0x1p-53;
#endif
    }
}

static void TENSOR_NAME(tensor_draw_uniform)(tensor_random_state *state, void *block, int count, double from,
                                             double to) {
    tensor_lane *values = (tensor_lane *)block;
    TENSOR_NAME(tensor_draw_units)(state, values, count);
    if (from == 0 && to == 1) return;
    tensor_lane low = (tensor_lane)from;
    tensor_lane high = (tensor_lane)to;
    for (int64_t i = 0; i < count; i += TENSOR_LANES) {
        /* PyTorch's numbers come from a fused operation, so portable C needs one too. */
#if TENSOR_LANES == 1
        tensor_vector value = TENSOR_LIBM(fma)(values[i], high - low, low);
#else
        tensor_vector value =
            tensor_v_fma(tensor_v_load(values + i), tensor_v_splat(high - low), tensor_v_splat(low));
#endif
        tensor_v_store(values + i,
                       tensor_v_select(tensor_v_eq(value, tensor_v_splat(high)), tensor_v_splat(low), value));
    }
}

/* Box and Muller's method, in PyTorch's order: the first half of each group gives radii and receives the
 * cosines, and the second gives angles and receives the sines. `count` is a number of whole groups. */
static void TENSOR_NAME(tensor_draw_normal)(tensor_random_state *state, void *block, int count, double mean,
                                            double std) {
    const int half = TENSOR_RANDOM_GROUP / 2;
    const size_t half_bytes = TENSOR_RANDOM_GROUP / 2 * sizeof(tensor_lane);
    tensor_lane *values = (tensor_lane *)block;
    tensor_lane firsts[TENSOR_DRAW_BLOCK / 2];
    tensor_lane seconds[TENSOR_DRAW_BLOCK / 2];
    int pairs = count / 2;

    TENSOR_NAME(tensor_draw_units)(state, values, count);
    for (int64_t i = 0; i < pairs; i += half) {
        memcpy(firsts + i, values + 2 * i, half_bytes);
        memcpy(seconds + i, values + 2 * i + half, half_bytes);
    }
    for (int i = pairs; i % TENSOR_LANES != 0; i++)
        firsts[i] = seconds[i] = 0;

    tensor_vector centre = tensor_v_splat((tensor_lane)mean);
    tensor_vector scale = tensor_v_splat((tensor_lane)std);
    for (int64_t i = 0; i < pairs; i += TENSOR_LANES) {
        tensor_vector logarithm = tensor_v_log(tensor_v_splat(1) - tensor_v_load(firsts + i));
        tensor_vector radius = tensor_v_sqrt(tensor_v_splat(-2) * logarithm);
        tensor_vector angle = tensor_v_splat((tensor_lane)TENSOR_FULL_TURN) * tensor_v_load(seconds + i);
        tensor_v_store(firsts + i, tensor_v_fma(radius * tensor_v_cos(angle), scale, centre));
        tensor_v_store(seconds + i, tensor_v_fma(radius * tensor_v_sin(angle), scale, centre));
    }

    for (int64_t i = 0; i < pairs; i += half) {
        memcpy(values + 2 * i, firsts + i, half_bytes);
        memcpy(values + 2 * i + half, seconds + i, half_bytes);
    }
}
