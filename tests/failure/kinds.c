/* calls.awk reads the first string of each row of the table here. */
#define _GNU_SOURCE
#include "kinds.h"
#include "objects.h"

#include <fnmatch.h>

#define INTEGERS "-1 -2 4 17 2^24 2^31 -2^31 2^32 2^62 -2^62 max min"
#define REALS "-0 -1 3 1e-310 1e10 -1e10 9223372036854775808 -9223372036854775808 1e300 -1e300 inf -inf nan"

#define SHAPES "[] [2] [2,2] [2,2,2] [2,2,2,2] [1,2] [0]"
/* A tensor without elements can have sizes that overflow when they are added or multiplied. */
#define ODD_SHAPES                                                                                       \
    "[1] [3] [2,3] [3,1] [2,0] [0,2] [2,0,2] [0,2,2] [2,2,0] [0,2,2,2] [2,0,2,2] [2,2,2,0] [2,2,2,2,2] " \
    "[33,33] [2,17,5,5] [ones=16] [2^62,0] [0,2^62] [max,0] [0,max] [0,2^31,2^31] [2^31,0,2^31] "        \
    "[2^31,2^31,0] [0,2,2^61] [0,2,2^30,2^30] [2^60,0,2,2] [0,2^60,2,2] [2^30,2^30,0,2]"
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

/* The bits of types.h: each dtype; the devices and flags, and int64 with gradients; then two dtypes, no
 * meaning, and two devices. */
#define DTYPES "1 2 4 8 16 32 64 128 512"
#define OPTIONS DTYPES " 2^16 2^17 2^24 2^25 16777248"
#define BAD_OPTIONS "3 2^10 196608 2^31 -1"

#define TEXTS "' . a.b part 0 \xff\xfe \" long"

/* clang-format off */
#define OBJECT(type, start, plausible, odd) \
    { type, "*", make_object, start, plausible, odd, "NULL NONE float32" }
#define LIST(type, start, last) \
    { type, "*", make_list, start, "*1", "*0 *3 *40 " last, "*NULL /NULL /NONE /float32" }
#define CALLBACK(type) \
    { type, "*", make_callback, "working", "", "failing NULL", "" }
#define ROOM(type, odd, wrong) \
    { type, "*", make_room, "room", "", odd, wrong }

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
    while (!is_type(row->type, place->type) || fnmatch(row->names, place->name, FNM_EXTMATCH) != 0)
        row++;
    return row;
}
