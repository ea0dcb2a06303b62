/* Where one instruction looks up a table of 32, little arithmetic is left: see cpu/vector/pieces.h. */

TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_v_in_pieces)(tensor_vector x,
                                                            const float (*table)[TENSOR_PIECES], float last) {
    tensor_vector start = tensor_v_splat(TENSOR_PIECES_START);
    tensor_vector size = tensor_v_min(tensor_v_splat(last), tensor_v_abs(x));
    /* The low half of the start is 0, so a subtraction of halves stops at 0 for all that is below it. */
    __m512i above = _mm512_subs_epu16((__m512i)size, (__m512i)start);
    tensor_vector_bits piece = (tensor_vector_bits)above >> (TENSOR_FRACTION_BITS - 2);
    tensor_vector distance = size - tensor_v_look_up(table[0], piece);
    tensor_vector sum = tensor_v_look_up(table[TENSOR_PIECE_ROWS - 1], piece);
    TENSOR_UNROLL(8)
    for (int row = TENSOR_PIECE_ROWS - 2; row > 0; row--)
        sum = tensor_v_fma(sum, distance, tensor_v_look_up(table[row], piece));
    return tensor_v_copysign(sum, x);
}

TENSOR_INLINE tensor_vector tensor_v_tanh(tensor_vector x) {
    return TENSOR_NAME(tensor_v_in_pieces)(x, tensor_tanh_pieces, TENSOR_TANH_LAST_PIECE);
}

TENSOR_INLINE tensor_vector tensor_v_normal_cdf(tensor_vector x) {
    return tensor_v_splat(0.5f) +
           TENSOR_NAME(tensor_v_in_pieces)(x, tensor_normal_pieces, TENSOR_NORMAL_LAST_PIECE);
}
