/* Generated from src/ by `make`: edit the parts there, not this file. */

/* tensor_cuda.cuh: runs tensor.h's programs on NVIDIA GPUs. MIT licence.
 *
 * It needs CUDA Toolkit 12 or 13, a GPU of compute capability 7.5 or more, and the tensor.h of its own
 * release. Add one file, gpu.cu:
 *
 *     #define TENSOR_CUDA_IMPLEMENTATION
 *     #include "tensor_cuda.cuh"
 *
 * The rest of the program stays plain C. It calls tensor_cuda_init, and moves its data:
 *
 *     if (!tensor_cuda_init()) fprintf(stderr, "%s\n", tensor_error());
 *     tensor_device device = tensor_cuda_is_available() ? TENSOR_CUDA : TENSOR_CPU;
 *     tensor_module_to(net, device);
 *     tensor_t *y = tensor_module_forward(net, tensor_to(x, device));
 *
 *     cc -O2 -c app.c
 *     nvcc -O2 -std=c++17 -arch=native gpu.cu app.o -lcublas
 *
 * Or one .cu file defines both TENSOR_IMPLEMENTATION and TENSOR_CUDA_IMPLEMENTATION; TENSOR_STATIC needs
 * that.
 *
 * Every call is declared in tensor.h, whose section "CUDA" has streams, graphs and the cache. This file
 * defines tensor_cuda_init, and all else in it is private.
 *
 * This code has been compiled by nvcc and run under emulation. It has not yet run on a GPU. */

/* nvcc hands the pragmas of tensor.h's implementation on to the host's compiler, but warns of each. */
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675
#endif
#include "tensor.h"
#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif

#if defined(TENSOR_CUDA_IMPLEMENTATION) && !defined(TENSOR_CUDA_IMPLEMENTED)
#define TENSOR_CUDA_IMPLEMENTED

/* ==== base/atomic.h ===================================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* Thread-local storage, and atomic access to an integer or a pointer at an ordinary address.
 *
 *     TENSOR_ATOMIC_LOAD(place)
 *     TENSOR_ATOMIC_STORE(place, value)
 *     TENSOR_ATOMIC_ADD(place, amount)               gives the new value, as does _SUBTRACT
 *     TENSOR_ATOMIC_REPLACE(place, expected, value)  stores `value` if *place is *expected; if not, it is
 *                                                    false and *expected is what it found
 *
 * A store only releases. The others are sequentially consistent, and the last three take 32 or 64 bits. */

#if defined(TENSOR_NO_THREADS)

#define TENSOR_THREAD_LOCAL
#define TENSOR_ATOMIC_LOAD(place) (*(place))
#define TENSOR_ATOMIC_STORE(place, value) ((void)(*(place) = (value)))
#define TENSOR_ATOMIC_ADD(place, amount) (*(place) += (amount))
#define TENSOR_ATOMIC_SUBTRACT(place, amount) (*(place) -= (amount))
#define TENSOR_ATOMIC_REPLACE(place, expected, value) \
    (*(place) == *(expected) ? (*(place) = (value), true) : (*(expected) = *(place), false))

#elif defined(__GNUC__) || defined(__clang__)

#define TENSOR_THREAD_LOCAL __thread
#define TENSOR_ATOMIC_LOAD(place) __atomic_load_n(place, __ATOMIC_SEQ_CST)
#define TENSOR_ATOMIC_STORE(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define TENSOR_ATOMIC_ADD(place, amount) __atomic_add_fetch(place, amount, __ATOMIC_SEQ_CST)
#define TENSOR_ATOMIC_SUBTRACT(place, amount) __atomic_sub_fetch(place, amount, __ATOMIC_SEQ_CST)
#define TENSOR_ATOMIC_REPLACE(place, expected, value) \
    __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)

#elif defined(_MSC_VER) && defined(_WIN64) && !defined(_ISO_VOLATILE)

/* Under /volatile:ms, the default on x64, a volatile load acquires and a volatile store releases. */
#include <intrin.h>

#ifdef __cplusplus
#define TENSOR_VOLATILE(place) (*tensor_as_volatile(place))
template <typename T> static volatile T *tensor_as_volatile(T *place) {
    return place;
}
#else
#define TENSOR_VOLATILE(place) (*(volatile __typeof__(*(place)) *)(place))
#endif

static inline int64_t tensor_interlocked_add(void *place, size_t bytes, int64_t amount) {
    if (bytes == 4) return _InterlockedExchangeAdd((volatile long *)place, (long)amount) + amount;
    return _InterlockedExchangeAdd64((volatile long long *)place, amount) + amount;
}

static inline bool tensor_interlocked_replace(void *place, size_t bytes, void *expected, int64_t value) {
    if (bytes == 4) {
        long hoped = *(long *)expected;
        *(long *)expected = _InterlockedCompareExchange((volatile long *)place, (long)value, hoped);
        return *(long *)expected == hoped;
    }
    long long hoped = *(long long *)expected;
    *(long long *)expected = _InterlockedCompareExchange64((volatile long long *)place, value, hoped);
    return *(long long *)expected == hoped;
}

#define TENSOR_THREAD_LOCAL __declspec(thread)
#define TENSOR_ATOMIC_LOAD(place) TENSOR_VOLATILE(place)
#define TENSOR_ATOMIC_STORE(place, value) ((void)(TENSOR_VOLATILE(place) = (value)))
#define TENSOR_ATOMIC_ADD(place, amount) tensor_interlocked_add(place, sizeof *(place), (int64_t)(amount))
#define TENSOR_ATOMIC_SUBTRACT(place, amount) TENSOR_ATOMIC_ADD(place, -(int64_t)(amount))
#define TENSOR_ATOMIC_REPLACE(place, expected, value) \
    tensor_interlocked_replace(place, sizeof *(place), expected, (int64_t)(value))

#else
#error "threads need gcc, clang, or 64-bit MSVC with /volatile:ms: define TENSOR_NO_THREADS to do without"
#endif

#endif

/* ==== base/platform.h =================================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* What differs between compilers: linkage, attributes and built-in functions; and the library's locks.
 * The implementation keeps to what C99 and C++17 share. */

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <inttypes.h> /* last: newlib's may have PRId64 only after <stdio.h> */

/* Marks what one part offers to the others. Parts also compile alone, and then link to each other. */
#ifdef TENSOR_IMPLEMENTATION
#define TENSOR_PRIVATE static
#else
#define TENSOR_PRIVATE extern __attribute__((visibility("hidden")))
#endif

/* TENSOR_ALIGNED goes before a variable, or before the first member of a struct. */
#if defined(__GNUC__) || defined(__clang__)
#define TENSOR_INLINE static inline __attribute__((always_inline, unused))
#define TENSOR_HELPER static inline __attribute__((unused))
#define TENSOR_COLD __attribute__((cold, noinline))
#define TENSOR_NO_INLINE __attribute__((noinline))
#define TENSOR_ALIGNED(bytes) __attribute__((aligned(bytes)))
#define TENSOR_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TENSOR_PREFETCH(address) __builtin_prefetch(address)
#define TENSOR_PREFETCH_TO_WRITE(address) __builtin_prefetch(address, 1)
#else
#ifdef _MSC_VER
#define TENSOR_INLINE static __forceinline
#define TENSOR_NO_INLINE __declspec(noinline)
#define TENSOR_ALIGNED(bytes) __declspec(align(bytes))
#else
#define TENSOR_INLINE static inline
#define TENSOR_NO_INLINE
#define TENSOR_ALIGNED(bytes) __attribute__((aligned(bytes)))
#endif
#define TENSOR_HELPER static inline
#define TENSOR_COLD TENSOR_NO_INLINE
#define TENSOR_LIKELY(condition) (condition)
#define TENSOR_PREFETCH(address) ((void)(address))
#define TENSOR_PREFETCH_TO_WRITE(address) ((void)(address))
#endif

/* Follows TENSOR_INLINE or TENSOR_HELPER on a function that GPU kernels call too. */
#ifdef __CUDACC__
#define TENSOR_ANYWHERE __host__ __device__
#else
#define TENSOR_ANYWHERE
#endif

#if defined(__GNUC__) && defined(__x86_64__) && !defined(TENSOR_NO_SIMD)
#define TENSOR_X86_KERNELS
#endif

#if defined(__SANITIZE_ADDRESS__)
#define TENSOR_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define TENSOR_ADDRESS_SANITIZER
#endif
#endif

/* Initialises any struct to zeros, without a warning in either language. */
#ifdef __cplusplus
#define TENSOR_ZEROED {}
#else
#define TENSOR_ZEROED {0}
#endif

#define TENSOR_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TENSOR_CACHE_LINE 64

/* The library's locks, in the order in which they may nest. All are taken around fork. */
typedef enum {
    TENSOR_LOCK_SETUP,  /* settings, and tables that are filled on first use */
    TENSOR_LOCK_RANDOM, /* the state of generators */
    TENSOR_LOCK_GRAPH,  /* links between tensors and the graph that change on a read */
    TENSOR_LOCK_MEMORY, /* the shared cache and the list of threads */
    TENSOR_LOCK_COUNT
} tensor_lock_id;

TENSOR_PRIVATE void tensor_lock(tensor_lock_id lock);
TENSOR_PRIVATE void tensor_unlock(tensor_lock_id lock);

TENSOR_INLINE TENSOR_ANYWHERE int64_t tensor_lesser(int64_t a, int64_t b) {
    return a < b ? a : b;
}

TENSOR_INLINE TENSOR_ANYWHERE int64_t tensor_greater(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* Rounds up, without overflow. `a` is not negative and `b` is positive. */
TENSOR_INLINE TENSOR_ANYWHERE int64_t tensor_divide_up(int64_t a, int64_t b) {
    return a / b + (a % b != 0);
}

/* False if the product of two numbers that are not negative overflows. */
TENSOR_INLINE bool tensor_multiply_sizes(int64_t a, int64_t b, int64_t *product) {
    if (((uint64_t)a | (uint64_t)b) >> 31 && a != 0 && b > INT64_MAX / a) return false;
    *product = a * b;
    return true;
}

#endif

/* ==== base/error.h ====================================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* Raising errors. The name of the public call in progress (see base/call.h) goes before each message. */

/* A public call reports only its first error, so what follows from that error may fail freely. */
TENSOR_PRIVATE TENSOR_COLD void tensor_raise(tensor_status status, const char *format, ...)
    TENSOR_FORMAT(2, 3);
/* Fails because an object was NULL. The error that made it so, if still pending, stays the one reported. */
TENSOR_PRIVATE TENSOR_COLD void tensor_raise_null(const char *kind);

/* Raises, and is a NULL tensor:  return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "cannot ..."); */
#define TENSOR_FAIL(...) (tensor_raise(__VA_ARGS__), (tensor_t *)NULL)
/* Raises, and is false. */
#define TENSOR_REFUSE(...) (tensor_raise(__VA_ARGS__), false)
/* Is true, or raises and is false:  if (!TENSOR_REQUIRE(n > 0, TENSOR_ERROR_ARGUMENT, "...")) return NULL; */
#define TENSOR_REQUIRE(condition, ...) (TENSOR_LIKELY(condition) || TENSOR_REFUSE(__VA_ARGS__))

/* A buffer for one piece of a message. Four take turns. */
#define TENSOR_PHRASE_BYTES 360
TENSOR_PRIVATE char *tensor_phrase_buffer(void);

#endif

/* ==== core/dtype.h ====================================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* Dtypes: their sets, traits and promotion. Each dtype is one bit, so a set of them is a mask. */

#define TENSOR_DTYPE_COUNT 10

#define TENSOR_INTEGERS (TENSOR_UINT8 | TENSOR_INT8 | TENSOR_INT16 | TENSOR_INT32 | TENSOR_INT64)
#define TENSOR_HALVES (TENSOR_FLOAT16 | TENSOR_BFLOAT16)
#define TENSOR_FLOATS (TENSOR_HALVES | TENSOR_FLOAT32 | TENSOR_FLOAT64)
#define TENSOR_NUMBERS (TENSOR_INTEGERS | TENSOR_FLOATS)
#define TENSOR_ALL_DTYPES (TENSOR_BOOL | TENSOR_NUMBERS)

/* The fields of tensor_options. */
#define TENSOR_DTYPE_BITS 0x0000ffffu
#define TENSOR_DEVICE_BITS 0x00ff0000u

typedef struct {
    const char *name; /* "float32" */
    const char *cast; /* the call that converts to it, for messages: "tensor_float" */
    int bytes;
    int64_t lowest, highest; /* of bool and the integers */
    double largest;          /* finite value */
} tensor_dtype_traits;

/* All that follows takes dtypes that are known to be valid. */

/* From 0 to TENSOR_DTYPE_COUNT - 1, in the order of the enum. Of a set, it is that of the first. */
TENSOR_INLINE int tensor_dtype_index(tensor_dtype dtype) {
#ifdef __GNUC__
    return __builtin_ctz(dtype);
#else
    int index = 0;
    for (; dtype > 1 && !(dtype & 1); dtype >>= 1)
        index++;
    return index;
#endif
}

TENSOR_PRIVATE const tensor_dtype_traits *tensor_traits(tensor_dtype dtype);

TENSOR_INLINE int tensor_dtype_bytes(tensor_dtype dtype) {
    return tensor_traits(dtype)->bytes;
}

/* The type in which kernels compute on it: float32, float64 or int64. */
TENSOR_INLINE tensor_dtype tensor_compute_dtype(tensor_dtype dtype) {
    if (dtype & TENSOR_FLOATS) return dtype == TENSOR_FLOAT64 ? TENSOR_FLOAT64 : TENSOR_FLOAT32;
    return TENSOR_INT64;
}

TENSOR_PRIVATE tensor_dtype tensor_promote(tensor_dtype a, tensor_dtype b);
/* PyTorch's rule for writing a result: never floating to integer, nor anything else to bool. */
TENSOR_PRIVATE bool tensor_dtype_fits(tensor_dtype from, tensor_dtype to);

/* True for exactly one dtype and nothing else; raises otherwise. */
TENSOR_PRIVATE bool tensor_check_dtype(tensor_dtype dtype);
/* True if `dtype` is in the set. Raises otherwise, with a cast that would do. `what` is "the input". */
TENSOR_PRIVATE bool tensor_check_dtype_in(tensor_dtype dtype, tensor_dtype allowed, const char *what);

#endif

/* ==== core/array.h ====================================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* Shapes, strides and strided arrays: what kernels see of a tensor. */

/* Strides are in elements and never negative. Entries of a tensor_dims past its count are undefined. */
typedef struct {
    char *data; /* the first element, in the device's memory; never NULL */
    tensor_dtype dtype;
    tensor_device device;
    tensor_dims shape, strides;
} tensor_array;

/* A set of axes, one bit each. */
typedef uint32_t tensor_axes;

/* "[2, 3]", for a message. Up to four can be in use at once. */
TENSOR_PRIVATE const char *tensor_dims_text(const tensor_dims *dims);

TENSOR_INLINE void tensor_dims_assign(tensor_dims *to, const tensor_dims *from) {
    /* Most tensors have few dimensions, and a copy of fixed size takes a handful of instructions. */
    if (TENSOR_LIKELY(from->count <= 4))
        memcpy(to, from, offsetof(tensor_dims, at) + 4 * sizeof(int64_t));
    else
        *to = *from;
}

TENSOR_INLINE void tensor_array_assign(tensor_array *to, const tensor_array *from) {
    to->data = from->data;
    to->dtype = from->dtype;
    to->device = from->device;
    tensor_dims_assign(&to->shape, &from->shape);
    tensor_dims_assign(&to->strides, &from->strides);
}

TENSOR_INLINE bool tensor_dims_equal(const tensor_dims *a, const tensor_dims *b) {
    if (a->count != b->count) return false;
    for (int axis = 0; axis < a->count; axis++)
        if (a->at[axis] != b->at[axis]) return false;
    return true;
}

/* Of a shape that is known not to overflow. */
TENSOR_INLINE int64_t tensor_dims_product(const tensor_dims *shape) {
    int64_t product = 1;
    for (int axis = 0; axis < shape->count; axis++)
        product *= shape->at[axis];
    return product;
}

/* Raises if there is no room. */
TENSOR_PRIVATE bool tensor_dims_insert(tensor_dims *dims, int position, int64_t value);
TENSOR_PRIVATE void tensor_dims_remove(tensor_dims *dims, int position);

TENSOR_HELPER bool tensor_array_insert_axis(tensor_array *array, int axis, int64_t size, int64_t stride) {
    return tensor_dims_insert(&array->shape, axis, size) && tensor_dims_insert(&array->strides, axis, stride);
}

TENSOR_HELPER void tensor_array_remove_axis(tensor_array *array, int axis) {
    tensor_dims_remove(&array->shape, axis);
    tensor_dims_remove(&array->strides, axis);
}

/* Moves the start `steps` along an axis. Unsigned, since the start of an empty array may be anywhere. */
TENSOR_HELPER void tensor_array_advance(tensor_array *array, int axis, int64_t steps) {
    uint64_t elements = (uint64_t)steps * (uint64_t)array->strides.at[axis];
    uintptr_t bytes = (uintptr_t)(elements * (uint64_t)tensor_dtype_bytes(array->dtype));
    array->data = (char *)((uintptr_t)array->data + bytes); /* NOLINT(performance-no-int-to-ptr) */
}

/* The checks below raise when they are false. Any tensor_dims from the user needs one of them. */

/* The count is from 0 to TENSOR_MAX_DIMS. */
TENSOR_PRIVATE bool tensor_check_dims(const tensor_dims *dims);
/* Also, no size is negative, and the product of those that are not zero does not overflow. */
TENSOR_PRIVATE bool tensor_check_shape(const tensor_dims *shape);
/* Makes *dim count from the front. As in PyTorch, 0 and -1 are allowed when `count` is 0. */
TENSOR_PRIVATE bool tensor_wrap_dim(int *dim, int count);
/* Makes an index along `axis` count from the front. */
TENSOR_PRIVATE bool tensor_wrap_index(int64_t *index, int64_t size, int axis);
/* Wraps each of a list of axes, and refuses one that is repeated. */
TENSOR_PRIVATE bool tensor_wrap_axes(tensor_dims *dims, int count, tensor_axes *axes);
/* Widens *shape to what it and `other` broadcast to. */
TENSOR_PRIVATE bool tensor_broadcast_shape(tensor_dims *shape, const tensor_dims *other);
/* `from` broadcasts to exactly `to`. */
TENSOR_PRIVATE bool tensor_check_expands(const tensor_dims *from, const tensor_dims *to);

TENSOR_PRIVATE void tensor_contiguous_strides(const tensor_dims *shape, tensor_dims *strides);
TENSOR_PRIVATE bool tensor_array_is_contiguous(const tensor_array *array);
/* Contiguous under some order of its axes. */
TENSOR_PRIVATE bool tensor_array_is_dense(const tensor_array *array);
/* Elements from the first to the last, gaps included; 0 when it is empty. */
TENSOR_PRIVATE int64_t tensor_array_span(const tensor_array *array);
/* False only if no two positions share an element. A quick test that may err toward true. */
TENSOR_PRIVATE bool tensor_array_may_overlap_itself(const tensor_array *array);
/* The exact answer. Where the quick test cannot clear it, this may search the overlapping axes. */
TENSOR_PRIVATE bool tensor_array_overlaps_itself(const tensor_array *array);
/* False only if they share no byte. May err toward true. */
TENSOR_PRIVATE bool tensor_arrays_may_overlap(const tensor_array *a, const tensor_array *b);

#endif

/* ==== core/plan.h ======================================================================================= */
#ifndef TENSOR_IMPLEMENTED
/* The iteration plan: visits several arrays in step. It broadcasts them, orders the axes by memory, merges
 * those that it can and splits the work among threads, so that an inner loop sees only pointers, strides and
 * a count. */

#define TENSOR_MAX_OPERANDS 8

typedef enum {
    TENSOR_MEMORY_ORDER,   /* whatever is fastest; the earlier an operand, the more it counts */
    TENSOR_ROW_MAJOR_ORDER /* positions keep their row-major numbers */
} tensor_plan_order;

/* Axis 0 is the innermost. There is at least one. */
typedef struct {
    int operands, axes;
    int64_t count; /* positions in all */
    char *data[TENSOR_MAX_OPERANDS];
    tensor_dtype dtypes[TENSOR_MAX_OPERANDS];
    int64_t sizes[TENSOR_MAX_DIMS];
    int64_t strides[TENSOR_MAX_DIMS][TENSOR_MAX_OPERANDS]; /* in bytes; 0 where an operand is broadcast */
} tensor_plan;

/* Each array broadcasts to `shape`. Outputs come first. */
TENSOR_PRIVATE void tensor_plan_build(tensor_plan *plan, const tensor_dims *shape,
                                      const tensor_array *const *arrays, int count, tensor_plan_order order);

/* One run along axis 0: `count` positions, each operand's `strides[operand]` bytes apart. */
typedef void tensor_run_fn(void *context, char *const *data, const int64_t *strides, int64_t count);

/* Visits positions `begin` to `end` in order, on this thread. */
TENSOR_PRIVATE void tensor_plan_visit(const tensor_plan *plan, int64_t begin, int64_t end, tensor_run_fn *run,
                                      void *context);
/* Visits all positions, on the pool if there are enough. `grain` is as for tensor_parallel_for. */
TENSOR_PRIVATE void tensor_plan_run(const tensor_plan *plan, int64_t grain, tensor_run_fn *run,
                                    void *context);

/* Dense strides for a result of `shape` that keep the memory order of its inputs, as PyTorch's do. */
TENSOR_PRIVATE void tensor_result_strides(const tensor_dims *shape, const tensor_array *const *inputs,
                                          int count, tensor_dims *strides);
/* True if writing `output` position by position could change what is still to be read of `input`. */
TENSOR_PRIVATE bool tensor_write_disturbs(const tensor_array *output, const tensor_array *input);

#endif

/* ==== core/kernels/copy.h =============================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* The kernels that copy, cast, fill and join. */

/* Operand 0 receives operand 1, converted as core/number.h says; within one dtype every bit is kept. A fill
 * is a source whose strides are 0. The two do not overlap, and the target overlaps itself only in a fill. */
typedef struct {
    tensor_plan plan;
} tensor_copy_task;

typedef struct {
    const char *data;
    int64_t row_bytes; /* positive */
} tensor_join_piece;

/* Each row of the result is that row of each piece in turn. All of them are dense, and none is empty. */
typedef struct {
    char *result;
    int64_t rows, row_bytes;
    const tensor_join_piece *pieces;
    size_t count;
} tensor_join_task;

#define TENSOR_COPY_KERNELS(X) X(copy)
#define TENSOR_JOIN_KERNELS(X) X(join)

#endif

/* ==== core/kernels/fused.h ============================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* Fused kernels for layers, losses and optimizers. */

/* One step of an LSTM. Every array is contiguous, and float32 or float64. States are [batch, hidden]; gates
 * are [batch, 4, hidden], in the order input, forget, candidate, output. */
typedef struct {
    tensor_dtype dtype;
    int64_t batch, hidden;
    void *gates; /* their sums, which are replaced by their activations */
    const void *cell_before;
    void *cell; /* may be `cell_before` */
    void *output;
} tensor_lstm_cell_task;

typedef struct {
    tensor_lstm_cell_task forward; /* as that left it; only read, and without its output */
    const void *grad_output;
    const void *grad_recurrent; /* what the next step adds to `grad_output` */
    void *grad_cell;            /* of `cell`, which is replaced by that of `cell_before` */
    void *grad_gates;           /* of their sums */
} tensor_lstm_cell_backward_task;

/* What an optimizer may keep for each element of a parameter. Each starts as 0. */
typedef enum {
    TENSOR_MOMENT_MEAN,     /* of the gradient: Adam, and centered RMSprop */
    TENSOR_MOMENT_SQUARE,   /* the mean of its square: Adam and RMSprop */
    TENSOR_MOMENT_PEAK,     /* the greatest such mean so far: AMSGrad */
    TENSOR_MOMENT_VELOCITY, /* SGD and RMSprop with momentum */
    TENSOR_MOMENT_COUNT
} tensor_moment;

typedef enum { TENSOR_UPDATE_SGD, TENSOR_UPDATE_ADAM, TENSOR_UPDATE_RMSPROP } tensor_update_rule;

/* A parameter, its gradient and at most three moments. */
#define TENSOR_UPDATE_OPERANDS 5

/* Operand 0 is the parameter. Operand 1 is its gradient, of any floating dtype, and is only read. The moments
 * follow, in the parameter's compute dtype. */
typedef struct {
    tensor_plan plan;
    double step_size;     /* the learning rate; for Adam, over the mean's bias correction */
    double inverse_scale; /* for Adam, 1 / sqrt of the square's bias correction */
    double intake;        /* the share of a step that joins the velocity: 1 - dampening, but 1 at first */
} tensor_update_item;

/* An optimizer's step, for many floating parameters at once. cpu/fused/update_formula.inc defines it. */
typedef struct {
    tensor_update_rule rule;
    const tensor_update_item *items;
    size_t count;
    int operand_of[TENSOR_MOMENT_COUNT]; /* in each item's plan; 0 for a moment that is not kept */
    bool maximize, nesterov;
    double shrink;       /* first multiplies the parameter, as in AdamW */
    double weight_decay; /* times the parameter, is added to the gradient */
    double beta1, beta2; /* what a step leaves of the mean and of the square; RMSprop's alpha is both */
    double momentum;     /* and of the velocity */
    double eps;
} tensor_update_task;

#define TENSOR_FUSED_KERNELS(X) X(lstm_cell) X(lstm_cell_backward) X(update)

#endif

/* ==== core/number.h ===================================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* One element at a time: the reference for every conversion between dtypes.
 * Rounding is to nearest even and happens once. Float to integer saturates, and NaN becomes 0. Integer to
 * integer wraps. Anything but zero is true. */

/* A Python number: a float, or else an int. */
typedef struct {
    bool is_float;
    double real;     /* always set */
    int64_t integer; /* set unless is_float */
} tensor_number;

/* Room for one element of any dtype. */
typedef union {
    double real;
    int64_t integer;
} tensor_element;

TENSOR_INLINE tensor_number tensor_float_number(double value) {
    tensor_number number = {true, value, 0};
    return number;
}

TENSOR_INLINE tensor_number tensor_int_number(int64_t value) {
    tensor_number number = {false, (double)value, value};
    return number;
}

TENSOR_PRIVATE tensor_number tensor_load_number(const void *element, tensor_dtype dtype);
TENSOR_PRIVATE void tensor_store_number(void *element, tensor_dtype dtype, tensor_number number);
/* Raises where PyTorch refuses a scalar argument (of fill_, full, ...) as overflowing the dtype. */
TENSOR_PRIVATE bool tensor_check_number_fits(tensor_number number, tensor_dtype dtype);

TENSOR_INLINE TENSOR_ANYWHERE uint32_t tensor_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TENSOR_INLINE TENSOR_ANYWHERE float tensor_bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

TENSOR_HELPER TENSOR_ANYWHERE float tensor_widen_bfloat16(uint16_t bits) {
    return tensor_bits_float((uint32_t)bits << 16);
}

TENSOR_HELPER uint16_t tensor_narrow_bfloat16(float value) {
    uint32_t bits = tensor_float_bits(value);
    if ((bits & 0x7fffffffu) > 0x7f800000u) return (uint16_t)(bits >> 16 | 0x40);
    return (uint16_t)((bits + 0x7fffu + (bits >> 16 & 1)) >> 16);
}

TENSOR_HELPER float tensor_widen_float16(uint16_t bits) {
    uint32_t sign = (uint32_t)(bits & 0x8000u) << 16;
    uint32_t magnitude = bits & 0x7fffu;
    if (magnitude > 0x7c00u) return tensor_bits_float(sign | 0x7fc00000u | magnitude << 13);
    if (magnitude == 0x7c00u) return tensor_bits_float(sign | 0x7f800000u);
    if (magnitude >= 0x0400u) return tensor_bits_float(sign | ((magnitude << 13) + ((127u - 15u) << 23)));
    return tensor_bits_float(sign | tensor_float_bits((float)magnitude * (1.0f / (1 << 24))));
}

TENSOR_HELPER uint16_t tensor_narrow_float16(float value) {
    uint32_t sign = tensor_float_bits(value) >> 16 & 0x8000u;
    uint32_t magnitude = tensor_float_bits(value) & 0x7fffffffu;
    if (magnitude > 0x7f800000u) return (uint16_t)(sign | 0x7e00u | (magnitude >> 13 & 0x3ffu));
    if (magnitude >= (127u + 16u) << 23) return (uint16_t)(sign | 0x7c00u);
    if (magnitude < (127u - 14u) << 23) {
        /* Next to 0.5, a float32 has the spacing of float16's subnormals, so the sum does the rounding. */
        return (uint16_t)(sign | (tensor_float_bits(tensor_bits_float(magnitude) + 0.5f) - 0x3f000000u));
    }
    return (uint16_t)(sign | (magnitude - ((127u - 15u) << 23) + 0xfffu + (magnitude >> 13 & 1)) >> 13);
}

/* Rounds toward zero and sets the last bit if anything was lost. Narrowing that to 16 bits gives what
 * rounding the double directly would. */
TENSOR_HELPER TENSOR_ANYWHERE float tensor_round_to_odd(double value) {
    float nearest = (float)value;
    uint32_t bits = tensor_float_bits(nearest);
    if (fabs((double)nearest) > fabs(value)) return tensor_bits_float((bits - 1) | 1);
    return fabs((double)nearest) < fabs(value) ? tensor_bits_float(bits | 1) : nearest;
}

/* A double that rounds to any narrower float as the integer itself would. */
TENSOR_HELPER TENSOR_ANYWHERE double tensor_faithful_double(int64_t integer) {
    const int64_t exact = (int64_t)1 << DBL_MANT_DIG;
    const int64_t lost = ((int64_t)1 << (64 - DBL_MANT_DIG)) - 1;
    if ((integer <= exact && integer >= -exact) || !(integer & lost)) return (double)integer;
    return (double)((integer & ~lost) | (lost + 1));
}

TENSOR_HELPER TENSOR_ANYWHERE int64_t tensor_saturate(double value, int64_t lowest, int64_t highest) {
    if (value >= (double)highest) return highest;
    if (value <= (double)lowest) return lowest;
    return isnan(value) ? 0 : (int64_t)value;
}

/* An unsigned key that sorts as the IEEE number does whose sign is the bit `sign`. Zeros are equal, and NaN
 * is above all else. */
TENSOR_INLINE TENSOR_ANYWHERE uint64_t tensor_float_key(uint64_t bits, uint64_t sign, uint64_t infinity) {
    uint64_t magnitude = bits & (sign - 1), negative = 0 - (uint64_t)(bits >= sign);
    return magnitude > infinity ? sign + infinity + 1 : sign + ((magnitude ^ negative) - negative);
}

#endif

/* ==== core/kernels/generate.h =========================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* Kernels that fill with sequences and random numbers. */

typedef enum {
    TENSOR_SEQUENCE_STEPS,  /* start + step * i: in int64 if the numbers are ints, and otherwise in float64 */
    TENSOR_SEQUENCE_SPREAD, /* the same in float64, but the second half counts back from `stop` */
    TENSOR_SEQUENCE_POWERS  /* `base` to the power of such a spread */
} tensor_sequence_kind;

typedef struct {
    const tensor_array *target; /* one dimension, contiguous */
    tensor_sequence_kind kind;
    tensor_number start, step;
    double stop, base;
} tensor_sequence_task;

#define TENSOR_TWISTER_WORDS 624

/* A generator's state. A kernel holds TENSOR_LOCK_RANDOM while it touches one. A counter-based backend uses
 * only the first two fields: under the lock it claims a run of counters by advancing `offset`. */
typedef struct {
    uint64_t seed, offset;

    /* The CPU's Mersenne Twister. */
    bool has_spare; /* normals come in pairs, and the second waits for the next draw */
    double spare;
    int used; /* of the words */
    uint32_t words[TENSOR_TWISTER_WORDS];
} tensor_random_state;

typedef enum {
    TENSOR_DRAW_INTEGER,     /* low + draw % range */
    TENSOR_DRAW_UNIFORM,     /* in [first, second), even once rounded to the target's dtype */
    TENSOR_DRAW_NORMAL,      /* mean, standard deviation */
    TENSOR_DRAW_LOG_NORMAL,  /* the same, of the logarithm */
    TENSOR_DRAW_EXPONENTIAL, /* rate */
    TENSOR_DRAW_CAUCHY,      /* median, half width */
    TENSOR_DRAW_GEOMETRIC,   /* probability */
    TENSOR_DRAW_BERNOULLI    /* probability */
} tensor_distribution;

typedef struct {
    const tensor_array *target; /* not empty; any strides under which it does not overlap itself */
    tensor_random_state *state;
    tensor_distribution distribution;
    double first, second; /* its parameters, as listed above */
    int64_t low;
    uint64_t range;
    bool is_wide; /* an integer is drawn from 64 bits, not 32 */
} tensor_draw_task;

/* Puts the elements of `target`, which is int64, contiguous and of one dimension, in a random order. */
typedef struct {
    const tensor_array *target;
    tensor_random_state *state;
} tensor_shuffle_task;

#define TENSOR_GENERATE_KERNELS(X) X(sequence) X(draw) X(shuffle)

#endif

/* ==== core/kernels/index.h ============================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* Kernels that gather and scatter. */

/* Indices into one axis. Every kernel checks them all, even when its plan is empty. */
typedef struct {
    const tensor_array *array; /* int64 */
    int64_t size;              /* of the axis */
    int64_t stride;            /* what one step along the axis adds to an offset */
    int axis;                  /* for the message; -1 if the indices number all the elements */
    bool wraps;                /* a negative index counts from the end */
} tensor_axis_index;

/* Raises the error for an index out of range, and is false. `axis` is as above. */
TENSOR_HELPER bool tensor_refuse_index(int64_t index, int axis, int64_t size) {
    if (axis < 0)
        return TENSOR_REFUSE(TENSOR_ERROR_INDEX, "index %" PRId64 " is out of range for %" PRId64 " elements",
                             index, size);
    return TENSOR_REFUSE(TENSOR_ERROR_INDEX, "index %" PRId64 " is out of range for axis %d of size %" PRId64,
                         index, axis, size);
}

/* Adds index * stride to operand 0, which is int64; operand 1 is the index. This folds the indices of several
 * axes into the single one that the next two kernels take. */
typedef struct {
    tensor_plan plan;
    tensor_axis_index index;
} tensor_locate_task;

/* The operands of a gather or a scatter. Each position pairs one of the values with the element that lies
 * index * stride bytes past the base. The base and the values have one dtype and do not overlap. */
enum { TENSOR_OPERAND_VALUES, TENSOR_OPERAND_BASE, TENSOR_OPERAND_INDEX, TENSOR_INDEXING_OPERANDS };

/* Reads those elements into the values. The strides of the base may be negative. */
typedef struct {
    tensor_plan plan;
    tensor_axis_index index;
} tensor_gather_task;

typedef enum {
    TENSOR_COMBINE_SUM,
    TENSOR_COMBINE_PRODUCT,
    TENSOR_COMBINE_MAXIMUM, /* NaN wins, here and in the next */
    TENSOR_COMBINE_MINIMUM,
    TENSOR_COMBINE_REPLACE
} tensor_combine;

/* The dtypes that a scatter does arithmetic in. It replaces in any. */
#define TENSOR_COMBINE_DTYPES (TENSOR_INT32 | TENSOR_INT64 | TENSOR_FLOAT32 | TENSOR_FLOAT64)

/* Combines the values into those elements. Values that meet in one element do so in the plan's order. */
typedef struct {
    tensor_plan plan;
    tensor_axis_index index;
    tensor_combine combine;
    bool may_alias; /* the target may overlap itself, so that even different indices can meet */
} tensor_scatter_task;

/* Packs together what a mask selects, in row-major order. */
typedef struct {
    const tensor_array *mask;   /* bool and contiguous */
    const tensor_array *source; /* contiguous, of the mask's shape; NULL selects the positions themselves */
    /* [count] elements, or int64 [count, dimensions] with contiguous columns. NULL only counts. */
    const tensor_array *result;
    int64_t *count; /* on the host; receives the number selected */
} tensor_compact_task;

#define TENSOR_INDEX_KERNELS(X) X(locate) X(gather) X(scatter) X(compact)

#endif

/* ==== core/kernels/map.h ================================================================================ */
#ifndef TENSOR_IMPLEMENTED
/* The elementwise ops, and the kernel that each of them has. */

/* How an op's dtypes follow from the one that its inputs promote to. */
enum {
    TENSOR_RULE_PLAIN = 0,
    TENSOR_RULE_FLOATING = 1 << 0, /* integers and bool become the default dtype */
    TENSOR_RULE_SCALING = 1 << 1,  /* a number beside a 16-bit float keeps the precision of float32 */
    TENSOR_RULE_TESTING = 1 << 2,  /* the result is bool, and an integer keeps its true value */
    TENSOR_RULE_CHOOSING = 1 << 3, /* the first input is a bool, and takes no part in promotion */
    TENSOR_RULE_DIVIDING = TENSOR_RULE_FLOATING | TENSOR_RULE_SCALING
};

#define TENSOR_EXACT_DTYPES (TENSOR_BOOL | TENSOR_INTEGERS)

/* X(ID, name, inputs, rule, dtypes, floats, integers). `inputs` counts tensors and then parameters, such as a
 * slope. `dtypes` are those allowed after promotion. The last two say which formulas of that name exist:
 *
 *     floats     VECTOR   on vectors               integers   INTEGER   on one int64
 *                MATHS    the same, but costly                TEST      the same, giving a bool
 *                TEST     giving a mask                       WRAPPING  the same, and right in fewer bits
 *                CHOICE   taking a mask first                 SAME      the first input, unchanged
 *                SCALAR   on one double                       NONE      any that are allowed go as floats */
#define TENSOR_MAPS(X)                                                                              \
    /* arithmetic */                                                                                \
    X(IDENTITY,           identity,           1, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, INTEGER)    \
    X(ADD,                add,                2, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, WRAPPING)   \
    X(ADD_SCALED,         add_scaled,         3, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, INTEGER)    \
    X(SUB,                sub,                2, PLAIN,    TENSOR_NUMBERS,      VECTOR, WRAPPING)   \
    X(MUL,                mul,                2, SCALING,  TENSOR_ALL_DTYPES,   VECTOR, WRAPPING)   \
    X(DIV,                div,                2, DIVIDING, TENSOR_FLOATS,       VECTOR, NONE)       \
    X(TRUNC_DIVIDE,       trunc_divide,       2, SCALING,  TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(FLOOR_DIVIDE,       floor_divide,       2, SCALING,  TENSOR_NUMBERS,      SCALAR, INTEGER)    \
    X(REMAINDER,          remainder,          2, PLAIN,    TENSOR_NUMBERS,      SCALAR, INTEGER)    \
    X(FMOD,               fmod,               2, PLAIN,    TENSOR_NUMBERS,      SCALAR, INTEGER)    \
    X(GCD,                gcd,                2, PLAIN,    TENSOR_INTEGERS,     NONE,   INTEGER)    \
    X(LCM,                lcm,                2, PLAIN,    TENSOR_INTEGERS,     NONE,   INTEGER)    \
    X(POW,                pow,                2, PLAIN,    TENSOR_NUMBERS,      MATHS,  INTEGER)    \
    X(SQUARE,             square,             1, PLAIN,    TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(CUBE,               cube,               1, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(RECIPROCAL,         reciprocal,         1, FLOATING, TENSOR_FLOATS,       VECTOR, NONE)       \
    X(NEG,                neg,                1, PLAIN,    TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(ABS,                abs,                1, PLAIN,    TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(SIGN,               sign,               1, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, INTEGER)    \
    X(MAXIMUM,            maximum,            2, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, INTEGER)    \
    X(MINIMUM,            minimum,            2, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, INTEGER)    \
    X(FMAX,               fmax,               2, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, INTEGER)    \
    X(FMIN,               fmin,               2, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, INTEGER)    \
    X(CLAMP,              clamp,              3, PLAIN,    TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(LERP,               lerp,               3, SCALING,  TENSOR_FLOATS,       VECTOR, NONE)       \
    X(ADDCMUL,            addcmul,            4, PLAIN,    TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(ADDCDIV,            addcdiv,            4, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    /* comparison, logic and bits */                                                                \
    X(EQ,                 eq,                 2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   TEST)       \
    X(NE,                 ne,                 2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   TEST)       \
    X(LT,                 lt,                 2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   TEST)       \
    X(LE,                 le,                 2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   TEST)       \
    X(GT,                 gt,                 2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   TEST)       \
    X(GE,                 ge,                 2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   TEST)       \
    X(ISCLOSE,            isclose,            5, TESTING,  TENSOR_FLOATS,       TEST,   NONE)       \
    X(ISNAN,              isnan,              1, TESTING,  TENSOR_ALL_DTYPES,   TEST,   NONE)       \
    X(ISINF,              isinf,              1, TESTING,  TENSOR_ALL_DTYPES,   TEST,   NONE)       \
    X(ISFINITE,           isfinite,           1, TESTING,  TENSOR_ALL_DTYPES,   TEST,   NONE)       \
    X(SIGNBIT,            signbit,            1, TESTING,  TENSOR_ALL_DTYPES,   TEST,   NONE)       \
    X(LOGICAL_AND,        logical_and,        2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   NONE)       \
    X(LOGICAL_OR,         logical_or,         2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   NONE)       \
    X(LOGICAL_XOR,        logical_xor,        2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   NONE)       \
    X(WHERE,              where,              3, CHOOSING, TENSOR_ALL_DTYPES,   CHOICE, INTEGER)    \
    X(BITWISE_AND,        bitwise_and,        2, PLAIN,    TENSOR_EXACT_DTYPES, NONE,   WRAPPING)   \
    X(BITWISE_OR,         bitwise_or,         2, PLAIN,    TENSOR_EXACT_DTYPES, NONE,   WRAPPING)   \
    X(BITWISE_XOR,        bitwise_xor,        2, PLAIN,    TENSOR_EXACT_DTYPES, NONE,   WRAPPING)   \
    X(LEFT_SHIFT,         left_shift,         2, PLAIN,    TENSOR_INTEGERS,     NONE,   INTEGER)    \
    X(RIGHT_SHIFT,        right_shift,        2, PLAIN,    TENSOR_INTEGERS,     NONE,   INTEGER)    \
    /* mathematical functions */                                                                    \
    X(SQRT,               sqrt,               1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(RSQRT,              rsqrt,              1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(EXP,                exp,                1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(EXP2,               exp2,               1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(EXPM1,              expm1,              1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(LOG,                log,                1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(LOG2,               log2,               1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(LOG10,              log10,              1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(LOG1P,              log1p,              1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(SIN,                sin,                1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(COS,                cos,                1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(TAN,                tan,                1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(TANH,               tanh,               1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(SIGMOID,            sigmoid,            1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(ERF,                erf,                1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(ERFC,               erfc,               1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(ASIN,               asin,               1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(ACOS,               acos,               1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(ATAN,               atan,               1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(SINH,               sinh,               1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(COSH,               cosh,               1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(ASINH,              asinh,              1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(ACOSH,              acosh,              1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(ATANH,              atanh,              1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(SINC,               sinc,               1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(ERFINV,             erfinv,             1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(LOGIT,              logit,              3, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(XLOGY,              xlogy,              2, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(LOGADDEXP,          logaddexp,          2, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(LOGADDEXP2,         logaddexp2,         2, PLAIN,    TENSOR_FLOATS,       SCALAR, NONE)       \
    X(ATAN2,              atan2,              2, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(HYPOT,              hypot,              2, PLAIN,    TENSOR_FLOATS,       SCALAR, NONE)       \
    /* rounding, and the parts of a float */                                                        \
    X(FLOOR,              floor,              1, PLAIN,    TENSOR_NUMBERS,      VECTOR, SAME)       \
    X(CEIL,               ceil,               1, PLAIN,    TENSOR_NUMBERS,      VECTOR, SAME)       \
    X(TRUNC,              trunc,              1, PLAIN,    TENSOR_NUMBERS,      VECTOR, SAME)       \
    X(ROUND,              round,              1, PLAIN,    TENSOR_NUMBERS,      VECTOR, SAME)       \
    X(ROUND_SCALED,       round_scaled,       3, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(FRAC,               frac,               1, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(COPYSIGN,           copysign,           2, FLOATING, TENSOR_FLOATS,       VECTOR, NONE)       \
    X(NEXTAFTER,          nextafter,          4, PLAIN,    TENSOR_FLOATS,       SCALAR, NONE)       \
    X(LDEXP,              ldexp,              2, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(HEAVISIDE,          heaviside,          2, PLAIN,    TENSOR_ALL_DTYPES,   SCALAR, INTEGER)    \
    X(NAN_TO_NUM,         nan_to_num,         4, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, SAME)       \
    /* activations, and the gradients that training meets most */                                   \
    X(RELU,               relu,               1, PLAIN,    TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(LEAKY_RELU,         leaky_relu,         2, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(THRESHOLD,          threshold,          3, PLAIN,    TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(ELU,                elu,                4, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(GELU,               gelu,               1, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(GELU_TANH,          gelu_tanh,          1, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(SILU,               silu,               1, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(GLU,                glu,                2, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(MISH,               mish,               1, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(SOFTPLUS,           softplus,           3, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(LOGSIGMOID,         logsigmoid,         1, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(HARDSIGMOID,        hardsigmoid,        1, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(HARDSWISH,          hardswish,          1, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(SHRINK,             shrink,             3, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(PASS_BETWEEN,       pass_between,       4, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(SIGMOID_GRADIENT,   sigmoid_gradient,   2, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(TANH_GRADIENT,      tanh_gradient,      2, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(GELU_GRADIENT,      gelu_gradient,      2, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(GELU_TANH_GRADIENT, gelu_tanh_gradient, 2, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(SILU_GRADIENT,      silu_gradient,      2, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    /* the user's loop, which the task holds */                                                     \
    X(CUSTOM,             custom,             0, PLAIN,    TENSOR_ALL_DTYPES,   NONE,   NONE)

#define TENSOR_MAP_ID(id, name, inputs, rule, dtypes, floats, integers) TENSOR_MAP_##id,
typedef enum { TENSOR_MAPS(TENSOR_MAP_ID) TENSOR_MAP_COUNT } tensor_map;

typedef struct {
    const char *name;
    int inputs, rule;
    tensor_dtype dtypes;
} tensor_map_traits;

#define TENSOR_MAP_TRAITS(id, name, inputs, rule, dtypes, floats, integers) \
    {#name, inputs, TENSOR_RULE_##rule, dtypes},

TENSOR_HELPER const tensor_map_traits *tensor_map_traits_of(tensor_map op) {
    static const tensor_map_traits table[TENSOR_MAP_COUNT] = {TENSOR_MAPS(TENSOR_MAP_TRAITS)};
    return &table[op];
}

#define TENSOR_MAP_MAX_INPUTS (TENSOR_MAX_OPERANDS - 1)

/* A loop from the user. data[0] is the result, and each of `data` is `count` elements of `dtype`. */
typedef struct {
    void (*run)(const void *context, char *const *data, int operands, int64_t count);
    const void *context;
    tensor_dtype dtype;
} tensor_map_custom;

/* Operand 0 receives the result and the others are the inputs, each in any dtype. An input is either the very
 * elements of operand 0 or apart from them. A number is one float64 or int64 in the host's memory, whatever
 * the device. */
typedef struct {
    tensor_map op;
    tensor_dtype dtype; /* what the inputs promote to */
    unsigned numbers;   /* a bit for each operand that is a number */
    const tensor_map_custom *custom;
    tensor_plan plan;
} tensor_map_task;

#endif

/* ==== core/lines.h ====================================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* Lines: arrays seen as many runs along one axis. It is how kernels reduce, scan, normalise and sort. */

#define TENSOR_LINE_OPERANDS 3

/* Operand 0 is the source. Its memory order decides the order of the lines. */
typedef struct {
    tensor_plan plan;                    /* one position for each line: that of its first element */
    int64_t length;                      /* of a line of the source */
    int64_t steps[TENSOR_LINE_OPERANDS]; /* bytes from one element of a line to the next */
} tensor_lines;

/* The arrays have one shape, except along `axis`. A 0-dim array is one line of one element. */
TENSOR_PRIVATE void tensor_lines_build(tensor_lines *lines, const tensor_array *const *arrays, int count,
                                       int axis);

#endif

/* ==== core/kernels/order.h ============================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* Kernels that sort, select and search. None is given an empty result. NaN is above every number. */

/* Where the wanted part of a sorted line starts. */
typedef enum {
    TENSOR_RANK_GIVEN,
    TENSOR_RANK_MEDIAN,   /* at the first NaN, or without one at the lower middle */
    TENSOR_RANK_NANMEDIAN /* at the lower middle of the numbers, or if there are none of the line */
} tensor_rank_rule;

/* Operands 1 and 2 receive the values and int64 indices of `count` elements of each line: those that a stable
 * sort would put from `first` on. The values have the dtype of the source. */
typedef struct {
    tensor_lines lines;
    bool descending;
    tensor_rank_rule rule;
    int64_t first, count;
} tensor_rank_task;

/* For each row of `values`, where its elements would go in the same row of `sorted`. All three arrays are
 * contiguous, and `dtype` is float32, float64 or int64. */
typedef struct {
    int64_t *places;
    const void *sorted, *values;
    tensor_dtype dtype;
    int64_t rows, sorted_length, values_length;
    bool right;
} tensor_search_task;

#define TENSOR_ORDER_KERNELS(X) X(rank) X(search)

#endif

/* ==== core/kernels/product.h ============================================================================ */
#ifndef TENSOR_IMPLEMENTED
/* The kernel behind every matrix product. */

/* Strides are in elements, and an input's may be 0. That of an axis of size 1 means nothing. */
typedef struct {
    char *data;
    int64_t row_stride, column_stride;
    tensor_dtype dtype;
} tensor_matrix;

enum { TENSOR_GEMM_OUT, TENSOR_GEMM_A, TENSOR_GEMM_B, TENSOR_GEMM_ADDEND, TENSOR_GEMM_OPERANDS };

/* out [rows, columns] = alpha * a [rows, depth] @ b [depth, columns] + beta * addend [rows, columns] */
typedef struct {
    int64_t rows, columns, depth;
    double alpha, beta;
    tensor_matrix at[TENSOR_GEMM_OPERANDS];
} tensor_gemm;

/* One product for each position in `batch`, whose axis 0 is the innermost and which may have no axes.
 *
 * The operands share a dtype, which is not bool; for integers the factors are whole. Only `depth` may be 0.
 * On the CPU, one factor of a float32 product may have 16 bits.
 * The addend is not read when beta is 0. It is either `out` itself or, like `a` and `b`, apart from it. */
typedef struct {
    tensor_gemm first;
    tensor_dims batch;
    int64_t batch_strides[TENSOR_MAX_DIMS][TENSOR_GEMM_OPERANDS];
} tensor_gemm_task;

#define TENSOR_PRODUCT_KERNELS(X) X(gemm)

TENSOR_INLINE tensor_matrix tensor_matrix_transposed(tensor_matrix matrix) {
    tensor_matrix result = {matrix.data, matrix.column_stride, matrix.row_stride, matrix.dtype};
    return result;
}

/* Restates the task as out^T = b^T @ a^T, which writes the same elements. */
TENSOR_HELPER void tensor_gemm_transpose(tensor_gemm_task *task) {
    tensor_gemm before = task->first;
    task->first.rows = before.columns;
    task->first.columns = before.rows;
    task->first.at[TENSOR_GEMM_OUT] = tensor_matrix_transposed(before.at[TENSOR_GEMM_OUT]);
    task->first.at[TENSOR_GEMM_A] = tensor_matrix_transposed(before.at[TENSOR_GEMM_B]);
    task->first.at[TENSOR_GEMM_B] = tensor_matrix_transposed(before.at[TENSOR_GEMM_A]);
    task->first.at[TENSOR_GEMM_ADDEND] = tensor_matrix_transposed(before.at[TENSOR_GEMM_ADDEND]);
    for (int axis = 0; axis < task->batch.count; axis++) {
        int64_t *strides = task->batch_strides[axis];
        int64_t of_a = strides[TENSOR_GEMM_A];
        strides[TENSOR_GEMM_A] = strides[TENSOR_GEMM_B];
        strides[TENSOR_GEMM_B] = of_a;
    }
}

#endif

/* ==== core/kernels/reduce.h ============================================================================= */
#ifndef TENSOR_IMPLEMENTED
/* Kernels that reduce, scan and normalise along one axis. None is given an empty array. Operands may have any
 * dtypes: elements are converted to `compute`, which is float32, float64 or int64, and results back. */

/* How a line becomes one value. In the extremes, NaN beats every number. */
typedef enum {
    TENSOR_FOLD_SUM,
    TENSOR_FOLD_PRODUCT,
    TENSOR_FOLD_SQUARES, /* the sum of squares; an operand 2 is first subtracted from each line. Floats only
                          */
    TENSOR_FOLD_MAX,     /* an operand 2 receives the index of the first extreme */
    TENSOR_FOLD_MIN
} tensor_fold_kind;

/* Operand 1 receives one value for each line. */
typedef struct {
    tensor_lines lines;
    tensor_fold_kind fold;
    tensor_dtype compute;
    double divisor; /* of a floating result */
    bool root;      /* then takes its square root */
} tensor_reduce_task;

typedef enum {
    TENSOR_SCAN_SUM,
    TENSOR_SCAN_PRODUCT,
    TENSOR_SCAN_LOGSUMEXP, /* floats only */
    TENSOR_SCAN_MAX,       /* operand 2 receives the index of the last extreme so far */
    TENSOR_SCAN_MIN
} tensor_scan_kind;

/* Operand 1 receives the running totals, which are kept in float64 or int64. */
typedef struct {
    tensor_lines lines;
    tensor_scan_kind scan;
} tensor_scan_task;

/* Forward, operand 1 receives the softmax of the source. Backward, the source is that result, operand 2 is
 * its gradient, and operand 1 receives the gradient of the input. All have one floating dtype. */
typedef struct {
    tensor_lines lines;
    bool logarithmic, backward;
} tensor_softmax_task;

/* Cross-entropy against one class for each row. All is contiguous and not empty. Forward, `grad` is NULL: it
 * checks the targets, and `result` receives the loss. Backward, that receives the gradient of the logits. */
typedef struct {
    tensor_dtype dtype; /* float32 or float64 */
    int64_t rows, classes;
    const void *log_probabilities;
    const int64_t *targets;
    int64_t ignored; /* a target whose row has no loss */
    bool reduces;    /* there is one loss, and one gradient of it, rather than one for each row */
    bool averages;   /* over the rows that count */
    const void *grad;
    void *result;
} tensor_cross_entropy_task;

#define TENSOR_REDUCE_KERNELS(X) X(reduce) X(scan) X(softmax)
/* These are optional. */
#define TENSOR_LOSS_KERNELS(X) X(cross_entropy)

#endif

/* ==== core/windows.h ==================================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* Windows that slide over images of [samples, channels, rows, columns], and the boxes into which work on them
 * is cut. A sequence is an image of one row. */

/* Tap t of window w lies at w * stride + t * dilation - padding. What is not from 0 to size - 1 is padding,
 * so the two ends may have different amounts of it, and `padding` may be negative. */
typedef struct {
    int64_t size, count; /* of the input, and of windows */
    int64_t kernel, stride, dilation, padding;
} tensor_window_axis;

typedef struct {
    tensor_window_axis rows, columns;
} tensor_windows;

TENSOR_INLINE int64_t tensor_tap_position(const tensor_window_axis *axis, int64_t window, int64_t tap) {
    return window * axis->stride + tap * axis->dilation - axis->padding;
}

TENSOR_INLINE int64_t tensor_window_taps(const tensor_windows *windows) {
    return windows->rows.kernel * windows->columns.kernel;
}

typedef struct {
    int64_t first, count;
} tensor_span;

/* A part of an image, with whichever channels. */
typedef struct {
    tensor_span samples, rows, columns;
} tensor_box;

TENSOR_INLINE tensor_span tensor_span_of(int64_t first, int64_t count) {
    tensor_span span = {first, count};
    return span;
}

TENSOR_INLINE int64_t tensor_box_positions(const tensor_box *box) {
    return box->samples.count * box->rows.count * box->columns.count;
}

typedef struct {
    tensor_box whole, largest;
    int64_t count;
} tensor_boxes;

/* Cuts an image that is not empty into even boxes of at most `positions`, and at least one: whole samples if
 * they fit, or else whole rows if they do. */
TENSOR_PRIVATE tensor_boxes tensor_cut_image(const tensor_array *image, int64_t positions);
TENSOR_PRIVATE tensor_box tensor_box_at(const tensor_boxes *boxes, int64_t number);
/* What a box of windows covers of their input and its padding. */
TENSOR_PRIVATE tensor_box tensor_box_reach(const tensor_box *box, const tensor_windows *windows);
/* The same without the padding, which may leave no positions. */
TENSOR_PRIVATE tensor_box tensor_box_inside(const tensor_box *reach, const tensor_windows *windows);
TENSOR_PRIVATE tensor_array tensor_image_part(const tensor_array *image, const tensor_box *box,
                                              tensor_span channels);
/* The windows whose tap `tap` is not padding. */
TENSOR_PRIVATE tensor_span tensor_windows_inside(const tensor_window_axis *axis, int64_t tap);
/* The taps of one window that are not padding. */
TENSOR_PRIVATE tensor_span tensor_taps_inside(const tensor_window_axis *axis, int64_t window);

#endif

/* ==== core/kernels/vision.h ============================================================================= */
#ifndef TENSOR_IMPLEMENTED
/* Fused kernels for convolution, pooling and the norms. All are optional, and take floating operands that are
 * not empty. Images are [samples, channels, rows, columns], with any strides and of one dtype. */

/* Writes `output`. With `finds_weight` it reads that, as the output's gradient, and writes the weight's. */
typedef struct {
    tensor_windows windows;
    const tensor_array *input, *output;
    const tensor_array
        *weight; /* [groups, outputs of a group, inputs of a group * taps]; contiguous if written */
    const tensor_array *bias; /* a vector, or NULL */
    bool finds_weight;
} tensor_convolve_task;

/* The most elements in a channel of the input. */
#define TENSOR_MAX_POOL_PLANE (INT64_C(1) << 30)

/* No window is all padding. Of equal elements the first wins, and of NaNs the last. */
typedef struct {
    tensor_windows windows;
    const tensor_array *input, *output;
    /* row * columns + column in the input, or NULL. int64 for float64, and otherwise int32. */
    const tensor_array *indices;
    /* It then reads the indices, and `output` as its gradient, and writes the gradient of `input`. The three
     * are all contiguous or all channels-last, and not of 16 bits. The windows play no part. */
    bool is_backward;
} tensor_max_pool_task;

/* The input is [samples, groups, channels, inner]. Statistics are for each group: of each sample, or with
 * `spans_samples` of them all, and then a group is one channel. */
typedef struct {
    int64_t samples, groups, channels, inner;
    bool spans_samples, centres;
    double eps;
} tensor_norm_layout;

/* Everything is contiguous. Forward, `grad` is NULL, and it writes the statistics and `result`. Backward, it
 * reads the statistics, and `result` receives the gradient of the input, unless it is NULL. */
typedef struct {
    tensor_norm_layout layout;
    tensor_dtype dtype; /* of the next three */
    const void *input, *grad;
    void *result;
    double *mean, *var;
    const void *weight, *bias; /* [groups, channels] in the compute dtype, or NULL */
    /* Backward, zeros of [2, parts, groups, channels] in the compute dtype. Each part receives what an equal
     * share of the samples adds to the weight's gradient, and to the bias's. With `spans_samples` there is
     * one. */
    void *partial_sums;
    int64_t parts;
} tensor_standardize_task;

#define TENSOR_VISION_KERNELS(X) X(convolve) X(max_pool) X(standardize)

#endif

/* ==== core/backend.h ==================================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* The op table. A backend gives a kind of device its memory and one kernel for each entry of the op list.
 *
 * A kernel gets checked operands, all on its device, in a task struct of its own. It knows nothing of
 * autograd or handles. The CPU's may take tensor_scratch. It returns false after raising an error (out of
 * memory, an index out of range), and then has written to nothing that the user can see. An accelerator's may
 * only queue the work, and leave what that finds wrong to the next call that waits. */

/* The op list, beside the elementwise ops of core/kernels/map.h. X(name) takes a tensor_<name>_task. */
#define TENSOR_KERNELS(X)      \
    TENSOR_COPY_KERNELS(X)     \
    TENSOR_GENERATE_KERNELS(X) \
    TENSOR_INDEX_KERNELS(X)    \
    TENSOR_REDUCE_KERNELS(X)   \
    TENSOR_ORDER_KERNELS(X)    \
    TENSOR_PRODUCT_KERNELS(X)  \
    TENSOR_FUSED_KERNELS(X)

/* Entries that a backend may leave empty. Their ops then compose the same result from the entries above. */
#define TENSOR_OPTIONAL_KERNELS(X) TENSOR_JOIN_KERNELS(X) TENSOR_VISION_KERNELS(X) TENSOR_LOSS_KERNELS(X)

#define TENSOR_KERNEL_SLOT(name) bool (*name)(const tensor_##name##_task *task);

#define TENSOR_EVERY_STREAM (-1)

/* All that returns false, NULL or -1 has raised an error. */
typedef struct tensor_backend {
    int device_count;
    /* `ticket` is the backend's own note, which it gets back. An accelerator that is asked for memory on the
     * CPU gives pinned memory. Work that uses a block may still be queued when it is freed. */
    void *(*allocate)(tensor_device device, size_t bytes, void **ticket);
    void (*deallocate)(tensor_device device, void *block, size_t bytes, void *ticket);
    size_t (*cached_bytes)(tensor_device device);
    /* Copies bytes between this backend's devices, or between one of them and the CPU. When it returns, it is
     * done with the host's memory. */
    bool (*transfer)(void *to, tensor_device to_device, const void *from, tensor_device from_device,
                     size_t bytes);

    /* Any of the rest may be NULL. */

    bool (*map[TENSOR_MAP_COUNT])(const tensor_map_task *task);
    TENSOR_KERNELS(TENSOR_KERNEL_SLOT)
    TENSOR_OPTIONAL_KERNELS(TENSOR_KERNEL_SLOT)
    /* Comes before each kernel, on its thread: a task does not say which device it is for. */
    bool (*select)(tensor_device device);

    /* Only queues the copy. The host's memory is pinned. */
    bool (*queue_transfer)(void *to, tensor_device to_device, const void *from, tensor_device from_device,
                           size_t bytes);
    /* Waits for what has been queued, and raises what its kernels have found wrong. */
    bool (*synchronize)(tensor_device device, int stream);
    /* Waits for every stream and raises nothing, so that a destructor can call it. */
    void (*drain)(tensor_device device);
    bool (*limit_cache)(tensor_device device, size_t bytes);
    void (*empty_caches)(void);
    void (*shut_down)(void);
    void (*allow_tf32)(bool allowed);

    /* Streams, all or none, and `synchronize` with them. They are numbered; 0 is the default one. */
    int (*new_stream)(tensor_device device);
    int (*get_stream)(tensor_device device);
    void (*set_stream)(tensor_device device, int stream);
    bool (*wait_stream)(tensor_device device, int stream, tensor_device other_device, int other);
    void *(*native_stream)(tensor_device device, int stream);

    /* Graphs, all or none. A thread makes one recording at a time, and ends it before discarding it. */
    void *(*begin_recording)(tensor_device device);
    bool (*end_recording)(void);
    bool (*replay)(void *recording);
    void (*discard_recording)(void *recording);
} tensor_backend;

/* The backend that every build has. The cpu layer defines it. */
TENSOR_PRIVATE void tensor_cpu_fill_backend(tensor_backend *backend);

/* Of a device that is known to be valid, such as a tensor's. */
TENSOR_PRIVATE const tensor_backend *tensor_backend_of(tensor_device device);
/* Below TENSOR_MAX_DEVICES, for tables: 0 is the CPU. */
#define TENSOR_MAX_DEVICES 65
TENSOR_PRIVATE int tensor_device_number(tensor_device device);
/* True if it names one device whose backend is installed; raises otherwise. */
TENSOR_PRIVATE bool tensor_check_device(tensor_device device);
/* The same, and it is not the CPU. */
TENSOR_PRIVATE bool tensor_check_accelerator(tensor_device device);
TENSOR_PRIVATE void tensor_set_accelerator(const tensor_backend *backend);
/* "cpu" or "cuda:1", for a message. */
TENSOR_PRIVATE const char *tensor_device_text(tensor_device device);

/* True if `device` is an accelerator that has filled this slot; raises otherwise. */
#define TENSOR_OFFERS(device, slot)      \
    (tensor_check_accelerator(device) && \
     TENSOR_REQUIRE(tensor_backend_of(device)->slot, TENSOR_ERROR_DEVICE, "this backend has no " #slot))

/* Raises if there is no kernel, and otherwise selects the device. */
TENSOR_PRIVATE bool tensor_select_device(tensor_device device, bool has_kernel, const char *name);

TENSOR_INLINE bool tensor_prepare_launch(tensor_device device, bool has_kernel, const char *name) {
    if (TENSOR_LIKELY(device == TENSOR_CPU && has_kernel)) return true;
    return tensor_select_device(device, has_kernel, name) && has_kernel;
}

/* Runs a kernel:  if (!TENSOR_LAUNCH(device, copy, &task)) return NULL; */
#define TENSOR_LAUNCH(device, name, task)                                             \
    (tensor_prepare_launch(device, tensor_backend_of(device)->name != NULL, #name) && \
     tensor_backend_of(device)->name(task))

#endif

/* ==== core/host.h ======================================================================================= */
#ifndef TENSOR_IMPLEMENTED
/* What tensor.h lends to a backend that is compiled in another file, where its private functions are out of
 * reach. Such a backend includes this header, and installs itself:
 *
 *     static const tensor_host *host;
 *
 *     static bool fill(tensor_backend *backend, const tensor_host *given) {
 *         host = given;
 *         backend->device_count = 1;
 *         backend->allocate = ...
 *         return true;
 *     }
 *
 *     tensor_install_backend(__func__, TENSOR_BACKEND_VERSION, fill);
 *
 * `fill` gets a zeroed table, runs under TENSOR_LOCK_SETUP, and fails by raising an error. The devices are
 * then TENSOR_CUDA and tensor_cuda_device(i), whatever they are made of. */

/* X(result, name, parameters, arguments) is the private function tensor_<name>. */
#define TENSOR_HOST_SERVICES(X)                                                                              \
    X(void, lock, (tensor_lock_id lock), (lock))                                                             \
    X(void, unlock, (tensor_lock_id lock), (lock))                                                           \
    X(int, device_number, (tensor_device device), (device))                                                  \
    X(const tensor_dtype_traits *, traits, (tensor_dtype dtype), (dtype))                                    \
    X(tensor_number, load_number, (const void *element, tensor_dtype dtype), (element, dtype))               \
    X(void, store_number, (void *element, tensor_dtype dtype, tensor_number number), (element, dtype, number)) \
    X(void, plan_build, (tensor_plan *plan, const tensor_dims *shape, const tensor_array *const *arrays,     \
                         int count, tensor_plan_order order), (plan, shape, arrays, count, order))

#define TENSOR_HOST_SLOT(result, name, parameters, arguments) result(*name) parameters;

typedef struct tensor_host {
    void (*raise)(tensor_status status, const char *format, ...) TENSOR_FORMAT(2, 3);
    /* Of the public call in progress. It lasts as long as the program. */
    const char *(*call_name)(void);
    const tensor_backend *cpu;
    TENSOR_HOST_SERVICES(TENSOR_HOST_SLOT)
} tensor_host;

/* Raise the revision with any change to the meaning of a slot or a task. The sizes catch most others. */
#define TENSOR_BACKEND_REVISION 1
#define TENSOR_TASK_BYTES(name) +sizeof(tensor_##name##_task)
#define TENSOR_BACKEND_VERSION                       \
    ((uint64_t)TENSOR_BACKEND_REVISION << 32 |       \
     (sizeof(tensor_backend) + sizeof(tensor_host) + \
      sizeof(tensor_map_task) TENSOR_KERNELS(TENSOR_TASK_BYTES) TENSOR_OPTIONAL_KERNELS(TENSOR_TASK_BYTES)))

#endif

/* ==== cuda/host.cuh ===================================================================================== */
/* The way back into tensor.h. Where that is compiled in another file, the private functions that it lends are
 * defined here as calls through its table. */

/* Both are set by tensor_cuda_init. */
static const tensor_host *tensor_cuda_host;
static const tensor_backend *tensor_cuda_table;

#ifndef TENSOR_IMPLEMENTED

#define TENSOR_CUDA_FORWARD(result, name, parameters, arguments) \
    result tensor_##name parameters {                            \
        return tensor_cuda_host->name arguments;                 \
    }
TENSOR_HOST_SERVICES(TENSOR_CUDA_FORWARD)

void tensor_raise(tensor_status status, const char *format, ...) { /* NOLINT(cert-dcl50-cpp) */
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tensor_cuda_host->raise(status, "%s", message);
}

#endif

/* ==== cuda/runtime.cuh ================================================================================== */
/* What a kernel's launcher may call. A launcher runs with its operands' device current, queues its work on
 * tensor_cuda_launch_stream() and does not wait for it. All that returns false here has raised an error.
 *
 * Of the private functions of tensor.h, those that core/host.h lists can be called by their usual names. */

#include <cuda_runtime.h>

static bool tensor_cuda_check(cudaError_t status);
/* This thread's, on the current device. During a capture, the stream that is being captured. */
static cudaStream_t tensor_cuda_launch_stream();
static int tensor_cuda_multiprocessors();

template <typename Type> struct tensor_cuda_exactly { using type = Type; };

/* The arguments are converted to the kernel's parameters, as in a call. An empty grid is no error. */
template <typename... Parameters>
static bool tensor_cuda_launch(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                               typename tensor_cuda_exactly<Parameters>::type... arguments) {
    if (grid.x == 0 || grid.y == 0 || grid.z == 0) return true;
    void *addresses[] = {(void *)&arguments..., nullptr};
    /* Toolkit 12.0 cannot deduce the kernel's type. */
    return tensor_cuda_check(cudaLaunchKernel<void(Parameters...)>(kernel, grid, block, addresses, 0,
                                                                   tensor_cuda_launch_stream()));
}

struct tensor_cuda_block;
/* On the current device, for the current stream alone. NULL when memory runs out. */
static tensor_cuda_block *tensor_cuda_take_block(size_t bytes);
static void *tensor_cuda_block_data(const tensor_cuda_block *block);
/* As soon as the work that uses it is queued. */
static void tensor_cuda_return_block(tensor_cuda_block *block);

/* Uninitialised device memory for one launcher, aligned to 256 bytes:
 *
 *     tensor_cuda_scratch sums(blocks * sizeof(float));
 *     return sums && tensor_cuda_launch(kernel, blocks, threads, sums.as<float>()); */
class tensor_cuda_scratch {
  public:
    explicit tensor_cuda_scratch(size_t bytes) : block(tensor_cuda_take_block(bytes)) {
    }
    ~tensor_cuda_scratch() {
        if (block) tensor_cuda_return_block(block);
    }
    tensor_cuda_scratch(const tensor_cuda_scratch &) = delete;
    tensor_cuda_scratch &operator=(const tensor_cuda_scratch &) = delete;

    explicit operator bool() const {
        return block != nullptr;
    }
    template <typename Element> Element *as() const {
        return static_cast<Element *>(block ? tensor_cuda_block_data(block) : nullptr);
    }

  private:
    tensor_cuda_block *block;
};

/* Waits for the stream, and copies to the host. Raises any fault that is pending. Fails during a capture. */
static bool tensor_cuda_read(void *to, const void *from, size_t bytes);

/* ---- Faults: indices out of range, which only a kernel can see ------------------------------------------
 */

/* One for each device, in its memory. The first thread to claim it fills it in, and sets `is_complete` last.
 */
struct tensor_cuda_fault {
    int is_claimed, is_complete, axis;
    int64_t index, size;
    const char *call; /* in the host's memory */
};

/* A kernel that takes indices takes one of these by value. It reports the fault, skips the element and
 * carries on; the next call that waits for the device raises the error. */
struct tensor_cuda_faults {
    tensor_cuda_fault *record;
    const char *call;

    /* `axis` is as in tensor_axis_index. */
    __device__ void index_out_of_range(int64_t index, int axis, int64_t size) const {
        if (atomicCAS(&record->is_claimed, 0, 1) != 0) return;
        record->index = index;
        record->axis = axis;
        record->size = size;
        record->call = call;
        __threadfence();
        record->is_complete = 1;
    }
};

static tensor_cuda_faults tensor_cuda_watch_faults();

/* ---- Random numbers ------------------------------------------------------------------------------------ */

/* Philox's key, and the first of a run of counters. */
struct tensor_cuda_counters {
    uint64_t seed, offset;
};

/* A random kernel takes one of these by value, and calls get(). A graph's replay claims its counters anew and
 * leaves them in `replayed`, so that no two replays draw the same numbers. */
struct tensor_cuda_claim {
    tensor_cuda_counters counters;
    const tensor_cuda_counters *replayed;

    __device__ tensor_cuda_counters get() const {
        if (!replayed) return counters;
        return {replayed->seed, replayed->offset + counters.offset};
    }
};

/* Advances the state's offset by `count`, under TENSOR_LOCK_RANDOM. */
static bool tensor_cuda_claim_counters(tensor_random_state *state, uint64_t count, tensor_cuda_claim *claim);

/* ==== cuda/devices.cuh ================================================================================== */
/* The devices and their streams, and which of them each thread is using. */

#include <atomic>
#include <mutex>

#define TENSOR_CUDA_MAX_DEVICES (TENSOR_MAX_DEVICES - 1)
/* The default one, and as many more as PyTorch has. */
#define TENSOR_CUDA_MAX_STREAMS 33

/* Guards all that threads share here. No error is raised under it, since the handler may call anything. */
static std::mutex tensor_cuda_mutex;
using tensor_cuda_lock = std::lock_guard<std::mutex>;

/* The times are those of the allocator's clock. */
struct tensor_cuda_queue {
    cudaStream_t stream;
    cudaEvent_t marker;
    uint64_t marked; /* when the marker was recorded */
    uint64_t passed; /* all that was queued before this time is known to be done */
};

struct tensor_cuda_gpu {
    std::atomic<bool> is_open;
    int multiprocessors, major_version;
    size_t total_bytes;
    tensor_cuda_fault *fault;
    std::atomic<bool> may_fault; /* some kernel has been given the record */
    tensor_cuda_queue queues[TENSOR_CUDA_MAX_STREAMS];
    int queue_count, newest_queue;
};

static tensor_cuda_gpu tensor_cuda_gpus[TENSOR_CUDA_MAX_DEVICES];

static thread_local struct {
    int device;
    unsigned char queues[TENSOR_CUDA_MAX_DEVICES]; /* the current one on each device */
    struct tensor_cuda_recording *recording;       /* in progress, and then `device` does not change */
    cudaStream_t recorded_stream;
} tensor_cuda_context;

/* CUDA keeps a failure, and even "not ready", as the thread's last error, where CUB would take it for its
 * own. */
static cudaError_t tensor_cuda_cleared(cudaError_t status) {
    if (status != cudaSuccess) (void)cudaGetLastError();
    return status;
}

static bool tensor_cuda_check(cudaError_t status) {
    if (TENSOR_LIKELY(tensor_cuda_cleared(status) == cudaSuccess)) return true;
    return TENSOR_REFUSE(status == cudaErrorMemoryAllocation ? TENSOR_ERROR_MEMORY : TENSOR_ERROR_DEVICE,
                         "CUDA failed with error %d: %s", (int)status, cudaGetErrorString(status));
}

static int tensor_cuda_index(tensor_device device) {
    return tensor_device_number(device) - 1;
}

static tensor_cuda_gpu *tensor_cuda_this_gpu() {
    return &tensor_cuda_gpus[tensor_cuda_context.device];
}

static int tensor_cuda_multiprocessors() {
    return tensor_cuda_this_gpu()->multiprocessors;
}

static cudaStream_t tensor_cuda_launch_stream() {
    if (tensor_cuda_context.recording) return tensor_cuda_context.recorded_stream;
    return tensor_cuda_this_gpu()->queues[tensor_cuda_context.queues[tensor_cuda_context.device]].stream;
}

/* Makes a device current for a while. The default stream's handle means that of the current device. */
class tensor_cuda_visit {
  public:
    explicit tensor_cuda_visit(int device) {
        (void)tensor_cuda_cleared(cudaGetDevice(&before));
        (void)tensor_cuda_cleared(cudaSetDevice(device));
    }
    ~tensor_cuda_visit() {
        (void)tensor_cuda_cleared(cudaSetDevice(before));
    }
    tensor_cuda_visit(const tensor_cuda_visit &) = delete;
    tensor_cuda_visit &operator=(const tensor_cuda_visit &) = delete;

  private:
    int before = 0;
};

/* Under the mutex, with the device current. */
static cudaError_t tensor_cuda_add_queue(tensor_cuda_gpu *gpu) {
    tensor_cuda_queue queue = {cudaStreamLegacy, nullptr, 0, 0};
    cudaError_t status = cudaEventCreateWithFlags(&queue.marker, cudaEventDisableTiming);
    if (status != cudaSuccess) return status;
    if (gpu->queue_count > 0) status = cudaStreamCreateWithFlags(&queue.stream, cudaStreamNonBlocking);
    if (status == cudaSuccess)
        gpu->queues[gpu->queue_count++] = queue;
    else
        (void)cudaEventDestroy(queue.marker);
    return status;
}

/* A device is opened on first use, since its context takes time and memory. A failure can be tried again. */
static cudaError_t tensor_cuda_open(int device) {
    tensor_cuda_gpu *gpu = &tensor_cuda_gpus[device];
    tensor_cuda_lock lock(tensor_cuda_mutex);
    if (gpu->is_open) return cudaSuccess;
    size_t free_bytes = 0;
    cudaError_t status = cudaMemGetInfo(&free_bytes, &gpu->total_bytes);
    if (!status)
        status = cudaDeviceGetAttribute(&gpu->multiprocessors, cudaDevAttrMultiProcessorCount, device);
    if (!status)
        status = cudaDeviceGetAttribute(&gpu->major_version, cudaDevAttrComputeCapabilityMajor, device);
    if (!status && !gpu->fault) status = cudaMalloc((void **)&gpu->fault, sizeof *gpu->fault);
    if (!status) status = cudaMemsetAsync(gpu->fault, 0, sizeof *gpu->fault, cudaStreamLegacy);
    if (!status) status = cudaStreamSynchronize(cudaStreamLegacy);
    if (!status) status = tensor_cuda_add_queue(gpu);
    gpu->is_open = status == cudaSuccess;
    return status;
}

static bool tensor_cuda_select_index(int device) {
    if (tensor_cuda_context.recording && device != tensor_cuda_context.device)
        return TENSOR_REFUSE(TENSOR_ERROR_DEVICE,
                             "cannot use cuda:%d while a graph is being captured on cuda:%d", device,
                             tensor_cuda_context.device);
    /* The program's own code may have changed the current device since the last call. */
    if (!tensor_cuda_check(cudaSetDevice(device))) return false;
    tensor_cuda_context.device = device;
    return tensor_cuda_gpus[device].is_open || tensor_cuda_check(tensor_cuda_open(device));
}

static bool tensor_cuda_select(tensor_device device) {
    return tensor_cuda_select_index(tensor_cuda_index(device));
}

static int tensor_cuda_count_queues(int device) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    return tensor_cuda_gpus[device].queue_count;
}

/* Not cudaDeviceSynchronize, which would break a capture on any thread. */
static cudaError_t tensor_cuda_wait_for_queues(int device, int count) {
    if (count == 0) return cudaSuccess;
    tensor_cuda_visit visit(device);
    cudaError_t status = cudaSuccess;
    for (int queue = 0; queue < count && !status; queue++)
        status = cudaStreamSynchronize(tensor_cuda_gpus[device].queues[queue].stream);
    return tensor_cuda_cleared(status);
}

static void tensor_cuda_drain(tensor_device device) {
    int index = tensor_cuda_index(device);
    (void)tensor_cuda_wait_for_queues(index, tensor_cuda_count_queues(index));
}

/* ---- The backend's streams ----------------------------------------------------------------------------- */

static cudaError_t tensor_cuda_next_queue(tensor_cuda_gpu *gpu, int *queue) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    *queue = gpu->newest_queue % (TENSOR_CUDA_MAX_STREAMS - 1) + 1;
    cudaError_t status = *queue < gpu->queue_count ? cudaSuccess : tensor_cuda_add_queue(gpu);
    if (status == cudaSuccess) gpu->newest_queue = *queue;
    return status;
}

static int tensor_cuda_new_queue(tensor_device device) {
    int queue = -1;
    bool is_made = tensor_cuda_select(device) &&
                   tensor_cuda_check(tensor_cuda_next_queue(tensor_cuda_this_gpu(), &queue));
    return is_made ? queue : -1;
}

static int tensor_cuda_get_queue(tensor_device device) {
    return tensor_cuda_context.queues[tensor_cuda_index(device)];
}

static void tensor_cuda_set_queue(tensor_device device, int queue) {
    tensor_cuda_context.queues[tensor_cuda_index(device)] = (unsigned char)queue;
}

static void *tensor_cuda_native_queue(tensor_device device, int queue) {
    return queue == 0 ? cudaStreamLegacy : tensor_cuda_gpus[tensor_cuda_index(device)].queues[queue].stream;
}

/* Leaves `device` current. An event may be destroyed while a stream still waits for it. */
static bool tensor_cuda_wait_queue(tensor_device device, int queue, tensor_device other_device, int other) {
    cudaEvent_t event = nullptr;
    if (!tensor_cuda_select(other_device) ||
        !tensor_cuda_check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming)))
        return false;
    bool is_ordered =
        tensor_cuda_check(cudaEventRecord(event, tensor_cuda_this_gpu()->queues[other].stream)) &&
        tensor_cuda_select(device) &&
        tensor_cuda_check(cudaStreamWaitEvent(tensor_cuda_this_gpu()->queues[queue].stream, event, 0));
    return tensor_cuda_check(cudaEventDestroy(event)) && is_ordered;
}

/* ==== cuda/memory.cuh =================================================================================== */
/* The caching allocator, for each device's memory and for pinned memory.
 *
 * A block is freed while work that uses it may still be queued, on any stream. So a clock ticks with each
 * free, and each stream knows a time up to which its work is done. A stream may take a block once every
 * *other* stream has passed the time of its free, since its own work stays in order. With one stream, that is
 * at once and costs no call to CUDA. Its own scratch blocks, which no other stream has seen, it may take
 * at any time. The host, which writes pinned blocks, waits for all streams.
 *
 * A graph uses addresses for as long as it lives, and nothing says which. So it keeps every block that is
 * freed and that was in use before its capture ended. */

#include <initializer_list>

/* In place of a device's index. */
#define TENSOR_CUDA_PINNED (-1)
#define TENSOR_CUDA_PINNED_LIMIT ((size_t)1 << 30)
/* Sizes are rounded up to one of eight for each power of two, so that at most a ninth is wasted. But they are
 * multiples of the first of these, and need only be multiples of the second, which is the driver's page. */
#define TENSOR_CUDA_FINEST_STEP ((size_t)512)
#define TENSOR_CUDA_COARSEST_STEP ((size_t)2 << 20)
#define TENSOR_CUDA_SIZE_CLASSES (64 * 8)
/* In place of a stream's index. */
#define TENSOR_CUDA_NO_QUEUE (-1)

struct tensor_cuda_block {
    void *data;
    size_t bytes;
    int device;
    int only_queue; /* the one stream that uses it, if that is known */
    uint64_t taken, freed;
    uint64_t capture; /* when the capture that took it began, or 0 */
    tensor_cuda_block *next;
};

struct tensor_cuda_cache {
    tensor_cuda_block *classes[TENSOR_CUDA_SIZE_CLASSES]; /* the latest to be freed comes first */
    size_t cached_bytes, limit;
    bool has_limit;
};

/* What the allocator keeps for a graph. */
struct tensor_cuda_reservation {
    int device;
    uint64_t began, ended; /* `ended` is UINT64_MAX during the capture */
    tensor_cuda_block *kept;
    tensor_cuda_block *reusable; /* taken and freed in the capture, whose later work may have them again */
    tensor_cuda_reservation *next;
};

static tensor_cuda_cache tensor_cuda_caches[1 + TENSOR_CUDA_MAX_DEVICES];
static tensor_cuda_reservation *tensor_cuda_reservations;
static thread_local tensor_cuda_reservation *tensor_cuda_open_reservation;
static uint64_t tensor_cuda_clock;

static size_t tensor_cuda_rounded_size(size_t bytes) {
    size_t step = TENSOR_CUDA_FINEST_STEP;
    while (step < TENSOR_CUDA_COARSEST_STEP && step * 16 <= bytes)
        step *= 2;
    return bytes == 0 ? step : (bytes + step - 1) / step * step;
}

static int tensor_cuda_size_class(size_t bytes) {
    int size_class = 0;
    for (; bytes >= 16; bytes /= 2)
        size_class += 8;
    return size_class + (int)bytes;
}

/* ---- All that follows is called under the mutex ----------------------------------------------------------
 */

static tensor_cuda_cache *tensor_cuda_cache_of(int device) {
    return &tensor_cuda_caches[1 + device];
}

static bool tensor_cuda_may_touch(int device, int memory) {
    return memory == device || memory == TENSOR_CUDA_PINNED;
}

/* Finds out, without waiting, how far a stream has come. The marker brings news of one that is never idle. */
static void tensor_cuda_poll(int device, tensor_cuda_queue *queue) {
    tensor_cuda_visit visit(device);
    if (tensor_cuda_cleared(cudaStreamQuery(queue->stream)) == cudaSuccess) {
        queue->passed = tensor_cuda_clock;
        return;
    }
    if (queue->marked > queue->passed) {
        if (tensor_cuda_cleared(cudaEventQuery(queue->marker)) != cudaSuccess) return;
        queue->passed = queue->marked;
    }
    if (tensor_cuda_cleared(cudaEventRecord(queue->marker, queue->stream)) == cudaSuccess)
        queue->marked = tensor_cuda_clock;
}

/* The stream in whose order this thread will use a new block. A graph may be replayed on any. */
static int tensor_cuda_own_queue(int memory) {
    bool is_ordered = memory != TENSOR_CUDA_PINNED && !tensor_cuda_open_reservation;
    return is_ordered ? tensor_cuda_context.queues[memory] : TENSOR_CUDA_NO_QUEUE;
}

/* Blocks that were freed by this time are safe for this thread. */
static uint64_t tensor_cuda_safe_time(int memory, bool polls) {
    uint64_t time = tensor_cuda_clock;
    for (int device = 0; device < tensor_cuda_table->device_count; device++) {
        tensor_cuda_gpu *gpu = &tensor_cuda_gpus[device];
        for (int index = 0; tensor_cuda_may_touch(device, memory) && index < gpu->queue_count; index++) {
            tensor_cuda_queue *queue = &gpu->queues[index];
            if (index == tensor_cuda_own_queue(memory)) continue;
            if (polls && queue->passed < tensor_cuda_clock) tensor_cuda_poll(device, queue);
            if (queue->passed < time) time = queue->passed;
        }
    }
    return time;
}

static void tensor_cuda_push(tensor_cuda_block **list, tensor_cuda_block *block) {
    block->next = *list;
    *list = block;
}

static tensor_cuda_block *tensor_cuda_unlink(tensor_cuda_block **list, size_t bytes, uint64_t safe_time) {
    for (; *list; list = &(*list)->next) {
        tensor_cuda_block *block = *list;
        if (block->bytes < bytes || block->bytes - bytes > bytes / 8) continue;
        bool is_own = block->only_queue != TENSOR_CUDA_NO_QUEUE &&
                      block->only_queue == tensor_cuda_own_queue(block->device);
        if (block->freed > safe_time && !is_own) continue;
        *list = block->next;
        return block;
    }
    return nullptr;
}

static tensor_cuda_block *tensor_cuda_from_cache(int memory, size_t bytes) {
    tensor_cuda_cache *cache = tensor_cuda_cache_of(memory);
    tensor_cuda_block **list = &cache->classes[tensor_cuda_size_class(bytes)];
    tensor_cuda_block *block = tensor_cuda_unlink(list, bytes, tensor_cuda_safe_time(memory, false));
    if (!block && *list) block = tensor_cuda_unlink(list, bytes, tensor_cuda_safe_time(memory, true));
    if (block) cache->cached_bytes -= block->bytes;
    return block;
}

/* Does nothing during a capture on any thread, which cudaFree could break. */
static void tensor_cuda_release_cache(int memory) {
    tensor_cuda_cache *cache = tensor_cuda_cache_of(memory);
    if (cache->cached_bytes == 0) return;
    for (const tensor_cuda_reservation *graph = tensor_cuda_reservations; graph; graph = graph->next)
        if (graph->ended == UINT64_MAX) return;
    for (int device = 0; device < tensor_cuda_table->device_count; device++)
        if (tensor_cuda_may_touch(device, memory))
            (void)tensor_cuda_wait_for_queues(device, tensor_cuda_gpus[device].queue_count);

    tensor_cuda_visit visit(memory == TENSOR_CUDA_PINNED ? tensor_cuda_context.device : memory);
    for (tensor_cuda_block *&list : cache->classes)
        while (tensor_cuda_block *block = list) {
            list = block->next;
            (void)tensor_cuda_cleared(memory == TENSOR_CUDA_PINNED ? cudaFreeHost(block->data)
                                                                   : cudaFree(block->data));
            free(block);
        }
    cache->cached_bytes = 0;
}

static void tensor_cuda_enforce_limit(int memory) {
    const tensor_cuda_cache *cache = tensor_cuda_cache_of(memory);
    size_t usual = memory == TENSOR_CUDA_PINNED ? TENSOR_CUDA_PINNED_LIMIT : SIZE_MAX;
    if (cache->cached_bytes > (cache->has_limit ? cache->limit : usual)) tensor_cuda_release_cache(memory);
}

static cudaError_t tensor_cuda_ask_driver(int memory, size_t bytes, void **data) {
    return tensor_cuda_cleared(memory == TENSOR_CUDA_PINNED
                                   ? cudaHostAlloc(data, bytes, cudaHostAllocPortable)
                                   : cudaMalloc(data, bytes));
}

static tensor_cuda_block *tensor_cuda_from_driver(int memory, size_t bytes, cudaError_t *status) {
    tensor_cuda_block *block = (tensor_cuda_block *)calloc(1, sizeof *block);
    *status = block ? tensor_cuda_ask_driver(memory, bytes, &block->data) : cudaErrorMemoryAllocation;
    if (block && *status == cudaErrorMemoryAllocation) {
        tensor_cuda_release_cache(memory);
        *status = tensor_cuda_ask_driver(memory, bytes, &block->data);
    }
    if (!block || *status != cudaSuccess) {
        free(block);
        return nullptr;
    }
    block->bytes = bytes;
    block->device = memory;
    return block;
}

static void tensor_cuda_shelve(tensor_cuda_block *block) {
    block->freed = ++tensor_cuda_clock;
    tensor_cuda_reservation *own = tensor_cuda_open_reservation;
    if (own && block->capture == own->began && block->device == own->device)
        return tensor_cuda_push(&own->reusable, block);
    for (tensor_cuda_reservation *graph = tensor_cuda_reservations; graph; graph = graph->next)
        if (tensor_cuda_may_touch(graph->device, block->device) && block->taken < graph->ended)
            return tensor_cuda_push(&graph->kept, block);
    tensor_cuda_cache *cache = tensor_cuda_cache_of(block->device);
    tensor_cuda_push(&cache->classes[tensor_cuda_size_class(block->bytes)], block);
    cache->cached_bytes += block->bytes;
    tensor_cuda_enforce_limit(block->device);
}

/* ---- All that follows takes the mutex --------------------------------------------------------------------
 */

static tensor_cuda_block *tensor_cuda_find_block(int memory, size_t bytes, bool is_exclusive,
                                                 cudaError_t *status) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    tensor_cuda_reservation *graph = tensor_cuda_open_reservation;
    tensor_cuda_block *block = nullptr;
    if (graph && memory == graph->device && !is_exclusive)
        block = tensor_cuda_unlink(&graph->reusable, bytes, UINT64_MAX);
    if (!block) block = tensor_cuda_from_cache(memory, bytes);
    if (!block) block = tensor_cuda_from_driver(memory, bytes, status);
    if (!block) return nullptr;
    block->only_queue = TENSOR_CUDA_NO_QUEUE;
    block->taken = tensor_cuda_clock;
    block->capture = graph ? graph->began : 0;
    return block;
}

/* `memory` is the current device, or TENSOR_CUDA_PINNED. An exclusive block is one that no work captured so
 * far uses. */
static tensor_cuda_block *tensor_cuda_take_from(int memory, size_t bytes, bool is_exclusive) {
    cudaError_t status = cudaErrorMemoryAllocation;
    tensor_cuda_block *block =
        bytes > SIZE_MAX / 2
            ? nullptr
            : tensor_cuda_find_block(memory, tensor_cuda_rounded_size(bytes), is_exclusive, &status);
    if (block) return block;
    if (status != cudaErrorMemoryAllocation)
        (void)tensor_cuda_check(status);
    else if (memory == TENSOR_CUDA_PINNED)
        tensor_raise(TENSOR_ERROR_MEMORY, "out of memory: cannot pin %zu bytes", bytes);
    else
        tensor_raise(TENSOR_ERROR_MEMORY,
                     "out of memory: cannot allocate %zu bytes on cuda:%d, which has %zu in all", bytes,
                     memory, tensor_cuda_gpus[memory].total_bytes);
    return nullptr;
}

static tensor_cuda_block *tensor_cuda_take_block(size_t bytes) {
    tensor_cuda_block *block = tensor_cuda_take_from(tensor_cuda_context.device, bytes, false);
    if (block) block->only_queue = tensor_cuda_own_queue(block->device);
    return block;
}

static void *tensor_cuda_block_data(const tensor_cuda_block *block) {
    return block->data;
}

static void tensor_cuda_return_block(tensor_cuda_block *block) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    tensor_cuda_shelve(block);
}

/* This is the last chance to empty the cache until the capture ends. */
static void tensor_cuda_begin_reservation(tensor_cuda_reservation *graph) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    tensor_cuda_release_cache(tensor_cuda_context.device);
    *graph = {tensor_cuda_context.device, ++tensor_cuda_clock, UINT64_MAX, nullptr, nullptr,
              tensor_cuda_reservations};
    tensor_cuda_reservations = tensor_cuda_open_reservation = graph;
}

static void tensor_cuda_close_reservation() {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    tensor_cuda_open_reservation->ended = ++tensor_cuda_clock;
    tensor_cuda_open_reservation = nullptr;
}

/* Its blocks are freed now, and so wait for the replays that are still queued. */
static void tensor_cuda_cancel_reservation(tensor_cuda_reservation *graph) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    tensor_cuda_reservation **link = &tensor_cuda_reservations;
    while (*link != graph)
        link = &(*link)->next;
    *link = graph->next;
    for (tensor_cuda_block *list : {graph->kept, graph->reusable})
        while (tensor_cuda_block *block = list) {
            list = block->next;
            tensor_cuda_shelve(block);
        }
}

/* ---- The backend's memory ------------------------------------------------------------------------------ */

static int tensor_cuda_memory_of(tensor_device device) {
    return device == TENSOR_CPU ? TENSOR_CUDA_PINNED : tensor_cuda_index(device);
}

static void *tensor_cuda_allocate(tensor_device device, size_t bytes, void **ticket) {
    if (device != TENSOR_CPU && !tensor_cuda_select(device)) return nullptr;
    tensor_cuda_block *block = tensor_cuda_take_from(tensor_cuda_memory_of(device), bytes, false);
    *ticket = block;
    return block ? block->data : nullptr;
}

static void tensor_cuda_deallocate(tensor_device, void *, size_t, void *ticket) {
    tensor_cuda_return_block((tensor_cuda_block *)ticket);
}

static size_t tensor_cuda_cached_bytes(tensor_device device) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    return tensor_cuda_cache_of(tensor_cuda_memory_of(device))->cached_bytes;
}

static bool tensor_cuda_limit_cache(tensor_device device, size_t bytes) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    tensor_cuda_cache *cache = tensor_cuda_cache_of(tensor_cuda_memory_of(device));
    cache->limit = bytes;
    cache->has_limit = true;
    tensor_cuda_enforce_limit(tensor_cuda_memory_of(device));
    return true;
}

static void tensor_cuda_empty_caches() {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    for (int memory = TENSOR_CUDA_PINNED; memory < tensor_cuda_table->device_count; memory++)
        tensor_cuda_release_cache(memory);
}

/* ==== cuda/transfer.cuh ================================================================================= */
/* Copies to and from the devices, waiting for them, and the faults that come to light then. */

/* Up to this many bytes go to a device by way of a pinned block, which costs the host less than waiting. */
#define TENSOR_CUDA_STAGED_BYTES ((size_t)1 << 20)

static tensor_cuda_faults tensor_cuda_watch_faults() {
    tensor_cuda_gpu *gpu = tensor_cuda_this_gpu();
    gpu->may_fault.store(true, std::memory_order_relaxed);
    return {gpu->fault, tensor_cuda_host->call_name()};
}

static bool tensor_cuda_refuse_fault(const tensor_cuda_fault &fault) {
    char range[64];
    if (fault.axis < 0)
        (void)snprintf(range, sizeof range, "%" PRId64 " elements", fault.size);
    else
        (void)snprintf(range, sizeof range, "axis %d of size %" PRId64, fault.axis, fault.size);
    return TENSOR_REFUSE(TENSOR_ERROR_INDEX,
                         "in an earlier %s on cuda:%d, index %" PRId64 " is out of range for %s", fault.call,
                         tensor_cuda_context.device, fault.index, range);
}

/* A kernel on another stream may have been writing the record while it was first read, so it is read again.
 * One thread at a time does this, and a later one finds it empty. Only the flags are cleared, since such a
 * kernel may fill in the rest as soon as they are. */
static cudaError_t tensor_cuda_take_fault(tensor_cuda_fault *fault, cudaStream_t stream) {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    tensor_cuda_fault *record = tensor_cuda_this_gpu()->fault;
    cudaError_t status = cudaMemcpyAsync(fault, record, sizeof *fault, cudaMemcpyDeviceToHost, stream);
    if (!status) status = cudaStreamSynchronize(stream);
    if (!status && fault->is_complete)
        status = cudaMemsetAsync(record, 0, offsetof(tensor_cuda_fault, axis), stream);
    return status ? status : cudaStreamSynchronize(stream);
}

/* Waits for a stream of the current device, and raises the fault that is on record. */
static bool tensor_cuda_finish(cudaStream_t stream) {
    tensor_cuda_gpu *gpu = tensor_cuda_this_gpu();
    tensor_cuda_fault fault = {};
    if (gpu->may_fault.load(std::memory_order_relaxed) &&
        !tensor_cuda_check(cudaMemcpyAsync(&fault, gpu->fault, sizeof fault, cudaMemcpyDeviceToHost, stream)))
        return false;
    if (!tensor_cuda_check(cudaStreamSynchronize(stream))) return false;
    if (fault.is_complete && !tensor_cuda_check(tensor_cuda_take_fault(&fault, stream))) return false;
    return !fault.is_complete || tensor_cuda_refuse_fault(fault);
}

static bool tensor_cuda_read(void *to, const void *from, size_t bytes) {
    if (tensor_cuda_context.recording)
        return TENSOR_REFUSE(TENSOR_ERROR_DEVICE,
                             "this needs numbers from the device, which runs nothing while a "
                             "graph is being captured: call it after a replay");
    cudaStream_t stream = tensor_cuda_launch_stream();
    return tensor_cuda_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream)) &&
           tensor_cuda_finish(stream);
}

static bool tensor_cuda_synchronize_queue(tensor_device device, int queue) {
    if (!tensor_cuda_select(device)) return false;
    int index = tensor_cuda_index(device);
    if (queue == TENSOR_EVERY_STREAM &&
        !tensor_cuda_check(tensor_cuda_wait_for_queues(index, tensor_cuda_count_queues(index))))
        return false;
    return tensor_cuda_finish(
        tensor_cuda_this_gpu()->queues[queue == TENSOR_EVERY_STREAM ? 0 : queue].stream);
}

/* In a graph, the pinned block is kept, and so every replay copies the bytes as they are now. */
static bool tensor_cuda_write(void *to, const void *from, size_t bytes) {
    cudaStream_t stream = tensor_cuda_launch_stream();
    if (bytes > TENSOR_CUDA_STAGED_BYTES && !tensor_cuda_context.recording)
        return tensor_cuda_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream)) &&
               tensor_cuda_check(cudaStreamSynchronize(stream));
    tensor_cuda_block *stage = tensor_cuda_take_from(TENSOR_CUDA_PINNED, bytes, true);
    if (!stage) return false;
    cudaError_t status =
        cudaMemcpyAsync(to, memcpy(stage->data, from, bytes), bytes, cudaMemcpyHostToDevice, stream);
    tensor_cuda_return_block(stage);
    return tensor_cuda_check(status);
}

/* The copy takes its place in the current streams of both devices. */
static bool tensor_cuda_copy_to_peer(void *to, tensor_device to_device, const void *from,
                                     tensor_device from_device, size_t bytes) {
    int to_queue = tensor_cuda_get_queue(to_device), from_queue = tensor_cuda_get_queue(from_device);
    return tensor_cuda_select(to_device) &&
           tensor_cuda_wait_queue(from_device, from_queue, to_device, to_queue) &&
           tensor_cuda_check(cudaMemcpyPeerAsync(to, tensor_cuda_index(to_device), from,
                                                 tensor_cuda_index(from_device), bytes,
                                                 tensor_cuda_launch_stream())) &&
           tensor_cuda_wait_queue(to_device, to_queue, from_device, from_queue);
}

static bool tensor_cuda_queue_transfer(void *to, tensor_device to_device, const void *from,
                                       tensor_device from_device, size_t bytes) {
    cudaMemcpyKind kind = to_device == TENSOR_CPU     ? cudaMemcpyDeviceToHost
                          : from_device == TENSOR_CPU ? cudaMemcpyHostToDevice
                                                      : cudaMemcpyDeviceToDevice;
    if (kind == cudaMemcpyDeviceToDevice && to_device != from_device)
        return tensor_cuda_select(from_device) &&
               tensor_cuda_copy_to_peer(to, to_device, from, from_device, bytes);
    return tensor_cuda_select(to_device == TENSOR_CPU ? from_device : to_device) &&
           tensor_cuda_check(cudaMemcpyAsync(to, from, bytes, kind, tensor_cuda_launch_stream()));
}

static bool tensor_cuda_transfer(void *to, tensor_device to_device, const void *from,
                                 tensor_device from_device, size_t bytes) {
    if (to_device == TENSOR_CPU) return tensor_cuda_select(from_device) && tensor_cuda_read(to, from, bytes);
    if (from_device == TENSOR_CPU) return tensor_cuda_select(to_device) && tensor_cuda_write(to, from, bytes);
    return tensor_cuda_queue_transfer(to, to_device, from, from_device, bytes);
}

/* ==== cuda/recording.cuh ================================================================================ */
/* Recordings: a CUDA graph, the memory that is reserved for it, and the random numbers that it draws. */

/* All that a recording draws from one generator. */
struct tensor_cuda_draws {
    tensor_random_state *state;
    uint64_t count;
    tensor_cuda_block *counters; /* where each replay leaves its tensor_cuda_counters */
    tensor_cuda_draws *next;
};

struct tensor_cuda_recording {
    tensor_cuda_reservation memory;
    cudaGraphExec_t executable;
    tensor_cuda_draws *draws;
};

template <typename Record> static Record *tensor_cuda_new_record() {
    Record *record = (Record *)calloc(1, sizeof(Record));
    if (!record)
        tensor_raise(TENSOR_ERROR_MEMORY, "out of memory: cannot allocate %zu bytes", sizeof(Record));
    return record;
}

static tensor_cuda_counters tensor_cuda_advance(tensor_random_state *state, uint64_t count) {
    tensor_lock(TENSOR_LOCK_RANDOM);
    tensor_cuda_counters counters = {state->seed, state->offset};
    state->offset += count;
    tensor_unlock(TENSOR_LOCK_RANDOM);
    return counters;
}

static tensor_cuda_draws *tensor_cuda_draws_from(tensor_cuda_recording *recording,
                                                 tensor_random_state *state) {
    for (tensor_cuda_draws *draws = recording->draws; draws; draws = draws->next)
        if (draws->state == state) return draws;
    tensor_cuda_draws *draws = tensor_cuda_new_record<tensor_cuda_draws>();
    tensor_cuda_block *counters =
        draws ? tensor_cuda_take_from(tensor_cuda_context.device, sizeof(tensor_cuda_counters), true)
              : nullptr;
    if (!counters) {
        free(draws);
        return nullptr;
    }
    *draws = {state, 0, counters, recording->draws};
    return recording->draws = draws;
}

static bool tensor_cuda_claim_counters(tensor_random_state *state, uint64_t count, tensor_cuda_claim *claim) {
    if (!tensor_cuda_context.recording) {
        *claim = {tensor_cuda_advance(state, count), nullptr};
        return true;
    }
    tensor_cuda_draws *draws = tensor_cuda_draws_from(tensor_cuda_context.recording, state);
    if (!draws) return false;
    *claim = {{0, draws->count}, (const tensor_cuda_counters *)draws->counters->data};
    draws->count += count;
    return true;
}

/* The default stream cannot be captured, so a recording has a stream of its own. The relaxed mode lets the
 * allocator call cudaMalloc meanwhile, and other threads do as they like. */
static void *tensor_cuda_start_recording() {
    tensor_cuda_recording *recording = tensor_cuda_new_record<tensor_cuda_recording>();
    cudaStream_t stream = nullptr;
    if (!recording || !tensor_cuda_check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking))) {
        free(recording);
        return nullptr;
    }
    tensor_cuda_begin_reservation(&recording->memory);
    if (!tensor_cuda_check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed))) {
        tensor_cuda_close_reservation();
        tensor_cuda_cancel_reservation(&recording->memory);
        (void)tensor_cuda_cleared(cudaStreamDestroy(stream));
        free(recording);
        return nullptr;
    }
    tensor_cuda_context.recorded_stream = stream;
    return tensor_cuda_context.recording = recording;
}

static bool tensor_cuda_end_recording() {
    tensor_cuda_recording *recording = tensor_cuda_context.recording;
    tensor_cuda_visit visit(recording->memory.device);
    cudaGraph_t graph = nullptr;
    cudaError_t status = cudaStreamEndCapture(tensor_cuda_context.recorded_stream, &graph);
    tensor_cuda_context.recording = nullptr;
    tensor_cuda_close_reservation();
    if (status == cudaSuccess) status = cudaGraphInstantiateWithFlags(&recording->executable, graph, 0);
    if (status != cudaSuccess) recording->executable = nullptr;
    if (graph) (void)tensor_cuda_cleared(cudaGraphDestroy(graph));
    (void)tensor_cuda_cleared(cudaStreamDestroy(tensor_cuda_context.recorded_stream));
    return tensor_cuda_check(status);
}

static __global__ void tensor_cuda_store_counters(tensor_cuda_counters *place,
                                                  tensor_cuda_counters counters) {
    *place = counters;
}

static bool tensor_cuda_replay(void *handle) {
    const tensor_cuda_recording *recording = (const tensor_cuda_recording *)handle;
    if (!tensor_cuda_select_index(recording->memory.device)) return false;
    for (const tensor_cuda_draws *draws = recording->draws; draws; draws = draws->next)
        if (!tensor_cuda_launch(tensor_cuda_store_counters, 1, 1,
                                (tensor_cuda_counters *)draws->counters->data,
                                tensor_cuda_advance(draws->state, draws->count)))
            return false;
    return tensor_cuda_check(cudaGraphLaunch(recording->executable, tensor_cuda_launch_stream()));
}

/* CUDA lets a replay that is in flight finish before it frees the graph. */
static void tensor_cuda_discard_recording(void *handle) {
    tensor_cuda_recording *recording = (tensor_cuda_recording *)handle;
    if (recording->executable) (void)tensor_cuda_cleared(cudaGraphExecDestroy(recording->executable));
    while (tensor_cuda_draws *draws = recording->draws) {
        recording->draws = draws->next;
        tensor_cuda_return_block(draws->counters);
        free(draws);
    }
    tensor_cuda_cancel_reservation(&recording->memory);
    free(recording);
}

/* ==== cuda/kernels/grid.cuh ============================================================================= */
/* What every kernel shares: the shape of its grid, and the marks of device code. */

#include <limits>
#include <type_traits>

/* Threads in every block. It divides the limit of each architecture, so that any can be filled. */
#define TENSOR_CUDA_BLOCK_SHIFT 8
#define TENSOR_CUDA_BLOCK (1 << TENSOR_CUDA_BLOCK_SHIFT)
#define TENSOR_CUDA_WARP 32
#define TENSOR_CUDA_WHOLE_WARP 0xffffffffu

#define TENSOR_CUDA_KERNEL static __global__ void __launch_bounds__(TENSOR_CUDA_BLOCK)
#define TENSOR_CUDA_INLINE __device__ __forceinline__
/* Goes before a loop that indexes an array, which stays in registers only if every index is constant. */
#define TENSOR_CUDA_UNROLL _Pragma("unroll")
#define TENSOR_CUDA_ROLLED _Pragma("unroll 1")

/* This thread's number in its block. */
static TENSOR_CUDA_INLINE int tensor_cuda_seat() {
    return (int)threadIdx.x;
}

/* And in the grid. */
static TENSOR_CUDA_INLINE int64_t tensor_cuda_thread() {
    return (int64_t)blockIdx.x * TENSOR_CUDA_BLOCK + threadIdx.x;
}

template <typename... Parameters>
static bool tensor_cuda_run_blocks(void (*kernel)(Parameters...), int64_t blocks,
                                   const typename tensor_cuda_exactly<Parameters>::type &...arguments) {
    return TENSOR_REQUIRE(blocks <= INT32_MAX, TENSOR_ERROR_SHAPE,
                          "the work takes %" PRId64
                          " blocks of threads, more than a GPU can launch: split the tensor",
                          blocks) &&
           tensor_cuda_launch(kernel, dim3((unsigned)blocks), dim3(TENSOR_CUDA_BLOCK), arguments...);
}

/* The last block has threads to spare. */
template <typename... Parameters>
static bool tensor_cuda_run_threads(void (*kernel)(Parameters...), int64_t threads,
                                    const typename tensor_cuda_exactly<Parameters>::type &...arguments) {
    return tensor_cuda_run_blocks(kernel, tensor_divide_up(threads, TENSOR_CUDA_BLOCK), arguments...);
}

/* The bytes of a scratch array. If they overflow, it is a size that no device has. */
static inline size_t tensor_cuda_room(int64_t count, size_t bytes_each) {
    const int64_t too_many = INT64_MAX / 2;
    return (size_t)(count > too_many / (int64_t)bytes_each ? too_many : count * (int64_t)bytes_each);
}

/* The least power of 2 that reaches `count`, as an exponent. */
static inline int tensor_cuda_shift_for(int64_t count) {
    int shift = 0;
    while (((uint64_t)1 << shift) < (uint64_t)count)
        shift++;
    return shift;
}

/* ==== cuda/kernels/cub.cuh ============================================================================== */
/* The device-wide algorithms that come from CUB. Each instance takes seconds to compile, so there are few. */

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <utility>

/* `call` takes temporary storage and its size. Without storage, it only sets the size. */
template <typename Call> static bool tensor_cuda_call_cub(Call call) {
    size_t bytes = 0;
    if (!tensor_cuda_check(call(nullptr, bytes))) return false;
    tensor_cuda_scratch storage(bytes);
    return storage && tensor_cuda_check(call(storage.as<void>(), bytes));
}

/* Keys, each with a payload, in scratch memory. `Word` is uint32_t or uint64_t, and holds the count too. */
template <typename Word> class tensor_cuda_pairs {
  public:
    explicit tensor_cuda_pairs(int64_t pairs)
        : count(pairs), memory(tensor_cuda_room(pairs + TENSOR_CUDA_WARP, 4 * sizeof(Word))) {
        if (!memory) return;
        int64_t apart = tensor_divide_up(count, TENSOR_CUDA_WARP) * TENSOR_CUDA_WARP;
        Word *words = memory.as<Word>();
        key_buffers = {words, words + apart};
        payload_buffers = {words + 2 * apart, words + 3 * apart};
    }
    explicit operator bool() const {
        return (bool)memory;
    }
    /* A sort moves them. */
    Word *keys() {
        return key_buffers.Current();
    }
    Word *payloads() {
        return payload_buffers.Current();
    }
    /* Stable, and by the low `bits` of the keys. */
    bool sort(int bits) {
        return bits == 0 || tensor_cuda_call_cub([&](void *storage, size_t &bytes) {
                   return cub::DeviceRadixSort::SortPairs(storage, bytes, key_buffers, payload_buffers,
                                                          (Word)count, 0, bits, tensor_cuda_launch_stream());
               });
    }

  private:
    int64_t count;
    tensor_cuda_scratch memory;
    cub::DoubleBuffer<Word> key_buffers, payload_buffers;
};

/* Replaces each count by the sum of those before it. */
static bool tensor_cuda_count_up(int64_t *counts, int length) {
    return tensor_cuda_call_cub([&](void *storage, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(storage, bytes, counts, counts, length,
                                             tensor_cuda_launch_stream());
    });
}

/* ==== cuda/kernels/elements.cuh ========================================================================= */
/* Elements of any dtype on the device. A kernel is compiled for a lane type (float, double or int64_t) and
 * learns its operands' dtypes when it runs, so kernels and dtypes do not multiply. All threads take the same
 * branch, and one branch serves several elements. Conversions are those of core/number.h. */

#include <cuda_bf16.h>
#include <cuda_fp16.h>

/* Any byte but 0 is true. */
enum class tensor_cuda_bool : uint8_t {};
enum class tensor_cuda_float16 : uint16_t {};
enum class tensor_cuda_bfloat16 : uint16_t {};

TENSOR_HELPER TENSOR_ANYWHERE int tensor_cuda_bytes(tensor_dtype dtype) {
    if (dtype & (TENSOR_INT32 | TENSOR_FLOAT32)) return 4;
    if (dtype & (TENSOR_INT16 | TENSOR_HALVES)) return 2;
    return dtype & (TENSOR_INT64 | TENSOR_FLOAT64) ? 8 : 1;
}

template <typename Lane>
constexpr tensor_dtype tensor_cuda_dtype_of = std::is_same_v<Lane, float>    ? TENSOR_FLOAT32
                                              : std::is_same_v<Lane, double> ? TENSOR_FLOAT64
                                                                             : TENSOR_INT64;

/* Calls `work` with a zero of the lane type for `compute`. */
template <typename Work> static bool tensor_cuda_with_lane(tensor_dtype compute, Work work) {
    if (compute == TENSOR_FLOAT32) return work(float());
    if (compute == TENSOR_FLOAT64) return work(double());
    return work(int64_t());
}

/* Calls `work` with a zero of the type that stores `dtype`, which is one of `Dtypes`. */
template <tensor_dtype Dtypes, typename Work>
static TENSOR_CUDA_INLINE void tensor_cuda_with_stored(tensor_dtype dtype, Work work) {
#define TENSOR_CUDA_STORED(candidate, type)    \
    if constexpr ((Dtypes & (candidate)) != 0) \
        if (dtype == (candidate)) return work(type());
    TENSOR_CUDA_STORED(TENSOR_FLOAT32, float)
    TENSOR_CUDA_STORED(TENSOR_BFLOAT16, tensor_cuda_bfloat16)
    TENSOR_CUDA_STORED(TENSOR_FLOAT16, tensor_cuda_float16)
    TENSOR_CUDA_STORED(TENSOR_INT64, int64_t)
    TENSOR_CUDA_STORED(TENSOR_BOOL, tensor_cuda_bool)
    TENSOR_CUDA_STORED(TENSOR_FLOAT64, double)
    TENSOR_CUDA_STORED(TENSOR_INT32, int32_t)
    TENSOR_CUDA_STORED(TENSOR_UINT8, uint8_t)
    TENSOR_CUDA_STORED(TENSOR_INT8, int8_t)
    TENSOR_CUDA_STORED(TENSOR_INT16, int16_t)
#undef TENSOR_CUDA_STORED
}

/* The same for an unsigned integer of 1, 2, 4 or 8 bytes, which moves an element without looking at it. */
template <typename Work> static TENSOR_CUDA_INLINE void tensor_cuda_with_bits(int bytes, Work work) {
    if (bytes == 4) return work(uint32_t());
    if (bytes == 2) return work(uint16_t());
    if (bytes == 8) return work(uint64_t());
    return work(uint8_t());
}

static TENSOR_CUDA_INLINE void tensor_cuda_move(char *to, const char *from, int bytes) {
    tensor_cuda_with_bits(bytes, [&](auto bits) { *(decltype(bits) *)to = *(const decltype(bits) *)from; });
}

static TENSOR_CUDA_INLINE uint64_t tensor_cuda_load_bits(const char *from, int bytes) {
    uint64_t result = 0;
    tensor_cuda_with_bits(bytes, [&](auto bits) { result = *(const decltype(bits) *)from; });
    return result;
}

/* ---- Conversions */

/* Toolkit 12.0 has no intrinsic that does this for a bfloat16 on sm_75. */
template <typename To, typename From> static TENSOR_CUDA_INLINE To tensor_cuda_same_bits(From value) {
    To bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* A float that rounds to 16 bits as `value` itself would. */
template <typename From> static TENSOR_CUDA_INLINE float tensor_cuda_faithful_float(From value) {
    if constexpr (std::is_same_v<From, float>)
        return value;
    else if constexpr (std::is_same_v<From, double>)
        return tensor_round_to_odd(value);
    else
        return tensor_round_to_odd(tensor_faithful_double(value));
}

/* One of the two is a lane type. */
template <typename To, typename From> static TENSOR_CUDA_INLINE To tensor_cuda_convert(From value) {
    if constexpr (std::is_same_v<From, tensor_cuda_bool>) {
        return (To)((uint8_t)value != 0);
    } else if constexpr (std::is_same_v<From, tensor_cuda_float16>) {
        return tensor_cuda_convert<To>(__half2float(__ushort_as_half((uint16_t)value)));
    } else if constexpr (std::is_same_v<From, tensor_cuda_bfloat16>) {
        return tensor_cuda_convert<To>(tensor_widen_bfloat16((uint16_t)value));
    } else if constexpr (std::is_same_v<To, tensor_cuda_bool>) {
        return (To)(value != 0);
    } else if constexpr (std::is_same_v<To, tensor_cuda_float16>) {
        return tensor_cuda_same_bits<To>(__float2half_rn(tensor_cuda_faithful_float(value)));
    } else if constexpr (std::is_same_v<To, tensor_cuda_bfloat16>) {
        return tensor_cuda_same_bits<To>(__float2bfloat16_rn(tensor_cuda_faithful_float(value)));
    } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
        constexpr int64_t highest = (int64_t)(UINT64_MAX >> (64 - std::numeric_limits<To>::digits));
        return (To)tensor_saturate(value, std::is_signed_v<To> ? -highest - 1 : 0, highest);
    } else {
        return (To)value;
    }
}

/* ---- Loads and stores */

/* Fills the first `count` values from elements that are `step` bytes apart, and the others with 0. All the
 * loads are under way before any is waited for. */
template <tensor_dtype Dtypes = TENSOR_ALL_DTYPES, typename Lane, int Count>
static TENSOR_CUDA_INLINE void tensor_cuda_load_some(Lane (&values)[Count], const char *from, int64_t step,
                                                     int count, tensor_dtype dtype) {
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < Count; i++)
        values[i] = 0;
    tensor_cuda_with_stored<Dtypes>(dtype, [&](auto zero) {
        using Stored = decltype(zero);
        Stored stored[Count];
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < Count; i++)
            stored[i] = i < count ? *(const Stored *)(from + i * step) : zero;
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < Count; i++)
            values[i] = tensor_cuda_convert<Lane>(stored[i]);
    });
}

template <tensor_dtype Dtypes = TENSOR_ALL_DTYPES, typename Lane, int Count>
static TENSOR_CUDA_INLINE void tensor_cuda_store_some(char *to, int64_t step, int count, tensor_dtype dtype,
                                                      const Lane (&values)[Count]) {
    tensor_cuda_with_stored<Dtypes>(dtype, [&](auto zero) {
        using Stored = decltype(zero);
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < Count; i++)
            if (i < count) *(Stored *)(to + i * step) = tensor_cuda_convert<Stored>(values[i]);
    });
}

template <typename Lane>
static TENSOR_CUDA_INLINE Lane tensor_cuda_load(const char *from, tensor_dtype dtype) {
    Lane value[1];
    tensor_cuda_load_some(value, from, 0, 1, dtype);
    return value[0];
}

template <typename Lane>
static TENSOR_CUDA_INLINE void tensor_cuda_store(char *to, tensor_dtype dtype, Lane value) {
    const Lane values[1] = {value};
    tensor_cuda_store_some(to, 0, 1, dtype, values);
}

/* ==== cuda/kernels/walk.cuh ============================================================================= */
/* The iteration plan on the device: from a thread's position to the place of each operand. */

/* A GPU has no instruction that divides integers. Below 2^31, Granlund and Montgomery's multiplier does. */
struct tensor_cuda_divisor {
    int64_t value;
    uint32_t multiplier, shift;

    TENSOR_CUDA_INLINE uint32_t divide_small(uint32_t number) const {
        return (__umulhi(number, multiplier) + number) >> shift;
    }
    /* Leaves the quotient in `number`, and gives the remainder. */
    TENSOR_CUDA_INLINE int64_t split(int64_t &number) const {
        int64_t quotient = number <= INT32_MAX ? divide_small((uint32_t)number) : divide_large(number, value);
        int64_t remainder = number - quotient * value;
        number = quotient;
        return remainder;
    }
    static __device__ TENSOR_NO_INLINE int64_t divide_large(int64_t number, int64_t by) {
        return (int64_t)((uint64_t)number / (uint64_t)by);
    }
};

static tensor_cuda_divisor tensor_cuda_divisor_of(int64_t value) {
    if (value > INT32_MAX) return {value, 0, 31};
    uint32_t shift = (uint32_t)tensor_cuda_shift_for(value);
    uint64_t excess = ((uint64_t)1 << shift) - (uint64_t)value;
    return {value, excess ? (uint32_t)((excess << 32) / (uint64_t)value + 1) : 1, shift};
}

template <int Operands> struct tensor_cuda_walk {
    int64_t count; /* of positions */
    int axes;
    struct {
        tensor_cuda_divisor size;
        int64_t strides[Operands];
    } along[TENSOR_MAX_DIMS];

    /* Gives each operand's offset in bytes, and returns the position along axis 0. */
    TENSOR_CUDA_INLINE int64_t find(int64_t position, int64_t (&offsets)[Operands]) const {
        int64_t innermost = axes > 1 ? along[0].size.split(position) : position;
        TENSOR_CUDA_UNROLL
        for (int k = 0; k < Operands; k++)
            offsets[k] = innermost * along[0].strides[k];
        TENSOR_CUDA_ROLLED
        for (int axis = 1; axis < axes; axis++) {
            int64_t steps = axis + 1 < axes ? along[axis].size.split(position) : position;
            TENSOR_CUDA_UNROLL
            for (int k = 0; k < Operands; k++)
                offsets[k] += steps * along[axis].strides[k];
        }
        return innermost;
    }
};

/* Walks the plan's axes that are in the set, none of them empty. Operands that the plan lacks stay at 0. */
template <int Operands>
static tensor_cuda_walk<Operands> tensor_cuda_walk_of(const tensor_plan &plan, tensor_axes axes = ~0u) {
    tensor_cuda_walk<Operands> walk = {};
    walk.count = 1;
    for (int axis = 0; axis < plan.axes; axis++) {
        if (!(axes >> axis & 1)) continue;
        auto &along = walk.along[walk.axes++];
        along.size = tensor_cuda_divisor_of(plan.sizes[axis]);
        for (int k = 0; k < Operands && k < plan.operands; k++)
            along.strides[k] = plan.strides[axis][k];
        walk.count *= plan.sizes[axis];
    }
    return walk;
}

/* ---- Strands */

/* A thread takes a strand: up to this many elements, evenly spread along axis 0. They share the search for
 * their place, their loads overlap, and neighbouring threads still touch neighbouring elements. */
#define TENSOR_CUDA_STRAND 4

template <int Operands> struct tensor_cuda_strands {
    char *data[Operands];
    int64_t steps[Operands];         /* bytes from one element of a strand to the next */
    int64_t length;                  /* of axis 0 */
    tensor_cuda_walk<Operands> walk; /* over the first element of each strand */

    /* Gives where this thread's strand starts, and returns its number of elements, which may be 0. */
    TENSOR_CUDA_INLINE int find(char *(&starts)[Operands]) const {
        if (tensor_cuda_thread() >= walk.count) return 0;
        int64_t offsets[Operands];
        int64_t left = length - walk.find(tensor_cuda_thread(), offsets);
        int count = 0;
        TENSOR_CUDA_UNROLL
        for (int k = 0; k < Operands; k++)
            starts[k] = data[k] + offsets[k];
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
            count += i * walk.along[0].size.value < left;
        return count;
    }
};

template <int Operands> static tensor_cuda_strands<Operands> tensor_cuda_strands_of(const tensor_plan &plan) {
    tensor_cuda_strands<Operands> strands = {{}, {}, plan.sizes[0], tensor_cuda_walk_of<Operands>(plan)};
    int64_t apart = tensor_divide_up(plan.sizes[0], TENSOR_CUDA_STRAND);
    /* A warp's accesses stay aligned, where that idles few threads. */
    if (apart > TENSOR_CUDA_BLOCK) apart = tensor_divide_up(apart, TENSOR_CUDA_WARP) * TENSOR_CUDA_WARP;
    strands.walk.along[0].size = tensor_cuda_divisor_of(apart);
    strands.walk.count = plan.count / plan.sizes[0] * apart;
    for (int k = 0; k < Operands && k < plan.operands; k++) {
        strands.data[k] = plan.data[k];
        strands.steps[k] = apart * plan.strides[0][k];
    }
    return strands;
}

/* ---- Wider accesses */

#define TENSOR_CUDA_WIDEST 16

/* The greatest power of 2, up to TENSOR_CUDA_WIDEST, that divides all the numbers that are or-ed together. */
static int tensor_cuda_common_power(uint64_t numbers) {
    numbers |= TENSOR_CUDA_WIDEST;
    return (int)(numbers & (0 - numbers));
}

/* In bytes, of an operand's addresses at the positions where each axis below `first_axis` starts. */
static int tensor_cuda_alignment(const tensor_plan &plan, int operand, int first_axis) {
    uint64_t numbers = (uintptr_t)plan.data[operand];
    for (int axis = first_axis; axis < plan.axes; axis++)
        numbers |= (uint64_t)plan.strides[axis][operand];
    return tensor_cuda_common_power(numbers);
}

/* Makes each position stand for `factor` of them, which divides the size of axis 0. */
static void tensor_cuda_coarsen(tensor_plan &plan, int factor) {
    plan.count /= factor;
    plan.sizes[0] /= factor;
    for (int k = 0; k < plan.operands; k++)
        plan.strides[0][k] *= factor;
}

/* Calls `work` with a zero of a type that has so many bytes, up to TENSOR_CUDA_WIDEST. */
template <typename Work> static bool tensor_cuda_with_word(int bytes, Work work) {
    if (bytes == 1) return work(uint8_t());
    if (bytes == 2) return work(uint16_t());
    if (bytes == 4) return work(uint32_t());
    if (bytes == 8) return work(uint64_t());
    return work(uint4());
}

/* From this length on, wide accesses save more than a second launch costs. */
#define TENSOR_CUDA_LONG_RUN (1 << 20)

/* Runs the plan, or if it is one long run of an awkward length, its body and its tail apart. */
template <typename Run> static bool tensor_cuda_body_and_tail(const tensor_plan &plan, Run run) {
    int64_t tail = plan.count % TENSOR_CUDA_WIDEST;
    if (plan.axes > 1 || plan.count < TENSOR_CUDA_LONG_RUN || tail == 0) return run(plan);
    tensor_plan part = plan;
    part.count = part.sizes[0] = plan.count - tail;
    if (!run(part)) return false;
    for (int k = 0; k < plan.operands; k++)
        part.data[k] += part.count * plan.strides[0][k];
    part.count = part.sizes[0] = tail;
    return run(part);
}

/* ==== cuda/kernels/compact.cuh ========================================================================== */
/* The compact kernel. It counts what each warp's piece of the mask selects, and so knows where each warp
 * writes. */

/* The elements of a piece for each thread, which reads them all at once. */
#define TENSOR_CUDA_MASK_TURNS 16
#define TENSOR_CUDA_MASK_PIECE ((int64_t)TENSOR_CUDA_MASK_TURNS * TENSOR_CUDA_WARP)

struct tensor_cuda_mask {
    const uint8_t *data;
    int64_t length;
    int64_t *starts; /* in the result: of each piece, and of the end. At first, the count of each */
    int64_t pieces;

    static TENSOR_CUDA_INLINE int64_t piece() {
        return tensor_cuda_thread() / TENSOR_CUDA_WARP;
    }
    static TENSOR_CUDA_INLINE int64_t position(int turn) {
        return (piece() * TENSOR_CUDA_MASK_TURNS + turn) * TENSOR_CUDA_WARP +
               tensor_cuda_seat() % TENSOR_CUDA_WARP;
    }
    /* A bit for each turn in which this thread's element is selected. */
    TENSOR_CUDA_INLINE unsigned read() const {
        unsigned turns = 0;
        TENSOR_CUDA_UNROLL
        for (int turn = 0; turn < TENSOR_CUDA_MASK_TURNS; turn++)
            turns |= (unsigned)((position(turn) < length ? data[position(turn)] : 0) != 0) << turn;
        return turns;
    }
};

TENSOR_CUDA_KERNEL tensor_cuda_count_pieces(const tensor_cuda_mask mask) {
    int count = __popc(mask.read());
    for (int distance = 1; distance < TENSOR_CUDA_WARP; distance *= 2)
        count += __shfl_xor_sync(TENSOR_CUDA_WHOLE_WARP, count, distance);
    if (tensor_cuda_seat() % TENSOR_CUDA_WARP == 0 && mask.piece() <= mask.pieces)
        mask.starts[mask.piece()] = count;
}

struct tensor_cuda_packing {
    char *result;
    const char *source; /* or else positions are packed, */
    int bytes, dimensions;
    int64_t columns_apart; /* each as an index along every dimension */
    tensor_cuda_divisor sizes[TENSOR_MAX_DIMS];

    TENSOR_CUDA_INLINE void pack(int64_t place, int64_t position) const {
        if (source) return tensor_cuda_move(result + place * bytes, source + position * bytes, bytes);
        TENSOR_CUDA_ROLLED
        for (int axis = dimensions - 1; axis >= 0; axis--)
            ((int64_t *)result)[axis * columns_apart + place] = sizes[axis].split(position);
    }
};

TENSOR_CUDA_KERNEL tensor_cuda_pack_pieces(const tensor_cuda_mask mask, const tensor_cuda_packing packing) {
    if (mask.piece() >= mask.pieces) return;
    const unsigned turns = mask.read(), earlier_lanes = (1u << tensor_cuda_seat() % TENSOR_CUDA_WARP) - 1;
    int64_t start = mask.starts[mask.piece()];
    TENSOR_CUDA_ROLLED
    for (int turn = 0; turn < TENSOR_CUDA_MASK_TURNS; turn++) {
        bool is_selected = turns >> turn & 1;
        unsigned lanes = __ballot_sync(TENSOR_CUDA_WHOLE_WARP, is_selected);
        if (is_selected) packing.pack(start + __popc(lanes & earlier_lanes), mask.position(turn));
        start += __popc(lanes);
    }
}

static tensor_cuda_packing tensor_cuda_packing_of(const tensor_compact_task &task) {
    const tensor_dims &shape = task.mask->shape;
    if (task.source)
        return {task.result->data, task.source->data, tensor_cuda_bytes(task.source->dtype), 0, 0, {}};
    tensor_cuda_packing packing = {task.result->data,          nullptr, 0, shape.count,
                                   task.result->strides.at[1], {}};
    for (int axis = 0; axis < shape.count; axis++)
        packing.sizes[axis] = tensor_cuda_divisor_of(shape.at[axis]);
    return packing;
}

/* Only counting waits for the device: a result already has the count for its length. */
static bool tensor_cuda_compact(const tensor_compact_task *task) {
    const int64_t length = tensor_dims_product(&task->mask->shape),
                  pieces = tensor_divide_up(length, TENSOR_CUDA_MASK_PIECE);
    *task->count = task->result ? task->result->shape.at[0] : 0;
    if (length == 0 || (task->result && tensor_dims_product(&task->result->shape) == 0)) return true;
    tensor_cuda_scratch starts(tensor_cuda_room(pieces + 1, sizeof(int64_t)));
    const tensor_cuda_mask mask = {(const uint8_t *)task->mask->data, length, starts.as<int64_t>(), pieces};
    if (!starts ||
        !tensor_cuda_run_threads(tensor_cuda_count_pieces, (pieces + 1) * TENSOR_CUDA_WARP, mask) ||
        !tensor_cuda_count_up(mask.starts, (int)pieces + 1))
        return false;
    if (!task->result) return tensor_cuda_read(task->count, mask.starts + pieces, sizeof(int64_t));
    return tensor_cuda_run_threads(tensor_cuda_pack_pieces, pieces * TENSOR_CUDA_WARP, mask,
                                   tensor_cuda_packing_of(*task));
}

/* ==== cpu/formulas/kinds.h ============================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* How a row of core/kernels/map.h leads to its formula, on the CPU and the GPU alike. */

/* A formula's arguments, numbered as operands. */
#define TENSOR_FORMULA_MAX_INPUTS 5
#define TENSOR_EACH_INPUT_1(first, other) first(1)
#define TENSOR_EACH_INPUT_2(first, other) TENSOR_EACH_INPUT_1(first, other), other(2)
#define TENSOR_EACH_INPUT_3(first, other) TENSOR_EACH_INPUT_2(first, other), other(3)
#define TENSOR_EACH_INPUT_4(first, other) TENSOR_EACH_INPUT_3(first, other), other(4)
#define TENSOR_EACH_INPUT_5(first, other) TENSOR_EACH_INPUT_4(first, other), other(5)

typedef enum {
    TENSOR_FLOAT_FORMULA_VECTOR,
    TENSOR_FLOAT_FORMULA_MATHS,
    TENSOR_FLOAT_FORMULA_TEST,
    TENSOR_FLOAT_FORMULA_CHOICE,
    TENSOR_FLOAT_FORMULA_SCALAR,
    TENSOR_FLOAT_FORMULA_NONE
} tensor_float_formula;

/* The type in which an op's formula takes inputs that promote to `dtype`: float32, float64 or int64. */
TENSOR_HELPER tensor_dtype tensor_formula_dtype(tensor_float_formula kind, bool has_integer_formula,
                                                tensor_dtype dtype) {
    /* float32 holds every narrow integer, and compares them many lanes at a time. */
    const tensor_dtype narrow = TENSOR_BOOL | TENSOR_UINT8 | TENSOR_INT8 | TENSOR_INT16;
    bool as_floats = dtype & TENSOR_FLOATS || (kind == TENSOR_FLOAT_FORMULA_TEST && dtype & narrow);
    if (has_integer_formula && !as_floats) return TENSOR_INT64;
    return dtype == TENSOR_FLOAT64 || kind == TENSOR_FLOAT_FORMULA_SCALAR ? TENSOR_FLOAT64 : TENSOR_FLOAT32;
}

#endif

/* ==== core/constants.h ================================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* Mathematical constants. Strict C99 hides M_PI and its kin. */

#define TENSOR_PI 3.14159265358979323846
#define TENSOR_LOG_OF_2 0.69314718055994530942
#define TENSOR_LOG_OF_10 2.30258509299404568402
#define TENSOR_SQRT_HALF 0.70710678118654752440
#define TENSOR_ERF_SLOPE 1.12837916709551257390   /* of erf at 0: 2 / sqrt(pi) */
#define TENSOR_NORMAL_PEAK 0.39894228040143267794 /* the normal density at 0: 1 / sqrt(2 pi) */

/* The tanh form of GELU is x * sigmoid(LINEAR * x + CUBIC * x^3). */
#define TENSOR_GELU_LINEAR (4 * TENSOR_NORMAL_PEAK)
#define TENSOR_GELU_CUBIC (0.044715 * TENSOR_GELU_LINEAR)

#endif

/* ==== cuda/kernels/formulas.cuh ========================================================================= */
/* The CPU's formulas as device functions: its templates, with vectors of one lane. Classes keep the instances
 * apart, where the CPU pastes a suffix to each name. */

#include <cmath>

/* If tensor.h was implemented in this file, these are still the CPU's. */
#undef tensor_lane
#undef tensor_lane_bits
#undef TENSOR_NAME
#undef TENSOR_LIBM
#undef TENSOR_SIGN_BIT
#undef TENSOR_FORMULA_NAME
#undef TENSOR_FORMULA
#undef TENSOR_TEST_FORMULA
#undef TENSOR_SCALAR_FORMULA
#undef TENSOR_INTEGER_FORMULA

#pragma push_macro("TENSOR_INLINE")
#undef TENSOR_INLINE
#define TENSOR_INLINE static __host__ __device__ __forceinline__
#define TENSOR_TARGET_FUSES
#define TENSOR_NAME(name) name
#define TENSOR_LIBM(name) std::name
#define TENSOR_SIGN_BIT ((tensor_lane_bits)1 << (8 * sizeof(tensor_lane) - 1))
#define TENSOR_FORMULA_NAME(name) tensor_formula_##name
#define TENSOR_FORMULA(name) TENSOR_INLINE tensor_vector TENSOR_FORMULA_NAME(name)
#define TENSOR_TEST_FORMULA(name) TENSOR_INLINE tensor_vector_mask TENSOR_FORMULA_NAME(name)
#define TENSOR_SCALAR_FORMULA(name) TENSOR_INLINE double tensor_double_##name
#define TENSOR_INTEGER_FORMULA(name) TENSOR_INLINE int64_t tensor_integer_##name

template <typename tensor_lane> struct tensor_cuda_formulas {
    using tensor_lane_bits = std::conditional_t<sizeof(tensor_lane) == 4, uint32_t, uint64_t>;

/* ==== cpu/vector/generic.inc ============================================================================ */
/* The primitives in portable C and on the GPU, where a vector is one element. */
typedef tensor_lane tensor_vector;
typedef tensor_lane_bits tensor_vector_bits;
typedef bool tensor_vector_mask;

TENSOR_INLINE tensor_vector tensor_v_splat(tensor_lane value) {
    return value;
}

TENSOR_INLINE tensor_vector tensor_v_load(const tensor_lane *from) {
    return *from;
}

TENSOR_INLINE void tensor_v_store(tensor_lane *to, tensor_vector x) {
    *to = x;
}

TENSOR_INLINE tensor_vector_mask tensor_v_first(int64_t count) {
    return count > 0;
}

TENSOR_INLINE tensor_vector tensor_v_load_part(const tensor_lane *from, int64_t count) {
    return count > 0 ? *from : 0;
}

TENSOR_INLINE void tensor_v_store_part(tensor_lane *to, tensor_vector x, int64_t count) {
    if (count > 0) *to = x;
}

TENSOR_INLINE tensor_vector tensor_v_fma(tensor_vector a, tensor_vector b, tensor_vector c) {
#if defined(FP_FAST_FMA) || defined(TENSOR_TARGET_FUSES)
    return TENSOR_LIBM(fma)(a, b, c);
#else
    return a * b + c;
#endif
}

TENSOR_INLINE tensor_vector tensor_v_min(tensor_vector a, tensor_vector b) {
    return a < b ? a : b;
}

TENSOR_INLINE tensor_vector tensor_v_max(tensor_vector a, tensor_vector b) {
    return a > b ? a : b;
}

TENSOR_INLINE tensor_vector tensor_v_sqrt(tensor_vector x) {
    return TENSOR_LIBM(sqrt)(x);
}

TENSOR_INLINE tensor_vector tensor_v_floor(tensor_vector x) {
    return TENSOR_LIBM(floor)(x);
}

TENSOR_INLINE tensor_vector tensor_v_ceil(tensor_vector x) {
    return TENSOR_LIBM(ceil)(x);
}

TENSOR_INLINE tensor_vector tensor_v_trunc(tensor_vector x) {
    return TENSOR_LIBM(trunc)(x);
}

TENSOR_INLINE tensor_vector tensor_v_round(tensor_vector x) {
    return TENSOR_LIBM(rint)(x);
}

TENSOR_INLINE tensor_vector_mask tensor_v_eq(tensor_vector a, tensor_vector b) {
    return a == b;
}

TENSOR_INLINE tensor_vector_mask tensor_v_ne(tensor_vector a, tensor_vector b) {
    return a != b;
}

TENSOR_INLINE tensor_vector_mask tensor_v_lt(tensor_vector a, tensor_vector b) {
    return a < b;
}

TENSOR_INLINE tensor_vector_mask tensor_v_le(tensor_vector a, tensor_vector b) {
    return a <= b;
}

TENSOR_INLINE tensor_vector_mask tensor_v_and(tensor_vector_mask a, tensor_vector_mask b) {
    return a && b;
}

TENSOR_INLINE tensor_vector_mask tensor_v_or(tensor_vector_mask a, tensor_vector_mask b) {
    return a || b;
}

TENSOR_INLINE tensor_vector_mask tensor_v_xor(tensor_vector_mask a, tensor_vector_mask b) {
    return a != b;
}

TENSOR_INLINE tensor_vector_mask tensor_v_not(tensor_vector_mask mask) {
    return !mask;
}

TENSOR_INLINE tensor_vector tensor_v_select(tensor_vector_mask mask, tensor_vector a, tensor_vector b) {
    return mask ? a : b;
}

TENSOR_INLINE unsigned tensor_v_mask_bits(tensor_vector_mask mask) {
    return mask;
}

TENSOR_INLINE tensor_vector_mask tensor_v_load_bools(const uint8_t *from) {
    return *from != 0;
}

TENSOR_INLINE void tensor_v_store_bools(uint8_t *to, tensor_vector_mask mask) {
    *to = mask;
}

TENSOR_INLINE tensor_lane tensor_v_sum(tensor_vector x) {
    return x;
}

TENSOR_INLINE tensor_lane tensor_v_greatest_number(tensor_vector x) {
    return x;
}

/* ==== cpu/vector/lanewise.inc =========================================================================== */
/* Primitives that follow from a target's own, and treat each lane alone. The GPU has them too. */

TENSOR_INLINE tensor_vector_bits tensor_v_to_bits(tensor_vector x) {
    tensor_vector_bits bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

TENSOR_INLINE tensor_vector tensor_v_from_bits(tensor_vector_bits bits) {
    tensor_vector x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

TENSOR_INLINE tensor_vector tensor_v_abs(tensor_vector x) {
    return tensor_v_from_bits(tensor_v_to_bits(x) & ~TENSOR_SIGN_BIT);
}

TENSOR_INLINE tensor_vector tensor_v_copysign(tensor_vector magnitude, tensor_vector sign) {
    return tensor_v_from_bits((tensor_v_to_bits(magnitude) & ~TENSOR_SIGN_BIT) |
                              (tensor_v_to_bits(sign) & TENSOR_SIGN_BIT));
}

TENSOR_INLINE tensor_vector_mask tensor_v_gt(tensor_vector a, tensor_vector b) {
    return tensor_v_lt(b, a);
}

TENSOR_INLINE tensor_vector_mask tensor_v_ge(tensor_vector a, tensor_vector b) {
    return tensor_v_le(b, a);
}

TENSOR_INLINE tensor_vector_mask tensor_v_isnan(tensor_vector x) {
    return tensor_v_ne(x, x);
}

TENSOR_INLINE tensor_vector tensor_v_minimum(tensor_vector a, tensor_vector b) {
    return tensor_v_select(tensor_v_isnan(a), a, tensor_v_min(a, b));
}

TENSOR_INLINE tensor_vector tensor_v_maximum(tensor_vector a, tensor_vector b) {
    return tensor_v_select(tensor_v_isnan(a), a, tensor_v_max(a, b));
}

/* ==== cpu/vector/libm.inc =============================================================================== */
/* Portable C takes these from libm. */

TENSOR_INLINE tensor_vector tensor_v_exp(tensor_vector x) {
    return TENSOR_LIBM(exp)(x);
}

TENSOR_INLINE tensor_vector tensor_v_exp2(tensor_vector x) {
    return TENSOR_LIBM(exp2)(x);
}

TENSOR_INLINE tensor_vector tensor_v_expm1(tensor_vector x) {
    return TENSOR_LIBM(expm1)(x);
}

TENSOR_INLINE tensor_vector tensor_v_log(tensor_vector x) {
    return TENSOR_LIBM(log)(x);
}

TENSOR_INLINE tensor_vector tensor_v_log2(tensor_vector x) {
    return TENSOR_LIBM(log2)(x);
}

TENSOR_INLINE tensor_vector tensor_v_log10(tensor_vector x) {
    return (tensor_lane)log10((double)x); /* log10f strays past 2 ulp */
}

TENSOR_INLINE tensor_vector tensor_v_log1p(tensor_vector x) {
    return TENSOR_LIBM(log1p)(x);
}

TENSOR_INLINE tensor_vector tensor_v_sin(tensor_vector x) {
    return TENSOR_LIBM(sin)(x);
}

TENSOR_INLINE tensor_vector tensor_v_cos(tensor_vector x) {
    return TENSOR_LIBM(cos)(x);
}

TENSOR_INLINE tensor_vector tensor_v_tan(tensor_vector x) {
    return TENSOR_LIBM(tan)(x);
}

TENSOR_INLINE tensor_vector tensor_v_erf(tensor_vector x) {
    return TENSOR_LIBM(erf)(x);
}

TENSOR_INLINE tensor_vector tensor_v_exp_for_softmax(tensor_vector x) {
    return tensor_v_exp(x);
}

TENSOR_INLINE tensor_vector tensor_v_exp_of_negative(tensor_vector x) {
    return tensor_v_exp(x);
}

/* ==== cpu/vector/normal.inc ============================================================================= */
/* The normal distribution by way of erf, for the GPU too. */

TENSOR_INLINE tensor_vector tensor_v_normal_cdf(tensor_vector x) {
    tensor_vector half = tensor_v_splat(0.5f);
    return tensor_v_fma(tensor_v_erf(x * tensor_v_splat((tensor_lane)TENSOR_SQRT_HALF)), half, half);
}

/* ==== cpu/vector/sigmoid.inc ============================================================================ */
/* The logistic function, for every instruction set and the GPU. */

/* With e = exp(-|x|), it is 1 - e / (1 + e) on the right and e times that on the left. Unlike 1 / (1 +
 * exp(-x)), this keeps the rounding of the quotient out of the leading term. */
TENSOR_INLINE tensor_vector tensor_v_sigmoid(tensor_vector x) {
    tensor_vector one = tensor_v_splat(1),
                  e = tensor_v_exp_of_negative(tensor_v_from_bits(tensor_v_to_bits(x) | TENSOR_SIGN_BIT));
    tensor_vector leading = tensor_v_select(tensor_v_lt(x, tensor_v_splat(0)), e, one);
    return tensor_v_fma(-leading, e / (one + e), leading);
}

    TENSOR_INLINE tensor_vector tensor_v_tanh(tensor_vector x) {
        return std::tanh(x);
    }
    TENSOR_INLINE tensor_vector tensor_v_erfc(tensor_vector x) {
        return std::erfc(x);
    }
    TENSOR_INLINE tensor_vector tensor_v_pow(tensor_vector a, tensor_vector b) {
        return std::pow(a, b);
    }

/* ==== cpu/formulas/activations.inc ====================================================================== */
/* Formulas on vectors: activations and their gradients. Each belongs to a row of core/kernels/map.h. */

TENSOR_FORMULA(relu)(tensor_vector x) {
    return tensor_v_max(tensor_v_splat(0), x);
}

TENSOR_FORMULA(leaky_relu)(tensor_vector x, tensor_vector slope) {
    return tensor_v_select(tensor_v_gt(x, tensor_v_splat(0)), x, x * slope);
}

TENSOR_FORMULA(threshold)(tensor_vector x, tensor_vector threshold, tensor_vector value) {
    return tensor_v_select(tensor_v_le(x, threshold), value, x);
}

/* Serves selu and celu too. */
TENSOR_FORMULA(elu)(tensor_vector x, tensor_vector slope, tensor_vector depth, tensor_vector rate) {
    return tensor_v_select(tensor_v_gt(x, tensor_v_splat(0)), x * slope, tensor_v_expm1(x * rate) * depth);
}

TENSOR_FORMULA(gelu)(tensor_vector x) {
    return x * tensor_v_normal_cdf(x);
}

/* (1 + tanh(u)) / 2 is sigmoid(2u), which costs less and does not cancel. */
TENSOR_FORMULA(gelu_tanh_gate)(tensor_vector x) {
    tensor_vector cubic = tensor_v_splat((tensor_lane)TENSOR_GELU_CUBIC);
    return tensor_v_sigmoid(x * tensor_v_fma(x * x, cubic, tensor_v_splat((tensor_lane)TENSOR_GELU_LINEAR)));
}

TENSOR_FORMULA(gelu_tanh)(tensor_vector x) {
    return x * TENSOR_FORMULA_NAME(gelu_tanh_gate)(x);
}

TENSOR_FORMULA(silu)(tensor_vector x) {
    return x * tensor_v_sigmoid(x);
}

TENSOR_FORMULA(glu)(tensor_vector x, tensor_vector gate) {
    return x * tensor_v_sigmoid(gate);
}

/* tanh(log(1 + e)) is n / (n + 2) for n = e (e + 2). From x = 20 on that is 1 even in float64. */
TENSOR_FORMULA(mish)(tensor_vector x) {
    tensor_vector e = tensor_v_exp(tensor_v_min(x, tensor_v_splat(20)));
    tensor_vector n = e * (e + tensor_v_splat(2));
    return x * (n / (n + tensor_v_splat(2)));
}

TENSOR_FORMULA(softplus)(tensor_vector x, tensor_vector beta, tensor_vector threshold) {
    return tensor_v_select(tensor_v_gt(x * beta, threshold), x,
                           tensor_v_log1p(tensor_v_exp(x * beta)) / beta);
}

TENSOR_FORMULA(logsigmoid)(tensor_vector x) {
    return tensor_v_min(tensor_v_splat(0), x) - tensor_v_log1p(tensor_v_exp(-tensor_v_abs(x)));
}

TENSOR_FORMULA(hardsigmoid)(tensor_vector x) {
    tensor_vector six = tensor_v_splat(6);
    return tensor_v_min(six, tensor_v_max(tensor_v_splat(0), x + tensor_v_splat(3))) / six;
}

TENSOR_FORMULA(hardswish)(tensor_vector x) {
    return x * TENSOR_FORMULA_NAME(hardsigmoid)(x);
}

/* hardshrink pulls by 0, and softshrink by lambd. */
TENSOR_FORMULA(shrink)(tensor_vector x, tensor_vector lambd, tensor_vector pull) {
    return tensor_v_select(tensor_v_le(tensor_v_abs(x), lambd), tensor_v_splat(0),
                           x - tensor_v_copysign(pull, x));
}

/* A bound of NaN is no bound. */
TENSOR_FORMULA(pass_between)(tensor_vector grad, tensor_vector x, tensor_vector low, tensor_vector high) {
    return tensor_v_select(tensor_v_or(tensor_v_le(x, low), tensor_v_ge(x, high)), tensor_v_splat(0), grad);
}

TENSOR_FORMULA(sigmoid_gradient)(tensor_vector grad, tensor_vector result) {
    return grad * (tensor_v_splat(1) - result) * result;
}

TENSOR_FORMULA(tanh_gradient)(tensor_vector grad, tensor_vector result) {
    return grad * tensor_v_fma(-result, result, tensor_v_splat(1));
}

TENSOR_FORMULA(gelu_gradient)(tensor_vector grad, tensor_vector x) {
    tensor_vector density =
        tensor_v_exp(x * x * tensor_v_splat(-0.5f)) * tensor_v_splat((tensor_lane)TENSOR_NORMAL_PEAK);
    return grad * tensor_v_fma(x, density, tensor_v_normal_cdf(x));
}

TENSOR_FORMULA(gelu_tanh_gradient)(tensor_vector grad, tensor_vector x) {
    tensor_vector gate = TENSOR_FORMULA_NAME(gelu_tanh_gate)(x);
    tensor_vector rate = tensor_v_fma(x * x, tensor_v_splat((tensor_lane)(3 * TENSOR_GELU_CUBIC)),
                                      tensor_v_splat((tensor_lane)TENSOR_GELU_LINEAR));
    return grad * tensor_v_fma(x * gate * (tensor_v_splat(1) - gate), rate, gate);
}

TENSOR_FORMULA(silu_gradient)(tensor_vector grad, tensor_vector x) {
    tensor_vector gate = tensor_v_sigmoid(x);
    return grad * gate * tensor_v_fma(x, tensor_v_splat(1) - gate, tensor_v_splat(1));
}

/* ==== cpu/formulas/arithmetic.inc ======================================================================= */
/* Formulas on vectors: arithmetic, comparison and rounding. Each belongs to a row of core/kernels/map.h. */

TENSOR_FORMULA(identity)(tensor_vector x) {
    return x;
}

TENSOR_FORMULA(add)(tensor_vector a, tensor_vector b) {
    return a + b;
}

TENSOR_FORMULA(add_scaled)(tensor_vector a, tensor_vector b, tensor_vector alpha) {
    return tensor_v_fma(b, alpha, a);
}

TENSOR_FORMULA(sub)(tensor_vector a, tensor_vector b) {
    return a - b;
}

TENSOR_FORMULA(mul)(tensor_vector a, tensor_vector b) {
    return a * b;
}

TENSOR_FORMULA(div)(tensor_vector a, tensor_vector b) {
    return a / b;
}

TENSOR_FORMULA(trunc_divide)(tensor_vector a, tensor_vector b) {
    return tensor_v_trunc(a / b);
}

TENSOR_FORMULA(square)(tensor_vector x) {
    return x * x;
}

TENSOR_FORMULA(cube)(tensor_vector x) {
    return x * x * x;
}

TENSOR_FORMULA(reciprocal)(tensor_vector x) {
    return tensor_v_splat(1) / x;
}

TENSOR_FORMULA(neg)(tensor_vector x) {
    return -x;
}

TENSOR_FORMULA(abs)(tensor_vector x) {
    return tensor_v_abs(x);
}

TENSOR_FORMULA(sign)(tensor_vector x) {
    tensor_vector zero = tensor_v_splat(0);
    return tensor_v_select(tensor_v_gt(tensor_v_abs(x), zero), tensor_v_copysign(tensor_v_splat(1), x), zero);
}

TENSOR_FORMULA(maximum)(tensor_vector a, tensor_vector b) {
    return tensor_v_maximum(a, b);
}

TENSOR_FORMULA(minimum)(tensor_vector a, tensor_vector b) {
    return tensor_v_minimum(a, b);
}

TENSOR_FORMULA(fmax)(tensor_vector a, tensor_vector b) {
    return tensor_v_select(tensor_v_isnan(a), b, tensor_v_max(b, a));
}

TENSOR_FORMULA(fmin)(tensor_vector a, tensor_vector b) {
    return tensor_v_select(tensor_v_isnan(a), b, tensor_v_min(b, a));
}

TENSOR_FORMULA(clamp)(tensor_vector x, tensor_vector low, tensor_vector high) {
    return tensor_v_minimum(high, tensor_v_maximum(low, x));
}

/* Measured from the nearer end, so that weights of 0 and 1 give the ends exactly. */
TENSOR_FORMULA(lerp)(tensor_vector start, tensor_vector end, tensor_vector weight) {
    tensor_vector_mask near_start = tensor_v_lt(tensor_v_abs(weight), tensor_v_splat(0.5f));
    return tensor_v_fma(tensor_v_select(near_start, weight, weight - tensor_v_splat(1)), end - start,
                        tensor_v_select(near_start, start, end));
}

TENSOR_FORMULA(addcmul)(tensor_vector x, tensor_vector a, tensor_vector b, tensor_vector value) {
    return tensor_v_fma(value * a, b, x);
}

TENSOR_FORMULA(addcdiv)(tensor_vector x, tensor_vector a, tensor_vector b, tensor_vector value) {
    return x + value * a / b;
}

TENSOR_TEST_FORMULA(eq)(tensor_vector a, tensor_vector b) {
    return tensor_v_eq(a, b);
}

TENSOR_TEST_FORMULA(ne)(tensor_vector a, tensor_vector b) {
    return tensor_v_ne(a, b);
}

TENSOR_TEST_FORMULA(lt)(tensor_vector a, tensor_vector b) {
    return tensor_v_lt(a, b);
}

TENSOR_TEST_FORMULA(le)(tensor_vector a, tensor_vector b) {
    return tensor_v_le(a, b);
}

TENSOR_TEST_FORMULA(gt)(tensor_vector a, tensor_vector b) {
    return tensor_v_gt(a, b);
}

TENSOR_TEST_FORMULA(ge)(tensor_vector a, tensor_vector b) {
    return tensor_v_ge(a, b);
}

TENSOR_TEST_FORMULA(isnan)(tensor_vector x) {
    return tensor_v_isnan(x);
}

TENSOR_TEST_FORMULA(isinf)(tensor_vector x) {
    return tensor_v_eq(tensor_v_abs(x), tensor_v_splat(INFINITY));
}

TENSOR_TEST_FORMULA(isfinite)(tensor_vector x) {
    return tensor_v_lt(tensor_v_abs(x), tensor_v_splat(INFINITY));
}

TENSOR_TEST_FORMULA(signbit)(tensor_vector x) {
    return tensor_v_lt(tensor_v_copysign(tensor_v_splat(1), x), tensor_v_splat(0));
}

/* `equal_nan` is NaN for yes. */
TENSOR_TEST_FORMULA(isclose)
(tensor_vector a, tensor_vector b, tensor_vector rtol, tensor_vector atol, tensor_vector equal_nan) {
    tensor_vector error = tensor_v_abs(a - b);
    tensor_vector_mask within = tensor_v_and(tensor_v_lt(error, tensor_v_splat(INFINITY)),
                                             tensor_v_le(error, atol + tensor_v_abs(rtol * b)));
    tensor_vector_mask both_nan = tensor_v_and(tensor_v_isnan(a), tensor_v_isnan(b));
    return tensor_v_or(tensor_v_or(tensor_v_eq(a, b), within),
                       tensor_v_and(both_nan, tensor_v_isnan(equal_nan)));
}

TENSOR_TEST_FORMULA(logical_and)(tensor_vector a, tensor_vector b) {
    return tensor_v_and(tensor_v_ne(a, tensor_v_splat(0)), tensor_v_ne(b, tensor_v_splat(0)));
}

TENSOR_TEST_FORMULA(logical_or)(tensor_vector a, tensor_vector b) {
    return tensor_v_or(tensor_v_ne(a, tensor_v_splat(0)), tensor_v_ne(b, tensor_v_splat(0)));
}

TENSOR_TEST_FORMULA(logical_xor)(tensor_vector a, tensor_vector b) {
    return tensor_v_xor(tensor_v_ne(a, tensor_v_splat(0)), tensor_v_ne(b, tensor_v_splat(0)));
}

TENSOR_FORMULA(where)(tensor_vector_mask condition, tensor_vector a, tensor_vector b) {
    return tensor_v_select(condition, a, b);
}

TENSOR_FORMULA(floor)(tensor_vector x) {
    return tensor_v_floor(x);
}

TENSOR_FORMULA(ceil)(tensor_vector x) {
    return tensor_v_ceil(x);
}

TENSOR_FORMULA(trunc)(tensor_vector x) {
    return tensor_v_trunc(x);
}

TENSOR_FORMULA(round)(tensor_vector x) {
    return tensor_v_round(x);
}

/* One of the two is 1. The other is a power of ten, which is exact where its reciprocal would not be. */
TENSOR_FORMULA(round_scaled)(tensor_vector x, tensor_vector multiplier, tensor_vector divisor) {
    return tensor_v_round(x * multiplier / divisor) * divisor / multiplier;
}

TENSOR_FORMULA(frac)(tensor_vector x) {
    return x - tensor_v_trunc(x);
}

TENSOR_FORMULA(copysign)(tensor_vector a, tensor_vector b) {
    return tensor_v_copysign(a, b);
}

TENSOR_FORMULA(nan_to_num)
(tensor_vector x, tensor_vector for_nan, tensor_vector for_posinf, tensor_vector for_neginf) {
    tensor_vector result = tensor_v_select(tensor_v_isnan(x), for_nan, x);
    result = tensor_v_select(tensor_v_eq(x, tensor_v_splat(INFINITY)), for_posinf, result);
    return tensor_v_select(tensor_v_eq(x, tensor_v_splat(-INFINITY)), for_neginf, result);
}

/* ==== cpu/formulas/maths.inc ============================================================================ */
/* Formulas on vectors: mathematical functions. Each belongs to a row of core/kernels/map.h. */

TENSOR_FORMULA(pow)(tensor_vector a, tensor_vector b) {
    return tensor_v_pow(a, b);
}

TENSOR_FORMULA(rsqrt)(tensor_vector x) {
    return tensor_v_splat(1) / tensor_v_sqrt(x);
}

TENSOR_FORMULA(sqrt)(tensor_vector x) {
    return tensor_v_sqrt(x);
}

TENSOR_FORMULA(exp)(tensor_vector x) {
    return tensor_v_exp(x);
}

TENSOR_FORMULA(exp2)(tensor_vector x) {
    return tensor_v_exp2(x);
}

TENSOR_FORMULA(expm1)(tensor_vector x) {
    return tensor_v_expm1(x);
}

TENSOR_FORMULA(log)(tensor_vector x) {
    return tensor_v_log(x);
}

TENSOR_FORMULA(log2)(tensor_vector x) {
    return tensor_v_log2(x);
}

TENSOR_FORMULA(log10)(tensor_vector x) {
    return tensor_v_log10(x);
}

TENSOR_FORMULA(log1p)(tensor_vector x) {
    return tensor_v_log1p(x);
}

TENSOR_FORMULA(sin)(tensor_vector x) {
    return tensor_v_sin(x);
}

TENSOR_FORMULA(cos)(tensor_vector x) {
    return tensor_v_cos(x);
}

TENSOR_FORMULA(tan)(tensor_vector x) {
    return tensor_v_tan(x);
}

TENSOR_FORMULA(tanh)(tensor_vector x) {
    return tensor_v_tanh(x);
}

TENSOR_FORMULA(sigmoid)(tensor_vector x) {
    return tensor_v_sigmoid(x);
}

TENSOR_FORMULA(erf)(tensor_vector x) {
    return tensor_v_erf(x);
}

TENSOR_FORMULA(erfc)(tensor_vector x) {
    return tensor_v_erfc(x);
}

TENSOR_FORMULA(logit)(tensor_vector x, tensor_vector low, tensor_vector high) {
    x = tensor_v_select(tensor_v_lt(x, low), low, tensor_v_min(high, x));
    return tensor_v_log(x / (tensor_v_splat(1) - x));
}

TENSOR_FORMULA(xlogy)(tensor_vector x, tensor_vector y) {
    tensor_vector zero = tensor_v_splat(0);
    return tensor_v_select(tensor_v_and(tensor_v_eq(x, zero), tensor_v_eq(y, y)), zero, x * tensor_v_log(y));
}

TENSOR_FORMULA(logaddexp)(tensor_vector a, tensor_vector b) {
    /* Equal infinities have no difference to speak of, rather than NaN. */
    tensor_vector gap = tensor_v_select(tensor_v_eq(a, b), tensor_v_splat(0), tensor_v_abs(a - b));
    return tensor_v_max(a, b) + tensor_v_log1p(tensor_v_exp(-gap));
}

/* ==== cpu/fused/lstm_formula.inc ======================================================================== */
/* The LSTM's cell on vectors. It neither loads nor stores, so it serves any number of lanes. */

/* Activated, or the gradients of their sums. */
typedef struct {
    tensor_vector input, forget, candidate, output;
} TENSOR_NAME(tensor_lstm_gates);

TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_lstm_next_cell)(tensor_vector before, tensor_vector input,
                                                               tensor_vector forget,
                                                               tensor_vector candidate) {
    return forget * before + input * candidate;
}

/* `squashed` is tanh of the new cell. Replaces the gates by their gradients, and gives that of `before`. */
TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_lstm_gradients)(TENSOR_NAME(tensor_lstm_gates) * gates,
                                                               tensor_vector before, tensor_vector squashed,
                                                               tensor_vector grad_output,
                                                               tensor_vector grad_cell) {
    const tensor_vector one = tensor_v_splat(1);
    const TENSOR_NAME(tensor_lstm_gates) gate = *gates;
    tensor_vector of_cell = grad_cell + grad_output * gate.output * (one - squashed * squashed);
    gates->input = of_cell * gate.candidate * gate.input * (one - gate.input);
    gates->forget = of_cell * before * gate.forget * (one - gate.forget);
    gates->candidate = of_cell * gate.input * (one - gate.candidate * gate.candidate);
    gates->output = grad_output * squashed * gate.output * (one - gate.output);
    return of_cell * gate.forget;
}

/* ==== cpu/fused/update_formula.inc ====================================================================== */
/* An optimizer's step on vectors. It neither loads nor stores, so it serves any number of lanes. */

/* What is the same for every element of one parameter. */
typedef struct {
    tensor_update_rule rule;
    bool keeps[TENSOR_MOMENT_COUNT];
    bool decays, nesterov;
    tensor_vector sign, shrink, weight_decay;
    tensor_vector mean_intake, beta2, square_intake, inverse_scale, eps;
    tensor_vector momentum, intake, descent;
} TENSOR_NAME(tensor_update_constants);

TENSOR_INLINE void TENSOR_NAME(tensor_update_prepare)(TENSOR_NAME(tensor_update_constants) * constants,
                                                      const tensor_update_task *task,
                                                      const tensor_update_item *item) {
    constants->rule = task->rule;
    for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
        constants->keeps[moment] = task->operand_of[moment] != 0;
    constants->decays = task->weight_decay != 0;
    constants->nesterov = task->nesterov;
    constants->sign = tensor_v_splat((tensor_lane)(task->maximize ? -1 : 1));
    constants->shrink = tensor_v_splat((tensor_lane)task->shrink);
    constants->weight_decay = tensor_v_splat((tensor_lane)task->weight_decay);
    constants->mean_intake = tensor_v_splat((tensor_lane)(1 - task->beta1));
    constants->beta2 = tensor_v_splat((tensor_lane)task->beta2);
    constants->square_intake = tensor_v_splat((tensor_lane)(1 - task->beta2));
    constants->inverse_scale = tensor_v_splat((tensor_lane)item->inverse_scale);
    constants->eps = tensor_v_splat((tensor_lane)task->eps);
    constants->momentum = tensor_v_splat((tensor_lane)task->momentum);
    constants->intake = tensor_v_splat((tensor_lane)item->intake);
    constants->descent = tensor_v_splat((tensor_lane)-item->step_size);
}

/* Gives the parameter's new value, and advances `moments`, which is indexed by tensor_moment. Those that are
 * not kept come in as 0, and go out as anything. */
TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_update_formula)(const TENSOR_NAME(tensor_update_constants) * k,
                                                               tensor_vector parameter, tensor_vector grad,
                                                               tensor_vector *moments) {
    tensor_vector direction = grad * k->sign;
    parameter = parameter * k->shrink;
    if (k->decays) direction = tensor_v_fma(k->weight_decay, parameter, direction);

    if (k->rule != TENSOR_UPDATE_SGD) {
        tensor_vector mean = moments[TENSOR_MOMENT_MEAN], square = k->beta2 * moments[TENSOR_MOMENT_SQUARE];
        mean = moments[TENSOR_MOMENT_MEAN] = tensor_v_fma(k->mean_intake, direction - mean, mean);
        square = moments[TENSOR_MOMENT_SQUARE] =
            tensor_v_fma(k->square_intake * direction, direction, square);
        if (k->keeps[TENSOR_MOMENT_PEAK])
            square = moments[TENSOR_MOMENT_PEAK] = tensor_v_maximum(moments[TENSOR_MOMENT_PEAK], square);
        if (k->rule == TENSOR_UPDATE_ADAM)
            direction = mean;
        else if (k->keeps[TENSOR_MOMENT_MEAN])
            square = tensor_v_fma(-mean, mean, square);
        direction = direction / tensor_v_fma(tensor_v_sqrt(square), k->inverse_scale, k->eps);
    }
    if (k->keeps[TENSOR_MOMENT_VELOCITY]) {
        tensor_vector velocity =
            tensor_v_fma(k->intake, direction, k->momentum * moments[TENSOR_MOMENT_VELOCITY]);
        moments[TENSOR_MOMENT_VELOCITY] = velocity;
        direction = k->nesterov ? tensor_v_fma(k->momentum, velocity, direction) : velocity;
    }
    return tensor_v_fma(k->descent, direction, parameter);
}

};

struct tensor_cuda_scalar_formulas {

/* ==== cpu/formulas/integer.inc ========================================================================== */
/* Formulas on one int64. Each belongs to a row of core/kernels/map.h. Arithmetic goes through uint64_t, so it
 * wraps, and narrowing the result wraps as the narrow type would have. Every input has a defined result. */

TENSOR_INTEGER_FORMULA(identity)(int64_t x) {
    return x;
}

TENSOR_INTEGER_FORMULA(add)(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

TENSOR_INTEGER_FORMULA(sub)(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

TENSOR_INTEGER_FORMULA(mul)(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

TENSOR_INTEGER_FORMULA(add_scaled)(int64_t a, int64_t b, int64_t alpha) {
    return tensor_integer_add(a, tensor_integer_mul(b, alpha));
}

TENSOR_INTEGER_FORMULA(addcmul)(int64_t x, int64_t a, int64_t b, int64_t value) {
    return tensor_integer_add_scaled(x, tensor_integer_mul(a, b), value);
}

TENSOR_INTEGER_FORMULA(square)(int64_t x) {
    return tensor_integer_mul(x, x);
}

TENSOR_INTEGER_FORMULA(neg)(int64_t x) {
    return tensor_integer_sub(0, x);
}

TENSOR_INTEGER_FORMULA(abs)(int64_t x) {
    return x < 0 ? tensor_integer_neg(x) : x;
}

TENSOR_INTEGER_FORMULA(sign)(int64_t x) {
    return (x > 0) - (x < 0);
}

/* Dividing by -1 traps for the lowest value, and so would the zeros that pad a short run. */
TENSOR_INTEGER_FORMULA(trunc_divide)(int64_t a, int64_t b) {
    return b == 0 || b == -1 ? tensor_integer_mul(a, b) : a / b;
}

TENSOR_INTEGER_FORMULA(fmod)(int64_t a, int64_t b) {
    return b == 0 || b == -1 ? 0 : a % b;
}

TENSOR_INTEGER_FORMULA(floor_divide)(int64_t a, int64_t b) {
    return tensor_integer_trunc_divide(a, b) - (tensor_integer_fmod(a, b) != 0 && (a < 0) != (b < 0));
}

TENSOR_INTEGER_FORMULA(remainder)(int64_t a, int64_t b) {
    int64_t rest = tensor_integer_fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

TENSOR_INTEGER_FORMULA(gcd)(int64_t a, int64_t b) {
    while (b != 0) {
        int64_t rest = tensor_integer_fmod(a, b);
        a = b;
        b = rest;
    }
    return tensor_integer_abs(a);
}

TENSOR_INTEGER_FORMULA(lcm)(int64_t a, int64_t b) {
    return tensor_integer_abs(
        tensor_integer_mul(tensor_integer_trunc_divide(a, tensor_integer_gcd(a, b)), b));
}

/* A negative power truncates to 0, except that of 1 and -1. */
TENSOR_INTEGER_FORMULA(pow)(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    int64_t result = 1;
    for (uint64_t bits = (uint64_t)exponent; bits != 0; bits >>= 1) {
        if (bits & 1) result = tensor_integer_mul(result, base);
        base = tensor_integer_square(base);
    }
    return result;
}

TENSOR_INTEGER_FORMULA(maximum)(int64_t a, int64_t b) {
    return tensor_greater(a, b);
}

TENSOR_INTEGER_FORMULA(minimum)(int64_t a, int64_t b) {
    return tensor_lesser(a, b);
}

TENSOR_INTEGER_FORMULA(fmax)(int64_t a, int64_t b) {
    return tensor_greater(a, b);
}

TENSOR_INTEGER_FORMULA(fmin)(int64_t a, int64_t b) {
    return tensor_lesser(a, b);
}

TENSOR_INTEGER_FORMULA(clamp)(int64_t x, int64_t low, int64_t high) {
    return tensor_lesser(tensor_greater(x, low), high);
}

TENSOR_INTEGER_FORMULA(eq)(int64_t a, int64_t b) {
    return a == b;
}

TENSOR_INTEGER_FORMULA(ne)(int64_t a, int64_t b) {
    return a != b;
}

TENSOR_INTEGER_FORMULA(lt)(int64_t a, int64_t b) {
    return a < b;
}

TENSOR_INTEGER_FORMULA(le)(int64_t a, int64_t b) {
    return a <= b;
}

TENSOR_INTEGER_FORMULA(gt)(int64_t a, int64_t b) {
    return a > b;
}

TENSOR_INTEGER_FORMULA(ge)(int64_t a, int64_t b) {
    return a >= b;
}

TENSOR_INTEGER_FORMULA(where)(int64_t condition, int64_t a, int64_t b) {
    return condition ? a : b;
}

TENSOR_INTEGER_FORMULA(bitwise_and)(int64_t a, int64_t b) {
    return a & b;
}

TENSOR_INTEGER_FORMULA(bitwise_or)(int64_t a, int64_t b) {
    return a | b;
}

TENSOR_INTEGER_FORMULA(bitwise_xor)(int64_t a, int64_t b) {
    return a ^ b;
}

TENSOR_INTEGER_FORMULA(left_shift)(int64_t x, int64_t count) {
    return (uint64_t)count < 64 ? (int64_t)((uint64_t)x << count) : 0;
}

TENSOR_INTEGER_FORMULA(right_shift)(int64_t x, int64_t count) {
    return x >> ((uint64_t)count < 64 ? count : 63);
}

TENSOR_INTEGER_FORMULA(heaviside)(int64_t x, int64_t at_zero) {
    return x == 0 ? at_zero : x > 0;
}

TENSOR_INTEGER_FORMULA(relu)(int64_t x) {
    return tensor_greater(x, 0);
}

TENSOR_INTEGER_FORMULA(threshold)(int64_t x, int64_t threshold, int64_t value) {
    return x <= threshold ? value : x;
}

/* ==== cpu/formulas/scalar.inc =========================================================================== */
/* Formulas on one double, for rare ops that libm serves. Each belongs to a row of core/kernels/map.h. */

/* libm divides bit by bit. While the quotient fits in an integer, one fma finds the rest exactly. */
TENSOR_SCALAR_FORMULA(fmod)(double a, double b) {
#if defined(__MINGW32__) || defined(_NEWLIB_VERSION) /* whose fma rounds twice */
    return fmod(a, b);
#else
    double quotient = fabs(a / b);
    if (!(quotient < 1 / DBL_EPSILON) || isinf(b)) return fmod(a, b);
    double rest = fma(-(double)(int64_t)quotient, fabs(b), fabs(a));
    return copysign(rest < 0 ? rest + fabs(b) : rest, a);
#endif
}

TENSOR_SCALAR_FORMULA(remainder)(double a, double b) {
    double rest = tensor_double_fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/* floor(a / b) would be one too many where the quotient rounds up to a whole number, as 1 / 0.1 does. */
TENSOR_SCALAR_FORMULA(floor_divide)(double a, double b) {
    if (b == 0) return a / b;
    double rest = tensor_double_fmod(a, b);
    double quotient = rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
    return quotient == 0 ? copysign(0.0, a / b) : quotient;
}

TENSOR_SCALAR_FORMULA(asin)(double x) {
    return asin(x);
}

TENSOR_SCALAR_FORMULA(acos)(double x) {
    return acos(x);
}

TENSOR_SCALAR_FORMULA(atan)(double x) {
    return atan(x);
}

TENSOR_SCALAR_FORMULA(sinh)(double x) {
    return sinh(x);
}

TENSOR_SCALAR_FORMULA(cosh)(double x) {
    return cosh(x);
}

TENSOR_SCALAR_FORMULA(asinh)(double x) {
    return asinh(x);
}

TENSOR_SCALAR_FORMULA(acosh)(double x) {
    return acosh(x);
}

TENSOR_SCALAR_FORMULA(atanh)(double x) {
    return atanh(x);
}

TENSOR_SCALAR_FORMULA(atan2)(double a, double b) {
    return atan2(a, b);
}

TENSOR_SCALAR_FORMULA(hypot)(double a, double b) {
    return hypot(a, b);
}

TENSOR_SCALAR_FORMULA(sinc)(double x) {
    return x == 0 ? 1 : sin(TENSOR_PI * x) / (TENSOR_PI * x);
}

/* Winitzki's closed form is within 0.2%, and each of Halley's steps triples the digits. */
TENSOR_SCALAR_FORMULA(erfinv)(double y) {
    const double shape = 0.147;
    double target = fabs(y);
    if (!(target < 1)) return target == 1 ? copysign(INFINITY, y) : NAN;
    double logarithm = log1p(-target * target);
    double middle = 2 / (TENSOR_PI * shape) + logarithm / 2;
    double x = sqrt(sqrt(middle * middle - logarithm / shape) - middle);
    for (int step = 0; step < 3; step++) {
        double excess = target < 0.5 ? erf(x) - target : (1 - target) - erfc(x);
        x -= excess / (TENSOR_ERF_SLOPE * exp(-x * x) + x * excess);
    }
    return copysign(x, y);
}

TENSOR_SCALAR_FORMULA(logaddexp2)(double a, double b) {
    return a == b ? a + 1 : (a > b ? a : b) + log1p(exp2(-fabs(a - b))) / TENSOR_LOG_OF_2;
}

/* In a format whose numbers are `epsilon` apart above 1, and `least` apart around 0. */
TENSOR_SCALAR_FORMULA(nextafter)(double from, double toward, double epsilon, double least) {
    double nudged = nextafter(from, toward);
    if (from == toward || !isfinite(nudged)) return nudged;
    double spacing = nudged == 0 ? least : fmax(ldexp(epsilon, ilogb(nudged)), least);
    /* The exponents of a format reach as far up as those of its normal numbers reach down, and one more. */
    if (isinf(from)) return copysign((2 - epsilon) * (2 * epsilon / least), from);
    return (toward > from ? ceil(nudged / spacing) : floor(nudged / spacing)) * spacing;
}

/* The whole part of the exponent goes to ldexp, so that 2^b need not be finite. */
TENSOR_SCALAR_FORMULA(ldexp)(double a, double b) {
    const double beyond_range = 4 * DBL_MAX_EXP;
    if (!isfinite(b)) return a * exp2(b);
    double whole = trunc(b);
    return ldexp(a, (int)fmax(-beyond_range, fmin(whole, beyond_range))) * exp2(b - whole);
}

TENSOR_SCALAR_FORMULA(heaviside)(double x, double at_zero) {
    return x == 0 ? at_zero : x > 0;
}

};

#undef TENSOR_TARGET_FUSES
#pragma pop_macro("TENSOR_INLINE")

/* ==== cuda/kernels/map_rows.cuh ========================================================================= */
/* The rows of core/kernels/map.h as device code. A kernel holds many ops and jumps to one, which costs a
 * thread a few instructions and spares the compiler a kernel for each. Truths travel as 0 and 1 in the lane
 * type. */

/* Each calls a row's formula on read(1), read(2) and so on. */
#define TENSOR_CUDA_ON_VECTOR(name, inputs, read) \
    tensor_cuda_formulas<Lane>::tensor_formula_##name(TENSOR_EACH_INPUT_##inputs(read, read))
#define TENSOR_CUDA_ON_MATHS TENSOR_CUDA_ON_VECTOR
#define TENSOR_CUDA_ON_TEST TENSOR_CUDA_ON_VECTOR
#define TENSOR_CUDA_ON_CHOICE TENSOR_CUDA_ON_VECTOR
#define TENSOR_CUDA_ON_SCALAR(name, inputs, read) \
    tensor_cuda_scalar_formulas::tensor_double_##name(TENSOR_EACH_INPUT_##inputs(read, read))
#define TENSOR_CUDA_ON_NONE(name, inputs, read) 0

#define TENSOR_CUDA_EXACT_INTEGER(name, inputs, read) \
    tensor_cuda_scalar_formulas::tensor_integer_##name(TENSOR_EACH_INPUT_##inputs(read, read))
#define TENSOR_CUDA_EXACT_TEST TENSOR_CUDA_EXACT_INTEGER
#define TENSOR_CUDA_EXACT_WRAPPING TENSOR_CUDA_EXACT_INTEGER
#define TENSOR_CUDA_EXACT_SAME(name, inputs, read) read(1)
#define TENSOR_CUDA_EXACT_NONE(name, inputs, read) 0

struct tensor_cuda_map_row {
    tensor_float_formula kind;
    bool has_integer_formula;
};

static tensor_cuda_map_row tensor_cuda_map_row_of(tensor_map op) {
    enum { OF_NONE = 0, OF_INTEGER, OF_TEST, OF_WRAPPING, OF_SAME };
#define TENSOR_CUDA_ROW(id, name, inputs, rule, dtypes, floats, integers) \
    {TENSOR_FLOAT_FORMULA_##floats, OF_##integers != 0},
    static const tensor_cuda_map_row rows[] = {TENSOR_MAPS(TENSOR_CUDA_ROW)};
#undef TENSOR_CUDA_ROW
    return rows[op];
}

/* NOLINTBEGIN(bugprone-branch-clone, readability-function-size): a case for each row */

/* Any op on one element. It is a call, so that a kernel holds one copy of the formulas. */
template <typename Lane>
static __device__ TENSOR_NO_INLINE Lane tensor_cuda_evaluate(tensor_map op, Lane x1, Lane x2, Lane x3,
                                                             Lane x4, Lane x5) {
#define TENSOR_CUDA_READ(k) x##k
#define TENSOR_CUDA_ROW(id, name, inputs, rule, dtypes, floats, integers)                \
    case TENSOR_MAP_##id:                                                                \
        if constexpr (std::is_integral_v<Lane>)                                          \
            result = TENSOR_CUDA_EXACT_##integers(name, inputs, TENSOR_CUDA_READ);       \
        else if constexpr (sizeof(Lane) == 8 ||                                          \
                           TENSOR_FLOAT_FORMULA_##floats != TENSOR_FLOAT_FORMULA_SCALAR) \
            result = TENSOR_CUDA_ON_##floats(name, inputs, TENSOR_CUDA_READ);            \
        break;
    Lane result = 0;
    (void)x5;
    switch (op) {
        TENSOR_MAPS(TENSOR_CUDA_ROW)
    default: break;
    }
    return result;
#undef TENSOR_CUDA_READ
#undef TENSOR_CUDA_ROW
}

/* Ops on many floats at once are grouped by their number of inputs and by this, so that none pays for the
 * registers of a costlier one. Sines and their kin need a stack, to reduce huge angles. */
enum tensor_cuda_cost { TENSOR_CUDA_UNGROUPED, TENSOR_CUDA_CHEAP, TENSOR_CUDA_COSTLY, TENSOR_CUDA_PERIODIC };

constexpr TENSOR_ANYWHERE tensor_cuda_cost tensor_cuda_cost_of(tensor_map op, tensor_float_formula kind) {
    if (kind == TENSOR_FLOAT_FORMULA_SCALAR || kind == TENSOR_FLOAT_FORMULA_NONE)
        return TENSOR_CUDA_UNGROUPED;
    if (op == TENSOR_MAP_SIN || op == TENSOR_MAP_COS || op == TENSOR_MAP_TAN) return TENSOR_CUDA_PERIODIC;
    return kind == TENSOR_FLOAT_FORMULA_MATHS ? TENSOR_CUDA_COSTLY : TENSOR_CUDA_CHEAP;
}

/* An op of one group. Its results replace the first input. */
template <tensor_cuda_cost Cost, int Inputs, int Count>
static TENSOR_CUDA_INLINE void tensor_cuda_evaluate_all(tensor_map op, float (&x)[Inputs][Count]) {
    using Lane = float;
#define TENSOR_CUDA_READ(k) x[(k)-1][i]
#define TENSOR_CUDA_ROW(id, name, inputs, rule, dtypes, floats, integers)                            \
    case TENSOR_MAP_##id:                                                                            \
        if constexpr (Inputs == (inputs) &&                                                          \
                      Cost == tensor_cuda_cost_of(TENSOR_MAP_##id, TENSOR_FLOAT_FORMULA_##floats)) { \
            TENSOR_CUDA_UNROLL                                                                       \
            for (int i = 0; i < Count; i++)                                                          \
                x[0][i] = TENSOR_CUDA_ON_##floats(name, inputs, TENSOR_CUDA_READ);                   \
        }                                                                                            \
        break;
    switch (op) {
        TENSOR_MAPS(TENSOR_CUDA_ROW)
    default: break;
    }
#undef TENSOR_CUDA_READ
#undef TENSOR_CUDA_ROW
}

/* NOLINTEND(bugprone-branch-clone, readability-function-size) */

/* ==== cuda/kernels/octets.cuh =========================================================================== */
/* Wide loads and stores for the dtypes of training. A thread moves an octet: two quads, each of four elements
 * in a row. A quad of float32 is 128 bits, and a warp's quads should follow each other, so the two of one
 * thread lie apart. Where every operand is narrower they are joined instead, and 16-bit floats move in one
 * piece. */

#define TENSOR_CUDA_QUAD 4
#define TENSOR_CUDA_OCTET 8
#define TENSOR_CUDA_OCTET_DTYPES (TENSOR_BOOL | TENSOR_HALVES | TENSOR_FLOAT32)

/* Where an octet lies. Each quad is aligned to its size, and joined ones to the size of both. */
struct tensor_cuda_octet_place {
    char *first, *second; /* the same if there is only one quad */
    tensor_dtype dtype;
    bool is_joined;
};

/* The elements as they are stored, from the start. Fetching is apart from decoding so that a thread can ask
 * for all its operands before it waits for one. */
struct tensor_cuda_octet {
    uint4 low, high;
};

template <tensor_dtype Dtypes = TENSOR_CUDA_OCTET_DTYPES>
static TENSOR_CUDA_INLINE tensor_cuda_octet tensor_cuda_fetch_octet(tensor_cuda_octet_place place) {
    tensor_cuda_octet octet = {};
    if (place.dtype == TENSOR_FLOAT32) {
        octet.low = *(const uint4 *)place.first;
        octet.high = *(const uint4 *)place.second;
    } else if (place.dtype & Dtypes & TENSOR_BOOL) {
        octet.low.x = *(const uint32_t *)place.first;
        octet.low.y = *(const uint32_t *)place.second;
    } else if (place.is_joined) {
        octet.low = *(const uint4 *)place.first;
    } else {
        uint2 first = *(const uint2 *)place.first, second = *(const uint2 *)place.second;
        octet.low = {first.x, first.y, second.x, second.y};
    }
    return octet;
}

/* An octet of float32 whose quads each repeat these bits. */
static TENSOR_CUDA_INLINE tensor_cuda_octet tensor_cuda_repeated_octet(uint32_t first, uint32_t second) {
    return {{first, first, first, first}, {second, second, second, second}};
}

/* Each quad repeats the one element at its place, which need not be aligned. */
static TENSOR_CUDA_INLINE tensor_cuda_octet tensor_cuda_fetch_repeated(tensor_cuda_octet_place place) {
    if (place.dtype == TENSOR_FLOAT32)
        return tensor_cuda_repeated_octet(*(const uint32_t *)place.first, *(const uint32_t *)place.second);
    if (place.dtype == TENSOR_BOOL)
        return {
            {*(const uint8_t *)place.first * 0x01010101u, *(const uint8_t *)place.second * 0x01010101u, 0, 0},
            {}};
    uint32_t first = *(const uint16_t *)place.first * 0x00010001u,
             second = *(const uint16_t *)place.second * 0x00010001u;
    return {{first, first, second, second}, {}};
}

template <tensor_dtype Dtypes = TENSOR_CUDA_OCTET_DTYPES>
static TENSOR_CUDA_INLINE void tensor_cuda_decode_octet(float *values, tensor_cuda_octet octet,
                                                        tensor_dtype dtype) {
    const uint32_t words[TENSOR_CUDA_OCTET] = {octet.low.x,  octet.low.y,  octet.low.z,  octet.low.w,
                                               octet.high.x, octet.high.y, octet.high.z, octet.high.w};
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_OCTET; i++)
        values[i] = tensor_bits_float(words[i]);
    tensor_cuda_with_stored<Dtypes &(TENSOR_BOOL | TENSOR_HALVES)>(dtype, [&](auto zero) {
        using Stored = decltype(zero);
        constexpr int bits = 8 * sizeof(Stored), in_word = 32 / bits;
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_OCTET; i++) {
            auto element = (std::underlying_type_t<Stored>)(words[i / in_word] >> (i % in_word * bits));
            values[i] = tensor_cuda_convert<float>((Stored)element);
        }
    });
}

template <tensor_dtype Dtypes = TENSOR_CUDA_OCTET_DTYPES>
static TENSOR_CUDA_INLINE void tensor_cuda_store_octet(tensor_cuda_octet_place place, const float *values) {
    uint32_t words[TENSOR_CUDA_OCTET] = {};
    if (place.dtype == TENSOR_FLOAT32) {
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_OCTET; i++)
            words[i] = tensor_float_bits(values[i]);
        if (place.second != place.first) *(uint4 *)place.second = {words[4], words[5], words[6], words[7]};
        *(uint4 *)place.first = {words[0], words[1], words[2], words[3]};
        return;
    }
    tensor_cuda_with_stored<Dtypes &(TENSOR_BOOL | TENSOR_HALVES)>(place.dtype, [&](auto zero) {
        using Stored = decltype(zero);
        constexpr int bits = 8 * sizeof(Stored), in_word = 32 / bits;
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_OCTET; i++)
            words[i / in_word] |= (uint32_t)tensor_cuda_convert<Stored>(values[i]) << (i % in_word * bits);
    });
    if (place.dtype & Dtypes & TENSOR_BOOL) {
        if (place.second != place.first) *(uint32_t *)place.second = words[1];
        *(uint32_t *)place.first = words[0];
    } else if (place.is_joined) {
        *(uint4 *)place.first = {words[0], words[1], words[2], words[3]};
    } else {
        if (place.second != place.first) *(uint2 *)place.second = {words[2], words[3]};
        *(uint2 *)place.first = {words[0], words[1]};
    }
}

/* ==== cuda/kernels/map.cuh ============================================================================== */
/* The elementwise kernels. One moves octets, for rows of the dtypes of training that are contiguous or repeat
 * an element. The other takes any dtypes and strides. */

/* `numbers` is as in tensor_map_task. */
struct tensor_cuda_map_call {
    tensor_map op;
    unsigned numbers;
    const tensor_plan &plan;

    bool is_number(int operand) const {
        return numbers >> operand & 1;
    }
    template <typename Lane> Lane number(int operand) const {
        tensor_element element;
        memcpy(&element, plan.data[operand], sizeof element);
        return plan.dtypes[operand] == TENSOR_FLOAT64 ? (Lane)element.real : (Lane)element.integer;
    }
};

/* ---- Strands */

#define TENSOR_CUDA_MAP_OPERANDS (1 + TENSOR_FORMULA_MAX_INPUTS)

template <typename Lane> struct tensor_cuda_strand_map {
    tensor_map op;
    tensor_dtype dtypes[TENSOR_CUDA_MAP_OPERANDS]; /* 0 for a number, and for an input that the op lacks */
    Lane numbers[TENSOR_CUDA_MAP_OPERANDS];
    tensor_cuda_strands<TENSOR_CUDA_MAP_OPERANDS> strands;
};

template <typename Lane> TENSOR_CUDA_KERNEL tensor_cuda_map_strands(const tensor_cuda_strand_map<Lane> job) {
    char *starts[TENSOR_CUDA_MAP_OPERANDS];
    int count = job.strands.find(starts);
    if (count == 0) return;
    Lane x[TENSOR_CUDA_MAP_OPERANDS][TENSOR_CUDA_STRAND];
    TENSOR_CUDA_UNROLL
    for (int k = 1; k < TENSOR_CUDA_MAP_OPERANDS; k++) {
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
            x[k][i] = job.numbers[k];
        if (job.dtypes[k]) tensor_cuda_load_some(x[k], starts[k], job.strands.steps[k], count, job.dtypes[k]);
    }
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
        x[0][i] = tensor_cuda_evaluate(job.op, x[1][i], x[2][i], x[3][i], x[4][i], x[5][i]);
    tensor_cuda_store_some(starts[0], job.strands.steps[0], count, job.dtypes[0], x[0]);
}

template <typename Lane> static bool tensor_cuda_launch_strands(const tensor_cuda_map_call &call) {
    tensor_cuda_strand_map<Lane> job = {
        call.op, {}, {}, tensor_cuda_strands_of<TENSOR_CUDA_MAP_OPERANDS>(call.plan)};
    for (int k = 0; k < call.plan.operands; k++) {
        if (call.is_number(k))
            job.numbers[k] = call.number<Lane>(k);
        else
            job.dtypes[k] = call.plan.dtypes[k];
    }
    return tensor_cuda_run_threads(tensor_cuda_map_strands<Lane>, job.strands.walk.count, job);
}

/* ---- Octets */

/* Enough for a bias, or a statistic of each row or each channel. */
#define TENSOR_CUDA_OCTET_AXES 3

struct tensor_cuda_octet_operand {
    char *data;                               /* NULL for a number */
    uint32_t strides[TENSOR_CUDA_OCTET_AXES]; /* that of axis 0 leads to the next quad, or is 0 */
    uint32_t number;                          /* the bits of a float */
    tensor_dtype dtype;
};

template <int Inputs> struct tensor_cuda_octet_map {
    tensor_map op;
    uint32_t quads;
    bool is_joined;
    tensor_cuda_divisor quads_in_row, rows_in_plane;
    tensor_cuda_octet_operand operands[1 + Inputs];
};

/* A flat plan has one axis, and spares its kernel a third of the instructions. */
template <bool IsFlat> struct tensor_cuda_quad_position {
    uint32_t column, row = 0, plane = 0;

    template <typename Job>
    TENSOR_CUDA_INLINE tensor_cuda_quad_position(uint32_t quad, const Job &job) : column(quad) {
        if constexpr (!IsFlat) {
            uint32_t rows = job.quads_in_row.divide_small(quad);
            column -= rows * (uint32_t)job.quads_in_row.value;
            plane = job.rows_in_plane.divide_small(rows);
            row = rows - plane * (uint32_t)job.rows_in_plane.value;
        }
    }
    TENSOR_CUDA_INLINE char *in(const tensor_cuda_octet_operand &operand) const {
        return operand.data + (uint64_t)column * operand.strides[0] + (uint64_t)row * operand.strides[1] +
               (uint64_t)plane * operand.strides[2];
    }
};

static TENSOR_CUDA_INLINE tensor_cuda_octet tensor_cuda_fetch_input(const tensor_cuda_octet_operand &input,
                                                                    tensor_cuda_octet_place place) {
    if (input.strides[0]) return tensor_cuda_fetch_octet(place);
    return input.data ? tensor_cuda_fetch_repeated(place)
                      : tensor_cuda_repeated_octet(input.number, input.number);
}

template <tensor_cuda_cost Cost, int Inputs, bool IsFlat>
TENSOR_CUDA_KERNEL tensor_cuda_map_octets(const tensor_cuda_octet_map<Inputs> job) {
    uint32_t quad = 2 * TENSOR_CUDA_BLOCK * blockIdx.x + (job.is_joined ? 2 : 1) * threadIdx.x;
    uint32_t other = quad + (job.is_joined ? 1 : TENSOR_CUDA_BLOCK);
    if (quad >= job.quads) return;
    const tensor_cuda_quad_position<IsFlat> first(quad, job), second(other < job.quads ? other : quad, job);
    auto place_of = [&](const tensor_cuda_octet_operand &operand) {
        return tensor_cuda_octet_place{first.in(operand), second.in(operand), operand.dtype, job.is_joined};
    };

    tensor_cuda_octet octets[Inputs];
    float values[Inputs][TENSOR_CUDA_OCTET];
    TENSOR_CUDA_UNROLL
    for (int k = 0; k < Inputs; k++)
        octets[k] = tensor_cuda_fetch_input(job.operands[1 + k], place_of(job.operands[1 + k]));
    TENSOR_CUDA_UNROLL
    for (int k = 0; k < Inputs; k++)
        tensor_cuda_decode_octet(values[k], octets[k], job.operands[1 + k].dtype);
    tensor_cuda_evaluate_all<Cost>(job.op, values);
    tensor_cuda_store_octet(place_of(job.operands[0]), values[0]);
}

/* The elements that one access may take from every operand: an octet, a quad, or 0 if octets do not suit. */
static int tensor_cuda_map_width(const tensor_cuda_map_call &call) {
    const tensor_plan &plan = call.plan;
    if (plan.axes > TENSOR_CUDA_OCTET_AXES || plan.count / TENSOR_CUDA_QUAD > INT32_MAX) return 0;
    if (plan.strides[0][0] == 0) return 0;
    int64_t width = tensor_lesser(tensor_cuda_common_power((uint64_t)plan.sizes[0]), TENSOR_CUDA_OCTET);
    for (int k = 0; k < plan.operands; k++) {
        if (call.is_number(k)) continue;
        int bytes = tensor_cuda_bytes(plan.dtypes[k]);
        if (!(plan.dtypes[k] & TENSOR_CUDA_OCTET_DTYPES)) return 0;
        for (int axis = 1; axis < plan.axes; axis++)
            if (plan.strides[axis][k] > UINT32_MAX || (k == 0 && plan.strides[axis][k] == 0)) return 0;
        if (plan.strides[0][k] == 0) continue;
        if (plan.strides[0][k] != bytes) return 0;
        width = tensor_lesser(width, tensor_cuda_alignment(plan, k, 1) / bytes);
    }
    return width < TENSOR_CUDA_QUAD ? 0 : (int)width;
}

template <tensor_cuda_cost Cost, int Inputs>
static bool tensor_cuda_launch_octets(const tensor_cuda_map_call &call, [[maybe_unused]] int width) {
    if constexpr (Cost == TENSOR_CUDA_UNGROUPED) {
        return tensor_cuda_launch_strands<float>(call);
    } else {
        const tensor_plan &plan = call.plan;
        tensor_cuda_octet_map<Inputs> job = {call.op,
                                             (uint32_t)(plan.count / TENSOR_CUDA_QUAD),
                                             width == TENSOR_CUDA_OCTET,
                                             tensor_cuda_divisor_of(plan.sizes[0] / TENSOR_CUDA_QUAD),
                                             tensor_cuda_divisor_of(plan.axes > 1 ? plan.sizes[1] : 1),
                                             {}};
        for (int k = 0; k <= Inputs; k++) {
            tensor_cuda_octet_operand &operand = job.operands[k];
            if (call.is_number(k)) {
                operand.number = tensor_float_bits(call.number<float>(k));
                operand.dtype = TENSOR_FLOAT32;
                continue;
            }
            operand.data = plan.data[k];
            operand.dtype = plan.dtypes[k];
            for (int axis = 0; axis < plan.axes; axis++)
                operand.strides[axis] = (uint32_t)plan.strides[axis][k];
            operand.strides[0] *= TENSOR_CUDA_QUAD;
        }
        auto kernel = plan.axes == 1 ? tensor_cuda_map_octets<Cost, Inputs, true>
                                     : tensor_cuda_map_octets<Cost, Inputs, false>;
        return tensor_cuda_run_threads(kernel, tensor_divide_up(job.quads, 2), job);
    }
}

/* ---- The choice */

/* `dtype` and `numbers` are as in tensor_map_task. */
static bool tensor_cuda_apply(tensor_map op, tensor_dtype dtype, unsigned numbers, const tensor_plan &plan) {
#define TENSOR_CUDA_ROW(id, name, inputs, rule, dtypes, floats, integers) \
    tensor_cuda_launch_octets<tensor_cuda_cost_of(TENSOR_MAP_##id, TENSOR_FLOAT_FORMULA_##floats), inputs>,
    static bool (*const on_octets[])(const tensor_cuda_map_call &, int) = {TENSOR_MAPS(TENSOR_CUDA_ROW)};
#undef TENSOR_CUDA_ROW
    if (plan.count == 0) return true;
    tensor_cuda_map_row row = tensor_cuda_map_row_of(op);
    tensor_dtype compute = tensor_formula_dtype(row.kind, row.has_integer_formula, dtype);
    return tensor_cuda_body_and_tail(plan, [&](const tensor_plan &part) {
        const tensor_cuda_map_call call = {op, numbers, part};
        int width = compute == TENSOR_FLOAT32 ? tensor_cuda_map_width(call) : 0;
        if (width) return on_octets[op](call, width);
        return tensor_cuda_with_lane(
            compute, [&](auto lane) { return tensor_cuda_launch_strands<decltype(lane)>(call); });
    });
}

static bool tensor_cuda_map(const tensor_map_task *task) {
    return TENSOR_REQUIRE(!task->custom, TENSOR_ERROR_DEVICE,
                          "a C loop cannot run on a GPU: move the inputs with tensor_cpu") &&
           tensor_cuda_apply(task->op, task->dtype, task->numbers, task->plan);
}

/* ==== cuda/kernels/copy.cuh ============================================================================= */
/* The copy kernel. Within one dtype it moves the widest words that the layout allows, or turns tiles in
 * shared memory. A cast is the elementwise identity. */

template <typename Word> TENSOR_CUDA_KERNEL tensor_cuda_copy_words(const tensor_cuda_strands<2> strands) {
    char *starts[2];
    int count = strands.find(starts);
    Word words[TENSOR_CUDA_STRAND] = {};
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
        if (i < count) words[i] = *(const Word *)(starts[1] + i * strands.steps[1]);
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
        if (i < count) *(Word *)(starts[0] + i * strands.steps[0]) = words[i];
}

/* Fills each row, in the widest words, with its one element of the source. */
TENSOR_CUDA_KERNEL tensor_cuda_fill_words(const tensor_cuda_strands<2> strands, int bytes) {
    char *starts[2];
    int count = strands.find(starts);
    if (count == 0) return;
    uint64_t bits = tensor_cuda_load_bits(starts[1], bytes);
    for (int filled = 8 * bytes; filled < 64; filled *= 2)
        bits |= bits << filled;
    const uint4 word = {(uint32_t)bits, (uint32_t)(bits >> 32), (uint32_t)bits, (uint32_t)(bits >> 32)};
    for (int i = 0; i < count; i++)
        *(uint4 *)(starts[0] + i * strands.steps[0]) = word;
}

static bool tensor_cuda_copy_rows(tensor_plan plan) {
    int bytes = tensor_cuda_bytes(plan.dtypes[0]), word = bytes;
    if (plan.strides[0][0] == bytes) {
        int widest =
            tensor_cuda_common_power((uint64_t)(plan.sizes[0] * bytes) | tensor_cuda_alignment(plan, 0, 1));
        if (plan.strides[0][1] == bytes)
            word = tensor_cuda_common_power(widest | tensor_cuda_alignment(plan, 1, 1));
        if (plan.strides[0][1] == 0 && widest == TENSOR_CUDA_WIDEST) word = widest;
    }
    tensor_cuda_coarsen(plan, word / bytes);
    const tensor_cuda_strands<2> strands = tensor_cuda_strands_of<2>(plan);
    if (word > bytes && plan.strides[0][1] == 0)
        return tensor_cuda_run_threads(tensor_cuda_fill_words, strands.walk.count, strands, bytes);
    return tensor_cuda_with_word(word, [&](auto zero) {
        return tensor_cuda_run_threads(tensor_cuda_copy_words<decltype(zero)>, strands.walk.count, strands);
    });
}

/* ---- Transposes */

/* A tile's side. Its rows are whole cache lines even in 16 bits, and each thread has 16 loads under way. */
#define TENSOR_CUDA_TILE 64
/* With a shorter side than this, most of a tile's threads would idle. */
#define TENSOR_CUDA_LEAST_TILE 8

/* The target's rows run along `width`, and the source's along `height`. */
struct tensor_cuda_transpose {
    char *to;
    const char *from;
    int64_t width, height, to_stride, from_stride;
    tensor_cuda_divisor tiles_across, tiles_down;
    tensor_cuda_walk<2> others;
};

template <typename Word> TENSOR_CUDA_KERNEL tensor_cuda_turn_tiles(const tensor_cuda_transpose job) {
    constexpr int rows_at_once = TENSOR_CUDA_BLOCK / TENSOR_CUDA_TILE,
                  turns = TENSOR_CUDA_TILE / rows_at_once;
    /* The padding starts each row in the next bank. */
    __shared__ Word tile[TENSOR_CUDA_TILE][TENSOR_CUDA_TILE + (sizeof(Word) < 4 ? 4 / sizeof(Word) : 1)];
    int64_t position = blockIdx.x, offsets[2];
    int64_t left = job.tiles_across.split(position) * TENSOR_CUDA_TILE;
    int64_t top = job.tiles_down.split(position) * TENSOR_CUDA_TILE;
    job.others.find(position, offsets);
    int width = (int)tensor_lesser(job.width - left, TENSOR_CUDA_TILE);
    int height = (int)tensor_lesser(job.height - top, TENSOR_CUDA_TILE);
    int column = tensor_cuda_seat() % TENSOR_CUDA_TILE, row = tensor_cuda_seat() / TENSOR_CUDA_TILE;

    int64_t from = offsets[1] + (left + row) * job.from_stride + (top + column) * (int64_t)sizeof(Word);
    Word words[turns];
    TENSOR_CUDA_UNROLL
    for (int turn = 0; turn < turns; turn++, from += rows_at_once * job.from_stride)
        words[turn] =
            column < height && row + turn * rows_at_once < width ? *(const Word *)(job.from + from) : 0;
    TENSOR_CUDA_UNROLL
    for (int turn = 0; turn < turns; turn++)
        tile[row + turn * rows_at_once][column] = words[turn];
    __syncthreads();

    int64_t to = offsets[0] + (top + row) * job.to_stride + (left + column) * (int64_t)sizeof(Word);
    TENSOR_CUDA_UNROLL
    for (int turn = 0; turn < turns; turn++, to += rows_at_once * job.to_stride)
        if (column < width && row + turn * rows_at_once < height)
            *(Word *)(job.to + to) = tile[column][row + turn * rows_at_once];
}

/* The axis along which the source is contiguous, if tiles pay. Otherwise 0. */
static int tensor_cuda_turned_axis(const tensor_plan &plan) {
    int bytes = tensor_cuda_bytes(plan.dtypes[0]);
    if (plan.strides[0][0] != bytes || plan.strides[0][1] <= bytes || plan.sizes[0] < TENSOR_CUDA_LEAST_TILE)
        return 0;
    for (int axis = 1; axis < plan.axes; axis++)
        if (plan.strides[axis][1] == bytes && plan.sizes[axis] >= TENSOR_CUDA_LEAST_TILE) return axis;
    return 0;
}

static bool tensor_cuda_copy_turned(const tensor_plan &plan, int axis) {
    const tensor_cuda_transpose job = {
        plan.data[0],
        plan.data[1],
        plan.sizes[0],
        plan.sizes[axis],
        plan.strides[axis][0],
        plan.strides[0][1],
        tensor_cuda_divisor_of(tensor_divide_up(plan.sizes[0], TENSOR_CUDA_TILE)),
        tensor_cuda_divisor_of(tensor_divide_up(plan.sizes[axis], TENSOR_CUDA_TILE)),
        tensor_cuda_walk_of<2>(plan, ~(1u | 1u << axis))};
    int bytes = tensor_cuda_bytes(plan.dtypes[0]);
    auto kernel = bytes == 1   ? tensor_cuda_turn_tiles<uint8_t>
                  : bytes == 2 ? tensor_cuda_turn_tiles<uint16_t>
                  : bytes == 4 ? tensor_cuda_turn_tiles<uint32_t>
                               : tensor_cuda_turn_tiles<uint64_t>;
    return tensor_cuda_run_blocks(kernel, job.tiles_across.value * job.tiles_down.value * job.others.count,
                                  job);
}

static bool tensor_cuda_copy(const tensor_copy_task *task) {
    const tensor_plan &plan = task->plan;
    if (plan.count == 0) return true;
    if (plan.dtypes[0] != plan.dtypes[1]) {
        /* float32 holds a bool, and has the faster kernel. */
        tensor_dtype dtype = plan.dtypes[1] == TENSOR_BOOL ? (tensor_dtype)TENSOR_FLOAT32 : plan.dtypes[1];
        return tensor_cuda_apply(TENSOR_MAP_IDENTITY, dtype, 0, plan);
    }
    int axis = tensor_cuda_turned_axis(plan);
    return axis ? tensor_cuda_copy_turned(plan, axis)
                : tensor_cuda_body_and_tail(plan, tensor_cuda_copy_rows);
}

/* ==== cpu/formulas/distributions.h ====================================================================== */
#ifndef TENSOR_IMPLEMENTED
/* The distributions that are a function of one uniform number: exponential, Cauchy and geometric. */

/* `first` and `second` are as in tensor_draw_task. */
TENSOR_HELPER TENSOR_ANYWHERE double tensor_shape_unit(tensor_distribution distribution, double first,
                                                       double second, double unit) {
    switch (distribution) {
    case TENSOR_DRAW_EXPONENTIAL: return -1 / first * log1p(-unit);
    case TENSOR_DRAW_CAUCHY: return first + second * tan(TENSOR_PI * (unit - 0.5));
    default: return ceil(log(unit) / log1p(-first));
    }
}

#endif

/* ==== cuda/kernels/philox.cuh =========================================================================== */
/* Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011): 128 random bits for each key and counter. */

#define TENSOR_CUDA_PHILOX_ROUNDS 10

/* The bits of the counter that is `number` past the start of the claim. */
static TENSOR_CUDA_INLINE uint4 tensor_cuda_philox(tensor_cuda_counters claim, uint64_t number) {
    const uint32_t multipliers[] = {0xd2511f53, 0xcd9e8d57}, key_steps[] = {0x9e3779b9, 0xbb67ae85};
    const uint64_t counter = claim.offset + number;
    uint32_t key[] = {(uint32_t)claim.seed, (uint32_t)(claim.seed >> 32)};
    uint4 words = {(uint32_t)counter, (uint32_t)(counter >> 32), 0, 0};
    TENSOR_CUDA_UNROLL
    for (int round = 0; round < TENSOR_CUDA_PHILOX_ROUNDS; round++) {
        uint64_t first = (uint64_t)multipliers[0] * words.x, second = (uint64_t)multipliers[1] * words.z;
        words = {(uint32_t)(second >> 32) ^ words.y ^ key[0], (uint32_t)second,
                 (uint32_t)(first >> 32) ^ words.w ^ key[1], (uint32_t)first};
        key[0] += key_steps[0];
        key[1] += key_steps[1];
    }
    return words;
}

/* ==== cuda/kernels/draw.cuh ============================================================================= */
/* The kernels for random numbers. Each thread has counters of its own, so the numbers depend on the generator
 * and the target's layout, and not on the card. */

#include <cmath>

template <typename Lane> struct tensor_cuda_drawing {
    tensor_distribution distribution;
    tensor_dtype dtype;
    Lane first, second; /* for integers, the lowest and the range */
    Lane ceiling;       /* a uniform number from here on would round to the excluded end */
    uint64_t odds;      /* of a Bernoulli draw, out of 2^32 */
    tensor_cuda_claim claim;
    tensor_cuda_strands<1> strands;
};

/* A draw has as many bits as the lane. */
template <typename Lane>
using tensor_cuda_draw_bits = std::conditional_t<sizeof(Lane) == 4, uint32_t, uint64_t>;
template <typename Lane>
constexpr int tensor_cuda_counters_in_strand = TENSOR_CUDA_STRAND * sizeof(Lane) / sizeof(uint4);

/* In [0, 1), on the even grid of as many digits as the type has. */
static TENSOR_CUDA_INLINE float tensor_cuda_unit(uint32_t bits) {
    return (float)(bits >> 8) * 0x1p-24f;
}

static TENSOR_CUDA_INLINE double tensor_cuda_unit(uint64_t bits) {
    return (double)(bits >> 11) * 0x1p-53;
}

/* Never 0, so it has a logarithm, and finer near 0, so the tails reach further. Only the float can round
 * to 1. */
static TENSOR_CUDA_INLINE float tensor_cuda_positive_unit(uint32_t bits) {
    return (float)(bits | 1) * 0x1p-32f;
}

static TENSOR_CUDA_INLINE double tensor_cuda_positive_unit(uint64_t bits) {
    return (double)(bits >> 11 | 1) * 0x1p-53;
}

/* Box and Muller's method. A turn in halves spares the sine its reduction. */
template <typename Lane, typename Bits>
static TENSOR_CUDA_INLINE void tensor_cuda_normal_pair(Lane *pair, const Bits *bits) {
    const Lane radius = std::sqrt(-2 * std::log(tensor_cuda_positive_unit(bits[0]))),
               halves = 2 * tensor_cuda_unit(bits[1]);
    if constexpr (std::is_same_v<Lane, float>)
        sincospif(halves, &pair[0], &pair[1]);
    else
        sincospi(halves, &pair[0], &pair[1]);
    pair[0] *= radius;
    pair[1] *= radius;
}

/* `normal` is a standard normal number, if the distribution needs one. */
template <typename Lane>
static TENSOR_CUDA_INLINE Lane tensor_cuda_shape_draw(const tensor_cuda_drawing<Lane> &job,
                                                      tensor_cuda_draw_bits<Lane> bits, Lane normal) {
    if constexpr (std::is_integral_v<Lane>) {
        return (Lane)((uint64_t)job.first + bits % (uint64_t)job.second);
    } else {
        if (job.distribution == TENSOR_DRAW_UNIFORM) {
            Lane value = std::fma(tensor_cuda_unit(bits), job.second - job.first, job.first);
            return value >= job.ceiling ? job.first : value;
        }
        if (job.distribution == TENSOR_DRAW_NORMAL) return normal * job.second + job.first;
        if constexpr (std::is_same_v<Lane, float>)
            return bits < job.odds;
        else if (job.distribution == TENSOR_DRAW_LOG_NORMAL)
            return std::exp(normal * job.second + job.first);
        else
            return tensor_shape_unit(job.distribution, job.first, job.second,
                                     tensor_cuda_positive_unit(bits));
    }
}

template <typename Lane> TENSOR_CUDA_KERNEL tensor_cuda_draw_strands(const tensor_cuda_drawing<Lane> job) {
    constexpr int counters = tensor_cuda_counters_in_strand<Lane>;
    char *start[1];
    int count = job.strands.find(start);
    if (count == 0) return;
    uint4 words[counters];
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < counters; i++)
        words[i] = tensor_cuda_philox(job.claim.get(), (uint64_t)tensor_cuda_thread() * counters + i);
    tensor_cuda_draw_bits<Lane> bits[TENSOR_CUDA_STRAND];
    memcpy(bits, words, sizeof bits);

    Lane values[TENSOR_CUDA_STRAND] = {};
    if constexpr (std::is_floating_point_v<Lane>) {
        if (job.distribution == TENSOR_DRAW_NORMAL || job.distribution == TENSOR_DRAW_LOG_NORMAL) {
            TENSOR_CUDA_UNROLL
            for (int i = 0; i < TENSOR_CUDA_STRAND; i += 2)
                tensor_cuda_normal_pair(values + i, bits + i);
        }
    }
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
        values[i] = tensor_cuda_shape_draw(job, bits[i], values[i]);
    tensor_cuda_store_some(start[0], job.strands.steps[0], count, job.dtype, values);
}

/* The least float that rounds to the same 16 bits as `end`, or to more. */
static float tensor_cuda_uniform_ceiling(float start, float end, tensor_dtype dtype) {
    auto rounded = [&](float value) {
        tensor_element element;
        tensor_store_number(&element, dtype, tensor_float_number(value));
        return tensor_load_number(&element, dtype).real;
    };
    const double excluded = rounded(end);
    for (float middle; (middle = start / 2 + end / 2) > start && middle < end;)
        (rounded(middle) < excluded ? start : end) = middle;
    return end;
}

template <typename Lane> static bool tensor_cuda_draw_in(const tensor_draw_task &task) {
    tensor_plan plan;
    tensor_plan_build(&plan, &task.target->shape, &task.target, 1, TENSOR_MEMORY_ORDER);
    tensor_cuda_drawing<Lane> job = {
        task.distribution, task.target->dtype, 0, 0, 0, 0, {}, tensor_cuda_strands_of<1>(plan)};
    if constexpr (std::is_integral_v<Lane>) {
        job.first = task.low;
        job.second = (Lane)task.range;
    } else {
        job.first = (Lane)task.first;
        job.ceiling = job.second = (Lane)task.second;
        if (task.distribution == TENSOR_DRAW_UNIFORM && job.dtype & TENSOR_HALVES)
            job.ceiling = tensor_cuda_uniform_ceiling((float)task.first, (float)task.second, job.dtype);
        if (task.distribution == TENSOR_DRAW_BERNOULLI) job.odds = (uint64_t)std::rint(task.first * 0x1p32);
    }
    const int64_t threads = job.strands.walk.count;
    return tensor_cuda_claim_counters(task.state, (uint64_t)threads * tensor_cuda_counters_in_strand<Lane>,
                                      &job.claim) &&
           tensor_cuda_run_threads(tensor_cuda_draw_strands<Lane>, threads, job);
}

/* The distributions that training meets have a kernel without doubles, which most cards are slow at. */
static bool tensor_cuda_draw(const tensor_draw_task *task) {
    const tensor_distribution kind = task->distribution;
    if (kind == TENSOR_DRAW_INTEGER) return tensor_cuda_draw_in<int64_t>(*task);
    bool is_narrow =
        kind == TENSOR_DRAW_BERNOULLI || ((kind == TENSOR_DRAW_UNIFORM || kind == TENSOR_DRAW_NORMAL) &&
                                          task->target->dtype != TENSOR_FLOAT64);
    return is_narrow ? tensor_cuda_draw_in<float>(*task) : tensor_cuda_draw_in<double>(*task);
}

/* ---- Shuffles: a sort by keys of 64 random bits, too many for ties to bias it. */

TENSOR_CUDA_KERNEL tensor_cuda_key_at_random(const tensor_cuda_claim claim, int64_t count,
                                             const uint64_t *values, uint64_t *keys, uint64_t *payloads) {
    const int64_t i = tensor_cuda_thread();
    if (i >= count) return;
    uint4 words = tensor_cuda_philox(claim.get(), (uint64_t)i);
    keys[i] = (uint64_t)words.y << 32 | words.x;
    payloads[i] = values[i];
}

static bool tensor_cuda_shuffle(const tensor_shuffle_task *task) {
    const int64_t count = task->target->shape.at[0];
    uint64_t *values = (uint64_t *)task->target->data;
    if (count < 2) return true;
    tensor_cuda_pairs<uint64_t> pairs(count);
    tensor_cuda_claim claim;
    return pairs && tensor_cuda_claim_counters(task->state, (uint64_t)count, &claim) &&
           tensor_cuda_run_threads(tensor_cuda_key_at_random, count, claim, count, values, pairs.keys(),
                                   pairs.payloads()) &&
           pairs.sort(64) &&
           tensor_cuda_check(cudaMemcpyAsync(values, pairs.payloads(), (size_t)count * sizeof *values,
                                             cudaMemcpyDeviceToDevice, tensor_cuda_launch_stream()));
}

/* ==== cuda/kernels/indices.cuh ========================================================================== */
/* Checks indices on the device, and folds those of several axes into offsets. One that is out of range is
 * never followed: it leaves a fault for the next call that waits. */

struct tensor_cuda_axis {
    int64_t size, stride;
    int number;
    bool wraps;
    tensor_cuda_faults faults;

    /* Makes the index count from the front. False if it is out of range. */
    TENSOR_CUDA_INLINE bool check(int64_t &index) const {
        int64_t given = index;
        if (wraps && index < 0) index += size;
        if ((uint64_t)index < (uint64_t)size) return true;
        faults.index_out_of_range(given, number, size);
        return false;
    }
};

static tensor_cuda_axis tensor_cuda_axis_of(const tensor_axis_index &index) {
    return {index.size, index.stride, index.axis, index.wraps, tensor_cuda_watch_faults()};
}

TENSOR_CUDA_KERNEL tensor_cuda_screen_indices(const char *indices, const tensor_cuda_walk<1> walk,
                                              const tensor_cuda_axis axis) {
    if (tensor_cuda_thread() >= walk.count) return;
    int64_t offset[1];
    walk.find(tensor_cuda_thread(), offset);
    int64_t index = *(const int64_t *)(indices + offset[0]);
    axis.check(index);
}

/* For a plan that is empty, and so would look at none. */
static bool tensor_cuda_check_indices(const tensor_axis_index &index) {
    tensor_plan plan;
    tensor_plan_build(&plan, &index.array->shape, &index.array, 1, TENSOR_MEMORY_ORDER);
    return plan.count == 0 ||
           tensor_cuda_run_threads(tensor_cuda_screen_indices, plan.count, plan.data[0],
                                   tensor_cuda_walk_of<1>(plan), tensor_cuda_axis_of(index));
}

/* An offset that a bad index has spoilt. No further axis brings it back into range. */
#define TENSOR_CUDA_NO_OFFSET INT64_MIN

TENSOR_CUDA_KERNEL tensor_cuda_add_offsets(char *totals, const char *indices, const tensor_cuda_walk<2> walk,
                                           const tensor_cuda_axis axis) {
    if (tensor_cuda_thread() >= walk.count) return;
    int64_t offsets[2];
    walk.find(tensor_cuda_thread(), offsets);
    int64_t *total = (int64_t *)(totals + offsets[0]), index = *(const int64_t *)(indices + offsets[1]);
    *total = axis.check(index) ? *total + index * axis.stride : TENSOR_CUDA_NO_OFFSET;
}

static bool tensor_cuda_locate(const tensor_locate_task *task) {
    const tensor_plan &plan = task->plan;
    if (plan.count == 0) return tensor_cuda_check_indices(task->index);
    return tensor_cuda_run_threads(tensor_cuda_add_offsets, plan.count, plan.data[0], plan.data[1],
                                   tensor_cuda_walk_of<2>(plan), tensor_cuda_axis_of(task->index));
}

/* ==== cuda/kernels/gather.cuh =========================================================================== */
/* The gather kernel. Where one index serves a whole row, that moves in the widest words that it allows. */

/* An index out of range reads as zeros. */
template <typename Word>
TENSOR_CUDA_KERNEL tensor_cuda_gather_words(const tensor_cuda_strands<TENSOR_INDEXING_OPERANDS> strands,
                                            const tensor_cuda_axis axis) {
    char *starts[TENSOR_INDEXING_OPERANDS];
    int count = strands.find(starts);
    auto at = [&](int operand, int i) { return starts[operand] + i * strands.steps[operand]; };
    int64_t indices[TENSOR_CUDA_STRAND] = {};
    Word words[TENSOR_CUDA_STRAND] = {};
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
        if (i < count) indices[i] = *(const int64_t *)at(TENSOR_OPERAND_INDEX, i);
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
        if (i < count && axis.check(indices[i]))
            words[i] = *(const Word *)(at(TENSOR_OPERAND_BASE, i) + indices[i] * axis.stride);
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
        if (i < count) *(Word *)at(TENSOR_OPERAND_VALUES, i) = words[i];
}

static bool tensor_cuda_gather(const tensor_gather_task *task) {
    if (task->plan.count == 0) return tensor_cuda_check_indices(task->index);
    tensor_plan plan = task->plan;
    const int64_t *strides = plan.strides[0];
    int bytes = tensor_cuda_bytes(plan.dtypes[TENSOR_OPERAND_VALUES]), word = bytes;
    if (strides[TENSOR_OPERAND_INDEX] == 0 && strides[TENSOR_OPERAND_VALUES] == bytes &&
        strides[TENSOR_OPERAND_BASE] == bytes)
        word = tensor_cuda_common_power((uint64_t)(plan.sizes[0] * bytes | task->index.stride |
                                                   tensor_cuda_alignment(plan, TENSOR_OPERAND_VALUES, 1) |
                                                   tensor_cuda_alignment(plan, TENSOR_OPERAND_BASE, 1)));
    tensor_cuda_coarsen(plan, word / bytes);
    const auto strands = tensor_cuda_strands_of<TENSOR_INDEXING_OPERANDS>(plan);
    return tensor_cuda_with_word(word, [&](auto zero) {
        return tensor_cuda_run_threads(tensor_cuda_gather_words<decltype(zero)>, strands.walk.count, strands,
                                       tensor_cuda_axis_of(task->index));
    });
}

/* ==== cuda/kernels/lstm.cuh ============================================================================= */
/* The LSTM's cell and its derivative: a thread for each unit of each row of the batch. */

template <typename Lane> struct tensor_cuda_lstm_unit {
    using Gates = typename tensor_cuda_formulas<Lane>::tensor_lstm_gates;
    int64_t row, hidden, first_gate;

    TENSOR_CUDA_INLINE explicit tensor_cuda_lstm_unit(const tensor_cuda_divisor &units)
        : row(tensor_cuda_thread()), hidden(units.value) {
        int64_t unit = units.split(row);
        first_gate = 4 * row * hidden + unit;
    }
    static TENSOR_CUDA_INLINE Lane &in(const void *state) {
        return ((Lane *)state)[tensor_cuda_thread()];
    }
    TENSOR_CUDA_INLINE Gates load(const void *gates) const {
        const Lane *from = (const Lane *)gates + first_gate;
        return {from[0], from[hidden], from[2 * hidden], from[3 * hidden]};
    }
    TENSOR_CUDA_INLINE void store(void *gates, Gates values) const {
        Lane *to = (Lane *)gates + first_gate;
        to[0] = values.input;
        to[hidden] = values.forget;
        to[2 * hidden] = values.candidate;
        to[3 * hidden] = values.output;
    }
};

template <typename Lane>
TENSOR_CUDA_KERNEL tensor_cuda_lstm_step(const tensor_lstm_cell_task task, const tensor_cuda_divisor hidden) {
    using Formulas = tensor_cuda_formulas<Lane>;
    const tensor_cuda_lstm_unit<Lane> unit(hidden);
    if (unit.row >= task.batch) return;
    auto gates = unit.load(task.gates);
    const Lane before = unit.in(task.cell_before);
    gates = {Formulas::tensor_v_sigmoid(gates.input), Formulas::tensor_v_sigmoid(gates.forget),
             Formulas::tensor_v_tanh(gates.candidate), Formulas::tensor_v_sigmoid(gates.output)};
    const Lane cell = Formulas::tensor_lstm_next_cell(before, gates.input, gates.forget, gates.candidate);
    unit.store(task.gates, gates);
    unit.in(task.cell) = cell;
    unit.in(task.output) = Formulas::tensor_v_tanh(cell) * gates.output;
}

template <typename Lane>
TENSOR_CUDA_KERNEL tensor_cuda_lstm_step_back(const tensor_lstm_cell_backward_task task,
                                              const tensor_cuda_divisor hidden) {
    using Formulas = tensor_cuda_formulas<Lane>;
    const tensor_cuda_lstm_unit<Lane> unit(hidden);
    if (unit.row >= task.forward.batch) return;
    auto gates = unit.load(task.forward.gates);
    unit.in(task.grad_cell) = Formulas::tensor_lstm_gradients(
        &gates, unit.in(task.forward.cell_before), Formulas::tensor_v_tanh(unit.in(task.forward.cell)),
        unit.in(task.grad_output) + unit.in(task.grad_recurrent), unit.in(task.grad_cell));
    unit.store(task.grad_gates, gates);
}

static bool tensor_cuda_lstm_cell(const tensor_lstm_cell_task *task) {
    auto kernel =
        task->dtype == TENSOR_FLOAT64 ? tensor_cuda_lstm_step<double> : tensor_cuda_lstm_step<float>;
    return tensor_cuda_run_threads(kernel, task->batch * task->hidden, *task,
                                   tensor_cuda_divisor_of(task->hidden));
}

static bool tensor_cuda_lstm_cell_backward(const tensor_lstm_cell_backward_task *task) {
    const tensor_lstm_cell_task &forward = task->forward;
    auto kernel = forward.dtype == TENSOR_FLOAT64 ? tensor_cuda_lstm_step_back<double>
                                                  : tensor_cuda_lstm_step_back<float>;
    return tensor_cuda_run_threads(kernel, forward.batch * forward.hidden, *task,
                                   tensor_cuda_divisor_of(forward.hidden));
}

/* ==== cuda/kernels/folds.cuh ============================================================================ */
/* Folds, and how a team pools them: by shuffles within a warp, and through shared memory between warps.
 * A fold has a Total, its identity(), and an associative join(earlier, later). */

/* The type in which sums and products of `Value` are defined. */
template <typename Value>
using tensor_cuda_wrapping = std::conditional_t<std::is_integral_v<Value>, uint64_t, Value>;

template <typename Value> struct tensor_cuda_sum {
    using Total = Value;
    static TENSOR_CUDA_INLINE Total identity() {
        return 0;
    }
    static TENSOR_CUDA_INLINE Total join(Total a, Total b) {
        return (Total)((tensor_cuda_wrapping<Value>)a + (tensor_cuda_wrapping<Value>)b);
    }
};

template <typename Value> struct tensor_cuda_product {
    using Total = Value;
    static TENSOR_CUDA_INLINE Total identity() {
        return 1;
    }
    static TENSOR_CUDA_INLINE Total join(Total a, Total b) {
        return (Total)((tensor_cuda_wrapping<Value>)a * (tensor_cuda_wrapping<Value>)b);
    }
};

/* ---- Extremes. The least is the greatest of the reversed values. */

template <typename Value> static TENSOR_CUDA_INLINE Value tensor_cuda_bottom() {
    if constexpr (std::is_integral_v<Value>)
        return INT64_MIN;
    else
        return -INFINITY;
}

/* Inverting every bit reverses the order of integers, and unlike negation cannot overflow. */
template <typename Value>
static TENSOR_CUDA_INLINE Value tensor_cuda_reversed_if(bool reverses, Value value) {
    if constexpr (std::is_integral_v<Value>)
        return reverses ? ~value : value;
    else
        return reverses ? -value : value;
}

template <typename Value> static TENSOR_CUDA_INLINE bool tensor_cuda_is_nan(Value value) {
    if constexpr (std::is_integral_v<Value>)
        return false;
    else
        return isnan(value);
}

/* NaN is above every number. */
template <typename Value> static TENSOR_CUDA_INLINE bool tensor_cuda_is_above(Value a, Value b) {
    return !(a <= b) && !tensor_cuda_is_nan(b);
}

template <typename Value> struct tensor_cuda_placed {
    Value value;
    int64_t index;
};

/* ---- Pooling */

/* The value that another lane of the warp holds. All its lanes must call. */
template <typename Value> static TENSOR_CUDA_INLINE Value tensor_cuda_from_lane(Value value, int lane) {
    unsigned words[sizeof(Value) / sizeof(unsigned)];
    memcpy(words, &value, sizeof value);
    TENSOR_CUDA_UNROLL
    for (unsigned &word : words)
        word = __shfl_sync(TENSOR_CUDA_WHOLE_WARP, word, lane & (TENSOR_CUDA_WARP - 1));
    memcpy(&value, words, sizeof value);
    return value;
}

/* The threads of a team are `apart` in the block, and lie within an aligned `span` of it. */
struct tensor_cuda_pool {
    int apart, span;

    TENSOR_CUDA_INLINE tensor_cuda_pool(int size_shift, int apart_shift)
        : apart(1 << apart_shift), span(apart << size_shift) {
    }

    /* Joins the totals of a team's warps, in order. `before` receives that of the earlier warps. */
    template <typename Fold, typename Total>
    TENSOR_CUDA_INLINE Total join_warps(Total own, Total &before) const {
        __shared__ Total totals[TENSOR_CUDA_BLOCK];
        const int hop = apart > TENSOR_CUDA_WARP ? apart : TENSOR_CUDA_WARP, thread = tensor_cuda_seat();
        before = Fold::identity();
        if (span <= hop) return own;
        totals[thread] = own;
        __syncthreads();
        Total total = Fold::identity();
        TENSOR_CUDA_ROLLED
        for (int other = thread & ~(span - hop), left = span; left > 0; other += hop, left -= hop) {
            if (other == thread) before = total;
            total = Fold::join(total, totals[other]);
        }
        __syncthreads();
        return total;
    }

    /* Gives each thread its team's total. The fold is commutative. The whole block must call. */
    template <typename Fold, typename Total> TENSOR_CUDA_INLINE Total total(Total own) const {
        TENSOR_CUDA_ROLLED
        for (int distance = apart; distance < span && distance < TENSOR_CUDA_WARP; distance *= 2)
            own = Fold::join(own, tensor_cuda_from_lane(own, tensor_cuda_seat() ^ distance));
        Total before;
        return join_warps<Fold>(own, before);
    }

    /* The same for any fold. `before` receives the total of the threads of lower rank. */
    template <typename Fold, typename Total> TENSOR_CUDA_INLINE Total scan(Total own, Total &before) const {
        const int reach = span < TENSOR_CUDA_WARP ? span : TENSOR_CUDA_WARP, thread = tensor_cuda_seat();
        Total in_warp = Fold::identity();
        if (apart < reach) {
            TENSOR_CUDA_ROLLED
            for (int distance = apart; distance < reach; distance *= 2) {
                Total earlier = tensor_cuda_from_lane(own, thread - distance);
                if ((thread & (reach - 1)) >= distance) own = Fold::join(earlier, own);
            }
            Total previous = tensor_cuda_from_lane(own, thread - apart);
            if ((thread & (reach - 1)) >= apart) in_warp = previous;
            own = tensor_cuda_from_lane(own, thread | (reach - apart));
        }
        own = join_warps<Fold>(own, before);
        before = Fold::join(before, in_warp);
        return own;
    }
};

/* ==== cuda/kernels/rank_keys.cuh ======================================================================== */
/* What the kernels that sort and select share: elements as unsigned keys in the same order, and the results.
 */

struct tensor_cuda_ranked_line {
    char *source, *values, *indices;
};

struct tensor_cuda_ranking {
    tensor_cuda_ranked_line data;
    int64_t steps[TENSOR_LINE_OPERANDS];
    int64_t length, first, count;
    tensor_rank_rule rule;
    int bytes; /* of an element, and of its key */
    bool is_bool;
    uint64_t sign, infinity; /* the bits of each, or 0 if the dtype has none */
    uint64_t flip;           /* all the bits of a key, if the order is descending */
    tensor_cuda_walk<TENSOR_LINE_OPERANDS> walk;

    TENSOR_CUDA_INLINE tensor_cuda_ranked_line line_at(int64_t line) const {
        int64_t offsets[TENSOR_LINE_OPERANDS];
        walk.find(line, offsets);
        return {data.source + offsets[0], data.values + offsets[1], data.indices + offsets[2]};
    }
    TENSOR_CUDA_INLINE uint64_t bits_at(const tensor_cuda_ranked_line &line, int64_t index) const {
        return tensor_cuda_load_bits(line.source + index * steps[0], bytes);
    }
    TENSOR_CUDA_INLINE uint64_t key_of(uint64_t bits) const {
        return (infinity ? tensor_float_key(bits, sign, infinity) : is_bool ? bits != 0 : bits ^ sign) ^ flip;
    }

    /* Where the wanted ranks start. index_at(rank) gives the index of an element in the sorted line. */
    template <typename IndexAt>
    TENSOR_CUDA_INLINE int64_t first_rank(const tensor_cuda_ranked_line &line, IndexAt index_at) const {
        if (rule == TENSOR_RANK_GIVEN) return first;
        int64_t numbers = infinity ? 0 : length;
        for (int64_t end = length; numbers < end;) {
            int64_t middle = numbers + (end - numbers) / 2;
            if ((bits_at(line, index_at(middle)) & (sign - 1)) > infinity)
                end = middle;
            else
                numbers = middle + 1;
        }
        if (rule == TENSOR_RANK_MEDIAN && numbers < length) return numbers;
        return ((numbers > 0 ? numbers : length) - 1) / 2;
    }

    /* Writes result `place` of a line. The value comes from the source, since keys forget the sign of a zero.
     */
    template <typename IndexAt>
    TENSOR_CUDA_INLINE void write(const tensor_cuda_ranked_line &line, int64_t place,
                                  IndexAt index_at) const {
        int64_t index = index_at(first_rank(line, index_at) + place);
        tensor_cuda_move(line.values + place * steps[1], line.source + index * steps[0], bytes);
        *(int64_t *)(line.indices + place * steps[2]) = index;
    }
};

static uint64_t tensor_cuda_infinity_bits(tensor_dtype dtype) {
    uint64_t bits = 0;
    if (dtype & TENSOR_FLOATS) tensor_store_number(&bits, dtype, tensor_float_number(INFINITY));
    return bits;
}

static tensor_cuda_ranking tensor_cuda_ranking_of(const tensor_rank_task &task) {
    const tensor_lines &lines = task.lines;
    const tensor_dtype dtype = lines.plan.dtypes[0];
    const int bytes = tensor_cuda_bytes(dtype);
    const uint64_t top = (uint64_t)1 << (8 * bytes - 1);
    return {{lines.plan.data[0], lines.plan.data[1], lines.plan.data[2]},
            {lines.steps[0], lines.steps[1], lines.steps[2]},
            lines.length,
            task.first,
            task.count,
            task.rule,
            bytes,
            dtype == TENSOR_BOOL,
            dtype & (TENSOR_BOOL | TENSOR_UINT8) ? 0 : top,
            tensor_cuda_infinity_bits(dtype),
            task.descending ? top | (top - 1) : 0,
            tensor_cuda_walk_of<TENSOR_LINE_OPERANDS>(lines.plan)};
}

/* ---- Sorting within a block */

/* The entries that a block sorts in shared memory. With 64-bit keys they take half of what it may have. */
#define TENSOR_CUDA_SORT_SHIFT 11
#define TENSOR_CUDA_SORT_ROOM (1 << TENSOR_CUDA_SORT_SHIFT)

template <typename Key> struct tensor_cuda_entries {
    Key keys[TENSOR_CUDA_SORT_ROOM];
    uint32_t indices[TENSOR_CUDA_SORT_ROOM];

    /* Sorts after every element. */
    TENSOR_CUDA_INLINE void pad(int slot) {
        keys[slot] = (Key)UINT64_MAX;
        indices[slot] = UINT32_MAX;
    }
    TENSOR_CUDA_INLINE void order(int low, int high) {
        Key a = keys[low], b = keys[high];
        uint32_t of_a = indices[low], of_b = indices[high];
        if (a < b || (a == b && of_a <= of_b)) return;
        keys[low] = b;
        keys[high] = a;
        indices[low] = of_b;
        indices[high] = of_a;
    }
    /* Batcher's bitonic network, on each run of `length` among the first `count`. Both are powers of 2. Ties
     * go to the lower index, which makes it stable. The whole block must call, and it has barriers at both
     * ends. */
    TENSOR_CUDA_INLINE void sort(int count, int length) {
        __syncthreads();
        for (int merged = 2; merged <= length; merged *= 2) {
            for (int distance = merged / 2; distance > 0; distance /= 2) {
                for (int pair = tensor_cuda_seat(); pair < count / 2; pair += TENSOR_CUDA_BLOCK) {
                    int low = 2 * pair - (pair & (distance - 1));
                    order(low, 2 * distance == merged ? low ^ (merged - 1) : low + distance);
                }
                __syncthreads();
            }
        }
    }
};

/* ==== cuda/kernels/teams.cuh ============================================================================ */
/* Lines on the device. A team of threads, from one to a block, shares each line, and takes it a stretch at a
 * time. Neighbouring threads go along a line, or where lines interleave in memory, across them. Lines that
 * are too few to fill the chip are cut into segments, each with a team of its own.
 *
 * All this follows from the operands' sizes and layout, not from the card or its timing, so results repeat.
 */

/* So many blocks keep enough loads under way for the largest cards. */
#define TENSOR_CUDA_ENOUGH_BLOCKS 512
/* Lines that must be cut anyway make a few waves of blocks, so that the last wave matters little. */
#define TENSOR_CUDA_AMPLE_BLOCKS 4096
/* A segment of fewer stretches is not worth the second launch. */
#define TENSOR_CUDA_LEAST_STRETCHES 8
/* Along a line, a smaller team than this would leave parts of its memory transactions unused. */
#define TENSOR_CUDA_LEAST_TEAM_SHIFT 4

/* What one thread does. */
struct tensor_cuda_member {
    char *at[TENSOR_LINE_OPERANDS]; /* the line's first element */
    int64_t line, segment;
    int64_t begin, end; /* of the segment */
    int rank;           /* in the team */
    bool has_line;      /* a team past the last line only keeps the others company at barriers */
};

struct tensor_cuda_teams {
    char *data[TENSOR_LINE_OPERANDS];
    int64_t steps[TENSOR_LINE_OPERANDS];
    tensor_dtype dtypes[TENSOR_LINE_OPERANDS];
    int size_shift;  /* a team has 1 << size_shift threads, */
    int apart_shift; /* which are 1 << apart_shift apart in the block */
    int run_shift;   /* a thread's elements come 1, 4 or 8 in a row */
    int64_t length, segments, segment_length;
    tensor_cuda_divisor blocks_in_segment;
    tensor_cuda_walk<TENSOR_LINE_OPERANDS> walk;

    int64_t blocks() const {
        return blocks_in_segment.value * segments;
    }
    TENSOR_CUDA_INLINE tensor_cuda_member member() const {
        tensor_cuda_member me;
        int team =
            apart_shift ? tensor_cuda_seat() & ((1 << apart_shift) - 1) : tensor_cuda_seat() >> size_shift;
        me.rank = tensor_cuda_seat() >> apart_shift & ((1 << size_shift) - 1);
        me.segment = blocks_in_segment.divide_small(blockIdx.x);
        me.line =
            ((blockIdx.x - me.segment * blocks_in_segment.value) << (TENSOR_CUDA_BLOCK_SHIFT - size_shift)) +
            team;
        me.has_line = me.line < walk.count;
        me.begin = me.segment * segment_length;
        me.end = tensor_lesser(me.begin + segment_length, length);
        int64_t offsets[TENSOR_LINE_OPERANDS];
        walk.find(me.has_line ? me.line : 0, offsets);
        TENSOR_CUDA_UNROLL
        for (int k = 0; k < TENSOR_LINE_OPERANDS; k++)
            me.at[k] = data[k] + offsets[k];
        return me;
    }
    /* Where a segment's summary is kept, among those of all segments and lines. */
    TENSOR_CUDA_INLINE int64_t summary_of(const tensor_cuda_member &me, int64_t segment) const {
        return segment * walk.count + me.line;
    }
};

/* The run_shift that the first `operands` allow. */
static int tensor_cuda_run_shift(const tensor_lines &lines, int operands) {
    int64_t run = tensor_lesser(tensor_cuda_common_power((uint64_t)lines.length), TENSOR_CUDA_OCTET);
    for (int k = 0; k < operands; k++) {
        int bytes = tensor_cuda_bytes(lines.plan.dtypes[k]);
        if (!(lines.plan.dtypes[k] & (TENSOR_HALVES | TENSOR_FLOAT32)) || lines.steps[k] != bytes) return 0;
        run = tensor_lesser(run, tensor_cuda_alignment(lines.plan, k, lines.plan.count > 1 ? 0 : 1) / bytes);
    }
    return run < TENSOR_CUDA_QUAD ? 0 : tensor_cuda_shift_for(run);
}

/* Each thread takes `each` elements of a stretch. While lines are plenty, teams shrink to have up to
 * `stretches`, which spreads the cost of starting and pooling. The lines are left whole. */
static tensor_cuda_teams tensor_cuda_form_teams(const tensor_lines &lines, int each, int stretches) {
    const tensor_plan &plan = lines.plan;
    tensor_cuda_teams teams = {};
    for (int k = 0; k < plan.operands; k++) {
        teams.data[k] = plan.data[k];
        teams.steps[k] = lines.steps[k];
        teams.dtypes[k] = plan.dtypes[k];
    }
    bool interleave = plan.count > 1 && plan.strides[0][0] > 0 && plan.strides[0][0] < lines.steps[0];
    int across_shift = interleave ? tensor_cuda_shift_for(tensor_lesser(plan.sizes[0], TENSOR_CUDA_WARP)) : 0;
    teams.size_shift = tensor_cuda_shift_for(
        tensor_lesser(tensor_divide_up(lines.length, each), TENSOR_CUDA_BLOCK >> across_shift));
    while (teams.size_shift > (interleave ? 0 : TENSOR_CUDA_LEAST_TEAM_SHIFT) &&
           lines.length < (int64_t)each * stretches << teams.size_shift &&
           plan.count >> (TENSOR_CUDA_BLOCK_SHIFT - teams.size_shift) >= TENSOR_CUDA_AMPLE_BLOCKS / 2)
        teams.size_shift--;
    teams.apart_shift = interleave ? TENSOR_CUDA_BLOCK_SHIFT - teams.size_shift : 0;
    teams.length = teams.segment_length = lines.length;
    teams.segments = 1;
    teams.blocks_in_segment =
        tensor_cuda_divisor_of(tensor_divide_up(plan.count, TENSOR_CUDA_BLOCK >> teams.size_shift));
    teams.walk = tensor_cuda_walk_of<TENSOR_LINE_OPERANDS>(plan);
    return teams;
}

/* Cuts the lines as far as fills the chip, into no more than about `most` segments and no fewer than `least`.
 */
static void tensor_cuda_cut_lines(tensor_cuda_teams &teams, int each, int64_t least, int64_t most) {
    int64_t stretch = (int64_t)each << teams.size_shift, stretches = tensor_divide_up(teams.length, stretch);
    int64_t blocks = teams.blocks_in_segment.value;
    int64_t wanted = blocks < TENSOR_CUDA_ENOUGH_BLOCKS ? TENSOR_CUDA_AMPLE_BLOCKS / blocks : 1;
    wanted = tensor_lesser(tensor_lesser(wanted, most), stretches / TENSOR_CUDA_LEAST_STRETCHES);
    teams.segment_length = tensor_divide_up(stretches, tensor_greater(wanted, least)) * stretch;
    teams.segments = tensor_divide_up(teams.length, teams.segment_length);
}

/* ---- Kernels that write whole lines */

/* With segments, one launch sums each up, and a second reads those summaries and writes the results. */
enum tensor_cuda_phase { TENSOR_CUDA_ONLY_PHASE, TENSOR_CUDA_SUMMING_PHASE, TENSOR_CUDA_WRITING_PHASE };

/* The summaries that each thread of the second launch reads, at most. */
#define TENSOR_CUDA_MOST_SUMMARIES 32

template <typename Summary>
static bool tensor_cuda_run_phases(void (*kernel)(tensor_cuda_teams, bool, tensor_cuda_phase, Summary *),
                                   tensor_cuda_teams teams, int each, bool option) {
    tensor_cuda_cut_lines(teams, each, 1, TENSOR_CUDA_MOST_SUMMARIES << teams.size_shift);
    auto run = [&](tensor_cuda_phase phase, Summary *summaries) {
        return tensor_cuda_run_blocks(kernel, teams.blocks(), teams, option, phase, summaries);
    };
    if (teams.segments == 1) return run(TENSOR_CUDA_ONLY_PHASE, nullptr);
    tensor_cuda_scratch summaries(tensor_cuda_room(teams.segments * teams.walk.count, sizeof(Summary)));
    return summaries && run(TENSOR_CUDA_SUMMING_PHASE, summaries.as<Summary>()) &&
           run(TENSOR_CUDA_WRITING_PHASE, summaries.as<Summary>());
}

/* ==== cuda/kernels/select.cuh =========================================================================== */
/* Selects a few ranks from long lines without sorting them, as topk wants. A block finds the key of the last
 * wanted rank a digit at a time, gathers the elements up to it, and sorts only those. If lines are few, each
 * block takes a segment, and the winners of all segments then compete in the same way. */

/* A digit has as many values as a block has threads. */
#define TENSOR_CUDA_DIGIT_BITS TENSOR_CUDA_BLOCK_SHIFT
/* A segment stays in the cache from one pass to the next, and is far longer than the most that it passes on.
 */
#define TENSOR_CUDA_SELECT_SEGMENT (TENSOR_CUDA_SORT_ROOM << 4)

/* One round. Candidates and winners are indices in a line, and so many lie together for each line. */
struct tensor_cuda_round {
    const uint32_t *candidates; /* NULL for all the elements */
    uint32_t *winners;          /* NULL in the last round */
    uint32_t length, segment_length, segments, wanted;
};

/* Elements compete by their keys and then by their indices, so no two tie. This is the leading digits of
 * both. */
template <typename Key> struct tensor_cuda_bar {
    Key key, key_mask;
    uint32_t index, index_mask;

    TENSOR_CUDA_INLINE bool matches(Key its_key, uint32_t its_index) const {
        return (its_key & key_mask) == key && (its_index & index_mask) == index;
    }
    TENSOR_CUDA_INLINE bool admits(Key its_key, uint32_t its_index) const {
        return (its_key & key_mask) < key ||
               ((its_key & key_mask) == key && (its_index & index_mask) <= index);
    }
    /* A digit's place is in bits, and those of the index are the lowest 32. */
    static TENSOR_CUDA_INLINE unsigned digit_of(Key its_key, uint32_t its_index, int place) {
        return (unsigned)(place >= 32 ? its_key >> (place - 32) : its_index >> place) % TENSOR_CUDA_BLOCK;
    }
    TENSOR_CUDA_INLINE void append(unsigned digit, int place) {
        if (place >= 32) {
            key |= (Key)digit << (place - 32);
            key_mask |= (Key)(TENSOR_CUDA_BLOCK - 1) << (place - 32);
        } else {
            index |= digit << place;
            index_mask |= (TENSOR_CUDA_BLOCK - 1u) << place;
        }
    }
};

/* A bar that admits at least `wanted` of the `count` candidates and at most `room`. each(visit) calls
 * visit(key, index) on this thread's share of them. */
template <typename Key, typename Each>
static TENSOR_CUDA_INLINE tensor_cuda_bar<Key>
tensor_cuda_find_bar(int key_bits, unsigned count, unsigned wanted, unsigned room, Each each) {
    __shared__ unsigned tallies[TENSOR_CUDA_BLOCK];
    __shared__ struct { unsigned digit, below, matching; } chosen;
    tensor_cuda_bar<Key> bar = {};
    unsigned below = 0, matching = count;
    for (int place = 32 + key_bits - TENSOR_CUDA_DIGIT_BITS; below + matching > room;
         place -= TENSOR_CUDA_DIGIT_BITS) {
        tallies[tensor_cuda_seat()] = 0;
        __syncthreads();
        each([&](Key key, uint32_t index) {
            if (bar.matches(key, index)) atomicAdd(&tallies[bar.digit_of(key, index, place)], 1u);
        });
        __syncthreads();
        unsigned tally = tallies[tensor_cuda_seat()], before;
        tensor_cuda_pool(TENSOR_CUDA_BLOCK_SHIFT, 0).scan<tensor_cuda_sum<unsigned>>(tally, before);
        before += below;
        if (before < wanted && wanted <= before + tally) chosen = {threadIdx.x, before, tally};
        __syncthreads();
        bar.append(chosen.digit, place);
        below = chosen.below;
        matching = chosen.matching;
    }
    return bar;
}

template <typename Key>
TENSOR_CUDA_KERNEL tensor_cuda_select_round(const tensor_cuda_ranking job, const tensor_cuda_round round,
                                            int room) {
    __shared__ tensor_cuda_entries<Key> entries;
    __shared__ unsigned admitted;
    const int64_t number = blockIdx.x / round.segments;
    const uint32_t segment = blockIdx.x % round.segments, begin = segment * round.segment_length;
    const uint32_t end = segment + 1 < round.segments ? begin + round.segment_length : round.length;
    const tensor_cuda_ranked_line line = job.line_at(number);
    auto each = [&](auto visit) {
        for (uint32_t start = begin + tensor_cuda_seat(); start < end;
             start += TENSOR_CUDA_STRAND * TENSOR_CUDA_BLOCK) {
            uint32_t indices[TENSOR_CUDA_STRAND];
            uint64_t bits[TENSOR_CUDA_STRAND];
            TENSOR_CUDA_UNROLL
            for (int i = 0; i < TENSOR_CUDA_STRAND; i++) {
                uint32_t at = start + i * TENSOR_CUDA_BLOCK < end ? start + i * TENSOR_CUDA_BLOCK : start;
                indices[i] = round.candidates ? round.candidates[number * round.length + at] : at;
                bits[i] = job.bits_at(line, indices[i]);
            }
            TENSOR_CUDA_UNROLL
            for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
                if (start + i * TENSOR_CUDA_BLOCK < end) visit((Key)job.key_of(bits[i]), indices[i]);
        }
    };

    const tensor_cuda_bar<Key> bar =
        tensor_cuda_find_bar<Key>(8 * job.bytes, end - begin, round.wanted, room, each);
    for (int slot = tensor_cuda_seat(); slot < room; slot += TENSOR_CUDA_BLOCK)
        entries.pad(slot);
    if (tensor_cuda_seat() == 0) admitted = 0;
    __syncthreads();
    each([&](Key key, uint32_t index) {
        if (!bar.admits(key, index)) return;
        unsigned slot = atomicAdd(&admitted, 1u);
        entries.keys[slot] = key;
        entries.indices[slot] = index;
    });
    entries.sort(room, room);
    for (int64_t place = tensor_cuda_seat(); place < (round.winners ? round.wanted : job.count);
         place += TENSOR_CUDA_BLOCK) {
        if (round.winners)
            round.winners[(int64_t)blockIdx.x * round.wanted + place] = entries.indices[place];
        else
            job.write(line, place, [&](int64_t rank) { return entries.indices[rank]; });
    }
}

static bool tensor_cuda_can_select(const tensor_cuda_ranking &job) {
    return job.rule == TENSOR_RANK_GIVEN && job.first + job.count <= TENSOR_CUDA_SORT_ROOM &&
           job.length <= INT32_MAX;
}

/* The last segment also takes what is left over, so each has enough candidates. */
static bool tensor_cuda_select_ranks(const tensor_cuda_ranking &job, const uint32_t *candidates,
                                     int64_t length) {
    const int64_t wanted = job.first + job.count, lines = job.walk.count;
    const int64_t segments =
        lines < TENSOR_CUDA_ENOUGH_BLOCKS ? tensor_greater(length / TENSOR_CUDA_SELECT_SEGMENT, 1) : 1;
    /* Room to spare saves passes, and each thread has a pair to order anyway. */
    const int room = 1 << tensor_greater(tensor_cuda_shift_for(wanted), TENSOR_CUDA_BLOCK_SHIFT + 1);
    auto kernel = job.bytes == 8 ? tensor_cuda_select_round<uint64_t> : tensor_cuda_select_round<uint32_t>;
    tensor_cuda_round round = {candidates,         nullptr,
                               (uint32_t)length,   TENSOR_CUDA_SELECT_SEGMENT,
                               (uint32_t)segments, (uint32_t)wanted};
    if (segments == 1) return tensor_cuda_run_blocks(kernel, lines, job, round, room);
    tensor_cuda_scratch winners(tensor_cuda_room(lines * segments * wanted, sizeof(uint32_t)));
    round.winners = winners.as<uint32_t>();
    return winners && tensor_cuda_run_blocks(kernel, lines * segments, job, round, room) &&
           tensor_cuda_select_ranks(job, round.winners, segments * wanted);
}

/* ==== cuda/kernels/rank.cuh ============================================================================= */
/* The kernel that sorts and selects. Short lines are sorted in shared memory. Long ones go to CUB's radix
 * sort all together, and a second stable sort, by line, parts them again. */

/* ---- Short lines */

/* Each line is padded to 1 << length_shift entries, and a block has 1 << room_shift. */
template <typename Key>
TENSOR_CUDA_KERNEL tensor_cuda_sort_short_lines(const tensor_cuda_ranking job, int length_shift,
                                                int room_shift) {
    __shared__ tensor_cuda_entries<Key> entries;
    const int64_t first_line = (int64_t)blockIdx.x << (room_shift - length_shift);
    const int room = 1 << room_shift, padded = 1 << length_shift;
    for (int slot = tensor_cuda_seat(); slot < room; slot += TENSOR_CUDA_BLOCK) {
        int64_t line = first_line + (slot >> length_shift);
        int index = slot & (padded - 1);
        entries.pad(slot);
        if (line >= job.walk.count || index >= job.length) continue;
        entries.keys[slot] = (Key)job.key_of(job.bits_at(job.line_at(line), index));
        entries.indices[slot] = index;
    }
    entries.sort(room, padded);
    for (int slot = tensor_cuda_seat(); slot < room; slot += TENSOR_CUDA_BLOCK) {
        int64_t line = first_line + (slot >> length_shift);
        int place = slot & (padded - 1);
        if (line < job.walk.count && place < job.count)
            job.write(job.line_at(line), place,
                      [&](int64_t rank) { return entries.indices[slot - place + rank]; });
    }
}

static bool tensor_cuda_rank_short_lines(const tensor_cuda_ranking &job) {
    int length_shift = tensor_cuda_shift_for(job.length);
    /* Each thread has at least a pair. */
    int room_shift = (int)tensor_greater(length_shift, TENSOR_CUDA_BLOCK_SHIFT + 1);
    auto kernel =
        job.bytes == 8 ? tensor_cuda_sort_short_lines<uint64_t> : tensor_cuda_sort_short_lines<uint32_t>;
    return tensor_cuda_run_blocks(kernel, tensor_divide_up(job.walk.count, 1 << (room_shift - length_shift)),
                                  job, length_shift, room_shift);
}

/* ---- Long lines. A payload is an element's position among all the lines. */

template <typename Word>
TENSOR_CUDA_KERNEL tensor_cuda_key_elements(const tensor_cuda_ranking job, const tensor_cuda_divisor length,
                                            Word *keys, Word *payloads) {
    int64_t position = tensor_cuda_thread(), line = position, index = length.split(line);
    if (line >= job.walk.count) return;
    keys[position] = (Word)job.key_of(job.bits_at(job.line_at(line), index));
    payloads[position] = (Word)position;
}

template <typename Word>
TENSOR_CUDA_KERNEL tensor_cuda_key_lines(int64_t count, const tensor_cuda_divisor length, Word *keys,
                                         const Word *payloads) {
    if (tensor_cuda_thread() >= count) return;
    int64_t line = (int64_t)payloads[tensor_cuda_thread()];
    length.split(line);
    keys[tensor_cuda_thread()] = (Word)line;
}

template <typename Word>
TENSOR_CUDA_KERNEL tensor_cuda_write_ranks(const tensor_cuda_ranking job, const tensor_cuda_divisor count,
                                           const Word *payloads) {
    int64_t line = tensor_cuda_thread(), place = count.split(line), start = line * job.length;
    if (line < job.walk.count)
        job.write(job.line_at(line), place,
                  [&](int64_t rank) { return (int64_t)payloads[start + rank] - start; });
}

template <typename Word> static bool tensor_cuda_rank_long_lines(const tensor_cuda_ranking &job) {
    const int64_t lines = job.walk.count, count = lines * job.length;
    const tensor_cuda_divisor length = tensor_cuda_divisor_of(job.length);
    tensor_cuda_pairs<Word> pairs(count);
    if (!pairs ||
        !tensor_cuda_run_threads(tensor_cuda_key_elements<Word>, count, job, length, pairs.keys(),
                                 pairs.payloads()) ||
        !pairs.sort(8 * job.bytes))
        return false;
    if (lines > 1 && !tensor_cuda_run_threads(tensor_cuda_key_lines<Word>, count, count, length, pairs.keys(),
                                              pairs.payloads()))
        return false;
    return pairs.sort(tensor_cuda_shift_for(lines)) &&
           tensor_cuda_run_threads(tensor_cuda_write_ranks<Word>, lines * job.count, job,
                                   tensor_cuda_divisor_of(job.count), pairs.payloads());
}

static bool tensor_cuda_rank(const tensor_rank_task *task) {
    const tensor_cuda_ranking job = tensor_cuda_ranking_of(*task);
    if (job.length <= TENSOR_CUDA_SORT_ROOM) return tensor_cuda_rank_short_lines(job);
    if (tensor_cuda_can_select(job)) return tensor_cuda_select_ranks(job, nullptr, job.length);
    return job.bytes == 8 || job.walk.count * job.length > INT32_MAX
               ? tensor_cuda_rank_long_lines<uint64_t>(job)
               : tensor_cuda_rank_long_lines<uint32_t>(job);
}

/* ==== cuda/kernels/batch.cuh ============================================================================ */
/* A batch: one thread's elements of a stretch, which a team shares so that its accesses coalesce. */

/* 64 bytes under way for each thread cover the wait for memory, and leave registers for enough threads. */
template <typename Lane> constexpr int tensor_cuda_batch_size = 64 / sizeof(Lane);

/* The shifts are those of tensor_cuda_teams. Only floats come in runs, and the line is whole runs. */
template <typename Lane, int Size = tensor_cuda_batch_size<Lane>> struct tensor_cuda_batch {
    static constexpr tensor_dtype wide_dtypes = TENSOR_HALVES | TENSOR_FLOAT32;
    int64_t first;
    int count; /* the slots from here on lie past the end */
    int size_shift, run_shift;

    /* `left` counts the elements from the start of the stretch to the end of the line or segment. */
    TENSOR_CUDA_INLINE tensor_cuda_batch(int64_t start, int64_t left, int rank, int team_shift,
                                         int shift_of_run)
        : first(start + (rank << shift_of_run)), size_shift(team_shift), run_shift(shift_of_run) {
        int runs = (int)tensor_lesser(left, Size << size_shift) >> run_shift;
        count = (runs - rank + (1 << size_shift) - 1) >> size_shift << run_shift;
    }
    /* In the line. It rises with the slot. */
    TENSOR_CUDA_INLINE int64_t index(int slot) const {
        return first + ((slot & ((1 << run_shift) - 1)) + (slot >> run_shift << (run_shift + size_shift)));
    }
    TENSOR_CUDA_INLINE tensor_cuda_octet_place place(char *line, tensor_dtype dtype, int slot) const {
        const int bytes = dtype == TENSOR_FLOAT32 ? 4 : 2;
        char *at = line + first * bytes + (slot * bytes << size_shift);
        return {at, at + (slot + TENSOR_CUDA_QUAD < count ? TENSOR_CUDA_QUAD * bytes << size_shift : 0),
                dtype, 1 << run_shift == TENSOR_CUDA_OCTET};
    }

    /* Slots past the end receive anything. */
    template <tensor_dtype Dtypes>
    TENSOR_CUDA_INLINE void load(Lane (&values)[Size], char *line, int64_t step, tensor_dtype dtype) const {
        if constexpr (std::is_same_v<Lane, float>) {
            if (run_shift) {
                tensor_cuda_octet octets[Size / TENSOR_CUDA_OCTET] = {};
                TENSOR_CUDA_UNROLL
                for (int slot = 0; slot < Size; slot += TENSOR_CUDA_OCTET)
                    if (slot < count)
                        octets[slot / TENSOR_CUDA_OCTET] =
                            tensor_cuda_fetch_octet<wide_dtypes>(place(line, dtype, slot));
                TENSOR_CUDA_UNROLL
                for (int slot = 0; slot < Size; slot += TENSOR_CUDA_OCTET)
                    tensor_cuda_decode_octet<wide_dtypes>(values + slot, octets[slot / TENSOR_CUDA_OCTET],
                                                          dtype);
                return;
            }
        }
        tensor_cuda_load_some<Dtypes>(values, line + (count ? first * step : 0), step << size_shift, count,
                                      dtype);
    }

    template <tensor_dtype Dtypes>
    TENSOR_CUDA_INLINE void store(char *line, int64_t step, tensor_dtype dtype,
                                  const Lane (&values)[Size]) const {
        if constexpr (std::is_same_v<Lane, float>) {
            if (run_shift) {
                TENSOR_CUDA_UNROLL
                for (int slot = 0; slot < Size; slot += TENSOR_CUDA_OCTET)
                    if (slot < count)
                        tensor_cuda_store_octet<wide_dtypes>(place(line, dtype, slot), values + slot);
                return;
            }
        }
        if (count)
            tensor_cuda_store_some<Dtypes>(line + first * step, step << size_shift, count, dtype, values);
    }
};

/* The floating dtypes that are computed in this type. */
template <typename Lane>
constexpr tensor_dtype tensor_cuda_floats_of = sizeof(Lane) == 8 ? TENSOR_FLOAT64
                                                                 : TENSOR_HALVES | TENSOR_FLOAT32;

/* ==== cuda/kernels/reduce.cuh =========================================================================== */
/* The reduce kernel. The totals of a line's segments form a shorter line, which is reduced in turn. */

/* No running total takes more additions than this, which bounds the rounding error. */
#define TENSOR_CUDA_MOST_STRETCHES 256

template <typename Lane> struct tensor_cuda_reduction {
    tensor_fold_kind fold;
    bool root;
    Lane divisor;
    Lane *totals;                  /* receives those of the segments, if there are several, */
    int64_t *indices;              /* and their indices, if any are wanted */
    const int64_t *source_indices; /* if the source is such totals */
    tensor_cuda_teams teams;
};

template <typename Lane> struct tensor_cuda_first_extreme {
    using Total = tensor_cuda_placed<Lane>;
    static TENSOR_CUDA_INLINE Total identity() {
        return {tensor_cuda_bottom<Lane>(), INT64_MAX};
    }
    static TENSOR_CUDA_INLINE Total join(Total a, Total b) {
        bool keeps = a.index < b.index ? !tensor_cuda_is_above(b.value, a.value)
                                       : tensor_cuda_is_above(a.value, b.value);
        return keeps ? a : b;
    }
};

/* Calls visit(batch, values) for each of this thread's batches of the source. */
template <typename Lane, typename Visit>
static TENSOR_CUDA_INLINE void tensor_cuda_read_segment(const tensor_cuda_teams &teams,
                                                        const tensor_cuda_member &me, Visit visit) {
    constexpr int size = tensor_cuda_batch_size<Lane>;
    for (int64_t start = me.begin; me.has_line && start < me.end; start += size << teams.size_shift) {
        const tensor_cuda_batch<Lane> batch(start, me.end - start, me.rank, teams.size_shift,
                                            teams.run_shift);
        if (batch.count == 0) break;
        Lane values[size];
        batch.template load<TENSOR_ALL_DTYPES>(values, me.at[0], teams.steps[0], teams.dtypes[0]);
        visit(batch, values);
    }
}

template <typename Lane>
static TENSOR_CUDA_INLINE void tensor_cuda_deliver(const tensor_cuda_reduction<Lane> &job,
                                                   const tensor_cuda_member &me, Lane total) {
    if (job.totals) {
        job.totals[job.teams.summary_of(me, me.segment)] = total;
        return;
    }
    if constexpr (std::is_floating_point_v<Lane>) {
        total /= job.divisor;
        if (job.root) total = std::sqrt(total);
    }
    tensor_cuda_store(me.at[1], job.teams.dtypes[1], total);
}

/* Sums, sums of squares and products. */
template <typename Fold, typename Lane = typename Fold::Total>
TENSOR_CUDA_KERNEL tensor_cuda_reduce_totals(const tensor_cuda_reduction<Lane> job) {
    const tensor_cuda_teams &teams = job.teams;
    const tensor_cuda_member me = teams.member();
    const bool squares = std::is_floating_point_v<Lane> && job.fold == TENSOR_FOLD_SQUARES;
    const Lane center = squares && me.at[2] ? tensor_cuda_load<Lane>(me.at[2], teams.dtypes[2]) : 0;
    Lane total = Fold::identity();
    tensor_cuda_read_segment<Lane>(teams, me, [&](const auto &batch, auto &values) {
        if (squares) {
            TENSOR_CUDA_UNROLL
            for (Lane &value : values)
                value = (value - center) * (value - center);
        }
        Lane part = values[0];
        TENSOR_CUDA_UNROLL
        for (int slot = 1; slot < tensor_cuda_batch_size<Lane>; slot++)
            if (slot < batch.count) part = Fold::join(part, values[slot]);
        total = Fold::join(total, part);
    });
    total = tensor_cuda_pool(teams.size_shift, teams.apart_shift).total<Fold>(total);
    if (me.has_line && me.rank == 0) tensor_cuda_deliver(job, me, total);
}

template <typename Lane>
TENSOR_CUDA_KERNEL tensor_cuda_reduce_extremes(const tensor_cuda_reduction<Lane> job) {
    using Fold = tensor_cuda_first_extreme<Lane>;
    const tensor_cuda_teams &teams = job.teams;
    const tensor_cuda_member me = teams.member();
    const bool least = job.fold == TENSOR_FOLD_MIN;
    typename Fold::Total best = Fold::identity();
    tensor_cuda_read_segment<Lane>(teams, me, [&](const auto &batch, auto &values) {
        Lane top = tensor_cuda_reversed_if(least, values[0]);
        int top_slot = 0;
        TENSOR_CUDA_UNROLL
        for (int slot = 1; slot < tensor_cuda_batch_size<Lane>; slot++) {
            Lane value = tensor_cuda_reversed_if(least, values[slot]);
            if (slot >= batch.count || !tensor_cuda_is_above(value, top)) continue;
            top = value;
            top_slot = slot;
        }
        best = Fold::join(best, {top, batch.index(top_slot)});
    });
    best = tensor_cuda_pool(teams.size_shift, teams.apart_shift).total<Fold>(best);
    if (!me.has_line || me.rank != 0) return;
    tensor_cuda_deliver(job, me, tensor_cuda_reversed_if(least, best.value));
    if (!me.at[2]) return;
    if (job.source_indices) best.index = job.source_indices[teams.summary_of(me, best.index)];
    *(job.indices ? job.indices + teams.summary_of(me, me.segment) : (int64_t *)me.at[2]) = best.index;
}

/* The task that finishes `task` from the totals of its segments. */
static tensor_reduce_task tensor_cuda_reduction_of_totals(tensor_reduce_task task, char *totals,
                                                          int64_t segments) {
    tensor_plan &plan = task.lines.plan;
    int64_t stride = tensor_cuda_bytes(task.compute);
    plan.data[0] = totals;
    plan.dtypes[0] = task.compute;
    for (int axis = 0; axis < plan.axes; axis++) {
        plan.strides[axis][0] = stride;
        stride *= plan.sizes[axis];
    }
    task.lines.steps[0] = stride;
    task.lines.length = segments;
    if (task.fold == TENSOR_FOLD_SQUARES) task.fold = TENSOR_FOLD_SUM;
    return task;
}

template <typename Lane>
static bool tensor_cuda_reduce_in(const tensor_reduce_task &task, const int64_t *source_indices) {
    constexpr int each = tensor_cuda_batch_size<Lane>;
    const bool is_extreme = task.fold == TENSOR_FOLD_MAX || task.fold == TENSOR_FOLD_MIN;
    auto kernel = is_extreme                         ? tensor_cuda_reduce_extremes<Lane>
                  : task.fold == TENSOR_FOLD_PRODUCT ? tensor_cuda_reduce_totals<tensor_cuda_product<Lane>>
                                                     : tensor_cuda_reduce_totals<tensor_cuda_sum<Lane>>;
    tensor_cuda_reduction<Lane> job = {task.fold,
                                       task.root,
                                       1,
                                       nullptr,
                                       nullptr,
                                       source_indices,
                                       tensor_cuda_form_teams(task.lines, each, TENSOR_CUDA_LEAST_STRETCHES)};
    tensor_cuda_teams &teams = job.teams;
    if (std::is_floating_point_v<Lane>) job.divisor = (Lane)task.divisor;
    if (std::is_same_v<Lane, float>) teams.run_shift = tensor_cuda_run_shift(task.lines, 1);
    int64_t least = tensor_divide_up(teams.length, (TENSOR_CUDA_MOST_STRETCHES * each) << teams.size_shift);
    tensor_cuda_cut_lines(teams, each, least, INT64_MAX);
    if (teams.segments == 1) return tensor_cuda_run_blocks(kernel, teams.blocks(), job);

    int64_t count = teams.segments * teams.walk.count;
    bool has_indices = is_extreme && teams.data[2];
    tensor_cuda_scratch partials(tensor_cuda_room(count, sizeof(Lane) + has_indices * sizeof(int64_t)));
    if (!partials) return false;
    job.indices = has_indices ? partials.as<int64_t>() : nullptr;
    job.totals = (Lane *)(partials.as<int64_t>() + has_indices * count);
    return tensor_cuda_run_blocks(kernel, teams.blocks(), job) &&
           tensor_cuda_reduce_in<Lane>(
               tensor_cuda_reduction_of_totals(task, (char *)job.totals, teams.segments), job.indices);
}

static bool tensor_cuda_reduce(const tensor_reduce_task *task) {
    return tensor_cuda_with_lane(
        task->compute, [&](auto lane) { return tensor_cuda_reduce_in<decltype(lane)>(*task, nullptr); });
}

/* ==== cuda/kernels/scan.cuh ============================================================================= */
/* The scan kernel. A thread scans an octet of neighbours, and its team scans their totals. CUB's scan would
 * read one long line only once, but the order of its additions depends on timing, and so would its results.
 */

struct tensor_cuda_log_sum {
    using Total = double;
    static TENSOR_CUDA_INLINE Total identity() {
        return tensor_cuda_bottom<double>();
    }
    static __device__ TENSOR_NO_INLINE Total join(Total a, Total b) {
        return tensor_cuda_formulas<double>::tensor_formula_logaddexp(a, b);
    }
};

/* The identity wins a tie with an earlier total, but then so does whatever element follows. */
template <typename Lane> struct tensor_cuda_last_extreme {
    using Total = tensor_cuda_placed<Lane>;
    static TENSOR_CUDA_INLINE Total identity() {
        return {tensor_cuda_bottom<Lane>(), 0};
    }
    static TENSOR_CUDA_INLINE Total join(Total earlier, Total later) {
        return tensor_cuda_is_above(earlier.value, later.value) ? earlier : later;
    }
};

/* `count` neighbours in a line, from `first` on. They come in runs only if they are float32. */
template <typename Lane> struct tensor_cuda_neighbours {
    int64_t first;
    int count;
    Lane values[TENSOR_CUDA_OCTET];

    TENSOR_CUDA_INLINE tensor_cuda_octet_place place(char *line) const {
        char *at = line + first * (int64_t)sizeof(float);
        return {at, count > TENSOR_CUDA_QUAD ? at + sizeof(uint4) : at, TENSOR_FLOAT32, false};
    }
    TENSOR_CUDA_INLINE void load(const tensor_cuda_teams &teams, char *line) {
        if (!teams.run_shift)
            return tensor_cuda_load_some(values, line + first * teams.steps[0], teams.steps[0], count,
                                         teams.dtypes[0]);
        float floats[TENSOR_CUDA_OCTET];
        tensor_cuda_decode_octet(floats, tensor_cuda_fetch_octet(place(line)), TENSOR_FLOAT32);
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_OCTET; i++)
            values[i] = (Lane)floats[i];
    }
    TENSOR_CUDA_INLINE void store(const tensor_cuda_teams &teams, char *line) const {
        constexpr tensor_dtype dtypes = std::is_integral_v<Lane> ? TENSOR_EXACT_DTYPES : TENSOR_FLOATS;
        if (!teams.run_shift)
            return tensor_cuda_store_some<dtypes>(line + first * teams.steps[1], teams.steps[1], count,
                                                  teams.dtypes[1], values);
        float floats[TENSOR_CUDA_OCTET];
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_OCTET; i++)
            floats[i] = (float)values[i];
        tensor_cuda_store_octet(place(line), floats);
    }

    /* Joins element `i` to `total`. `least` reverses the values of an extreme. */
    template <typename Fold, typename Total>
    TENSOR_CUDA_INLINE Total join(Total total, int i, bool least) const {
        if constexpr (std::is_same_v<Total, Lane>)
            return Fold::join(total, values[i]);
        else
            return Fold::join(total, {tensor_cuda_reversed_if(least, values[i]), first + i});
    }
};

/* The total of the segments before this one. Each thread first joins some that follow each other. */
template <typename Fold, typename Total>
static TENSOR_CUDA_INLINE Total tensor_cuda_earlier_segments(const tensor_cuda_teams &teams,
                                                             const tensor_cuda_member &me,
                                                             const Total *summaries) {
    int64_t share = (me.segment >> teams.size_shift) + 1,
            end = tensor_lesser((me.rank + 1) * share, me.segment);
    Total total = Fold::identity(), before;
    TENSOR_CUDA_ROLLED
    for (int64_t segment = me.rank * share; me.has_line && segment < end; segment++)
        total = Fold::join(total, summaries[teams.summary_of(me, segment)]);
    return tensor_cuda_pool(teams.size_shift, teams.apart_shift).scan<Fold>(total, before);
}

template <typename Lane, typename Fold, typename Total = typename Fold::Total>
TENSOR_CUDA_KERNEL tensor_cuda_scan_lines(const tensor_cuda_teams teams, bool least, tensor_cuda_phase phase,
                                          Total *summaries) {
    const tensor_cuda_member me = teams.member();
    Total carried = Fold::identity();
    if (phase == TENSOR_CUDA_WRITING_PHASE)
        carried = tensor_cuda_earlier_segments<Fold>(teams, me, summaries);

    for (int64_t start = me.begin; start < me.end; start += TENSOR_CUDA_OCTET << teams.size_shift) {
        tensor_cuda_neighbours<Lane> own = {start + (int64_t)me.rank * TENSOR_CUDA_OCTET, 0, {}};
        if (me.has_line && own.first < me.end)
            own.count = (int)tensor_lesser(me.end - own.first, TENSOR_CUDA_OCTET);
        if (own.count) own.load(teams, me.at[0]);
        Total total = Fold::identity(), running;
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_OCTET; i++)
            if (i < own.count) total = own.template join<Fold>(total, i, least);
        total = tensor_cuda_pool(teams.size_shift, teams.apart_shift).scan<Fold>(total, running);
        running = Fold::join(carried, running);
        carried = Fold::join(carried, total);
        if (phase == TENSOR_CUDA_SUMMING_PHASE || own.count == 0) continue;

        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_OCTET; i++) {
            running = own.template join<Fold>(running, i, least);
            if constexpr (std::is_same_v<Total, Lane>) {
                own.values[i] = running;
            } else {
                own.values[i] = tensor_cuda_reversed_if(least, running.value);
                if (i < own.count) *(int64_t *)(me.at[2] + (own.first + i) * teams.steps[2]) = running.index;
            }
        }
        own.store(teams, me.at[1]);
    }
    if (phase == TENSOR_CUDA_SUMMING_PHASE && me.has_line && me.rank == 0)
        summaries[teams.summary_of(me, me.segment)] = carried;
}

template <typename Lane> static bool tensor_cuda_scan_in(const tensor_scan_task &task) {
    tensor_cuda_teams teams =
        tensor_cuda_form_teams(task.lines, TENSOR_CUDA_OCTET, TENSOR_CUDA_LEAST_STRETCHES);
    if ((teams.dtypes[0] | teams.dtypes[1]) == TENSOR_FLOAT32)
        teams.run_shift = tensor_cuda_run_shift(task.lines, 2);
    auto run = [&](auto kernel) {
        return tensor_cuda_run_phases(kernel, teams, TENSOR_CUDA_OCTET, task.scan == TENSOR_SCAN_MIN);
    };
    switch (task.scan) {
    case TENSOR_SCAN_SUM: return run(&tensor_cuda_scan_lines<Lane, tensor_cuda_sum<Lane>>);
    case TENSOR_SCAN_PRODUCT: return run(&tensor_cuda_scan_lines<Lane, tensor_cuda_product<Lane>>);
    case TENSOR_SCAN_LOGSUMEXP: return run(&tensor_cuda_scan_lines<double, tensor_cuda_log_sum>);
    default: return run(&tensor_cuda_scan_lines<Lane, tensor_cuda_last_extreme<Lane>>);
    }
}

static bool tensor_cuda_scan(const tensor_scan_task *task) {
    return task->lines.plan.dtypes[1] & TENSOR_FLOATS ? tensor_cuda_scan_in<double>(*task)
                                                      : tensor_cuda_scan_in<int64_t>(*task);
}

/* ==== cuda/kernels/scatter.cuh ========================================================================== */
/* The scatter kernel. Values must meet in the plan's order, which atomics would not keep. So the picks are
 * sorted, stably, by their targets, and one thread takes all that share one. Where no order shows, nothing is
 * sorted.
 *
 * An axis along which the target moves and the index does not is free: it gives each pick a row, as in an
 * embedding, and only the other axes count the picks. */

/* The values that a thread fetches at once, when many meet. */
#define TENSOR_CUDA_VALUES_AHEAD 8

struct tensor_cuda_scattering {
    char *data[TENSOR_INDEXING_OPERANDS];
    tensor_dtype dtype;
    tensor_combine combine;
    tensor_cuda_walk<TENSOR_INDEXING_OPERANDS> walk;

    /* Gives the offsets in bytes of this thread's value and its target. False if it has none. */
    TENSOR_CUDA_INLINE bool pick(const tensor_cuda_axis &axis, int64_t &value, int64_t &target) const {
        int64_t offsets[TENSOR_INDEXING_OPERANDS];
        walk.find(tensor_cuda_thread(), offsets);
        int64_t index = *(const int64_t *)(data[TENSOR_OPERAND_INDEX] + offsets[TENSOR_OPERAND_INDEX]);
        if (!axis.check(index)) return false;
        value = offsets[TENSOR_OPERAND_VALUES];
        target = offsets[TENSOR_OPERAND_BASE] + index * axis.stride;
        return true;
    }
};

static tensor_cuda_scattering tensor_cuda_scattering_of(const tensor_scatter_task &task, tensor_axes axes) {
    const tensor_plan &plan = task.plan;
    return {{plan.data[0], plan.data[1], plan.data[2]},
            plan.dtypes[TENSOR_OPERAND_VALUES],
            task.combine,
            tensor_cuda_walk_of<TENSOR_INDEXING_OPERANDS>(plan, axes)};
}

template <typename Value>
static TENSOR_CUDA_INLINE Value tensor_cuda_combine(tensor_combine combine, Value old, Value value) {
    if (combine == TENSOR_COMBINE_SUM) return tensor_cuda_sum<Value>::join(old, value);
    if (combine == TENSOR_COMBINE_PRODUCT) return tensor_cuda_product<Value>::join(old, value);
    return tensor_cuda_is_nan(value) || (combine == TENSOR_COMBINE_MAXIMUM ? value > old : value < old)
               ? value
               : old;
}

/* ---- In any order */

TENSOR_CUDA_KERNEL tensor_cuda_scatter_directly(const tensor_cuda_scattering job,
                                                const tensor_cuda_axis axis) {
    int64_t value, target;
    if (tensor_cuda_thread() >= job.walk.count || !job.pick(axis, value, target)) return;
    char *to = job.data[TENSOR_OPERAND_BASE] + target;
    const char *from = job.data[TENSOR_OPERAND_VALUES] + value;
    if (job.combine == TENSOR_COMBINE_REPLACE) {
        tensor_cuda_move(to, from, tensor_cuda_bytes(job.dtype));
    } else if (job.combine == TENSOR_COMBINE_SUM && job.dtype == TENSOR_INT32) {
        atomicAdd((unsigned *)to, *(const unsigned *)from);
    } else if (job.combine == TENSOR_COMBINE_SUM && job.dtype == TENSOR_INT64) {
        atomicAdd((unsigned long long *)to, *(const unsigned long long *)from);
    } else {
        tensor_cuda_with_stored<TENSOR_COMBINE_DTYPES>(job.dtype, [&](auto zero) {
            using Value = decltype(zero);
            *(Value *)to = tensor_cuda_combine(job.combine, *(Value *)to, *(const Value *)from);
        });
    }
}

/* True if no values can meet, or they are all one that replaces, or they are integers that add up. */
static bool tensor_cuda_order_is_moot(const tensor_scatter_task &task) {
    const tensor_plan &plan = task.plan;
    bool may_meet = task.may_alias, differ = false;
    for (int axis = 0; axis < plan.axes; axis++) {
        may_meet |= plan.strides[axis][TENSOR_OPERAND_BASE] == 0;
        differ |= plan.strides[axis][TENSOR_OPERAND_VALUES] != 0;
    }
    return !may_meet || (task.combine == TENSOR_COMBINE_REPLACE && !differ) ||
           (task.combine == TENSOR_COMBINE_SUM && plan.dtypes[TENSOR_OPERAND_VALUES] & TENSOR_INTEGERS);
}

/* ---- In the plan's order. A key is a target's offset and a payload its value's, both in elements. */

template <typename Word> struct tensor_cuda_picks {
    Word *keys, *payloads;
    int64_t count;
    Word nowhere; /* the key of an index out of range, above all others */
    int element_shift;

    /* Where the picks end that share the key of `first`. Most are alone, so it looks nearby first. */
    TENSOR_CUDA_INLINE int64_t end_of_run(int64_t first) const {
        int64_t last = first, leap = 1;
        for (; last + leap < count && keys[last + leap] == keys[first]; leap *= 2)
            last += leap;
        for (leap /= 2; leap > 0; leap /= 2)
            if (last + leap < count && keys[last + leap] == keys[first]) last += leap;
        return last + 1;
    }
};

template <typename Word>
TENSOR_CUDA_KERNEL tensor_cuda_key_picks(const tensor_cuda_scattering job, const tensor_cuda_axis axis,
                                         const tensor_cuda_picks<Word> picks) {
    if (tensor_cuda_thread() >= picks.count) return;
    int64_t value = 0, target = 0;
    picks.keys[tensor_cuda_thread()] =
        job.pick(axis, value, target) ? (Word)(target >> picks.element_shift) : picks.nowhere;
    picks.payloads[tensor_cuda_thread()] = (Word)(value >> picks.element_shift);
}

/* Threads are numbered by their place in a row and by their pick. `inner` counts whichever is to vary first.
 */
template <typename Word>
TENSOR_CUDA_KERNEL tensor_cuda_scatter_runs(const tensor_cuda_scattering rows,
                                            const tensor_cuda_picks<Word> picks,
                                            const tensor_cuda_divisor inner, bool rows_are_inner) {
    int64_t outer = tensor_cuda_thread(), within = inner.split(outer), offsets[TENSOR_INDEXING_OPERANDS];
    int64_t first = rows_are_inner ? outer : within, place = rows_are_inner ? within : outer;
    if (first >= picks.count || place >= rows.walk.count) return;
    const Word key = picks.keys[first];
    if (key == picks.nowhere || (first > 0 && picks.keys[first - 1] == key)) return;
    const int64_t end = picks.end_of_run(first);
    rows.walk.find(place, offsets);
    char *to =
        rows.data[TENSOR_OPERAND_BASE] + offsets[TENSOR_OPERAND_BASE] + ((int64_t)key << picks.element_shift);
    const char *values = rows.data[TENSOR_OPERAND_VALUES] + offsets[TENSOR_OPERAND_VALUES];
    if (rows.combine == TENSOR_COMBINE_REPLACE)
        return tensor_cuda_move(to, values + ((int64_t)picks.payloads[end - 1] << picks.element_shift),
                                1 << picks.element_shift);

    tensor_cuda_with_stored<TENSOR_COMBINE_DTYPES>(rows.dtype, [&](auto zero) {
        using Value = decltype(zero);
        Value total = *(Value *)to;
        for (int64_t next = first; next < end; next += TENSOR_CUDA_VALUES_AHEAD) {
            const int count = (int)tensor_lesser(end - next, TENSOR_CUDA_VALUES_AHEAD);
            Value ahead[TENSOR_CUDA_VALUES_AHEAD];
            TENSOR_CUDA_UNROLL
            for (int i = 0; i < TENSOR_CUDA_VALUES_AHEAD; i++)
                ahead[i] = i < count ? ((const Value *)values)[picks.payloads[next + i]] : zero;
            TENSOR_CUDA_UNROLL
            for (int i = 0; i < TENSOR_CUDA_VALUES_AHEAD; i++)
                if (i < count) total = tensor_cuda_combine(rows.combine, total, ahead[i]);
        }
        *(Value *)to = total;
    });
}

/* `targets` exceeds every offset of one. */
template <typename Word>
static bool tensor_cuda_scatter_sorted(const tensor_scatter_task &task, tensor_axes free_axes,
                                       int64_t targets) {
    const tensor_cuda_scattering job = tensor_cuda_scattering_of(task, ~free_axes),
                                 rows = tensor_cuda_scattering_of(task, free_axes);
    tensor_cuda_pairs<Word> pairs(job.walk.count);
    auto picks = [&] {
        return tensor_cuda_picks<Word>{pairs.keys(), pairs.payloads(), job.walk.count, (Word)targets,
                                       tensor_cuda_shift_for(tensor_cuda_bytes(job.dtype))};
    };
    const bool rows_are_inner = free_axes & 1;
    return pairs &&
           tensor_cuda_run_threads(tensor_cuda_key_picks<Word>, job.walk.count, job,
                                   tensor_cuda_axis_of(task.index), picks()) &&
           pairs.sort(tensor_cuda_shift_for(targets + 1)) &&
           tensor_cuda_run_threads(tensor_cuda_scatter_runs<Word>, task.plan.count, rows, picks(),
                                   tensor_cuda_divisor_of((rows_are_inner ? rows : job).walk.count),
                                   rows_are_inner);
}

static bool tensor_cuda_scatter(const tensor_scatter_task *task) {
    const tensor_plan &plan = task->plan;
    const int bytes = tensor_cuda_bytes(plan.dtypes[TENSOR_OPERAND_VALUES]);
    int64_t last_target = 0, last_value = 0; /* in bytes */
    /* An axis that is empty, or endless because its tensor is, has no index in range. */
    if (plan.count == 0 || task->index.size == 0 || task->index.size == INT64_MAX)
        return tensor_cuda_check_indices(task->index);
    if (tensor_cuda_order_is_moot(*task))
        return tensor_cuda_run_threads(tensor_cuda_scatter_directly, plan.count,
                                       tensor_cuda_scattering_of(*task, ~0u),
                                       tensor_cuda_axis_of(task->index));
    tensor_axes free_axes = 0;
    for (int axis = 0; axis < plan.axes; axis++) {
        const int64_t *strides = plan.strides[axis];
        if (!task->may_alias && strides[TENSOR_OPERAND_INDEX] == 0 && strides[TENSOR_OPERAND_BASE] != 0) {
            free_axes |= 1u << axis;
            continue;
        }
        last_target += (plan.sizes[axis] - 1) * strides[TENSOR_OPERAND_BASE];
        last_value += (plan.sizes[axis] - 1) * strides[TENSOR_OPERAND_VALUES];
    }
    const int64_t targets = (last_target + (task->index.size - 1) * task->index.stride) / bytes + 1;
    return (targets | last_value / bytes | plan.count) > INT32_MAX
               ? tensor_cuda_scatter_sorted<uint64_t>(*task, free_axes, targets)
               : tensor_cuda_scatter_sorted<uint32_t>(*task, free_axes, targets);
}

/* ==== cuda/kernels/search.cuh =========================================================================== */
/* The search kernel: a thread bisects for each value. */

template <typename Lane>
TENSOR_CUDA_KERNEL tensor_cuda_bisect(const tensor_search_task task,
                                      const tensor_cuda_divisor values_length) {
    int64_t row = tensor_cuda_thread(), place = 0;
    values_length.split(row);
    if (row >= task.rows) return;
    const Lane *sorted = (const Lane *)task.sorted + row * task.sorted_length;
    const Lane value = ((const Lane *)task.values)[tensor_cuda_thread()];
    for (int64_t left = task.sorted_length; left > 0; left /= 2) {
        int64_t half = left - left / 2;
        Lane bound = sorted[place + half - 1];
        if (value > bound || (task.right && value == bound) || tensor_cuda_is_nan(value)) place += half;
    }
    task.places[tensor_cuda_thread()] = place;
}

static bool tensor_cuda_search(const tensor_search_task *task) {
    return tensor_cuda_with_lane(task->dtype, [&](auto lane) {
        return tensor_cuda_run_threads(tensor_cuda_bisect<decltype(lane)>, task->rows * task->values_length,
                                       *task, tensor_cuda_divisor_of(task->values_length));
    });
}

/* ==== cuda/kernels/sequence.cuh ========================================================================= */
/* The kernel for evenly spaced values. */

#include <cmath>

/* Each rounds as on the CPU: twice for a floating target, and once where an integer is cut from it. */
static TENSOR_CUDA_INLINE double tensor_cuda_real_term(const tensor_sequence_task &task, tensor_dtype dtype,
                                                       int64_t length, int64_t i) {
    const bool counts_back = task.kind != TENSOR_SEQUENCE_STEPS && i >= length / 2;
    const double origin = counts_back ? task.stop : task.start.real,
                 steps = (double)(counts_back ? i - (length - 1) : i);
    double term = dtype & TENSOR_FLOATS ? origin + __dmul_rn(task.step.real, steps)
                                        : std::fma(task.step.real, steps, origin);
    return task.kind == TENSOR_SEQUENCE_POWERS ? std::pow(task.base, term) : term;
}

TENSOR_CUDA_KERNEL tensor_cuda_write_terms(const tensor_sequence_task task, char *data, tensor_dtype dtype,
                                           int64_t length) {
    const int64_t i = tensor_cuda_thread();
    if (i >= length) return;
    char *to = data + i * tensor_cuda_bytes(dtype);
    if (task.start.is_float)
        tensor_cuda_store(to, dtype, tensor_cuda_real_term(task, dtype, length, i));
    else
        tensor_cuda_store(
            to, dtype, (int64_t)((uint64_t)task.start.integer + (uint64_t)task.step.integer * (uint64_t)i));
}

static bool tensor_cuda_sequence(const tensor_sequence_task *task) {
    const tensor_array *target = task->target;
    return tensor_cuda_run_threads(tensor_cuda_write_terms, target->shape.at[0], *task, target->data,
                                   target->dtype, target->shape.at[0]);
}

/* ==== cuda/kernels/softmax.cuh ========================================================================== */
/* Softmax and its gradient. The last batch that a thread reads stays in its registers, so a line of one
 * stretch is read once. A longer line is written from its end, which the cache is likeliest still to hold. */

template <typename Lane, int size> struct tensor_cuda_softmax_thread {
    const tensor_cuda_teams &teams;
    const tensor_cuda_member me;

    TENSOR_CUDA_INLINE int stretch() const {
        return size << teams.size_shift;
    }
    TENSOR_CUDA_INLINE int64_t last_start() const {
        return me.begin + ((me.end - 1 - me.begin) & -(int64_t)stretch());
    }
    TENSOR_CUDA_INLINE tensor_cuda_batch<Lane, size> batch(int64_t start) const {
        return {start, me.has_line ? me.end - start : 0, me.rank, teams.size_shift, teams.run_shift};
    }
    TENSOR_CUDA_INLINE void load(Lane (&values)[size], int operand, int64_t start) const {
        batch(start).template load<tensor_cuda_floats_of<Lane>>(values, me.at[operand], teams.steps[operand],
                                                                teams.dtypes[0]);
    }
    TENSOR_CUDA_INLINE void store(int64_t start, const Lane (&values)[size]) const {
        batch(start).template store<tensor_cuda_floats_of<Lane>>(me.at[1], teams.steps[1], teams.dtypes[0],
                                                                 values);
    }
    template <typename Fold> TENSOR_CUDA_INLINE Lane pool(Lane own) const {
        return tensor_cuda_pool(teams.size_shift, teams.apart_shift).total<Fold>(own);
    }
    /* Calls visit(summary) for this thread's share of the line's segments. */
    template <typename Summary, typename Visit>
    TENSOR_CUDA_INLINE void read_summaries(const Summary *summaries, Visit visit) const {
        TENSOR_CUDA_ROLLED
        for (int64_t segment = me.rank; me.has_line && segment < teams.segments;
             segment += 1 << teams.size_shift)
            visit(summaries[teams.summary_of(me, segment)]);
    }
    template <typename Summary>
    TENSOR_CUDA_INLINE void write_summary(Summary *summaries, Summary summary) const {
        if (me.has_line && me.rank == 0) summaries[teams.summary_of(me, me.segment)] = summary;
    }
};

/* It skips NaN, which reaches every result through the sum. Its identity is finite, so that -inf less it is
 * -inf. */
template <typename Lane> struct tensor_cuda_greatest_number {
    static TENSOR_CUDA_INLINE Lane identity() {
        return sizeof(Lane) == 4 ? -FLT_MAX : -DBL_MAX;
    }
    static TENSOR_CUDA_INLINE Lane join(Lane a, Lane b) {
        return std::fmax(a, b);
    }
};

/* The sum of exp(x - greatest). */
template <typename Lane> struct tensor_cuda_mass {
    Lane greatest, sum;

    TENSOR_CUDA_INLINE void rebase(Lane higher) {
        sum *= std::exp(greatest - higher);
        greatest = higher;
    }
};

/* 16-bit floats take so little time to move that instructions would set the pace. So a thread takes twice as
 * many, and a cheaper exponential, whose error is still far below their precision. */
template <typename Lane, bool IsHalf>
constexpr int tensor_cuda_softmax_size = tensor_cuda_batch_size<Lane> << IsHalf;

template <bool IsHalf, typename Lane> static TENSOR_CUDA_INLINE Lane tensor_cuda_softmax_exp(Lane x) {
    return IsHalf ? std::exp2(x * (Lane)(1 / TENSOR_LOG_OF_2)) : std::exp(x);
}

/* Adds the first `count` of `x` to the mass. Unless `logarithmic`, their exponentials, on the mass's new
 * base, take their place. */
template <bool IsHalf, typename Lane, int Size>
static TENSOR_CUDA_INLINE void tensor_cuda_weigh_batch(tensor_cuda_mass<Lane> &mass, Lane (&x)[Size],
                                                       int count, bool logarithmic) {
    Lane greatest = mass.greatest, sum = 0;
    TENSOR_CUDA_UNROLL
    for (int slot = 0; slot < Size; slot++) {
        if (slot >= count) x[slot] = -INFINITY;
        greatest = tensor_cuda_greatest_number<Lane>::join(greatest, x[slot]);
    }
    TENSOR_CUDA_UNROLL
    for (Lane &value : x) {
        Lane power = tensor_cuda_softmax_exp<IsHalf>(value - greatest);
        sum += power;
        if (!logarithmic) value = power;
    }
    mass.rebase(greatest);
    mass.sum += sum;
}

template <typename Lane, bool IsHalf>
TENSOR_CUDA_KERNEL tensor_cuda_softmax_forward(const tensor_cuda_teams teams, bool logarithmic,
                                               tensor_cuda_phase phase, tensor_cuda_mass<Lane> *summaries) {
    using Greatest = tensor_cuda_greatest_number<Lane>;
    constexpr int size = tensor_cuda_softmax_size<Lane, IsHalf>;
    const tensor_cuda_softmax_thread<Lane, size> thread = {teams, teams.member()};
    tensor_cuda_mass<Lane> mass = {Greatest::identity(), 0};
    Lane x[size] = {};
    if (phase == TENSOR_CUDA_WRITING_PHASE) {
        thread.read_summaries(summaries, [&](tensor_cuda_mass<Lane> part) {
            mass.rebase(Greatest::join(mass.greatest, part.greatest));
            part.rebase(mass.greatest);
            mass.sum += part.sum;
        });
    } else {
        for (int64_t start = thread.me.begin; start < thread.me.end; start += thread.stretch()) {
            thread.load(x, 0, start);
            tensor_cuda_weigh_batch<IsHalf>(mass, x, thread.batch(start).count, logarithmic);
        }
    }
    const Lane own_greatest = mass.greatest;
    mass.rebase(thread.template pool<Greatest>(own_greatest));
    mass.sum = thread.template pool<tensor_cuda_sum<Lane>>(mass.sum);
    if (phase == TENSOR_CUDA_SUMMING_PHASE) return thread.write_summary(summaries, mass);

    const Lane norm = logarithmic ? std::log(mass.sum) : 1 / mass.sum;
    bool is_held = phase == TENSOR_CUDA_ONLY_PHASE;
    for (int64_t start = thread.last_start(); start >= thread.me.begin;
         start -= thread.stretch(), is_held = false) {
        if (!is_held) thread.load(x, 0, start);
        if (!is_held && !logarithmic) {
            TENSOR_CUDA_UNROLL
            for (Lane &value : x)
                value = tensor_cuda_softmax_exp<IsHalf>(value - mass.greatest);
        }
        const Lane scale = is_held ? std::exp(own_greatest - mass.greatest) * norm : norm;
        TENSOR_CUDA_UNROLL
        for (Lane &value : x)
            value = logarithmic ? value - mass.greatest - norm : value * scale;
        thread.store(start, x);
    }
}

template <typename Lane>
TENSOR_CUDA_KERNEL tensor_cuda_softmax_backward(const tensor_cuda_teams teams, bool logarithmic,
                                                tensor_cuda_phase phase, Lane *summaries) {
    constexpr int size = tensor_cuda_batch_size<Lane>;
    const tensor_cuda_softmax_thread<Lane, size> thread = {teams, teams.member()};
    Lane result[size] = {}, grad[size] = {}, total = 0;
    if (phase == TENSOR_CUDA_WRITING_PHASE) {
        thread.read_summaries(summaries, [&](Lane part) { total += part; });
    } else {
        for (int64_t start = thread.me.begin; start < thread.me.end; start += thread.stretch()) {
            thread.load(grad, 2, start);
            if (!logarithmic || start == thread.last_start()) thread.load(result, 0, start);
            Lane sum = 0;
            TENSOR_CUDA_UNROLL
            for (int slot = 0, count = thread.batch(start).count; slot < size; slot++)
                if (slot < count) sum += logarithmic ? grad[slot] : grad[slot] * result[slot];
            total += sum;
        }
    }
    total = thread.template pool<tensor_cuda_sum<Lane>>(total);
    if (phase == TENSOR_CUDA_SUMMING_PHASE) return thread.write_summary(summaries, total);

    bool is_held = phase == TENSOR_CUDA_ONLY_PHASE;
    for (int64_t start = thread.last_start(); start >= thread.me.begin;
         start -= thread.stretch(), is_held = false) {
        if (!is_held) {
            thread.load(grad, 2, start);
            thread.load(result, 0, start);
        }
        TENSOR_CUDA_UNROLL
        for (int slot = 0; slot < size; slot++)
            grad[slot] = logarithmic ? grad[slot] - std::exp(result[slot]) * total
                                     : result[slot] * (grad[slot] - total);
        thread.store(start, grad);
    }
}

static bool tensor_cuda_softmax(const tensor_softmax_task *task) {
    const tensor_dtype dtype = task->lines.plan.dtypes[0];
    auto run = [&](auto kernel, int each) {
        tensor_cuda_teams teams = tensor_cuda_form_teams(task->lines, each, 1);
        teams.run_shift = tensor_cuda_run_shift(task->lines, task->lines.plan.operands);
        return tensor_cuda_run_phases(kernel, teams, each, task->logarithmic);
    };
    if (dtype == TENSOR_FLOAT64)
        return task->backward ? run(&tensor_cuda_softmax_backward<double>, tensor_cuda_batch_size<double>)
                              : run(&tensor_cuda_softmax_forward<double, false>,
                                    tensor_cuda_softmax_size<double, false>);
    if (task->backward) return run(&tensor_cuda_softmax_backward<float>, tensor_cuda_batch_size<float>);
    return dtype == TENSOR_FLOAT32
               ? run(&tensor_cuda_softmax_forward<float, false>, tensor_cuda_softmax_size<float, false>)
               : run(&tensor_cuda_softmax_forward<float, true>, tensor_cuda_softmax_size<float, true>);
}

/* ==== cuda/kernels/update.cuh =========================================================================== */
/* An optimizer's step. One launch serves as many dense parameters as its arguments have room to describe, and
 * each block looks up the one that it has a stretch of. A parameter that is laid out otherwise has a launch
 * to itself. */

/* What every toolkit allows a kernel, less a little for counting. */
#define TENSOR_CUDA_ARGUMENT_BYTES 4064

/* The operands are the parameter, its gradient, and then every tensor_moment, with NULL for one that is not
 * kept. */
enum {
    TENSOR_CUDA_PARAMETER,
    TENSOR_CUDA_GRADIENT,
    TENSOR_CUDA_MOMENTS,
    TENSOR_CUDA_UPDATED = TENSOR_CUDA_MOMENTS + TENSOR_MOMENT_COUNT
};

template <typename Lane> struct tensor_cuda_parameter {
    typename tensor_cuda_formulas<Lane>::tensor_update_constants constants;
    tensor_dtype dtype, grad_dtype;

    /* Takes `Count` elements a step. load(values, operand, dtype) and store(operand, dtype, values) move
     * them. */
    template <int Count, typename Load, typename Store>
    TENSOR_CUDA_INLINE void update(Load load, Store store) const {
        Lane values[TENSOR_CUDA_UPDATED][Count] = {};
        TENSOR_CUDA_UNROLL
        for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
            if (constants.keeps[moment])
                load(values[TENSOR_CUDA_MOMENTS + moment], TENSOR_CUDA_MOMENTS + moment,
                     tensor_cuda_dtype_of<Lane>);
        load(values[TENSOR_CUDA_PARAMETER], TENSOR_CUDA_PARAMETER, dtype);
        load(values[TENSOR_CUDA_GRADIENT], TENSOR_CUDA_GRADIENT, grad_dtype);
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < Count; i++) {
            Lane moments[TENSOR_MOMENT_COUNT];
            TENSOR_CUDA_UNROLL
            for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
                moments[moment] = values[TENSOR_CUDA_MOMENTS + moment][i];
            values[TENSOR_CUDA_PARAMETER][i] = tensor_cuda_formulas<Lane>::tensor_update_formula(
                &constants, values[TENSOR_CUDA_PARAMETER][i], values[TENSOR_CUDA_GRADIENT][i], moments);
            TENSOR_CUDA_UNROLL
            for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
                values[TENSOR_CUDA_MOMENTS + moment][i] = moments[moment];
        }
        store(TENSOR_CUDA_PARAMETER, dtype, values[TENSOR_CUDA_PARAMETER]);
        TENSOR_CUDA_UNROLL
        for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
            if (constants.keeps[moment])
                store(TENSOR_CUDA_MOMENTS + moment, tensor_cuda_dtype_of<Lane>,
                      values[TENSOR_CUDA_MOMENTS + moment]);
    }
};

/* ---- Strided parameters */

template <typename Lane>
TENSOR_CUDA_KERNEL tensor_cuda_update_strands(const tensor_cuda_parameter<Lane> parameter,
                                              const tensor_cuda_strands<TENSOR_CUDA_UPDATED> strands) {
    char *starts[TENSOR_CUDA_UPDATED];
    const int count = strands.find(starts);
    if (count == 0) return;
    parameter.template update<TENSOR_CUDA_STRAND>(
        [&](auto &values, int k, tensor_dtype dtype) {
            tensor_cuda_load_some<TENSOR_FLOATS>(values, starts[k], strands.steps[k], count, dtype);
        },
        [&](int k, tensor_dtype dtype, auto &values) {
            tensor_cuda_store_some<TENSOR_FLOATS>(starts[k], strands.steps[k], count, dtype, values);
        });
}

/* ---- Dense parameters */

/* Elements for each thread. With its several operands, that is plenty under way. */
template <typename Lane> constexpr int tensor_cuda_update_size = tensor_cuda_batch_size<Lane> / 2;

template <typename Lane> struct tensor_cuda_dense_parameters {
    struct Item {
        char *data[TENSOR_CUDA_UPDATED];
        int64_t length;
        tensor_cuda_parameter<Lane> parameter;
        uint32_t first_block;
        bool is_aligned; /* for quads */
    };
    static constexpr int capacity = TENSOR_CUDA_ARGUMENT_BYTES / sizeof(Item);
    int count;
    int64_t blocks;
    Item items[capacity];
};

template <typename Lane>
TENSOR_CUDA_KERNEL tensor_cuda_update_stretches(const tensor_cuda_dense_parameters<Lane> job) {
    constexpr int size = tensor_cuda_update_size<Lane>, stretch = size * TENSOR_CUDA_BLOCK;
    int found = 0;
    for (int left = job.count - 1; left > 0; left /= 2)
        if (job.items[found + left - left / 2].first_block <= blockIdx.x) found += left - left / 2;
    const auto &item = job.items[found];
    const int64_t start = (int64_t)(blockIdx.x - item.first_block) * stretch, left = item.length - start;
    const bool has_quads = item.is_aligned && (left >= stretch || left % TENSOR_CUDA_QUAD == 0);
    const tensor_cuda_batch<Lane, size> batch(start, left, tensor_cuda_seat(), TENSOR_CUDA_BLOCK_SHIFT,
                                              has_quads ? 2 : 0);
    if (batch.count == 0) return;
    item.parameter.template update<size>(
        [&](auto &values, int k, tensor_dtype dtype) {
            batch.template load<TENSOR_FLOATS>(values, item.data[k], tensor_cuda_bytes(dtype), dtype);
        },
        [&](int k, tensor_dtype dtype, auto &values) {
            batch.template store<tensor_cuda_floats_of<Lane>>(item.data[k], tensor_cuda_bytes(dtype), dtype,
                                                              values);
        });
}

template <typename Lane> static bool tensor_cuda_flush_updates(tensor_cuda_dense_parameters<Lane> &dense) {
    bool launched = tensor_cuda_run_blocks(tensor_cuda_update_stretches<Lane>, dense.blocks, dense);
    dense.blocks = dense.count = 0;
    return launched;
}

/* ---- The launcher */

/* The item's plan, with each moment at its own operand. */
static tensor_plan tensor_cuda_update_plan(const tensor_update_task &task, const tensor_plan &given) {
    tensor_plan plan = given;
    plan.operands = TENSOR_CUDA_UPDATED;
    for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++) {
        const int from = task.operand_of[moment], to = TENSOR_CUDA_MOMENTS + moment;
        plan.data[to] = from ? given.data[from] : nullptr;
        for (int axis = 0; axis < plan.axes; axis++)
            plan.strides[axis][to] = from ? given.strides[axis][from] : 0;
    }
    return plan;
}

template <typename Lane>
static bool tensor_cuda_add_update(tensor_cuda_dense_parameters<Lane> &dense, const tensor_update_task &task,
                                   const tensor_update_item &given) {
    const tensor_plan plan = tensor_cuda_update_plan(task, given.plan);
    tensor_cuda_parameter<Lane> parameter = {
        {}, plan.dtypes[TENSOR_CUDA_PARAMETER], plan.dtypes[TENSOR_CUDA_GRADIENT]};
    tensor_cuda_formulas<Lane>::tensor_update_prepare(&parameter.constants, &task, &given);
    bool is_dense = plan.axes == 1,
         is_aligned = ((parameter.dtype | parameter.grad_dtype) & TENSOR_FLOAT64) == 0;
    for (int k = 0; k < given.plan.operands; k++) {
        int bytes = tensor_cuda_bytes(given.plan.dtypes[k]);
        is_dense &= given.plan.strides[0][k] == bytes;
        is_aligned &= tensor_cuda_alignment(given.plan, k, 1) >= TENSOR_CUDA_QUAD * bytes;
    }
    if (!is_dense) {
        const auto strands = tensor_cuda_strands_of<TENSOR_CUDA_UPDATED>(plan);
        return tensor_cuda_run_threads(tensor_cuda_update_strands<Lane>, strands.walk.count, parameter,
                                       strands);
    }
    auto &item = dense.items[dense.count++];
    item = {{}, plan.count, parameter, (uint32_t)dense.blocks, is_aligned};
    memcpy(item.data, plan.data, sizeof item.data);
    dense.blocks += tensor_divide_up(plan.count, tensor_cuda_update_size<Lane> * TENSOR_CUDA_BLOCK);
    return dense.count < dense.capacity || tensor_cuda_flush_updates(dense);
}

template <typename Lane> static bool tensor_cuda_update_in(const tensor_update_task &task) {
    tensor_cuda_dense_parameters<Lane> dense = {};
    for (size_t i = 0; i < task.count; i++) {
        const tensor_update_item &item = task.items[i];
        if (item.plan.count == 0 || tensor_compute_dtype(item.plan.dtypes[0]) != tensor_cuda_dtype_of<Lane>)
            continue;
        if (!tensor_cuda_add_update(dense, task, item)) return false;
    }
    return tensor_cuda_flush_updates(dense);
}

static bool tensor_cuda_update(const tensor_update_task *task) {
    return tensor_cuda_update_in<float>(*task) && tensor_cuda_update_in<double>(*task);
}

/* ==== cuda/kernels/kernels.cuh ========================================================================== */
/* The GPU's entries in the op table, but for the matrix product. */

static void tensor_cuda_fill_kernels(tensor_backend *backend) {
    for (int op = 0; op < TENSOR_MAP_COUNT; op++)
        backend->map[op] = tensor_cuda_map;
#define TENSOR_CUDA_FILL_SLOT(name) backend->name = tensor_cuda_##name;
    TENSOR_COPY_KERNELS(TENSOR_CUDA_FILL_SLOT)
    TENSOR_GENERATE_KERNELS(TENSOR_CUDA_FILL_SLOT)
    TENSOR_INDEX_KERNELS(TENSOR_CUDA_FILL_SLOT)
    TENSOR_REDUCE_KERNELS(TENSOR_CUDA_FILL_SLOT)
    TENSOR_ORDER_KERNELS(TENSOR_CUDA_FILL_SLOT)
    TENSOR_FUSED_KERNELS(TENSOR_CUDA_FILL_SLOT)
#undef TENSOR_CUDA_FILL_SLOT
}

/* ==== cuda/product/blas.cuh ============================================================================= */
/* The call into cuBLAS. */

#include <cublas_v2.h>

/* A batch of column-major matrices, or of their transposes. The strides are in elements. */
struct tensor_cuda_blas_operand {
    void *data;
    cublasOperation_t operation;
    int64_t leading_stride, batch_stride;
};

struct tensor_cuda_blas_product {
    int64_t rows, columns, depth, count;
    double alpha, beta;
    tensor_dtype dtype;
    tensor_cuda_blas_operand out, a, b;
};

/* One handle serves all streams of a device, as each call brings a workspace of its own. */
static struct {
    std::mutex mutex;
    cublasHandle_t handle;
} tensor_cuda_blas[TENSOR_CUDA_MAX_DEVICES];

static std::atomic<bool> tensor_cuda_uses_tf32;

static void tensor_cuda_set_tf32(bool allowed) {
    tensor_cuda_uses_tf32 = allowed;
}

/* What cuBLAS recommends: more from Hopper on. */
static size_t tensor_cuda_blas_workspace_bytes() {
    return (size_t)(tensor_cuda_this_gpu()->major_version >= 9 ? 32 : 4) << 20;
}

static bool tensor_cuda_check_blas(cublasStatus_t status) {
    if (TENSOR_LIKELY(status == CUBLAS_STATUS_SUCCESS)) return true;
    (void)cudaGetLastError();
    return TENSOR_REFUSE(status == CUBLAS_STATUS_ALLOC_FAILED ? TENSOR_ERROR_MEMORY : TENSOR_ERROR_DEVICE,
                         "cuBLAS failed with status %d: %s", (int)status, cublasGetStatusString(status));
}

static cublasStatus_t tensor_cuda_create_blas() {
    auto &blas = tensor_cuda_blas[tensor_cuda_context.device];
    tensor_cuda_lock lock(blas.mutex);
    if (blas.handle) return CUBLAS_STATUS_SUCCESS;
    cublasHandle_t handle = nullptr;
    cublasStatus_t status = cublasCreate(&handle);
    if (status != CUBLAS_STATUS_SUCCESS) return status;
    /* Otherwise it may add up the parts of a long sum in 16 bits. */
    status = cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    if (status == CUBLAS_STATUS_SUCCESS)
        blas.handle = handle;
    else
        (void)cublasDestroy(handle);
    return status;
}

/* For the current device. The handle needs memory, which the cache may have. */
static bool tensor_cuda_open_blas() {
    if (TENSOR_LIKELY(tensor_cuda_create_blas() == CUBLAS_STATUS_SUCCESS)) return true;
    tensor_cuda_empty_caches();
    return tensor_cuda_check_blas(tensor_cuda_create_blas());
}

/* Not while a graph lives, whose kernels may use a handle's memory. */
static void tensor_cuda_close_blas() {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    if (tensor_cuda_reservations) return;
    for (int device = 0; device < tensor_cuda_table->device_count; device++) {
        if (!tensor_cuda_blas[device].handle) continue;
        tensor_cuda_visit visit(device);
        (void)cublasDestroy(tensor_cuda_blas[device].handle);
        tensor_cuda_blas[device].handle = nullptr;
    }
}

static cudaDataType tensor_cuda_blas_type(tensor_dtype dtype) {
    switch (dtype) {
    case TENSOR_FLOAT16: return CUDA_R_16F;
    case TENSOR_BFLOAT16: return CUDA_R_16BF;
    case TENSOR_FLOAT32: return CUDA_R_32F;
    default: return CUDA_R_64F;
    }
}

static cublasComputeType_t tensor_cuda_blas_precision(tensor_dtype dtype) {
    if (dtype == TENSOR_FLOAT64) return CUBLAS_COMPUTE_64F;
    bool has_tf32 = tensor_cuda_this_gpu()->major_version >= 8;
    return dtype == TENSOR_FLOAT32 && has_tf32 && tensor_cuda_uses_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                        : CUBLAS_COMPUTE_32F;
}

/* After tensor_cuda_open_blas. `out` is not transposed. */
static cublasStatus_t tensor_cuda_call_blas(const tensor_cuda_blas_product &product, void *workspace) {
    const float narrow[2] = {(float)product.alpha, (float)product.beta};
    const void *alpha = product.dtype == TENSOR_FLOAT64 ? (const void *)&product.alpha : &narrow[0];
    const void *beta = product.dtype == TENSOR_FLOAT64 ? (const void *)&product.beta : &narrow[1];
    const tensor_cuda_blas_operand &out = product.out, &a = product.a, &b = product.b;
    cudaDataType type = tensor_cuda_blas_type(product.dtype);
    cublasComputeType_t precision = tensor_cuda_blas_precision(product.dtype);

    auto &blas = tensor_cuda_blas[tensor_cuda_context.device];
    tensor_cuda_lock lock(blas.mutex);
    /* In this order: setting the stream forgets the workspace. */
    cublasStatus_t status = cublasSetStream(blas.handle, tensor_cuda_launch_stream());
    if (!status) status = cublasSetWorkspace(blas.handle, workspace, tensor_cuda_blas_workspace_bytes());
    if (status) return status;
    if (product.count == 1)
        return cublasGemmEx_64(blas.handle, a.operation, b.operation, product.rows, product.columns,
                               product.depth, alpha, a.data, type, a.leading_stride, b.data, type,
                               b.leading_stride, beta, out.data, type, out.leading_stride, precision,
                               CUBLAS_GEMM_DEFAULT);
    return cublasGemmStridedBatchedEx_64(
        blas.handle, a.operation, b.operation, product.rows, product.columns, product.depth, alpha, a.data,
        type, a.leading_stride, a.batch_stride, b.data, type, b.leading_stride, b.batch_stride, beta,
        out.data, type, out.leading_stride, out.batch_stride, product.count, precision, CUBLAS_GEMM_DEFAULT);
}

/* ==== cuda/product/integers.cuh ========================================================================= */
/* Matrix products of integers, which cuBLAS lacks. They wrap, so only the width of a dtype matters. */

#include <type_traits>

/* A block makes a square tile of the result. A warp is one row of it, and takes several in turn. */
#define TENSOR_CUDA_INTEGER_TILE 32
#define TENSOR_CUDA_INTEGER_WARPS 8
/* For each multiprocessor. That is a few rounds of blocks, and each takes further tiles in turn. */
#define TENSOR_CUDA_INTEGER_BLOCKS 32

struct tensor_cuda_integer_product {
    tensor_gemm_task task;
    uint64_t alpha, beta;
    int64_t tile_rows, tile_columns, tiles;
};

template <typename Element>
static __device__ Element *tensor_cuda_matrix_element(const tensor_matrix &matrix, int64_t offset,
                                                      int64_t row, int64_t column) {
    return (Element *)matrix.data + offset + row * matrix.row_stride + column * matrix.column_stride;
}

static __device__ void tensor_cuda_batch_offsets(const tensor_gemm_task &task, int64_t position,
                                                 int64_t *offsets) {
    for (int axis = 0; axis < task.batch.count; axis++) {
        for (int operand = 0; operand < TENSOR_GEMM_OPERANDS; operand++)
            offsets[operand] += position % task.batch.at[axis] * task.batch_strides[axis][operand];
        position /= task.batch.at[axis];
    }
}

template <typename Element>
static __global__ void tensor_cuda_multiply_tiles(tensor_cuda_integer_product product) {
    using Sum = std::conditional_t<sizeof(Element) == 8, uint64_t, uint32_t>;
    constexpr int side = TENSOR_CUDA_INTEGER_TILE, turns = side / TENSOR_CUDA_INTEGER_WARPS;
    __shared__ Sum a[side][side], b[side][side];
    const tensor_gemm &gemm = product.task.first;
    const int x = (int)threadIdx.x, first_y = (int)threadIdx.y * turns;

    for (int64_t tile = blockIdx.x; tile < product.tiles; tile += gridDim.x) {
        int64_t column = tile % product.tile_columns * side + x;
        int64_t top = tile / product.tile_columns % product.tile_rows * side;
        int64_t offsets[TENSOR_GEMM_OPERANDS] = {};
        tensor_cuda_batch_offsets(product.task, tile / product.tile_columns / product.tile_rows, offsets);
        auto element = [&](int operand, int64_t i, int64_t j) {
            return tensor_cuda_matrix_element<Element>(gemm.at[operand], offsets[operand], i, j);
        };

        Sum sums[turns] = {};
        for (int64_t done = 0; done < gemm.depth; done += side) {
            for (int y = first_y; y < first_y + turns; y++) {
                a[y][x] = top + y < gemm.rows && done + x < gemm.depth
                              ? *element(TENSOR_GEMM_A, top + y, done + x)
                              : 0;
                b[y][x] = done + y < gemm.depth && column < gemm.columns
                              ? *element(TENSOR_GEMM_B, done + y, column)
                              : 0;
            }
            __syncthreads();
            for (int k = 0; k < side; k++)
                for (int turn = 0; turn < turns; turn++)
                    sums[turn] += a[first_y + turn][k] * b[k][x];
            __syncthreads();
        }

        for (int turn = 0; turn < turns; turn++) {
            int64_t row = top + first_y + turn;
            if (row >= gemm.rows || column >= gemm.columns) continue;
            Sum addend = product.beta ? *element(TENSOR_GEMM_ADDEND, row, column) : 0;
            *element(TENSOR_GEMM_OUT, row, column) =
                (Element)((Sum)product.alpha * sums[turn] + (Sum)product.beta * addend);
        }
    }
}

static bool tensor_cuda_multiply_integers(const tensor_gemm_task *task) {
    const tensor_gemm *gemm = &task->first;
    tensor_cuda_integer_product product = {*task,
                                           (uint64_t)tensor_saturate(gemm->alpha, INT64_MIN, INT64_MAX),
                                           (uint64_t)tensor_saturate(gemm->beta, INT64_MIN, INT64_MAX),
                                           tensor_divide_up(gemm->rows, TENSOR_CUDA_INTEGER_TILE),
                                           tensor_divide_up(gemm->columns, TENSOR_CUDA_INTEGER_TILE),
                                           0};
    product.tiles = product.tile_rows * product.tile_columns * tensor_dims_product(&task->batch);
    int bytes = tensor_dtype_bytes(gemm->at[TENSOR_GEMM_OUT].dtype);
    void (*kernel)(tensor_cuda_integer_product) = tensor_cuda_multiply_tiles<uint64_t>;
    if (bytes == 4) kernel = tensor_cuda_multiply_tiles<uint32_t>;
    if (bytes == 2) kernel = tensor_cuda_multiply_tiles<uint16_t>;
    if (bytes == 1) kernel = tensor_cuda_multiply_tiles<uint8_t>;
    int64_t blocks =
        tensor_lesser(product.tiles, (int64_t)TENSOR_CUDA_INTEGER_BLOCKS * tensor_cuda_multiprocessors());
    return tensor_cuda_launch(kernel, (unsigned)blocks,
                              dim3(TENSOR_CUDA_INTEGER_TILE, TENSOR_CUDA_INTEGER_WARPS), product);
}

/* ==== cuda/product/gemm.cuh ============================================================================= */
/* The gemm slot. cuBLAS wants matrices with one unit stride, at even steps through the batch. An operand that
 * is not so is first packed, and so any product is one call. */

#include <optional>

/* An operand as an array [batch..., columns, rows], which is column-major when it is contiguous. */
static tensor_array tensor_cuda_gemm_array(const tensor_gemm_task &task, int operand) {
    const tensor_gemm &gemm = task.first;
    const tensor_matrix &matrix = gemm.at[operand];
    int count = task.batch.count;
    tensor_array array = {matrix.data, matrix.dtype, TENSOR_CUDA, {count + 2, {}}, {count + 2, {}}};
    bool is_shared = operand == TENSOR_GEMM_A || operand == TENSOR_GEMM_B;
    for (int axis = 0; axis < count; axis++)
        is_shared = is_shared && task.batch_strides[axis][operand] == 0;
    for (int axis = 0; axis < count; axis++) {
        array.shape.at[count - 1 - axis] = is_shared ? 1 : task.batch.at[axis];
        array.strides.at[count - 1 - axis] = task.batch_strides[axis][operand];
    }
    array.shape.at[count] = operand == TENSOR_GEMM_A ? gemm.depth : gemm.columns;
    array.shape.at[count + 1] = operand == TENSOR_GEMM_B ? gemm.depth : gemm.rows;
    array.strides.at[count] = matrix.column_stride;
    array.strides.at[count + 1] = matrix.row_stride;
    return array;
}

/* The step from one line to the next, if the lines are contiguous and apart; or else 0. */
static int64_t tensor_cuda_leading_stride(const tensor_array &array, int along, int across) {
    int64_t length = array.shape.at[along];
    if (length > 1 && array.strides.at[along] != 1) return 0;
    if (array.shape.at[across] == 1) return length;
    return array.strides.at[across] >= length ? array.strides.at[across] : 0;
}

/* False if cuBLAS cannot take the array as it lies. */
static bool tensor_cuda_describe(const tensor_array &array, tensor_cuda_blas_operand *operand) {
    int rows = array.shape.count - 1, columns = rows - 1;
    *operand = {array.data, CUBLAS_OP_N, tensor_cuda_leading_stride(array, rows, columns), 0};
    if (operand->leading_stride == 0)
        *operand = {array.data, CUBLAS_OP_T, tensor_cuda_leading_stride(array, columns, rows), 0};
    int64_t matrices = 1;
    for (int axis = columns - 1; axis >= 0; axis--) {
        if (array.shape.at[axis] == 1) continue;
        if (matrices == 1) operand->batch_stride = array.strides.at[axis];
        if (array.strides.at[axis] != matrices * operand->batch_stride) return false;
        matrices *= array.shape.at[axis];
    }
    return operand->leading_stride > 0;
}

static bool tensor_cuda_copy_array(const tensor_array &target, const tensor_array &source) {
    const tensor_array *arrays[2] = {&target, &source};
    tensor_copy_task task;
    tensor_plan_build(&task.plan, &target.shape, arrays, 2, TENSOR_MEMORY_ORDER);
    return tensor_cuda_table->copy(&task);
}

/* An operand, and the array that cuBLAS gets for it: itself, or room for a packed copy. */
struct tensor_cuda_gemm_operand {
    tensor_array given, used;
    std::optional<tensor_cuda_scratch> room;

    bool place(tensor_dtype dtype, bool may_transpose, tensor_cuda_blas_operand *described) {
        used = given;
        if (dtype == given.dtype && tensor_cuda_describe(given, described) &&
            (may_transpose || described->operation == CUBLAS_OP_N))
            return true;
        int64_t count = 1, bytes = 0;
        bool fits = true;
        for (int axis = used.shape.count - 1; axis >= 0; axis--) {
            used.strides.at[axis] = count;
            fits = fits && tensor_multiply_sizes(count, used.shape.at[axis], &count);
        }
        fits = fits && tensor_multiply_sizes(count, tensor_dtype_bytes(dtype), &bytes);
        used.data = room.emplace(fits ? (size_t)bytes : SIZE_MAX).as<char>();
        used.dtype = dtype;
        return used.data && tensor_cuda_describe(used, described);
    }

    bool pack() const {
        return !room || tensor_cuda_copy_array(used, given);
    }
};

/* Of depth 0:  out = beta * addend. */
static bool tensor_cuda_scale_addend(const tensor_gemm_task &task) {
    tensor_array out = tensor_cuda_gemm_array(task, TENSOR_GEMM_OUT);
    tensor_array addend = tensor_cuda_gemm_array(task, TENSOR_GEMM_ADDEND);
    double beta = task.first.beta;
    tensor_array number = {(char *)&beta, TENSOR_FLOAT64, TENSOR_CPU, {}, {}};
    const tensor_array *arrays[3] = {&out, &number, &addend};
    tensor_map_task map = {};
    map.op = beta == 0 ? TENSOR_MAP_IDENTITY : TENSOR_MAP_MUL;
    map.dtype = out.dtype;
    map.numbers = 1u << 1;
    tensor_plan_build(&map.plan, &out.shape, arrays, beta == 0 ? 2 : 3, TENSOR_MEMORY_ORDER);
    return tensor_cuda_table->map[map.op](&map);
}

/* All that can run out of memory comes before the first write to the result. */
static bool tensor_cuda_multiply_floats(const tensor_gemm_task &task) {
    const tensor_gemm &gemm = task.first;
    tensor_dtype dtype = gemm.at[TENSOR_GEMM_OUT].dtype;
    /* Turing has no bfloat16 arithmetic. float32 holds the factors exactly, and the result rounds once. */
    if (dtype == TENSOR_BFLOAT16 && tensor_cuda_this_gpu()->major_version < 8) dtype = TENSOR_FLOAT32;
    tensor_cuda_blas_product product = {
        gemm.rows, gemm.columns, gemm.depth, tensor_dims_product(&task.batch), gemm.alpha, gemm.beta, dtype,
        {},        {},           {}};
    tensor_cuda_gemm_operand out, a, b;
    out.given = tensor_cuda_gemm_array(task, TENSOR_GEMM_OUT);
    a.given = tensor_cuda_gemm_array(task, TENSOR_GEMM_A);
    b.given = tensor_cuda_gemm_array(task, TENSOR_GEMM_B);
    tensor_cuda_scratch workspace(tensor_cuda_blas_workspace_bytes());
    if (!workspace || !tensor_cuda_open_blas() || !out.place(dtype, false, &product.out) ||
        !a.place(dtype, true, &product.a) || !b.place(dtype, true, &product.b) || !a.pack() || !b.pack())
        return false;

    tensor_array addend = tensor_cuda_gemm_array(task, TENSOR_GEMM_ADDEND);
    if (gemm.beta != 0 && addend.data != out.used.data && !tensor_cuda_copy_array(out.used, addend))
        return false;
    return tensor_cuda_check_blas(tensor_cuda_call_blas(product, workspace.as<void>())) &&
           (!out.room || tensor_cuda_copy_array(out.given, out.used));
}

static bool tensor_cuda_gemm(const tensor_gemm_task *given) {
    tensor_gemm_task task = *given;
    if (!(task.first.at[TENSOR_GEMM_OUT].dtype & TENSOR_FLOATS)) return tensor_cuda_multiply_integers(&task);
    if (task.first.depth == 0) return tensor_cuda_scale_addend(task);
    /* cuBLAS writes only column-major results, and a row-major one is that of the transposed product. */
    int last = task.batch.count + 1;
    if (tensor_cuda_leading_stride(tensor_cuda_gemm_array(task, TENSOR_GEMM_OUT), last, last - 1) == 0)
        tensor_gemm_transpose(&task);
    return tensor_cuda_multiply_floats(task);
}

/* ==== cuda/backend.cuh ================================================================================== */
/* Fills the op table, and installs it. */

/* Creating cuBLAS's handle is among the things that a capture does not allow. */
static void *tensor_cuda_begin_recording(tensor_device device) {
    return tensor_cuda_select(device) && tensor_cuda_open_blas() ? tensor_cuda_start_recording() : nullptr;
}

/* Streams stay, since a program may have kept one. */
static void tensor_cuda_shut_down() {
    for (int device = 0; device < tensor_cuda_table->device_count; device++)
        (void)tensor_cuda_wait_for_queues(device, tensor_cuda_count_queues(device));
    tensor_cuda_close_blas();
    tensor_cuda_empty_caches();
}

static bool tensor_cuda_fill_backend(tensor_backend *backend, const tensor_host *host) {
    tensor_cuda_host = host;
    tensor_cuda_table = backend;
    int count = 0;
    cudaError_t status = tensor_cuda_cleared(cudaGetDeviceCount(&count));
    if (status != cudaSuccess || count == 0)
        return TENSOR_REFUSE(TENSOR_ERROR_DEVICE, "there is no usable GPU: %s",
                             cudaGetErrorString(status != cudaSuccess ? status : cudaErrorNoDevice));
    backend->device_count = (int)tensor_lesser(count, TENSOR_CUDA_MAX_DEVICES);

    backend->allocate = tensor_cuda_allocate;
    backend->deallocate = tensor_cuda_deallocate;
    backend->cached_bytes = tensor_cuda_cached_bytes;
    backend->limit_cache = tensor_cuda_limit_cache;
    backend->empty_caches = tensor_cuda_empty_caches;
    backend->shut_down = tensor_cuda_shut_down;

    backend->select = tensor_cuda_select;
    backend->transfer = tensor_cuda_transfer;
    backend->queue_transfer = tensor_cuda_queue_transfer;
    backend->synchronize = tensor_cuda_synchronize_queue;
    backend->drain = tensor_cuda_drain;

    backend->new_stream = tensor_cuda_new_queue;
    backend->get_stream = tensor_cuda_get_queue;
    backend->set_stream = tensor_cuda_set_queue;
    backend->wait_stream = tensor_cuda_wait_queue;
    backend->native_stream = tensor_cuda_native_queue;

    backend->begin_recording = tensor_cuda_begin_recording;
    backend->end_recording = tensor_cuda_end_recording;
    backend->replay = tensor_cuda_replay;
    backend->discard_recording = tensor_cuda_discard_recording;

    tensor_cuda_fill_kernels(backend);
    backend->gemm = tensor_cuda_gemm;
    backend->allow_tf32 = tensor_cuda_set_tf32;
    return true;
}

bool tensor_cuda_init(void) {
    return tensor_install_backend(__func__, TENSOR_BACKEND_VERSION, tensor_cuda_fill_backend);
}

#endif
