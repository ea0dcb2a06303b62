/* ---- Attention ----------------------------------------------------------------------------------------- */
#ifndef TENSOR_OPS_API_ATTENTION_H
#define TENSOR_OPS_API_ATTENTION_H

#endif
