// Usage: node arena.mjs ARENA. Two people play in Chromium, with its mouse and keyboard.
import assert from "node:assert/strict";

import {startChromium} from "./chromium.mjs";
import {finish, startProxy, startServer, test, until} from "./support.mjs";

const MARKUP = "<img src=x onerror=f()>";

const server = await startServer(process.argv[2], "--web");
const proxy = await startProxy(server.port);
const open = await startChromium();
const ann = await open(server.line.match(/http:\S+/)[0]);
const bob = await open(`http://127.0.0.1:${proxy.port}/`);

async function enter(page, nickname) {
    await page.type("#nickname", nickname);
    await page.click("#door button");
    await page.until(() => !document.getElementById("lobby").hidden);
}

const names = page => page.texts("#players .name");

/** What this page knows of that player, and of the fighter. */
const sight = (page, nickname) => page.run(async name => {
    const {game} = await import("/main.mjs");
    const player = [...game.entities.values()].find(thing => thing.Look?.nickname === name);
    const fighter = game.entities.get(player?.Player.fighter);
    return {id: player?.id, you: game.you, ...fighter?.Position, ...fighter?.Health};
}, nickname);

/** Whether the canvas shows that colour on the chest of a figure in that square. */
const isPainted = (x, y, colour) => {
    const canvas = document.getElementById("floor");
    const square = canvas.width / 10;
    const {data} = canvas.getContext("2d").getImageData((x + 1) * square, (y + 1.6) * square, 1, 1);
    return colour.every((value, i) => data[i] === value);
};

async function walk(page, nickname, key, xs) {
    for (const x of xs) {
        await page.press(key);
        await until(async () => (await sight(page, nickname)).x === x);
    }
}

await test("a new room has bots, and people can send them away", async () => {
    await enter(ann, "ann");
    await until(async () => (await names(ann)).length === 3);
    await ann.screenshot("lobby");
    for (const left of [2, 1]) {
        await ann.click("#remove-bot");
        await until(async () => (await names(ann)).length === left);
    }
});

await test("a name or a message with markup appears as text", async () => {
    await enter(bob, MARKUP);
    await bob.type("#words", "<i>hello</i>");
    await bob.key("keyDown", "Enter");
    await until(async () => (await ann.texts("#feed li")).includes(`${MARKUP}: <i>hello</i>`));
    assert.deepEqual(await names(ann), ["ann", MARKUP]);
    assert.deepEqual(await ann.texts("img, #feed i"), []);
});

await test("two players see each other move", async () => {
    await ann.click("#ready");
    await bob.press("KeyR");
    await until(async () => (await sight(ann, "ann")).x === 1 && (await sight(bob, MARKUP)).x === 7);
    await Promise.all([walk(ann, "ann", "ArrowRight", [2, 3, 4]), walk(bob, MARKUP, "KeyA", [6, 5])]);
    await bob.until(isPainted, 4, 1, [0x5a, 0xb8, 0xff]);
    await ann.until(isPainted, 5, 1, [0xff, 0x7d, 0x6b]);
});

await test("a player whose network fails, or who reloads, comes back as the same fighter", async () => {
    const {you} = await sight(bob, MARKUP);
    proxy.isDown = true;
    proxy.cut();
    await until(async () => (await ann.texts("#players .note")).includes("reconnecting"));
    await until(async () => (await bob.texts("#status"))[0] === "reconnecting");
    await walk(ann, "ann", "ArrowLeft", [3]);
    proxy.isDown = false;
    await until(async () => (await sight(bob, "ann")).x === 3);

    await bob.run(() => void (window.isOld = true));
    await bob.send("Page.reload");
    await bob.until(() => !window.isOld && document.querySelector("#players .you"));
    await walk(bob, MARKUP, "KeyA", [4]);
    assert.equal((await sight(bob, MARKUP)).you, you);
    await until(async () => (await sight(ann, MARKUP)).x === 4);
});

await test("they fight, and both see who wins", async () => {
    await until(async () => {
        await bob.press("KeyA");
        return (await sight(ann, "ann")).hp < 20;
    });
    await ann.press("KeyE");
    await ann.screenshot("fight");
    await ann.key("keyDown", "KeyD");
    await bob.until(() => document.getElementById("feed").textContent.includes("ann wins"));
    await ann.key("keyUp", "KeyD");
    await until(async () => (await ann.texts("#feed li")).includes(`${MARKUP} fell to ann.`));
    await bob.screenshot("result");
});

await test("neither page has thrown, and the server stops cleanly", async () => {
    assert.deepEqual([...ann.errors, ...bob.errors], []);
    assert.equal(await server.stop(), 0);
});
await finish();
