/* Making a place for the values that a save has of a mod that is off, or of another type that the
 * program lacks. */
#include <quiver/reflect.h>

#include "mod/mod.h"
#include "type_change/type_change.h"

enum { MOST_RECORDS_FOR_SAVES = 1 << 15 };

/* If the change would lose a value, the type stays as it is, and the save must fit that. */
static qv_status change_to(qv_world *w, const qv_type *type, const qv_type *version) {
    qv_batch_begin(w);
    type_change *change = qv__type_change_begin(w);
    qv_status status =
        change ? qv__change_type(change, type, version, &(qv_fault){""}) : QV_NO_MEMORY;
    qv__type_change_end(change, !status);
    qv_batch_end(w);
    return status == QV_MISUSE ? QV_OK : status;
}

qv_status qv__hold_saved_type(qv_world *w, const qv_type *saved, qv_fault *fault) {
    message why = {0};
    if (!qv__type_check(saved, qv__value_limit(w), &why))
        return qv__set_fault(fault, QV_INVALID, "%s", why.text);
    if (qv__record_count(w) > MOST_RECORDS_FOR_SAVES)
        return qv__set_fault(fault, QV_INVALID, "the world has over %d types and versions of them",
                             MOST_RECORDS_FOR_SAVES);
    const qv_mod *mod = saved->mod_ ? qv__mod_named(w, saved->mod_) : NULL;
    if (saved->mod_ && !mod) return QV_NO_MEMORY;
    const qv_type *type = qv_find_type(w, saved->name);
    if (qv__is_of_mod(saved->name) && (!mod || type != mod->tag))
        return qv__set_fault(fault, QV_INVALID, "%s is not the tag of its mod", saved->name);
    bool is_free = type && type->version_ && !qv__declarer_of(w, type) && type->role == saved->role;
    if (type && (!is_free || type->transient || !qv__is_at_rest(w))) return QV_OK;

    const qv_type *version =
        qv__copy_as_version(w, saved, mod ? mod->name : NULL, type ? type->version_ : NULL, NULL);
    if (version && type) return change_to(w, type, version);
    type = version ? qv__changeable_type_create(w, version) : NULL;
    qv__hide_type(w, type, false);
    return type ? QV_OK : QV_NO_MEMORY;
}
