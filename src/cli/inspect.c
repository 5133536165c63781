#include "inspect.h"

#include <quiver/inspector.h>
#include <stdio.h>

bool inspect_open(session *s) {
    if (!s->options.inspect) return true;
#ifdef QV_HAS_NET
    /* A journal has no record of an edit, so its replay would differ. */
    if (!s->options.replay) return !qv_inspect(s->world, .read_only = s->options.record != NULL);
    fputs("quiver: --replay ends at once; add --save FILE, then --load FILE --inspect\n", stderr);
#else
    fputs("quiver: --inspect needs libquiver-net, which this was built without\n", stderr);
#endif
    return false;
}
