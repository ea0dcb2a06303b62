/* For the suites that look for stray files. */
#ifndef TESTS_FAILURE_FOLDER_H
#define TESTS_FAILURE_FOLDER_H

#include "../scratch.h"

#include <dirent.h>

static inline int count_entries(const char *path) {
    DIR *folder = opendir(path);
    if (!folder) abort();
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static inline int count_scratch_files(void) {
    return count_entries(scratch(""));
}

static inline int count_open_files(void) {
    return count_entries("/proc/self/fd");
}

#endif
