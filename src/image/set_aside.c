/* Reading what has been set aside. */
#include "image/set_aside.h"

#include <quiver/reflect.h>
#include <stdio.h>

#include "image/image_private.h"
#include "machine/crowd/crowd.h"

static const qv_type *find_tag(qv_world *w, const char *mod, size_t length) {
    char name[sizeof MOD_PREFIX + LONGEST_MOD_NAME];
    if (length > LONGEST_MOD_NAME) return NULL;
    snprintf(name, sizeof name, MOD_PREFIX "%.*s", (int)length, mod);
    const qv_type *tag = qv_find_type(w, name);
    return tag && qv__is_mods_tag(tag) ? tag : NULL;
}

const qv_type *qv__mod_in_name(qv_world *w, const char *name) {
    const char *dot = name ? strchr(name, '.') : NULL;
    return dot ? find_tag(w, name, (size_t)(dot - name)) : NULL;
}

bool qv__needs_absent_crowd(qv_world *w, const qv_fact *f) {
    return (f->kind == QV_FACT_MEMBER || f->kind == QV_FACT_DETAIL) &&
           !qv_find_crowd(w, f->crowd) && qv__mod_in_name(w, f->crowd);
}

const qv_type *qv__absent_source(qv_world *w, const qv_fact *f) {
    if (f->kind == QV_FACT_DETAIL || !f->key || !qv__is_of_mod(f->key)) return NULL;
    const char *mod = f->key + strlen(MOD_PREFIX);
    const qv_type *tag = find_tag(w, mod, strcspn(mod, ":"));
    return tag && !qv__has_extra_source(w, tag->name) ? tag : NULL;
}

uint32_t qv__set_aside_count(qv_world *w) {
    return qv__set_aside(w) ? qv__set_aside(w)->fact_count : 0;
}

/* A mod's extras are about what it owns, so they are void once that has ended. */
static bool is_current(const subset *v, const qv_fact *f) {
    qv_world *w = v->world;
    if (f->kind != QV_FACT_EXTRA)
        return qv__subset_covers(v, f->entity) &&
               !qv__link_of(qv_find_crowd(w, f->crowd), f->entity);
    const qv_type *tag = qv__absent_source(w, f);
    return tag && qv__stored(w, qv__known(w, tag), QV_WORLD);
}

qv_status qv__describe_set_aside(const subset *v, bool extras) {
    const qv_image *image = qv__set_aside(v->world);
    qv_status status = QV_OK;
    for (uint32_t i = 0; image && i < image->fact_count && !status; i++) {
        const qv_fact *f = &image->facts[i];
        if (extras == (f->kind == QV_FACT_EXTRA) && is_current(v, f)) status = qv__tell(v, *f);
    }
    return status;
}

const qv_fact *qv__next_set_aside_extra(qv_world *w, const char *source, const qv_fact *after) {
    const qv_image *image = qv__set_aside(w);
    size_t length = strlen(source);
    for (size_t i = after ? (size_t)(after - image->facts) + 1 : 0; image && i < image->fact_count;
         i++) {
        const qv_fact *f = &image->facts[i];
        if (f->kind == QV_FACT_EXTRA && strncmp(f->key, source, length) == 0 &&
            strncmp(f->key + length, ": ", strlen(": ")) == 0)
            return f;
    }
    return NULL;
}
