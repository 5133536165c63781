#include "protocol.h"

QV_EVENT(OpenRoom, QV_FIELDS(QV_FIELD(OpenRoom, room), QV_FIELD(OpenRoom, player),
                             QV_FIELD(OpenRoom, points)));
QV_EVENT(Transfer,
         QV_FIELDS(QV_FIELD(Transfer, player), QV_FIELD(Transfer, node), QV_FIELD(Transfer, room)));
QV_EVENT(Done, QV_FIELDS(QV_FIELD(Done, succeeded)));
QV_EVENT_TAG(Opened);
QV_EVENT(Seated,
         QV_FIELDS(QV_FIELD(Seated, player), QV_FIELD(Seated, room), QV_FIELD(Seated, points),
                   QV_FIELD(Seated, company), QV_FIELD(Seated, recovered)));
