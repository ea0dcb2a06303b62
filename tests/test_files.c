/* npy and safetensors files. Those that are loaded are spelled out here from the formats' specifications. */
#define _POSIX_C_SOURCE 200809L
#include "scratch.h"

#include <dirent.h>
#include <signal.h>
#ifdef HAS_PROCESSES
#include <sys/resource.h>
#endif

#define BYTES(text) text, sizeof(text) - 1

static char folder[64], path[96];

static const char *write_file(const char *prefix, size_t prefix_bytes, const char *header,
                              const char *payload, size_t payload_bytes) {
    FILE *file = open_path(path, "wb");
    fwrite(prefix, 1, prefix_bytes, file);
    fputs(header, file);
    fwrite(payload, 1, payload_bytes, file);
    fclose(file);
    return path;
}

static tensor_t *load_npy(int version, const char *header, const char *payload, size_t payload_bytes) {
    char prefix[12] = "\x93NUMPY";
    prefix[6] = (char)version;
    prefix[8] = (char)strlen(header);
    return tensor_load_npy(write_file(prefix, version == 1 ? 10 : 12, header, payload, payload_bytes));
}

/* The header is written with ' for ", which spares the backslashes. */
static tensor_dict *load_safetensors(const char *header, const char *payload, size_t payload_bytes) {
    char json[1024];
    size_t length = strlen(header);
    for (size_t i = 0; i <= length; i++)
        json[i] = (char)(header[i] == '\'' ? '"' : header[i]);
    const char prefix[8] = {(char)length, (char)(length >> 8)};
    return tensor_load_safetensors(write_file(prefix, 8, json, payload, payload_bytes));
}

static size_t read_file(char *contents, size_t size) {
    FILE *file = open_path(path, "rb");
    size_t length = fread(contents, 1, size, file);
    fclose(file);
    return length;
}

static int files_in_folder(void) {
    DIR *listing = opendir(folder);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += entry->d_name[0] != '.';
    closedir(listing);
    return count;
}

static tensor_dict *dict_of(const char *name, const tensor_t *t) {
    tensor_dict *dict = tensor_dict_new();
    return tensor_dict_set(dict, name, t) ? dict : NULL;
}

TEST every_dtype_and_layout_comes_back(void) {
    for (int i = 0; i < COUNT_OF(all_dtypes); i++) {
        tensor_t *block = counting(TENSOR_DIMS(2, 3, 4), all_dtypes[i]);
        tensor_t *cases[] = {block, tensor_T(block), tensor_index(block, "1, 2, 3"),
                             tensor_index(block, ":, :0"),
                             tensor_expand(tensor_index(block, "1, :1, ::2"), TENSOR_DIMS(3, 2))};
        for (int j = 0; j < COUNT_OF(cases); j++) {
            ASSERT(tensor_save_safetensors(path, dict_of("x", cases[j])));
            ASSERT_MATCH(cases[j], tensor_dict_get(tensor_load_safetensors(path), "x"), 0);
            if (all_dtypes[i] == TENSOR_BFLOAT16) continue;
            ASSERT(tensor_save_npy(path, cases[j]));
            ASSERT_MATCH(cases[j], tensor_load_npy(path), 0);
        }
    }
    ASSERT_FAILS(tensor_save_npy(path, tensor_bfloat16(floats("1"))), TENSOR_ERROR_DTYPE, "no bfloat16");
    PASS();
}

TEST npy_is_written_as_specified(void) {
    const char header[] = "\x93NUMPY\1\0\x76\0{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }  ";
    char contents[256];
    ASSERT(tensor_save_npy(path, tensor_literal("[258, -2]", TENSOR_INT16)));
    ASSERT_EQ(132, read_file(contents, sizeof contents));
    ASSERT_EQ(0, memcmp(contents, BYTES(header)));
    ASSERT_EQ(0, memcmp(contents + 126, BYTES(" \n\2\1\xfe\xff")));
    PASS();
}

