/* Counts and times of observers, and of the other callbacks. */
import { byId, counted, duration, make } from "./dom.mjs";

/** @typedef {import("./connection.mjs").Cost} Cost */

const MOST_ROWS = 200;

/** @type {Map<string, Cost>} */
const costs = new Map();
let missed = 0;

export function resetTimings() {
    costs.clear();
    missed = 0;
}

/** @param {import("./connection.mjs").View} view */
export function addTimings(view) {
    missed += view.missed;
    for (const [key, [kind, name, source, runs, total, longest]] of Object.entries(view.costs)) {
        const [, , , oldRuns = 0, oldTotal = 0, oldLongest = 0] = costs.get(key) ?? [];
        const most = Math.max(longest, oldLongest);
        costs.set(key, [kind, name, source, runs + oldRuns, total + oldTotal, most]);
    }
}

export function showTimings() {
    const sorted = [...costs.values()].sort((a, b) => b[4] - a[4]).slice(0, MOST_ROWS);
    const rows = sorted.map(([kind, name, source, runs, total, longest]) => {
        const share = make("td", "share", duration(total));
        share.style.setProperty("--share", `${(100 * total) / (sorted[0][4] || 1)}%`);
        return make(
            "tr", "",
            make("td", "", make("span", "kind run", kind), " ", make("span", "name", name)),
            make("td", "dim", source),
            make("td", "", runs.toLocaleString()),
            share,
            make("td", "", duration(total / runs)),
            make("td", "", duration(longest)),
        );
    });
    byId("costs").replaceChildren(...rows);
    const gap = missed ? `; ${counted(missed, "entry", "entries")} of the trace went unseen` : "";
    byId("coverage").textContent = `Costliest first${gap}`;
}
