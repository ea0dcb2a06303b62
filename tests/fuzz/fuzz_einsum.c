/* An equation is refused, or it counts its terms: with operands of ones, the result adds up to the product of
 * the sizes of all labels. */
#include "target.h"

#define MOST_OPERANDS 6
#define ELLIPSIS_SIZE 2

/* Most are 1, so that no equation takes long. */
static int64_t size_of_label(int letter) {
    if (letter == 'z') return 0;
    if (letter == 'i' || letter == 'j') return 3;
    return letter >= 'a' && letter <= 'f' ? 2 : 1;
}

static bool is_letter(char code) {
    return (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z');
}

/* For the labels up to the next comma or arrow. An ellipsis covers two axes. The count of a shape that does
 * not fit is TENSOR_MAX_DIMS + 1. */
static tensor_dims next_shape(const char **text) {
    tensor_dims shape = TENSOR_NO_DIMS;
    for (int dots = 0; **text && **text != ',' && **text != '-'; ++*text) {
        bool is_covered = **text == '.' && ++dots < 3;
        if ((!is_letter(**text) && !is_covered) || shape.count > TENSOR_MAX_DIMS) continue;
        if (shape.count < TENSOR_MAX_DIMS)
            shape.at[shape.count] = is_covered && dots == 2 ? ELLIPSIS_SIZE : size_of_label(**text);
        shape.count++;
    }
    return shape;
}

static int64_t count_terms(const char *inputs, size_t length) {
    int64_t terms = memchr(inputs, '.', length) ? ELLIPSIS_SIZE : 1;
    for (int letter = 'a'; letter <= 'z'; letter++)
        if (memchr(inputs, letter, length)) terms *= size_of_label(letter);
    return terms;
}

void try_input(const uint8_t *data, size_t size) {
    const char *equation = text_of(data, size);
    tensor_t *matrix = tensor_ones(TENSOR_DIMS(2, 3), TENSOR_FLOAT32);
    accepted(tensor_einsum(equation, TENSOR_LIST(matrix, tensor_T(matrix))), "tensor_einsum: ");

    tensor_t *operands[MOST_OPERANDS];
    size_t count = 0;
    const char *end = equation;
    for (bool has_more = true; has_more && count < MOST_OPERANDS; end += has_more) {
        tensor_dims shape = next_shape(&end);
        if (shape.count > TENSOR_MAX_DIMS) return;
        operands[count++] = tensor_expand(tensor_ones(TENSOR_NO_DIMS, TENSOR_FLOAT64), shape);
        has_more = *end == ',';
    }
    tensor_t *result = tensor_einsum(equation, (tensor_list){count, operands});
    if (accepted(result, "tensor_einsum: "))
        REQUIRE(tensor_item_int(tensor_sum(result)) == count_terms(equation, (size_t)(end - equation)));
}
