/* Counts and times of observers, and of the other callbacks. */
import { button, byId, counted, duration, make } from "./dom.mjs";
import { nameAndSource } from "./entries.mjs";

/** @typedef {import("./connection.mjs").Callback} Callback */

const MOST_ROWS = 200;

/** @type {[string, (callback: Callback) => number | string][]} */
const COLUMNS = [
    ["Callback", ({ kind, name }) => `${kind} ${name}`],
    ["Source", (callback) => nameAndSource(callback)[1]],
    ["Runs", ({ runs }) => runs],
    ["Total", ({ total }) => total],
    ["Mean", ({ total, runs }) => total / (runs || 1)],
    ["Longest", ({ longest }) => longest],
];

/** @type {Callback[]} */
let all = [];
let column = 3;
let direction = -1;

/**
 * @param {Callback} a
 * @param {Callback} b
 */
function compare(a, b) {
    const [x, y] = [a, b].map(COLUMNS[column][1]);
    return direction * (typeof x === "number" ? x - Number(y) : x.localeCompare(String(y), "en", { numeric: true }));
}

/**
 * @param {Callback} callback
 * @param {number} most
 */
function createRow(callback, most) {
    const { kind, hears, alive, runs, total, longest } = callback;
    const [name, source] = nameAndSource(callback);
    const what = make("td", "", make("span", "kind run", kind), " ", make("span", "name", name));
    if (hears) what.append(" ", make("span", "dim", `on ${hears}`));
    if (alive > 1) what.append(" ", make("span", "badge", `×${alive.toLocaleString()}`));
    const time = (/** @type {number} */ nanoseconds) => runs ? duration(nanoseconds) : "";
    const share = make("td", "share", time(total));
    share.style.setProperty("--share", `${(100 * total) / most}%`);
    return make("tr", "", what, make("td", "dim", source),
                make("td", runs ? "" : "dim", runs ? runs.toLocaleString() : "never"),
                share, make("td", "", time(total / runs)), make("td", "", time(longest)));
}

/** @param {Callback[]} callbacks */
export function showTimings(callbacks) {
    all = callbacks;
    const most = Math.max(1, ...all.map(({ total }) => total));
    const sorted = [...all].sort(compare).slice(0, MOST_ROWS);
    byId("costs").replaceChildren(...sorted.map((callback) => createRow(callback, most)));
    [...byId("columns").children].forEach((heading, i) => {
        heading.ariaSort = i !== column ? "none" : direction > 0 ? "ascending" : "descending";
    });
    const unrun = all.filter(({ runs }) => !runs).length;
    byId("coverage").textContent = [
        counted(all.length, "callback", "callbacks"),
        unrun && `${unrun} not yet run`,
        all.length > MOST_ROWS && `the first ${MOST_ROWS} are shown`,
    ].filter(Boolean).join(" · ");
}

byId("columns").append(...COLUMNS.map(([title], i) => make("th", "", button("", title, () => {
    direction = i === column ? -direction : i < 2 ? 1 : -1;
    column = i;
    showTimings(all);
}))));
