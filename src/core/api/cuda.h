/* ---- CUDA ---------------------------------------------------------------------------------------------- */
#ifndef TENSOR_CORE_API_CUDA_H
#define TENSOR_CORE_API_CUDA_H

#endif
