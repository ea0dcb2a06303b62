#define _GNU_SOURCE
#include "hints.h"

#include <fnmatch.h>
#include <string.h>

/* The first two are patterns for fnmatch: a function without "tensor_", and "type name". */
typedef struct {
    const char *functions, *slots, *words;
} hint;

/* Later rows win. The search finds the rest, so a new function seldom needs one. */
static const hint guesses[] = {
    {"*_out", "tensor_t ? out", "[0]"},
    {"@(sort|topk|kthvalue|mode|*median_dim|cum@(max|min)|@(max|min)_dim)_out", "* values", "[0]"},
    {"aminmax*_out", "* @(min|max)", "[0]"},
    {"*", "tensor_t ? @(index|indices|repeats)", "int64 [2]"},
    {"@(sort|topk|kthvalue|mode|*median_dim|cum@(max|min)|@(max|min)_dim)_out", "* indices", "[0]"},
    {"@(gather|scatter|take_along_dim)*", "* @(index|indices)", "[2,2]"},
    {"*", "tensor_t ? @(*mask|condition)", "bool"},
    {"*", "tensor_t ? @(*bias|running_*)", "[2]"},
    {"*_norm", "tensor_t ? weight", "[2]"},
    {"*", "tensor_dims normalized_shape", "[2]"},
    {"*conv*1d*", "tensor_t ? @(input|weight)", "[2,2,2]"},
    {"*conv*2d*", "tensor_t ? @(input|weight)", "[2,2,2,2]"},
    {"*1d*", "tensor_dims @(kernel|output)_size", "[2]"},
    {"index_@(by|put*)", "* subscript", "@"},
    {"index_@(by|put*)", "* indices", "int64 [2] *1"},
    {"float_power_*", "* @(out|a)", "float64"},
    {"addmv*", "* @(t|b)", "[2]"},
    {"@(bmm|addbmm|baddbmm)*", "* @(a|b)", "[2,2,2]"},
    {"cross?(_dim)?(_out)", "* @(a|b)", "[3]"},
    {"*attention_forward", "* attention", "attention"},
    {"*attention_forward", "* key_padding_mask", "[2]"},
    {"*attention_forward", "* in_proj_weights", "*3"},
    {"*attention_forward", "* in_proj_bias", "[6]"},
    {"*attention_forward", "* bias_[kv]", "[1,1,2]"},
    {"*", "int @(dim1|end_dim)", "1"},
    {"*diag*", "* dim1", "0"},
    {"*", "* dim2", "1"},
    {"*", "@(int64_t|double) @(low|from|start|min_val|a)", "0"},
};

static const hint exceptions[] = {
    {"dict_set_metadata", "* text", "NULL"},
    {"snprint_dims", "* dims", "[17] [-18] [0,17] [2^32] [0,2^32] [max] [min] [0,min]"},
};

static bool applies(const hint *row, const call *function, const slot *place) {
    char description[128];
    snprintf(description, sizeof description, "%s %s", place->type, place->name);
    return fnmatch(row->functions, function->name + strlen("tensor_"), FNM_EXTMATCH) == 0 &&
           fnmatch(row->slots, description, FNM_EXTMATCH) == 0;
}

/* The word for zero, and so for an option's default. */
static const char *default_word(const slot *place) {
    if (strstr(place->type, "_fn") || is_type(place->type, "tensor_optional")) return "";
    if (is_type(place->type, "tensor_dims")) return "[]";
    return strchr(place->type, '*') ? "NULL" : "0";
}

trial first_guess(const call *function) {
    trial guess = {.function = function};
    for (int index = 0; index < function->slot_count; index++) {
        const slot *place = &function->slots[index];
        guess.kinds[index] = kind_of(place);
        apply_words(&guess.recipes[index], guess.kinds[index]->start);
        if (place->is_option) apply_words(&guess.recipes[index], default_word(place));
        for (size_t row = 0; row < sizeof guesses / sizeof *guesses; row++)
            if (applies(&guesses[row], function, place))
                apply_words(&guess.recipes[index], guesses[row].words);
    }
    return guess;
}

bool is_legal_after_all(const call *function, const slot *place, const char *word) {
    if (place->is_option && word_is(word, "NULL")) return true;
    for (size_t row = 0; row < sizeof exceptions / sizeof *exceptions; row++) {
        if (!applies(&exceptions[row], function, place)) continue;
        FOR_EACH_WORD(legal, exceptions[row].words) {
            if (word_length(legal) == word_length(word) &&
                memcmp(legal, word, (size_t)word_length(word)) == 0)
                return true;
        }
    }
    return false;
}
