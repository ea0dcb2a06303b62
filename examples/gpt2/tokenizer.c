/* A pattern cuts the text into words. Each byte of a word is spelt as a printable character, and neighbours
 * then merge, best rank first, into the spellings that the vocabulary numbers. */
#define _DEFAULT_SOURCE
#define PCRE2_CODE_UNIT_WIDTH 8
#include "tokenizer.h"
#include "folder.h"
#include "vocabulary.h"

#include <err.h>
#include <limits.h>
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { LETTERS = 2 * BYTES, MOST_LETTER_BYTES = 2, REPLACEMENT = 0xFFFD };
enum { NO_MERGE = INT_MAX, UNRANKED = -1 };

/* Unicode's White_Space, which is what \s means in the published pattern. PCRE2's \s has U+180E too. */
#define SPACE "\\t-\\r\\x{85}\\p{Z}"
static const char word_pattern[] = "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^" SPACE "\\p{L}\\p{N}]+"
                                   "|[" SPACE "]+(?![^" SPACE "])|[" SPACE "]+";

struct tokenizer {
    vocabulary known;
    pcre2_code *word;
    pcre2_match_data *match;
    wchar_t letter_of[BYTES];
    char byte_of[LETTERS];
    mbstate_t waiting;
};

/* Visible Latin-1 characters spell themselves, and the other bytes take the characters from U+0100 on. */
static void choose_letters(tokenizer *self) {
    wchar_t spare = BYTES;
    for (int byte = 0; byte < BYTES; byte++) {
        bool is_visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
        self->letter_of[byte] = is_visible ? byte : spare++;
        self->byte_of[self->letter_of[byte]] = (char)byte;
    }
}

tokenizer *tokenizer_load(const char *folder) {
    tokenizer *self = allocate(1, sizeof *self);
    choose_letters(self);
    self->known = vocabulary_read(folder);
    int error;
    PCRE2_SIZE offset;
    self->word =
        pcre2_compile((PCRE2_SPTR)word_pattern, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &error, &offset, NULL);
    self->match = pcre2_match_data_create(1, NULL);
    if (!self->word || !self->match) errx(EXIT_FAILURE, "PCRE2 cannot compile a pattern for UTF-8");
    return self;
}

void tokenizer_free(tokenizer *self) {
    vocabulary_free(&self->known);
    pcre2_code_free(self->word);
    pcre2_match_data_free(self->match);
    free(self);
}

/* ---- Text to tokens ---- */

typedef struct {
    const char *spelling;
    int length;
    int rank; /* of its merge with the next piece */
} piece;

/* Every array has room for the whole text as one word. */
typedef struct {
    char *spelling, *pair;
    piece *pieces;
    int64_t *tokens, count;
} workspace;

static int rank_of(const tokenizer *self, const piece *left, char *pair) {
    sprintf(pair, "%.*s %.*s", left[0].length, left[0].spelling, left[1].length, left[1].spelling);
    json_t *rank = json_object_get(self->known.ranks, pair);
    return rank ? (int)json_integer_value(rank) : NO_MERGE;
}

/* Merges the best pair wherever it occurs. Returns how many pieces are left. */
static size_t merge_best(const tokenizer *self, piece *pieces, size_t count, char *pair) {
    int best = NO_MERGE;
    for (size_t i = 0; i + 1 < count; i++) {
        if (pieces[i].rank == UNRANKED) pieces[i].rank = rank_of(self, &pieces[i], pair);
        if (pieces[i].rank < best) best = pieces[i].rank;
    }
    if (best == NO_MERGE) return count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++, kept++) {
        pieces[kept] = pieces[i];
        if (i + 1 == count || pieces[i].rank != best) continue;
        pieces[kept].length += pieces[++i].length;
        pieces[kept].rank = UNRANKED;
        if (kept > 0) pieces[kept - 1].rank = UNRANKED;
    }
    return kept;
}

static void add_token(const tokenizer *self, const char *spelling, int length, workspace *work) {
    json_t *token = json_object_getn(self->known.tokens, spelling, (size_t)length);
    if (!token) errx(EXIT_FAILURE, "the vocabulary lacks the token \"%.*s\"", length, spelling);
    work->tokens[work->count++] = json_integer_value(token);
}

