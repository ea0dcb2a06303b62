/* PyTorch's repr of a tensor. Only the elements that are shown are read, whatever the tensor's size. */
#include "io/api/print.h"

#include "autograd/api/mode.h"
#include "core/backend.h"
#include "core/body.h"
#include "io/text.h"
#include "ops/arguments.h"

#define TENSOR_PRINT_OPENING "tensor("
#define TENSOR_PRINT_INDENT ((int)sizeof TENSOR_PRINT_OPENING - 1)
#define TENSOR_PRINT_MAX_PRECISION 100
/* For the largest double in fixed notation, with its sign and a decimal point of any locale. */
#define TENSOR_PRINT_ELEMENT_BYTES (DBL_MAX_10_EXP + TENSOR_PRINT_MAX_PRECISION + 16)

/* ---- Options ---- */

static tensor_printoptions tensor_print_settings;

static tensor_optional tensor_with_default(tensor_optional option, double otherwise) {
    tensor_optional result = {true, tensor_given_or(option, otherwise)};
    return result;
}

static tensor_printoptions tensor_complete_printoptions(tensor_printoptions options) {
    options.precision = tensor_with_default(options.precision, 4);
    options.threshold = tensor_with_default(options.threshold, 1000);
    options.edgeitems = tensor_with_default(options.edgeitems, 3);
    if (options.linewidth == 0) options.linewidth = 80;
    return options;
}

static bool tensor_store_printoptions(const tensor_printoptions *given) {
    const tensor_printoptions defaults = TENSOR_ZEROED;
    tensor_printoptions options = tensor_complete_printoptions(given ? *given : defaults);
    if (!(options.precision.value >= 0 && options.precision.value <= TENSOR_PRINT_MAX_PRECISION))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the precision must be from 0 to %d, but is %g",
                             TENSOR_PRINT_MAX_PRECISION, options.precision.value);
    if (!(options.threshold.value >= 0 && options.edgeitems.value >= 0 && options.linewidth > 0))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "threshold, edgeitems and linewidth cannot be negative");
    tensor_lock(TENSOR_LOCK_SETUP);
    tensor_print_settings = options;
    tensor_unlock(TENSOR_LOCK_SETUP);
    return true;
}

bool tensor_set_printoptions(const tensor_printoptions *options) {
    return TENSOR_CALL_BOOL(tensor_store_printoptions(options));
}

tensor_printoptions tensor_get_printoptions(void) {
    tensor_lock(TENSOR_LOCK_SETUP);
    tensor_printoptions options = tensor_print_settings;
    tensor_unlock(TENSOR_LOCK_SETUP);
    return tensor_complete_printoptions(options);
}

/* ---- The elements that are shown ---- */

typedef struct {
    tensor_text text;
    const tensor_array *array;
    tensor_printoptions options;
    int64_t edge;          /* elements shown at each end of a long axis; huge unless it is a summary */
    tensor_number *values; /* those shown, in order */
    int64_t count, written;
    bool is_whole, is_scientific;
    int width;
    int64_t column; /* what counts against the line's width when keywords follow */
} tensor_printer;

static bool tensor_axis_is_cut(const tensor_printer *printer, int axis) {
    return printer->array->shape.at[axis] > 2 * printer->edge;
}

static int64_t tensor_shown_size(const tensor_printer *printer, int axis) {
    return tensor_lesser(printer->array->shape.at[axis], 2 * printer->edge);
}

static bool tensor_read_shown(tensor_printer *printer) {
    const tensor_array *array = printer->array;
    int bytes = tensor_dtype_bytes(array->dtype);
    printer->count = 1;
    for (int axis = 0; axis < array->shape.count; axis++)
        printer->count *= tensor_shown_size(printer, axis);
    printer->values = (tensor_number *)tensor_scratch(printer->count, sizeof(tensor_number));
    if (!printer->values) return false;

    for (int64_t i = 0; i < printer->count; i++) {
        int64_t offset = 0;
        int64_t rest = i;
        for (int axis = array->shape.count - 1; axis >= 0; axis--) {
            int64_t shown = tensor_shown_size(printer, axis);
            int64_t index = rest % shown;
            rest /= shown;
            if (index >= printer->edge) index += array->shape.at[axis] - shown;
            offset += index * array->strides.at[axis];
        }
        tensor_element element;
        if (!tensor_backend_of(array->device)
                 ->transfer(&element, TENSOR_CPU, array->data + offset * bytes, array->device, (size_t)bytes))
            return false;
        printer->values[i] = tensor_load_number(&element, array->dtype);
    }
    return true;
}

