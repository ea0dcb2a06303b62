/* Modules: making one, and naming and finding its members. */
#include "nn/module.h"
#include "autograd/api/mode.h"
#include "base/memory.h"

static void tensor_module_destroy(tensor_counted *self) {
    tensor_module_body *module = (tensor_module_body *)self;
    tensor_table_free(&module->members);
    if (module->extra_repr) tensor_deallocate(module->extra_repr, strlen(module->extra_repr) + 1);
    tensor_drop(module->pre_hooks);
    tensor_drop(module->hooks);
    if (module->destroy) module->destroy(module->user);
}

static const tensor_kind tensor_module_kind = {"module", tensor_module_destroy};

tensor_module_body *tensor_module_open(const tensor_module *m) {
    return (tensor_module_body *)tensor_object_of(m, &tensor_module_kind);
}

static tensor_module_body *tensor_module_allocate(const char *type_name, tensor_forward_fn *forward,
                                                  size_t settings_bytes) {
    size_t name_bytes = strlen(type_name) + 1;
    tensor_module_body *module = (tensor_module_body *)tensor_object_new(
        &tensor_module_kind, sizeof(tensor_module_body) + settings_bytes + name_bytes);
    if (!module) return NULL;
    module->type_name = (const char *)memcpy((char *)(module + 1) + settings_bytes, type_name, name_bytes);
    module->forward = forward;
    module->training = true;
    return module;
}

tensor_module *tensor_layer_new(const char *type_name, tensor_forward_fn *forward, const void *settings,
                                size_t bytes) {
    tensor_module_body *module = tensor_module_allocate(type_name, forward, bytes);
    if (!module) return NULL;
    module->is_layer = true;
    if (settings) module->user = memcpy(module + 1, settings, bytes);
    return (tensor_module *)tensor_first_handle(module);
}

static void *tensor_custom_module(const char *type_name, tensor_forward_fn *forward, void *user,
                                  tensor_destroy_fn *destroy) {
    if (!TENSOR_REQUIRE(type_name, TENSOR_ERROR_ARGUMENT, "the type name is NULL: give one such as \"Net\""))
        return NULL;
    tensor_module_body *module = tensor_module_allocate(type_name, forward, 0);
    if (!module) return NULL;
    module->user = user;
    module->destroy = destroy;
    return tensor_first_handle(module);
}

tensor_module *tensor_module_new(const char *type_name, tensor_forward_fn *forward, void *user,
                                 tensor_destroy_fn *destroy) {
    return TENSOR_CALL_AS(tensor_module, tensor_custom_module(type_name, forward, user, destroy));
}

/* The whole of a call that only reads a field. */
static const tensor_module_body *tensor_module_inspect(const tensor_module *m, const char *call) {
    tensor_enter(call);
    const tensor_module_body *module = tensor_module_open(m);
    tensor_leave(NULL);
    return module;
}

void *tensor_module_user(const tensor_module *m) {
    const tensor_module_body *module = tensor_module_inspect(m, __func__);
    return module && !module->is_layer ? module->user : NULL;
}

const char *tensor_module_type_name(const tensor_module *m) {
    const tensor_module_body *module = tensor_module_inspect(m, __func__);
    return module ? module->type_name : NULL;
}

bool tensor_module_is_training(const tensor_module *m) {
    const tensor_module_body *module = tensor_module_inspect(m, __func__);
    return module && module->training;
}

static const char *tensor_role_text(tensor_role role) {
    if (role == TENSOR_ROLE_CHILD) return "a child module";
    return role == TENSOR_ROLE_PARAMETER ? "a parameter" : "a buffer";
}

static bool tensor_module_put(tensor_module *m, const char *name, const void *value, tensor_role role) {
    tensor_module_body *module = tensor_module_open(m);
    if (!module || !TENSOR_REQUIRE(name && *name, TENSOR_ERROR_ARGUMENT, "the name is empty")) return false;
    if (strchr(name, '.'))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                             "the name \"%.200s\" has a dot: to register in a child, pass that child, from "
                             "tensor_module_get_submodule",
                             name);
    const tensor_entry *old = tensor_table_find(&module->members, name, strlen(name));
    if (old && old->role != role && ((old->role | role) & ~TENSOR_BUFFER_ROLES))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "\"%.200s\" is already %s of this %s, so it cannot be %s",
                             name, tensor_role_text(old->role), module->type_name, tensor_role_text(role));
    return tensor_table_put(&module->members, name, strlen(name), value, role);
}

/* A cycle would never be freed, and no walk of it would end. */
static bool tensor_check_no_cycle(const tensor_module *parent, const tensor_module *child) {
    if (!tensor_module_open(parent)) return false;
    const tensor_table *below =
        tensor_dict_table(tensor_module_gather(child, TENSOR_ROLE_CHILD, TENSOR_FIRST_PATH));
    if (!below) return false;
    bool is_cycle = tensor_is_same(parent, child);
    for (size_t i = 0; i < below->count; i++)
        is_cycle |= tensor_is_same(parent, below->entries[i].value);
    return TENSOR_REQUIRE(!is_cycle, TENSOR_ERROR_ARGUMENT, "this %s would contain itself, in a cycle",
                          tensor_module_open(parent)->type_name);
}

