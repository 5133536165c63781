/* Questions to the world, and the shapes of its answers. Each gets one answer, in order. */

/**
 * An entity; or with `shown`, a sign that this entity (0 for the top) has more children.
 * @typedef {{id: number, depth: number, name?: string, branches?: boolean, types?: string[],
 *            shown?: number}} Row
 * @typedef {{name: string, kind: string, isList: boolean, fields: Shape[],
 *            constants: string[]}} Shape
 * @typedef {{type: string, isState: boolean, isDerived: boolean, shape: Shape, value: any,
 *     fault: string}} Component
 * @typedef {{name: string, parent: number, count: number}} State
 * @typedef {{name: string, kind: string, count: number, states: State[]}} Chart
 * @typedef {{type: string, isSource: boolean, count: number,
 *            others: {id: number, name: string, value: any}[]}} Links
 * @typedef {{id: number, name: string, components: Component[], machines: Chart[],
 *            links: Links[], names: Record<string, string>}} Entity
 * @typedef {{id: number, cause: number, tree: number, kind: string, isRun: boolean, name: string,
 *            source: string, entity: number, entityName: string, type: string, before: string,
 *            after: string, duration: number, isDropped: boolean}} Entry
 * @typedef {{size: number, entries: Entry[]}} Tree
 * @typedef {[kind: string, name: string, source: string, runs: number, total: number,
 *            longest: number]} Cost
 * @typedef {{rows: Row[], entity: Entity | null, states: Chart[] | null, trees: Tree[],
 *            costs: Record<string, Cost>, missed: number, tracing: boolean}} View
 */

const REFUSALS = new Map([
    [4401, "No entry. Open the whole address that the program printed: its token follows the #."],
    [4503, "Too many inspectors are open on this world. Close one, and reload."],
]);

/** @type {((answer: any) => void)[]} */
const waiting = [];

/** @type {WebSocket} */
let socket;

/**
 * The token is in the fragment, which a browser never sends or passes on as a referrer.
 * @param {(refusal: string | undefined) => void} onClosed
 * @returns {Promise<{readOnly: boolean}>}
 */
export async function connect(onClosed) {
    socket = new WebSocket(`ws://${location.host}/`, "quiver.inspector");
    socket.onmessage = (message) => waiting.shift()?.(JSON.parse(message.data));
    socket.onclose = (event) => onClosed(REFUSALS.get(event.code));
    await new Promise((resolve) => (socket.onopen = resolve));
    return ask({ type: "hello", token: location.hash.slice(1) });
}

/**
 * Never settles once the connection has closed.
 * @param {object} question
 * @returns {Promise<any>}
 */
export function ask(question) {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(question));
    return new Promise((resolve) => waiting.push(resolve));
}
