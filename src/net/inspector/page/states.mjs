/* States and machines, with the active ones lit. */
import { counted, make, reconcile } from "./dom.mjs";

/** @typedef {import("./connection.mjs").Chart} Chart */

/**
 * @param {Chart} chart
 * @param {number} parent
 * @param {boolean} withCounts
 * @returns {HTMLElement}
 */
function statesUnder(chart, parent, withCounts) {
    const list = make("div", "chips");
    chart.states.forEach((state, index) => {
        if (state.parent !== parent) return;
        const chip = make("div", state.count ? "chip lit" : "chip", make("span", "", state.name));
        if (withCounts && state.count) chip.append(make("b", "", state.count.toLocaleString()));
        if (chart.states.some((other) => other.parent === index)) {
            chip.classList.add("nest");
            chip.append(statesUnder(chart, index, withCounts));
        }
        list.append(chip);
    });
    return list;
}

/**
 * @param {HTMLElement} parent
 * @param {Chart[]} charts
 * @param {boolean} withCounts
 */
export function showCharts(parent, charts, withCounts) {
    reconcile(parent, charts, (chart) => chart, (chart) => {
        const heading = make("h3", "", chart.name, make("span", "badge", chart.kind));
        const size = chart.kind === "state"
            ? counted(chart.count, "entity", "entities")
            : counted(chart.count, "member", "members");
        if (withCounts) heading.append(make("span", "dim end", size));
        return make("article", "card", heading, statesUnder(chart, -1, withCounts));
    });
}
