// The client of a Quiver server, for browsers and Node. quiver.d.mts is its reference.

/**
 * @typedef {import("./quiver.mjs").Entity<Record<string, any>>} Entity
 * @typedef {import("./quiver.mjs").Snapshot<Record<string, any>>} Snapshot
 * @typedef {import("./quiver.mjs").Status} Status
 * @typedef {import("./quiver.mjs").Options} Options
 * @typedef {import("./quiver.mjs").Link} Link
 * @typedef {{id: number, set?: Record<string, unknown>, patch?: Record<string, object>,
 *            unset?: string[], gone?: true,
 *            link?: string, unlink?: string, target?: number, value?: unknown}} Change
 * @typedef {{name: string, target: number, value: unknown}} GameEvent
 * @typedef {{id: number, value?: unknown, error?: string}} Reply
 * @typedef {{type: "view" | "delta", tick: number, time: number, room?: number, lost?: boolean,
 *            changes: Change[], events?: GameEvent[], replies?: Reply[], more?: true}} Update
 */

export const PROTOCOL = "quiver.v2";

const NORMAL = 1000;
const LOST = 1006;
const GAVE_UP = 4408;

/** After these, trying again would end the same way. */
const FINAL_CODES = new Set([NORMAL, 1003, 1007, 1009, 4400, 4401, 4409, 4410]);

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;
const HANDSHAKE_MS = 15000;
const BEATS_TO_MISS = 3;
const REQUEST_SECONDS = 30;
const DELAY_SECONDS = 0.1;

/** Callbacks by name. One that throws is reported, and stops neither the others nor the mirror. */
class Listeners {
    /** @type {Map<string, Set<{callback: Function}>>} */
    #byName = new Map();

    /** @param {string} name @param {Function} callback */
    add(name, callback) {
        const entries = this.#byName.get(name) ?? new Set();
        const entry = {callback};
        this.#byName.set(name, entries.add(entry));
        return () => void entries.delete(entry);
    }

    /** @param {string} name */
    has(name) {
        return Boolean(this.#byName.get(name)?.size);
    }

    /** @param {string} name @param {...unknown} values */
    call(name, ...values) {
        const entries = this.#byName.get(name);
        for (const entry of [...(entries ?? [])]) {
            try {
                if (entries?.has(entry)) entry.callback(...values);
            } catch (error) {
                queueMicrotask(() => {
                    throw error;
                });
            }
        }
    }
}

/** @param {Entity} next @param {Entity} old @returns {Entity} `old`, or as much of it as is equal */
function keepUnchanged(next, old) {
    const kept = Object.entries(next).map(([name, value]) =>
        [name, JSON.stringify(value) === JSON.stringify(old[name]) ? old[name] : value]);
    const isSame = kept.length === Object.keys(old).length &&
        kept.every(([name, value]) => value === old[name]);
    return isSame ? old : Object.fromEntries(kept);
}

/**
 * @param {Map<number, Entity>} entities
 * @param {Update} update
 * @returns {Map<number, Entity | undefined>} each entity that it touched, as that was before
 */
function apply(entities, update) {
    const isView = update.type === "view";
    /** @type {Map<number, Entity | undefined>} */
    const before = new Map(isView ? entities : []);
    if (isView) entities.clear();
    const replaced = new Set(before.keys());
    for (const {id, set, patch, unset, gone} of update.changes) {
        if (!set && !patch && !unset && !gone) continue;
        if (!before.has(id)) before.set(id, entities.get(id));
        /** @type {{id: number} & Record<string, any>} */
        const entity = gone ? {id} : {...entities.get(id), ...set, id};
        for (const [name, fields] of Object.entries(patch ?? {})) {
            if (Object.hasOwn(entity, name)) entity[name] = {...entity[name], ...fields};
        }
        for (const name of unset ?? []) delete entity[name];
        if (gone || unset) replaced.add(id);
        if (Object.keys(entity).length > 1) entities.set(id, entity);
        else entities.delete(id);
    }
    for (const id of replaced) {
        const [next, old] = [entities.get(id), before.get(id)];
        if (old && next) entities.set(id, keepUnchanged(next, old));
    }
    return before;
}

/** The links that the client sees, with an index for each end. */
class Links {
    /** @type {Map<string, Link>} */
    all = new Map();
    /** @type {Map<string, Map<number, any>>} */
    #byEnd = new Map();

