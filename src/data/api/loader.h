/* ---- The loader ---------------------------------------------------------------------------------------- */
#ifndef TENSOR_DATA_API_LOADER_H
#define TENSOR_DATA_API_LOADER_H

#endif
