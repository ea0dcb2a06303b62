/* NumPy's .npy format: a magic string, a version, a header that is a Python dictionary, and the elements. */
#include "base/bytes.h"
#include "base/cursor.h"
#include "io/api/files.h"
#include "io/kinds.h"
#include "io/sink.h"
#include "io/source.h"
#include "io/text.h"

#define TENSOR_NPY_MAGIC "\x93NUMPY"
#define TENSOR_NPY_MAGIC_BYTES 6
/* The magic string and the version, which the header's length follows. */
#define TENSOR_NPY_PREFIX_BYTES 8
/* The format starts the elements at a multiple of this. */
#define TENSOR_NPY_ALIGNMENT 64
/* A header for a dtype of ours needs under 500 bytes; the rest is for writers that pad generously. */
#define TENSOR_NPY_MAX_HEADER (1 << 20)

/* By tensor_dtype_index, without the mark of byte order. */
static const char *const tensor_npy_codes[TENSOR_DTYPE_COUNT] = {"b1", "u1", "i1", "i2", "i4",
                                                                 "i8", "f2", NULL, "f4", "f8"};

/* ---- Saving ---- */

static bool tensor_write_npy(tensor_sink *sink, const tensor_t *t) {
    if (!sink || !tensor_valid(t)) return false;
    const tensor_array *array = tensor_array_of(t);
    const char *code = tensor_npy_codes[tensor_dtype_index(array->dtype)];
    if (!code)
        return TENSOR_REFUSE(
            TENSOR_ERROR_DTYPE,
            "the npy format has no %s; cast with tensor_float, or use tensor_save_safetensors",
            tensor_dtype_text(t));

    const char start[] = TENSOR_NPY_MAGIC "\1\0\0\0"; /* version 1.0, and room for the length */
    const size_t start_bytes = sizeof start - 1;
    tensor_text header = TENSOR_ZEROED;
    tensor_text_add_bytes(&header, start, start_bytes);
    tensor_text_add(&header, tensor_dtype_bytes(array->dtype) == 1 ? "{'descr': '|" : "{'descr': '<");
    tensor_text_add(&header, code);
    tensor_text_add(&header, "', 'fortran_order': False, 'shape': ");
    tensor_text_add(&header, tensor_tuple_repr(&array->shape));
    tensor_text_add(&header, ", }");
    tensor_text_repeat(&header, ' ',
                       TENSOR_NPY_ALIGNMENT - 1 - (int64_t)(header.length % TENSOR_NPY_ALIGNMENT));
    tensor_text_add(&header, "\n");
    if (header.failed) return false;
    tensor_store_little(header.data + TENSOR_NPY_PREFIX_BYTES, 2, header.length - start_bytes);

    int64_t bytes = tensor_payload_bytes(&array->shape, array->dtype);
    if (bytes < 0) return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "the tensor is too large for a file");
    return tensor_sink_begin(sink, (int64_t)header.length + bytes) &&
           tensor_sink_write(sink, header.data, header.length) && tensor_sink_write_tensor(sink, t) &&
           tensor_sink_commit(sink);
}

tensor_t *tensor_save_npy_to_memory(const tensor_t *t) {
    tensor_enter(__func__);
    tensor_sink *sink = tensor_sink_to_memory();
    return (tensor_t *)tensor_leave(tensor_write_npy(sink, t) ? sink->memory : NULL);
}

#ifndef TENSOR_NO_STDIO
bool tensor_save_npy(const char *path, const tensor_t *t) {
    return TENSOR_CALL_BOOL(tensor_write_npy(tensor_sink_to_file(path), t));
}
#endif

/* ---- Loading ---- */

typedef struct {
    tensor_source *source;
    tensor_cursor cursor;
    int64_t elements_start;
    tensor_dtype dtype; /* TENSOR_DEFAULT until it is read */
    tensor_dims shape;
    bool has_shape, has_order;
    bool is_big_endian, is_fortran;
} tensor_npy_reader;

