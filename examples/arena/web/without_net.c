#include <stdio.h>

#include "web/web.h"

bool web_start(qv_world *w, const Options *options) {
    fputs("arena: --web needs libquiver-net, which needs libwebsockets and Jansson\n", stderr);
    return false;
}