bool tensor_module_add_module(tensor_module *m, const char *name, tensor_module *child) {
    return TENSOR_CALL_BOOL(tensor_check_no_cycle(m, child) &&
                            tensor_module_put(m, name, child, TENSOR_ROLE_CHILD));
}

static bool tensor_add_parameter(tensor_module *m, const char *name, tensor_t *t) {
    if (t == TENSOR_NONE) return tensor_module_put(m, name, t, TENSOR_ROLE_PARAMETER);
    if (!tensor_valid(t)) return false;
    if (!tensor_is_floating_point(t))
        return TENSOR_REFUSE(TENSOR_ERROR_DTYPE,
                             "a parameter must be floating, not %s: cast it with tensor_float, or use "
                             "tensor_module_register_buffer",
                             tensor_dtype_text(t));
    if (!tensor_is_leaf(t))
        return TENSOR_REFUSE(TENSOR_ERROR_AUTOGRAD,
                             "a parameter must be a leaf, but %s made this one: register tensor_detach of it",
                             tensor_grad_fn_name(t));
    bool required_grad = tensor_requires_grad(t);
    if (tensor_requires_grad_(t, true) && tensor_module_put(m, name, t, TENSOR_ROLE_PARAMETER)) return true;
    tensor_requires_grad_(t, required_grad);
    return false;
}

bool tensor_module_register_parameter(tensor_module *m, const char *name, tensor_t *t) {
    return TENSOR_CALL_BOOL(tensor_add_parameter(m, name, t));
}

bool tensor_module_register_buffer(tensor_module *m, const char *name, tensor_t *t, bool persistent) {
    tensor_role role = persistent ? TENSOR_ROLE_BUFFER : TENSOR_ROLE_TRANSIENT_BUFFER;
    return TENSOR_CALL_BOOL((t == TENSOR_NONE || tensor_valid(t)) && tensor_module_put(m, name, t, role));
}

static TENSOR_COLD void tensor_raise_no_member(const tensor_module_body *module, const char *path,
                                               const char *name, size_t length) {
    char *names = tensor_phrase_buffer();
    size_t used = 0, listed = 0;
    for (; listed < module->members.count; listed++) {
        const tensor_entry *member = &module->members.entries[listed];
        if (used + member->length + sizeof ", , ..." > TENSOR_PHRASE_BYTES) break;
        used +=
            (size_t)snprintf(names + used, TENSOR_PHRASE_BYTES - used, "%s%s", used ? ", " : "", member->key);
    }
    snprintf(names + used, TENSOR_PHRASE_BYTES - used, "%s", listed < module->members.count ? ", ..." : "");
    tensor_raise(TENSOR_ERROR_INDEX, "cannot find \"%.200s\": the %.60s has no \"%.*s\"; it has %s", path,
                 module->type_name, (int)tensor_lesser((int64_t)length, 200), name,
                 *names ? names : "nothing");
}

/* A fresh handle to the member at `path`, which must have one of `roles`. */
static void *tensor_module_find(const tensor_module *m, const char *path, unsigned roles) {
    const tensor_module_body *module = tensor_module_open(m);
    if (!module || !TENSOR_REQUIRE(path, TENSOR_ERROR_ARGUMENT, "the path is NULL")) return NULL;
    if (!*path && roles == TENSOR_ROLE_CHILD) return tensor_ref(m);

    for (const char *name = path;;) {
        size_t length = strcspn(name, ".");
        const tensor_entry *member = tensor_table_find(&module->members, name, length);
        if (!member) {
            tensor_raise_no_member(module, path, name, length);
            return NULL;
        }
        bool is_child = member->role == TENSOR_ROLE_CHILD, is_last = !name[length];
        if (is_last && (member->role & roles)) return tensor_ref(member->value);
        if (is_last || !is_child)
            return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "\"%.*s\" is %s: get it with %s",
                               (int)(name + length - path), path, tensor_role_text(member->role),
                               is_child ? "tensor_module_get_submodule" : "tensor_module_get");
        module = tensor_module_open((tensor_module *)member->value);
        name += length + 1;
    }
}

tensor_t *tensor_module_get(const tensor_module *m, const char *path) {
    return TENSOR_CALL(tensor_module_find(m, path, TENSOR_TENSOR_ROLES));
}

tensor_module *tensor_module_get_submodule(const tensor_module *m, const char *path) {
    return TENSOR_CALL_AS(tensor_module, tensor_module_find(m, path, TENSOR_ROLE_CHILD));
}
