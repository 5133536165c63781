/* A buff is a tag that owns the timer which ends it. Whatever takes the tag away
 * takes the timer. */
#include "rules/parts.h"

enum { BUFF_SECONDS = 5 };

static const qv_type *tag_of(Buff buff) {
    return buff == THORNS ? qv_type_of(Thorns) : qv_type_of(Rage);
}

static void use(qv_world *w, const qv_notice *n, void *user) {
    qv_entity fighter = fighter_of(w, n->entity);
    if (qv_get(w, fighter, Fighter)->charges == 0) {
        refuse(w, n, "you have no buffs left");
        return;
    }
    qv_edit(w, fighter, Fighter)->charges--;

    /* Removing first ends the old timer, so a second dose lasts its full time. */
    const qv_type *tag = tag_of(qv_payload(n, Use)->buff);
    qv_remove_value(w, fighter, tag);
    qv_set_value(w, fighter, tag, NULL);
}

static void wear_off_later(qv_world *w, qv_entity fighter, Buff buff, qv_owner owner) {
    qv_timer_start(w, .after = QV_SECONDS(BUFF_SECONDS), .event = qv_value_of(WearOff, {buff}),
                   .target = fighter, .owner = owner);
}

static void time_thorns(qv_world *w, const qv_notice *n, void *user) {
    wear_off_later(w, n->entity, THORNS, qv_owned_by_component(n->entity, Thorns));
}

static void time_rage(qv_world *w, const qv_notice *n, void *user) {
    wear_off_later(w, n->entity, RAGE, qv_owned_by_component(n->entity, Rage));
}

static void wear_off(qv_world *w, const qv_notice *n, void *user) {
    qv_remove_value(w, n->entity, tag_of(qv_payload(n, WearOff)->buff));
}

void buffs_install(qv_world *w) {
    qv_observe(w, .on = {qv_on_event(Use)}, .run = use);
    qv_observe(w, .on = {qv_on_add(Thorns)}, .run = time_thorns);
    qv_observe(w, .on = {qv_on_add(Rage)}, .run = time_rage);
    qv_observe(w, .on = {qv_on_event(WearOff)}, .run = wear_off);
}
