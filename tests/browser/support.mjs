// Tests that print TAP, and the programs and proxies that they start.
import {spawn} from "node:child_process";
import {once} from "node:events";
import net from "node:net";
import {createInterface} from "node:readline";
import {setTimeout as sleep} from "node:timers/promises";

const PATIENCE_MS = 60000;

const cleanups = [];
let count = 0;

const running = new Set();
process.on("exit", () => running.forEach(child => child.kill("SIGKILL")));

/** Runs `cleanup` when the tests finish, latest first. */
export function atFinish(cleanup) {
    cleanups.unshift(cleanup);
}

export async function test(name, run) {
    try {
        await run();
        console.log(`ok ${++count} - ${name}`);
    } catch (error) {
        console.log(`not ok ${++count} - ${name}`);
        console.error(name, error);
    }
}

export async function finish() {
    for (const cleanup of cleanups) await cleanup();
    console.log(`1..${count}`);
}

/** Gives the first truthy result. Only a failing test waits for long. */
export async function until(condition, what = condition) {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(15)) {
        const result = await condition();
        if (result) return result;
    }
    throw new Error(`never came true: ${what}`);
}

/** Starts a server, and waits for the line that gives its port. `stop` gives its status, and
 * `output` and `errors` hold the lines that it has printed. */
export async function startServer(program, ...options) {
    const child = spawn(program, options, {stdio: ["ignore", "pipe", "pipe"]});
    const closed = once(child, "close");
    const [output, errors] = [[], []];
    const kill = (signal = "SIGTERM") => child.kill(signal);
    const stop = signal => (kill(signal), closed.then(([status]) => status));
    running.add(child);
    atFinish(() => (kill("SIGCONT"), stop()));
    createInterface(child.stderr).on("line", line => (errors.push(line), console.error(line)));
    const line = await new Promise((resolve, reject) => {
        createInterface(child.stdout).on("line", text => output.push(text) && /:\d+/.test(text) && resolve(text));
        closed.then(([status]) => reject(new Error(`${program} ended with ${status}`)), reject);
    });
    return {line, port: Number(line.match(/:(\d+)/)[1]), output, errors, kill, stop};
}

/** Stands between clients and a port on loopback, as a network that can fail. */
export async function startProxy(port) {
    const sockets = new Set();
    const proxy = {
        target: port,
        isDown: false,
        cut: () => sockets.forEach(socket => socket.destroy()),
        freeze: () => sockets.forEach(socket => socket.unpipe()),
    };
    const server = net.createServer(near => {
        if (proxy.isDown) return near.destroy();
        const far = net.connect(proxy.target, "127.0.0.1");
        for (const [from, to] of [[near, far], [far, near]]) {
            sockets.add(from);
            from.setNoDelay().on("error", () => to.destroy()).on("close", () => sockets.delete(from));
            from.pipe(to);
        }
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    atFinish(() => (proxy.cut(), server.close()));
    return Object.assign(proxy, {port: server.address().port});
}
