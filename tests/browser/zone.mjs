// Usage: node zone.mjs QUIVER. The zone, played in Chromium and from Node, through a kill.
import assert from "node:assert/strict";
import {appendFileSync, cpSync, readFileSync, writeFileSync} from "node:fs";
import {join} from "node:path";

import {connect} from "../../src/net/client/quiver.mjs";
import {freshFolder, WebSocket} from "./arena_support.mjs";
import {startChromium} from "./chromium.mjs";
import {atFinish, finish, startServer, test, until} from "./support.mjs";

const folder = freshFolder();
cpSync(new URL("../../examples/zone", import.meta.url), folder, {recursive: true});

// Only the monsters that the tests place, or a slow machine would give the others time to kill.
const rules = join(folder, "adventure.lua");
writeFileSync(rules, readFileSync(rules, "utf8").replace(/(local POPULATION.* = )\d+/, (_, start) => `${start}0`));
const unedited = readFileSync(join(folder, "main.lua"));
const start = port => startServer(
    process.argv[2], "run", join(folder, "main.lua"), "--watch", "--data", join(folder, "zone.db"), "--port", port);

let server = await start(0);
const url = `http://127.0.0.1:${server.port}/`;
const page = await (await startChromium())(url);

const shows = (selector, text) =>
    page.until((s, t) => document.querySelector(s).checkVisibility() && document.querySelector(s).textContent.includes(t),
               selector, text);

async function logIn(name, password) {
    await page.until(() => !document.getElementById("door").hidden);
    await page.run(() => void (document.getElementById("name").value = ""));
    await page.type("#name", name);
    await page.type("#password", password);
    await page.click("#enter");
}

async function say(text) {
    await page.type("#words", text);
    await page.key("keyDown", "Enter");
}

async function visit(name) {
    const client = connect(url, {WebSocket, credentials: `${name}\nopen sesame`});
    atFinish(client.close);
    await until(() => client.status === "open");
    const find = fits => [...client.entities.values()].find(fits);
    return Object.assign(client, {find, me: () => find(({Bag}) => Bag), ann: () => find(({Hero}) => Hero?.name === "Ann")});
}

/** Each is wholly on the screen, and has nothing over its middle. */
const assertUsable = async (...selectors) => assert.deepEqual(await page.run(all => all.filter(selector => {
    const element = document.querySelector(selector);
    const {left, top, right, bottom} = element.getBoundingClientRect();
    const over = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
    return left < 0 || top < 0 || right > innerWidth || bottom > innerHeight || !element.contains(over);
}), selectors), []);

let bob;

await test("a name must be plain, and is then kept by its password", async () => {
    bob = await visit("Bob");
    await logIn("A\u202Enn", "open sesame");
    await shows("#door-note", "A name is 2 to 14 letters");
    await logIn("bOB", "open barley");
    await shows("#door-note", "That name is taken");
    await page.resize(390, 700);
    await assertUsable("#door-note", "#enter");
    await page.screenshot("zone-door");
    await page.resize(1100, 620);
    await logIn("Ann", "open sesame");
    await shows("#hero-name", "Ann");
    await shows("#others", "Bob");
});

await test("what players say stays text, and what is refused stays in the box", async () => {
    await say("café, I’m <b>here</b> 😀");
    await shows("#feed", "Ann: café, I’m <b>here</b> 😀");
    await say("/p anyone?");
    await shows("#notice", "You are in no party.");
    await page.until(() => document.getElementById("words").value === "/p anyone?");
    await page.run(() => Object.assign(document.getElementById("words"), {value: ""}).blur());
});

await test("a trade is whole or refused", async () => {
    await page.click("#others .deal");
    await page.type("[name=give-gold]", "4");
    await page.type("[name=take-gems]", "1");
    await page.screenshot("zone-trade");
    await page.click("#propose");
    await until(() => bob.me().Offer);
    await assert.rejects(bob.request("AnswerOffer", {yes: true}), {message: "Bob does not have enough gems"});
    await bob.request("AnswerOffer", {yes: false});
    assert.equal(bob.ann().Bag, undefined);
    await bob.request("Propose", {to: bob.ann().id, give: {potions: 1}, take: {gold: 3}});
    await shows("#question", "Bob offers 1 potion for 3 gold.");
    await page.click("#yes");
    await shows("#bag", "7 gold, 3 potions, 0 gems");
});

