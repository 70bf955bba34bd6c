// The calls that tests count. Each adds a line to the file that STAND_IN_JOURNAL names.
#pragma once

#include <cstdio>
#include <cstdlib>

inline void note(const char *call) {
    const char *path = getenv("STAND_IN_JOURNAL");
    FILE *journal = path ? fopen(path, "a") : nullptr;
    if (!journal) return;
    fprintf(journal, "%s\n", call);
    fclose(journal);
}
