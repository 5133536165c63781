/* The graph of signals: each computed or effect stands to the right of all that it reads. */
import { drawArrows } from "./arrows.mjs";
import { breakButton } from "./breakpoints.mjs";
import { button, byId, make, reconcile, setText } from "./dom.mjs";
import { nameAndSource } from "./entries.mjs";

/**
 * @typedef {import("./connection.mjs").GraphNode} GraphNode
 * @typedef {import("./details.mjs").Actions} Actions
 */

/** @type {Map<string, HTMLElement>} */
let boxes = new Map();
let redraw = () => {};

/** @param {GraphNode[]} nodes */
function columnsOf(nodes) {
    const byKey = new Map(nodes.map((node) => [node.key, node]));
    /** @type {Map<string, number>} */
    const depths = new Map();
    /** @type {(key: string) => number} */
    const depthOf = (key) => {
        if (!byKey.has(key)) return -1;
        if (!depths.has(key)) {
            depths.set(key, 0); // for a cycle
            depths.set(key, 1 + Math.max(-1, ...(byKey.get(key)?.sources ?? []).map(depthOf)));
        }
        return depths.get(key) ?? 0;
    };
    /** @type {GraphNode[][]} */
    const columns = [];
    for (const node of nodes) (columns[depthOf(node.key)] ??= []).push(node);
    return columns.filter(Boolean);
}

/**
 * @param {GraphNode} node
 * @param {Actions} actions
 */
function createNode(node, actions) {
    const { kind, signal, entity } = node;
    const [name, source] = nameAndSource(node);
    const title = name || source || kind;
    const heading = make("h3", "", entity ? button("link", title, () => actions.select(entity)) : title);
    const tools = make("span", "tools end");
    if (kind === "signal") tools.append(breakButton({ on: "signal", signal, label: `${title} changes` }));
    if (signal) tools.append(button("why", "why?", () => actions.why(`Why ${title} is what it is`, { signal })));
    heading.append(tools);
    const box = make("article", `card node ${kind}`, heading, make("p", "value"),
                     make("p", "dim", [kind !== "store" && kind, name && source].filter(Boolean).join(" · ")));
    boxes.set(node.key, box);
    return box;
}

/**
 * @param {GraphNode[]} nodes
 * @param {Actions} actions
 */
function createGraph(nodes, actions) {
    boxes = new Map();
    const graph = make("div", "chart columns", ...columnsOf(nodes).map(
        (column) => make("div", "", ...column.map((node) => createNode(node, actions)))));
    const arrows = nodes.flatMap(({ key, sources }) => sources.flatMap((source) => {
        const [from, to] = [boxes.get(source), boxes.get(key)];
        return from && to ? [{ from, to }] : [];
    }));
    const drawn = drawArrows(graph, arrows, 0);
    redraw = drawn.redraw;
    graph.onpointerover = ({ target }) => {
        const box = target instanceof Element && target.closest(".node");
        arrows.forEach(({ from, to }, i) => drawn.paths[i].classList.toggle("picked", from === box || to === box));
    };
    return graph;
}

/**
 * @param {import("./connection.mjs").Graph} graph
 * @param {Actions} actions
 */
export function showGraph({ nodes, unshown }, actions) {
    const shape = nodes.map(({ key, signal, name, sources }) => [key, signal, name, sources]);
    reconcile(byId("graph"), nodes.length ? [shape] : [], (key) => key, () => createGraph(nodes, actions));
    let hasMoved = false;
    for (const { key, value, isStale, hasFailed } of nodes) {
        const shown = boxes.get(key)?.querySelector(".value");
        const text = isStale ? `${value} (not read since its sources changed)`.trim() : value;
        hasMoved = setText(shown, value || !isStale ? text : "(never read)") || hasMoved;
        shown?.classList.toggle("failed", hasFailed);
    }
    if (hasMoved) redraw();
    setText(byId("graph-note"), unshown ? `and ${unshown.toLocaleString()} more; search to see them` : "");
}
