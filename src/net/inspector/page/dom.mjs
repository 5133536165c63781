/* The world's text enters the page only as text nodes, so none of it is ever read as markup. */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id of any control */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * Leaves the same text alone, so that it can be selected. Gives whether it has changed.
 * @param {Element | null | undefined} element
 * @param {string} text
 */
export function setText(element, text) {
    if (!element || element.textContent === text) return false;
    element.textContent = text;
    return true;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
    const element = document.createElement(tag);
    element.className = className;
    element.append(...children);
    return element;
}

/**
 * @param {string} className
 * @param {string} text
 * @param {() => void} action
 */
export function button(className, text, action) {
    const element = make("button", className, text);
    element.onclick = action;
    return element;
}

/** @type {WeakMap<Element, string>} */
const keys = new WeakMap();

/**
 * Gives `parent` one child for each item. A child is kept for as long as its key is, so it keeps
 * the focus, and is still there when a click on it ends.
 * @template Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {(item: Item) => unknown} keyOf
 * @param {(item: Item) => HTMLElement} create
 */
export function reconcile(parent, items, keyOf, create) {
    const wanted = items.map((item) => JSON.stringify(keyOf(item)));
    const wantedSet = new Set(wanted);
    /** @type {Map<string, Element>} */
    const kept = new Map();
    for (const child of [...parent.children]) {
        const key = keys.get(child) ?? "";
        if (wantedSet.has(key) && !kept.has(key)) kept.set(key, child);
        else child.remove();
    }
    let next = parent.firstElementChild;
    return items.map((item, i) => {
        const child = /** @type {HTMLElement} */ (kept.get(wanted[i]) ?? create(item));
        kept.delete(wanted[i]);
        keys.set(child, wanted[i]);
        if (child === next) next = child.nextElementSibling;
        else parent.insertBefore(child, next);
        return child;
    });
}

/**
 * @template {HTMLElement} Element
 * @param {Element} element
 * @param {number} depth
 */
export function indent(element, depth) {
    element.style.setProperty("--depth", String(depth));
    return element;
}

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
    if (nanoseconds < 1e3) return `${Math.round(nanoseconds)} ns`;
    if (nanoseconds < 1e6) return `${(nanoseconds / 1e3).toFixed(1)} µs`;
    if (nanoseconds < 1e9) return `${(nanoseconds / 1e6).toFixed(1)} ms`;
    return `${(nanoseconds / 1e9).toFixed(2)} s`;
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
export const counted = (count, one, many) =>
    `${count.toLocaleString()} ${count === 1 ? one : many}`;
