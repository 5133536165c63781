/* What differs by system or compiler. These run on every platform. */
#include <errno.h>
#include <stdlib.h>

#include "base/bits.h"
#include "base/c_locale.h"
#include "base/file.h"
#include "base/platform.h"
#include "base/text.h"
#include "support/test.h"
#include "json/folder.h"

static int open_with_text(const char *path, const char *text) {
    int fd = qv__open_file(path, OPEN_TO_UPDATE);
    assert_int_equal(qv__write_file_at(fd, text, strlen(text), 0), strlen(text));
    return fd;
}

static const char *text_in(const char *path) {
    static char text[64];
    int fd = qv__open_file(path, OPEN_TO_READ);
    ptrdiff_t count = qv__read_file_at(fd, text, sizeof text - 1, 0);
    assert_true(count >= 0);
    text[count] = '\0';
    qv__close_file(fd);
    return text;
}

TEST(a_stream_and_writes_at_offsets_share_a_file_and_keep_its_bytes) {
    const char *path = fresh_path();
    int fd = open_with_text(path, "one\r\n\x1A");
    FILE *stream = qv__open_stream(qv__duplicate_file(fd));
    assert_true(qv__seek_stream(stream, 6));
    assert_int_equal(qv__write_file_at(fd, "O", 1, 0), 1);
    fputs("two\nthree", stream);
    assert_int_equal(qv__stream_offset(stream), 15);
    assert_int_equal(fclose(stream), 0);
    assert_true(qv__resize_file(fd, 10) && qv__sync_file(fd) && qv__sync_folder_of(path));
    assert_int_equal(qv__read_file_at(fd, &(char){0}, 1, INT64_C(1) << 32), 0);
    qv__close_file(fd);
    assert_string_equal(text_in(path), "One\r\n\x1Atwo\n");

    assert_int_equal(fclose(qv__create_private_file(path)), 0);
    assert_string_equal(text_in(path), "");
}

TEST(a_lock_keeps_out_writers_alone_and_lasts_through_renaming_and_duplicating) {
    const char *target = fresh_path(), *draft = fresh_path();
    qv__close_file(open_with_text(target, "old"));
    int fd = open_with_text(draft, "new");
    assert_true(qv__lock_file(fd));
    int copy = qv__duplicate_file(fd);
    assert_true(qv__rename_file(draft, target));
    qv__close_file(fd);

    int rival = qv__open_file(target, OPEN_TO_WRITE);
    assert_false(qv__lock_file(rival));
    assert_string_equal(text_in(target), "new");
    file_facts held = {0}, named = {0};
    assert_true(qv__describe_file(copy, &held) && qv__describe_path(target, &named));
    assert_true(held.number == named.number && named.size == 3 && named.is_regular);
    qv__close_file(copy);
    assert_true(qv__lock_file(rival));

    qv__delete_file(target);
    qv__close_file(rival);
    assert_false(qv__describe_path(target, &named));
    assert_int_equal(qv__open_file(draft, OPEN_TO_READ), -1);
    assert_int_equal(errno, ENOENT);
}

TEST(an_open_file_is_replaced_only_where_the_constant_says_so) {
    const char *target = fresh_path(), *draft = fresh_path();
    int fd = open_with_text(target, "old");
    qv__close_file(open_with_text(draft, "new"));
    assert_int_equal(qv__rename_file(draft, target), CAN_REPLACE_OPEN_FILE);
    qv__close_file(fd);
    assert_string_equal(text_in(target), CAN_REPLACE_OPEN_FILE ? "new" : "old");
}

TEST(a_file_is_being_written_until_its_writer_closes_it) {
    const char *path = fresh_path();
    int fd = open_with_text(path, "half");
    assert_true(qv__is_being_written(path));
    qv__close_file(fd);
    assert_false(qv__is_being_written(path));
}

TEST(a_real_path_is_absolute_and_utf8_and_has_slashes) {
    static const char name[] = "r\xC3\xA8gles \xE6\x97\xA5.lua";
    const char *beside = fresh_path();
    char folder[LONGEST_PATH], path[2 * LONGEST_PATH], real[LONGEST_PATH];
    snprintf(path, sizeof path, "%.*s.", (int)(qv__file_name(beside) - beside), beside);
    assert_true(qv__real_path(path, folder) && qv__is_absolute_path(folder));
    assert_null(strchr(folder, '\\'));
    file_facts facts;
    assert_true(qv__describe_path(folder, &facts) && !facts.is_regular);

    snprintf(path, sizeof path, "%s/./%s", folder, name);
    assert_false(qv__real_path(path, real));
    qv__close_file(open_with_text(path, "x"));
    assert_true(qv__real_path(path, real));
    snprintf(path, sizeof path, "%s/%s", folder, name);
    assert_string_equal(real, path);
    assert_false(qv__is_absolute_path(qv__file_name(real)));
}

static void use_the_c_locale(void) { setlocale(LC_ALL, "C"); }

TEST(the_hosts_locale_is_set_aside_and_comes_back) {
    after_test = use_the_c_locale;
    assert_true(setlocale(LC_CTYPE, "C.UTF-8") || setlocale(LC_CTYPE, "Japanese_Japan.932"));
    c_locale locale;
    assert_true(qv__c_locale_init(&locale));
    qv__enter_c_locale(&locale);
    size_t inside = MB_CUR_MAX;
    qv__leave_c_locale(&locale);
    qv__c_locale_free(&locale);
    assert_int_equal(inside, 1);
    assert_true(MB_CUR_MAX > 1);
}

TEST(both_clocks_go_forward) {
    uint64_t start = qv__read_nanoseconds(), used = qv__read_processor_time();
    while (qv__read_processor_time() == used)
        assert_true(qv__read_nanoseconds() - start < UINT64_C(60000000000));
    assert_true(qv__read_processor_time() > used && qv__read_nanoseconds() > start);
}

TEST(bits_are_counted_as_a_loop_counts_them) {
    for (uint64_t seed = 1, round = 0; round < 5000; round++) {
        uint64_t word = (seed | 1) << random_below(&seed, 64);
        word = word >> random_below(&seed, 64) | UINT64_C(1) << round % 64;
        uint32_t lowest = 64, highest = 0, count = 0;
        for (uint32_t i = 0; i < 64; i++) {
            if (!(word >> i & 1)) continue;
            if (count++ == 0) lowest = i;
            highest = i;
        }
        assert_int_equal(qv__lowest_bit(word), lowest);
        assert_int_equal(qv__highest_bit(word), highest);
        assert_int_equal(qv__bit_count(word), count);
    }
}

TEST(only_the_case_of_ascii_letters_is_passed_over) {
    assert_true(qv__same_but_for_case("Orc_Z", "oRC_z", SIZE_MAX));
    assert_true(qv__same_but_for_case("orcs", "ORC", 3));
    assert_false(qv__same_but_for_case("orcs", "ORC", SIZE_MAX));
    assert_false(qv__same_but_for_case("[\xC3\x89", "{\xC3\xA9", SIZE_MAX));
}
