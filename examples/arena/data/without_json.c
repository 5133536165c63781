/* Takes the place of data.c where libquiver-json is not built. */
#include <stdio.h>

#include "data/data.h"

bool data_open(qv_world *w, const Options *options, uint64_t *seed) {
    if (!options->data && !options->record && !options->replay) return true;
    fputs("arena: this build has no libquiver-json; install Jansson and build again\n", stderr);
    return false;
}

bool data_start(qv_world *w, const Options *options) { return true; }

bool data_close(qv_world *w, const Options *options) { return true; }
