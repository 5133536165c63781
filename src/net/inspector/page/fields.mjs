/* A control for each field of a value. */
import { button, make, reconcile, setText } from "./dom.mjs";

/**
 * @typedef {import("./connection.mjs").Entity} Entity
 * @typedef {import("./connection.mjs").Shape} Shape
 * @typedef {(string | number)[]} Path
 * @typedef {{path: Path, shape: Shape, value: any}} Leaf
 * @typedef {(value: any, entity: Entity) => void} Update
 * @typedef {(value: unknown) => Promise<boolean>} Commit
 * @typedef {(path: Path, value: unknown) => Promise<string>} Edit gives what is wrong, if anything
 * @typedef {{readOnly: boolean, select: (id: number) => void}} Actions
 */

/** @type {WeakMap<Element, Update>} */
const updaters = new WeakMap();

/**
 * @param {Shape} shape
 * @param {any} value
 * @param {Path} path
 * @returns {Leaf[]}
 */
export function leavesOf(shape, value, path) {
    if (Array.isArray(value)) {
        const item = { ...shape, isList: false };
        const items = value.flatMap((v, i) => leavesOf(item, v, [...path, i]));
        return shape.isList ? [{ path, shape, value }, ...items] : items;
    }
    if (shape.kind !== "struct") return [{ path, shape, value }];
    return shape.fields.flatMap((f) => leavesOf(f, value?.[f.name], [...path, f.name]));
}

/** @param {Path} path */
export const spell = (path) =>
    path.map((key, i) => (typeof key === "number" ? `[${key}]` : i ? `.${key}` : key)).join("");

/**
 * What is no plain number goes as text, for the world to read exactly or to refuse.
 * @param {string} text
 * @param {string} kind
 */
function parse(text, kind) {
    if (kind === "text") return text;
    const number = text.trim() ? Number(text) : NaN;
    const isExact = kind === "float" || Math.abs(number) <= Number.MAX_SAFE_INTEGER;
    return Number.isFinite(number) && isExact ? number : text.trim();
}

/**
 * The world's value is shown until the first keystroke. Enter sends it, as does leaving the box, and
 * Escape gives up. In text, Shift and Enter make a line break.
 * @param {Shape} shape
 * @param {Commit} commit
 * @returns {[HTMLElement, Update]}
 */
function textBox(shape, commit) {
    const isText = shape.kind === "text";
    const box = isText ? make("textarea", "") : make("input", "");
    let live = "";
    let isRefused = false;
    const fit = () => box.setAttribute("rows", String(Math.min(box.value.split("\n").length, 8)));
    const revert = () => {
        box.classList.remove("typing");
        box.value = live;
        box.dispatchEvent(new Event("revert", { bubbles: true }));
        fit();
    };
    const send = async () => {
        if (!box.classList.contains("typing")) return;
        const typed = box.value;
        const text = live.includes("\r\n") ? typed.replaceAll("\n", "\r\n") : typed;
        isRefused = true; // so that it is sent only once
        if (await commit(parse(text, shape.kind)) && box.value === typed) revert();
    };
    box.spellcheck = false;
    box.oninput = () => {
        isRefused = false;
        box.classList.add("typing");
        fit();
    };
    box.onblur = () => (isRefused ? revert() : send());
    box.onkeydown = (/** @type {KeyboardEvent} */ event) => {
        if (event.key === "Escape") revert();
        if (event.key !== "Enter" || event.isComposing || (isText && event.shiftKey)) return;
        event.preventDefault();
        send();
    };
    fit();
    return [box, (value) => {
        const text = value?.hex ? `(bytes) ${value.hex}` : String(value ?? "");
        if (text === live) return;
        if (live) box.animate({ color: ["var(--accent)", "var(--text)"] }, 900);
        live = text;
        const isSelected = box.selectionStart !== box.selectionEnd && box.matches(":focus");
        if (box.classList.contains("typing")) return;
        box.value = text;
        fit();
        if (isSelected) box.select();
    }];
}

