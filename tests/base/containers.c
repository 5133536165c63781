#include "base/arena.h"
#include "base/descriptor.h"
#include "base/map.h"
#include "base/message.h"
#include "base/slab.h"
#include "support/test.h"

static const allocator libc = {qv__resize_with_libc, NULL};

TEST(a_map_agrees_with_an_array_through_random_changes) {
    enum { KEYS = 500 };
    uint64_t expected[KEYS] = {0};
    uint64_t seed = 1;
    map m = {0};
    for (uint64_t step = 1; step < 50000; step++) {
        uint32_t k = random_below(&seed, KEYS);
        map_key key = {1 + k % 7, k};
        const map_value *found = qv__map_find(&m, key);
        assert_int_equal(found ? found->number : 0, expected[k]);
        expected[k] = random_below(&seed, 2) ? step : 0;
        if (expected[k]) {
            qv__map_ensure(&m, &libc, key)->number = step;
        } else {
            qv__map_remove(&m, key);
        }
    }
    qv__map_free(&m, &libc);
}

TEST(a_slab_handle_goes_stale_and_a_worn_out_place_is_retired) {
    slab s = {.item_size = sizeof(slab_item)};
    slab_item *item = qv__slab_take(&s, &libc);
    uint64_t id = qv__slab_id(item);
    assert_ptr_equal(qv__slab_find(&s, id), item);
    qv__slab_give_back(&s, item);
    assert_ptr_equal(qv__slab_take(&s, &libc), item);
    assert_null(qv__slab_find(&s, id));
    assert_null(qv__slab_find(&s, 0));

    item->generation = UINT32_MAX;
    qv__slab_give_back(&s, item);
    assert_ptr_not_equal(qv__slab_take(&s, &libc), item);
    qv__slab_free(&s, &libc);
}

TEST(an_arena_recycles_blocks_and_refuses_past_its_limit) {
    arena r = {.limit = 8192};
    void *block = qv__arena_take(&r, &libc, 100);
    qv__arena_give_back(&r, &libc, block, 100);
    assert_ptr_equal(qv__arena_take(&r, &libc, 128), block);
    assert_null(qv__arena_take(&r, &libc, 5000));
    assert_true(r.hit_limit);
    qv__arena_free(&r, &libc);
}

TEST(a_message_escapes_control_characters_and_marks_a_cut) {
    message m = {0};
    qv__message_add(&m, "a%sb", "\n\033");
    assert_string_equal(m.text, "a\\x0A\\x1Bb");
    for (int i = 0; i < 1000; i++) qv__message_add(&m, "\t\t%d", i);
    assert_string_equal(m.text + strlen(m.text) - 3, "...");
}

TEST(a_descriptor_of_another_size_is_padded_or_refused) {
    char given[3] = {1, 2, 0};
    char spare[2] = {9, 9};
    assert_memory_equal(qv__descriptor(given, 1, spare, sizeof spare), ((char[]){1, 0}),
                        sizeof spare);
    assert_memory_equal(qv__descriptor(given, sizeof given, spare, sizeof spare), given,
                        sizeof spare);
    given[2] = 3;
    assert_null(qv__descriptor(given, sizeof given, spare, sizeof spare));
}
