/* Reads an einsum equation. Every way in which it can disagree with its operands is found here. */
#include "ops/product/equation.h"

/* The labels between two separators, as they were written. */
typedef struct {
    tensor_dims letters;
    int ellipsis; /* how many letters precede "...", or -1 */
} tensor_written_labels;

static bool tensor_is_label_letter(int64_t code) {
    return (code >= 'A' && code <= 'Z') || (code >= 'a' && code <= 'z');
}

/* Reads up to a comma, an arrow or the end, and leaves *cursor there. */
static bool tensor_read_labels(const char *text, const char **cursor, tensor_written_labels *written) {
    written->letters.count = 0;
    written->ellipsis = -1;
    const char *at = *cursor;
    for (; *at && *at != ',' && strncmp(at, "->", 2) != 0; at++) {
        if (tensor_is_label_letter(*at)) {
            if (!tensor_dims_insert(&written->letters, written->letters.count, *at)) return false;
        } else if (strncmp(at, "...", 3) == 0) {
            if (written->ellipsis >= 0)
                return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                                     "\"%s\" has a second \"...\" for one tensor at position %d", text,
                                     (int)(at - text));
            written->ellipsis = written->letters.count;
            at += 2;
        } else if (*at != ' ') {
            return TENSOR_REFUSE(
                TENSOR_ERROR_ARGUMENT,
                "cannot read \"%s\" at position %d: expected a letter, \"...\", \",\" or \"->\"", text,
                (int)(at - text));
        }
    }
    *cursor = at;
    return true;
}

/* Puts `covered` axes in the place of the ellipsis, if there is one. */
static bool tensor_spell_out_labels(const tensor_written_labels *written, int covered, tensor_dims *labels) {
    *labels = written->letters;
    for (int distance = 0; distance < covered && written->ellipsis >= 0; distance++)
        if (!tensor_dims_insert(labels, written->ellipsis, distance)) return false;
    return true;
}

/* Broadcasts the sizes of one operand into the equation's. A size of -1 is a label not seen so far. */
static bool tensor_note_label_sizes(tensor_equation *equation, const tensor_dims *labels,
                                    const tensor_t *operand, int index) {
    const tensor_dims *shape = &tensor_array_of(operand)->shape;
    for (int axis = 0; axis < labels->count; axis++) {
        int64_t label = labels->at[axis], size = shape->at[axis];
        int64_t *known = &equation->sizes[label];
        char letter[2] = {(char)label, 0};
        if (shape->at[tensor_find_label(labels, label)] != size)
            return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                                 "\"%s\" is repeated in operand %d, %s, on axes of different sizes", letter,
                                 index, tensor_dims_text(shape));
        if (*known > 1 || *known == 0) {
            if (size == 1 || size == *known) continue;
            return TENSOR_REFUSE(
                TENSOR_ERROR_SHAPE,
                "\"%s\" has size %" PRId64 " in operand %d, %s, but %" PRId64 " in an earlier one",
                tensor_is_label_letter(label) ? letter : "...", size, index, tensor_dims_text(shape), *known);
        }
        *known = size;
    }
    return true;
}

static bool tensor_read_einsum_inputs(tensor_equation *equation, const char *text, const char **cursor,
                                      tensor_list operands) {
    for (size_t i = 0; i < operands.count; i++) {
        tensor_written_labels written;
        if (!tensor_read_labels(text, cursor, &written)) return false;
        bool has_more = **cursor == ',';
        if (has_more != (i + 1 < operands.count))
            return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "\"%s\" names %s operands than the %zu given", text,
                                 has_more ? "more" : "fewer", operands.count);
        *cursor += has_more;
        int covered = tensor_dim(operands.at[i]) - written.letters.count;
        if (covered < 0 || (covered > 0 && written.ellipsis < 0))
            return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                                 "\"%s\" gives %d labels to operand %d, whose shape is %s", text,
                                 written.letters.count, (int)i, tensor_shape_text(operands.at[i]));
        if (!tensor_spell_out_labels(&written, covered, &equation->inputs[i]) ||
            !tensor_note_label_sizes(equation, &equation->inputs[i], operands.at[i], (int)i))
            return false;
    }
    return true;
}

/* Without an arrow: the ellipsis, and then each letter that occurs once. */
static bool tensor_imply_einsum_output(const char *text, tensor_written_labels *written) {
    written->letters.count = 0;
    written->ellipsis = 0;
    for (int letter = 'A'; letter <= 'z'; letter++) {
        const char *first = strchr(text, letter);
        if (first && !strchr(first + 1, letter) &&
            !tensor_dims_insert(&written->letters, written->letters.count, letter))
            return false;
    }
    return true;
}

static bool tensor_read_einsum_output(const tensor_equation *equation, const char *text, const char *cursor,
                                      tensor_written_labels *written) {
    if (!tensor_read_labels(text, &cursor, written)) return false;
    if (*cursor)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                             "cannot read \"%s\" at position %d: there can be only one output", text,
                             (int)(cursor - text));
    for (int axis = 0; axis < written->letters.count; axis++) {
        int64_t label = written->letters.at[axis];
        if (equation->sizes[label] < 0)
            return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                                 "the output of \"%s\" has \"%c\", which no operand has", text, (char)label);
        if (tensor_find_label(&written->letters, label) != axis)
            return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the output of \"%s\" has \"%c\" twice", text,
                                 (char)label);
    }
    return true;
}

TENSOR_PRIVATE bool tensor_parse_equation(tensor_equation *equation, const char *text, tensor_list operands) {
    equation->inputs = (tensor_dims *)tensor_scratch((int64_t)operands.count, sizeof(tensor_dims));
    for (int label = 0; label < TENSOR_LABEL_COUNT; label++)
        equation->sizes[label] = -1;
    const char *cursor = text;
    if (!equation->inputs || !tensor_read_einsum_inputs(equation, text, &cursor, operands)) return false;

    int covered = 0;
    while (equation->sizes[covered] >= 0)
        covered++;
    tensor_written_labels written;
    bool has_output = *cursor ? tensor_read_einsum_output(equation, text, cursor + 2, &written)
                              : tensor_imply_einsum_output(text, &written);
    return has_output && tensor_spell_out_labels(&written, covered, &equation->output);
}
