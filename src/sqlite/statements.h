/* A *statement list* is what one transaction does, as numbered statements with their arguments. It
 * owes nothing to the world, so it can be tried again for as long as the disk refuses it. Running
 * one twice does no harm. */
#ifndef QV_SQLITE_STATEMENTS_H
#define QV_SQLITE_STATEMENTS_H

#include "internal_storage.h"
#include "sqlite/connection.h"
#include "json/text_buffer.h"

enum { STATEMENT_KINDS = 33 };

/* Each is prepared when it is first needed. A zeroed one is empty. */
typedef struct prepared_statements {
    sqlite3_stmt *by_kind[STATEMENT_KINDS];
} prepared_statements;

/* A row that cannot be written is left out, and `mistake` has the first reason. If there is no
 * memory, the list has `failed`. */
void qv__list_delta(text_buffer *to, const world_delta *delta, uint32_t revision,
                    error_state *mistake);

/* With no text, it frees the key. */
void qv__list_subtree_change(text_buffer *to, const char *key, const char *text);

/* Inside a transaction. */
bool qv__run_statements(connection *c, prepared_statements *prepared, const text_buffer *all,
                        error_state *err);

void qv__finalize_statements(prepared_statements *prepared);

#endif
