/* The Problems and Trials tabs. Each row counts entries that are alike, and shows the latest. */
import { button, make, reconcile, setText } from "./dom.mjs";
import { describe, isProblem, problemName, sourceOf } from "./entries.mjs";

/**
 * @typedef {import("./connection.mjs").Entry} Entry
 * @typedef {import("./connection.mjs").Tally} Tally
 */

/** @type {WeakMap<Element, Entry>} */
const latest = new WeakMap();

/**
 * @param {Entry[]} entries
 * @param {(entry: Entry) => void} open
 */
function createRow(entries, open) {
    const entry = entries[entries.length - 1];
    const by = entry.kind === "trial" ? entry : entries.find((cause) => cause !== entry);
    const row = button("tally", "", () => open(latest.get(row) ?? entry));
    const heading = make("span", "words");
    if (by !== entry) heading.append(make("span", "lap", isProblem(entry) ? problemName(entry) : "veto"));
    if (by) heading.append(...describe({ ...by, entity: 0, before: "", after: "" }));
    heading.append(make("span", "dim", sourceOf(by ?? entry)));
    row.append(make("span", "line", heading, make("b", "end")), make("span", "text"));
    return row;
}

/**
 * The rows keep their order, so that one can be clicked while its count runs up.
 * @param {HTMLElement} parent
 * @param {Tally[]} tallies
 * @param {(entry: Entry) => void} open
 */
export function showTallies(parent, tallies, open) {
    const place = (/** @type {Tally} */ { key }) =>
        [...parent.children].findIndex((row) => row.getAttribute("data-key") === key);
    const known = tallies.filter(({ entries }) => entries.length);
    const places = new Map(known.map((tally) => [tally, place(tally)]));
    known.sort((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0));
    reconcile(parent, known, ({ key }) => key, ({ entries }) => createRow(entries, open)).forEach((row, i) => {
        const { key, count, entries } = known[i];
        const entry = entries[entries.length - 1];
        latest.set(row, entry);
        row.dataset.key = key;
        setText(row.querySelector("b"), `×${count.toLocaleString()}`);
        setText(row.querySelector(".text"), entry.after);
    });
}
