/* --data. */
#include <quiver/quiver.h>
#include <quiver/reflect.h>
#include <stdio.h>

#include "session.h"

#ifdef QV_HAS_SQLITE
#include <quiver/sqlite.h>

bool database_open(session *s) {
    const run_options *o = &s->options;
    qv_fault fault;
    if (!o->data) return true;
    s->database = qv_database_open(s->world, o->data, .drop = o->drop, .fault = &fault);
    if (!s->database) return session_report(s, &fault);
    bool is_heard = qv_find_type(s->world, qv_type_of(qv_slot_loaded)->name);
    if (!qv_database_is_new(s->database) && is_heard && !o->load)
        qv_broadcast(s->world, qv_slot_loaded, {.name = o->data});
    return true;
}

void database_close(session *s) {
    qv_fault fault;
    if (qv_database_close(s->database, &fault)) session_report(s, &fault);
    s->database = NULL;
}
#else
bool database_open(session *s) {
    if (s->options.data)
        fputs("quiver: --data needs libquiver-sqlite, which this was built without\n", stderr);
    return !s->options.data;
}

void database_close(session *s) {}
#endif
