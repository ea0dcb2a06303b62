/* ---- Datasets ------------------------------------------------------------------------------------------ */
#ifndef TENSOR_DATA_API_DATASET_H
#define TENSOR_DATA_API_DATASET_H

#endif
