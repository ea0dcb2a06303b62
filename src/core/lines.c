/* Plans the lines of several arrays. */
#include "core/lines.h"

void tensor_lines_build(tensor_lines *lines, const tensor_array *const *arrays, int count, int axis) {
    tensor_array starts[TENSOR_LINE_OPERANDS];
    const tensor_array *operands[TENSOR_LINE_OPERANDS];
    bool has_axis = arrays[0]->shape.count > 0;
    lines->length = has_axis ? arrays[0]->shape.at[axis] : 1;
    for (int operand = 0; operand < count; operand++) {
        const tensor_array *array = arrays[operand];
        tensor_array *start = &starts[operand];
        tensor_array_assign(start, array);
        start->shape.at[axis] = 1;
        operands[operand] = start;
        /* A stride that is never taken may be of any size. */
        bool takes_steps = lines->length > 1 && tensor_dims_product(&array->shape) > 0;
        lines->steps[operand] =
            (takes_steps ? array->strides.at[axis] : 1) * tensor_dtype_bytes(array->dtype);
    }
    tensor_plan_build(&lines->plan, &starts[0].shape, operands, count, TENSOR_MEMORY_ORDER);
}
