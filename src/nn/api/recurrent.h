/* ---- Recurrent layers ---------------------------------------------------------------------------------- */
#ifndef TENSOR_NN_API_RECURRENT_H
#define TENSOR_NN_API_RECURRENT_H

#endif
