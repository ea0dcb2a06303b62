/* Little-endian integers at any address, on a machine of either byte order. */
#ifndef TENSOR_BASE_BYTES_H
#define TENSOR_BASE_BYTES_H

#include "base/platform.h"

TENSOR_HELPER uint64_t tensor_load_little(const void *from, int bytes) {
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++)
        value |= (uint64_t)((const uint8_t *)from)[i] << 8 * i;
    return value;
}

TENSOR_HELPER void tensor_store_little(void *to, int bytes, uint64_t value) {
    for (int i = 0; i < bytes; i++)
        ((uint8_t *)to)[i] = (uint8_t)(value >> 8 * i);
}

TENSOR_HELPER bool tensor_machine_is_big_endian(void) {
    const uint16_t one = 1;
    return *(const uint8_t *)&one == 0;
}

#endif