/* ---- One element ---- */

/* Returns the length. */
static int tensor_format_element(const tensor_printer *printer, tensor_number value, char *buffer) {
    const size_t size = TENSOR_PRINT_ELEMENT_BYTES;
    int precision = (int)printer->options.precision.value;
    if (printer->array->dtype == TENSOR_BOOL) return snprintf(buffer, size, value.integer ? "True" : "False");
    if (!value.is_float) return snprintf(buffer, size, "%" PRId64, value.integer);
    if (isnan(value.real)) return snprintf(buffer, size, "nan");
    if (isinf(value.real)) return snprintf(buffer, size, value.real < 0 ? "-inf" : "inf");
    if (printer->is_whole && !printer->is_scientific) return snprintf(buffer, size, "%.0f.", value.real);
    snprintf(buffer, size, printer->is_scientific ? "%.*e" : "%.*f", precision, value.real);
    tensor_restore_decimal_point(buffer);
    return (int)strlen(buffer);
}

/* Zeros, infinities and NaN have no say in the notation or the width. */
static bool tensor_sways_notation(tensor_number value) {
    return !value.is_float || (value.real != 0 && isfinite(value.real));
}

static void tensor_choose_notation(tensor_printer *printer) {
    double least = INFINITY;
    double greatest = 0;
    printer->is_whole = true;
    for (int64_t i = 0; i < printer->count; i++) {
        if (!tensor_sways_notation(printer->values[i])) continue;
        double magnitude = fabs(printer->values[i].real);
        least = fmin(least, magnitude);
        greatest = fmax(greatest, magnitude);
        if (magnitude != ceil(magnitude)) printer->is_whole = false;
    }
    tensor_optional forced = printer->options.sci_mode;
    bool is_spread = greatest / least > 1000 || greatest > 1e8 || least < 1e-4;
    printer->is_scientific = greatest > 0 && (forced.given ? forced.value != 0 : is_spread);

    char buffer[TENSOR_PRINT_ELEMENT_BYTES];
    printer->width = 1;
    for (int64_t i = 0; i < printer->count; i++)
        if (tensor_sways_notation(printer->values[i]))
            printer->width = (int)tensor_greater(printer->width,
                                                 tensor_format_element(printer, printer->values[i], buffer));
}

static void tensor_print_element(tensor_printer *printer) {
    char buffer[TENSOR_PRINT_ELEMENT_BYTES];
    int length = tensor_format_element(printer, printer->values[printer->written++], buffer);
    tensor_text_repeat(&printer->text, ' ', printer->width - length);
    tensor_text_add(&printer->text, buffer);
}

/* ---- Layout ---- */

static void tensor_print_separator(tensor_printer *printer, int newlines, int indent) {
    tensor_text_add(&printer->text, ",");
    tensor_text_repeat(&printer->text, '\n', newlines);
    tensor_text_repeat(&printer->text, ' ', newlines > 0 ? indent : 1);
}

static void tensor_print_axis(tensor_printer *printer, int axis) {
    int deeper = printer->array->shape.count - 1 - axis;
    if (deeper < 0) {
        tensor_print_element(printer);
        return;
    }
    int indent = TENSOR_PRINT_INDENT + axis;
    int64_t per_line = tensor_greater(1, (printer->options.linewidth - indent) / (printer->width + 2));
    bool is_cut = tensor_axis_is_cut(printer, axis);
    int64_t items = tensor_shown_size(printer, axis) + is_cut;

    tensor_text_add(&printer->text, "[");
    for (int64_t item = 0; item < items; item++) {
        if (item > 0) tensor_print_separator(printer, deeper > 0 ? deeper : item % per_line == 0, indent + 1);
        if (is_cut && item == printer->edge)
            tensor_text_add(&printer->text, deeper == 0 && item > 0 ? " ..." : "...");
        else
            tensor_print_axis(printer, axis + 1);
    }
    tensor_text_add(&printer->text, "]");
}