static bool tensor_npy_expected(const tensor_npy_reader *reader, const char *what) {
    return tensor_source_refuse(reader->source, "expected %s at byte %" PRId64 " of the header", what,
                                tensor_cursor_position(&reader->cursor));
}

/* A string in either kind of quotes. */
static bool tensor_npy_string(tensor_npy_reader *reader, tensor_cursor *contents) {
    tensor_cursor *cursor = &reader->cursor;
    if (!tensor_cursor_take(cursor, "'") && !tensor_cursor_take(cursor, "\"")) return false;
    const char *close = (const char *)memchr(cursor->at, cursor->at[-1], (size_t)(cursor->end - cursor->at));
    if (!close) return false;
    *contents = tensor_cursor_over(cursor->at, (size_t)(close - cursor->at));
    cursor->at = close + 1;
    return true;
}

static bool tensor_npy_string_is(tensor_cursor contents, const char *word) {
    return tensor_cursor_take(&contents, word) && contents.at == contents.end;
}

static bool tensor_npy_dtype(tensor_npy_reader *reader) {
    if (tensor_cursor_take(&reader->cursor, "["))
        return tensor_source_refuse(reader->source,
                                    "a structured dtype is not supported; save each field alone");
    tensor_cursor code;
    if (!tensor_npy_string(reader, &code)) return tensor_npy_expected(reader, "a dtype");
    char order = tensor_cursor_peek(&code);
    if (order == '<' || order == '>' || order == '|' || order == '=') code.at++;
    reader->is_big_endian = order == '>' || (order != '<' && tensor_machine_is_big_endian());
    for (int i = 0; i < TENSOR_DTYPE_COUNT; i++) {
        if (!tensor_npy_codes[i] || !tensor_npy_string_is(code, tensor_npy_codes[i])) continue;
        reader->dtype = 1u << i;
        return true;
    }
    return tensor_source_refuse(
        reader->source,
        "the dtype '%.*s' is not supported; save it as bool, uint8, a signed integer or a float",
        (int)tensor_lesser(code.end - code.start, 32), code.start);
}

static bool tensor_npy_order(tensor_npy_reader *reader) {
    reader->has_order = true;
    reader->is_fortran = tensor_cursor_take(&reader->cursor, "True");
    return reader->is_fortran || tensor_cursor_take(&reader->cursor, "False") ||
           tensor_npy_expected(reader, "True or False");
}

static bool tensor_npy_shape(tensor_npy_reader *reader) {
    tensor_cursor *cursor = &reader->cursor;
    if (!tensor_cursor_take(cursor, "(")) return tensor_npy_expected(reader, "a shape");
    reader->has_shape = true;
    reader->shape.count = 0;
    while (!tensor_cursor_take(cursor, ")")) {
        uint64_t size = 0;
        if (!tensor_cursor_take_digits(cursor, INT64_MAX, &size))
            return tensor_npy_expected(reader, "a size");
        if (reader->shape.count == TENSOR_MAX_DIMS)
            return tensor_source_refuse(reader->source, "the array has more than %d dimensions",
                                        TENSOR_MAX_DIMS);
        reader->shape.at[reader->shape.count++] = (int64_t)size;
        tensor_cursor_take(cursor, "L"); /* Python 2 wrote its long integers so */
        if (!tensor_cursor_take(cursor, ",") && tensor_cursor_peek(cursor) != ')')
            return tensor_npy_expected(reader, "a comma or )");
    }
    return true;
}

static bool tensor_npy_field(tensor_npy_reader *reader) {
    tensor_cursor key;
    if (!tensor_npy_string(reader, &key) || !tensor_cursor_take(&reader->cursor, ":"))
        return tensor_npy_expected(reader, "a key and a colon");
    if (tensor_npy_string_is(key, "descr")) return tensor_npy_dtype(reader);
    if (tensor_npy_string_is(key, "fortran_order")) return tensor_npy_order(reader);
    if (tensor_npy_string_is(key, "shape")) return tensor_npy_shape(reader);
    return tensor_source_refuse(reader->source,
                                "the header has a key besides descr, fortran_order and shape");
}

