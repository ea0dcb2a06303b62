/* Adds rows of floats, as the gradient of an embedding does. */

static void TENSOR_NAME(tensor_add_rows)(const tensor_scatter_share *share, const tensor_scatter_row *rows,
                                         int count) {
    const int64_t length = share->bytes / (int64_t)sizeof(tensor_lane);
    const int ahead =
        (int)tensor_lesser(tensor_divide_up(TENSOR_FETCH_AHEAD, share->bytes), TENSOR_ROWS_AHEAD);
    for (int row = 0; row < count; row++) {
        const tensor_scatter_row later = rows[row + ahead];
        const tensor_lane *from = (const tensor_lane *)rows[row].from;
        tensor_lane *to = (tensor_lane *)rows[row].to;
        int64_t i = 0;
        for (; i + TENSOR_LANES <= length; i += TENSOR_LANES) {
            tensor_fetch(later.to, i * (int64_t)sizeof *to);
            tensor_fetch(later.from, i * (int64_t)sizeof *to);
            tensor_v_store(to + i, tensor_v_load(to + i) + tensor_v_load(from + i));
        }
        if (i == length) continue;
        tensor_fetch(later.to, i * (int64_t)sizeof *to);
        tensor_v_store_part(to + i,
                            tensor_v_load_part(to + i, length - i) + tensor_v_load_part(from + i, length - i),
                            length - i);
    }
}
