/* Folds of floating lines: see cpu/reduce/fold.h. A minimum is the maximum of the negated elements, until
 * tensor_finish_folds negates it back. Each loop takes `fold` as a constant, and is compiled once for each.
 * So is `halves`: sums read 16-bit floats as they are.
 */

#define tensor_fold_identity TENSOR_NAME(tensor_fold_identity)
#define tensor_fold_term TENSOR_NAME(tensor_fold_term)
#define tensor_fold_pair TENSOR_NAME(tensor_fold_pair)
#define tensor_fold_sign TENSOR_NAME(tensor_fold_sign)
#define tensor_fold_stretch TENSOR_NAME(tensor_fold_stretch)
#define tensor_fold_line TENSOR_NAME(tensor_fold_line)
#define tensor_fold_each_line TENSOR_NAME(tensor_fold_each_line)
#define tensor_fold_load TENSOR_NAME(tensor_fold_load)
#define tensor_fold_columns TENSOR_NAME(tensor_fold_columns)
#define tensor_fold_rows TENSOR_NAME(tensor_fold_rows)
#define TENSOR_FOLDS_HALVES (TENSOR_LANE_BITS == 32 && TENSOR_LANES > 1)
#define TENSOR_FOLD_SPAN ((int64_t)TENSOR_FOLD_WIDTH * TENSOR_LANES)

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

TENSOR_INLINE tensor_vector tensor_fold_sign(const tensor_fold_block *block) {
    return tensor_v_splat(block->fold == TENSOR_FOLD_MIN ? -1 : 1);
}

/* The `part` elements from element `at` of a block on. */
TENSOR_INLINE tensor_vector tensor_fold_load(bool halves, const tensor_fold_block *block, int64_t at,
                                             int64_t part, bool is_whole) {
#if TENSOR_FOLDS_HALVES
    if (halves)
        return tensor_v_load_halves((const uint16_t *)block->data + at, block->dtype,
                                    is_whole ? TENSOR_LANES : part);
#endif
    const tensor_lane *from = (const tensor_lane *)block->data + at;
    (void)halves;
    return is_whole ? tensor_v_load(from) : tensor_v_load_part(from, part);
}

/* ---- Contiguous lines ---- */

/* Folds a span into one vector, or the `count` elements that are left if they are fewer. */
TENSOR_INLINE tensor_vector tensor_fold_stretch(tensor_fold_kind fold, bool halves,
                                                const tensor_fold_block *block, int64_t at, int64_t count,
                                                tensor_vector operand) {
    if (TENSOR_LIKELY(count >= TENSOR_FOLD_SPAN)) {
        tensor_vector terms[TENSOR_FOLD_WIDTH];
        TENSOR_UNROLL_ALL
        for (int64_t i = 0; i < TENSOR_FOLD_WIDTH; i++)
            terms[i] = tensor_fold_term(fold, tensor_fold_load(halves, block, at + i * TENSOR_LANES, 0, true),
                                        operand);
        return tensor_fold_pair(fold, tensor_fold_pair(fold, terms[0], terms[1]),
                                tensor_fold_pair(fold, terms[2], terms[3]));
    }
    int64_t part = (int64_t)((uint64_t)count % TENSOR_LANES), whole = count - part;
    tensor_vector total = tensor_v_select(
        tensor_v_first(part),
        tensor_fold_term(fold, tensor_fold_load(halves, block, at + whole, part, false), operand),
        tensor_fold_identity(fold));
    TENSOR_UNROLL(1)
    for (int64_t i = 0; i < whole; i += TENSOR_LANES)
        total = tensor_fold_pair(
            fold, total, tensor_fold_term(fold, tensor_fold_load(halves, block, at + i, 0, true), operand));
    return total;
}

TENSOR_OUTLINED tensor_lane TENSOR_NAME(tensor_multiply_lanes)(tensor_vector x) {
    tensor_lane lanes[TENSOR_LANES], product = 1;
    tensor_v_store(lanes, x);
    for (int lane = 0; lane < TENSOR_LANES; lane++)
        product *= lanes[lane];
    return product;
}

