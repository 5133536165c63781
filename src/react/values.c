/* Running a type's own functions under the rules for users' code. */
#include "react/call.h"
#include "store/value.h"

qv_status qv__copy_value(qv_world *w, const subject *s, void *to, const void *from) {
    if (!from) {
        memset(to, 0, s->pool.size);
        return QV_OK;
    }
    qv__copy_bytes(to, from, s->pool.size);
    if (!(s->traits & TRAIT_OWNS_MEMORY)) return QV_OK;
    aside saved = qv__aside_begin(w, QV_MISUSE);
    qv_status status = qv__value_deepen(w, qv__allocator(w), s->type, to, from);
    qv__aside_end(w, saved);
    return status;
}

void qv__destroy_value(qv_world *w, const subject *s, void *value) {
    if (!(s->traits & TRAIT_OWNS_MEMORY)) return;
    aside saved = qv__aside_begin_callback(w, (label){.name = "a destructor"});
    qv__value_destroy(w, qv__allocator(w), s->type, value);
    qv__aside_end(w, saved);
}

bool qv__equal_values(qv_world *w, const subject *s, const void *x, const void *y) {
    aside saved = qv__aside_begin(w, QV_MISUSE);
    bool equal = qv__value_equal(s->type, x, y);
    qv__aside_end(w, saved);
    return equal;
}

static bool is_zero(const char *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* A refused edit may have been given a string to own. */
void qv__scratch_clear(qv_world *w, subject *s) {
    if (!s->scratch || is_zero(s->scratch, s->pool.size)) return;
    if (s->traits & TRAIT_OWNS_MEMORY) {
        aside saved = qv__aside_begin(w, w->doomed ? QV_CLOSED : QV_MISUSE);
        s->traits &= ~(uint32_t)TRAIT_OWNS_MEMORY; /* its destructor may be refused an edit too */
        qv__value_destroy(w, qv__allocator(w), s->type, s->scratch);
        s->traits |= TRAIT_OWNS_MEMORY;
        qv__aside_end(w, saved);
    }
    memset(s->scratch, 0, s->pool.size);
}

void *qv__scratch(qv_world *w, subject *s) {
    if (!s) return memset(w->scratch, 0, w->value_limit);
    qv__scratch_clear(w, s);
    return s->scratch;
}

void *qv_alloc(qv_world *w, size_t size) { return qv__alloc(qv__allocator(w), size); }

void qv_free(qv_world *w, void *block) { qv__free(qv__allocator(w), block); }

qv_status qv_assign_string(qv_world *w, const char **field, const char *text) {
    const char *copy = text ? qv__copy_string(qv__allocator(w), text) : NULL;
    if (text && !copy) return QV_NO_MEMORY;
    qv__free(qv__allocator(w), *field);
    *field = copy;
    return QV_OK;
}
