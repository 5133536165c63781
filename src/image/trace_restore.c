/* What a trace is told of a restore. A value that stays the same is traced too, as what last wrote
 * it may be something that the restore has taken back. */
#include "image/plan.h"
#include "store/links.h"

static void trace_departures(const restore_plan *p) {
    qv_world *w = p->all.world;
    const difference *d = &p->difference;
    EACH_SLOT(slot, &p->all) {
        if (!qv__lives_on(p, slot))
            qv__trace(w, (trace_event){.kind = QV_DYING, .entity = qv__id_of_slot(w, slot)});
    }
    for (uint32_t i = 0; i < d->count; i++) {
        const change *c = &d->changes[i];
        if (c->kind != QV_REMOVE || c->ends) continue;
        qv__trace_change(w, c->record, c->entity, QV_NONE,
                         qv__stored(w, c->record, qv__slot(c->entity)), NULL);
    }
    for (uint32_t i = 0; i < d->link_count; i++) {
        const link_change *c = &d->links[i];
        if (c->kind != QV_UNLINK) continue;
        qv__trace(w, (trace_event){.kind = QV_UNLINK,
                                   .entity = c->source,
                                   .record = c->record,
                                   .target = c->target});
    }
}

trace_span qv__trace_restore(const restore_plan *p) {
    qv_world *w = p->all.world;
    trace_span load =
        qv__trace_begin(w, (trace_event){.kind = TRACED_LOAD, .label = {.name = "a saved world"}});
    trace_departures(p);
    EACH_COLUMN(c, p->image) {
        EACH_ROW(row, c) {
            uint32_t slot = qv__slot(row.entity);
            const void *before = qv__lives_on(p, slot) ? qv__stored(w, c->record, slot) : NULL;
            qv__trace_change(w, c->record, row.entity, QV_NONE, before, row.value);
        }
    }
    EACH_LINK_COLUMN(c, p->image) {
        const qv_entity *target = c->targets.ids;
        EACH_ROW(row, &c->values)
        qv__trace_change(w, c->values.record, row.entity, *target++, NULL, row.value);
    }
    return load;
}
