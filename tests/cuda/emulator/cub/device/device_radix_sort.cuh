/* Stands in for the header of cub::DeviceRadixSort. */
#include "../cub.cuh"
