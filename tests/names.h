/* For the suites that look at listings. */
#ifndef TESTS_NAMES_H
#define TESTS_NAMES_H

#include "support.h"

/* The names of a dictionary, between spaces. */
static inline const char *names_of(const tensor_dict *dict) {
    static char text[512];
    size_t used = 0;
    text[0] = '\0';
    for (int64_t i = 0; i < tensor_dict_count(dict); i++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%s", i ? " " : "",
                                 tensor_dict_name(dict, i));
    return text;
}

#endif
