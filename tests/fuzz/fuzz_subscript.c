/* A subscript is refused, or reading and writing through it reach the same elements. The digit before each @
 * is taken out, and chooses its tensor. */
#include "target.h"

#define MOST_INDICES 8

static const char *const index_literals[10] = {"[0, 1]",
                                               "1",
                                               "-1",
                                               "[[1], [0]]",
                                               "[True, False]",
                                               "True",
                                               "False",
                                               "[1.5]",
                                               "[-9223372036854775808]",
                                               "[[True, False, True], [False, False, True]]"};

void try_input(const uint8_t *data, size_t size) {
    char *text = (char *)text_of(data, size);
    tensor_t *chosen[MOST_INDICES];
    tensor_list indices = {0, chosen};
    for (char *at = strchr(text, '@'); at && indices.count < MOST_INDICES; at = strchr(at + 1, '@')) {
        if (at == text || at[-1] < '0' || at[-1] > '9') continue;
        chosen[indices.count++] = tensor_literal(index_literals[at[-1] - '0'], TENSOR_DEFAULT);
        at[-1] = ' ';
    }

    tensor_t *t = tensor_view(tensor_arange_int(0, 24, 1, TENSOR_INT64), TENSOR_DIMS(2, 3, 2, 2));
    tensor_t *picked = tensor_index_by(t, text, indices);
    if (!accepted(picked, "tensor_index_by: ")) return;
    if (indices.count == 0) REQUIRE(tensor_equal(picked, tensor_index(t, "%s", text)));

    /* Each element is its own position, so the values that were read say where a write must land. */
    tensor_t *written = tensor_index_put(tensor_neg(t), text, indices, picked, false);
    const int64_t *positions = tensor_data_ptr(tensor_contiguous(picked));
    tensor_t *expected = tensor_neg(t);
    for (int64_t index = 0; index < tensor_numel(picked); index++)
        ((int64_t *)tensor_data_ptr(expected))[positions[index]] = positions[index];
    REQUIRE(tensor_equal(expected, written));
}