await test("a party sees its members beyond the view, and others do not", async () => {
    const cat = await visit("Cat");
    await page.click("#others .invite");
    await until(() => bob.me().Invitation);
    await bob.request("AnswerInvitation", {yes: true});
    await shows("#members", "Bob");
    appendFileSync(join(folder, "main.lua"), "heroes.find('Bob')[t.Position] = { x = 70, y = 36 }\n");
    await shows("#members", "at 70, 36");
    assert.deepEqual([bob.ann(), bob.find(({Beacon}) => Beacon?.name === "Ann")?.Beacon.hp], [undefined, 20]);
    await until(() => !cat.find(({Hero}) => Hero?.name === "Bob"));
    assert.equal(cat.find(({Beacon, Roster}) => Roster || (Beacon && Beacon.name !== "Cat")), undefined);
    await bob.request("Say", {text: "wolves here", to_party: true});
    await shows("#feed", "Bob: wolves here");
    appendFileSync(join(folder, "main.lua"), "heroes.find('Bob')[t.Position] = { x = 48, y = 33 }\n");
    await until(bob.ann);
});

await test("a hero walks by keys, and fights and loots by tapping", async () => {
    const {x, y} = bob.ann().Position;
    await page.run(() => document.activeElement.blur());
    await page.press("KeyD");
    await shows("#place", `${x + 1}, ${y}`);
    appendFileSync(join(folder, "main.lua"), "qv.spawn(t.Loot { gems = 2 }, t.Position { x = 48, y = 36 })\n" +
        "heroes.find('Ann')[t.Position] = { x = 47, y = 36 }\n" +
        "qv.spawn(t.Monster, t.Health { hp = 2, max = 6 }, t.Position { x = 45, y = 36 })\n");
    const tap = fits => page.until(async code => {
        const [{game}, {squareAt}] = await Promise.all([import("./session.mjs"), import("./scene.mjs")]);
        const {Position: to} = [...game.entities.values()].find(eval(code));
        const land = document.getElementById("land");
        for (let offsetX = 0; offsetX < land.clientWidth; offsetX += 10) {
            for (let offsetY = 0; offsetY < land.clientHeight; offsetY += 10) {
                const at = squareAt(offsetX, offsetY);
                if (at.x === to.x && at.y === to.y) return land.onclick({offsetX, offsetY}), true;
            }
        }
    }, String(fits));
    await tap(({Monster, Health}) => Monster && Health.hp === 2);
    await until(() => bob.me().Experience.points === 3);
    await tap(({Loot}) => Loot?.gems === 2);
    await shows("#bag", "2 gems");
    await page.screenshot("zone");
});

await test("all that matters fits a small screen, either way up", async () => {
    await bob.request("Propose", {to: bob.ann().id, give: {gold: 1}});
    for (const [width, height] of [[667, 375], [390, 700]]) {
        await page.resize(width, height);
        await assertUsable("#yes", "#no", "#drink", "#leave", "#words", "#leave-party", "#status");
        await page.until(feed => {
            const {scrollTop, clientHeight, scrollHeight} = document.querySelector(feed);
            return scrollTop + clientHeight > scrollHeight - 2;
        }, "#feed");
        await page.screenshot(`zone-${width}`);
    }
    await page.click("#no");
    await page.until(() => document.getElementById("question").hidden);
    await page.resize(1100, 620);
});

await test("all that was acknowledged is there after a kill, and the page comes back by itself", async () => {
    await bob.request("Propose", {to: bob.ann().id, give: {gold: 9}});
    await page.click("#yes");
    await shows("#feed", "Bob gives you 9 gold.");
    await bob.request("Say", {text: "safe"});
    const [bag, ann] = [bob.me().Bag, await page.texts("#bag, #place")];
    assert.deepEqual(server.errors.filter(line => !line.includes("reloaded")), []);
    await server.stop("SIGKILL");
    await shows("#trouble", "The connection was lost");
    await say("still there?");
    await shows("#notice", "no connection");
    await page.screenshot("zone-lost");
    writeFileSync(join(folder, "main.lua"), unedited);
    server = await start(server.port);
    await shows("#status", "connected");
    await until(() => bob.status === "open");
    assert.deepEqual([bob.me().Bag, await page.texts("#bag, #place")], [bag, ann]);
    await page.key("keyDown", "Enter");
    await shows("#feed", "Ann: still there?");
    await page.load();
    await shows("#members", "Bob");
});

await test("a hero who logs out is put away, and comes back to the same bag and party", async () => {
    const before = await page.texts("#bag, #place");
    await page.click("#leave");
    await until(() => !bob.ann());
    await logIn("ann", "open sesame");
    await shows("#members", "Bob");
    assert.deepEqual(await page.texts("#bag, #place"), before);

    await visit("Ann");
    await shows("#door-note", "You have logged in somewhere else.");
    assert.deepEqual([page.errors, server.errors], [[], []]);
});
await finish();
