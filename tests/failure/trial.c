#include "trial.h"
#include "fingerprint.h"
#include "objects.h"
#include "uses.h"

/* ---- Results ---- */

#define MOST_RESULTS 4

static struct {
    struct {
        const char *type;
        void *pointer;
    } at[MOST_RESULTS];
    int count;
    bool looks_successful; /* some result is not the one that stands for failure */
} results;

void note_pointer(const char *type, const void *pointer) {
    results.at[results.count].type = type;
    results.at[results.count++].pointer = (void *)pointer;
    results.looks_successful |= pointer != NULL;
}

void note_failure_value(bool is_one) {
    results.looks_successful |= !is_one;
}

static bool is_object_type(const char *type) {
    return strncmp(type, "tensor_", strlen("tensor_")) == 0 && strchr(type, '*') == strrchr(type, '*') &&
           strchr(type, '*') && !strstr(type, "_fn");
}

/* Hands the scope what a call leaves with its caller. */
static void reclaim(const char *type, void *pointer) {
    if (pointer && strstr(type, "DLManagedTensorVersioned")) tensor_from_dlpack(pointer);
    if (pointer && strstr(type, "DLManagedTensor *")) tensor_from_dlpack_legacy(pointer);
}

/* ---- Arguments ---- */

static bool is_named(const trial *attempt, const char *name) {
    return strcmp(attempt->function->name, name) == 0;
}

/* False for NULL and for an object of the wrong kind. */
static bool holds_object(const trial *attempt, int index) {
    const char *type = attempt->function->slots[index].type;
    const char *word = attempt->recipes[index].words[MAIN_WORD];
    if (!is_object_type(type) || word_is(word, "NULL") || word_is(word, "NONE")) return false;
    return !word_is(word, is_type(type, "tensor_t *") ? "dict" : "float32");
}

static uint64_t fingerprint_arguments(const trial *attempt, const value *values) {
    uint64_t all = 0;
    for (int index = 0; index < attempt->function->slot_count; index++)
        if (holds_object(attempt, index))
            all = 31 * all + fingerprint(attempt->function->slots[index].type, values[index].pointer);
    return all;
}

static int count_destroy_functions(const trial *attempt, const value *values) {
    int count = 0;
    bool has_options = true;
    for (int index = 0; index < attempt->function->slot_count; index++) {
        const slot *place = &attempt->function->slots[index];
        if (is_type(place->type, "struct")) has_options = values[index].integer;
        count += is_type(place->type, "tensor_destroy_fn *") && values[index].function &&
                 (has_options || !place->is_option);
    }
    return count;
}

/* ---- The rules ---- */

static bool error_names_the_call(const trial *attempt) {
    const char *name = attempt->function->name;
    if (strncmp(tensor_error(), name, strlen(name)) == 0 && tensor_error()[strlen(name)] == ':') return true;
    /* Inside a callback, and so in a layer's forward, calls go by their own names. */
    if (strstr(name, "_forward") && strstr(tensor_error(), " (in ")) return true;
    bool has_callback = false;
    for (int index = 0; index < attempt->function->slot_count; index++)
        has_callback |= strstr(attempt->function->slots[index].type, "_fn") != NULL;
    if (has_callback && attempt->is_short) return true;
    /* The first two report errors for others. The last has no frame, which would take its result. */
    return is_named(attempt, "tensor_fail") || is_named(attempt, "tensor_install_backend") ||
           is_named(attempt, "tensor_ref");
}

static const char *judge_failure(const trial *attempt, bool is_unchanged) {
    if (!error_names_the_call(attempt)) return "the error does not name the call";
    if (results.looks_successful) return "it raised an error, but returned a result";
    if (attempt->is_short && tensor_error_status() != TENSOR_ERROR_MEMORY)
        return "the error is not one of memory";
    /* Their declarations allow it. */
    if (is_named(attempt, "tensor_module_forward") || is_named(attempt, "tensor_nn_init_trunc_normal_with_"))
        return NULL;
    return is_unchanged ? NULL : "it failed, but changed an argument";
}

static const char *judge_success(const trial *attempt) {
    /* As in PyTorch, a layer may wait for an input before it objects. */
    bool is_layer = results.count == 1 &&
                    strncmp(attempt->function->name, "tensor_nn_", strlen("tensor_nn_")) == 0 &&
                    is_type(results.at[0].type, "tensor_module *");
    if (attempt->must_fail && !(is_layer && !forward_something(results.at[0].pointer)))
        return "it accepted a wrong argument";
    for (int index = 0; index < results.count; index++)
        if (is_object_type(results.at[index].type) && !results.at[index].pointer)
            return "it returned NULL without an error";
    return NULL;
}