/**
 * @param {Shape} shape
 * @param {Commit} commit
 * @returns {[HTMLElement, Update]}
 */
function choices({ constants }, commit) {
    const chips = constants.map((name) => button("chip", name, () => commit(name)));
    const stranger = make("span", "chip lit");
    return [make("div", "chips", ...chips, stranger), (value) => {
        chips.forEach((chip, i) => {
            chip.classList.toggle("lit", constants[i] === value);
            chip.ariaPressed = String(constants[i] === value);
        });
        stranger.hidden = constants.includes(value);
        stranger.textContent = stranger.hidden ? "" : String(value);
    }];
}

/**
 * @param {Commit} commit
 * @returns {[HTMLElement, Update]}
 */
function checkBox(commit) {
    const box = make("input", "");
    box.type = "checkbox";
    box.onchange = () => commit(box.checked);
    return [box, (value) => (box.checked = value)];
}

/**
 * @param {Shape} shape
 * @param {Commit} commit
 * @param {Actions} actions
 * @returns {[HTMLElement, Update]}
 */
function reference(shape, commit, actions) {
    const [box, update] = textBox(shape, commit);
    let target = 0;
    const link = make("a", "");
    link.href = location.hash;
    link.onclick = (event) => {
        event.preventDefault();
        actions.select(target);
    };
    box.ariaLabel = "id";
    return [make("div", "reference", box, link), (value, entity) => {
        const name = entity.names[value];
        target = value;
        update(value ? `#${value}` : "", entity);
        link.inert = !value;
        setText(link, name !== undefined ? `→ ${name || `#${value}`}` : value ? "→ gone" : "none");
    }];
}

/**
 * A struct that is sent with no members gets its defaults.
 * @param {Shape} shape
 */
const newItem = ({ kind, constants }) =>
    constants[0] ?? (kind === "struct" ? {} : kind === "text" ? "" : kind === "bool" ? false : 0);

/**
 * @param {Shape} shape
 * @param {Commit} commit
 * @returns {[HTMLElement, Update]}
 */
function listLength(shape, commit) {
    /** @type {unknown[]} */
    let items = [];
    const count = make("span", "dim");
    const add = button("chip", "add", () => commit([...items, newItem(shape)]));
    const remove = button("chip", "remove last", () => commit(items.slice(0, -1)));
    return [make("div", "chips", count, add, remove), (value) => {
        items = value;
        count.textContent = items.length === 1 ? "1 item" : `${items.length} items`;
        remove.hidden = !items.length;
    }];
}

/**
 * @param {Leaf} leaf
 * @param {Edit} edit
 * @param {Actions} actions
 */
function createField({ path, shape }, edit, actions) {
    const fault = make("p", "fault");
    /** @type {Commit} */
    const commit = async (value) => !(fault.textContent = await edit(path, value));
    const [control, update] = shape.isList ? listLength(shape, commit)
        : shape.constants.length ? choices(shape, commit)
        : shape.kind === "bool" ? checkBox(commit)
        : shape.kind === "entity" ? reference(shape, commit, actions)
        : textBox(shape, commit);
    control.ariaLabel = spell(path) || "value";
    const controls = make("fieldset", "", control);
    controls.disabled = actions.readOnly;
    const field = make("div", "field", make("span", "dim", spell(path)), controls, fault);
    field.addEventListener("revert", () => (fault.textContent = ""));
    updaters.set(field, update);
    return field;
}

/**
 * @param {HTMLElement} parent
 * @param {Leaf[]} leaves
 * @param {Entity} entity
 * @param {Edit} edit
 * @param {Actions} actions
 */
export function showFields(parent, leaves, entity, edit, actions) {
    reconcile(parent, leaves, (leaf) => leaf.path, (leaf) => createField(leaf, edit, actions))
        .forEach((field, i) => updaters.get(field)?.(leaves[i].value, entity));
}
