/* A struct that a script reads from a list field is an item view. As with a table in a Lua list,
 * there is one for each item, and it follows the item when the script inserts, removes or sorts.
 * One whose item is taken out is detached: it goes on with a copy of its own.
 *
 * The list is the view `p`, whose object is at stack index 1. Places count from 0. */
#ifndef QV_LUA_LIST_ITEM_H
#define QV_LUA_LIST_ITEM_H

#include "lua/values/value.h"

/* Pushes an item, which is a view or a plain value. */
void qv__push_item(lua_State *L, const value_view *p, uint32_t place);

/* Before the list's items move: in a block or a trial, lets that be taken back for the views too.
 */
void qv__log_item_views(lua_State *L, const value_view *p);

/* Pushes two values for the last call here: the item's view and a copy, or nils if it has no view.
 */
void qv__prepare_to_detach(lua_State *L, const value_view *p, uint32_t place);

/* After a change to a list that had `count` items: moves the views from `place` on by 1 or -1. */
void qv__shift_items(lua_State *L, const value_view *p, uint32_t place, uint32_t count, int by);

/* After a sort, with the table of all the list's views in their new order on top of the stack. */
void qv__reorder_items(lua_State *L, const value_view *p);

/* Takes the index of the first of the two values. */
void qv__detach_item(lua_State *L, int index);

#endif
