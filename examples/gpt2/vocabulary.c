/* Reads and checks the tokens and the merges. */
#define _DEFAULT_SOURCE
#include "vocabulary.h"
#include "folder.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

static const char end_of_text[] = "<|endoftext|>", joined_file[] = "tokenizer.json";

static void read_merges(vocabulary *self, const char *folder) {
    const char *path = folder_path(folder, "merges.txt");
    FILE *file = fopen(path, "r");
    if (!file) err(EXIT_FAILURE, "%s", path);
    char *line = NULL;
    size_t room = 0;
    for (int number = 1; getline(&line, &room, file) >= 0; number++) {
        line[strcspn(line, "\r\n")] = '\0';
        if (!*line || (number == 1 && strstr(line, "#version"))) continue;
        if (!strchr(line, ' ') || json_object_set_new(self->ranks, line, json_integer(number)) != 0)
            errx(EXIT_FAILURE, "%s, line %d: expected two tokens in UTF-8, with a space between", path,
                 number);
    }
    if (ferror(file)) err(EXIT_FAILURE, "%s", path);
    free(line);
    fclose(file);
    /* Each merge makes one token. A file that was cut short would otherwise give other tokens, unnoticed. */
    if (json_object_size(self->ranks) + BYTES + 1 != json_object_size(self->tokens))
        errx(EXIT_FAILURE,
             "%s has %zu merges, which with %d bytes and %s do not make the %zu tokens of vocab.json", path,
             json_object_size(self->ranks), BYTES, end_of_text, json_object_size(self->tokens));
}

static void read_separate_files(vocabulary *self, const char *folder) {
    self->tokens = folder_json(folder, "vocab.json");
    read_merges(self, folder);
    json_object_set(self->added, end_of_text, json_object_get(self->tokens, end_of_text));
    if (folder_has(folder, "added_tokens.json"))
        json_object_update_new(self->added, folder_json(folder, "added_tokens.json"));
}

/* The file can describe any tokenizer, and this program has only GPT-2's steps. */
static void check_steps(const json_t *file) {
    const json_t *words = json_object_get(file, "pre_tokenizer");
    require_setting(joined_file, file, "normalizer", "null");
    require_setting(joined_file, json_object_get(file, "model"), "type", "\"BPE\"");
    require_setting(joined_file, words, "type", "\"ByteLevel\"");
    require_setting(joined_file, words, "add_prefix_space", "false");
    require_setting(joined_file, words, "use_regex", "true");
    if (json_array_size(json_object_get(json_object_get(file, "post_processor"), "single")) > 1)
        errx(EXIT_FAILURE, "%s does not describe GPT-2: it adds tokens around each text", joined_file);
}

/* Older files spell a merge as "left right", and newer ones as a pair. */
static void add_merge(vocabulary *self, json_t *merge, size_t rank) {
    const char *left, *right;
    json_t *text = json_unpack(merge, "[ss!]", &left, &right) == 0 ? json_sprintf("%s %s", left, right)
                                                                   : json_incref(merge);
    if (json_object_set_new(self->ranks, json_string_value(text), json_integer((json_int_t)rank)) != 0)
        errx(EXIT_FAILURE, "%s: merge %zu is not two tokens", joined_file, rank);
    json_decref(text);
}

static void read_joined_file(vocabulary *self, const char *folder) {
    json_t *file = folder_json(folder, joined_file), *model = json_object_get(file, "model");
    json_t *merges = json_object_get(model, "merges"), *added = json_object_get(file, "added_tokens"), *entry;
    check_steps(file);
    self->tokens = json_incref(json_object_get(model, "vocab"));
    if (!json_is_object(self->tokens) || !json_is_array(merges))
        errx(EXIT_FAILURE, "%s needs a \"model\" with a \"vocab\" and \"merges\"", joined_file);
    size_t i;
    json_array_foreach(merges, i, entry) {
        add_merge(self, entry, i);
    }
    json_array_foreach(added, i, entry) {
        require_setting(joined_file, entry, "single_word", "false");
        require_setting(joined_file, entry, "lstrip", "false");
        require_setting(joined_file, entry, "rstrip", "false");
        const char *text = json_string_value(json_object_get(entry, "content"));
        if (json_object_set(self->added, text, json_object_get(entry, "id")) != 0)
            errx(EXIT_FAILURE, "%s: added token %zu needs a \"content\" and an \"id\"", joined_file, i);
    }
    json_decref(file);
}

static void list_spellings(vocabulary *self) {
    size_t count = json_object_size(self->tokens);
    self->spellings = allocate(count, sizeof *self->spellings);
    const char *spelling;
    json_t *token;
    json_object_foreach(self->tokens, spelling, token) {
        size_t number = (size_t)json_integer_value(token);
        if (!json_is_integer(token) || number >= count || self->spellings[number])
            errx(EXIT_FAILURE,
                 "the vocabulary must number its tokens from 0 to %zu, each once, but see \"%s\"", count - 1,
                 spelling);
        self->spellings[number] = spelling;
    }
}

vocabulary vocabulary_read(const char *folder) {
    vocabulary self = {.ranks = json_object(), .added = json_object()};
    if (folder_has(folder, joined_file))
        read_joined_file(&self, folder);
    else
        read_separate_files(&self, folder);
    list_spellings(&self);
    return self;
}

void vocabulary_free(vocabulary *self) {
    json_decref(self->tokens);
    json_decref(self->ranks);
    json_decref(self->added);
    free(self->spellings);
}
