// Driving the inspector's page as a person would.
import {fileURLToPath} from "node:url";

import {startServer, until} from "./support.mjs";

export const addressOf = server => server.line.match(/http:\S+/)[0];
export const scriptAt = name => fileURLToPath(new URL(name, import.meta.url));

/** `quiver run` with --inspect, which prints its address to standard error. */
export const runInspected = (quiver, script, ...options) =>
    startServer("sh", "-c", 'exec "$0" run "$@" --inspect 2>&1', quiver, script, ...options);

export function drive(page) {
    const shows = (selector, text) => until(
        async () => (await page.texts(selector).catch(() => [])).some(found => found.includes(text)),
        `${selector} shows ${text}`);

    const click = (outer, text, inner) => page.click({outer, text, inner});
    const press = key => page.send("Input.dispatchKeyEvent", {type: "rawKeyDown", key});

    async function retype(place, text) {
        await page.click(place);
        await page.run(() => document.activeElement.select());
        await page.send("Input.insertText", {text});
    }

    const valueOf = async (text, field = "value") => (await page.until(
        place => [window.elementAt(place).value], {outer: ".card", text, inner: `[aria-label="${field}"]`}))[0];

    return Object.assign(page, {
        shows, press, retype, valueOf,
        clickIn: click,
        holds: (component, field, text) =>
            until(async () => await valueOf(component, field) === text, `${component}.${field} holds ${text}`),
        tab: name => page.click(`[aria-controls=${name}]`),
        lit: where => page.texts(`${where} :is(.chip.lit:not([hidden]), .state.lit:not(.nest))`),

        async choose(name) {
            await click(".row", name, ".pick");
            await shows("#title", name);
        },

        async edit(component, field, text) {
            const inner = `[aria-label="${field}"]:is(input, textarea), [aria-label="${field}"] input`;
            await retype({outer: ".card", text: component, inner}, text);
            await press("Enter");
        },

        async why(outer, text) {
            await page.run(() => document.querySelector("#caption").textContent = "");
            await click(outer, text, ".why");
            await shows("#caption", "Why");
            return (await page.texts("#tree .line")).join("\n");
        },

        /** The tree on show, as indented lines. */
        tree: () => page.run(() => [...document.querySelectorAll("#tree .line")].map(line => {
            const words = [...line.querySelectorAll(".kind, .name, .values")].map(e => e.textContent);
            return " ".repeat(line.style.getPropertyValue("--depth")) + words.filter(Boolean).join(" ");
        })),
    });
}
