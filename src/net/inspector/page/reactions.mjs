/* Reaction trees: one in full, and a feed of the latest. */
import { ask } from "./connection.mjs";
import { button, byId, counted, duration, indent, make, reconcile } from "./dom.mjs";
import { describe, isLoop, isProblem, problemName, sourceOf } from "./entries.mjs";

/**
 * @typedef {import("./connection.mjs").Entry} Entry
 * @typedef {import("./connection.mjs").Tree} Tree
 * @typedef {{entry: Entry, parent?: Branch, children: Branch[]}} Branch
 */

const MOST_TREES = 60;
const DEEPEST_INDENT = 12;
const LAPS_SHOWN = 2;

/** @type {Tree[]} newest first */
let feed = [];

/** @type {Tree | undefined} */
let shown;
let isPinned = false;

/** @type {(id: number) => void} */
let select;

/** @type {() => number} the entity that the feed is about, or 0 */
let only;

/** @param {Entry[]} entries */
function grow(entries) {
    /** @type {Map<number, Branch>} */
    const branches = new Map();
    for (const entry of entries) {
        const branch = { entry, parent: branches.get(entry.cause), children: [] };
        branch.parent?.children.push(branch);
        branches.set(entry.id, branch);
    }
    return [...branches.values()].filter((branch) => !branch.parent);
}

/**
 * How many times this callback has already run on this entity, on the way here.
 * @param {Branch} branch
 */
function lapsOf({ entry, parent }) {
    let laps = 0;
    for (let above = parent; above && entry.isRun; above = above.parent) {
        const { name, source, entity, tree } = above.entry;
        laps += Number(name === entry.name && source === entry.source && entity === entry.entity &&
                       tree === entry.tree);
    }
    return laps;
}

/**
 * Laps are marked only on the way to a loop that was stopped, as a clamp runs beneath itself too.
 * @param {Branch} branch
 * @param {number} depth
 * @param {Set<number>} looping
 * @returns {HTMLElement[]}
 */
function linesOf(branch, depth, looping) {
    const { entry, parent, children } = branch;
    const laps = looping.has(entry.id) ? lapsOf(branch) : 0;
    const line = indent(make("div", "line"), Math.min(depth, DEEPEST_INDENT));
    if (laps >= LAPS_SHOWN) {
        line.append(make("span", "lap", "↻"), make("span", "dim", "and so on, round the loop"));
        return [line];
    }
    const words = make("span", "words", ...describe(entry, select));
    if (laps) words.append(make("span", "lap", `↻ lap ${laps + 1}`));
    if (entry.isRun && children.some((child) => child.entry.kind === "error"))
        words.append(make("span", "lap", "failed"));
    if (parent && parent.entry.tree !== entry.tree) words.append(make("span", "badge", "later"));
    const notes = [sourceOf(entry), entry.isRun && duration(entry.duration)];
    line.append(words, make("span", "dim end", notes.filter(Boolean).join(" · ")));
    line.classList.toggle("dropped", entry.isDropped && entry.kind !== "dropped");
    return [line, ...children.flatMap((child) => linesOf(child, depth + 1, looping))];
}

/**
 * The entries that lead to a loop's report. Its earliest laps may be all that there is of them.
 * @param {Entry[]} entries
 */
function leadingToLoops(entries) {
    const loops = entries.filter(isLoop);
    const causes = new Map(entries.map(({ id, cause }) => [id, cause]));
    /** @type {Set<number>} */
    const found = new Set();
    for (const loop of loops) {
        for (let id = loop.cause; id && !found.has(id); id = causes.get(id) ?? 0) found.add(id);
    }
    for (const { id, isRun, name } of entries) {
        if (isRun && loops.some(({ after }) => after.includes(`${name}(`))) found.add(id);
    }
    return found;
}

/**
 * @param {Tree} tree
 * @param {string} ifEmpty
 */
function draw(tree, ifEmpty) {
    shown = tree;
    const { entries } = tree;
    const unsent = tree.size - entries.length;
    const hasLostCause = !tree.first && entries[0]?.cause;
    const note = !entries.length ? ifEmpty
        : hasLostCause ? "Its earlier causes are left out."
        : unsent > 0 ? `${counted(unsent, "other entry is", "other entries are")} left out.` : "";
    const looping = leadingToLoops(entries);
    const roots = grow(entries).filter(({ entry }, i) => !i || !entry.cause || !looping.has(entry.id));
    byId("tree").replaceChildren(
        ...entries.filter((entry) => entry.kind === "trouble").map(({ after }) => make("p", "alarm", after)),
        ...roots.flatMap((root) => linesOf(root, 0, looping)),
        make("p", "note", note),
    );
}

/**
 * Shows the tree until the user follows the feed again.
 * @param {string} caption
 * @param {Tree} tree
 * @param {string} ifEmpty
 */
export function pin(caption, tree, ifEmpty = "") {
    isPinned = true;
    byId("caption").textContent = caption;
    byId("follow").hidden = false;
    byId("tree").scrollTop = 0;
    draw(tree, ifEmpty);
}

export function unpin() {
    isPinned = false;
    shown = undefined;
    byId("caption").textContent = "The latest tree";
    byId("follow").hidden = true;
    byId("tree").replaceChildren();
}

/**
 * The feed has only the start of a large tree. The trace may still have the rest.
 * @param {Tree} tree
 */
async function open(tree) {
    const number = tree.entries[0].tree;
    const caption = number ? `Tree ${number}` : "Outside any tree";
    pin(caption, tree);
    if (tree.entries.length >= tree.size) return;
    /** @type {Tree} */
    const whole = await ask({ type: "tree", first: tree.first, only: only() });
    if (shown === tree && whole.entries.length) pin(caption, whole);
}

/** @param {Tree} tree */
function summarise(tree) {
    const [first] = tree.entries;
    const problem = tree.entries.find(isProblem);
    const summary = button("line", "", () => open(tree));
    const words = make("span", "words");
    if (problem) words.append(make("span", "lap", problemName(problem)));
    const notice = tree.entries.find(({ isRun, entity }) => !isRun && (!only() || entity === only()));
    words.append(...describe(first));
    if (notice && notice !== first) words.append(make("span", "dim", "›"), ...describe(notice));
    summary.append(make("span", "number dim", String(first.tree || "")), words,
                   make("span", "dim end", counted(tree.size, "entry", "entries")));
    return summary;
}

/**
 * @param {Tree[]} trees newest first
 * @param {boolean} afresh
 */
export function addTrees(trees, afresh) {
    feed = trees.filter((tree) => tree.entries.length).concat(afresh ? [] : feed).slice(0, MOST_TREES);
    if (afresh) byId("feed").replaceChildren();
    if (afresh && !isPinned) unpin();
}

/**
 * While the world runs, what is under the pointer holds still, so that it can be read and clicked.
 * @param {boolean} isPaused
 */
export function showReactions(isPaused) {
    const isHeld = (/** @type {string} */ id) => !isPaused && byId(id).firstChild && byId(id).matches(":hover");
    if (!isPinned && feed[0] && feed[0] !== shown && !isHeld("tree")) draw(feed[0], "");
    if (!isHeld("feed")) reconcile(byId("feed"), feed, (tree) => tree.first, summarise);
}

/**
 * @param {(id: number) => void} onSelect
 * @param {() => number} subject
 */
export function startReactions(onSelect, subject) {
    select = onSelect;
    only = subject;
}
