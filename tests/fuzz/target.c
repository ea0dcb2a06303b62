/* libFuzzer's entry points, and an allocator with a cap. */
#define _POSIX_C_SOURCE 200809L
#include "target.h"

/* The cap. The densest input is a literal or a header made of the smallest items. */
#define FIXED_BYTES ((size_t)4 << 20)
#define BYTES_PER_INPUT_BYTE 256

static size_t bytes_in_use, bytes_allowed;

static void *allocate(size_t bytes, size_t alignment, void *user) {
    (void)user;
    void *block = NULL;
    if (bytes_in_use + bytes > bytes_allowed || posix_memalign(&block, alignment, bytes) != 0) return NULL;
    bytes_in_use += bytes;
    return block;
}

static void deallocate(void *block, size_t bytes, void *user) {
    (void)user;
    bytes_in_use -= bytes;
    free(block);
}

void report_broken(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: not so: %s\nerror: %s\n", file, line, condition,
            tensor_error() ? tensor_error() : "none");
    abort();
}

bool accepted(const void *result, const char *call) {
    REQUIRE(!result == (tensor_error() != NULL));
    if (result) return true;
    REQUIRE(strncmp(tensor_error(), call, strlen(call)) == 0);
    REQUIRE(tensor_error_status() != TENSOR_ERROR_MEMORY);
    tensor_clear_error();
    return false;
}

static uint8_t *append(uint8_t *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return to + bytes;
}

const char *text_of(const uint8_t *data, size_t size) {
    const uint8_t *nul = memchr(data, '\0', size);
    size_t length = nul ? (size_t)(nul - data) : size;
    uint8_t *text = tensor_data_ptr(tensor_empty(TENSOR_DIMS((int64_t)length + 1), TENSOR_UINT8));
    *append(text, data, length) = '\0';
    return (const char *)text;
}

tensor_t *file_of(const uint8_t *data, size_t size, const char *magic, size_t magic_bytes,
                  size_t length_bytes) {
    if (size == 0 || data[0] != '{') return tensor_from_data(data, TENSOR_DIMS((int64_t)size), TENSOR_UINT8);
    const uint8_t *mark = memchr(data, '#', size);
    size_t header = mark ? (size_t)(mark - data) : size;
    size_t elements = mark ? size - header - 1 : 0;
    tensor_t *file =
        tensor_empty(TENSOR_DIMS((int64_t)(magic_bytes + length_bytes + header + elements)), TENSOR_UINT8);
    uint8_t *at = append(tensor_data_ptr(file), magic, magic_bytes);
    for (size_t place = 0; place < length_bytes; place++)
        *at++ = (uint8_t)((uint64_t)header >> 8 * place);
    append(append(at, data, header), data + size - elements, elements);
    return file;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    REQUIRE(tensor_set_allocator((tensor_allocator){allocate, deallocate, NULL}));
    REQUIRE(tensor_set_num_threads(1));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bytes_allowed = FIXED_BYTES + BYTES_PER_INPUT_BYTE * size;
    tensor_scope scope = tensor_scope_begin();
    try_input(data, size);
    tensor_scope_end(scope);
    REQUIRE(!tensor_error());
    REQUIRE(bytes_in_use == 0);
    return 0;
}
