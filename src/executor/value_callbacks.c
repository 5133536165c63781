#include "executor/value_callbacks.h"

#include "base/reserve.h"
#include "executor/call_frame.h"
#include "internal.h"
#include "store/value.h"

static ALWAYS_INLINE void free_strings(qv_world *w, const type_record *r, char *value,
                                       uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        qv__free(qv__allocator(w), qv__read_string(value + r->strings[i]));
}

static ALWAYS_INLINE qv_status copy_strings(qv_world *w, const type_record *r, char *value) {
    for (uint32_t i = 0; i < r->string_count; i++) {
        const char *text = qv__read_string(value + r->strings[i]);
        if (!text) continue;
        text = qv__copy_string(qv__allocator(w), text);
        if (UNLIKELY(!text)) {
            free_strings(w, r, value, i);
            return QV_NO_MEMORY;
        }
        memcpy(value + r->strings[i], &text, sizeof text);
    }
    return QV_OK;
}

static NOINLINE qv_status run_copy(qv_world *w, const type_record *r, void *to, const void *from) {
    nested_scope outer = qv__scope_begin(w, QV_MISUSE);
    qv_status status = qv__value_deepen(w, qv__allocator(w), r->type, to, from);
    qv__scope_end(w, outer);
    if ((status == QV_FULL || status == QV_MISUSE) && !qv__type_has_copy(r->type)) {
        qv__report_at(w, NULL, status, "a list in %s %s", r->name,
                      status == QV_FULL ? "is past the limit of 65536 items or 16 MiB"
                                        : "has a count and no items");
    }
    return status;
}

qv_status qv__copy_value(qv_world *w, const type_record *r, void *to, const void *from) {
    if (!from) {
        memset(to, 0, r->pool.size);
        return QV_OK;
    }
    qv__copy_bytes(to, from, r->pool.size);
    return r->traits & TRAIT_DEEP ? run_copy(w, r, to, from) : copy_strings(w, r, to);
}

static const label destructor = {.name = "a destructor"};

static NOINLINE void run_destructor(qv_world *w, const type_record *r, void *value) {
    nested_scope outer = qv__scope_begin_callback(w, destructor);
    qv__value_destroy(w, qv__allocator(w), r->type, value);
    qv__scope_end(w, outer);
}

void qv__destroy_value(qv_world *w, const type_record *r, void *value) {
    if (!(r->traits & TRAIT_OWNS_MEMORY)) return;
    if (r->traits & TRAIT_DEEP) {
        run_destructor(w, r, value);
    } else {
        qv__count_callback(w, destructor);
        free_strings(w, r, value, r->string_count);
    }
}

bool qv__equal_values(qv_world *w, const type_record *r, const void *x, const void *y) {
    nested_scope outer = qv__scope_begin(w, QV_MISUSE);
    bool equal = qv__value_equal(r->type, x, y);
    qv__scope_end(w, outer);
    return equal;
}

void qv__run_sync(qv_world *w, const type_record *r, void *value, bool is_over) {
    nested_scope outer = qv__scope_begin(w, QV_MISUSE);
    r->type->sync_(w, value, is_over);
    qv__scope_end(w, outer);
}

static bool is_zero(const char *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* A refused edit may have been given a string or a list to own. */
void qv__scratch_clear(qv_world *w, type_record *r) {
    if (!r->scratch || is_zero(r->scratch, r->pool.size)) return;
    if (r->traits & TRAIT_OWNS_MEMORY) {
        nested_scope outer = qv__scope_begin(w, qv__is_closing(w) ? QV_CLOSED : QV_MISUSE);
        r->traits &= ~(uint32_t)TRAIT_OWNS_MEMORY; /* its destructor may be refused an edit too */
        qv__value_destroy(w, qv__allocator(w), r->type, r->scratch);
        r->traits |= TRAIT_OWNS_MEMORY;
        qv__scope_end(w, outer);
    }
    memset(r->scratch, 0, r->pool.size);
}

void *qv__scratch(qv_world *w, type_record *r) {
    if (!r) return memset(qv__executor(w)->scratch, 0, qv__executor(w)->value_limit);
    qv__scratch_clear(w, r);
    return r->scratch;
}

/* Other threads may call this and qv_assign_string. */
void *qv_alloc(qv_world *w, size_t size) {
    const allocator a = qv__without_reserve(qv__allocator(w));
    void *block = qv__alloc(&a, size);
    if (!block) atomic_store(&qv__allocator(w)->reserve->has_refused_a_user, true);
    return block;
}

/* A meter is for the world's own thread. It drops a block that goes this way when it next sees that
 * address. */
void qv_free(qv_world *w, void *block) {
    const allocator *a = qv__allocator(w);
    qv__free(&(allocator){a->resize, a->user, a->reserve, NULL}, block);
}

qv_status qv_assign_string(qv_world *w, const char **field, const char *text) {
    size_t size = text ? strlen(text) + 1 : 0;
    char *copy = text ? qv_alloc(w, size) : NULL;
    if (text && !copy) return QV_NO_MEMORY;
    if (text) memcpy(copy, text, size);
    qv_free(w, (void *)*field);
    *field = copy;
    return QV_OK;
}

const allocator *qv__world_allocator(const qv_world *w) { return qv__allocator(w); }
