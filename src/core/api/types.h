/* ---- Types ------------------------------------------------------------------------------------------ */
#ifndef TENSOR_CORE_API_TYPES_H
#define TENSOR_CORE_API_TYPES_H

#include "base/api/lifetime.h"

/* At most one dtype, one device and any flags, joined with |. What is left out is the default, or is
 * inherited where the call has a source tensor. Two dtypes joined by mistake are an error. */
typedef uint32_t tensor_options;
typedef tensor_options tensor_dtype;
typedef tensor_options tensor_device;
enum {
    TENSOR_DEFAULT = 0,
    TENSOR_BOOL = 1 << 0,
    TENSOR_UINT8 = 1 << 1,
    TENSOR_INT8 = 1 << 2,
    TENSOR_INT16 = 1 << 3,
    TENSOR_INT32 = 1 << 4,
    TENSOR_INT64 = 1 << 5,
    TENSOR_FLOAT16 = 1 << 6,
    TENSOR_BFLOAT16 = 1 << 7,
    TENSOR_FLOAT32 = 1 << 8,
    TENSOR_FLOAT64 = 1 << 9,
    TENSOR_CPU = 1 << 16,
    TENSOR_CUDA = 1 << 17, /* device 0; tensor_cuda_device(i) names another */
    TENSOR_REQUIRES_GRAD = 1 << 24,
    TENSOR_PINNED = 1 << 25 /* page-locked for copies to a GPU; without one, ordinary memory */
};

/* A shape, a set of strides, a position or a list of axes. Passed by value, so it never dangles. */
#define TENSOR_MAX_DIMS 16
typedef struct {
    int count;
    int64_t at[TENSOR_MAX_DIMS];
} tensor_dims;

/* A borrowed run of arguments. */
typedef struct {
    size_t count;
    tensor_t *const *at;
} tensor_list;

typedef struct {
    tensor_t *values, *indices;
} tensor_ranked;

/* An option whose zero is a real value and not the default. Give every value as .momentum = TENSOR_GIVEN(x):
 * C accepts a bare .momentum = 0.3, but that sets only `given`, and so means 0. -Wall warns of it. */
typedef struct {
    bool given;
    double value;
} tensor_optional;

/* TENSOR_DIMS(2, 3) and TENSOR_LIST(a, b) build arguments. More than TENSOR_MAX_DIMS entries do not compile.
 * In C++ a TENSOR_LIST lasts to the end of its statement, so write it in the call. */
/* clang-format off */
#define TENSOR_GIVEN(value) {true, (double)(value)}
#ifdef __cplusplus
template <typename... Sizes> inline tensor_dims tensor_private_dims(Sizes... sizes) {
    static_assert(sizeof...(sizes) <= TENSOR_MAX_DIMS, "too many dimensions");
    return tensor_dims{(int)sizeof...(sizes), {(int64_t)sizes...}};
}
template <size_t Count> inline tensor_list tensor_private_list(const tensor_t *const (&tensors)[Count]) {
    return tensor_list{Count, const_cast<tensor_t *const *>(tensors)};
}
#define TENSOR_DIMS(...) (tensor_private_dims(__VA_ARGS__))
#define TENSOR_NO_DIMS (tensor_dims{0, {0}})
#define TENSOR_LIST(...) (tensor_private_list({__VA_ARGS__}))
#define TENSOR_NO_TENSORS (tensor_list{0, NULL})

/* These spare C++ the cast from void *. */
template <typename Object> inline Object *tensor_keep(Object *handle) {
    return static_cast<Object *>(tensor_keep(static_cast<void *>(handle)));
}
template <typename Object> inline Object *tensor_ref(const Object *handle) {
    return static_cast<Object *>(tensor_ref(static_cast<const void *>(handle)));
}
template <typename Object> inline Object *tensor_scope_return(tensor_scope scope, Object *handle) {
    return static_cast<Object *>(tensor_scope_return(scope, static_cast<void *>(handle)));
}
#else
#define TENSOR_PRIVATE_COUNT(...) (sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
#define TENSOR_DIMS(...) \
    ((tensor_dims){(int)sizeof(char[TENSOR_PRIVATE_COUNT(__VA_ARGS__) <= TENSOR_MAX_DIMS \
                                        ? (int)TENSOR_PRIVATE_COUNT(__VA_ARGS__) : -1]), {__VA_ARGS__}})
#define TENSOR_NO_DIMS ((tensor_dims){0, {0}})
#define TENSOR_LIST(...) \
    ((tensor_list){sizeof((const tensor_t *[]){__VA_ARGS__}) / sizeof(tensor_t *), \
                   (tensor_t *const *)(const tensor_t *[]){__VA_ARGS__}})
#define TENSOR_NO_TENSORS ((tensor_list){0, NULL})
#endif
/* clang-format on */

#endif
