// Logging in and out, and explaining whatever stands between the page and the server.
import {$, sentence, setText, showNotice} from "./dom.mjs";
import {connect} from "./quiver.mjs";

/** @typedef {import("./game.mjs").Game} Game */

const [LOST, REPLACED, FULL] = [1006, 4409, 4503];
const SLOW_MS = 2500;

/** Each login is a new client. @type {Game | undefined} */
export let game;

/** @type {((game: Game) => void)[]} */
const starters = [];

/** How the last attempt to connect ended. */
let ending = {code: 0, reason: ""};

/** When each unanswered request was sent. @type {Set<{at: number}>} */
const unanswered = new Set();

/** @param {(game: Game) => void} start */
export const onLogin = start => void starters.push(start);

/** Gives whether it worked, and otherwise says why, unless it is to be `quiet`.
 * @template {keyof import("./game.mjs").Inputs} Name
 * @param {Name} name @param {import("./game.mjs").Inputs[Name]} value */
export async function request(name, value, quiet = false) {
    const sent = {at: performance.now()};
    unanswered.add(sent);
    try {
        await game?.request(name, value);
        return true;
    } catch (error) {
        if (!quiet) showNotice(sentence(/** @type {Error} */ (error).message));
        return false;
    } finally {
        unanswered.delete(sent);
    }
}

/** @returns {string[]} a title and an explanation, or neither if all is well */
function trouble() {
    if (!game) return [];
    if (game.status === "open") {
        const isSlow = [...unanswered].some(({at}) => performance.now() - at > SLOW_MS);
        return isSlow ? ["The server is not answering", "It, or the network, is slow. Waiting…"] : [];
    }
    if (!ending.code) return ["Logging in…", "Waiting for the server."];
    if (ending.code === FULL) return ["The server is full", "Waiting for someone to leave…"];
    if (ending.code !== LOST && ending.reason) return ["Trying again…", sentence(ending.reason)];
    const cause = navigator.onLine ? "If the server has stopped, run the same command again." : "This device is offline.";
    return [game.status === "connecting" ? "The server cannot be reached" : "The connection was lost",
            `${cause} This page keeps trying, and comes back by itself.`];
}

function show() {
    const [title = "", explanation = ""] = trouble();
    const status = game?.status === "open" && title ? "waiting" : game?.status ?? "";
    $("status").className = status;
    setText($("status"), status === "open" ? "connected" : status);
    $("trouble").hidden = !title;
    setText($("trouble-title"), title);
    setText($("trouble-text"), explanation);
    $("door").hidden = Boolean(game);
    $("leave").hidden = !game;
    $("game").hidden = !game || game.status === "connecting";
}

/** @param {string} note */
function showDoor(note) {
    game = undefined;
    sessionStorage.removeItem("token");
    setText($("door-note"), note);
    setText($("place"), "");
    show();
    $($("name").value ? "password" : "name").focus();
}

/** The token outlives a reload, and the password does not. @param {string} [credentials] */
function logIn(credentials) {
    /** @type {Game} */
    const client = game = connect("/", {credentials, token: sessionStorage.getItem("token")});
    ending = {code: 0, reason: ""};
    client.on("welcome", () => {
        sessionStorage.setItem("token", client.token ?? "");
        ending = {code: 0, reason: ""};
    });
    client.on("retry", (code, reason) => {
        ending = {code, reason};
        show();
    });
    client.on("close", (code, reason) =>
        showDoor(code === REPLACED ? "Another tab has taken your place." : reason && sentence(reason)));
    client.subscribe(show);
    for (const start of starters) start(client);
}

export function beginSession() {
    $("name").value = sessionStorage.getItem("name") ?? "";
    $("door").onsubmit = event => {
        event.preventDefault();
        const name = $("name").value.trim();
        sessionStorage.setItem("name", name);
        logIn(`${name}\n${$("password").value}`);
        $("password").value = "";
    };
    $("leave").onclick = () => game?.close();
    setInterval(show, 500);
    if (sessionStorage.getItem("token")) logIn();
    else showDoor("");
}