    /** @param {"from" | "to"} end @param {string} name @param {number} id */
    at(end, name, id) {
        return this.#byEnd.get(`${end} ${id} ${name}`) ?? new Map();
    }

    /**
     * @param {Pick<Update, "type" | "changes">} update
     * @returns {[Link | undefined, Link | undefined][]} each that differs, as it is and as it was
     */
    apply({type, changes}) {
        /** @type {Map<string, Link | undefined>} */
        const before = new Map(type === "view" ? this.all : []);
        if (type === "view") for (const map of [this.all, this.#byEnd]) map.clear();
        for (const {id: source, link, unlink, target = 0, value} of changes) {
            const name = link ?? unlink;
            if (name === undefined) continue;
            const key = `${source} ${target} ${name}`;
            if (!before.has(key)) before.set(key, this.all.get(key));
            const old = before.get(key);
            const isSame = old && JSON.stringify(old.value) === JSON.stringify(value);
            const next = link ? (isSame ? old : {name, source, target, value}) : undefined;
            if (next) this.all.set(key, next);
            else this.all.delete(key);
            this.#index(`from ${source} ${name}`, target, next);
            this.#index(`to ${target} ${name}`, source, next);
        }
        return [...before].filter(([key, old]) => this.all.get(key) !== old)
            .map(([key, old]) => [this.all.get(key), old]);
    }

    /** @param {string} key @param {number} other @param {Link | undefined} link */
    #index(key, other, link) {
        const others = this.#byEnd.get(key) ?? new Map();
        if (link) others.set(other, link.value);
        else others.delete(other);
        if (others.size > 0) this.#byEnd.set(key, others);
        else this.#byEnd.delete(key);
    }
}

/**
 * A large view comes in parts, and the mirror takes it whole.
 * @param {Update | undefined} earlier
 * @param {Update} part
 * @returns {Update}
 */
function joinParts(earlier, part) {
    if (!earlier) return part;
    const events = [...earlier.events ?? [], ...part.events ?? []];
    const replies = [...earlier.replies ?? [], ...part.replies ?? []];
    if (part.type === "view") return {...part, events, replies, lost: earlier.lost || part.lost};
    for (const change of part.changes) earlier.changes.push(change);
    const {tick, time, room = earlier.room, more} = part;
    return {...earlier, tick, time, room, events, replies, more};
}

export class RequestError extends Error {
    name = "RequestError";

    /** @param {"refused" | "unsent" | "unanswered"} outcome @param {string} message */
    constructor(outcome, message) {
        super(message);
        this.outcome = outcome;
    }
}

/** The requests that wait for their replies. */
class Requests {
    /** @type {Map<number, {resolve: Function, reject: Function, timer: ReturnType<typeof setTimeout>}>} */
    #waiting = new Map();
    #lastId = 0;

    /** @param {(id: number) => boolean} send @param {number} seconds */
    begin(send, seconds) {
        return new Promise((resolve, reject) => {
            const id = ++this.#lastId;
            if (!send(id)) throw new RequestError("unsent", "there is no connection");
            const giveUp = () =>
                this.#take(id)?.reject(new RequestError("unanswered", "no reply came in time"));
            const timer = setTimeout(giveUp, Math.min(seconds * 1000, 2 ** 31 - 1));
            this.#waiting.set(id, {resolve, reject, timer});
        });
    }

    /** @param {Reply} reply */
    settle({id, value, error}) {
        if (error === undefined) this.#take(id)?.resolve(value);
        else this.#take(id)?.reject(new RequestError("refused", error));
    }

