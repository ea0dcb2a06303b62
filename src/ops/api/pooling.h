/* ---- Pooling and resizing ------------------------------------------------------------------------------ */
#ifndef TENSOR_OPS_API_POOLING_H
#define TENSOR_OPS_API_POOLING_H

#endif
