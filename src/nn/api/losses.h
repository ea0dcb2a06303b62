/* ---- Loss layers --------------------------------------------------------------------------------------- */
#ifndef TENSOR_NN_API_LOSSES_H
#define TENSOR_NN_API_LOSSES_H

#endif
