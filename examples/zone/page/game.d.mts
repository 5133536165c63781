// The server's types, as types.lua declares them.
import type {Client, Entity} from "./quiver.mjs";

export interface Point { x: number; y: number }
export interface Goods { gold: number; potions: number; gems: number }

export interface Components {
    Map: {rows: string[]};
    Position: Point;
    Health: {hp: number; max: number};
    Monster: {kind: "slime" | "wolf" | "ogre"};
    Loot: Goods;
    Hero: {name: string; level: number};
    Away: {};
    Bag: Goods;
    Experience: {points: number; needed: number};
    Offer: {name: string; give: Goods; take: Goods};
    Invitation: {name: string};
    Roster: {names: string[]};
    Beacon: Point & {name: string; hp: number; max: number};
}

export interface Events {
    Hit: {by: number; amount: number};
    Said: {text: string};
    Told: {name: string | null; text: string};
    Notice: {text: string};
}

export interface Inputs {
    Step: {dx: number; dy: number};
    Drink: {};
    Say: {text: string; to_party: boolean};
    Propose: {to: number; give: Goods; take: Goods};
    AnswerOffer: {yes: boolean};
    Invite: {who: number};
    AnswerInvitation: {yes: boolean};
    LeaveParty: {};
}

export type Game = Client<Components, Events, Inputs>;
export type Thing = Entity<Components>;
