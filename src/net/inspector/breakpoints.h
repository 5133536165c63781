/* A breakpoint is a test of what the trace is recording. page/connection.mjs gives its JSON. */
#ifndef QV_NET_INSPECTOR_BREAKPOINTS_H
#define QV_NET_INSPECTOR_BREAKPOINTS_H

#include <jansson.h>

#include "internal_debug.h"

enum { MOST_BREAKPOINTS = 32 };

/* It borrows from its JSON. */
typedef struct breakpoint {
    sighting_kind kind;
    qv_entity entity; /* QV_NONE for any */
    uint64_t signal;
    const char *name; /* of a type or a machine */
    const json_t *path;
    unsigned orders; /* a bit for each outcome of a comparison that passes; 0 for any change */
    const char *operand;
    double number; /* the operand, for a field that is no text */
} breakpoint;

typedef struct breakpoint_list {
    json_t *json; /* may be NULL */
    breakpoint all[MOST_BREAKPOINTS];
    size_t count;
    unsigned kinds; /* a bit for each that is there */
} breakpoint_list;

/* Replaces them all, or with a failure none. NULL clears them. */
qv_status qv__set_breakpoints(breakpoint_list *l, qv_world *w, json_t *given, qv_fault *fault);

/* The index of the first that it meets, or -1. */
int qv__breakpoint_met(const breakpoint_list *l, const sighting *seen);

#endif
