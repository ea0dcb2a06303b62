/* Instantiates the folds of integers for one instruction set. Without vectors, narrow types gain nothing. */
#define tensor_integer int64_t
#define tensor_summand uint64_t
#define tensor_subtotal uint64_t
#define TENSOR_INTEGER_BYTES 8
#define TENSOR_INTEGER_NAME(name) TENSOR_NAME(name##_int64)
#include "cpu/reduce/integers.inc"
#if TENSOR_LANES > 1
#define tensor_integer int32_t
#define tensor_summand int32_t
#define tensor_subtotal uint64_t
#define TENSOR_INTEGER_BYTES 4
#define TENSOR_INTEGER_NAME(name) TENSOR_NAME(name##_int32)
#include "cpu/reduce/integers.inc"
#define tensor_integer uint8_t
#define tensor_summand uint8_t
#define tensor_subtotal uint32_t
#define TENSOR_INTEGER_BYTES 1
#define TENSOR_INTEGER_NAME(name) TENSOR_NAME(name##_uint8)
#include "cpu/reduce/integers.inc"
#endif

static const tensor_integer_folds *const TENSOR_NAME(tensor_integer_widths)[] = {
    &TENSOR_NAME(tensor_folds_int64),
#if TENSOR_LANES > 1
    &TENSOR_NAME(tensor_folds_int32), &TENSOR_NAME(tensor_folds_uint8)
#endif
};
