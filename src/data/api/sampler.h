/* ---- Samplers ------------------------------------------------------------------------------------------ */
#ifndef TENSOR_DATA_API_SAMPLER_H
#define TENSOR_DATA_API_SAMPLER_H

#endif