/* Where a line first has its extreme. For each lane, `starts` has the span that gave it its `greatest`. */
TENSOR_INLINE int64_t TENSOR_NAME(tensor_find_extreme)(const tensor_lane *x, int64_t length,
                                                       tensor_lane extreme, tensor_vector greatest,
                                                       tensor_vector starts, tensor_vector sign) {
    int64_t start = 0;
    if (!TENSOR_LIKELY(!isnan(extreme))) {
        while (!isnan(x[start]))
            start++;
        return start;
    }
    tensor_vector wanted = tensor_v_splat(extreme);
    if (length > TENSOR_FOLD_SPAN)
        start = -(int64_t)tensor_v_greatest_number(
            tensor_v_select(tensor_v_eq(greatest, wanted), -starts, tensor_v_splat(-INFINITY)));
    int64_t count = tensor_lesser(length - start, TENSOR_FOLD_SPAN), i = 0;
    uint64_t found = 0;
    wanted = wanted * sign;
    TENSOR_UNROLL(1)
    for (; i + TENSOR_LANES < count; i += TENSOR_LANES)
        found |= (uint64_t)tensor_v_mask_bits(tensor_v_eq(tensor_v_load(x + start + i), wanted)) << i;
    found |= (uint64_t)tensor_v_mask_bits(tensor_v_eq(tensor_v_load_part(x + start + i, count - i), wanted))
             << i;
    return start + tensor_lowest_set_bit(found);
}

TENSOR_INLINE void tensor_fold_line(tensor_fold_kind fold, bool halves, const tensor_fold_block *block,
                                    int64_t line, int64_t ahead) {
    const int64_t span_length = TENSOR_FOLD_SPAN;
    tensor_vector operand = tensor_fold_sign(block);
    const int64_t at = line * block->stride, bytes = halves ? 2 : sizeof(tensor_lane);
    if (fold == TENSOR_FOLD_SQUARES) operand = tensor_v_splat(((const tensor_lane *)block->centers)[line]);
    tensor_vector total = tensor_fold_identity(fold), start = tensor_v_splat(0), starts = start;
    for (int64_t i = 0; i < block->length; i += TENSOR_FOLD_SPAN) {
        tensor_fetch_bytes(block->data, (at + i) * bytes + ahead, (size_t)(TENSOR_FOLD_SPAN * bytes));
        tensor_vector span = tensor_fold_stretch(fold, halves, block, at + i, block->length - i, operand);
        if (fold == TENSOR_FOLD_MAX) {
            starts = tensor_v_select(tensor_v_gt(span, total), start, starts);
            start = start + tensor_v_splat((tensor_lane)span_length);
        }
        total = tensor_fold_pair(fold, total, span);
    }
    tensor_lane result = fold == TENSOR_FOLD_MAX       ? tensor_v_greatest(total)
                         : fold == TENSOR_FOLD_PRODUCT ? TENSOR_NAME(tensor_multiply_lanes)(total)
                                                       : tensor_v_sum(total);
    ((tensor_lane *)block->totals)[line] = result;
    if (fold == TENSOR_FOLD_MAX && block->indices)
        ((tensor_lane *)block->indices)[line] = (tensor_lane)TENSOR_NAME(tensor_find_extreme)(
            (const tensor_lane *)block->data + at, block->length, result, total, starts, operand);
}

/* One core draws more memory from several streams than from one, so a far sum takes short lines by turns from
 * a few bands. The other folds do not wait for memory. */
TENSOR_INLINE void tensor_fold_each_line(tensor_fold_kind fold, bool halves, const tensor_fold_block *block) {
    const bool in_bands = fold == TENSOR_FOLD_SUM && block->is_far &&
                          block->length <= TENSOR_SHORT_ROW_BYTES / (TENSOR_LANE_BITS / 8);
    const int64_t band = in_bands ? tensor_divide_up(block->count, TENSOR_FOLD_BANDS) : 1;
    for (int64_t first = 0; first < band; first++)
        for (int64_t line = first; line < block->count; line += band)
            tensor_fold_line(fold, halves, block, line,
                             in_bands ? TENSOR_FETCH_AHEAD_EACH : TENSOR_FETCH_AHEAD);
}

static void TENSOR_NAME(tensor_fold_along)(const tensor_fold_block *given) {
    const tensor_fold_block block = *given;
    if (TENSOR_FOLDS_HALVES && block.dtype & TENSOR_HALVES) {
        tensor_fold_each_line(TENSOR_FOLD_SUM, true, &block);
        return;
    }
    /* Portable C takes one loop for all that is not a sum. */
    if (TENSOR_LANES == 1 && block.fold != TENSOR_FOLD_SUM) {
        tensor_fold_each_line(block.fold == TENSOR_FOLD_MIN ? TENSOR_FOLD_MAX : block.fold, false, &block);
        return;
    }
    switch (block.fold) {
    case TENSOR_FOLD_SUM: tensor_fold_each_line(TENSOR_FOLD_SUM, false, &block); break;
    case TENSOR_FOLD_SQUARES: tensor_fold_each_line(TENSOR_FOLD_SQUARES, false, &block); break;
    case TENSOR_FOLD_PRODUCT: tensor_fold_each_line(TENSOR_FOLD_PRODUCT, false, &block); break;
    default: tensor_fold_each_line(TENSOR_FOLD_MAX, false, &block);
    }
}

/* ---- Interleaved lines. These blocks are one group long, and a row is one element of each line. ---- */