static void tensor_print_keyword(tensor_printer *printer, const char *before, const char *value,
                                 const char *after) {
    int64_t length = (int64_t)(strlen(before) + strlen(value) + strlen(after));
    bool wraps = printer->column + length + 2 > printer->options.linewidth;
    printer->column = (wraps ? TENSOR_PRINT_INDENT : printer->column + 2) + length;
    tensor_print_separator(printer, wraps, TENSOR_PRINT_INDENT);
    tensor_text_add(&printer->text, before);
    tensor_text_add(&printer->text, value);
    tensor_text_add(&printer->text, after);
}

/* What the elements alone would not tell. */
static void tensor_print_keywords(tensor_printer *printer, const tensor_t *t) {
    const tensor_array *array = printer->array;
    bool is_empty = tensor_body_of(t)->numel == 0;
    size_t line_start = printer->text.length;
    while (line_start > 0 && printer->text.data[line_start - 1] != '\n')
        line_start--;
    printer->column = (int64_t)(printer->text.length - line_start) + 2;

    if (array->device != TENSOR_CPU || tensor_get_default_device() != TENSOR_CPU)
        tensor_print_keyword(printer, "device='", tensor_device_text(array->device), "'");
    if (is_empty ? array->shape.count != 1 : printer->options.edgeitems.value < 1)
        tensor_print_keyword(printer, "size=", tensor_tuple_repr(&array->shape), "");
    tensor_dtype evident = tensor_get_default_dtype() | (is_empty ? 0 : TENSOR_INT64 | TENSOR_BOOL);
    if (!(array->dtype & evident)) tensor_print_keyword(printer, "dtype=torch.", tensor_dtype_text(t), "");
    const char *maker = tensor_grad_fn_name(t);
    if (maker)
        tensor_print_keyword(printer, "grad_fn=<", maker, ">");
    else if (tensor_requires_grad(t))
        tensor_print_keyword(printer, "requires_grad=", "True", "");
}

static bool tensor_print_body(tensor_printer *printer, const tensor_t *t) {
    if (!tensor_valid(t)) return false;
    int64_t numel = tensor_body_of(t)->numel;
    printer->array = tensor_array_of(t);
    printer->options = tensor_get_printoptions();
    bool is_summary = (double)numel > printer->options.threshold.value;
    printer->edge =
        tensor_saturate(is_summary ? printer->options.edgeitems.value : INFINITY, 0, INT64_MAX / 2);

    tensor_text_add(&printer->text, TENSOR_PRINT_OPENING);
    if (numel == 0) {
        tensor_text_add(&printer->text, "[]");
    } else {
        if (!tensor_read_shown(printer)) return false;
        tensor_choose_notation(printer);
        tensor_print_axis(printer, 0);
    }
    tensor_print_keywords(printer, t);
    tensor_text_add(&printer->text, ")");
    return true;
}

/* Text that lasts as long as the call, or NULL with an error. */
static const char *tensor_repr(const tensor_t *t) {
    if (t == TENSOR_NONE) return "None";
    tensor_printer printer = TENSOR_ZEROED;
    return tensor_print_body(&printer, t) ? tensor_text_finish(&printer.text) : NULL;
}

int tensor_snprint(char *buffer, size_t size, const tensor_t *t) {
    return (int)TENSOR_CALL_INT(tensor_text_to_buffer(buffer, size, tensor_repr(t)));
}

#ifndef TENSOR_NO_STDIO
void tensor_print(const tensor_t *t) {
    (void)TENSOR_CALL_BOOL(tensor_text_to_stdout(tensor_repr(t)));
}
#endif
