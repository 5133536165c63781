/* The selected entity: a card for each component, each relation that links it and each machine. */
import { breakButton } from "./breakpoints.mjs";
import { button, byId, make, reconcile, setText } from "./dom.mjs";
import { leavesOf, showFields, spell } from "./fields.mjs";
import { showCharts } from "./states.mjs";

/**
 * @typedef {import("./connection.mjs").Chart} Chart
 * @typedef {import("./connection.mjs").Component} Component
 * @typedef {import("./connection.mjs").Entity} Entity
 * @typedef {import("./connection.mjs").Links} Links
 *
 * @typedef {object} Actions
 * @property {boolean} readOnly
 * @property {(id: number) => void} select
 * @property {(caption: string, question: object) => Promise<void>} why
 * @property {(what: string, question: object) => Promise<string>} edit gives what is wrong, if anything
 */

const MOST_FIELDS = 256;

/** @type {WeakMap<Element, (value: any, entity: Entity) => void>} */
const updaters = new WeakMap();

/** The selected entity's, as it is now. */
let name = "";

/**
 * @param {number} entity
 * @param {string} type
 * @param {Actions} actions
 */
const toolsOf = (entity, type, actions) => make(
    "span", "tools end",
    breakButton({ on: "value", entity, name: type, label: `${type} of ${name} changes` }),
    button("why", "why?", () => actions.why(`Why ${type} of ${name} is what it is`, { entity, component: type })),
);

/**
 * @param {number} id
 * @param {Component} component
 * @param {Actions} actions
 */
function createCard(id, { type, isState, isDerived, isComputed }, actions) {
    const heading = make("h3", "", type);
    const kind = isComputed ? "computed state" : isState ? "state" : isDerived ? "derived" : "";
    if (kind) heading.append(make("span", "badge", kind));
    heading.append(toolsOf(id, type, actions));
    const isWorkedOut = isDerived || isComputed;
    const allowed = isWorkedOut ? { ...actions, readOnly: true } : actions;
    const fields = make("div", "");
    const note = make("p", "note");
    const card = make("article", "card", heading, fields, note);

    /** @type {import("./fields.mjs").Edit} */
    const edit = (path, value) => actions.edit(`${type} on ${name}`, { entity: id, component: type, path, value });
    updaters.set(card, (/** @type {Component} */ { shape, value, fault }, entity) => {
        const all = fault ? [] : leavesOf(shape, value, []);
        showFields(fields, all.slice(0, MOST_FIELDS), entity, edit, allowed);
        const unshown = all.length > MOST_FIELDS && `and ${all.length - MOST_FIELDS} more`;
        setText(note, unshown || fault || (isWorkedOut ? "It follows other values; why? says which." : ""));
    });
    return card;
}

/**
 * @param {number} id
 * @param {Links} links
 * @param {{id: number, name: string}} other
 * @param {Actions} actions
 */
function createLinkRow(id, { type, isSource }, other, actions) {
    const otherName = other.name || `#${other.id}`;
    const link = make("a", "", `${isSource ? "→" : "←"} ${otherName}`);
    link.href = location.hash;
    link.onclick = (event) => {
        event.preventDefault();
        actions.select(other.id);
    };
    const [entity, target] = isSource ? [id, other.id] : [other.id, id];
    const why = () => actions.why(`Why ${type} links ${isSource ? `${name} to ${otherName}` : `${otherName} to ${name}`}`,
                                  { entity, target, component: type });
    return make("div", "linked", link, make("span", "dim"), button("why", "why?", why));
}

/**
 * @param {number} id
 * @param {Links} links
 * @param {Actions} actions
 */
function createLinkCard(id, links, actions) {
    const { type, isSource } = links;
    const heading = make("h3", "", type, make("span", "badge", isSource ? "targets" : "sources"));
    if (isSource) heading.append(toolsOf(id, type, actions));
    const rows = make("div", "");
    const note = make("p", "note");
    const card = make("article", "card", heading, rows, note);

    updaters.set(card, (/** @type {Links} */ { count, others }) => {
        reconcile(rows, others, (o) => [o.id, o.name], (o) => createLinkRow(id, links, o, actions))
            .forEach((row, i) => setText(row.children[1], JSON.stringify(others[i].value).replace(/^(\{\}|null)$/, "")));
        setText(note, count > others.length ? `and ${count - others.length} more` : "");
    });
    return card;
}

/**
 * @param {Entity} entity
 * @param {Actions} actions
 */
function createTitle({ id, name: own, isDead }, actions) {
    const tool = isDead ? button("why", "why?", () => actions.why(`Why ${name} is gone`, { entity: id }))
        : breakButton({ on: "death", entity: id, label: `${name} dies` });
    if (!isDead) tool.textContent = "break at death";
    return make("div", "", make("span", "name", own), make("span", "dim", isDead ? `#${id} is gone` : `#${id}`),
                make("span", "tools end", id === 1 ? "" : tool));
}

/**
 * @param {Entity} entity
 * @param {Actions} actions
 */
function showMachines({ id, machines }, actions) {
    showCharts(byId("machines"), machines, {
        owner: id,
        tools: ({ name: machine }) => [
            breakButton({ on: "machine", entity: id, name: machine, label: `${machine} of ${name} moves` }),
            button("why", "why?", () => actions.why(`Why ${machine} of ${name} is in its state`, { entity: id, machine })),
        ],
        change: actions.readOnly ? undefined : ({ name: machine }, state) =>
            actions.edit(`${machine} on ${name}`, { entity: id, machine, state }),
    });
}

/** @param {Entity} entity */
export const fieldNames = ({ components }) => components.flatMap(({ type, shape, value, fault }) =>
    fault ? [type] : leavesOf(shape, value, []).slice(0, 20).map(({ path }) => spell([type, ...path])));

/**
 * @param {Entity} entity
 * @param {Actions} actions
 */
export function showDetails(entity, actions) {
    const { id, components, links } = entity;
    name = entity.name || `#${id}`;
    reconcile(byId("title"), [entity], () => [id, name, entity.isDead], () => createTitle(entity, actions));
    reconcile(
        byId("components"),
        components,
        ({ type, shape }) => [id, type, shape],
        (component) => createCard(id, component, actions),
    ).forEach((card, i) => updaters.get(card)?.(components[i], entity));
    reconcile(
        byId("links"),
        links,
        ({ type, isSource }) => [id, type, isSource],
        (group) => createLinkCard(id, group, actions),
    ).forEach((card, i) => updaters.get(card)?.(links[i], entity));
    showMachines(entity, actions);
}
