// Usage: node inspector_debugging.mjs QUIVER. Stops, steps and explains scripts, live and recorded.
import assert from "node:assert/strict";
import {spawnSync} from "node:child_process";
import {once} from "node:events";
import {copyFileSync, mkdtempSync, rmSync, writeFileSync} from "node:fs";
import {createRequire} from "node:module";
import {tmpdir} from "node:os";
import {join} from "node:path";

import {startChromium} from "./chromium.mjs";
import {addressOf, drive, runInspected, scriptAt} from "./inspector_support.mjs";
import {atFinish, finish, test, until} from "./support.mjs";

const [quiver] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "quiver-inspector-"));
atFinish(() => rmSync(folder, {recursive: true}));
const game = scriptAt("inspected_game.lua");
const journal = join(folder, "game.journal");

const open = await startChromium();
let running = await runInspected(quiver, game, "--record", journal);
const page = drive(await open(addressOf(running), 1360, 730));
await page.send("Emulation.setEmulatedMedia", {features: [{name: "prefers-color-scheme", value: "dark"}]});

async function visit(script, ...options) {
    running = await runInspected(quiver, script, ...options);
    await page.load(addressOf(running));
}

async function pause() {
    await page.shows("#status", "Live");
    await page.click("#pause");
    await page.shows("#status", "Paused");
}

const ticks = async () => Number(await page.valueOf("Ticks"));

async function hurt(hp) {
    await page.choose("hero");
    await page.edit("Health", "hp", String(hp));
    await page.shows("#tree .line", `→ {hp: ${hp}}`);
}

await test("a pause stops the world and its time, and a step is one tick or one tree", async () => {
    await page.choose("hero");
    await until(async () => await ticks() > 0);
    await pause();
    const [before, [time]] = [await ticks(), await page.texts("#clock")];
    assert.match(await page.why(".card", "Ticks"), new RegExp(`game.lua:41[^]*→ ${before}$`));
    assert.deepEqual([await ticks(), await page.texts("#clock")], [before, [time]]);
    await page.click("#step-tick");
    await page.holds("Ticks", "value", String(before + 1));
    await page.shows("#tree .line", `→ ${before + 1}`);
    await page.click("#step-tree");
    await page.holds("Ticks", "value", String(before + 2));
    await page.shows("#status", "Paused");
});

await test("an edit in the middle of a journal's step waits for its end", async () => {
    await page.edit("Health", "hp", "29");
    await page.shows("#tree", "middle of a step");
    await page.click("#pause");
    await page.holds("Health", "hp", "29");
    assert.match(await page.why(".card", "Health"), /^inspectoran edit on the page/);
});

await test("a condition stops the world at the write that meets it", async () => {
    await pause();
    const goal = await ticks() + 3;
    await page.tab("breakpoints");
    await page.type("#break-value", "Ticks");
    await page.run(() => {
        document.querySelector("#break-test").value = ">=";
        document.querySelector("#break-test").dispatchEvent(new Event("change"));
    });
    await page.type("#break-operand", String(goal));
    await page.click("#break-form button");
    await page.shows("#break-list", `Ticks of hero >= ${goal}`);
    await page.screenshot("debugger-breakpoints");
    await page.click("#pause");
    await page.shows("#status", "Stopped: Ticks of hero");
    assert.equal(await ticks(), goal);
    await page.shows("#tree .line", `→ ${goal}`);
    await page.click("#pause");
    await until(async () => await ticks() > goal + 1);
});

await test("a script's machine is shown, changed and explained at its own lines", async () => {
    await hurt(1);
    await page.choose("gate");
    assert.deepEqual(await page.lit("#machines"), ["open"]);
    await page.shows("#machines li", "open → shut after 600 s");
    assert.match(await page.why(".card", "Fuse"), /game.lua:32[^]*shut → open[^]*Door.open enter.*game.lua:11/);
    await page.screenshot("debugger-machine");
    await page.clickIn("#machines .state", "broken", "button");
    await until(async () => `${await page.lit("#machines")}` === "broken");
    assert.match(await page.why(".card", "Door"), /an edit on the page[^]*open → broken/);
    await page.tab("states");
    await page.shows("#states h3", "in all");
    await page.screenshot("debugger-states");
});

