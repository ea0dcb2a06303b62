/* ---- Autocast ------------------------------------------------------------------------------------------ */
#ifndef TENSOR_OPS_API_AUTOCAST_H
#define TENSOR_OPS_API_AUTOCAST_H

#endif
