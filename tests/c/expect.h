/* Checks that end the program, and say where. */

#include <amric.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                                    \
    do {                                                                                     \
        if (!(condition)) {                                                                  \
            fprintf(stderr, "%s:%d: %s; last error: %s\n", __FILE__, __LINE__, #condition,   \
                    amric_last_error());                                                     \
            exit(1);                                                                         \
        }                                                                                    \
    } while (0)

#define OK(call) EXPECT((call) == AMRIC_OK)
#define FAILS(call, code, cause) EXPECT((call) == (code) && strstr(amric_last_error(), cause))
#define REFUSED(call, cause) FAILS(call, AMRIC_ERROR_USAGE, cause)
