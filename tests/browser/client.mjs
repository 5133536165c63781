// Usage: node client.mjs PLAYGROUND. The client module in Node, against real servers.
import assert from "node:assert/strict";
import {execFileSync} from "node:child_process";
import {mkdtempSync, readFileSync, rmSync} from "node:fs";
import {createRequire} from "node:module";
import {tmpdir} from "node:os";
import {join} from "node:path";

import {connect} from "../../src/net/client/quiver.mjs";
import {atFinish, finish, startProxy, startServer, test, until} from "./support.mjs";

const WebSocket = createRequire(import.meta.url)("ws");
const playground = process.argv[2];
const server = await startServer(playground);

/** Its `log` has a word for each callback. */
function visit(url, options = {}) {
    const client = connect(url, {WebSocket, credentials: "open sesame", ...options});
    const log = [];
    const who = ({id}) => id === client.you ? "me" : "other";
    client.on("add", entity => log.push(`add ${who(entity)}`));
    client.on("change", (entity, before) => log.push(`change ${before.Spot?.x} ${entity.Spot?.x}`));
    client.on("remove", entity => log.push(`remove ${who(entity)}`));
    client.on("welcome", ({resumed}) => log.push(resumed ? "resumed" : "joined"));
    client.on("lost", () => log.push("lost"));
    client.on("refused", (name, reason) => log.push(reason));
    client.on("close", code => log.push(`close ${code}`));
    client.onEvent("Farewell", (_, target) => log.push(`farewell from ${target.Spot.x}`));
    atFinish(client.close);
    return Object.assign(client, {
        url,
        async hears(...expected) {
            await until(() => log.length >= expected.length, expected);
            assert.deepEqual(log.splice(0), expected);
        },
    });
}

const at = ({port}) => `http://127.0.0.1:${port}`;

await test("a view that comes in parts is taken whole", async () => {
    let socket;
    class Scripted {
        constructor() { socket = this; }
        close() {}
    }
    const ann = visit("ws://127.0.0.1:1", {WebSocket: Scripted});
    const say = message => socket.onmessage({data: JSON.stringify(message)});
    const spot = (id, x) => ({id, set: {Spot: {x}}});
    say({type: "welcome", you: 2, token: "t", resumed: false, heartbeat: 5000});
    say({type: "view", tick: 1, room: 0, lost: false, changes: [spot(2, 0), spot(3, 0)], more: true});
    say({type: "delta", tick: 2, changes: [{id: 3, gone: true}, spot(2, 5)], more: true});
    await ann.hears("joined");
    assert.equal(ann.entities.size, 0);
    say({type: "delta", tick: 3, changes: [spot(4, 0)]});
    await ann.hears("add me", "add other");
    assert.deepEqual([ann.status, ann.tick, ann.entities.get(2).Spot.x], ["open", 3, 5]);
});

await test("it mirrors links at both ends, and a new view changes only what differs", async () => {
    let socket;
    class Scripted {
        constructor() { socket = this; }
        close() {}
    }
    const ann = visit("ws://127.0.0.1:1", {WebSocket: Scripted});
    const log = [];
    ann.on("link", (link, before) => log.push(`${link.source}>${link.target} ${before?.value} ${link.value}`));
    ann.on("unlink", link => log.push(`${link.source}/${link.target}`));
    const say = (type, ...changes) =>
        socket.onmessage({data: JSON.stringify({type, tick: 1, heartbeat: 5000, changes})});
    const link = (id, target, value) => ({id, link: "Threat", target, value});
    say("view", link(2, 3, 5), link(4, 3, 6), link(2, 4, 7));
    say("delta", link(2, 3, 8), {id: 2, unlink: "Threat", target: 4});
    assert.deepEqual([...ann.sources("Threat", 3)], [[2, 8], [4, 6]]);
    assert.deepEqual([...ann.targets("Threat", 2)], [[3, 8]]);
    say("view", link(4, 3, 6));
    assert.deepEqual(ann.snapshot().links, [{name: "Threat", source: 4, target: 3, value: 6}]);
    say("welcome");
    assert.deepEqual(log, ["2>3 undefined 5", "4>3 undefined 6", "2>4 undefined 7", "2>3 5 8", "2/4", "2/3", "4/3"]);
    assert.equal(ann.entities.size + ann.targets("Threat", 4).size, 0);
});

