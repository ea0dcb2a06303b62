/* Folds of floating lines: see cpu/reduce/fold.h. A minimum is the maximum of the negated elements, until
 * tensor_finish_folds negates it back. Each loop takes `fold` as a constant, and is compiled once for each.
 */

#define tensor_fold_identity TENSOR_NAME(tensor_fold_identity)
#define tensor_fold_term TENSOR_NAME(tensor_fold_term)
#define tensor_fold_pair TENSOR_NAME(tensor_fold_pair)
#define tensor_fold_operand TENSOR_NAME(tensor_fold_operand)
#define tensor_fold_streams TENSOR_NAME(tensor_fold_streams)
#define tensor_fold_rest TENSOR_NAME(tensor_fold_rest)
#define tensor_fold_each_line TENSOR_NAME(tensor_fold_each_line)
#define tensor_fold_group TENSOR_NAME(tensor_fold_group)

TENSOR_INLINE tensor_vector tensor_fold_identity(tensor_fold_kind fold) {
    return tensor_v_splat(fold == TENSOR_FOLD_MAX ? -INFINITY : fold == TENSOR_FOLD_PRODUCT ? 1 : 0);
}

/* `operand` is the center for squares, and the sign for extremes. */
TENSOR_INLINE tensor_vector tensor_fold_term(tensor_fold_kind fold, tensor_vector x, tensor_vector operand) {
    if (fold == TENSOR_FOLD_SQUARES) return (x - operand) * (x - operand);
    if (fold == TENSOR_FOLD_MAX) return x * operand;
    return x;
}

TENSOR_INLINE tensor_vector tensor_fold_pair(tensor_fold_kind fold, tensor_vector a, tensor_vector b) {
    if (fold == TENSOR_FOLD_MAX) return tensor_v_maximum(a, b);
    return fold == TENSOR_FOLD_PRODUCT ? a * b : a + b;
}

TENSOR_INLINE tensor_vector tensor_fold_operand(tensor_fold_kind fold, const tensor_fold_block *block,
                                                int64_t line) {
    if (fold == TENSOR_FOLD_SQUARES) return tensor_v_splat(((const tensor_lane *)block->centers)[line]);
    return tensor_v_splat(block->fold == TENSOR_FOLD_MIN ? -1 : 1);
}

/* Folds the first `length` elements of `streams` lines side by side: `first`, `first + gap` and so on.
 * Unrolled, each line has load instructions of its own, which is how prefetchers tell streams apart. */
TENSOR_INLINE void tensor_fold_streams(tensor_fold_kind fold, const tensor_fold_block *block, int64_t first,
                                       int64_t gap, int streams, int64_t length, tensor_vector *totals) {
    const int64_t lanes = TENSOR_LANES;
    tensor_vector running[TENSOR_FOLD_STREAMS];
    TENSOR_UNROLL_ALL
    for (int stream = 0; stream < streams; stream++)
        running[stream] = tensor_fold_identity(fold);
    for (int64_t i = 0; i < length; i += 4 * lanes) {
        TENSOR_UNROLL_ALL
        for (int stream = 0; stream < streams; stream++) {
            int64_t line = first + stream * gap;
            const tensor_lane *x = (const tensor_lane *)block->data + line * block->stride + i;
            tensor_vector operand = tensor_fold_operand(fold, block, line);
            tensor_vector a = tensor_fold_term(fold, tensor_v_load(x), operand);
            tensor_vector b = tensor_fold_term(fold, tensor_v_load(x + lanes), operand);
            tensor_vector c = tensor_fold_term(fold, tensor_v_load(x + 2 * lanes), operand);
            tensor_vector d = tensor_fold_term(fold, tensor_v_load(x + 3 * lanes), operand);
            tensor_vector four =
                tensor_fold_pair(fold, tensor_fold_pair(fold, a, b), tensor_fold_pair(fold, c, d));
            running[stream] = tensor_fold_pair(fold, running[stream], four);
        }
    }
    TENSOR_UNROLL_ALL
    for (int stream = 0; stream < streams; stream++)
        totals[stream] = running[stream];
}

