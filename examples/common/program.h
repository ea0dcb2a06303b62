/* What the examples do as programs: read options, report errors and write files. */
#ifndef EXAMPLES_PROGRAM_H
#define EXAMPLES_PROGRAM_H

#include "tensor.h"

enum { EXIT_MISUSE = 2 };

/* The argument of the option that getopt_long has just found. Exits with a message if it is not such. */
double number_option(const char *option, double least);
int whole_option(const char *option, int least);
tensor_dtype dtype_option(void);

/* tensor_fail, with a format. Returns false. */
bool fail(tensor_status status, const char *format, ...) TENSOR_FORMAT(2, 3);
/* Prints the pending error, if there is one, and gives the status for main to return. */
int exit_status(const char *program);

/* Whether both paths lead to one file or folder, which exists. Devices do not count. */
bool are_one_file(const char *path, const char *other);
/* The folder that a path is in. The next call overwrites it. */
const char *folder_of(const char *path);

/* Finds before a long run that `path` cannot be made. */
bool output_check(const char *path);
/* The same for two, and that neither would overwrite the other. */
bool output_check_both(const char *path, const char *other);
/* Both fail with an error that names the file. */
FILE *output_open(const char *path);
bool output_close(FILE *file, const char *path);

#endif