await test("an error marks its rule, is counted, and can stop the world", async () => {
    await page.tab("breakpoints");
    await page.click("#break-error");
    await page.shows("#break-list", "an error");
    await page.choose("hero");
    await page.edit("Health", "hp", "2");
    await page.shows("#status", "Stopped: an error");
    await page.shows("#tree .lap", "failed");
    await page.screenshot("debugger-error");
    await page.tab("problems");
    await page.shows(".tally", "a cursed number");
    await page.screenshot("debugger-problems");
    await page.click("#pause");
});

await test("a veto names its rule, and its trial is marked as dropped", async () => {
    await page.tab("reactions");
    await hurt(3);
    await page.shows("#tree .badge", "dropped");
    await page.screenshot("debugger-trial");
    await page.tab("trials");
    await page.clickIn("#trials .tally", "veto");
    await page.shows("#caption", "What led to it");
    assert.match((await page.texts("#tree .line")).join("\n"), /game.lua:28.*\nvetoa ward/);
});

await test("signals are drawn as a graph, and a computed is explained", async () => {
    await hurt(5);
    await page.tab("signals");
    await page.shows(".node.computed", "105");
    assert.equal(await page.run(() => document.querySelectorAll("#graph path[d]").length), 3);
    await page.screenshot("debugger-signals");
    assert.match(await page.why(".node", "worth"), /game.lua:32[^]*gold3 → 50[^]*computedworth105.*game.lua:25/);
});

await test("an observer that has never run is listed, and the timings can be sorted", async () => {
    await page.tab("timings");
    await page.shows("#costs tr", "on remove Note");
    await page.clickIn("th", "Runs", "button");
    await page.clickIn("th", "Runs", "button");
    assert.equal((await page.texts("#costs td"))[2], "never");
    await page.tab("reactions");
});

await test("typing keeps line breaks, outlasts Tab and a refusal, and takes entities by # or name", async () => {
    assert.equal(await page.valueOf("Note", "text"), "one\ntwo");
    await page.clickIn(".card", "Note", "textarea");
    await page.run(() => document.activeElement.setSelectionRange(7, 7));
    await page.send("Input.insertText", {text: "!"});
    await page.send("Input.dispatchKeyEvent", {type: "rawKeyDown", key: "Tab", windowsVirtualKeyCode: 9});
    await page.shows("#tree .line", '"one\\x0Atwo!"');
    await page.edit("Note", "about", "#3");
    await page.shows(".reference a", "→ gate");
    await page.edit("Note", "about", "lamp");
    await page.shows(".reference a", "→ lamp");
    await page.edit("Note", "about", "9999");
    await page.shows(".fault", "there is no entity #9999");
    assert.match(await page.why(".card", "Ticks"), /Ticks/);
});

await test("a death stops the world, and the dead can be found and explained", async () => {
    await page.choose("gate");
    await page.click("#title .break");
    await page.shows("#breakpoint-count", "3");
    await page.choose("hero");
    await page.edit("Health", "hp", "4");
    await page.shows("#status", "Stopped: gate dies");
    await page.shows("#title", "is gone");
    for (const [sought, found] of [["nobody", "Nothing has"], ["world", "world"], ["#3", "gate"], ["lamp", "dead"]]) {
        await page.retype("#find", sought);
        await page.shows("nav", found);
    }
    await page.choose("lamp");
    assert.match(await page.why("#title", "lamp"), /game.lua:32[^]*dyinggate\ndyinglampwith its parent/);
    for (const width of [820, 390]) {
        await page.resize(width, 730);
        await page.screenshot(`debugger-${width}`);
        assert.ok(await page.run(() => document.documentElement.scrollWidth <= innerWidth));
    }
    await page.resize(1360, 730);
});

await test("a suspended program is not live; one that ends while paused leaves its last view", async () => {
    running.kill("SIGSTOP");
    await page.shows("#status", "Not answering");
    running.kill("SIGCONT");
    await page.retype("#find", "hero");
    await page.choose("hero");
    assert.equal(await running.stop(), 1); // for the cursed number
    await page.shows("#status", "Disconnected");
    await page.tab("states");
    await page.shows("#states", "Door");
    await page.tab("timings");
    await page.shows("#costs", "system");
    assert.ok(await page.run(() => [...document.querySelectorAll("#details :is(input, textarea)")]
        .every(box => box.matches(":disabled"))));
});

