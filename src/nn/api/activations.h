/* ---- Activation layers --------------------------------------------------------------------------------- */
#ifndef TENSOR_NN_API_ACTIVATIONS_H
#define TENSOR_NN_API_ACTIVATIONS_H

#endif
