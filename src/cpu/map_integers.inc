/* The loops over integers that gain from wider vectors, for one instruction set. */
TENSOR_LOOPS(TENSOR_NAME(tensor_int64_loops), TENSOR_INT64_CASE)
TENSOR_LOOPS(TENSOR_NAME(tensor_int32_loops), TENSOR_INT32_CASE)