/* Adds the elements of a line from `begin` on to `total`, and stores the result. */
TENSOR_INLINE void tensor_fold_rest(tensor_fold_kind fold, const tensor_fold_block *block, int64_t line,
                                    int64_t begin, tensor_vector total) {
    const tensor_lane *x = (const tensor_lane *)block->data + line * block->stride;
    tensor_vector operand = tensor_fold_operand(fold, block, line);
    for (int64_t i = begin; i < block->length; i += TENSOR_LANES) {
        int64_t part = tensor_lesser(block->length - i, TENSOR_LANES);
        tensor_vector term = tensor_fold_term(fold, tensor_v_load_part(x + i, part), operand);
        total = tensor_v_select(tensor_v_first(part), tensor_fold_pair(fold, total, term), total);
    }
    ((tensor_lane *)block->totals)[line] =
        fold == TENSOR_FOLD_MAX ? tensor_v_greatest(total) : tensor_v_sum(total);
}

TENSOR_INLINE void tensor_fold_each_line(tensor_fold_kind fold, const tensor_fold_block *block) {
    const int64_t whole = block->length - block->length % ((int64_t)4 * TENSOR_LANES);
    const int64_t gap = block->count / TENSOR_FOLD_STREAMS;
    tensor_vector totals[TENSOR_FOLD_STREAMS];
    for (int64_t first = 0; first < gap; first++) {
        tensor_fold_streams(fold, block, first, gap, TENSOR_FOLD_STREAMS, whole, totals);
        for (int stream = 0; stream < TENSOR_FOLD_STREAMS; stream++)
            tensor_fold_rest(fold, block, first + stream * gap, whole, totals[stream]);
    }
    for (int64_t line = gap * TENSOR_FOLD_STREAMS; line < block->count; line++) {
        tensor_fold_streams(fold, block, line, 0, 1, whole, totals);
        tensor_fold_rest(fold, block, line, whole, totals[0]);
    }
}

/* The first element that equals `wanted` or is NaN; there is one. It looks at 64 between branches. */
static int64_t TENSOR_NAME(tensor_find_extreme)(const tensor_lane *x, int64_t length, tensor_lane wanted) {
    for (int64_t start = 0;; start += 64) {
        int64_t count = tensor_lesser(length - start, 64);
        uint64_t found = 0;
        for (int64_t i = 0; i < count; i += TENSOR_LANES) {
            tensor_vector part = tensor_v_load_part(x + start + i, tensor_lesser(count - i, TENSOR_LANES));
            tensor_vector_mask matches =
                tensor_v_or(tensor_v_eq(part, tensor_v_splat(wanted)), tensor_v_isnan(part));
            found |= (uint64_t)tensor_v_mask_bits(matches) << i;
        }
        if (found) return start + tensor_lowest_set_bit(found);
    }
}

static void TENSOR_NAME(tensor_fold_along)(const tensor_fold_block *given) {
    const tensor_fold_block block = *given;
    switch (block.fold) {
    case TENSOR_FOLD_SUM: tensor_fold_each_line(TENSOR_FOLD_SUM, &block); return;
    case TENSOR_FOLD_SQUARES: tensor_fold_each_line(TENSOR_FOLD_SQUARES, &block); return;
#if TENSOR_LANES == 1
    case TENSOR_FOLD_PRODUCT: tensor_fold_each_line(TENSOR_FOLD_PRODUCT, &block); return;
#endif
    default: tensor_fold_each_line(TENSOR_FOLD_MAX, &block);
    }
    for (int64_t line = 0; block.indices && line < block.count; line++) {
        const tensor_lane *x = (const tensor_lane *)block.data + line * block.stride;
        tensor_lane total = ((const tensor_lane *)block.totals)[line];
        int64_t index =
            TENSOR_NAME(tensor_find_extreme)(x, block.length, block.fold == TENSOR_FOLD_MIN ? -total : total);
        ((tensor_lane *)block.indices)[line] = (tensor_lane)index;
    }
}

/* Folds elements `begin` to `end` of interleaved lines into their totals. */
TENSOR_INLINE void tensor_fold_group(tensor_fold_kind fold, const tensor_fold_block *block, int64_t begin,
                                     int64_t end) {
    tensor_vector operand = tensor_v_splat(block->fold == TENSOR_FOLD_MIN ? -1 : 1);
    for (int64_t line = 0; line < block->count; line += TENSOR_LANES) {
        const tensor_lane *x = (const tensor_lane *)block->data + line;
        tensor_lane *totals = (tensor_lane *)block->totals + line;
        int64_t part = tensor_lesser(block->count - line, TENSOR_LANES);
        if (fold == TENSOR_FOLD_SQUARES) operand = tensor_v_load((const tensor_lane *)block->centers + line);
        tensor_vector total = tensor_fold_identity(fold);
        for (int64_t i = begin; i < end; i++)
            total = tensor_fold_pair(
                fold, total,
                tensor_fold_term(fold, tensor_v_load_part(x + i * block->stride, part), operand));
        tensor_v_store(totals, block->first + begin > 0 ? tensor_fold_pair(fold, tensor_v_load(totals), total)
                                                        : total);
    }
}