static bool use_everything(const trial *attempt, const value *values) {
    if (is_named(attempt, "tensor_from_blob")) return true; /* its strides may lead anywhere */
    bool is_sound = true;
    for (int index = 0; index < results.count; index++)
        if (results.at[index].pointer)
            is_sound &= put_to_use(results.at[index].type, results.at[index].pointer);
    for (int index = 0; index < attempt->function->slot_count; index++) {
        const char *type = attempt->function->slots[index].type;
        bool has_results = is_type(type, "tensor_t **") && values[index].pointer;
        bool may_have_changed = holds_object(attempt, index) && !is_type(type, "tensor_t *");
        if (has_results || (may_have_changed && !attempt->is_short))
            is_sound &= put_to_use(type, values[index].pointer);
    }
    return is_sound;
}

static verdict call_and_judge(const trial *attempt, const value *values) {
    uint64_t before = fingerprint_arguments(attempt, values);
    memset(&results, 0, sizeof results);
    if (attempt->is_short) begin_shortage(attempt->failing_allocation, attempt->shortage_kind);
    attempt->function->invoke(values);

    verdict outcome = {.succeeded = !tensor_error()};
    if (outcome.succeeded) {
        outcome.fault = judge_success(attempt);
        if (!outcome.fault && !use_everything(attempt, values))
            outcome.fault = "its backward pass misreports whether it failed";
    }
    outcome.ran_short = end_shortage();
    if (!outcome.succeeded)
        outcome.fault = judge_failure(attempt, fingerprint_arguments(attempt, values) == before);
    return outcome;
}

/* ---- Inside a function's callback ---- */

typedef struct {
    const trial *attempt;
    value *values;
    bool waits_for_backward;
    verdict outcome;
} errand;

static bool run_errand(tensor_context *context, tensor_t *const *arguments, tensor_t **made, void *user) {
    errand *self = user;
    if (self->waits_for_backward) {
        self->waits_for_backward = false;
        made[0] = tensor_clone(arguments[0]);
        return tensor_context_save_for_backward(context, TENSOR_LIST(arguments[0], arguments[0]));
    }
    self->values[0].pointer = context;
    self->outcome = call_and_judge(self->attempt, self->values);
    return false;
}

static verdict call_with_context(const trial *attempt, value *values) {
    errand job = {attempt, values, word_is(attempt->recipes[0].words[MAIN_WORD], "backward"), {0}};
    tensor_t *input = tensor_ones(TENSOR_NO_DIMS, TENSOR_FLOAT32 | TENSOR_REQUIRES_GRAD), *output = NULL;
    const tensor_function function = {"errand", run_errand, run_errand, 1};
    if (tensor_function_apply(&function, TENSOR_LIST(input, input), &output, &job, NULL))
        tensor_backward(output);
    return job.outcome;
}

/* ---- The whole trial ---- */

verdict run_trial(const trial *attempt) {
    const call *function = attempt->function;
    size_t bytes_before = bytes_in_use();
    tensor_scope scope = tensor_scope_begin();
    tensor_clear_error();
    destroy_count = 0;
    value values[MOST_SLOTS] = {{0}};
    for (int index = 0; index < function->slot_count; index++)
        values[index] = attempt->kinds[index]->make(&attempt->recipes[index], &function->slots[index],
                                                    &values[index - (index > 0)]);

    /* Some words do not go together, as a seventeenth axis and a gap between elements. */
    bool is_made = !tensor_error();
    bool needs_context =
        function->slot_count > 0 && is_type(function->slots[0].type, "tensor_context *") && values[0].pointer;
    verdict outcome = {0};
    if (is_made)
        outcome = needs_context ? call_with_context(attempt, values) : call_and_judge(attempt, values);
    for (int index = 0; is_made && index < results.count; index++)
        reclaim(results.at[index].type, results.at[index].pointer);
    for (int index = 0; !outcome.succeeded && index < function->slot_count; index++)
        reclaim(function->slots[index].type, values[index].pointer);
    if (is_named(attempt, "tensor_keep")) tensor_release(values[0].pointer);
    forget_objects();
    tensor_scope_end(scope);

    if (!outcome.fault && bytes_in_use() != bytes_before) outcome.fault = "it leaked";
    if (!outcome.fault && destroy_count != (outcome.succeeded ? count_destroy_functions(attempt, values) : 0))
        outcome.fault = "destroy must run once after a success, and never after a failure";
    return outcome;
}

void print_trial(FILE *stream, const trial *attempt) {
    fprintf(stream, "%s(", attempt->function->name);
    for (int index = 0; index < attempt->function->slot_count; index++) {
        const slot *place = &attempt->function->slots[index];
        fprintf(stream, "%s%s%s:", index ? ", " : "", place->is_option ? "." : "", place->name);
        for (int which = 0; which < ASPECT_COUNT; which++) {
            const char *word = attempt->recipes[index].words[which];
            if (word) fprintf(stream, " %.*s", word_length(word), word);
        }
    }
    fprintf(stream, ")");
    if (attempt->is_short)
        fprintf(stream, " without allocation %ld%s", attempt->failing_allocation,
                attempt->shortage_kind == FAIL_ONLY_THAT ? "" : " and those after");
}
