/* The copies of a tensor_sheet by vectors. One side has the compute type, and the other may have 16 bits.
 * Portable C leaves the slots of these kernels empty, so its instance has no code. */

#if TENSOR_LANES == 1
static void TENSOR_NAME(tensor_copy_straight_sheet)(const tensor_sheet *sheet, char *to, const char *from) {
    (void)sheet, (void)to, (void)from;
}

static void TENSOR_NAME(tensor_copy_crossed_sheet)(const tensor_sheet *sheet, char *to, const char *from) {
    (void)sheet, (void)to, (void)from;
}
#else
TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_sheet_load)(const tensor_sheet *sheet, const char *from,
                                                           int64_t count) {
#if TENSOR_LANE_BITS == 32
    const uint16_t *halves = (const uint16_t *)from;
    if (sheet->is_paired)
        return tensor_v_from_bits(
            tensor_v_to_bits(tensor_v_load_halves(halves, TENSOR_BFLOAT16, count)) >> 16 |
            tensor_v_to_bits(tensor_v_load_halves(halves + sheet->twin, TENSOR_BFLOAT16, count)));
    if (sheet->from_dtype != TENSOR_FLOAT32) return tensor_v_load_halves(halves, sheet->from_dtype, count);
#endif
    (void)sheet;
    return tensor_v_load_part((const tensor_lane *)from, count);
}

TENSOR_INLINE void TENSOR_NAME(tensor_sheet_store)(const tensor_sheet *sheet, char *to, tensor_vector x,
                                                   int64_t count) {
#if TENSOR_LANE_BITS == 32
    if (sheet->to_dtype != TENSOR_FLOAT32) {
        tensor_v_store_halves((uint16_t *)to, sheet->to_dtype, x, count);
        return;
    }
#endif
    (void)sheet;
    if (count == TENSOR_LANES)
        tensor_v_store((tensor_lane *)to, x);
    else
        tensor_v_store_part((tensor_lane *)to, x, count);
}

/* Here and below, the last vector of a line steps back to fit, and copies some elements again. */
static void TENSOR_NAME(tensor_copy_straight_sheet)(const tensor_sheet *given, char *to, const char *from) {
    const tensor_sheet sheet = *given;
    const int64_t count = tensor_lesser(sheet.along.count, TENSOR_LANES), last = sheet.along.count - count;
    const bool is_plain = sheet.to_dtype == sheet.from_dtype && count == TENSOR_LANES;
    for (int64_t line = 0; line < sheet.across.count;
         line++, to += sheet.across.to, from += sheet.across.from) {
        if (is_plain) {
            for (int64_t at = 0; at < last; at += TENSOR_LANES)
                tensor_v_store((tensor_lane *)to + at, tensor_v_load((const tensor_lane *)from + at));
            tensor_v_store((tensor_lane *)to + last, tensor_v_load((const tensor_lane *)from + last));
            continue;
        }
        for (int64_t next = 0; next < sheet.along.count; next += TENSOR_LANES) {
            int64_t at = tensor_lesser(next, last);
            tensor_vector x = TENSOR_NAME(tensor_sheet_load)(&sheet, from + at * sheet.along.from, count);
            TENSOR_NAME(tensor_sheet_store)(&sheet, to + at * sheet.along.to, x, count);
        }
    }
}

/* Transposes a run of squares, whose lines are a stride apart. */
TENSOR_OUTLINED void TENSOR_NAME(tensor_cross_squares)(char *to, int64_t to_stride, const char *from,
                                                       int64_t from_stride, tensor_stage_axis run) {
    for (int64_t at = 0; at < run.count * TENSOR_LANES; at += TENSOR_LANES) {
        const char *source = from + at * run.from;
        char *target = to + at * run.to;
        tensor_vector square[TENSOR_LANES];
        TENSOR_UNROLL_ALL
        for (int line = 0; line < TENSOR_LANES; line++, source += from_stride)
            square[line] = tensor_v_load((const tensor_lane *)source);
        tensor_v_transpose(square);
        TENSOR_UNROLL_ALL
        for (int line = 0; line < TENSOR_LANES; line++, target += to_stride)
            tensor_v_store((tensor_lane *)target, square[line]);
    }
}

/* A side that converts, or has less than a square, goes through a buffer. */
static void TENSOR_NAME(tensor_copy_crossed_sheet)(const tensor_sheet *given, char *to, const char *from) {
    const tensor_sheet sheet = *given;
    const int64_t length = tensor_lesser(sheet.along.count, TENSOR_LANES);
    const int64_t lines = tensor_lesser(sheet.across.count, TENSOR_LANES);
    const bool is_square = length == TENSOR_LANES && lines == TENSOR_LANES;
    const bool loads = !is_square || sheet.from_dtype != TENSOR_LANE_DTYPE;
    const bool stores = !is_square || sheet.to_dtype != TENSOR_LANE_DTYPE;
    /* The side whose lines are further apart is the less likely to be cached, so it is walked in order. */
    const bool follows_source = sheet.along.from > sheet.across.to;
    const tensor_stage_axis inner = follows_source ? sheet.across : sheet.along;
    const tensor_stage_axis outer = follows_source ? sheet.along : sheet.across;
    tensor_vector buffer[TENSOR_LANES];
    const int64_t pitch = sizeof *buffer;
    for (int64_t strip = 0; strip < outer.count; strip += TENSOR_LANES) {
        const int64_t i = tensor_greater(tensor_lesser(strip, outer.count - TENSOR_LANES), 0);
        tensor_stage_axis run = {1, inner.to, inner.from};
        for (int64_t next = 0; next < inner.count; next += run.count * TENSOR_LANES) {
            const int64_t j = tensor_greater(tensor_lesser(next, inner.count - TENSOR_LANES), 0);
            const char *source = from + i * outer.from + j * inner.from;
            char *target = to + i * outer.to + j * inner.to;
            if (!loads && !stores) run.count = (inner.count - j) / TENSOR_LANES;
            for (int64_t line = 0; loads && line < length; line++)
                buffer[line] =
                    TENSOR_NAME(tensor_sheet_load)(&sheet, source + line * sheet.along.from, lines);
            TENSOR_NAME(tensor_cross_squares)
            (stores ? (char *)buffer : target, stores ? pitch : sheet.across.to,
             loads ? (char *)buffer : source, loads ? pitch : sheet.along.from, run);
            for (int64_t line = 0; stores && line < lines; line++, target += sheet.across.to)
                TENSOR_NAME(tensor_sheet_store)(&sheet, target, buffer[line], length);
        }
    }
}
#endif
