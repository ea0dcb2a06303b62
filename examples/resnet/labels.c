/* Reads the names of the classes. */
#define _POSIX_C_SOURCE 200809L /* for getline */
#include "labels.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char **labels_read(const char *path, int64_t classes) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    FILE *file = fopen(path, "r");
    char **labels = calloc((size_t)classes, sizeof *labels);
    if (!file || !labels) err(EXIT_FAILURE, "cannot open %s", path);
    char *line = NULL;
    size_t capacity = 0;
    int64_t lines = 0, named = 0; /* blank lines at the end name nothing */
    while (getline(&line, &capacity, file) != -1) {
        line[strcspn(line, "\r\n")] = '\0';
        const char *name = strstr(line, byte_order_mark) == line ? line + strlen(byte_order_mark) : line;
        if (lines < classes) labels[lines] = strdup(name);
        lines++;
        if (*name) named = lines;
    }
    if (ferror(file)) err(EXIT_FAILURE, "cannot read %s", path);
    if (named != classes)
        errx(EXIT_FAILURE,
             "%s has %lld lines, but the model has %lld classes: give one UTF-8 name on each line", path,
             (long long)named, (long long)classes);
    free(line);
    fclose(file);
    return labels;
}

void labels_free(char **labels, int64_t classes) {
    for (int64_t i = 0; labels && i < classes; i++)
        free(labels[i]);
    free((void *)labels);
}