static void encode_word(const tokenizer *self, const char *word, size_t count, workspace *work) {
    char *next = work->spelling;
    for (size_t i = 0; i < count; i++) {
        work->pieces[i] = (piece){next, wctomb(next, self->letter_of[(unsigned char)word[i]]), UNRANKED};
        next += work->pieces[i].length;
    }
    for (size_t before = 0; count != before;) {
        before = count;
        count = merge_best(self, work->pieces, count, work->pair);
    }
    for (size_t i = 0; i < count; i++)
        add_token(self, work->pieces[i].spelling, work->pieces[i].length, work);
}

/* The part of the text from `start` to `end`. The first match checks the UTF-8 of all of it. */
static void encode_passage(const tokenizer *self, const char *text, size_t start, size_t end,
                           workspace *work) {
    for (uint32_t flags = 0; start < end; flags = PCRE2_NO_UTF_CHECK) {
        int found =
            pcre2_match(self->word, (PCRE2_SPTR)text, end, start, flags | PCRE2_ANCHORED, self->match, NULL);
        if (found < 0) {
            PCRE2_UCHAR cause[120];
            pcre2_get_error_message(found, cause, sizeof cause);
            errx(EXIT_FAILURE, "the prompt, at byte %zu: %s", pcre2_get_startchar(self->match), cause);
        }
        size_t stop = pcre2_get_ovector_pointer(self->match)[1];
        encode_word(self, text + start, stop - start, work);
        start = stop;
    }
}

/* The longest added token that `text` starts with, or NULL. */
static const char *added_at(const tokenizer *self, const char *text) {
    const char *longest = NULL, *added;
    json_t *token;
    json_object_foreach(self->known.added, added, token) {
        size_t length = strlen(added);
        if (length > (longest ? strlen(longest) : 0) && strncmp(text, added, length) == 0) longest = added;
    }
    return longest;
}

tensor_t *tokenizer_encode(const tokenizer *self, const char *text) {
    size_t length = strlen(text), start = 0;
    workspace work = {allocate(length + MB_LEN_MAX, MOST_LETTER_BYTES),
                      allocate(length + 1, MOST_LETTER_BYTES), allocate(length, sizeof(piece)),
                      allocate(length, sizeof(int64_t)), 0};
    for (size_t at = 0; at < length; at++) {
        const char *added = at < start ? NULL : added_at(self, text + at);
        if (!added) continue;
        encode_passage(self, text, start, at, &work);
        work.tokens[work.count++] = json_integer_value(json_object_get(self->known.added, added));
        start = at + strlen(added);
    }
    encode_passage(self, text, start, length, &work);
    tensor_t *tokens = tensor_from_data(work.tokens, TENSOR_DIMS(work.count), TENSOR_INT64);
    free(work.spelling);
    free(work.pair);
    free(work.pieces);
    free(work.tokens);
    return tokens;
}

/* ---- Tokens to text ---- */

void tokenizer_finish(tokenizer *self) {
    if (!mbsinit(&self->waiting)) printf("%lc", (wint_t)REPLACEMENT);
    self->waiting = (mbstate_t){0};
}

static void print_byte(tokenizer *self, char byte) {
    bool continues = (byte & 0xC0) == 0x80;
    if (!continues) tokenizer_finish(self);
    wchar_t character;
    size_t used = mbrtowc(&character, &byte, 1, &self->waiting);
    if (used == (size_t)-2) return;
    printf("%lc", (wint_t)(used == (size_t)-1 || character > 0x10FFFF ? REPLACEMENT : character));
    self->waiting = (mbstate_t){0};
}

void tokenizer_print(tokenizer *self, int64_t token) {
    const char *added;
    json_t *number;
    json_object_foreach(self->known.added, added, number) {
        if (json_integer_value(number) != token) continue;
        tokenizer_finish(self);
        fputs(added, stdout);
        return;
    }
    if ((size_t)token >= json_object_size(self->known.tokens)) return; /* a model may pad its vocabulary */
    wchar_t letter;
    int length;
    for (const char *next = self->known.spellings[token]; (length = mbtowc(&letter, next, MB_CUR_MAX)) > 0;
         next += length) {
        if (letter >= LETTERS)
            errx(EXIT_FAILURE, "token %lld of the vocabulary does not spell bytes", (long long)token);
        print_byte(self, self->byte_of[letter]);
    }
}
