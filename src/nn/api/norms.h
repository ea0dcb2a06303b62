/* ---- Normalisation layers ------------------------------------------------------------------------------ */
#ifndef TENSOR_NN_API_NORMS_H
#define TENSOR_NN_API_NORMS_H

#endif
