/* Reaction trees: one in full, and a feed of the latest. */
import { button, byId, counted, duration, indent, make, reconcile } from "./dom.mjs";

/**
 * @typedef {import("./connection.mjs").Entry} Entry
 * @typedef {import("./connection.mjs").Tree} Tree
 * @typedef {{entry: Entry, parent?: Branch, children: Branch[]}} Branch
 */

const MOST_TREES = 100;
const MOST_TROUBLED_TREES = 20;
const DEEPEST_INDENT = 16;
const LAPS_SHOWN = 2;

/** @type {Tree[]} newest first */
let feed = [];

/** @type {Tree | undefined} */
let shown;
let isPinned = false;

/** @type {(id: number) => void} */
let select;

/** @param {Tree} tree */
const troublesOf = (tree) => tree.entries.filter((entry) => entry.kind === "trouble");

/**
 * @param {Entry} entry
 * @param {boolean} withLink
 */
function describe({ kind, isRun, name, type, entity, entityName, before, after }, withLink) {
    const parts = [
        make("span", `kind ${isRun ? "run" : kind}`, kind),
        make("span", "name", name || type),
    ];
    if (kind === "hook") parts.push(make("span", "dim", `of ${type}`));
    if (entity && kind !== "observer") {
        const link = withLink ? button("link", entityName, () => select(entity)) : entityName;
        parts.push(make("span", "dim", name || type ? "on " : "", link));
    }
    if (before || after) {
        parts.push(make("span", "values", [before, after].filter(Boolean).join(" → ")));
    }
    return parts;
}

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
        const { name, source, entity } = above.entry;
        laps += Number(name === entry.name && source === entry.source && entity === entry.entity);
    }
    return laps;
}

/**
 * @param {Branch} branch
 * @param {number} depth
 * @param {boolean} foldsLoops
 * @returns {HTMLElement[]}
 */
function linesOf(branch, depth, foldsLoops) {
    const { entry, parent } = branch;
    const laps = lapsOf(branch);
    const line = indent(make("div", "line"), Math.min(depth, DEEPEST_INDENT));
    if (foldsLoops && laps >= LAPS_SHOWN) {
        line.append(make("span", "lap", "↻"), make("span", "dim", "and so on, round the loop"));
        return [line];
    }
    line.append(...describe(entry, true));
    line.classList.toggle("dropped", entry.isDropped);
    if (entry.isDropped && entry.kind === "trial") line.append(make("span", "badge", "dropped"));
    if (laps) line.append(make("span", "lap", `↻ lap ${laps + 1}`));
    if (parent && parent.entry.tree !== entry.tree) line.append(make("span", "badge", "later"));
    if (entry.isRun) {
        line.append(make("span", "dim end", `${entry.source} · ${duration(entry.duration)}`));
    }
    line.title = line.textContent ?? "";
    return [line, ...branch.children.flatMap((child) => linesOf(child, depth + 1, foldsLoops))];
}

/**
 * @param {Tree} tree
 * @param {string} ifEmpty
 */
function draw(tree, ifEmpty) {
    shown = tree;
    const troubles = troublesOf(tree);
    const entries = tree.entries.filter((entry) => !troubles.includes(entry));
    const unsent = tree.size - tree.entries.length;
    const note = !tree.size ? ifEmpty
        : unsent ? `${counted(unsent, "later entry is", "later entries are")} left out.` : "";
    byId("tree").replaceChildren(
        ...troubles.map((trouble) => make("p", "alarm", trouble.after)),
        ...grow(entries).flatMap((root) => linesOf(root, 0, troubles.length > 0)),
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

/** @param {Tree} tree */
function summarise(tree) {
    const [first] = tree.entries;
    const troubles = troublesOf(tree);
    const summary = button("line", "", () => pin(`Tree ${first.tree}`, tree));
    summary.append(make("span", "number dim", String(first.tree)));
    if (troubles.length) {
        const isLoop = troubles.some(({ after }) => after.startsWith("loop"));
        summary.append(make("span", "lap", isLoop ? "↻ loop" : "limit"));
    }
    const notice = first.isRun && tree.entries.find((entry) => !entry.isRun);
    summary.append(...describe(first, false));
    if (notice) summary.append(make("span", "dim", "›"), ...describe(notice, false));
    summary.append(make("span", "dim end", counted(tree.size, "entry", "entries")));
    return summary;
}

/** @param {Tree[]} trees oldest first */
export function addTrees(trees) {
    feed = [...trees].reverse().concat(feed);
    let plain = 0;
    let troubled = 0;
    feed = feed.filter((tree) =>
        troublesOf(tree).length ? troubled++ < MOST_TROUBLED_TREES : plain++ < MOST_TREES);
}

/* What is under the pointer holds still, so that it can be read and clicked. */
export function showReactions() {
    if (!isPinned && feed[0] && feed[0] !== shown && !byId("tree").matches(":hover")) {
        draw(feed[0], "");
    }
    if (byId("feed").matches(":hover") && byId("feed").firstChild) return;
    const loops = feed.filter((tree) => troublesOf(tree).length).slice(0, 3);
    const order = [...loops, ...feed.filter((tree) => !loops.includes(tree))];
    reconcile(byId("feed"), order, (tree) => tree.entries[0].id, summarise);
}

/** @param {(id: number) => void} onSelect */
export function startReactions(onSelect) {
    select = onSelect;
    byId("only").addEventListener("change", () => {
        feed = feed.filter((tree) => troublesOf(tree).length);
    });
    byId("follow").onclick = () => {
        isPinned = false;
        shown = undefined;
        byId("caption").textContent = "The latest tree";
        byId("follow").hidden = true;
    };
}