    abandon() {
        for (const id of [...this.#waiting.keys()]) {
            this.#take(id)?.reject(new RequestError("unanswered", "the connection ended first"));
        }
    }

    /** @param {number} id */
    #take(id) {
        const request = this.#waiting.get(id);
        clearTimeout(request?.timer);
        this.#waiting.delete(id);
        return request;
    }
}

/** The server's time, in milliseconds, as the quickest of its recent messages shows it. */
class ServerClock {
    #lag = Infinity;

    reset() {
        this.#lag = Infinity;
    }

    /** It creeps up, in case the network has become slower for good. @param {number} time */
    note(time) {
        const lag = performance.now() - time;
        this.#lag = lag < this.#lag ? lag : this.#lag + (lag - this.#lag) / 100;
    }

    /** @param {number} local */
    at(local) {
        return local - this.#lag;
    }
}

/** Numbers are mixed, at any depth. All else keeps its old value until the new one is due.
 * @param {any} from @param {any} to @param {number} part @returns {any} */
function mix(from, to, part) {
    if (typeof from === "number" && typeof to === "number") return from + (to - from) * part;
    if (!from || !to || typeof from !== "object" || typeof to !== "object") return from;
    if (Array.isArray(from)) return from.map((item, i) => mix(item, to[i], part));
    return Object.fromEntries(Object.keys(from).map(key => [key, mix(from[key], to[key], part)]));
}

/** The recent values of one component, for showing it a little in the past. */
class Interpolation {
    /** @type {Map<number, {time: number, value: any}[]>} */
    #samples = new Map();
    #name;
    #delay;
    #jumps;

    /** @param {string} name @param {import("./quiver.mjs").InterpolationOptions<any>} options */
    constructor(name, {delay = DELAY_SECONDS, jumps}) {
        this.#name = name;
        this.#delay = delay * 1000;
        this.#jumps = jumps;
    }

    /** @param {number} id @param {Entity | undefined} entity @param {number} time */
    note(id, entity, time) {
        const value = entity?.[this.#name];
        const samples = this.#samples.get(id) ?? [];
        const last = samples.at(-1);
        if (value === undefined) return void this.#samples.delete(id);
        if (value === last?.value) return;

        // Nothing is sent while a value rests, so it began to move only lately.
        const start = last && this.#jumps?.(last.value, value) ? time : time - this.#delay;
        if (last && last.time < start) samples.push({time: start, value: last.value});
        samples.push({time, value});
        while (samples.length > 2 && samples[1].time < time - 2 * this.#delay) samples.shift();
        this.#samples.set(id, samples);
    }

    /** @param {number} id @param {number} serverTime */
    at(id, serverTime) {
        const samples = this.#samples.get(id) ?? [];
        const time = serverTime - this.#delay;
        const next = samples.findIndex(sample => sample.time > time);
        if (next <= 0) return samples.at(next)?.value;
        const [from, to] = [samples[next - 1], samples[next]];
        if (from.value === to.value) return from.value;
        return mix(from.value, to.value, (time - from.time) / (to.time - from.time));
    }
}

/** One connection after another, until one ends for good. */
class Connection {
    /** @type {WebSocket | undefined} */
    #socket;
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    #timer;
    #patience = HANDSHAKE_MS;
    #failures = 0;
    #isWelcome = false;
    #url;
    #options;
    #owner;

    /**
     * @param {string} url
     * @param {Options} options
     * @param {{hear(message: any): void, dropped(code: number, why: string): void,
     *          ended(code: number, why: string): void}} owner
     */
    constructor(url, options, owner) {
        this.#url = url;
        this.#options = options;
        this.#owner = owner;
        this.token = options.token ?? null;
        this.#open();
    }

    /** @param {object} message */
    send(message) {
        if (!this.#isWelcome || this.#socket?.readyState !== 1) return false;
        this.#socket.send(JSON.stringify(message));
        return true;
    }

    /** @param {number} code */
    hangUp(code) {
        const socket = this.#socket;
        clearTimeout(this.#timer);
        this.#socket = undefined;
        this.#isWelcome = false;
        socket?.close(code);
    }

    #open() {
        const Socket = this.#options.WebSocket ?? globalThis.WebSocket;
        if (!Socket) throw new Error("There is no global WebSocket here; pass one in the options.");
        /** @type {WebSocket} */
        const socket = this.#socket = new Socket(this.#url, PROTOCOL);
        const isCurrent = () => this.#socket === socket;
        socket.onopen = () => this.#greet(socket).catch(error => {
            if (isCurrent()) this.#lose(LOST, `No credentials: ${error}`);
        });
        socket.onmessage = ({data}) => isCurrent() && this.#hear(JSON.parse(data));
        socket.onclose = ({code, reason}) => isCurrent() && this.#lose(code, reason);
        socket.onerror = () => isCurrent() && this.#lose(LOST, "the connection failed");
        this.#patience = HANDSHAKE_MS;
        this.#expectNews();
    }

    /** @param {WebSocket} socket */
    async #greet(socket) {
        const given = this.#options.credentials;
        const credentials = typeof given === "function" ? await given() : given;
        if (this.#socket !== socket) return;
        socket.send(JSON.stringify({type: "hello", credentials, token: this.token}));
    }

    /** @param {any} message */
    #hear(message) {
        if (message.type === "welcome") {
            this.token = message.token;
            this.#isWelcome = true;
            this.#failures = 0;
            this.#patience = Math.min((BEATS_TO_MISS + 1) * message.heartbeat, 2 ** 31 - 1);
        }
        this.#expectNews();
        this.#owner.hear(message);
    }

