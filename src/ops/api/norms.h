/* ---- Normalisation ------------------------------------------------------------------------------------- */
#ifndef TENSOR_OPS_API_NORMS_H
#define TENSOR_OPS_API_NORMS_H

#endif
