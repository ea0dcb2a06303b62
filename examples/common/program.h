/* What the examples do as programs: read options, report errors and write files. */
#ifndef EXAMPLES_PROGRAM_H
#define EXAMPLES_PROGRAM_H

#include "tensor.h"

enum { EXIT_MISUSE = 2 };

/* The argument of the option that getopt_long has just found. Exits with a message if it is not such. */
double number_option(const char *option, double least);
int whole_option(const char *option, int least);

/* tensor_fail, with a format. Returns false. */
bool fail(tensor_status status, const char *format, ...) TENSOR_FORMAT(2, 3);
/* Prints the pending error, if there is one, and gives the status for main to return. */
int exit_status(const char *program);

/* Both fail with an error that names the file. */
FILE *output_open(const char *path);
bool output_close(FILE *file, const char *path);

#endif
