/* An entry of the trace, as a line of text. */
import { button, make } from "./dom.mjs";

/** @typedef {import("./connection.mjs").Entry} Entry */

const LONGEST_WHOLE_CHANGE = 70;

/** @param {Entry} entry */
export const isProblem = ({ kind }) => kind === "trouble" || kind === "error";

/** @param {Entry} entry */
export const isLoop = ({ kind, after }) =>
    kind === "trouble" && /^loop|still pass|in a row/.test(after);

/** @param {Entry} entry */
export const problemName = (entry) => isLoop(entry) ? "↻ loop" : entry.kind === "error" ? "error" : "limit";

/**
 * A script's callback that has no name goes by its line.
 * @param {{name: string, source: string}} callback
 */
export function nameAndSource({ name, source }) {
    if (!source && /:\d+$/.test(name)) return ["", name];
    return [name === "(unnamed)" ? "" : name, source];
}

/** @param {string} text such as `{a: 1, b: [2, 3]}` */
function fieldsOf(text) {
    const fields = [""];
    let depth = 0;
    for (const [token] of text.slice(1, -1).matchAll(/"[^"]*"|, |[^]/g)) {
        depth += Number("{[".includes(token)) - Number("}]".includes(token));
        if (token === ", " && !depth) fields.push("");
        else fields[fields.length - 1] += token;
    }
    return fields;
}

/**
 * A long change is cut down to the fields that differ.
 * @param {Entry} entry
 */
function valuesOf({ before, after }) {
    const whole = [before, after].filter(Boolean).join(" → ");
    if (whole.length <= LONGEST_WHOLE_CHANGE || before[0] !== "{" || after[0] !== "{") return whole;
    const [old, fresh] = [fieldsOf(before), fieldsOf(after)];
    if (old.length !== fresh.length || before === after) return whole;
    /** @param {string[]} fields */
    const differing = (fields) => fields.filter((_, i) => old[i] !== fresh[i]);
    const rest = differing(old).length < old.length ? ", …" : "";
    return [old, fresh].map((fields) => `{${differing(fields).join(", ")}${rest}}`).join(" → ");
}

/**
 * @param {Entry} entry
 * @param {(id: number) => void} [select] makes the entity a link
 */
export function describe(entry, select) {
    const { kind, isRun, type, entity, entityName } = entry;
    const isUndo = kind === "trial" && /^(un|re)do$/.test(entry.name);
    const name = isUndo ? "" : isRun ? nameAndSource(entry).find(Boolean) ?? "" : entry.name || type;
    const parts = [
        make("span", `kind ${isRun ? "run" : kind}`, isUndo ? entry.name : kind === "dropped" ? "veto" : kind),
        make("span", "name", name),
    ];
    if (kind === "hook") parts.push(make("span", "dim", `of ${type}`));
    if (entity && kind !== "observer") {
        const link = select ? button("link", entityName, () => select(entity)) : entityName;
        parts.push(make("span", "dim", name ? "on " : "", link));
    }
    if (entry.before || entry.after) parts.push(make("span", "values", valuesOf(entry)));
    if (kind === "trial" && !isUndo) parts.push(make("span", "badge", entry.isDropped ? "dropped" : "kept"));
    return parts;
}

/**
 * Empty if it stands in for the name.
 * @param {Entry} entry
 */
export const sourceOf = (entry) => (!entry.isRun || nameAndSource(entry)[0] ? entry.source : "");
