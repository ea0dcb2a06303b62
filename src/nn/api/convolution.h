/* ---- Convolution and pooling layers -------------------------------------------------------------------- */
#ifndef TENSOR_NN_API_CONVOLUTION_H
#define TENSOR_NN_API_CONVOLUTION_H

#endif
