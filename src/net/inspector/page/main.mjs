/* Keeps asking the world for what is on show. */
import { showBreakpoints, startBreakpoints } from "./breakpoints.mjs";
import { ask, connect, silence } from "./connection.mjs";
import { describeRun, showControls, startControls } from "./controls.mjs";
import { fieldNames, showDetails } from "./details.mjs";
import { button, byId, inputById, setText } from "./dom.mjs";
import { open, showOutline } from "./entity_tree.mjs";
import { addTrees, pin, showReactions, startReactions, unpin } from "./reactions.mjs";
import { showGraph } from "./signals.mjs";
import { showCharts } from "./states.mjs";
import { showTallies } from "./tallies.mjs";
import { showTimings } from "./timings.mjs";

/**
 * @typedef {import("./connection.mjs").Entry} Entry
 * @typedef {import("./connection.mjs").Panels} Panels
 * @typedef {import("./connection.mjs").View} View
 */

const LEAST_PAUSE = 150;
const PAUSE_WHILE_STEPPING = 30;

/* The pause after an answer, over the time that it took: a busy world is asked less often. */
const REST_RATIO = 3;
const LONGEST_PAUSE = 1000;
const LONGEST_SILENCE = 2000;

/* Hidden tabs are fetched this seldom, so that they have something to show if the program ends. */
const HIDDEN_TABS_PERIOD = 3000;

const WORLD = 1;

/** @type {Record<string, (keyof Panels)[]>} */
const PANELS_OF_TABS = {
    problems: ["problems"],
    timings: ["callbacks"],
    signals: ["graph"],
    states: ["charts", "callbacks"],
    trials: ["trials"],
};

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const tabs = [...document.querySelectorAll("[role=tab]")];

/** @type {Panels} */
const panels = { problems: [], trials: [], callbacks: [], charts: [], graph: { nodes: [], unshown: 0 } };
let fetchedAllAt = -Infinity;

/** @type {View | undefined} */
let view;
let tab = "reactions";
let selected = WORLD;
let feedKey = "";
let isClosed = false;
let isStale = true;
let wake = () => {};

/** @type {(() => Promise<void>) | undefined} the why? that is on show */
let askAgain;

const only = () => (inputById("only").checked ? selected : 0);
const isPaused = () => view?.run.mode === "paused";

function refresh() {
    isStale = true;
    wake();
}

/** @param {number} id */
function select(id) {
    selected = id;
    refresh();
}

/** @param {string} wanted */
function showTab(wanted) {
    tab = wanted;
    for (const other of tabs) {
        const id = other.getAttribute("aria-controls") ?? "";
        other.ariaSelected = String(id === tab);
        byId(id).hidden = id !== tab;
    }
    showPanel();
    refresh();
}

/**
 * @param {string} text
 * @param {string} mood
 */
function showStatus(text, mood) {
    if (isClosed) return;
    setText(byId("status"), text);
    byId("status").className = mood;
}

/** @param {string | undefined} refusal */
function onClosed(refusal) {
    showStatus(refusal ? "Refused" : "Disconnected. This is the last that was seen.", "down");
    isClosed = true;
    document.body.classList.add("closed");
    for (const fields of document.querySelectorAll("fieldset")) fields.disabled = true;
    for (const id of ["find", "find-signal", "only", "reset"]) inputById(id).disabled = true;
    byId("refusal").hidden = !refusal;
    byId("refusal").textContent = refusal ?? "";
}

/**
 * @param {string} caption
 * @param {import("./connection.mjs").Tree} tree
 * @param {string} [ifEmpty]
 */
function present(caption, tree, ifEmpty) {
    askAgain = undefined;
    pin(caption, tree, ifEmpty);
}

/** @type {import("./details.mjs").Actions} */
const actions = {
    readOnly: true,
    select,
    async why(caption, question) {
        const answer = async () => {
            const causes = await ask({ type: "why", ...question });
            present(isPaused() ? caption : `${caption}, when you asked`, causes,
                    "Nothing has changed it since tracing began.");
            askAgain = answer;
        };
        await answer();
        showTab("reactions");
    },
    async edit(what, question) {
        const answer = await ask({ type: "edit", ...question });
        const held = "A journal is in the middle of a step. Your edit is made when that ends.";
        if (answer.isHeld) present(`Your edit of ${what}`, { first: 0, size: 0, entries: [] }, held);
        else if (!answer.fault) present(`What followed your edit of ${what}`, answer);
        refresh();
        return answer.fault ?? "";
    },
};

/**
 * A trial is shown with all that it did, for as long as the trace has that.
 * @param {Entry} entry
 */
async function openTally({ id, kind }) {
    const tree = kind === "trial" && await ask({ type: "tree", first: id });
    const isWhole = tree && tree.entries.length;
    present(isWhole ? "The latest such trial" : "What led to it", isWhole ? tree : await ask({ type: "why", entry: id }));
    showTab("reactions");
}

