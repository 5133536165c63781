/* Questions to the world, and the shapes of its answers. Each gets one answer, in order. */

/**
 * An entity; or with `shown`, a sign that this entity (0 for the top) has more children.
 * @typedef {{id: number, depth: number, name?: string, branches?: boolean, types?: string[],
 *            isDead?: boolean, shown?: number}} Row
 * @typedef {{name: string, kind: string, isList: boolean, fields: Shape[],
 *            constants: string[]}} Shape
 * @typedef {{type: string, isState: boolean, isDerived: boolean, isComputed: boolean, shape: Shape,
 *            value: any, fault: string}} Component
 * @typedef {{name: string, parent: number, count: number, isParallel: boolean}} State
 * @typedef {{name: string, kind: string, source: string, count: number, states: State[],
 *            edges: {from: number, to: number, when: string}[]}} Chart
 * @typedef {{type: string, isSource: boolean, count: number,
 *            others: {id: number, name: string, value: any}[]}} Links
 * @typedef {{id: number, name: string, components: Component[], machines: Chart[],
 *            links: Links[], names: Record<string, string>, isDead?: boolean}} Entity
 * @typedef {{id: number, cause: number, tree: number, kind: string, isRun: boolean, name: string,
 *            source: string, entity: number, entityName: string, type: string, before: string,
 *            after: string, duration: number, isDropped: boolean}} Entry
 * @typedef {{first: number, size: number, entries: Entry[]}} Tree a chain of causes has no `first`
 * @typedef {{key: string, count: number, entries: Entry[]}} Tally
 * @typedef {{kind: string, name: string, source: string, hears: string, alive: number, runs: number,
 *            total: number, longest: number}} Callback
 * @typedef {{key: string, signal: string, kind: string, name: string, source: string, value: string,
 *            entity: number, isStale: boolean, hasFailed: boolean, sources: string[]}} GraphNode
 * @typedef {{nodes: GraphNode[], unshown: number}} Graph
 * @typedef {{on: "value" | "signal" | "machine" | "death" | "loop" | "error", label: string,
 *            entity?: number, signal?: string, name?: string, path?: (string | number)[],
 *            test?: string, operand?: string}} Breakpoint
 * @typedef {{step: number, steps: number, replays: number, isSeeking: boolean, isInStep: boolean,
 *            isAtEnd: boolean}} Recording
 * @typedef {{mode: string, stops: number, hit: number, hitIndex: number, time: number,
 *            hasTicks: boolean, mayStop: boolean, recording: Recording | null}} Run
 * @typedef {{problems: Tally[], trials: Tally[], callbacks: Callback[], charts: Chart[],
 *            graph: Graph}} Panels
 * @typedef {{rows: Row[], entity: Entity, trees: Tree[], run: Run, breakpoints: Breakpoint[],
 *            problemCount: number, tracing: boolean} & Partial<Panels>} View
 */

const REFUSALS = new Map([
    [4401, "No entry. Open the whole address that the program printed: its token follows the #."],
    [4503, "Too many inspectors are open on this world. Close one, and reload."],
]);

/** @type {((answer: any) => void)[]} */
const waiting = [];

/** @type {WebSocket} */
let socket;
let awaitedSince = 0;

/** For how many milliseconds an answer has been overdue. */
export const silence = () => (waiting.length ? performance.now() - awaitedSince : 0);

/**
 * The token is in the fragment, which a browser never sends or passes on as a referrer.
 * @param {(refusal: string | undefined) => void} onClosed
 * @returns {Promise<{readOnly: boolean}>}
 */
export async function connect(onClosed) {
    socket = new WebSocket(`ws://${location.host}/`, "quiver.inspector");
    socket.onmessage = (message) => {
        awaitedSince = performance.now();
        waiting.shift()?.(JSON.parse(message.data));
    };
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
    if (!waiting.length) awaitedSince = performance.now();
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(question));
    return new Promise((resolve) => waiting.push(resolve));
}