/* The place of the greater element, or of the first NaN. A tie goes to the earlier. */
TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_better_place)(tensor_vector earlier,
                                                             tensor_vector earlier_place, tensor_vector later,
                                                             tensor_vector later_place) {
    return tensor_v_select(tensor_v_or(tensor_v_le(later, earlier), tensor_v_isnan(earlier)), earlier_place,
                           later_place);
}

/* Merges a vector of totals, and the places of those that are extremes, into those of the rows before. */
TENSOR_INLINE void TENSOR_NAME(tensor_fold_merge)(tensor_fold_kind fold, bool tracks,
                                                  const tensor_fold_block *block, int64_t line, int64_t part,
                                                  tensor_vector total, tensor_vector best) {
    tensor_lane *totals = (tensor_lane *)block->totals + line;
    tensor_lane *indices = tracks ? (tensor_lane *)block->indices + line : NULL;
    if (tracks && block->first == 0) {
        /* Over a short axis, the results are as many bytes as the source. */
        tensor_fetch(totals, TENSOR_FETCH_AHEAD_EACH);
        tensor_fetch_bytes(block->final_indices, line * (int64_t)sizeof(int64_t),
                           TENSOR_LANES * sizeof(int64_t));
    }
    if (block->first > 0) {
        tensor_vector before =
            part == TENSOR_LANES ? tensor_v_load(totals) : tensor_v_load_part(totals, part);
        if (tracks) best = TENSOR_NAME(tensor_better_place)(before, tensor_v_load(indices), total, best);
        total = tensor_fold_pair(fold, before, total);
    }
    if (tracks) tensor_v_store(indices, best);
    if (fold == TENSOR_FOLD_SUM && block->divides)
        total = total / tensor_v_splat((tensor_lane)block->divisor);
#if TENSOR_LANES > 1
    if (fold == TENSOR_FOLD_SUM && part == TENSOR_LANES && block->streams) {
        tensor_v_stream(totals, total);
        return;
    }
#endif
    if (part == TENSOR_LANES)
        tensor_v_store(totals, total);
    else
        tensor_v_store_part(totals, total, part);
}

/* Folds `width` whole vectors of lines from `line` on, or for 0 one that may be cut short. Unrolled, each row
 * has load instructions of its own, which is how prefetchers tell streams apart. Some ignore those with a
 * mask. */
TENSOR_INLINE void tensor_fold_columns(tensor_fold_kind fold, bool halves, bool tracks,
                                       const tensor_fold_block *block, int64_t line, int width) {
    const int64_t part = width > 0 ? TENSOR_LANES : tensor_lesser(block->count - line, TENSOR_LANES);
    /* The rarer folds are not worth the time that it takes to compile them unrolled. */
    const bool unrolls =
        width > 0 && (fold == TENSOR_FOLD_SUM || (fold == TENSOR_FOLD_MAX && TENSOR_LANE_BITS == 32));
    const int vectors = width > 0 ? width : 1, together = unrolls ? TENSOR_FOLD_GROUP : 1;
    const tensor_vector operand = fold == TENSOR_FOLD_SQUARES
                                      ? tensor_v_load((const tensor_lane *)block->centers + line)
                                      : tensor_fold_sign(block);
    tensor_vector totals[TENSOR_FOLD_WIDTH], place = tensor_v_splat((tensor_lane)block->first), best = place;
    int64_t row = 0;
    TENSOR_UNROLL_ALL
    for (int i = 0; i < vectors; i++)
        totals[i] = tensor_fold_identity(fold);
    do {
        TENSOR_UNROLL_ALL
        for (int turn = 0; turn < together; turn++) {
            TENSOR_UNROLL_ALL
            for (int64_t i = 0; i < vectors; i++) {
                tensor_vector x = tensor_fold_load(
                    halves, block, line + row * block->stride + i * TENSOR_LANES, part, width > 0);
                tensor_vector term = tensor_fold_term(fold, x, operand);
                if (tracks)
                    tensor_fetch((const tensor_lane *)block->data + line + row * block->stride,
                                 TENSOR_FETCH_AHEAD_EACH);
                if (tracks) best = TENSOR_NAME(tensor_better_place)(totals[i], best, term, place);
                totals[i] = tensor_fold_pair(fold, totals[i], term);
            }
            place = place + tensor_v_splat(1);
            if (++row == block->length) break;
        }
    } while (!unrolls && row < block->length);
    TENSOR_UNROLL_ALL
    for (int64_t i = 0; i < vectors; i++)
        TENSOR_NAME(tensor_fold_merge)(fold, tracks, block, line + i * TENSOR_LANES, part, totals[i], best);
}