/** @param {import("./connection.mjs").Chart} chart */
function toolsOfChart({ kind, name }) {
    const why = () => actions.why(`Why ${name} is in its state`, { machine: name });
    return kind === "single machine" ? [button("why", "why?", why)] : [];
}

function showPanel() {
    if (tab === "reactions") showReactions(isPaused());
    if (tab === "problems") showTallies(byId("problems"), panels.problems, openTally);
    if (tab === "trials") showTallies(byId("trials"), panels.trials, openTally);
    if (tab === "timings") showTimings(panels.callbacks);
    if (tab === "signals") showGraph(panels.graph, actions);
    if (tab === "states") showCharts(byId("states"), panels.charts, { callbacks: panels.callbacks, tools: toolsOfChart });
}

/**
 * Nothing is left on show from an earlier moment.
 * @param {View} now
 */
async function onStop({ run, breakpoints }) {
    fetchedAllAt = -Infinity;
    if (run.hit) {
        /** @type {import("./connection.mjs").Tree} */
        const causes = await ask({ type: "why", entry: run.hit });
        present(`What led to the breakpoint: ${breakpoints[run.hitIndex]?.label ?? ""}`, causes);
        selected = [...causes.entries].reverse().find(({ entity }) => entity)?.entity ?? selected;
        showTab("reactions");
    } else if (askAgain) {
        await askAgain();
    } else {
        unpin();
    }
    refresh();
}

/** @param {View} now */
function show(now) {
    const { run, entity, breakpoints, problemCount } = now;
    const name = entity.name || `#${entity.id}`;
    showControls(run);
    showOutline(now.rows, entity.id, inputById("find").value.trim(), select, refresh);
    showDetails(entity, actions);
    showPanel();
    showBreakpoints(breakpoints, { id: entity.id, name }, fieldNames(entity));
    setText(byId("problem-count"), problemCount ? problemCount.toLocaleString() : "");
    const notes = [actions.readOnly && !run.recording && "read-only", !now.tracing && "tracing has been stopped"];
    const state = describeRun(run, run.hit ? breakpoints[run.hitIndex]?.label ?? "a breakpoint" : "");
    showStatus([state, ...notes].filter(Boolean).join(" · "), isPaused() ? "paused" : "up");
}

/** Gives how long the world took to answer. */
async function look() {
    const start = performance.now();
    const wantsAll = start - fetchedAllAt > HIDDEN_TABS_PERIOD;
    const wanted = wantsAll ? Object.keys(panels) : PANELS_OF_TABS[tab] ?? [];
    const key = `${only()} ${view?.run.recording?.replays}`;
    const afresh = key !== feedKey;
    if (wantsAll) fetchedAllAt = start;
    feedKey = key;
    isStale = false;
    /** @type {View} */
    const now = await ask({
        type: "look",
        open,
        find: inputById("find").value.trim(),
        findSignal: inputById("find-signal").value.trim(),
        selected,
        only: only(),
        afresh,
        panels: Object.fromEntries(wanted.map((name) => [name, true])),
    });
    const taken = performance.now() - start;
    const hasStopped = now.run.mode === "paused" && (!isPaused() || now.run.stops !== view?.run.stops);
    const isNewReplay = now.run.recording?.replays !== view?.run.recording?.replays;
    view = now;
    Object.assign(panels, Object.fromEntries(Object.entries(now).filter(([name]) => name in panels)));
    addTrees(now.trees, afresh || isNewReplay);
    if (hasStopped) await onStop(now);
    show(now);
    return taken;
}

byId("find").oninput = byId("find-signal").oninput = byId("only").onchange = refresh;
for (const other of tabs) other.addEventListener("click", () => showTab(other.getAttribute("aria-controls") ?? ""));
byId("reset").onclick = () => ask({ type: "reset" }).then(refresh);
byId("follow").onclick = () => {
    askAgain = undefined;
    unpin();
    showPanel();
};
window.onhashchange = () => location.reload();
startReactions(select, only);
startControls(refresh);
startBreakpoints(refresh);
setInterval(() => {
    if (silence() > LONGEST_SILENCE) showStatus("Not answering. The program is busy or suspended.", "down");
}, 250);

actions.readOnly = (await connect(onClosed)).readOnly;
main.hidden = false;
while (!isClosed) {
    const taken = isStale || !document.hidden ? await look() : 0;
    if (isStale) continue;
    const isSettled = /^(running|paused)$/.test(view?.run.mode ?? "") && !view?.run.recording?.isSeeking;
    const pause = isSettled ? Math.min(Math.max(LEAST_PAUSE, REST_RATIO * taken), LONGEST_PAUSE) : PAUSE_WHILE_STEPPING;
    await new Promise((resolve) => {
        wake = () => resolve(undefined);
        setTimeout(wake, pause);
    });
}
