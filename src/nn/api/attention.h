/* ---- Attention layers ---------------------------------------------------------------------------------- */
#ifndef TENSOR_NN_API_ATTENTION_H
#define TENSOR_NN_API_ATTENTION_H

#endif
