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

    /** Marks the element at `inner` of the first `outer` that starts with the text. */
    async function find(outer, text, inner) {
        await page.until((outer, text, inner) => {
            document.querySelector("[data-found]")?.removeAttribute("data-found");
            const found = [...document.querySelectorAll(outer)].find(e => e.textContent.startsWith(text));
            const wanted = inner ? found.querySelector(inner) : found;
            wanted.scrollIntoView({block: "nearest"});
            return wanted.toggleAttribute("data-found");
        }, outer, text, inner);
        return "[data-found]";
    }

    const click = async (outer, text, inner) => page.click(await find(outer, text, inner));
    const press = key => page.send("Input.dispatchKeyEvent", {type: "rawKeyDown", key});

    async function retype(selector, text) {
        await page.click(selector);
        await page.run(() => document.activeElement.select());
        await page.send("Input.insertText", {text});
    }

    const valueOf = async (component, field = "value") => page.run(
        s => document.querySelector(s).value, await find(".card", component, `[aria-label="${field}"]`));

    return Object.assign(page, {
        shows, find, press, retype, valueOf,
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
            await retype(await find(".card", component, `[aria-label="${field}"]:is(input, textarea), [aria-label="${field}"] input`), text);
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
