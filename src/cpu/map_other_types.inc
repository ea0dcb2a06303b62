/* The loops over integers and 16-bit floats that gain from wider vectors, for one instruction set. */
TENSOR_LOOPS(TENSOR_NAME(tensor_int64_loops), TENSOR_MAPS(TENSOR_INT64_CASE))
TENSOR_LOOPS(TENSOR_NAME(tensor_int32_loops), TENSOR_MAPS(TENSOR_INT32_CASE))

/* Portable C converts in blocks. */
TENSOR_LIGHT_BEGIN
#if TENSOR_LANES > 1
TENSOR_LOOPS(TENSOR_NAME(tensor_float16_loops), TENSOR_BASIC_MAPS(TENSOR_FLOAT16_CASE))
TENSOR_LOOPS(TENSOR_NAME(tensor_bfloat16_loops), TENSOR_BASIC_MAPS(TENSOR_BFLOAT16_CASE))
#else
#define tensor_float16_loops_f32_generic NULL
#define tensor_bfloat16_loops_f32_generic NULL
#endif
TENSOR_LIGHT_END
