/* Prints a module as PyTorch does, with a comment on what each one holds. */
#include "autograd/api/mode.h"
#include "core/backend.h"
#include "io/text.h"
#include "nn/module.h"

#define TENSOR_SUMMARY_INDENT 2

typedef struct {
    int64_t parameters, frozen, shared; /* elements; shared ones were counted where they first appeared */
    int64_t bytes[TENSOR_DTYPE_COUNT];  /* of parameters and buffers */
    tensor_device device;               /* of the last tensor that is not on the CPU */
} tensor_tally;

typedef struct {
    tensor_text text;
    tensor_table *seen;
    tensor_tally total;
} tensor_summary;

/* Saturates, as an expanded tensor may have any number of elements. */
static void tensor_tally_add(int64_t *total, int64_t count, int64_t each) {
    *total = count <= (INT64_MAX - *total) / each ? *total + count * each : INT64_MAX;
}

static void tensor_tally_member(tensor_tally *tally, const tensor_entry *member) {
    const tensor_t *t = (const tensor_t *)member->value;
    const tensor_array *array = tensor_array_of(t);
    int64_t count = tensor_numel(t);
    tensor_tally_add(&tally->bytes[tensor_dtype_index(array->dtype)], count,
                     tensor_dtype_bytes(array->dtype));
    if (array->device != TENSOR_CPU) tally->device = array->device;
    if (member->role != TENSOR_ROLE_PARAMETER) return;
    tensor_tally_add(&tally->parameters, count, 1);
    if (!tensor_requires_grad(t)) tensor_tally_add(&tally->frozen, count, 1);
}

static bool tensor_tally_module(tensor_summary *summary, const tensor_module_body *module,
                                tensor_tally *own) {
    for (size_t i = 0; i < module->members.count; i++) {
        const tensor_entry *member = &module->members.entries[i];
        if (member->role == TENSOR_ROLE_CHILD || member->value == TENSOR_NONE) continue;
        if (tensor_table_has_object(summary->seen, member->value)) {
            tensor_tally_add(&own->shared, tensor_numel((const tensor_t *)member->value), 1);
            continue;
        }
        if (!tensor_table_add_object(summary->seen, member->value, member->role)) return false;
        tensor_tally_member(own, member);
        tensor_tally_member(&summary->total, member);
    }
    return true;
}

/* Adds "1,234 things" after *lead, and makes that a comma. Nothing if the count is 0. */
static void tensor_add_counted(tensor_text *text, const char **lead, int64_t count, const char *noun) {
    if (count == 0) return;
    char digits[sizeof "9223372036854775807"];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    tensor_text_add(text, *lead);
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) tensor_text_add(text, ",");
        tensor_text_add_bytes(text, &digits[i], 1);
    }
    tensor_text_add(text, noun);
    *lead = ", ";
}

static void tensor_add_tally(tensor_text *text, const char *lead, const tensor_tally *tally) {
    tensor_add_counted(text, &lead, tally->parameters, tally->parameters == 1 ? " parameter" : " parameters");
    tensor_add_counted(text, &lead, tally->frozen, " frozen");
    tensor_add_counted(text, &lead, tally->shared, " shared");
    for (int i = TENSOR_DTYPE_COUNT - 1; i >= 0; i--) {
        tensor_add_counted(text, &lead, tally->bytes[i], tally->bytes[i] == 1 ? " byte of " : " bytes of ");
        if (tally->bytes[i]) tensor_text_add(text, tensor_traits(1u << i)->name);
    }
    if (!tally->device) return;
    tensor_text_add(text, " on ");
    tensor_text_add(text, tensor_device_text(tally->device));
}

static void tensor_add_summary_line(tensor_text *text, int depth, const char *start) {
    tensor_text_add(text, "\n");
    tensor_text_repeat(text, ' ', (int64_t)depth * TENSOR_SUMMARY_INDENT);
    tensor_text_add(text, start);
}

static bool tensor_summarise(tensor_summary *summary, const tensor_module *m, int depth) {
    const tensor_module_body *module = tensor_module_open(m);
    tensor_text *text = &summary->text;
    tensor_tally own = TENSOR_ZEROED;
    if (!module || !tensor_check_module_depth(depth + 1) || !tensor_tally_module(summary, module, &own))
        return false;
    const char *settings = module->extra_repr ? module->extra_repr : "";
    bool has_children = false;
    for (size_t i = 0; i < module->members.count; i++)
        has_children |= module->members.entries[i].role == TENSOR_ROLE_CHILD;

    tensor_text_add(text, module->type_name);
    tensor_text_add(text, "(");
    if (!has_children) {
        tensor_text_add(text, settings);
        tensor_text_add(text, ")");
    }
    tensor_add_tally(text, "  # ", &own);
    if (!has_children) return true;

    if (*settings) tensor_add_summary_line(text, depth + 1, settings);
    for (size_t i = 0; i < module->members.count; i++) {
        const tensor_entry *member = &module->members.entries[i];
        if (member->role != TENSOR_ROLE_CHILD) continue;
        tensor_add_summary_line(text, depth + 1, "(");
        tensor_text_add(text, member->key);
        tensor_text_add(text, "): ");
        if (!tensor_summarise(summary, (const tensor_module *)member->value, depth + 1)) return false;
    }
    tensor_add_summary_line(text, depth, ")");
    if (depth == 0) tensor_add_tally(text, "  # in all: ", &summary->total);
    return true;
}

/* Text that lasts as long as the call, or NULL with an error. */
static const char *tensor_module_repr(const tensor_module *m) {
    tensor_summary summary = TENSOR_ZEROED;
    summary.seen = tensor_dict_table(tensor_dict_new());
    return summary.seen && tensor_summarise(&summary, m, 0) ? tensor_text_finish(&summary.text) : NULL;
}

int tensor_module_snprint(char *buffer, size_t size, const tensor_module *m) {
    return (int)TENSOR_CALL_INT(tensor_text_to_buffer(buffer, size, tensor_module_repr(m)));
}

#ifndef TENSOR_NO_STDIO
void tensor_module_print(const tensor_module *m) {
    (void)TENSOR_CALL_BOOL(tensor_text_to_stdout(tensor_module_repr(m)));
}
#endif
