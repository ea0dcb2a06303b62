/* Dictionaries inside others. There is no tree: the outer one holds the names with a prefix. */
#include "core/body.h"
#include "core/table.h"

/* What follows the prefix and its dot; NULL if the name does not start with those. */
static const char *tensor_name_under(const char *name, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(name, prefix, length) == 0 && name[length] == '.' ? name + length + 1 : NULL;
}

/* Adds a name to `to` that holds what the one at `position` in `from` does, in the same role. */
static bool tensor_copy_entry(tensor_dict *to, const char *name, const tensor_dict *from, size_t position) {
    const tensor_entry entry = tensor_dict_table(from)->entries[position];
    for (int64_t index = 0; index < tensor_dict_length(from, entry.key); index++)
        if (!tensor_dict_append(to, name, tensor_dict_get_at(from, entry.key, index))) return false;
    tensor_table *table = tensor_dict_table(to);
    table->entries[table->count - 1].role = entry.role;
    return true;
}

static bool tensor_nest_dict(tensor_dict *dict, const char *prefix, const tensor_dict *part) {
    tensor_table *outer = tensor_dict_table(dict);
    const tensor_table *inner = tensor_dict_table(part);
    if (!outer || !inner || !TENSOR_REQUIRE(prefix, TENSOR_ERROR_ARGUMENT, "the prefix is NULL"))
        return false;
    const size_t before = outer->count, added = inner->count;
    for (size_t i = 0; i < before; i++)
        if (tensor_name_under(outer->entries[i].key, prefix))
            return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the prefix \"%.200s\" is in use, by \"%.200s\"",
                                 prefix, outer->entries[i].key);
    bool going = true;
    for (size_t i = 0; going && i < added; i++) {
        size_t bytes = strlen(prefix) + inner->entries[i].length + sizeof ".";
        char *name = (char *)tensor_scratch((int64_t)bytes, 1);
        if (name) snprintf(name, bytes, "%s.%s", prefix, inner->entries[i].key);
        going = name && tensor_copy_entry(dict, name, part, i);
    }
    while (!going && outer->count > before)
        tensor_table_remove(outer, &outer->entries[outer->count - 1]);
    return going;
}

bool tensor_dict_add_dict(tensor_dict *dict, const char *prefix, const tensor_dict *part) {
    return TENSOR_CALL_BOOL(tensor_nest_dict(dict, prefix, part));
}

static tensor_dict *tensor_nested_dict(const tensor_dict *dict, const char *prefix) {
    const tensor_table *outer = tensor_dict_table(dict);
    tensor_dict *part = tensor_dict_new();
    if (!outer || !part || !TENSOR_REQUIRE(prefix, TENSOR_ERROR_ARGUMENT, "the prefix is NULL")) return NULL;
    for (size_t i = 0; i < outer->count; i++) {
        const char *name = tensor_name_under(outer->entries[i].key, prefix);
        if (name && !tensor_copy_entry(part, name, dict, i)) return NULL;
    }
    if (tensor_dict_count(part) > 0) return part;
    tensor_raise(TENSOR_ERROR_INDEX, "none of the %zu names starts with \"%.200s.\"", outer->count, prefix);
    return NULL;
}

tensor_dict *tensor_dict_get_dict(const tensor_dict *dict, const char *prefix) {
    return TENSOR_CALL_AS(tensor_dict, tensor_nested_dict(dict, prefix));
}
