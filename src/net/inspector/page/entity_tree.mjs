/* The entity tree. */
import { button, byId, indent, make, reconcile, setText } from "./dom.mjs";

/** @typedef {import("./connection.mjs").Row} Row */

const PAGE = 100;

/**
 * How many children each open entity shows.
 * @type {Record<number, number>}
 */
export const open = {};

/**
 * @param {Row} row
 * @param {(id: number) => void} select
 * @param {() => void} refresh
 */
function createRow({ id, name, branches, types = [], isDead, shown }, select, refresh) {
    /** @param {number} count */
    const show = (count) => () => {
        if (count) open[id] = count;
        else delete open[id];
        refresh();
    };
    if (shown !== undefined) {
        return make("div", "row", button("more", "more…", show(shown + PAGE)));
    }

    const twist = button("twist", "", show(open[id] ? 0 : PAGE));
    twist.disabled = !branches;
    twist.ariaExpanded = String(Boolean(open[id]));
    twist.ariaLabel = `Children of ${name || `#${id}`}`;
    const label = button("pick", "", () => select(id));
    label.append(
        make("span", name ? "name" : "name dim", name || `#${id}`),
        make("span", "dim", isDead ? `#${id} · dead` : types.join(" ")),
    );
    return make("div", isDead ? "row dead" : "row", twist, label);
}

/**
 * @param {Row[]} rows
 * @param {number} selected
 * @param {string} sought
 * @param {(id: number) => void} select
 * @param {() => void} refresh
 */
export function showOutline(rows, selected, sought, select, refresh) {
    setText(byId("unfound"), rows.length ? "" : `Nothing has the name, component or id “${sought}”.`);
    const elements = reconcile(
        byId("outline"),
        rows,
        (row) => [row, Boolean(open[row.id])],
        (row) => indent(createRow(row, select, refresh), row.depth),
    );
    rows.forEach((row, i) => {
        elements[i].classList.toggle("selected", row.id === selected && row.shown === undefined);
    });
}
