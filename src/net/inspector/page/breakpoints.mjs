/* The breakpoints, which the world keeps, and the controls that add and remove them. */
import { ask } from "./connection.mjs";
import { button, byId, inputById, make, reconcile, setText } from "./dom.mjs";

/** @typedef {import("./connection.mjs").Breakpoint} Breakpoint */

/** @type {[string, Breakpoint][]} */
const CHECKED = [
    ["break-loop", { on: "loop", label: "a loop, or another limit" }],
    ["break-error", { on: "error", label: "an error" }],
    ["break-death", { on: "death", label: "any entity dies" }],
];

/** @type {Breakpoint[]} */
let all = [];
let subject = { id: 0, name: "" };
let changes = 0;
let refresh = () => {};

/** @type {WeakMap<Element, Breakpoint>} */
const toggled = new WeakMap();

/** @param {Breakpoint} b */
const keyOf = (b) => JSON.stringify([b.on, b.entity || 0, b.signal, b.name, b.path ?? [], b.test || "", b.operand || ""]);

/** @param {Breakpoint} breakpoint */
const isSet = (breakpoint) => all.some((other) => keyOf(other) === keyOf(breakpoint));

/**
 * @param {Breakpoint} breakpoint
 * @param {boolean} isWanted
 */
async function set(breakpoint, isWanted) {
    all = all.filter((other) => keyOf(other) !== keyOf(breakpoint)).concat(isWanted ? [breakpoint] : []);
    changes++;
    const { fault } = await ask({ type: "breakpoints", all });
    changes--;
    setText(byId("break-fault"), fault ?? "");
    refresh();
}

/** @param {Breakpoint} breakpoint */
export function breakButton(breakpoint) {
    const toggle = button("break", "break", () => set(breakpoint, !isSet(breakpoint)));
    toggle.title = `Stop the world when ${breakpoint.label}`;
    toggled.set(toggle, breakpoint);
    return toggle;
}

/**
 * @param {Breakpoint[]} breakpoints
 * @param {{id: number, name: string}} selected
 * @param {string[]} fields such as "Health.hp", to suggest
 */
export function showBreakpoints(breakpoints, selected, fields) {
    if (changes) return; // that look was asked for before them
    all = breakpoints;
    subject = selected;
    setText(byId("break-whose").firstElementChild, `of ${selected.name}`);
    setText(byId("breakpoint-count"), all.length ? String(all.length) : "");
    for (const [id, breakpoint] of CHECKED) inputById(id).checked = isSet(breakpoint);
    for (const toggle of document.querySelectorAll(".break")) {
        const breakpoint = toggled.get(toggle);
        toggle.ariaPressed = String(Boolean(breakpoint && isSet(breakpoint)));
    }
    reconcile(byId("break-fields"), fields, (field) => field, (field) => make("option", "", field));
    reconcile(byId("break-list"), all, keyOf, (breakpoint) => make(
        "p", "line", make("span", "words", breakpoint.label), button("why end", "remove", () => set(breakpoint, false))));
}

function addFromForm() {
    const [value, test] = ["break-value", "break-test"].map((id) => inputById(id).value.trim());
    const operand = test ? inputById("break-operand").value : "";
    const entity = inputById("break-whose").value === "any" ? 0 : subject.id;
    const [name, ...steps] = value.split(/[.[\]]+/).filter(Boolean);
    const path = steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step));
    const label = `${value} of ${entity ? subject.name : "any entity"} ${test ? `${test} ${operand}` : "changes"}`;
    return set({ on: "value", entity, name, path, test, operand, label }, true);
}

/** @param {() => void} onChange */
export function startBreakpoints(onChange) {
    refresh = onChange;
    for (const [id, breakpoint] of CHECKED) byId(id).onchange = () => set(breakpoint, inputById(id).checked);
    byId("break-test").onchange = () => (byId("break-operand").hidden = !inputById("break-test").value);
    byId("break-form").onsubmit = (event) => {
        event.preventDefault();
        addFromForm();
    };
}