await test("the journal of all that replays as it was recorded", () => {
    assert.match(spawnSync(quiver, ["run", game, "--replay", journal]).stderr.toString(), /as they were recorded/);
});

await test("a recording opens at its end, and goes to any step, earlier or later", async () => {
    await visit(game, "--replay", journal);
    await page.shows("#status", "At the end");
    await page.choose("hero");
    await page.holds("Health", "hp", "4");
    for (const step of [2, 1, 3]) {
        await page.retype("#step", String(step));
        await page.run(() => document.activeElement.blur());
        await page.shows("#status", `after step ${step}`);
        await page.holds("Health", "hp", "30");
    }
    const atThree = await ticks();
    await page.click("#step-back");
    await page.shows("#status", "after step 2");
    assert.ok(await ticks() < atThree);
    await page.tab("breakpoints");
    await page.click("#break-error");
    await page.shows("#break-list", "an error");
    await page.click("#pause");
    await page.shows("#status", "Stopped: an error");
    await page.holds("Health", "hp", "2");
    await page.screenshot("debugger-recording");
    await page.click("#to-start");
    await page.shows("#status", "At the start");
    await page.holds("Ticks", "value", "0");
    assert.equal(await running.stop(), 0);
});

await test("among 20,000 busy entities, old causes and every loop are kept", async () => {
    await visit(scriptAt("inspected_crowd.lua"));
    await page.choose("king");
    await until(async () => await ticks() >= 8);
    await pause();
    const tick = await ticks();
    assert.match(await page.why(".card", "Crown"), /crowd.lua:8[^]*addCrown/);
    await page.click("#only");
    await until(async () => (await page.texts("#feed .line")).every(line => line.includes("king")));
    await page.shows("#feed .line", `→ ${tick}`);
    await page.tab("problems");
    await page.shows(".tally", "×5");
    await page.click(".tally");
    await page.shows("#tree .lap", "lap 2");
    await page.retype("#find", "#20002");
    await page.choose("#20002");
    await page.holds("Spot", "x", String(tick));
    assert.match(await page.why(".card", "Spot"), new RegExp(`crowd.lua:13[^]*→ {x: ${tick}}`));
    await page.screenshot("debugger-crowd");
    await running.stop();
});

await test("a runaway has failed, a wait is no loop, and a computed state takes no edit", async () => {
    await visit(scriptAt("inspected_labels.lua"), "--instructions", "100000");
    await page.choose("world");
    await page.shows(".card", "It follows other values");
    assert.ok(await page.run(place => window.elementAt(place).matches(":disabled"),
                             {outer: ".card", text: "Light", inner: "input"}));
    await page.edit("Cue", "value", "1");
    await page.shows("#tree .lap", "failed");
    await page.edit("Cue", "value", "2");
    await until(async () => `${await page.lit("#components")}` === "night");
    assert.match(await page.why(".card", "Hour"), /labels.lua:19[^]*labels.lua:19[^]*night/);
    assert.deepEqual(await page.texts("#tree .lap"), []);
    await page.tab("timings");
    for (const name of ["Legs", "Arms"]) await page.shows("#costs tr", `${name}.b enter`);
    await running.stop();
});

await test("a failed reload is a problem, and a server's client outlasts a pause", async () => {
    const script = join(folder, "served.lua");
    copyFileSync(scriptAt("inspected_server.lua"), script);
    await visit(script, "--watch");
    const port = await until(() => running.output.join("\n").match(/Serving at .*:(\d+)/)?.[1]);
    const WebSocket = createRequire(import.meta.url)("ws");
    const client = new WebSocket(`ws://127.0.0.1:${port}/`, "quiver.v2");
    let beats = 0;
    client.on("message", text => (beats += text.includes('"type":"heartbeat"')));
    await once(client, "open");
    client.send('{"type":"hello"}');
    await once(client, "message");
    await pause();
    beats = 0;
    await until(() => beats >= 6);
    await page.click("#pause");
    writeFileSync(script, "this is no Lua");
    await page.tab("problems");
    await page.shows(".tally", "the earlier version is still running");
    assert.equal(client.readyState, WebSocket.OPEN);
    client.terminate();
    assert.deepEqual(page.errors, []);
});

await finish();
