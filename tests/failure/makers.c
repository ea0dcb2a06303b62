#include "makers.h"
#include "objects.h"

#include <limits.h>
#include <stdlib.h>

#define MAKER(name) value name(const recipe *from, const slot *place, const value *before)
#define WORD ((void)place, (void)before, from->words[MAIN_WORD])

/* It belongs to the scope, and a sanitizer knows where it ends. */
static void *room_for(int64_t count, size_t item_bytes) {
    return tensor_data_ptr(tensor_zeros(TENSOR_DIMS(count, (int64_t)item_bytes), TENSOR_UINT8));
}

static int64_t length_of(const recipe *from) {
    return from->words[LENGTH] ? integer_of(from->words[LENGTH] + 1) : 2;
}

/* ---- Numbers ---- */

MAKER(make_integer) {
    int64_t integer = integer_of(WORD);
    if (is_type(place->type, "int") && (integer > INT_MAX || integer < INT_MIN))
        integer = integer < 0 ? INT_MIN : INT_MAX;
    return (value){.integer = integer};
}

MAKER(make_enum) {
    int64_t integer = word_is(WORD, "past") ? place->choices : integer_of(WORD);
    return (value){.integer = word_is(WORD, "past") || integer < 0 ? integer : integer % place->choices};
}

/* The length of the array before it. A greater one would be a lie that no call can see through. */
MAKER(make_extent) {
    int64_t integer = word_is(WORD, "all") ? before->integer : integer_of(WORD);
    return (value){.integer = integer < before->integer ? integer : before->integer};
}

MAKER(make_real) {
    double real = strtod(WORD, NULL);
    return (value){.real = real, .optional = {!word_is(WORD, "absent"), real}};
}

MAKER(make_dims) {
    (void)place, (void)before;
    return (value){.dims = dims_of(from->words[SHAPE])};
}

MAKER(make_scope) {
    tensor_scope scope = tensor_scope_begin();
    if (word_is(WORD, "ended")) tensor_scope_end(scope);
    return (value){.scope = word_is(WORD, "max") ? (tensor_scope){SIZE_MAX} : scope};
}

/* ---- Objects ---- */

MAKER(make_tensor) {
    return (value){.pointer = word_is(WORD, "rng_state") ? object_of(from) : tensor_of(from)};
}

MAKER(make_object) {
    (void)place, (void)before;
    return (value){.pointer = object_of(from)};
}

MAKER(make_list) {
    (void)before;
    bool is_null = word_is(from->words[LENGTH], "*NULL");
    int64_t count = is_null ? 2 : length_of(from);
    void **items = is_null ? NULL : room_for(count, sizeof *items);
    for (int64_t i = 0; items && i < count; i++) {
        recipe item = *from;
        item.words[LENGTH] = NULL;
        if (i == count - 1 && from->words[LAST]) apply_word(&item, from->words[LAST] + 1);
        items[i] = is_type(place->type, "tensor_list") ? tensor_of(&item) : object_of(&item);
    }
    return (value){items, count, .tensors = {(size_t)count, (tensor_t **)items},
                   .modules = {(size_t)count, (tensor_module **)items}};
}

/* Any pointer but NULL. The trial puts the real one in its place, once it is inside a callback. */
MAKER(make_context) {
    return (value){.pointer = word_is(WORD, "NULL") ? NULL : (void *)from};
}

MAKER(make_dlpack) {
    if (word_is(WORD, "NULL")) return (value){0};
    bool is_legacy = !strstr(place->type, "Versioned");
    return (value){.pointer = is_legacy ? (void *)tensor_to_dlpack_legacy(tensor_of(from))
                                        : (void *)tensor_to_dlpack(tensor_of(from))};
}

/* ---- The caller's memory ---- */

MAKER(make_room) {
    if (word_is(WORD, "NULL")) return (value){.integer = LONGEST_LIST};
    return (value){.pointer = room_for(LONGEST_LIST, sizeof(double)), .integer = LONGEST_LIST};
}

MAKER(make_numbers) {
    tensor_dims numbers = dims_of(from->words[SHAPE]);
    int64_t room =
        place[1].type ? numbers.count : LONGEST_LIST; /* with no count of its own, it goes by a list's */
    bool is_real = strstr(place->type, "double");
    void *array = word_is(WORD, "NULL") ? NULL : room_for(room, sizeof(double));
    for (int i = 0; array && i < numbers.count; i++) {
        if (is_real) ((double *)array)[i] = (double)numbers.at[i] / 2;
        if (!is_real) ((int64_t *)array)[i] = numbers.at[i];
    }
    return (value){.pointer = array, .integer = numbers.count};
}

static tensor_t *file_named(const char *word) {
    tensor_dict *parameters = object_of(&(recipe){{"parameters"}});
    if (word_is(word, "npy")) return tensor_save_npy_to_memory(tensor_dict_get(parameters, "weight"));
    return tensor_save_safetensors_to_memory(parameters);
}

MAKER(make_data) {
    static double zeros[MEMORY_CAP / sizeof(double) + 1];
    if (word_is(WORD, "NULL")) return (value){.integer = 2};
    if (word_is(WORD, "zeros") || word_is(WORD, "misaligned"))
        return (value){.pointer = (char *)zeros + word_is(WORD, "misaligned"), .integer = 4};
    tensor_t *file = file_named(WORD);
    return (value){.pointer = tensor_data_ptr(file), .integer = tensor_numel(file)};
}

#define LONG_TEXT 5000

/* The word itself, after any quote that keeps it from setting another aspect. */
MAKER(make_text) {
    const char *word = WORD + (*WORD == '\'');
    if (word_is(word, "NULL")) return (value){0};
    int length = word_is(word, "long") ? LONG_TEXT : word_length(word);
    char *text = room_for(length + 1, 1);
    for (int i = 0; text && i < length; i++)
        text[i] = word[length == LONG_TEXT ? 0 : i];
    return (value){.pointer = text};
}

MAKER(make_path) {
    if (word_is(WORD, "npy") || word_is(WORD, "safetensors")) {
        value data = make_data(from, place, before);
        FILE *file = fopen(word_is(WORD, "npy") ? "npy" : "safetensors", "wb");
        if (!file || fwrite(data.pointer, (size_t)data.integer, 1, file) != 1 || fclose(file) != 0) abort();
    }
    return make_text(from, place, before);
}
