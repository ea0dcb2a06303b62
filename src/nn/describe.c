/* How a module describes its settings, in Python's notation and whatever the locale. */
#include "base/memory.h"
#include "io/text.h"
#include "nn/module.h"

/* Python writes a float without an exponent from 1e-4 up to, but not including, 1e16. */
#define TENSOR_LOWEST_FIXED_EXPONENT (-4)
#define TENSOR_HIGHEST_FIXED_EXPONENT 15
/* After the first, as many as tell any two doubles apart. */
#define TENSOR_MOST_DECIMALS 16

const char *tensor_float_repr(double value) {
    if (isnan(value)) return "nan";
    if (isinf(value)) return value < 0 ? "-inf" : "inf";
    char *text = tensor_phrase_buffer();
    int decimals = -1;
    do
        snprintf(text, TENSOR_PHRASE_BYTES, "%.*e", ++decimals, value);
    while (decimals < TENSOR_MOST_DECIMALS && strtod(text, NULL) != value);
    long exponent = strtol(strrchr(text, 'e') + 1, NULL, 10);
    if (exponent >= TENSOR_LOWEST_FIXED_EXPONENT && exponent <= TENSOR_HIGHEST_FIXED_EXPONENT)
        snprintf(text, TENSOR_PHRASE_BYTES, "%.*f", (int)tensor_greater(decimals - exponent, 1), value);
    tensor_restore_decimal_point(text);
    return text;
}

/* Sets it to both texts, with a comma between them unless the first is NULL. */
static bool tensor_store_extra_repr(tensor_module_body *module, const char *first, const char *second) {
    size_t bytes = (first ? strlen(first) + strlen(", ") : 0) + strlen(second) + 1;
    char *text = (char *)tensor_allocate(bytes);
    if (!text) return false;
    snprintf(text, bytes, "%s%s%s", first ? first : "", first ? ", " : "", second);
    if (module->extra_repr) tensor_deallocate(module->extra_repr, strlen(module->extra_repr) + 1);
    module->extra_repr = text;
    return true;
}

tensor_module *tensor_describe(tensor_module *m, const char *format, ...) {
    tensor_module_body *module = tensor_module_open(m);
    if (!module) return NULL;
    char text[2 * TENSOR_PHRASE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return tensor_store_extra_repr(module, module->extra_repr, text) ? m : NULL;
}

tensor_module *tensor_describe_float(tensor_module *m, const char *name, double value) {
    return tensor_describe(m, "%s=%s", name, tensor_float_repr(value));
}

tensor_module *tensor_describe_sizes(tensor_module *m, const char *name, tensor_dims sizes, int axes) {
    if (!tensor_check_dims(&sizes)) return NULL;
    if (sizes.count == 0) return m;
    if (sizes.count == 1 && axes == 0) return tensor_describe(m, "%s=%" PRId64, name, sizes.at[0]);
    if (sizes.count == 1)
        while (sizes.count < axes)
            sizes.at[sizes.count++] = sizes.at[0];
    return tensor_describe(m, "%s=%s", name, tensor_tuple_repr(&sizes));
}

bool tensor_module_set_extra_repr(tensor_module *m, const char *text) {
    tensor_enter(__func__);
    tensor_module_body *module = tensor_module_open(m);
    return tensor_leave_bool(module && TENSOR_REQUIRE(text, TENSOR_ERROR_ARGUMENT, "the text is NULL") &&
                             tensor_store_extra_repr(module, NULL, text));
}
