/* Looks for an index out of range. The top bit of (index + wrap) | (size - 1 - index) is set for one, and may
 * be if the axis is absurdly long. Unlike a comparison of 64-bit integers, every instruction set has that. */

static void TENSOR_NAME(tensor_screen_indices)(void *context, char *const *data, const int64_t *strides,
                                               int64_t count) {
    tensor_index_check *check = (tensor_index_check *)context;
    const uint64_t *indices = (const uint64_t *)data[0];
    const uint64_t last = (uint64_t)check->index->size - 1, wrap = tensor_index_wrap(check->index);
    TENSOR_FLOAT64_NAME(tensor_vector_bits) some, doubts;
    uint64_t lanes[sizeof doubts / sizeof *indices], doubt = 0;
    int64_t i = 0, stride = strides[0] / (int64_t)sizeof *indices;
    memset(&doubts, 0, sizeof doubts);
    for (; stride == 1 && i + (int64_t)TENSOR_COUNT_OF(lanes) <= count;
         i += (int64_t)TENSOR_COUNT_OF(lanes)) {
        memcpy(&some, indices + i, sizeof some);
        doubts |= (some + wrap) | (last - some);
    }
    memcpy(lanes, &doubts, sizeof lanes);
    for (size_t lane = 0; lane < TENSOR_COUNT_OF(lanes); lane++)
        doubt |= lanes[lane];
    for (; i < count; i++)
        doubt |= (indices[i * stride] + wrap) | (last - indices[i * stride]);
    if (doubt >> 63) TENSOR_ATOMIC_STORE(&check->failed, 1);
}