await test("it mirrors entities, and calls back in order", async () => {
    const ann = visit(at(server));
    assert.equal(ann.send("Step", {x: 1}), false);
    await ann.hears("joined", "add me");
    const bob = visit(at(server), {credentials: async () => "open sesame"});
    await bob.hears("joined", "add other", "add me");
    await ann.hears("add other");
    assert.deepEqual(ann.entities.get(ann.you), {id: ann.you, Spot: {x: 0}, Hand: {card: 7}});
    assert.deepEqual(ann.entities.get(bob.you), {id: bob.you, Spot: {x: 0}});

    bob.send("Step", {x: 0.1});
    await ann.hears("change 0 0.1");
    ann.send("Step", {x: "far"});
    await ann.hears('Step.x: expected a number, found "far"');
    bob.close();
    await ann.hears("farewell from 0.1", "remove other");
    ann.send("Fold");
    await ann.hears("change 0 0");
    assert.deepEqual(ann.entities.get(ann.you), {id: ann.you, Spot: {x: 0}});
    ann.close();
    await ann.hears("close 1000");
});

/** A client whose server is the test. */
function script() {
    let socket;
    class Scripted {
        readyState = 1;
        constructor() { socket = this; }
        send() {}
        close() {}
    }
    const client = visit("ws://127.0.0.1:1", {WebSocket: Scripted});
    const say = message => socket.onmessage({data: JSON.stringify(message)});
    say({type: "welcome", you: 2, token: "t", resumed: false, heartbeat: 5000});
    return Object.assign(client, {say, drop: () => socket.onerror()});
}

await test("it patches fields, and what moves between channels does not flicker", async () => {
    const ann = script();
    ann.say({type: "view", changes: [{id: 3, set: {Spot: {x: 1, y: 2}, Hand: {card: 7}}}]});
    ann.say({type: "delta", changes: [{id: 3, patch: {Spot: {x: 5}, Unknown: {x: 1}}}]});
    const patched = ann.entities.get(3);
    assert.deepEqual(patched, {id: 3, Spot: {x: 5, y: 2}, Hand: {card: 7}});
    ann.say({type: "delta", room: 9, changes: [{id: 3, gone: true}, {id: 3, set: {Spot: {x: 5, y: 2}, Hand: {card: 7}}}]});
    assert.deepEqual([ann.entities.get(3) === patched, ann.room], [true, 9]);
    await ann.hears("joined", "add other", "change 1 5");
});

await test("it interpolates by the server's time, from rest and not across a jump", async () => {
    const ann = script();
    const realNow = performance.now;
    const arrives = (time, lag, type, x) => {
        performance.now = () => time + lag;
        ann.say({type, time, changes: [{id: 3, set: {Spot: {x, tag: `at ${x}`}}}]});
        performance.now = realNow;
    };
    arrives(0, 50, "view", 0);
    const spots = ann.interpolate("Spot", {delay: 0.1, jumps: (from, to) => to.x - from.x > 50});
    const xAt = now => Math.round(spots.get(3, now).x);
    arrives(5000, 50, "delta", 10);
    arrives(5050, 80, "delta", 30);
    assert.deepEqual([5000, 5100, 5175, 9000].map(xAt), [0, 5, 20, 30]);
    assert.equal(spots.get(3, 5175).tag, "at 10");
    arrives(6000, 50, "delta", 100);
    assert.deepEqual([6140, 6160].map(xAt), [30, 100]);
    ann.say({type: "delta", time: 6100, changes: [{id: 3, gone: true}]});
    assert.equal(spots.get(3), undefined);
});

await test("a request gives its reply after its changes, or says why there is none", async () => {
    const ann = visit(at(await startServer(playground)));
    await assert.rejects(ann.request("Step", {x: 1}), {outcome: "unsent"});
    await until(() => ann.status === "open");
    assert.deepEqual(await ann.request("Step", {x: 4}), {card: 4});
    assert.equal(ann.entities.get(ann.you).Spot.x, 4);
    assert.equal(await ann.request("Fold"), undefined);
    await assert.rejects(ann.request("Fly"), {outcome: "refused", message: "the server takes no such event"});

    const bob = script();
    await assert.rejects(bob.request("Fold", {}, {timeout: 0.01}), {outcome: "unanswered"});
    const cut = bob.request("Fold");
    bob.drop();
    await assert.rejects(cut, {outcome: "unanswered", message: "the connection ended first"});
    bob.close();
});

