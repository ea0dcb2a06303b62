/* Running a built example in the scratch folder. EXAMPLES in the environment is the folder that holds it. */
#ifndef TESTS_DATA_EXAMPLE_H
#define TESTS_DATA_EXAMPLE_H

#include "../scratch.h"

#include <sys/wait.h>

static char output[16384];

/* Gives its exit status, and leaves what it printed in `output`. */
static inline int run_example(const char *name, const char *arguments) {
    char command[4096];
    snprintf(command, sizeof command, "cd %s && \"$EXAMPLES/%s\" %s 2>&1", scratch(""), name, arguments);
    FILE *pipe = popen(command, "r"); /* NOLINT(cert-env33-c): the command is the test's own */
    if (!pipe) return -1;
    output[fread(output, 1, sizeof output - 1, pipe)] = '\0';
    int status = pclose(pipe);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static inline int occurrences(const char *text, const char *words) {
    int count = 0;
    for (; (text = strstr(text, words)); text++)
        count++;
    return count;
}

#define ASSERT_SAYS(words) ASSERTm(output, strstr(output, words))

#endif
