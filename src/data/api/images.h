/* ---- Images -------------------------------------------------------------------------------------------- */
#ifndef TENSOR_DATA_API_IMAGES_H
#define TENSOR_DATA_API_IMAGES_H

#endif
