/* ---- Several processes --------------------------------------------------------------------------------- */
#ifndef TENSOR_DATA_API_DISTRIBUTED_H
#define TENSOR_DATA_API_DISTRIBUTED_H

#endif