await test("a snapshot never changes, and is new only when something has", async () => {
    const {subscribe, snapshot, send, close} = visit(at(await startServer(playground)));
    const seen = [];
    const unsubscribe = subscribe(each => seen.push(each));
    assert.equal(seen[0].status, "connecting");
    await until(() => snapshot().status === "open");
    const first = snapshot();
    assert.equal(seen.at(-1), first);

    send("Step", {x: 5});
    await until(() => snapshot() !== first);
    const [before, after] = [first, seen.at(-1)].map(each => each.entities.get(first.you));
    assert.deepEqual([before.Spot.x, after.Spot.x], [0, 5]);
    assert.equal(before.Hand, after.Hand);
    unsubscribe();
    close();
    assert.deepEqual([seen.at(-1).status, snapshot().status], ["open", "closed"]);
});

await test("it resumes after a cut, and hears only of what differs", async () => {
    const own = await startServer(playground);
    const proxy = await startProxy(own.port);
    const ann = visit(at(proxy));
    await ann.hears("joined", "add me");
    const me = ann.entities.get(ann.you);
    proxy.isDown = true;
    proxy.cut();
    await until(() => ann.status === "reconnecting");
    await visit(at(own)).hears("joined", "add other", "add me");
    proxy.isDown = false;
    await ann.hears("resumed", "lost", "add other");
    assert.equal(ann.entities.get(ann.you), me);
});

await test("it notices a connection that has gone silent", async () => {
    const proxy = await startProxy((await startServer(playground, "200")).port);
    const ann = visit(at(proxy));
    await until(() => ann.status === "open");
    const back = new Promise(resolve => ann.on("welcome", resolve));
    proxy.freeze();
    assert.deepEqual(await back, {you: ann.you, resumed: true});
});

await test("it gives up when refused or replaced, or if told not to reconnect", async () => {
    await visit(at(server), {credentials: "open barley"}).hears("close 4401");
    const proxy = await startProxy(server.port);
    proxy.isDown = true;
    await visit(at(proxy), {reconnect: false}).hears("close 1006");

    const ann = visit(at(await startServer(playground)));
    await ann.hears("joined", "add me");
    await visit(ann.url, {token: ann.token}).hears("resumed", "lost", "add me");
    await ann.hears("close 4409");
});

await test("a callback that throws stops neither the others nor the mirror", async () => {
    const ann = visit(at(await startServer(playground)));
    const thrown = new Promise(resolve => process.once("uncaughtException", resolve));
    ann.on("add", () => assert.fail("oops"));
    const later = new Promise(resolve => ann.on("add", resolve));
    assert.equal((await thrown).message, "oops");
    assert.equal((await later).id, ann.you);
});

await test("with a certificate the server speaks TLS, and nothing else", async () => {
    const folder = mkdtempSync(join(tmpdir(), "quiver-tls-"));
    const [certificate, key] = [join(folder, "certificate.pem"), join(folder, "key.pem")];
    atFinish(() => rmSync(folder, {recursive: true}));
    execFileSync("openssl", ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                             "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
                             "-out", certificate, "-keyout", key], {stdio: "ignore"});
    class Trusting extends WebSocket {
        constructor(url, protocol) {
            super(url, protocol, {ca: readFileSync(certificate)});
        }
    }
    const secure = await startServer(playground, "5000", certificate, key);
    const ann = visit(`https://127.0.0.1:${secure.port}`, {WebSocket: Trusting});
    await ann.hears("joined", "add me");
    await visit(at(secure), {reconnect: false}).hears("close 1006");
    const text = "é".repeat(1 << 20);
    const echo = new Promise(resolve => ann.onEvent("Echo", resolve));
    ann.send("Echo", {text});
    assert.ok((await echo).text === text);
    assert.equal(await secure.stop(), 0);
});

await test("it says why it tries again, and forgets all when the server has started afresh", async () => {
    const proxy = await startProxy((await startServer(playground)).port);
    const ann = visit(at(proxy));
    await ann.hears("joined", "add me");
    const {you} = ann;
    const retry = new Promise(resolve => ann.on("retry", code => resolve([code, ann.status])));
    proxy.target = (await startServer(playground)).port;
    proxy.cut();
    assert.deepEqual(await retry, [1006, "reconnecting"]);
    await ann.hears("remove me", "joined", "add me");
    assert.equal(ann.you, you);
});
await finish();
