/* Walks the tree of modules, to list what is in it, to visit it or to set a flag on all of it. */
#include "autograd/api/mode.h"
#include "nn/module.h"

typedef struct {
    unsigned roles;
    tensor_table *found; /* by path */
    tensor_table *seen;  /* by identity; NULL when every path counts */
} tensor_module_walk;

/* The path lasts until the scope ends. */
static const char *tensor_member_path(const char *prefix, const tensor_entry *member) {
    if (!*prefix) return member->key;
    size_t bytes = strlen(prefix) + member->length + sizeof ".";
    char *path = (char *)tensor_scratch((int64_t)bytes, 1);
    if (path) snprintf(path, bytes, "%s.%s", prefix, member->key);
    return path;
}

static bool tensor_walk_module(const tensor_module_walk *walk, const tensor_module *m, const char *prefix,
                               int depth);

static bool tensor_walk_member(const tensor_module_walk *walk, const tensor_entry *member, const char *prefix,
                               int depth) {
    if (member->value == TENSOR_NONE) return true;
    if (walk->seen) {
        if (tensor_table_has_object(walk->seen, member->value)) return true;
        if (!tensor_table_add_object(walk->seen, member->value, member->role)) return false;
    }
    const char *path = tensor_member_path(prefix, member);
    if (!path) return false;
    if ((member->role & walk->roles) &&
        !tensor_table_put(walk->found, path, strlen(path), member->value, member->role))
        return false;
    return member->role != TENSOR_ROLE_CHILD ||
           tensor_walk_module(walk, (tensor_module *)member->value, path, depth + 1);
}

static bool tensor_walk_module(const tensor_module_walk *walk, const tensor_module *m, const char *prefix,
                               int depth) {
    const tensor_module_body *module = tensor_module_open(m);
    if (!module || !tensor_check_module_depth(depth)) return false;
    const unsigned passes[] = {walk->roles & TENSOR_ROLE_PARAMETER, walk->roles & TENSOR_BUFFER_ROLES,
                               TENSOR_ROLE_CHILD};
    for (size_t pass = 0; pass < TENSOR_COUNT_OF(passes); pass++) {
        for (size_t i = 0; i < module->members.count; i++) {
            const tensor_entry *member = &module->members.entries[i];
            if ((member->role & passes[pass]) && !tensor_walk_member(walk, member, prefix, depth))
                return false;
        }
    }
    return true;
}

tensor_dict *tensor_module_gather(const tensor_module *m, unsigned roles, tensor_listing listing) {
    tensor_dict *found = tensor_dict_new();
    tensor_module_walk walk = {roles, tensor_dict_table(found), NULL};
    if (listing == TENSOR_FIRST_PATH) {
        walk.seen = tensor_dict_table(tensor_dict_new());
        if (!walk.seen) return NULL;
    }
    return found && tensor_walk_module(&walk, m, "", 1) ? found : NULL;
}

tensor_dict *tensor_module_parameters(const tensor_module *m) {
    return TENSOR_CALL_AS(tensor_dict, tensor_module_gather(m, TENSOR_ROLE_PARAMETER, TENSOR_FIRST_PATH));
}

tensor_dict *tensor_module_buffers(const tensor_module *m) {
    return TENSOR_CALL_AS(tensor_dict, tensor_module_gather(m, TENSOR_BUFFER_ROLES, TENSOR_FIRST_PATH));
}

static tensor_dict *tensor_list_modules(const tensor_module *m) {
    tensor_dict *found = tensor_module_open(m) ? tensor_dict_new() : NULL;
    tensor_module_walk walk = {TENSOR_ROLE_CHILD, tensor_dict_table(found),
                               tensor_dict_table(tensor_dict_new())};
    bool is_listed = walk.found && walk.seen && tensor_table_put(walk.found, "", 0, m, TENSOR_ROLE_CHILD) &&
                     tensor_walk_module(&walk, m, "", 1);
    return is_listed ? found : NULL;
}

