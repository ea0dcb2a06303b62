/* The one CUDA file of a program, as a user writes it. */
#define TENSOR_CUDA_IMPLEMENTATION
#include "tensor_cuda.cuh"
