/* Giving a prefab's copy one of its members, as an input of its own. */
#include "executor/call_frame.h"
#include "image/image_private.h"
#include "image/set_aside.h"
#include "world/gate.h"

static qv_status add_checked_member(qv_image *image) {
    qv_world *w = image->world;
    const qv_fact *member = image->facts;
    if (!image->fact_count || member->kind != QV_FACT_MEMBER) return QV_INVALID;
    qv_status status = qv__admit(w, QV_INPUT_MACHINE, .call = MEMBER_IS_RESTORED, .image = image);
    if (status) return status;
    bool was_in_input = qv__set_in_input(w, true);
    status = qv__needs_absent_crowd(w, member) ? qv__add_to_set_aside(image)
                                               : qv__restore_member(image, member);
    qv__set_in_input(w, was_in_input);
    return status;
}

qv_status qv__add_saved_member(qv_image *image) {
    qv_world *w = image->world;
    qv_status status = qv__begin(w);
    if (!status) status = qv__image_check(image, NULL);
    return qv__end(w, status ? status : add_checked_member(image));
}
