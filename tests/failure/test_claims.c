/* Small files that claim huge sizes. They are refused for what they are, before any memory is asked for. */
#define _POSIX_C_SOURCE 200809L
#include "../scratch.h"
#include "budget.h"

#define CAP ((size_t)32 << 10)

/* `claimed` is the length of the header, or 0 for the true one. */
static tensor_t *file_with(const char *magic, size_t magic_bytes, int length_bytes, uint64_t claimed,
                           const char *header) {
    uint8_t bytes[512] = {0};
    size_t length = strlen(header);
    memcpy(bytes, magic, magic_bytes);
    for (int place = 0; place < length_bytes; place++)
        bytes[magic_bytes + (size_t)place] = (uint8_t)((claimed ? claimed : length) >> 8 * place);
    memcpy(bytes + magic_bytes + length_bytes, header, length + 1);
    size_t size = magic_bytes + (size_t)length_bytes + length + sizeof(double);
    FILE *file = fopen(scratch("claim"), "wb");
    if (!file || fwrite(bytes, size, 1, file) != 1 || fclose(file) != 0) abort();
    return tensor_from_data(bytes, TENSOR_DIMS((int64_t)size), TENSOR_UINT8);
}

TEST safetensors_refuses(uint64_t claimed, const char *header, const char *words) {
    use_budget(CAP);
    tensor_t *file = file_with("", 0, 8, claimed, header);
    const void *data = tensor_data_ptr(file);
    size_t size = (size_t)tensor_numel(file);
    const tensor_load_safetensors_options casting = {.no_mmap = true, .dtype = TENSOR_FLOAT16};
    ASSERT_FAILS(tensor_load_safetensors(scratch("claim")), TENSOR_ERROR_FORMAT, words);
    ASSERT_FAILS(tensor_load_safetensors_with(scratch("claim"), &casting), TENSOR_ERROR_FORMAT, words);
    ASSERT_FAILS(tensor_load_safetensors_from_memory(data, size), TENSOR_ERROR_FORMAT, words);
    ASSERT_FAILS(tensor_load_safetensors_from_blob(data, size), TENSOR_ERROR_FORMAT, words);
    PASS();
}

TEST npy_refuses(uint64_t claimed, const char *shape, const char *words) {
    use_budget(CAP);
    char header[128];
    snprintf(header, sizeof header, "{'descr': '<f8', 'fortran_order': False, 'shape': %s}", shape);
    tensor_t *file = file_with("\x93NUMPY\2", 8, 4, claimed, header);
    ASSERT_FAILS(tensor_load_npy(scratch("claim")), TENSOR_ERROR_FORMAT, words);
    ASSERT_FAILS(tensor_load_npy_from_memory(tensor_data_ptr(file), (size_t)tensor_numel(file)),
                 TENSOR_ERROR_FORMAT, words);
    PASS();
}

#define ENTRY(shape, end) "{\"w\":{\"dtype\":\"F64\",\"shape\":" shape ",\"data_offsets\":[0," end "]}}"

SUITE(claims) {
    isolate_tests();
    RUN_TESTp(safetensors_refuses, 99999999, "{}", "truncated");
    RUN_TESTp(safetensors_refuses, 100000001, "{}", "the limit is 100000000");
    RUN_TESTp(safetensors_refuses, UINT64_MAX, "{}", "not a safetensors file");
    RUN_TESTp(safetensors_refuses, 0, ENTRY("[1048576]", "8388608"), "truncated");
    RUN_TESTp(safetensors_refuses, 0, ENTRY("[1073741824,1024]", "8796093022208"), "truncated");
    RUN_TESTp(safetensors_refuses, 0, ENTRY("[1073741824,1024]", "8"), "does not fit");
    /* 2^61 + 1 elements of 8 bytes, which is 8 bytes modulo 2^64. */
    RUN_TESTp(safetensors_refuses, 0, ENTRY("[2305843009213693953]", "8"), "does not fit");
    RUN_TESTp(safetensors_refuses, 0, ENTRY("[1]", "18446744073709551624"), "a whole number from 0");
    RUN_TESTp(npy_refuses, 1 << 20, "(1,)", "truncated");
    RUN_TESTp(npy_refuses, UINT32_MAX, "(1,)", "the limit is 1048576");
    RUN_TESTp(npy_refuses, 0, "(1048576,)", "truncated");
    RUN_TESTp(npy_refuses, 0, "(1073741824, 1024)", "truncated");
    RUN_TESTp(npy_refuses, 0, "(2305843009213693953,)", "too large");
    RUN_TESTp(npy_refuses, 0, "(18446744073709551617,)", "expected a size");
}

TEST_PROGRAM(claims)
