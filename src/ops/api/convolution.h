/* ---- Convolution --------------------------------------------------------------------------------------- */
#ifndef TENSOR_OPS_API_CONVOLUTION_H
#define TENSOR_OPS_API_CONVOLUTION_H

#endif