/* The lines from `line` on, which are too few for a loop of their own kind. */
static TENSOR_NO_INLINE void TENSOR_NAME(tensor_fold_last_columns)(const tensor_fold_block *block,
                                                                   int64_t line) {
    const tensor_fold_kind fold = block->fold == TENSOR_FOLD_MIN ? TENSOR_FOLD_MAX : block->fold;
    for (; line < block->count; line += TENSOR_LANES) {
        if (fold == TENSOR_FOLD_SUM && block->dtype == TENSOR_LANE_DTYPE)
            tensor_fold_columns(TENSOR_FOLD_SUM, false, false, block, line, 0);
        else
            tensor_fold_columns(fold, block->dtype != TENSOR_LANE_DTYPE, block->indices != NULL, block, line,
                                0);
    }
}

/* Returns how many lines it has folded. Only a plain sum is light enough to gain from several vectors at a
 * time. */
TENSOR_INLINE int64_t tensor_fold_rows(tensor_fold_kind fold, bool halves, bool tracks,
                                       const tensor_fold_block *block) {
    if (TENSOR_LANES == 1) return 0;
    const int width = fold == TENSOR_FOLD_SUM && !halves ? TENSOR_BY_LANE(TENSOR_FOLD_WIDTH, 2) : 1;
    int64_t line = 0;
    for (; line + (int64_t)width * TENSOR_LANES <= block->count; line += (int64_t)width * TENSOR_LANES)
        tensor_fold_columns(fold, halves, tracks, block, line, width);
    return line;
}

TENSOR_INLINE int64_t TENSOR_NAME(tensor_fold_group)(const tensor_fold_block group) {
    if (group.indices) return tensor_fold_rows(TENSOR_FOLD_MAX, false, true, &group);
    if (TENSOR_FOLDS_HALVES && group.dtype & TENSOR_HALVES)
        return tensor_fold_rows(TENSOR_FOLD_SUM, true, false, &group);
    switch (group.fold) {
    case TENSOR_FOLD_SUM: return tensor_fold_rows(TENSOR_FOLD_SUM, false, false, &group);
    case TENSOR_FOLD_SQUARES: return tensor_fold_rows(TENSOR_FOLD_SQUARES, false, false, &group);
    case TENSOR_FOLD_PRODUCT: return tensor_fold_rows(TENSOR_FOLD_PRODUCT, false, false, &group);
    default: return tensor_fold_rows(TENSOR_FOLD_MAX, false, false, &group);
    }
}

static void TENSOR_NAME(tensor_fold_across)(const tensor_fold_block *given) {
    tensor_fold_block group = *given;
    const int64_t row_bytes = group.stride * tensor_dtype_bytes(group.dtype);
    for (int64_t begin = 0; begin < given->length; begin += TENSOR_FOLD_GROUP) {
        group.length = tensor_lesser(given->length - begin, TENSOR_FOLD_GROUP);
        group.data = (const char *)given->data + begin * row_bytes;
        group.first = given->first + begin;
        group.divides = given->divides && begin + group.length == given->length;
        tensor_fetch_short_rows(group.data, row_bytes, group.length);
        int64_t done = TENSOR_NAME(tensor_fold_group)(group);
        if (done < group.count) TENSOR_NAME(tensor_fold_last_columns)(&group, done);
    }
}

static void TENSOR_NAME(tensor_finish_folds)(const tensor_fold_block *block, bool root) {
    tensor_lane *totals = (tensor_lane *)block->totals;
    double divisor = block->divides ? 1 : block->divisor;
    if (block->fold == TENSOR_FOLD_MIN) divisor = -divisor;
    if (divisor == 1 && !root) return;
    for (int64_t line = 0, count = block->count; line < count; line += TENSOR_LANES) {
        int64_t part = tensor_lesser(count - line, TENSOR_LANES);
        tensor_vector total = tensor_v_load_part(totals + line, part) / tensor_v_splat((tensor_lane)divisor);
        tensor_v_store_part(totals + line, root ? tensor_v_sqrt(total) : total, part);
    }
}

static const tensor_fold_loops TENSOR_NAME(tensor_float_folds) = {TENSOR_LANE_DTYPE,
                                                                  TENSOR_LANE_DTYPE,
                                                                  TENSOR_NAME(tensor_fold_along),
                                                                  TENSOR_NAME(tensor_fold_across),
                                                                  TENSOR_NAME(tensor_finish_folds),
                                                                  (int64_t)TENSOR_FOLD_VECTORS *TENSOR_LANES};

#undef tensor_fold_identity
#undef tensor_fold_term
#undef tensor_fold_pair
#undef tensor_fold_sign
#undef tensor_fold_stretch
#undef tensor_fold_line
#undef tensor_fold_each_line
#undef tensor_fold_load
#undef tensor_fold_columns
#undef tensor_fold_rows
#undef TENSOR_FOLD_SPAN
#undef TENSOR_FOLDS_HALVES
