// Usage: node inspector.mjs EXAMPLE [QUIVER]. Looks into examples/inspector.c, and into a script.
import assert from "node:assert/strict";

import {startChromium} from "./chromium.mjs";
import {addressOf, drive, runInspected, scriptAt} from "./inspector_support.mjs";
import {finish, startServer, test, until} from "./support.mjs";

const MARKUP = "<img src=x onerror=f()><b>hi";

const [example, quiver] = process.argv.slice(2);
const server = await startServer(example);
const open = await startChromium();
let page = drive(await open(addressOf(server), 1360, 730));
await page.send("Emulation.setEmulatedMedia", {features: [{name: "prefers-color-scheme", value: "dark"}]});

await test("the entity tree opens, and values and trees arrive by themselves", async () => {
    for (const [name, child] of [["hall", "hero"], ["hero", "amulet"], ["crypt", "orc"]]) {
        await page.clickIn(".row", name, ".twist");
        await page.shows(".row", child);
    }
    await page.choose("orc");
    assert.deepEqual(await page.texts(".row .name"),
                     ["world", "hall", "hero", "amulet", "squire", "crypt", "orc", "spikes"]);
    const hp = () => page.run(() => document.querySelector("input[aria-label=hp]").value);
    const first = await hp();
    await until(async () => await hp() !== first);
    await page.shows("#feed .line", "spring_trap");
});

await test("links are shown at both ends, and lead to each other", async () => {
    await page.shows("#links .card", "← spikes");
    await page.click("#links a");
    await page.shows("#links .card", '→ orc{"strength":13}');
    await page.click("#links a");
    await page.shows("#title", "orc");
});

await test("why gives the chain of causes", async () => {
    await page.clickIn(".card", "Health", ".why");
    await page.shows("#caption", "Why Health of orc");
    assert.match((await page.tree()).join("\n"),
                 /timer spring_trap\n +event Damage {amount: 13}\n +observer take_damage\n +change Health/);
});

await test("an edit is followed by its tree", async () => {
    await page.choose("hero");
    await page.edit("Health", "hp", "500");
    await page.shows("#caption", "What followed your edit of Health on hero");
    assert.deepEqual(await page.tree(), [
        "inspector an edit on the page",
        " change Health {hp: 80, most: 80} → {hp: 500, most: 80}",
        "  observer clamp",
        "   change Health {hp: 500, most: 80} → {hp: 80, most: 80}",
        "    observer clamp",
        "    observer fill_bar",
        "  observer fill_bar",
    ]);
    assert.deepEqual(await page.texts("#tree .lap"), []);
    await page.holds("Health", "hp", "80");
});

await test("a value that does not fit is explained, and Escape restores it", async () => {
    await page.edit("Health", "hp", "1.5");
    await page.shows(".fault", "Health.hp");
    await page.press("Escape");
    await page.holds("Health", "hp", "80");
});

await test("the active states are lit, and follow the world", async () => {
    assert.deepEqual(await page.lit("#components"), ["HALE"]);
    assert.deepEqual(await page.texts("#machines .nest.lit > button"), ["calm"]);
    await page.edit("Health", "hp", "0");
    await until(async () => `${await page.lit("#details")}` === "DOWN,alarmed");
    await page.screenshot("inspector");

    await page.click("[aria-controls=states]");
    await page.shows("#states .state.lit", "DOWN1");
    await page.screenshot("inspector-states");
    await page.clickIn(".card", "Shape", ".chip");
    await until(async () => `${await page.lit("#components")}` === "HALE");
});

await test("observers are listed with their counts and times", async () => {
    await page.click("[aria-controls=timings]");
    await page.shows("#costs tr", "scream");
    const cells = await page.texts("#costs td");
    const [source, runs, total] = cells.slice(cells.indexOf("observer scream on enter Shape") + 1);
    assert.match(`${source} ${runs} ${total}`, /inspector\.c:\d+ 1 [\d.]+ [nµm]?s$/);
    await page.screenshot("inspector-observers");
    await page.click("[aria-controls=reactions]");
});

await test("a loop is marked, and folded", async () => {
    await page.choose("amulet");
    await page.clickIn(".card", "Curse", "input");
    await page.shows("#tree .alarm", "feed_curse(Curse, amulet) -> feed_curse(Curse, amulet)");
    assert.deepEqual(await page.texts("#tree .lap"), ["↻ lap 2", "↻"]);
    await page.shows("#feed .lap", "loop");
    await page.screenshot("inspector-loop");
});

await test("markup in a name stays text", async () => {
    await page.edit("qv_name", "text", MARKUP);
    for (const place of ["#title", ".row", "#tree .link", "#tree .values", "#feed .line"]) {
        await page.shows(place, MARKUP);
    }
    await page.type("#find", "<img");
    await until(async () => `${await page.texts(".row .name")}` === MARKUP);
    assert.deepEqual(await page.texts("img, :is(#title, .row, #tree, #feed) b"), []);
    assert.deepEqual(page.errors, []);
});

await test("with no token, or a wrong one, there is no entry", async () => {
    const watching = page;
    for (const fragment of ["", `#${"0".repeat(32)}`]) {
        page = drive(await open(`http://127.0.0.1:${server.port}/${fragment}`));
        await page.shows("#refusal", "No entry");
        assert.deepEqual(await page.texts(".row, .card, .line"), []);
    }
    page = watching;
});

await test("the program ends cleanly, and the page says so", async () => {
    assert.equal(await server.stop(), 0);
    await page.shows("#status", "Disconnected");
});

if (quiver) await test("quiver run --inspect shows a script's world", async () => {
    const running = await runInspected(quiver, scriptAt("inspected.lua"));
    page = drive(await open(addressOf(running)));
    await page.clickIn(".row", "#", ".pick");
    await page.shows(".card", "0 items");
    await page.clickIn(".card", "Bag", ".chips button");
    await page.shows(".card", "1 item");
    await page.edit("Bag", "coins[0]", "7");
    await page.shows("#tree .line", "coins: [7]");
    await page.clickIn(".card", "Bag", ".chips button:last-child");
    await page.shows(".card", "0 items");
    await page.edit("Health", "hp", "0");
    await page.shows("#tree .line", "inspected.lua:4");
    await page.shows("#title", "is gone");
    await page.click("#title .why");
    await page.shows("#caption", "is gone");
    assert.match((await page.tree()).join("\n"), /^inspector.*\n change Health.*\n {2}observer.*\n {3}dying/);
    assert.equal(await running.stop(), 0);
});

await finish();
