/* Stands in for the header of cub::DeviceScan. */
#include "../cub.cuh"
