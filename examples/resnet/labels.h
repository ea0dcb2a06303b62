/* The names of the classes. */
#ifndef RESNET_LABELS_H
#define RESNET_LABELS_H

#include <stdint.h>

/* The lines of a text file, which must be one for each class. Exits with a message otherwise. */
char **labels_read(const char *path, int64_t classes);
/* Takes NULL too. */
void labels_free(char **labels, int64_t classes);

#endif
