/* All the CUDA that the program needs. */
#define TENSOR_CUDA_IMPLEMENTATION
#include "tensor_cuda.cuh"
