// What players write only ever goes into the page as text.

/** @param {string} id */
export const $ = id => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** Leaves equal text alone, or a screen reader would say it again.
 * @param {Element | null} element @param {string} text */
export function setText(element, text) {
    if (element && element.textContent !== text) element.textContent = text;
}

/** @param {string} reason as the server gives it */
export const sentence = reason => `${reason.charAt(0).toUpperCase()}${reason.slice(1)}.`;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let noticeTimer;

/** @param {string} text */
export function showNotice(text) {
    clearTimeout(noticeTimer);
    setText($("notice"), text);
    noticeTimer = setTimeout(() => setText($("notice"), ""), 4000);
}

/** Keeps a row for each item, so that a button is not replaced while it is being pressed.
 * @template Item
 * @param {HTMLElement} list @param {string} template @param {Map<string, Item>} items
 * @param {(row: HTMLElement, item: Item) => void} fill */
export function showRows(list, template, items, fill) {
    const rows = new Map([...list.querySelectorAll("li")].map(row => [row.dataset.key ?? "", row]));
    for (const [key, row] of rows) if (!items.has(key)) row.remove();
    for (const [key, item] of items) {
        const blank = /** @type {HTMLTemplateElement} */ (document.getElementById(template)).content.children[0];
        const row = rows.get(key) ?? list.appendChild(/** @type {HTMLElement} */ (blank.cloneNode(true)));
        row.dataset.key = key;
        fill(row, item);
    }
}
