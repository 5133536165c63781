/* Images that a program puts together, and what is said of those that are faulty. */
#include "image/sample_world.h"

#include "internal.h"

#define ENTITY(e)                                                                                  \
    { QV_FACT_ENTITY, .entity = e }
#define VALUE(e, ...)                                                                              \
    { QV_FACT_VALUE, .entity = e, .value = qv_value_of(__VA_ARGS__) }
#define TIE(e, owner_)                                                                             \
    { QV_FACT_TIE, .entity = e, .owner = owner_ }
#define GUARD(e, ...)                                                                              \
    { QV_FACT_MEMBER, .entity = e, .crowd = "guards", __VA_ARGS__ }

#define assert_fault(expected, ...)                                                                \
    assert_string_equal(                                                                           \
        fault_in((qv_fact[]){__VA_ARGS__}, sizeof((qv_fact[]){__VA_ARGS__}) / sizeof(qv_fact)),    \
        expected)

static const char *fault_in(const qv_fact *facts, size_t count) {
    static qv_fault fault;
    qv_world *w = open_sample_world();
    qv_image *image = qv_image_create(w);
    qv_status status = QV_OK;
    for (size_t i = 0; i < count && !status; i++) status = qv_image_add(image, &facts[i], &fault);
    assert_status(status ? status : qv__image_check(image, &fault), QV_INVALID);
    qv_image_destroy(image);
    close_world(w);
    return fault.text;
}

TEST(a_fact_that_is_faulty_in_itself_is_refused_when_added) {
    assert_fault("a fact is of an unknown kind", {.kind = (qv_fact_kind)99});
    assert_fault("Hit is no component", VALUE(1, Hit));
    assert_fault("Health is no state, and has no order to be placed in",
                 {QV_FACT_PLACE, .value = qv_value_of(Health)});
    assert_fault("a time is negative", {QV_FACT_CLOCK, .time = -1});
    assert_fault("a time is negative", {QV_FACT_TIMER, .every = -1});
    assert_fault("NULL is no event", {.kind = QV_FACT_TIMER});
    assert_fault("Health is no event", {QV_FACT_TIMER, .value = qv_value_of(Health)});
    assert_fault("a tick's count is too high", {QV_FACT_TICK, .dropped = UINT64_C(1) << 53});
    assert_fault("a crowd with entities needs a name of its own to be saved",
                 {.kind = QV_FACT_MEMBER});
    assert_fault("an owner must be an entity, a component, a link or a scope",
                 TIE(2, qv_owned_by_effect((qv_effect){1})));
    assert_fault("Health is no state", TIE(2, qv_owned_by_state(1, Health)));
    assert_fault("in a scope of Hour, a pattern is about another type",
                 TIE(2, qv_owned_by_state(1, Hour, QV_IS(Weather, 1))));
}

TEST(a_subtrees_ids_are_distinct_and_hang_from_its_top) {
    assert_fault("there are no entities", {.kind = QV_FACT_CLOCK});
    assert_fault("0 cannot be an id", ENTITY(7), ENTITY(0));
    assert_fault("entity 1 is the world's own, and must come first", ENTITY(7), ENTITY(1));
    assert_fault("id 7 clashes with an earlier one", ENTITY(7), ENTITY(7));
    assert_fault("entity 8 has no parent, so it is not part of the subtree", ENTITY(7), ENTITY(8));
    assert_fault("the first entity cannot have a parent", ENTITY(7), VALUE(7, qv_parent, {7}));
}

TEST(facts_that_disagree_are_named) {
    assert_fault("0 cannot be an id in a world of this size", ENTITY(1), ENTITY(0));
    assert_fault("the world's own entity cannot have an owner", ENTITY(1), TIE(1, qv_owned_by(1)));
    assert_fault("entity 1 has no Health to be an owner", ENTITY(1), ENTITY(2),
                 TIE(2, qv_owned_by_component(1, Health)));
    assert_fault("the Hour of entity 1 does not fit its scope", ENTITY(1), ENTITY(2),
                 VALUE(1, Hour, DAY), TIE(2, qv_owned_by_state(1, Hour, QV_IS(Hour, NIGHT))));
    assert_fault("there is no crowd named \"rats\"", ENTITY(1), {QV_FACT_MEMBER, .crowd = "rats"});
    assert_fault("crowd \"guards\" has no state named \"asleep\"", ENTITY(1),
                 GUARD(1, .state = "idle", .jump = "asleep"));
    assert_fault("entity 1 is in crowd \"guards\" twice", ENTITY(1), GUARD(1, .state = "idle"),
                 GUARD(1, .state = "alert"));
}

TEST(an_image_is_checked_again_once_its_crowd_has_gone) {
    qv_world *w = open_sample_world();
    populate(w);
    qv_image *image = qv_image_capture(w, QV_WORLD, NULL);
    assert_ok(qv__image_check(image, NULL));
    qv_crowd_destroy(qv_find_crowd(w, "guards"));
    assert_status(qv_image_restore(image, NULL, NULL), QV_INVALID);
    assert_error("there is no crowd named \"guards\"");
    assert_status(qv_image_add(image, NULL, NULL), QV_MISUSE);
    assert_error("qv_image_add: the descriptor is NULL");
    qv_image_destroy(image);
    close_world(w);
}
