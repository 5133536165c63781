// Everything around the canvas. What players write only ever goes into textContent.
import {fighterOf, FULL_HEALTH, lookOf, SEATS} from "./facts.mjs";

/**
 * @typedef {import("./game.mjs").Game} Game
 * @typedef {import("./game.mjs").Thing} Thing
 */

const FEED_LINES = 100;
const COUNTDOWN_SECONDS = 3;

/** @param {string} id */
const $ = id => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @param {HTMLElement} within @param {string} selector */
const part = (within, selector) => /** @type {HTMLElement} */ (within.querySelector(selector));

/** @param {Game} game */
const phaseOf = game => game.entities.get(game.room)?.Phase;

/** @param {Thing} thing */
const isSeated = thing => (thing.Look?.colour ?? SEATS) < SEATS;

/** @param {Game} game @param {Thing} player @param {boolean} isOut */
function noteOn(game, player, isOut) {
    if (player.Dropped) return "reconnecting";
    if (isOut) return "out";
    if (player.Ready) return "ready";
    return player.id === game.you ? "you" : player.Bot ? "bot" : "";
}

/** @param {Game} game @param {Thing[]} players */
function showPlayers(game, players) {
    const list = $("players");
    const template = /** @type {HTMLTemplateElement} */ (document.getElementById("player"));
    while (list.children.length < players.length) list.append(template.content.cloneNode(true));
    while (list.children.length > players.length) list.lastElementChild?.remove();
    players.forEach((player, i) => {
        const row = /** @type {HTMLElement} */ (list.children[i]);
        const {name, colour} = lookOf(game, player);
        const hp = fighterOf(game, player.id)?.Health?.hp;
        const isOut = phaseOf(game) === "PLAYING" && !hp;
        row.style.setProperty("--colour", colour);
        row.classList.toggle("you", player.id === game.you);
        row.classList.toggle("out", isOut || Boolean(player.Dropped));
        part(row, ".name").textContent = name;
        part(row, ".note").textContent = noteOn(game, player, isOut);
        part(row, ".score").textContent = String(player.Score?.points ?? 0);
        part(row, ".bar i").style.width = `${isOut ? 0 : 100 * (hp ?? FULL_HEALTH) / FULL_HEALTH}%`;
    });
}

/** @param {Game} game */
function showState(game) {
    const players = [...game.entities.values()].filter(isSeated)
        .sort((a, b) => (a.Look?.colour ?? 0) - (b.Look?.colour ?? 0));
    const isReady = Boolean(game.entities.get(game.you)?.Ready);
    const charges = fighterOf(game, game.you)?.Fighter?.charges ?? 0;
    const wasAtDoor = !$("door").hidden;

    $("status").className = game.status;
    $("status").textContent = game.status === "open" ? "connected" : game.status;
    $("room").textContent = game.entities.get(game.room)?.qv_name?.text ?? "";
    $("door").hidden = game.status !== "open" || game.room !== 0;
    $("lobby").hidden = phaseOf(game) !== "LOBBY";
    $("ready").disabled = isReady || phaseOf(game) !== "LOBBY";
    $("ready").textContent = isReady ? "Waiting for others…" : "Ready (R)";
    $("add-bot").disabled = players.length >= SEATS;
    $("remove-bot").disabled = !players.some(player => player.Bot);
    $("thorns").disabled = $("rage").disabled = charges === 0;
    $("charges").textContent = "◆".repeat(charges);
    $("words").disabled = game.room === 0;
    if (!wasAtDoor && !$("door").hidden) $("nickname").focus();
    showPlayers(game, players);
}

/** @param {Game} game @param {...(Thing | string | undefined)} parts */
function tell(game, ...parts) {
    const line = document.createElement("li");
    line.append(...parts.map(each => {
        if (typeof each === "string") return each;
        const {name, colour} = lookOf(game, each);
        const word = Object.assign(document.createElement("b"), {textContent: name});
        word.style.color = colour;
        return word;
    }));
    const feed = $("feed");
    feed.append(line);
    if (feed.children.length > FEED_LINES) feed.firstElementChild?.remove();
    feed.scrollTop = feed.scrollHeight;
}

/** @param {string} id @returns {(texts: string[], ms?: number) => void} shows each in turn */
function announcer(id) {
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let timer;
    return function show(texts, ms = 1000) {
        clearTimeout(timer);
        $(id).textContent = texts[0] ?? "";
        if (texts.length && ms) timer = setTimeout(() => show(texts.slice(1), ms), ms);
    };
}

/** @param {Game} game */
function bindNews(game) {
    const banner = announcer("banner");
    const notice = announcer("notice");
    /** @type {Map<number, Thing>} a last blow clears the floor, killer and all, in the same tick */
    const known = new Map();
    game.on("add", thing => {
        known.set(thing.id, thing);
        if (isSeated(thing)) tell(game, thing, " is here.");
    });
    game.on("remove", thing => {
        known.delete(thing.id);
        if (isSeated(thing)) tell(game, thing, " has left.");
    });
    game.on("change", (thing, before) => {
        if (thing.Phase === before.Phase || thing.Phase === "RESULTS") return;
        const count = Array.from({length: COUNTDOWN_SECONDS}, (_, i) => `${COUNTDOWN_SECONDS - i}`);
        banner(thing.Phase === "COUNTDOWN" ? count : []);
    });
    game.onEvent("Say", ({text}, player) => tell(game, player, `: ${text}`));
    game.onEvent("Died", ({killer}, thing) => {
        if (!thing?.Barrel) tell(game, thing, " fell to ", known.get(killer), ".");
    });
    game.onEvent("MatchOver", ({winner}) => {
        const player = game.entities.get(winner);
        if (player) tell(game, player, ` wins with ${player.Score?.points} points.`);
        const verdict = winner === game.you ? "You win!" : `${lookOf(game, player).name} wins`;
        banner([player ? verdict : "A draw"], 0);
    });
    game.onEvent("Refused", ({reason}) => notice([reason], 2000));
    game.on("close", (_, reason) => notice([`Disconnected: ${reason}. Reload to play again.`], 0));
}

/** @param {Game} game */
function bindButtons(game) {
    $("room-name").value = new URLSearchParams(location.search).get("room") ?? "pit";
    $("door").onsubmit = event => {
        event.preventDefault();
        const room = $("room-name").value;
        game.send("Enter", {room, nickname: $("nickname").value.trim()});
        history.replaceState(null, "", `?${new URLSearchParams({room})}`);
    };
    $("talk").onsubmit = event => {
        event.preventDefault();
        if ($("words").value) game.send("Say", {text: $("words").value});
        $("words").value = "";
        $("words").blur();
    };
    $("ready").onclick = () => game.send("GetReady");
    $("add-bot").onclick = () => game.send("AddBot");
    $("remove-bot").onclick = () => game.send("RemoveBot");
    $("thorns").onclick = () => game.send("Use", {buff: "THORNS"});
    $("rage").onclick = () => game.send("Use", {buff: "RAGE"});
}

/** @param {Game} game */
export function bindPanels(game) {
    bindButtons(game);
    bindNews(game);
    game.subscribe(() => showState(game));
}
