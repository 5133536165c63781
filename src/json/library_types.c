#include "json/library_types.h"

#include <quiver/entity.h>
#include <quiver/reflect.h>
#include <quiver/sqlite.h>
#include <string.h>

#include "internal.h"

QV_COMPONENT(qv_client, QV_FIELDS(address, connected, QV_UNSIGNED(session), port, digest));
QV_COMPONENT(qv_application, QV_FIELDS(QV_UNSIGNED(session)));
QV_TAG(qv_room);
QV_TAG(qv_pending);
QV_RELATION_TAG(qv_watches);
QV_COMPONENT(qv_sight, QV_FIELDS(QV_ENTITY(from), radius));

QV_TAG(qv_nats_remote);
QV_EVENT(qv_nats_envelope, QV_FIELDS(from, reply_to));
QV_EVENT_TAG(qv_nats_connected);
QV_EVENT_TAG(qv_nats_disconnected);
QV_COMPONENT(qv_nats_passport, QV_FIELDS(id, QV_UNSIGNED(trips)));
QV_EVENT(qv_nats_departing, QV_FIELDS(to));
QV_EVENT(qv_nats_delivered, QV_FIELDS(passport, to));
static QV_DATA(qv_nats_reason,
               QV_CONSTANTS(QV_CONSTANT(QV_NATS_MOVED), QV_CONSTANT(QV_NATS_RETURNED),
                            QV_CONSTANT(QV_NATS_RECOVERED)));
QV_EVENT(qv_nats_arrived, QV_FIELDS(QV_ENUM(reason, qv_nats_reason), from));

qv_status qv__find_stored_type(qv_world *w, const char *name, const qv_type **found) {
    const qv_type *const *lists[] = {QV_TYPES(qv_disabled, qv_client, qv_application, qv_room,
                                              qv_pending, qv_nats_remote, qv_nats_envelope),
                                     QV_TYPES(qv_nats_connected, qv_nats_disconnected,
                                              qv_nats_passport, qv_nats_departing,
                                              qv_nats_delivered, qv_nats_arrived),
                                     QV_TYPES(qv_watches, qv_sight, qv_put_away, qv_subtrees)};
    *found = qv_find_type(w, name);
    for (size_t i = 0; name && !*found && i < COUNT_OF(lists); i++) {
        for (const qv_type *const *type = lists[i]; *type; type++) {
            if (strcmp((*type)->name, name) != 0) continue;
            qv_status status = qv__register_library_types(w, (const qv_type *[]){*type, NULL});
            *found = status ? NULL : *type;
            return status;
        }
    }
    return QV_OK;
}
