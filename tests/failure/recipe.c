#include "recipe.h"

#include <stdlib.h>
#include <string.h>

int word_length(const char *word) {
    int length = 0;
    while (word[length] && word[length] != ' ')
        length++;
    return length;
}

const char *word_after(const char *word) {
    word += word_length(word);
    return *word ? word + 1 : NULL;
}

bool word_is(const char *word, const char *text) {
    if (!word) return false;
    for (; *text; text++, word++)
        if (*word != *text) return false;
    return *word == '\0' || *word == ' ';
}

void apply_word(recipe *to, const char *word) {
    static const char marks[] = "[=+*/";
    const char *mark = strchr(marks, *word);
    to->words[mark ? SHAPE + (mark - marks) : MAIN_WORD] = word;
}

void apply_words(recipe *to, const char *text) {
    FOR_EACH_WORD(word, text) apply_word(to, word);
}

int64_t integer_of(const char *word) {
    if (*word == 'm') return word[1] == 'a' ? INT64_MAX : INT64_MIN;
    char *end = NULL;
    int64_t number = strtoll(word, &end, 10);
    return *end == '^' ? number / 2 * ((int64_t)1 << strtol(end + 1, NULL, 10)) : number;
}

tensor_dims dims_of(const char *word) {
    tensor_dims dims = TENSOR_NO_DIMS;
    if (!word || word[1] == ']') return dims;
    if (word[1] == 'c' || word[1] == 'o') {
        dims.count = (int)integer_of(strchr(word, '=') + 1);
        for (int axis = 0; axis < TENSOR_MAX_DIMS; axis++)
            dims.at[axis] = 1;
        return dims;
    }
    for (; *word != ']'; word += 1 + strcspn(word + 1, ",]"))
        dims.at[dims.count++] = integer_of(word + 1);
    return dims;
}

static tensor_dtype dtype_of(const char *word) {
    tensor_dtype dtype = TENSOR_FLOAT64;
    while (!word_is(word, tensor_dtype_name(dtype)))
        dtype >>= 1;
    return dtype;
}

/* Without a fill, floats rise between 0 and 1, and the rest are 0 and 1 in turn: most calls accept those. */
static tensor_t *filled(tensor_dims shape, tensor_dtype dtype, const char *fill) {
    tensor_t *t = tensor_empty(shape, TENSOR_FLOAT64);
    if (!t) return NULL;
    double *elements = tensor_data_ptr(t);
    int64_t count = tensor_numel(t);
    double constant = fill && fill[1] ? strtod(fill + 1, NULL) : 0;
    for (int64_t i = 0; i < count; i++) {
        double usual = dtype >= TENSOR_FLOAT16 ? (double)(i + 1) / (double)(count + 1) : (double)(i % 2);
        elements[i] = fill && fill[1] ? constant : usual;
    }
    return tensor_to(t, dtype);
}

/* An axis of size 1 never takes its stride, which so may be of any size. */
static tensor_t *with_far_stride(tensor_t *t, int axis) {
    tensor_dims shape = tensor_shape(t), strides = tensor_strides(t);
    if (shape.count < 1 || shape.at[axis] == 0) return t;
    shape.at[axis] = 1;
    strides.at[axis] = INT64_MAX;
    return tensor_as_strided(t, shape, strides, 0);
}

static tensor_t *with_trait(tensor_t *t, const char *trait) {
    if (word_is(trait, "+first-far")) return with_far_stride(t, 0);
    if (word_is(trait, "+last-far")) return with_far_stride(t, tensor_dim(t) - 1);
    if (word_is(trait, "+transposed")) return tensor_T(tensor_contiguous(tensor_T(t)));
    if (word_is(trait, "+expanded") && tensor_numel(t) > 0)
        return tensor_expand(tensor_select(tensor_ravel(t), 0, 0), tensor_shape(t));
    if (word_is(trait, "+strided")) return tensor_select(tensor_stack(TENSOR_LIST(t, t), -1), -1, 1);
    if (!t || !tensor_is_floating_point(t)) return t;
    if (word_is(trait, "+leaf")) return tensor_requires_grad_(t, true);
    return word_is(trait, "+recorded") ? tensor_clone(tensor_requires_grad_(t, true)) : t;
}

tensor_t *tensor_of(const recipe *from) {
    const char *word = from->words[MAIN_WORD];
    const char *fill = from->words[FILL];
    if (word_is(word, "NULL")) return NULL;
    if (word_is(word, "NONE")) return TENSOR_NONE;
    if (word_is(word, "dict")) return (tensor_t *)tensor_dict_new();
    if (word_is(word, "scalar")) return tensor_scalar(fill ? strtod(fill + 1, NULL) : 1);
    return with_trait(filled(dims_of(from->words[SHAPE]), dtype_of(word), fill), from->words[TRAIT]);
}
