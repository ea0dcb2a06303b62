/* calls.awk reads the first string of each row of the table here. */
#define _GNU_SOURCE
#include "kinds.h"
#include "callbacks.h"
#include "objects.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MAKER(name) static value name(const recipe *from, const slot *place, const value *before)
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
    if (strcmp(place->type, "int") == 0 && (integer > INT_MAX || integer < INT_MIN))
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
        items[i] = strcmp(place->type, "tensor_list") == 0 ? tensor_of(&item) : object_of(&item);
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
    if (text) word_is(word, "long") ? memset(text, 'i', LONG_TEXT) : memcpy(text, word, (size_t)length);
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

/* ---- The table ---- */

#define INTEGERS "-1 -2 4 17 2^24 2^31 -2^31 2^32 2^62 -2^62 max min"
#define REALS "-0 -1 3 1e-310 1e10 -1e10 9223372036854775808 -9223372036854775808 1e300 -1e300 inf -inf nan"

#define SHAPES "[] [2] [2,2] [2,2,2] [2,2,2,2] [1,2] [0]"
/* A tensor without elements can have sizes that overflow when they are added or multiplied. */
#define ODD_SHAPES                                                                                       \
    "[1] [3] [2,3] [3,1] [2,0] [0,2] [2,0,2] [0,2,2] [2,2,0] [0,2,2,2] [2,0,2,2] [2,2,2,0] [2,2,2,2,2] " \
    "[33,33] [2,17,5,5] [ones=16] [2^62,0] [0,2^62] [max,0] [0,max] [0,2^31,2^31] [2^31,0,2^31] "        \
    "[2^31,2^31,0] [0,2,2^61] "                                                                          \
    "[0,2,2^30,2^30] [2^60,0,2,2] [0,2^60,2,2] [2^30,2^30,0,2]"
#define FILLS "=0 =2 =-1 =-3 =1e30 =-1e30 =4611686018427387904 =inf =nan"
#define ODD_TENSORS                                                                                     \
    "uint8 int8 int16 int32 float16 bfloat16 float64 scalar NONE +leaf +transposed +strided +expanded " \
    "+first-far +last-far " FILLS " " ODD_SHAPES

#define DIMS "[] [0] [1] [2] [0,1] [1,0] [1,1] [2,2] [2,1] [4]"
#define ODD_DIMS                                                                                      \
    "[0,0] [3,3] [17] [2,2,2] [1,1,1,1] [ones=16] [2^24] [2^24,2^24] [2^31,2^31] [2^32,2^32] [2^62] " \
    "[2^62,2^62] [0,2^62,2^62] [2^62,4,0] [max] [max,max] [1,max] [max,1] [0,max]"
#define NEGATIVE_DIMS "[-2] [-2,2] [2,-2] [-2,-2] [-2^62,2^62] [min] [min,min] [max,min] [1,min]"
#define BAD_COUNTS "[count=-1] [count=17] [count=2147483647] [count=-2147483648]"

/* Each dtype and flag, CUDA, and the bits that mean nothing or two things. */
#define DTYPES "1 2 4 8 16 32 64 128 512"
#define OPTIONS DTYPES " 2^16 2^17 2^24 2^25 16777248"
#define BAD_OPTIONS "3 2^10 196608 2^31 -1"

#define TEXTS "' . a.b part 0 \xff\xfe \" long"

#define OBJECT(type, start, plausible, odd) \
    { type, "*", make_object, start, plausible, odd, "NULL NONE float32" }
#define LIST(type, start, last) \
    { type, "*", make_list, start, "*1", "*0 *3 *40 " last, "*NULL /NULL /NONE /float32" }
#define CALLBACK(type) \
    { type, "*", make_callback, "working", "", "failing NULL", "" }
#define ROOM(type, odd, wrong) \
    { type, "*", make_room, "room", "", odd, wrong }

