// Drives a headless Chromium through its DevTools pipe. CHROMIUM names another program, and
// SCREENSHOTS a folder in which to keep pictures.
import {spawn} from "node:child_process";
import {once} from "node:events";
import {mkdtempSync, rmSync, writeFileSync} from "node:fs";
import {tmpdir} from "node:os";
import {join} from "node:path";

import {atFinish, until} from "./support.mjs";

const FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    "--disable-background-timer-throttling", "--remote-debugging-pipe",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];

// With no GPU, drawing is most of a test's time.
const SCALE = process.env.SCREENSHOTS ? 1 : 0.5;

/** Runs in each document. A *place* is a selector, or else the element at `inner` of the first
 * `outer` that starts with `text`. */
function installHelpers() {
    window.elementAt = place => {
        if (typeof place === "string") return document.querySelector(place);
        const found = [...document.querySelectorAll(place.outer)].find(e => e.textContent.startsWith(place.text));
        const wanted = place.inner ? found.querySelector(place.inner) : found;
        wanted.scrollIntoView({block: "nearest"});
        return wanted;
    };

    // A live page may move an element after it has been aimed at. It never hears such a click.
    for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
        addEventListener(type, event => {
            if (type === "pointerdown") window.hasMissed = !window.aimedAt?.contains(event.target);
            if (!window.hasMissed) return;
            event.stopImmediatePropagation();
            event.preventDefault();
        }, true);
    }
}

class Page {
    /** Uncaught exceptions. */
    errors = [];

    constructor(send) {
        this.send = send;
    }

    /** Calls a function in the page, with arguments and a result that JSON can carry. */
    async run(code, ...values) {
        const {result, exceptionDetails} = await this.send("Runtime.evaluate", {
            expression: `(${code})(...${JSON.stringify(values)})`,
            awaitPromise: true,
            returnByValue: true,
        });
        if (exceptionDetails) throw new Error(result.description);
        return result.value;
    }

    /** The page may be between documents meanwhile. */
    until(code, ...values) {
        return until(() => this.run(code, ...values).catch(() => false), `${code} of ${JSON.stringify(values)}`);
    }

    texts(selector) {
        return this.run(s => [...document.querySelectorAll(s)].map(e => e.textContent), selector);
    }

    click(place) {
        return until(async () => {
            const at = await this.until(p => {
                const element = window.aimedAt = window.elementAt(p);
                const {x, y, width, height} = element.getBoundingClientRect();
                return width > 0 && !element.disabled && {x: x + width / 2, y: y + height / 2};
            }, place);
            await Promise.all(["mousePressed", "mouseReleased"].map(
                type => this.send("Input.dispatchMouseEvent", {type, ...at, button: "left", clickCount: 1})));
            return this.run(() => !window.hasMissed).catch(() => true); // the click may lead to another page
        }, `a click on ${JSON.stringify(place)}`);
    }

    async type(selector, text) {
        await this.click(selector);
        await this.send("Input.insertText", {text});
    }

    /** Down and up are one task, so that a busy machine does not make it a long press. */
    press(code) {
        return this.run(code => ["keydown", "keyup"].forEach(
            type => document.activeElement.dispatchEvent(new KeyboardEvent(type, {code, bubbles: true}))), code);
    }

    /** `type` is keyDown or keyUp. */
    key(type, code) {
        const text = code === "Enter" ? "\r" : undefined;
        return this.send("Input.dispatchKeyEvent", {type, code, key: code, text});
    }

    resize(width, height) {
        return this.send("Emulation.setDeviceMetricsOverride",
                         {width, height, deviceScaleFactor: SCALE, mobile: Math.min(width, height) < 500});
    }

    /** Reloads, or follows a link, and waits for the new document. */
    async load(url = undefined) {
        await this.run(() => void (window.isOld = true));
        await (url ? this.send("Page.navigate", {url}) : this.send("Page.reload"));
        await this.until(() => !window.isOld && document.readyState === "complete");
    }

    async screenshot(name) {
        if (!process.env.SCREENSHOTS) return;
        const {data} = await this.send("Page.captureScreenshot");
        writeFileSync(join(process.env.SCREENSHOTS, `${name}.png`), Buffer.from(data, "base64"));
    }
}

export async function startChromium() {
    const profile = mkdtempSync(join(tmpdir(), "quiver-chromium-"));
    const child = spawn(process.env.CHROMIUM ?? "chromium", [...FLAGS, `--user-data-dir=${profile}`],
                        {stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"]});
    const exited = once(child, "exit");
    const waiting = new Map();
    const pages = new Map();
    let lastId = 0;
    let unread = "";

    const send = (method, params = {}, sessionId = undefined) => new Promise((resolve, reject) => {
        waiting.set(++lastId, ({result, error}) => error ? reject(new Error(error.message)) : resolve(result));
        child.stdio[3].write(`${JSON.stringify({id: lastId, method, params, sessionId})}\0`);
    });
    child.stdio[4].setEncoding("utf8").on("data", text => {
        const parts = (unread + text).split("\0");
        unread = parts.pop();
        for (const message of parts.map(part => JSON.parse(part))) {
            waiting.get(message.id)?.(message);
            if (message.method !== "Runtime.exceptionThrown") continue;
            pages.get(message.sessionId).errors.push(message.params.exceptionDetails.exception);
        }
    });
    atFinish(async () => {
        send("Browser.close");
        await exited;
        rmSync(profile, {recursive: true, force: true, maxRetries: 20});
    });

    /** Each page has a window of its own, so that all are drawn. */
    return async function open(url, width = 1100, height = 620) {
        const {targetId} = await send("Target.createTarget", {url: "about:blank", newWindow: true});
        const {sessionId} = await send("Target.attachToTarget", {targetId, flatten: true});
        const page = new Page((method, params) => send(method, params, sessionId));
        pages.set(sessionId, page);
        await page.send("Runtime.enable");
        await page.send("Page.enable");
        await page.send("Page.addScriptToEvaluateOnNewDocument", {source: `(${installHelpers})()`});
        await page.send("Emulation.setFocusEmulationEnabled", {enabled: true});
        await page.resize(width, height);
        await page.send("Page.navigate", {url});
        return page;
    };
}