    #expectNews() {
        clearTimeout(this.#timer);
        this.#timer = setTimeout(() => this.#lose(LOST, "the server went silent"), this.#patience);
    }

    /** @param {number} code @param {string} reason */
    #lose(code, reason) {
        this.hangUp(GAVE_UP);
        if (FINAL_CODES.has(code) || this.#options.reconnect === false) {
            this.#owner.ended(code, reason);
            return;
        }
        // Random delays keep clients that were dropped together from all returning at once.
        const longest = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
        this.#timer = setTimeout(() => this.#open(), longest * (0.5 + Math.random() / 2));
        this.#owner.dropped(code, reason);
    }
}

/** @param {string | URL} url */
function socketUrl(url) {
    const parsed = new URL(url, globalThis.location?.href);
    parsed.hash = "";
    return parsed.href.replace(/^http/, "ws");
}

/** @type {typeof import("./quiver.mjs").connect} */
export const connect = (url = "", options = {}) => {
    /** @type {Map<number, any>} */
    const entities = new Map();
    const links = new Links();
    const state = {status: /** @type {Status} */ ("connecting"), you: 0, room: 0};
    const callbacks = new Listeners();
    const events = new Listeners();
    const requests = new Requests();
    const clock = new ServerClock();
    /** @type {Set<Interpolation>} */
    const interpolations = new Set();
    let tick = 0;
    /** @type {Update | undefined} */
    let unfinished;
    /** @type {any} */
    let cached;

    const snapshot = () =>
        cached ??= {...state, entities: new Map(entities), links: [...links.all.values()]};

    /** @param {Partial<typeof state>} news */
    function note(news) {
        Object.assign(state, news);
        cached = undefined;
    }

    function publish() {
        if (callbacks.has("snapshot")) callbacks.call("snapshot", snapshot());
    }

    /** @param {Update} update */
    function takeUpdate(update) {
        const before = apply(entities, update);
        const changedLinks = links.apply(update);
        const {room = state.room} = update;
        const isNews = update.type === "view" || room !== state.room || before.size > 0 ||
            changedLinks.length > 0;
        tick = update.tick;
        for (const each of interpolations) {
            for (const id of before.keys()) each.note(id, entities.get(id), update.time);
        }
        if (isNews) note(update.type === "view" ? {status: "open", room} : {room});
        if (update.lost) callbacks.call("lost");
        for (const [id, old] of before) {
            const entity = entities.get(id);
            if (entity && !old) callbacks.call("add", entity);
            if (entity && old && entity !== old) callbacks.call("change", entity, old);
        }
        for (const [link, old] of changedLinks) if (link) callbacks.call("link", link, old);
        for (const {name, target: id, value} of update.events ?? []) {
            events.call(name, value, id ? entities.get(id) ?? before.get(id) ?? {id} : undefined);
        }
        for (const [link, old] of changedLinks) if (!link) callbacks.call("unlink", old);
        for (const [id, old] of before) {
            if (old && !entities.has(id)) callbacks.call("remove", old);
        }
        if (isNews) publish();
        for (const reply of update.replies ?? []) requests.settle(reply);
    }

    /** @param {Interpolation} interpolation */
    function restart(interpolation) {
        for (const [id, entity] of entities) {
            interpolation.note(id, undefined, 0);
            interpolation.note(id, entity, -Infinity);
        }
    }

    /** A server that has started afresh gives the old ids to other things. */
    function forgetSession() {
        const known = [...entities.values()];
        entities.clear();
        const unlinked = links.apply({type: "view", changes: []});
        note({room: 0});
        for (const each of interpolations) for (const {id} of known) each.note(id, undefined, 0);
        for (const [, old] of unlinked) callbacks.call("unlink", old);
        for (const entity of known) callbacks.call("remove", entity);
    }

    /** @param {number} code @param {string} reason */
    function ended(code, reason) {
        if (state.status === "closed") return;
        note({status: "closed"});
        requests.abandon();
        callbacks.call("close", code, reason);
        publish();
    }

    const connection = new Connection(socketUrl(url), options, {
        hear(message) {
            if (message.type === "view" || message.type === "delta") {
                clock.note(message.time);
                const update = joinParts(unfinished, message);
                unfinished = update.more && update;
                if (!unfinished) takeUpdate(update);
            }
            if (message.type === "pending") callbacks.call("pending");
            if (message.type === "refused") {
                if (message.id) requests.settle({id: message.id, error: message.reason});
                else callbacks.call("refused", message.name, message.reason);
            }
            if (message.type === "welcome") {
                unfinished = undefined;
                if (!message.resumed) forgetSession();

                // A server that has restarted counts its time afresh.
                clock.reset();
                for (const each of interpolations) restart(each);
                note({you: message.you});
                callbacks.call("welcome", {you: message.you, resumed: message.resumed});
                publish();
            }
        },
        dropped(code, reason) {
            const wasOpen = state.status === "open";
            if (wasOpen) note({status: "reconnecting"});
            requests.abandon();
            callbacks.call("retry", code, reason);
            if (wasOpen) publish();
        },
        ended,
    });

    return {
        get status() { return state.status; },
        get you() { return state.you; },
        get room() { return state.room; },
        get tick() { return tick; },
        get token() { return connection.token; },
        entities,
        targets: (name, source) => links.at("from", name, source),
        sources: (name, target) => links.at("to", name, target),
        on: (name, callback) => callbacks.add(name, callback),
        onEvent: (name, callback) => events.add(name, callback),
        send: (name, value) => connection.send({type: "event", name, value: value ?? {}}),
        request: (name, value, {timeout = REQUEST_SECONDS} = {}) => requests.begin(
            id => connection.send({type: "event", name, value: value ?? {}, id}), timeout),
        interpolate(name, settings = {}) {
            const interpolation = new Interpolation(name, settings);
            interpolations.add(interpolation);
            restart(interpolation);
            return {
                get: (id, now = performance.now()) => interpolation.at(id, clock.at(now)),
                stop: () => void interpolations.delete(interpolation),
            };
        },
        subscribe(listener) {
            listener(snapshot());
            return callbacks.add("snapshot", listener);
        },
        snapshot,
        close() {
            connection.hangUp(NORMAL);
            ended(NORMAL, "");
        },
    };
};
