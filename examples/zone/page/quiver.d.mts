// The server gives the client module as /quiver.mjs. This tells editors where its types are.
export * from "../../../src/net/client/quiver.mjs";