/* clang-format off */
static const kind kinds[] = {
    {"_Bool", "*", make_integer, "0", "1", "", ""},
    {"int", "@(dim|dim[012]|*_dim)", make_integer, "0", "1 -1", "2 -2 3 -3", "17 -18 max min"},
    {"int", "*", make_integer, "1", "0 2", INTEGERS, ""},
    {"int64_t", "*", make_integer, "2", "0 1", INTEGERS, ""},
    {"uint64_t", "*", make_integer, "1", "0", "-1 min", ""},
    {"size_t", "*", make_integer, "0", "1", "-1 min", ""},
    {"extent", "*", make_extent, "all", "4", "0 1 -1 min", ""},
    {"enum", "*", make_enum, "0", "1 2 3 4 5 6 7 8 9 10 11", "", "past -1 -2^31"},
    {"double", "*", make_real, "0.5", "0 1 2", REALS, ""},
    {"tensor_optional", "*", make_real, "absent", "0 1", "0.5 2 " REALS, ""},
    {"tensor_dtype", "*", make_integer, "256", "0 64", DTYPES, "2^16 2^24 " BAD_OPTIONS},
    {"tensor_device", "*", make_integer, "2^16", "0", "2^17", "256 " BAD_OPTIONS},
    {"tensor_options", "*", make_integer, "0", "256", OPTIONS, BAD_OPTIONS},
    {"tensor_dims", "@(shape|*_shape|sizes|*_size|size|repeats|strides|stride|dilation)", make_dims, "[2,2]", DIMS,
     "[-1] [-1,-1] [2,-1] " ODD_DIMS, NEGATIVE_DIMS " " BAD_COUNTS},
    {"tensor_dims", "@(dims|*_dims|order|source|destination)", make_dims, "[0]", DIMS, "[-1] [-1,1] [0,0] [0,1,2]",
     "[17] [-18] [0,17] [2^32] [0,2^32] [max] [min] [0,min] " BAD_COUNTS},
    {"tensor_dims", "*", make_dims, "[1,1]", DIMS, "[-1] " ODD_DIMS " " NEGATIVE_DIMS, BAD_COUNTS},
    {"tensor_scope", "*", make_scope, "open", "", "ended max", ""},
    {"struct", "*", make_integer, "1", "", "0", ""},

    {"tensor_t *", "state", make_tensor, "rng_state", "", "uint8 [5056] " FILLS, "NULL NONE dict"},
    {"tensor_t *", "*", make_tensor, "float32 [2,2]", "float32 int64 bool +recorded " SHAPES, ODD_TENSORS, "NULL dict"},
    {"tensor_list", "*", make_list, "float32 [2,2]", "int64 *1 *0 +recorded " SHAPES,
     "bool *3 *40 /NONE /int8 /float64 /[] /[3] /[0] /[2,2,2] /+leaf " ODD_TENSORS, "*NULL /NULL /dict"},
    OBJECT("tensor_module *", "linear", MODULE_WORDS, ""),
    OBJECT("tensor_optim *", "adam", OPTIM_WORDS, ""),
    OBJECT("tensor_scheduler *", "step_lr", SCHEDULER_WORDS, ""),
    OBJECT("tensor_dict *", "parameters", DICT_WORDS, "*1 *2 *3 *4 *5 *6 *7 *8 *9 [] [0] [3] [2^62,0] " FILLS),
    OBJECT("tensor_dataset *", "columns", DATASET_WORDS, ""),
    OBJECT("tensor_sampler *", "in_order", SAMPLER_WORDS, ""),
    OBJECT("tensor_generator *", "generator", "generator", ""),
    OBJECT("tensor_hook *", "hook", "", ""),
    OBJECT("tensor_grad_scaler *", "scaler", "used_scaler", ""),
    OBJECT("tensor_loader *", "loader", "", ""),
    {"tensor_context *", "*", make_context, "forward", "backward", "", "NULL"},
    OBJECT("tensor_cuda_stream *", "NULL", "", ""),
    OBJECT("tensor_cuda_graph *", "NULL", "", ""),
    LIST("tensor_module_list", "linear", "/container /lstm"),
    LIST("tensor_scheduler *const *", "step_lr", "/cosine_lr /sequential_lr"),
    LIST("tensor_dict *const *", "parameters", "lists /lists /no_names /[3] /nested [2^62,0]"),
    {"struct DLManagedTensorVersioned *", "*", make_dlpack, "float32 [2,2]", "", "bool +expanded " ODD_SHAPES, "NULL"},
    {"struct DLManagedTensor *", "*", make_dlpack, "float32 [2,2]", "", "bool +expanded " ODD_SHAPES, "NULL"},

    {"void *", "?(*_)user", make_object, "NULL", "", "", ""},
    {"void *", "handle", make_object, "float32", "", "linear NULL NONE", ""},
    {"void *", "*", make_data, "zeros", "", "misaligned", "NULL"},
    {"const void *", "data", make_data, "zeros", "npy safetensors", "misaligned", "NULL"},
    {"const void *", "*", make_object, "float32", "", "linear NULL NONE", ""},
    {"const int64_t *", "*", make_numbers, "array [1,1]", "[1]", "[1,2] [2,1] [-1,3] " ODD_DIMS " " NEGATIVE_DIMS, "NULL"},
    {"const double *", "*", make_numbers, "array [1,1]", "[2]", "[2,2] [4,0] [-2,6] " ODD_DIMS " " NEGATIVE_DIMS, "NULL"},
    {"const char *", "@(path|root)", make_path, "saved", "npy safetensors images weight '", "missing/file " TEXTS, "NULL"},
    {"const char *", "*", make_text, "weight", "1 : @ ij,jk part new", "'[[1,2],[3]] ...,None,::2 @,@ ii-> " TEXTS, "NULL"},
    ROOM("char *", "NULL", ""),
    ROOM("tensor_t **", "", "NULL"),
    ROOM("tensor_dict **", "", "NULL"),
    ROOM("tensor_dataset **", "", "NULL"),

    CALLBACK("tensor_destroy_fn *"),
    CALLBACK("handler_fn *"),
    CALLBACK("allocate_fn *"),
    CALLBACK("deallocate_fn *"),
    CALLBACK("tensor_hook_fn *"),
    CALLBACK("tensor_forward_fn *"),
    CALLBACK("tensor_forward_pre_hook_fn *"),
    CALLBACK("tensor_forward_hook_fn *"),
    CALLBACK("tensor_apply_fn *"),
    CALLBACK("tensor_function_fn *"),
    CALLBACK("float32_fn *"),
    CALLBACK("float64_fn *"),
    CALLBACK("int64_fn *"),
    CALLBACK("backward_fn *"),
    CALLBACK("tensor_lr_factor_fn *"),
    CALLBACK("tensor_get_item_fn *"),
    CALLBACK("tensor_transform_fn *"),
    CALLBACK("tensor_collate_fn *"),
    CALLBACK("tensor_sampler_fn *"),
    CALLBACK("tensor_decode_fn *"),
    CALLBACK("tensor_backend_fill_fn *"),
};
/* clang-format on */

const kind *kind_of(const slot *place) {
    const kind *row = kinds;
    while (strcmp(row->type, place->type) != 0 || fnmatch(row->names, place->name, FNM_EXTMATCH) != 0)
        row++;
    return row;
}