static bool tensor_npy_dictionary(tensor_npy_reader *reader) {
    tensor_cursor *cursor = &reader->cursor;
    if (!tensor_cursor_take(cursor, "{")) return tensor_npy_expected(reader, "{");
    while (!tensor_cursor_take(cursor, "}")) {
        if (!tensor_npy_field(reader)) return false;
        if (!tensor_cursor_take(cursor, ",") && tensor_cursor_peek(cursor) != '}')
            return tensor_npy_expected(reader, "a comma or }");
    }
    if (!tensor_cursor_finish(cursor)) return tensor_npy_expected(reader, "only spaces");
    return (reader->dtype && reader->has_order && reader->has_shape) ||
           tensor_source_refuse(reader->source, "the header lacks one of descr, fortran_order and shape");
}

static bool tensor_npy_header(tensor_npy_reader *reader) {
    tensor_source *source = reader->source;
    uint8_t prefix[TENSOR_NPY_PREFIX_BYTES];
    if (!tensor_source_read(source, 0, prefix, sizeof prefix, "its header")) return false;
    if (memcmp(prefix, TENSOR_NPY_MAGIC, TENSOR_NPY_MAGIC_BYTES) != 0)
        return tensor_check_file_kind(source, TENSOR_FILE_NPY) &&
               tensor_source_refuse(source, "this is not an npy file");
    int major = prefix[TENSOR_NPY_MAGIC_BYTES];
    int minor = prefix[TENSOR_NPY_MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor != 0)
        return tensor_source_refuse(source, "version %d.%d of the npy format is not supported", major, minor);

    uint8_t field[4];
    int field_bytes = major == 1 ? 2 : 4;
    if (!tensor_source_read(source, sizeof prefix, field, field_bytes, "its header")) return false;
    uint64_t length = tensor_load_little(field, field_bytes);
    int64_t start = TENSOR_NPY_PREFIX_BYTES + field_bytes;
    const char *header = tensor_source_read_header(source, start, length, TENSOR_NPY_MAX_HEADER);
    if (!header) return false;
    reader->cursor = tensor_cursor_over(header, (size_t)length);
    reader->elements_start = start + (int64_t)length;
    return tensor_npy_dictionary(reader);
}

static bool tensor_npy_check_size(const tensor_npy_reader *reader) {
    const tensor_source *source = reader->source;
    int64_t bytes = tensor_payload_bytes(&reader->shape, reader->dtype);
    if (bytes < 0)
        return tensor_source_refuse(source, "the shape %s is too large", tensor_dims_text(&reader->shape));
    int64_t end = reader->elements_start + bytes;
    if (!tensor_source_check_size(source, end, "its elements")) return false;
    return end == source->size ||
           tensor_source_refuse(
               source, "%" PRId64 " bytes follow the elements of shape %s; a file must hold one array",
               source->size - end, tensor_dims_text(&reader->shape));
}

static tensor_t *tensor_read_npy(tensor_source *source) {
    tensor_npy_reader reader = TENSOR_ZEROED;
    reader.source = source;
    if (!reader.source || !tensor_npy_header(&reader) || !tensor_npy_check_size(&reader)) return NULL;
    tensor_t *t = tensor_source_read_tensor(reader.source, reader.elements_start, &reader.shape, reader.dtype,
                                            reader.is_big_endian);
    if (!t || !reader.is_fortran) return t;

    tensor_array array = *tensor_array_of(t);
    int64_t stride = 1;
    for (int axis = 0; axis < array.shape.count; axis++) {
        array.strides.at[axis] = stride;
        stride *= tensor_greater(array.shape.at[axis], 1);
    }
    return tensor_new_over(tensor_body_of(t)->storage, &array);
}

tensor_t *tensor_load_npy_from_memory(const void *data, size_t size) {
    return TENSOR_CALL(tensor_read_npy(tensor_source_from_memory(data, size)));
}

#ifndef TENSOR_NO_STDIO
tensor_t *tensor_load_npy(const char *path) {
    return TENSOR_CALL(tensor_read_npy(tensor_source_from_file(path)));
}
#endif
