/* ---- Loss scaling -------------------------------------------------------------------------------------- */
#ifndef TENSOR_OPTIM_API_SCALER_H
#define TENSOR_OPTIM_API_SCALER_H

#endif
