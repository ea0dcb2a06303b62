/* Runs a module, and says which layer an error came from. */
#include "nn/module.h"

/* A longer path is cut at its start, so that the cause of the error keeps most of the message. */
#define TENSOR_LAYER_PATH_BYTES 200

static TENSOR_THREAD_LOCAL tensor_forward_frame *tensor_running_forward;

bool tensor_forward_begin(tensor_forward_frame *frame, const tensor_module *m) {
    frame->outer = tensor_running_forward;
    frame->module = m;
    frame->depth = frame->outer ? frame->outer->depth + 1 : 1;
    frame->explained = tensor_this_thread.status != TENSOR_OK;
    if (frame->depth > TENSOR_MAX_MODULE_DEPTH)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "forwards nest more than %d deep: does one call itself?",
                             TENSOR_MAX_MODULE_DEPTH);
    tensor_running_forward = frame;
    return true;
}

/* A forward may run any module, so one that is no child of its caller goes by its type. */
static const char *tensor_running_name(const tensor_forward_frame *frame) {
    const tensor_table *members = &tensor_module_open(frame->outer->module)->members;
    for (size_t i = 0; i < members->count; i++)
        if (tensor_is_same(members->entries[i].value, frame->module)) return members->entries[i].key;
    return tensor_module_open(frame->module)->type_name;
}

/* Allocates nothing, as the error may be that memory ran out. */
static TENSOR_COLD void tensor_explain_failure(const tensor_forward_frame *failed) {
    char buffer[TENSOR_LAYER_PATH_BYTES];
    char *end = buffer + sizeof buffer, *path = end;
    const tensor_forward_frame *frame = failed;
    for (; frame->outer; frame = frame->outer) {
        const char *name = tensor_running_name(frame);
        size_t length = strlen(name);
        if (length >= (size_t)(path - buffer)) break;
        path -= length + 1;
        memcpy(path, name, length + 1);
        if (frame != failed) path[length] = '.';
    }

    size_t used = strlen(tensor_this_thread.message), room = sizeof tensor_this_thread.message - used;
    char *tail = tensor_this_thread.message + used;
    const char *type_name = tensor_module_open(failed->module)->type_name;
    if (path == end)
        snprintf(tail, room, " (in %s)", type_name);
    else
        snprintf(tail, room, " (in %s \"%s\" of %s)", type_name, path,
                 tensor_module_open(frame->module)->type_name);
}

void tensor_forward_end(tensor_forward_frame *frame, bool succeeded) {
    tensor_running_forward = frame->outer;
    if (succeeded) return;
    if (!frame->explained && tensor_this_thread.status != TENSOR_OK) tensor_explain_failure(frame);
    if (frame->outer) frame->outer->explained = true;
}

static tensor_t *tensor_run_module(tensor_module *m, const tensor_t *input) {
    const tensor_module_body *module = tensor_module_open(m);
    tensor_forward_frame frame;
    if (!module || !tensor_valid(input) || !tensor_forward_begin(&frame, m)) return NULL;
    tensor_t *output = NULL;
    bool has_forward =
        TENSOR_REQUIRE(module->forward, TENSOR_ERROR_ARGUMENT,
                       "a container has no forward: run its children, or give tensor_module_new a function");
    input = has_forward ? tensor_hooked_input(m, input) : NULL;
    if (input) {
        tensor_callback callback = tensor_callback_begin();
        const tensor_t *result = module->forward(m, input, module->user);
        output = (tensor_t *)tensor_callback_end(callback, result, "the module's forward");
        output = tensor_hooked_output(m, input, output);
    }
    tensor_forward_end(&frame, output != NULL);
    return output;
}

tensor_t *tensor_module_forward(tensor_module *m, const tensor_t *input) {
    return TENSOR_CALL(tensor_run_module(m, input));
}