/* The same for extremes with their indices. */
TENSOR_INLINE void TENSOR_NAME(tensor_track_group)(const tensor_fold_block *block, int64_t begin,
                                                   int64_t end) {
    tensor_vector sign = tensor_v_splat(block->fold == TENSOR_FOLD_MIN ? -1 : 1);
    bool resumes = block->first + begin > 0;
    for (int64_t line = 0; line < block->count; line += TENSOR_LANES) {
        const tensor_lane *x = (const tensor_lane *)block->data + line;
        tensor_lane *totals = (tensor_lane *)block->totals + line,
                    *indices = (tensor_lane *)block->indices + line;
        int64_t part = tensor_lesser(block->count - line, TENSOR_LANES);
        tensor_vector best = resumes ? tensor_v_load(totals) : tensor_v_splat(-INFINITY);
        tensor_vector index = resumes ? tensor_v_load(indices) : tensor_v_splat(0);
        tensor_vector position = tensor_v_splat((tensor_lane)(block->first + begin));
        for (int64_t i = begin; i < end; i++) {
            tensor_vector term = tensor_v_load_part(x + i * block->stride, part) * sign;
            tensor_vector_mask stays = tensor_v_or(tensor_v_le(term, best), tensor_v_isnan(best));
            best = tensor_v_select(stays, best, term);
            index = tensor_v_select(stays, index, position);
            position = position + tensor_v_splat(1);
        }
        tensor_v_store(totals, best);
        tensor_v_store(indices, index);
    }
}

static void TENSOR_NAME(tensor_fold_across)(const tensor_fold_block *given) {
    const tensor_fold_block block = *given;
    for (int64_t begin = 0; begin < block.length; begin += TENSOR_FOLD_GROUP) {
        int64_t end = tensor_lesser(begin + TENSOR_FOLD_GROUP, block.length);
        if (block.indices) {
            TENSOR_NAME(tensor_track_group)(&block, begin, end);
            continue;
        }
        switch (block.fold) {
        case TENSOR_FOLD_SUM: tensor_fold_group(TENSOR_FOLD_SUM, &block, begin, end); break;
        case TENSOR_FOLD_SQUARES: tensor_fold_group(TENSOR_FOLD_SQUARES, &block, begin, end); break;
#if TENSOR_LANES == 1
        case TENSOR_FOLD_PRODUCT: tensor_fold_group(TENSOR_FOLD_PRODUCT, &block, begin, end); break;
#endif
        default: tensor_fold_group(TENSOR_FOLD_MAX, &block, begin, end);
        }
    }
}

static void TENSOR_NAME(tensor_finish_folds)(const tensor_fold_block *block, double divisor, bool root) {
    tensor_lane *totals = (tensor_lane *)block->totals;
    if (block->fold == TENSOR_FOLD_MIN) divisor = -divisor;
    if (divisor == 1 && !root) return;
    for (int64_t line = 0, count = block->count; line < count; line += TENSOR_LANES) {
        tensor_vector total = tensor_v_load_part(totals + line, tensor_lesser(count - line, TENSOR_LANES));
        total = total / tensor_v_splat((tensor_lane)divisor);
        tensor_v_store(totals + line, root ? tensor_v_sqrt(total) : total);
    }
}

static const tensor_fold_loops TENSOR_NAME(tensor_float_folds) = {
    TENSOR_NAME(tensor_fold_along), TENSOR_NAME(tensor_fold_across), TENSOR_NAME(tensor_finish_folds),
    (int64_t)TENSOR_LANES *TENSOR_FOLD_VECTORS};

#undef tensor_fold_identity
#undef tensor_fold_term
#undef tensor_fold_pair
#undef tensor_fold_operand
#undef tensor_fold_streams
#undef tensor_fold_rest
#undef tensor_fold_each_line
#undef tensor_fold_group
