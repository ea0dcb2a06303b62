/* The inputs for ops that work along one axis. */
#ifndef BACKEND_LINES_H
#define BACKEND_LINES_H

#include "compare.h"

using line_test = std::function<void(tensor_t *t, int dim)>;

/* Small tensors of every dtype and layout. */
inline void for_each_layout(values kind, const line_test &test) {
    for (tensor_dtype dtype : all_dtypes) {
        int turn = 0;
        for (layout arrangement : all_layouts)
            test(sample(dtype, TENSOR_DIMS(3, 4, 37), arrangement, kind), 2 - turn++ % 3);
        for (int64_t length : {36, 40})
            test(sample(dtype, TENSOR_DIMS(3, length), layout::contiguous, kind), 1);
        test(sample(dtype, TENSOR_NO_DIMS, layout::contiguous, kind), 0);
        test(sample(dtype, TENSOR_DIMS(0, 3), layout::contiguous, kind), 1);
    }
}

/* Lines on either side of a warp and a block, few and many, along the inner axis and the outer. */
inline void for_each_size(tensor_dtype dtype, values kind, const line_test &test) {
    const int64_t shapes[][2] = {{300, 1}, {70, 2},   {9, 31},   {8, 32},    {33, 33},
                                 {3, 256}, {2, 1025}, {3, 4100}, {1, 20003}, {2, 20000}};
    for (const auto &[lines, length] : shapes) {
        tensor_scope scope = tensor_scope_begin();
        test(sample(dtype, TENSOR_DIMS(lines, length), layout::contiguous, kind), 1);
        if (lines > 1) test(sample(dtype, TENSOR_DIMS(length, lines), layout::contiguous, kind), 0);
        tensor_scope_end(scope);
    }
}

#endif
