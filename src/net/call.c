#include "net/call.h"

#include <string.h>

#include "net/web/fault.h"

void qv__call_end(qv_world *w, const char *call, qv_status status, const qv_fault *fault,
                  qv_fault *wanted) {
    qv_fault line;
    if (wanted) {
        *wanted = *fault;
    } else if (status) {
        qv_report(w, explain(&line, status, "%.16s: %.490s", call, fault->text), line.text);
    }
}

bool qv__call_begin(qv_world *w, const char *call, void *ours, size_t our_size, const void *given,
                    size_t size) {
    while (given && size > our_size && !((const char *)given)[size - 1]) size--;
    if (given && size <= our_size) {
        memcpy(ours, given, size);
        return true;
    }
    qv__call_end(w, call, QV_MISUSE, &(qv_fault){"the descriptor is NULL, or from a later version"},
                 NULL);
    return false;
}