tensor_dict *tensor_module_modules(const tensor_module *m) {
    return TENSOR_CALL_AS(tensor_dict, tensor_list_modules(m));
}

static tensor_dict *tensor_list_children(const tensor_module *m) {
    const tensor_module_body *module = tensor_module_open(m);
    tensor_dict *children = module ? tensor_dict_new() : NULL;
    tensor_table *found = tensor_dict_table(children), *seen = tensor_dict_table(tensor_dict_new());
    if (!module || !found || !seen) return NULL;
    for (size_t i = 0; i < module->members.count; i++) {
        const tensor_entry *member = &module->members.entries[i];
        if (member->role != TENSOR_ROLE_CHILD || tensor_table_has_object(seen, member->value)) continue;
        if (!tensor_table_add_object(seen, member->value, member->role) ||
            !tensor_table_put(found, member->key, member->length, member->value, member->role))
            return NULL;
    }
    return children;
}

tensor_dict *tensor_module_children(const tensor_module *m) {
    return TENSOR_CALL_AS(tensor_dict, tensor_list_children(m));
}

/* Goes by a list of the children, so that a visit may replace some. */
static bool tensor_visit_module(tensor_module *m, tensor_apply_fn *visit, void *user, int depth) {
    const tensor_table *children = tensor_dict_table(tensor_module_children(m));
    if (!children || !tensor_check_module_depth(depth)) return false;
    for (size_t i = 0; i < children->count; i++)
        if (!tensor_visit_module((tensor_module *)children->entries[i].value, visit, user, depth + 1))
            return false;
    tensor_callback callback = tensor_callback_begin();
    bool succeeded = visit((tensor_module *)tensor_lent(m), user);
    return tensor_callback_end(callback, succeeded ? TENSOR_NONE : NULL, "the visit") != NULL;
}

tensor_module *tensor_module_apply(tensor_module *m, tensor_apply_fn *visit, void *user) {
    bool visited = TENSOR_CALL_BOOL(TENSOR_REQUIRE(visit, TENSOR_ERROR_ARGUMENT, "the function is NULL") &&
                                    tensor_visit_module(m, visit, user, 1));
    return visited ? m : NULL;
}

static tensor_module *tensor_set_training(tensor_module *m, bool training) {
    const tensor_table *below =
        tensor_dict_table(tensor_module_gather(m, TENSOR_ROLE_CHILD, TENSOR_FIRST_PATH));
    if (!below) return NULL;
    tensor_module_open(m)->training = training;
    for (size_t i = 0; i < below->count; i++)
        tensor_module_open((tensor_module *)below->entries[i].value)->training = training;
    return m;
}

tensor_module *tensor_module_train(tensor_module *m, bool training) {
    return TENSOR_CALL_AS(tensor_module, tensor_set_training(m, training));
}

tensor_module *tensor_module_eval(tensor_module *m) {
    return TENSOR_CALL_AS(tensor_module, tensor_set_training(m, false));
}

static tensor_module *tensor_set_trainable(tensor_module *m, bool requires_grad) {
    const tensor_table *parameters = tensor_dict_table(tensor_module_parameters(m));
    if (!parameters) return NULL;
    for (size_t i = 0; i < parameters->count; i++)
        if (!tensor_requires_grad_((tensor_t *)parameters->entries[i].value, requires_grad)) return NULL;
    return m;
}

tensor_module *tensor_module_requires_grad_(tensor_module *m, bool requires_grad) {
    return TENSOR_CALL_AS(tensor_module, tensor_set_trainable(m, requires_grad));
}

static bool tensor_clear_module_grads(tensor_module *m) {
    const tensor_table *parameters = tensor_dict_table(tensor_module_parameters(m));
    if (!parameters) return false;
    for (size_t i = 0; i < parameters->count; i++)
        if (!tensor_set_grad((tensor_t *)parameters->entries[i].value, TENSOR_NONE)) return false;
    return true;
}

bool tensor_module_zero_grad(tensor_module *m) {
    return TENSOR_CALL_BOOL(tensor_clear_module_grads(m));
}
