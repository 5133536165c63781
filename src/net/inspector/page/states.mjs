/* States and machines as charts, with the active states lit. */
import { drawArrows } from "./arrows.mjs";
import { button, counted, duration, make, reconcile, setText } from "./dom.mjs";

/**
 * @typedef {import("./connection.mjs").Callback} Callback
 * @typedef {import("./connection.mjs").Chart} Chart
 *
 * @typedef {object} Options
 * @property {unknown} [owner] whose charts they are
 * @property {Callback[]} [callbacks] for the timings, which go with counts
 * @property {(chart: Chart) => HTMLElement[]} tools for its heading
 * @property {(chart: Chart, state: string) => void} [change]
 */

/** @type {WeakMap<Element, (chart: Chart, callbacks?: Callback[]) => void>} */
const updaters = new WeakMap();

/**
 * @param {Chart} chart
 * @param {number} parent
 * @param {HTMLElement[]} boxes by state
 * @param {Options} options
 * @returns {HTMLElement}
 */
function statesUnder(chart, parent, boxes, options) {
    const list = make("div", chart.states[parent]?.isParallel ? "states regions" : "states");
    chart.states.forEach((state, index) => {
        if (state.parent !== parent) return;
        const { change } = options;
        const name = change ? button("", state.name, () => change(chart, state.name)) : make("span", "", state.name);
        if (change) name.title = `Change to ${state.name}`;
        boxes[index] = list.appendChild(make("div", "state", name, make("b", ""), make("i", "")));
        if (!chart.states.some((other) => other.parent === index)) return;
        boxes[index].classList.add("nest");
        boxes[index].append(statesUnder(chart, index, boxes, options));
    });
    return list;
}

/**
 * Pointing at a transition picks out its arrow.
 * @param {Chart} chart
 * @param {HTMLElement} drawing
 * @param {HTMLElement[]} boxes
 */
function transitionsOf({ states, edges }, drawing, boxes) {
    const drawn = edges.filter(({ from, to }) => from >= 0 && to >= 0);
    const { paths, redraw } = drawArrows(drawing, drawn.map(({ from, to }) => ({ from: boxes[from], to: boxes[to] })), 4);
    const rows = edges.map((edge) => {
        const ends = [states[edge.from]?.name ?? "any state", states[edge.to]?.name].filter(Boolean);
        const row = make("li", "", ends.join(" → "), " ", make("span", "dim", edge.when));
        const path = paths[drawn.indexOf(edge)];
        row.onpointerenter = () => path?.classList.add("picked");
        row.onpointerleave = () => path?.classList.remove("picked");
        return row;
    });
    return { list: make("ul", "transitions", ...rows), redraw };
}

/**
 * @param {Callback[]} callbacks
 * @param {string} start of their names
 */
function timeOf(callbacks, start) {
    const own = callbacks.filter(({ kind, name }) => kind === "state" && name.startsWith(start));
    const total = own.reduce((sum, callback) => sum + callback.total, 0);
    return total ? duration(total) : "";
}

/**
 * @param {Chart} chart
 * @param {Options} options
 */
function createChart(chart, options) {
    /** @type {HTMLElement[]} */
    const boxes = [];
    const size = make("span", "dim");
    const heading = make("h3", "", chart.name, make("span", "badge", chart.kind), size,
                         make("span", "tools end", ...options.tools(chart)));
    heading.title = chart.source;
    const drawing = make("div", chart.edges.length ? "chart spaced" : "chart", statesUnder(chart, -1, boxes, options));
    const { list, redraw } = transitionsOf(chart, drawing, boxes);
    const card = make("article", "card", heading, drawing, list);
    updaters.set(card, ({ name, kind, source, count, states }, callbacks) => {
        const isOfMany = callbacks && kind !== "single machine";
        const members = kind === "state" ? counted(count, "entity", "entities") : counted(count, "member", "members");
        const time = callbacks && timeOf(callbacks, `${name}.`);
        setText(size, [isOfMany && members, callbacks && source, time && `${time} in all`].filter(Boolean).join(" · "));
        let hasMoved = false;
        states.forEach((state, i) => {
            const [, number, cost] = boxes[i].children;
            boxes[i].classList.toggle("lit", state.count > 0);
            hasMoved = setText(number, isOfMany && state.count ? state.count.toLocaleString() : "") || hasMoved;
            hasMoved = setText(cost, callbacks ? timeOf(callbacks, `${name}.${state.name} `) : "") || hasMoved;
        });
        if (hasMoved) redraw();
    });
    return card;
}

/**
 * @param {HTMLElement} parent
 * @param {Chart[]} charts
 * @param {Options} options
 */
export function showCharts(parent, charts, options) {
    const shapeOf = (/** @type {Chart} */ { name, states, edges }) =>
        [options.owner, name, edges, states.map((state) => [state.name, state.parent])];
    reconcile(parent, charts, shapeOf, (chart) => createChart(chart, options))
        .forEach((card, i) => updaters.get(card)?.(charts[i], options.callbacks));
}
