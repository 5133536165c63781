// The hero, the party, the heroes nearby, questions from them, and the chat.
import {$, setText, showNotice, showRows} from "./dom.mjs";
import {describe, GOODS, heroOf, rosterOf, rowsOf, tileAt} from "./facts.mjs";
import {game as current, onLogin, request} from "./session.mjs";

/** @typedef {import("./game.mjs").Game} Game @typedef {import("./game.mjs").Thing} Thing */

const FEED_LINES = 100;
const HELP = "Walk with WASD or the arrows, or tap a square. Walk into a monster to hit it, and onto loot to take it. " +
    "The town is safe, and heals you.";

let partner = 0;

/** @param {string} kind @param {string} text @param {string | null} [speaker] */
function addLine(kind, text, speaker) {
    const feed = $("feed");
    const isAtEnd = feed.scrollHeight - feed.scrollTop - feed.clientHeight < 30;
    const line = Object.assign(document.createElement("li"), {className: kind});
    if (speaker) line.append(Object.assign(document.createElement("b"), {textContent: `${speaker}: `}));
    line.append(Object.assign(document.createElement("bdi"), {textContent: text}));
    feed.append(line);
    if (feed.children.length > FEED_LINES) feed.children[0].remove();
    if (isAtEnd) feed.scrollTop = feed.scrollHeight;
}

/** @param {Element | null} bar @param {number} part */
const fillBar = (bar, part) => void (/** @type {HTMLElement} */ (bar).style.width = `${100 * part}%`);

/** @param {Game} game @param {Thing} hero */
function showSelf(game, {Hero, Health, Experience, Bag, Position}) {
    if (!Hero || !Health || !Experience || !Bag || !Position) return;
    setText($("hero-name"), Hero.name);
    setText($("level"), `level ${Hero.level}`);
    setText($("hp"), `${Health.hp} / ${Health.max}`);
    setText($("bag"), describe(Bag, true));
    setText($("place"), `${tileAt(rowsOf(game), Position) === "#" ? "Town" : "The wilds"} ${Position.x}, ${Position.y}`);
    fillBar($("health"), Health.hp / Health.max);
    fillBar($("experience"), Experience.points / Experience.needed);
}

/** @param {Game} game @param {Thing} hero */
function showCompany(game, hero) {
    const things = [...game.entities.values()];
    const roster = rosterOf(game);
    const members = roster.filter(name => name !== hero.Hero?.name);
    $("party").hidden = members.length === 0;
    showRows($("members"), "member", new Map(members.map(name => [name, name])), (row, name) => {
        const beacon = things.find(({Beacon}) => Beacon?.name === name)?.Beacon;
        setText(row.querySelector("b"), name);
        setText(row.querySelector("small"), beacon ? `at ${beacon.x}, ${beacon.y}` : "logged out");
        fillBar(row.querySelector("i"), beacon ? beacon.hp / beacon.max : 0);
    });

    const others = things.filter(thing => thing.Hero && thing !== hero);
    $("nearby").hidden = others.length === 0;
    showRows($("others"), "other", new Map(others.map(other => [String(other.id), other])), (row, {id, Hero, Away}) => {
        const [invite, deal] = row.querySelectorAll("button");
        const name = Hero?.name ?? "";
        setText(row.querySelector("b"), name);
        setText(row.querySelector("small"), Away ? "away" : `level ${Hero?.level}`);
        invite.hidden = roster.includes(name);
        invite.onclick = async () => await request("Invite", {who: id}) && addLine("notice", `You invite ${name}.`);
        deal.onclick = () => {
            partner = id;
            setText($("trade-title"), `Trade with ${name}`);
            $("trade").hidden = false;
        };
    });
}

/** @param {Thing} hero */
function showQuestion({Offer, Invitation}) {
    $("question").hidden = !Offer && !Invitation;
    setText($("question-text"), Offer ? `${Offer.name} offers ${describe(Offer.give)} for ${describe(Offer.take)}.`
                                      : Invitation ? `${Invitation.name} invites you to a party.` : "");
    const input = Offer ? "AnswerOffer" : "AnswerInvitation";
    $("yes").onclick = () => request(input, {yes: true});
    $("no").onclick = () => request(input, {yes: false});
}

/** @param {SubmitEvent} event */
async function propose(event) {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.target);
    const [give, take] = ["give", "take"].map(side => /** @type {import("./game.mjs").Goods} */ (
        /** @type {unknown} */ (Object.fromEntries(GOODS.map(kind => [kind, Number(form[`${side}-${kind}`].value)])))));
    if (!await request("Propose", {to: partner, give, take})) return;
    addLine("notice", `You offer ${describe(give)} for ${describe(take)}.`);
    form.reset();
    form.hidden = true;
}

/** What could not be sent goes back in the box. @param {SubmitEvent} event */
async function talk(event) {
    event.preventDefault();
    const typed = $("words").value;
    const text = typed.replace(/^\/p\s+/, "").trim();
    if (!text) return $("words").blur();
    if (current?.status !== "open") return showNotice("That was not sent, as there is no connection.");
    $("words").value = "";
    if (!await request("Say", {text, to_party: /^\/p\s/.test(typed)})) $("words").value ||= typed;
}

export function bindPanels() {
    $("drink").onclick = () => request("Drink", {});
    $("leave-party").onclick = () => request("LeaveParty", {});
    $("cancel").onclick = () => void ($("trade").hidden = true);
    $("trade").onsubmit = propose;
    $("talk").onsubmit = talk;
    new ResizeObserver(() => void ($("feed").scrollTop = $("feed").scrollHeight)).observe($("feed"));
    onLogin(game => {
        $("feed").replaceChildren();
        $("trade").hidden = true;
        addLine("notice", HELP);
        game.onEvent("Said", ({text}, speaker) => addLine("said", text, speaker?.Hero?.name));
        game.onEvent("Told", ({name, text}) => addLine("party", text, name));
        game.onEvent("Notice", ({text}) => addLine("notice", text));
        game.subscribe(({status}) => {
            const hero = status !== "closed" && heroOf(game);
            if (!hero) return;
            showSelf(game, hero);
            showCompany(game, hero);
            showQuestion(hero);
        });
    });
}
