/* A qv_trace is a copy of some entries, with their text. It does not depend on a world. */
#ifndef QV_TRACE_TRACE_H
#define QV_TRACE_TRACE_H

#include <quiver/trace.h>

#include "base/memory.h"
#include "base/message.h"
#include "base/time.h"

struct qv_trace {
    allocator allocator;
    qv_trace_entry *entries;
    uint32_t count, capacity;
    struct text_block *text;
};

#define NO_ENTRY UINT32_MAX

qv_trace *qv__trace_create(const allocator *from);

/* Copies the entry and its strings. With no memory it destroys the trace, and gives NULL. */
qv_trace *qv__trace_append(qv_trace *t, const qv_trace_entry *entry);

/* Among the entries before `end`, or NULL. */
const qv_trace_entry *qv__find_entry(const qv_trace *t, uint32_t end, uint64_t id);

/* The index of the entry's cause, or NO_ENTRY. */
uint32_t qv__trace_cause(const qv_trace *t, uint32_t index);

/* Two of qv_trace_write's formats. A trace's strings are already single lines of UTF-8. */
qv_status qv__write_text(const qv_trace *t, FILE *out);
qv_status qv__write_costs(const qv_trace *t, FILE *out);

/* Such as `change Health on orc: {hp: 30} -> {hp: -10}` or `observer heal at game.c:10`. */
void qv__entry_line(message *m, const qv_trace_entry *e);

#endif
