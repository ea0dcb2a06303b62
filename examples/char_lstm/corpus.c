/* Reads the text, numbers its characters, and sets passages aside. */
#include "corpus.h"
#include "../common/program.h"

#include <errno.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

enum {
    FEWEST_CHARACTERS = 1000,
    MOST_CHARACTERS = 1 << 27,
    MOST_SYMBOLS = 2048, /* with more, the last layer would take most of the time */
    PASSAGE_LENGTH = 256,
    MOST_PASSAGES = 96, /* in each check, which so costs no more than a few steps */
    LEAST_PERIOD = 16,  /* each check takes at most one passage in this many */
    BYTE_ORDER_MARK = 0xFEFF,
    LAST_CHARACTER = 0x10FFFF
};

/* An int32 vector, of which the first `count` elements are in use. */
typedef struct {
    tensor_t *room;
    int32_t *at;
    int64_t count, capacity;
} characters;

static bool append(characters *text, int32_t character) {
    if (text->count == MOST_CHARACTERS)
        return fail(TENSOR_ERROR_ARGUMENT, "the text has over %d characters: give a part of it",
                    MOST_CHARACTERS);
    if (text->count == text->capacity) {
        text->capacity = text->capacity ? 2 * text->capacity : 1 << 16;
        tensor_t *room = tensor_empty(TENSOR_DIMS(text->capacity), TENSOR_INT32 | TENSOR_CPU);
        if (!room) return false;
        if (text->count) memcpy(tensor_data_ptr(room), text->at, (size_t)text->count * sizeof *text->at);
        tensor_release(text->room);
        text->room = room;
        text->at = tensor_data_ptr(room);
    }
    text->at[text->count++] = character;
    return true;
}

/* Drops a byte order mark, and turns CR LF and CR into LF. */
static bool decode(characters *text, FILE *file, const char *path) {
    int64_t start = text->count, line = 1;
    wint_t character, before = WEOF;
    for (errno = 0; (character = fgetwc(file)) != 0 && character <= LAST_CHARACTER; before = character) {
        if (before == WEOF ? character == BYTE_ORDER_MARK : before == L'\r' && character == L'\n') continue;
        line += character == L'\r' || character == L'\n';
        if (!append(text, character == L'\r' ? L'\n' : (int32_t)character)) return false;
    }
    if (character != WEOF || errno == EILSEQ)
        return fail(TENSOR_ERROR_FORMAT,
                    "%s is not UTF-8 text, at line %lld: convert it first, as with iconv", path,
                    (long long)line);
    if (ferror(file)) return fail(TENSOR_ERROR_IO, "cannot read %s: %s", path, strerror(errno));
    return text->count > start || fail(TENSOR_ERROR_FORMAT, "%s is empty", path);
}

static bool read_file(characters *text, const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) return fail(TENSOR_ERROR_IO, "cannot open %s: %s", path, strerror(errno));
    bool decoded = decode(text, file, path);
    fclose(file);
    return decoded;
}

/* Chooses the alphabet, and gives the text as positions in it. */
static tensor_t *number_characters(corpus *text, const tensor_t *codes) {
    tensor_t *counts = tensor_bincount(codes, TENSOR_NONE, 0);
    int64_t kinds = tensor_item_int(tensor_count_nonzero(counts));
    int64_t symbols = kinds < MOST_SYMBOLS ? kinds : MOST_SYMBOLS;
    tensor_t *commonest = tensor_narrow(tensor_sort(counts, 0, true).indices, 0, 0, symbols);
    tensor_t *symbol_of = tensor_full_int(tensor_shape(counts), symbols - 1, TENSOR_INT32);
    tensor_index_copy_(symbol_of, 0, commonest, tensor_arange_int(0, symbols, 1, TENSOR_INT32));

    text->alphabet = tensor_int(commonest);
    text->rare_kinds = kinds > symbols ? kinds - symbols + 1 : 0;
    if (text->rare_kinds) tensor_set_at_int_(text->alphabet, TENSOR_DIMS(-1), RARE_CHARACTER);
    return tensor_index_select(symbol_of, 0, codes);
}

/* The sum over pairs of -p(a, b) * log p(b | a). */
static double bigram_entropy(const tensor_t *numbered, int64_t symbols) {
    tensor_t *pairs = tensor_mul(tensor_index(numbered, ":-1"), tensor_scalar_int(symbols));
    tensor_add_(pairs, tensor_index(numbered, "1:"));
    tensor_t *counts = tensor_double(tensor_bincount(pairs, TENSOR_NONE, symbols * symbols));
    counts = tensor_view(counts, TENSOR_DIMS(symbols, symbols));
    tensor_t *totals = tensor_sum_dim(counts, TENSOR_DIMS(1), false);
    tensor_t *nats =
        tensor_sub(tensor_sum(tensor_xlogy(totals, totals)), tensor_sum(tensor_xlogy(counts, counts)));
    return tensor_item(nats) / (double)tensor_numel(pairs);
}

/* The checks take passages from all through the text, whose files may differ in kind. */
static void split(corpus *text, const tensor_t *numbered) {
    int64_t length = text->characters / (2 * (int64_t)LEAST_PERIOD);
    if (length > PASSAGE_LENGTH) length = PASSAGE_LENGTH;
    int64_t passages = text->characters / length / LEAST_PERIOD;
    if (passages > MOST_PASSAGES) passages = MOST_PASSAGES;
    int64_t period = text->characters / passages;

    tensor_t *rows =
        tensor_view(tensor_narrow(numbered, 0, 0, passages * period), TENSOR_DIMS(passages, period));
    text->validation = tensor_long(tensor_T(tensor_narrow(rows, 1, 0, length)));
    text->held_out = tensor_long(tensor_T(tensor_narrow(rows, 1, length, length)));
    text->training = tensor_ravel(tensor_slice(rows, 1, 2 * length, period, 1));
}

bool corpus_read(corpus *text, char *const *paths, int count) {
    if (!setlocale(LC_CTYPE, "C.UTF-8")) return fail(TENSOR_ERROR_IO, "this system has no C.UTF-8 locale");
    characters read = {0};
    for (int i = 0; i < count; i++)
        if (!read_file(&read, paths[i])) return false;
    if (read.count < FEWEST_CHARACTERS)
        return fail(TENSOR_ERROR_ARGUMENT,
                    "the text is too short to learn from: it has %lld characters, and needs %d",
                    (long long)read.count, FEWEST_CHARACTERS);

    text->characters = read.count;
    tensor_t *numbered = number_characters(text, tensor_narrow(read.room, 0, 0, read.count));
    if (!numbered) return false;
    text->bigram_entropy = bigram_entropy(numbered, tensor_numel(text->alphabet));
    split(text, numbered);
    return !tensor_error();
}

bool corpus_to(corpus *text, tensor_device device) {
    text->alphabet = tensor_to(text->alphabet, device);
    text->training = tensor_to(text->training, device);
    text->validation = tensor_to(text->validation, device);
    text->held_out = tensor_to(text->held_out, device);
    return !tensor_error();
}

/* The places are drawn on the CPU, so that a seed gives the same batches on any device. */
tensor_t *corpus_batch(const corpus *text, int64_t length, int64_t count) {
    tensor_t *starts =
        tensor_randint(0, tensor_numel(text->training) - length + 1, TENSOR_DIMS(count), TENSOR_INT64);
    tensor_t *offsets = tensor_unsqueeze(tensor_arange_int(0, length, 1, TENSOR_INT64), 1);
    tensor_t *places = tensor_to(tensor_add(offsets, starts), tensor_device_of(text->training));
    return tensor_long(tensor_take(text->training, places));
}
