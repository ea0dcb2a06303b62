/* A literal is refused, or holds the numbers that strtod finds in it. */
#include "target.h"

#include <math.h>

#define SPACES " \t\r\n"

static double next_number(const char **text) {
    const char *at = *text + strspn(*text, SPACES "[],");
    if (*at == 'T' || *at == 'F') {
        *text = at + strlen(*at == 'T' ? "True" : "False");
        return *at == 'T';
    }
    double sign = *at == '-' ? -1 : 1;
    char *end = NULL;
    double magnitude = strtod(at + strspn(at, SPACES "+-"), &end);
    *text = end;
    return sign * magnitude;
}

void try_input(const uint8_t *data, size_t size) {
    const char *text = text_of(data, size);
    tensor_dtype dtype = (1u << size % 11) & (2 * TENSOR_FLOAT64 - 1); /* each in turn, or none */
    bool fits_dtype = accepted(tensor_literal(text, dtype), "tensor_literal: ");
    tensor_t *t = tensor_literal(text, TENSOR_FLOAT64);
    if (!accepted(t, "tensor_literal: ")) {
        REQUIRE(!fits_dtype);
        return;
    }
    const double *values = tensor_data_ptr(t);
    for (int64_t index = 0; index < tensor_numel(t); index++) {
        double expected = next_number(&text);
        REQUIRE(values[index] == expected || (isnan(values[index]) && isnan(expected)));
    }
    REQUIRE(text[strspn(text, SPACES "[],")] == '\0');
}
