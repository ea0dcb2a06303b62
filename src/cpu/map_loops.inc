/* The loops of all vector formulas, for one float type on one instruction set. */
#include "cpu/formulas/activations.inc"
#include "cpu/formulas/arithmetic.inc"
#include "cpu/formulas/maths.inc"

TENSOR_LIGHT_BEGIN
TENSOR_LOOPS(TENSOR_NAME(tensor_cheap_loops), TENSOR_MAPS(TENSOR_CHEAP_CASE))

static void TENSOR_NAME(tensor_column_loops)(char *const *data, const int64_t *row_strides, int64_t rows,
                                             int64_t columns, tensor_map op) {
    const int64_t last = columns - TENSOR_LANES;
    for (int64_t row = 0; row < rows; row++) {
        tensor_lane *to = (tensor_lane *)(data[0] + row * row_strides[0]);
        const tensor_lane *from = (const tensor_lane *)(data[1] + row * row_strides[1]);
        int64_t aligned = TENSOR_LANES - (int64_t)((uintptr_t)to / sizeof *to % TENSOR_LANES);
        tensor_vector start, end,
            number = tensor_v_splat(*(const tensor_lane *)(data[2] + row * row_strides[2]));
        switch (op) {
            TENSOR_BASIC_MAPS(TENSOR_COLUMN_CASE)
        default: return;
        }
        tensor_v_store(to, start);
        tensor_v_store(to + last, end);
    }
}
TENSOR_LIGHT_END
TENSOR_LOOPS(TENSOR_NAME(tensor_costly_loops), TENSOR_MAPS(TENSOR_COSTLY_CASE))