TEST npy_variants_load(void) {
    for (int version = 1; version <= 3; version++)
        ASSERT_TENSOR("[258, -2]", TENSOR_INT16,
                      load_npy(version, "{'descr': '>i2', 'fortran_order': False, 'shape': (2,), }\n",
                               BYTES("\1\2\xff\xfe")));
    tensor_t *t = load_npy(1, "{\"shape\":(2L,3L),\"fortran_order\":True,\"descr\":\"<i2\"}",
                           BYTES("\1\0\2\0\3\0\4\0\5\0\6\0"));
    ASSERT_TENSOR("[[1, 3, 5], [2, 4, 6]]", TENSOR_INT16, t);
    ASSERT_STRIDES(t, 1, 2);
    ASSERT_TENSOR(
        "1.5", TENSOR_FLOAT64,
        load_npy(1, "{'descr': '>f8', 'fortran_order': False, 'shape': ()}", BYTES("\x3f\xf8\0\0\0\0\0\0")));
    t = load_npy(1, "{'descr': '|b1', 'fortran_order': False, 'shape': (2,)}", BYTES("\0\xff"));
    ASSERT_TENSOR("[0, 1]", TENSOR_UINT8, tensor_view_dtype(t, TENSOR_UINT8));
    PASS();
}

TEST bad_npy_files_name_the_cause(void) {
    const char *cases[][2] = {
        {"{'descr': '<u2', 'fortran_order': False, 'shape': (1,)}", "dtype '<u2' is not supported"},
        {"{'descr': '|O', 'fortran_order': False, 'shape': (1,)}", "dtype '|O'"},
        {"{'descr': '<f16', 'fortran_order': False, 'shape': (1,)}", "dtype '<f16'"},
        {"{'descr': [('a', '<i2')], 'fortran_order': False, 'shape': (1,)}", "structured"},
        {"{'descr': '<i2', 'fortran_order': False, 'shape': (2,)}", "truncated"},
        {"{'descr': '<i2', 'fortran_order': False, 'shape': (1000000000000,)}", "truncated"},
        {"{'descr': '<i2', 'fortran_order': False, 'shape': (0, 4294967296, 4294967296)}", "too large"},
        {"{'descr': '|i1', 'fortran_order': False, 'shape': (1,)}", "1 bytes follow"},
        {"{'descr': '<i2', 'fortran_order': False, 'shape': (-1,)}", "a size at byte 51"},
        {"{'descr': '<i2', 'fortran_order': 0, 'shape': (1,)}", "True or False"},
        {"{'descr': '<i2', 'shape': (1,)}", "lacks"},
        {"{'descr': '<i2', 'other': 1}", "a key besides"},
        {"{'descr': '<i2", "a dtype"},
        {"{'shape': (1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)}", "more than 16 dimensions"},
        {"", "expected {"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        ASSERT_FAILS(load_npy(1, cases[i][0], BYTES("\1\0")), TENSOR_ERROR_FORMAT, cases[i][1]);
    ASSERT_FAILS(load_npy(4, "{}", BYTES("")), TENSOR_ERROR_FORMAT, "version 4.0");
    ASSERT_FAILS(tensor_load_npy(write_file(BYTES("\x93NUMPY\2\0\xff\xff\xff\xff"), "", BYTES(""))),
                 TENSOR_ERROR_FORMAT, "limit");
    ASSERT_FAILS(tensor_load_npy(write_file(BYTES("PK\3\4"), "and so on", BYTES(""))), TENSOR_ERROR_FORMAT,
                 ".npz");
    ASSERT_FAILS(tensor_load_npy(write_file(BYTES(""), "1,2,3\n4,5,6\n", BYTES(""))), TENSOR_ERROR_FORMAT,
                 "not an npy file");
    PASS();
}

TEST safetensors_is_written_as_specified(void) {
    const char expected[] = "\x70\0\0\0\0\0\0\0{\"a\":{\"dtype\":\"U8\",\"shape\":[],\"data_offsets\":[2,3]},"
                            "\"b\":{\"dtype\":\"I16\",\"shape\":[1],\"data_offsets\":[0,2]}}       \2\1\7";
    char contents[256];
    tensor_dict *dict = dict_of("a", tensor_literal("7", TENSOR_UINT8));
    tensor_dict_set(dict, "b", tensor_literal("[258]", TENSOR_INT16));
    ASSERT(tensor_save_safetensors(path, dict));
    ASSERT_EQ(sizeof expected - 1, read_file(contents, sizeof contents));
    ASSERT_EQ(0, memcmp(contents, BYTES(expected)));
    PASS();
}

TEST names_and_their_order_survive(void) {
    const char *names[] = {"z", "", "say \"hi\"\\", "tab\t\n\1", "caf\xc3\xa9 \xf0\x9f\x99\x82", "a"};
    tensor_t *tied = variable("[[0, 1, 2], [3, 4, 5]]");
    tensor_dict *dict = tensor_dict_new();
    ASSERT(tensor_save_safetensors(path, dict));
    ASSERT_EQ(0, tensor_dict_count(tensor_load_safetensors(path)));
    for (int i = 0; i < COUNT_OF(names); i++)
        tensor_dict_set(dict, names[i], i % 2 ? tied : tensor_half(tensor_T(tied)));
    ASSERT(tensor_save_safetensors(path, dict));
    tensor_dict *loaded = tensor_load_safetensors(path);
    for (int i = 0; i < COUNT_OF(names); i++)
        ASSERT_STR_EQ(names[i], tensor_dict_name(loaded, i));
    ASSERT_TENSOR("[[0, 3], [1, 4], [2, 5]]", TENSOR_FLOAT16, tensor_dict_get(loaded, "z"));
    ASSERT_MATCH(tied, tensor_dict_get(loaded, "a"), 0);
    ASSERT_FAILS(tensor_save_safetensors(path, dict_of("__metadata__", tied)), TENSOR_ERROR_ARGUMENT,
                 "reserves");
    ASSERT_FAILS(tensor_save_safetensors(path, dict_of("caf\xe9", tied)), TENSOR_ERROR_ARGUMENT, "not UTF-8");
    PASS();
}

TEST any_legal_json_loads(void) {
    tensor_dict *loaded =
        load_safetensors(" {\r\n\t'\\u00e9\\ud83d\\ude42\\/' : { 'data_offsets' : [ 1 , 3 ] , 'shape' : [ 1 "
                         "] , 'dt\\u0079pe' : 'I16',"
                         "'extra': [true, false, null, -1.5e+3, {'}': '\\\\'}, []] },"
                         "'__metadata__': {'format': 'pt', 'note': '\\u0000'},"
                         "'empty': {'dtype': 'F32', 'shape': [0, 9], 'data_offsets': [1, 1]},"
                         "'first': {'dtype': 'BOOL', 'shape': [], 'data_offsets': [0, 1]}}\n  ",
                         BYTES("\1\2\1"));
    ASSERT_EQ(3, tensor_dict_count(loaded));
    ASSERT_TENSOR("[258]", TENSOR_INT16, tensor_dict_get(loaded, "\xc3\xa9\xf0\x9f\x99\x82/"));
    ASSERT_TENSOR("True", TENSOR_BOOL, tensor_dict_get(loaded, "first"));
    ASSERT_SHAPE(tensor_dict_get(loaded, "empty"), 0, 9);
    PASS();
}

TEST bad_safetensors_files_name_the_cause(void) {
#define ENTRY(dtype, shape, offsets) "{'dtype':'" dtype "','shape':[" shape "],'data_offsets':[" offsets "]}"
    const char *cases[][2] = {
        {"{'w':" ENTRY("F8_E4M3", "2", "0,2") "}", "\"w\" has the dtype F8_E4M3"},
        {"{'w':" ENTRY("U8", "3", "0,2") "}", "uint8 of shape [3], which does not fit"},
        {"{'w':" ENTRY("U8", "4294967296,4294967296", "0,0") "}", "does not fit"},
        {"{'w':" ENTRY("U8", "1000000000000", "0,1000000000000") "}", "truncated"},
        {"{'w':" ENTRY("U8", "1", "0,1") "}", "1 bytes follow"},
        {"{'w':" ENTRY("U8", "1", "1,2") "}", "follows a gap"},
        {"{'v':" ENTRY("U8", "2", "0,2") ",'w':" ENTRY("U8", "1", "1,2") "}", "\"w\" overlaps"},
        {"{'w':" ENTRY("U8", "1", "0,1") ",'w':" ENTRY("U8", "1", "1,2") "}", "appears twice"},
        {"{'w':" ENTRY("U8", "-2", "0,2") "}", "a whole number"},
        {"{'w':" ENTRY("U8", "2.5", "0,2") "}", "a comma or ]"},
        {"{'w':" ENTRY("U8", "2", "2") "}", "two data_offsets"},
        {"{'w':" ENTRY("U8", "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2", "0,2") "}", "more than 16"},
        {"{'w':" ENTRY("U8", "2", "0,2") "}}", "only spaces"},
        {"{'w':{'dtype':'U8','shape':[2]}}", "lacks"},
        {"{'w':{'shape':[2],'shape':[2]}}", "its shape twice"},
        {"{'w\\u0000x':{}}", "NUL"},
        {"{'\\ud800':{}}", "an escape"},
        {"{'\xc0\x80':{}}", "UTF-8"},
        {"{'w", "a closing quote at byte 3"},
        {"[]", "an object"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        ASSERT_FAILS(load_safetensors(cases[i][0], BYTES("\1\2")), TENSOR_ERROR_FORMAT, cases[i][1]);
    char nested[256] = "{'__metadata__':";
    memset(nested + strlen(nested), '[', 200);
    ASSERT_FAILS(load_safetensors(nested, BYTES("")), TENSOR_ERROR_FORMAT, "more than 128 deep");
    ASSERT_FAILS(tensor_load_safetensors(write_file(BYTES("\0\0\0\x40\0\0\0\0"), "{}", BYTES(""))),
                 TENSOR_ERROR_FORMAT, "limit is 100000000");
    ASSERT_FAILS(tensor_load_safetensors(write_file(BYTES(""), "version 1\n", BYTES(""))),
                 TENSOR_ERROR_FORMAT, "not a safetensors file");
    PASS();
}

TEST metadata_of_any_json_loads(void) {
    tensor_dict *loaded = load_safetensors(
        "{'__metadata__': {'step': 12, 'k\\u00e9': 'a\\n', 'list': ['\\t', {}] }}", BYTES(""));
    ASSERT_STR_EQ("12", tensor_dict_get_metadata(loaded, "step"));
    ASSERT_STR_EQ("a\n", tensor_dict_get_metadata(loaded, "k\xc3\xa9"));
    ASSERT_STR_EQ("[\"\\t\", {}]", tensor_dict_get_metadata(loaded, "list"));
    ASSERT_EQ(0, tensor_dict_metadata_count(load_safetensors("{'__metadata__': null}", BYTES(""))));
    PASS();
}

TEST the_wrong_kind_of_file_is_named(void) {
    const char *cases[][2] = {
        {"version https://git-lfs.github.com/spec/v1\noid sha256:", "a Git LFS pointer"},
        {"\xef\xbb\xbf\n<!DOCTYPE html>", "an HTML"},
        {"<html><head>", "an HTML"},
        {"{\n  \"metadata\": {},\n  \"weight_map\": {}\n}", "JSON"},
        {"GGUF\3...........", "a GGUF"},
        {"PK\3\4 and so on, for longer than the header of a member", "a zip archive"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_file(BYTES(""), cases[i][0], BYTES(""));
        ASSERT_FAILS(tensor_load_safetensors(path), TENSOR_ERROR_FORMAT, cases[i][1]);
        ASSERT_FAILS(tensor_load_npy(path), TENSOR_ERROR_FORMAT, cases[i][1]);
    }
    ASSERT(tensor_save_npy(path, floats("1")));
    ASSERT_FAILS(tensor_load_safetensors(path), TENSOR_ERROR_FORMAT, "use tensor_load_npy");
    ASSERT(tensor_save_safetensors(path, tensor_dict_new()));
    ASSERT_FAILS(tensor_load_npy(path), TENSOR_ERROR_FORMAT, "use tensor_load_safetensors");
    PASS();
}

TEST a_length_may_spell_the_magic_of_another_format(void) {
    const char *lengths[] = {"<!\0", "{\"\0", "\x1f\x8b\b"};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        const uint8_t *length = (const uint8_t *)lengths[i];
        int64_t size = 8 + length[0] + (length[1] << 8) + (length[2] << 16);
        char *data = tensor_data_ptr(tensor_full(TENSOR_DIMS(size), ' ', TENSOR_UINT8));
        memcpy(data, (char[]){lengths[i][0], lengths[i][1], lengths[i][2], 0, 0, 0, 0, 0, '{', '}'}, 10);
        ASSERT_EQ(0, tensor_dict_count(tensor_load_safetensors_from_memory(data, (size_t)size)));
    }
    PASS();
}

TEST every_truncation_is_refused_by_name(void) {
    char contents[256];
    tensor_t *t = floats("[1, 2, 3]");
    for (int is_npy = 0; is_npy <= 1; is_npy++) {
        ASSERT(is_npy ? tensor_save_npy(path, t) : tensor_save_safetensors(path, dict_of("t", t)));
        for (size_t length = read_file(contents, sizeof contents); length-- > 0;) {
            write_file(contents, length, "", BYTES(""));
            ASSERT_FALSE(is_npy ? (void *)tensor_load_npy(path) : (void *)tensor_load_safetensors(path));
            ASSERT(strstr(tensor_error(), path) && error_matches(TENSOR_ERROR_FORMAT, "truncated"));
        }
    }
    PASS();
}

TEST missing_files_and_folders_are_errors(void) {
    char nowhere[96];
    snprintf(nowhere, sizeof nowhere, "%s/no/such.npy", folder);
    ASSERT_FAILS(tensor_load_npy(nowhere), TENSOR_ERROR_IO, "such.npy\": No such file");
    ASSERT_FAILS(tensor_save_npy(nowhere, floats("1")), TENSOR_ERROR_IO, "such.npy\": No such file");
    ASSERT_FAILS(tensor_load_safetensors(folder), TENSOR_ERROR_IO, "directory");
    ASSERT_FAILS(tensor_load_npy(NULL), TENSOR_ERROR_ARGUMENT, "NULL");
    PASS();
}

TEST a_failed_save_leaves_the_old_file(void) {
#ifndef HAS_PROCESSES
    SKIPm("the system cannot limit the size of a file");
#else
    ASSERT(tensor_save_npy(path, floats("[1, 2]")));
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    /* The smaller fails only when its buffer is flushed. */
    for (int64_t count = 100; count <= 100000; count *= 1000) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){200, usual.rlim_max});
        bool saved = tensor_save_npy(path, tensor_zeros(TENSOR_DIMS(count), 0));
        setrlimit(RLIMIT_FSIZE, &usual);
        ASSERT_FAILS(saved, TENSOR_ERROR_IO, "cannot write");
        ASSERT_TENSOR("[1, 2]", TENSOR_FLOAT32, tensor_load_npy(path));
        ASSERT_EQ(1, files_in_folder());
    }
    PASS();
#endif
}

TEST running_out_of_memory_is_an_error(void) {
    tensor_t *t = tensor_T(floats("[[1, 2], [3, 4]]"));
    tensor_dict *dict = dict_of("t", t);
    tensor_t *back = NULL;
    for (long allowed = 0; !back; allowed++) {
        fail_allocation(allowed);
        if (tensor_save_safetensors(path, dict) &&
            tensor_save_npy(path, tensor_dict_get(tensor_load_safetensors(path), "t")))
            back = tensor_load_npy(path);
        fail_allocation(-1);
        ASSERT(back || error_matches(TENSOR_ERROR_MEMORY, "memory"));
        ASSERT(files_in_folder() <= 1);
    }
    ASSERT_MATCH(t, back, 0);
    PASS();
}

SUITE(files) {
    snprintf(folder, sizeof folder, "%s", scratch("."));
    /* Every test also shows that paths are UTF-8. */
    snprintf(path, sizeof path, "%s/caf\xc3\xa9 \xf0\x9f\x99\x82", folder);
    isolate_tests();
    RUN_TEST(every_dtype_and_layout_comes_back);
    RUN_TEST(npy_is_written_as_specified);
    RUN_TEST(npy_variants_load);
    RUN_TEST(bad_npy_files_name_the_cause);
    RUN_TEST(safetensors_is_written_as_specified);
    RUN_TEST(names_and_their_order_survive);
    RUN_TEST(any_legal_json_loads);
    RUN_TEST(bad_safetensors_files_name_the_cause);
    RUN_TEST(metadata_of_any_json_loads);
    RUN_TEST(the_wrong_kind_of_file_is_named);
    RUN_TEST(a_length_may_spell_the_magic_of_another_format);
    RUN_TEST(every_truncation_is_refused_by_name);
    RUN_TEST(missing_files_and_folders_are_errors);
    RUN_TEST(a_failed_save_leaves_the_old_file);
    RUN_TEST(running_out_of_memory_is_an_error);
}

TEST_PROGRAM(files)
