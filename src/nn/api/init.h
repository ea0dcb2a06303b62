/* ---- Initialisation ------------------------------------------------------------------------------------ */
#ifndef TENSOR_NN_API_INIT_H
#define TENSOR_NN_API_INIT_H

#endif
