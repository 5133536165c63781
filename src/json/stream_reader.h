/* A stream reader scans JSON of any size, and hands Jansson one small value at a time. Loading
 * this way peaks at 2.2 times the world's memory; Jansson's tree of the same snapshot takes 26
 * times (100,000 entities, as measure-snapshot makes them). */
#ifndef QV_JSON_STREAM_READER_H
#define QV_JSON_STREAM_READER_H

#include <jansson.h>
#include <stdio.h>

#include "json/error.h"
#include "json/text_buffer.h"

enum { LARGEST_VALUE = 64 << 20 };

#define LARGEST_FILE (INT64_C(16) << 30)

typedef struct file_position {
    int64_t offset;
    size_t line; /* 0 for a member that is not there */
} file_position;

typedef struct stream_reader {
    error_state *error; /* its line follows the reading */
    int fd;             /* if `is_file` */
    bool is_file, has_failed;

    /* The window is the part of the input that is at hand: all of a text, or a block of a file. */
    const char *window;
    int64_t window_start, window_end;
    char block[4096];

    int next; /* the character at `at`, or EOF */
    file_position at;
    text_buffer text;  /* of the value that is being read */
    size_t most_parts; /* of one value, if there is a limit */
} stream_reader;

/* Each steps over a byte order mark, and fails on empty text. The reader needs closing anyway. */
bool qv__reader_open(stream_reader *r, error_state *err, const char *file);
bool qv__reader_open_text(stream_reader *r, error_state *err, const char *text, size_t length);
void qv__reader_close(stream_reader *r);

bool qv__reader_seek(stream_reader *r, file_position to);

/* Steps over white space, and gives what comes next. */
int qv__peek(stream_reader *r);

/* Whether a line ends anywhere after the position. */
bool qv__has_line_end(stream_reader *r, file_position after);

/* Gives a new reference, or NULL on failure. */
json_t *qv__read_value(stream_reader *r);

bool qv__skip_value(stream_reader *r);

/* qv__read_value from a position; NULL too if that is of a member that is not there. */
json_t *qv__read_at(stream_reader *r, file_position at);

typedef struct array_cursor {
    size_t count;
    const value_path *at;
    bool keeps_entity; /* in the error, as the array is part of that entity's value */
} array_cursor;

/* Moves on to an array's next element, which the caller then reads. Gives false at its end, and
 * once anything has failed. */
bool qv__next_element(stream_reader *r, array_cursor *e);

/* The same for an object's members. Gives a new reference to the key, or NULL. */
json_t *qv__next_key(stream_reader *r, array_cursor *e);

/* Passes over an object, and finds the positions of the members that `names` lists, up to its NULL.
 * `on_unknown`, which may be NULL, hears of the others and gives false to fail. */
typedef bool unknown_key_fn(const char *key, void *user);
bool qv__index_object(stream_reader *r, const char *const *names, file_position *positions,
                      unknown_key_fn *on_unknown, void *user);

#endif
