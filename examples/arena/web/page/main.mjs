import {bindControls} from "./controls.mjs";
import {bindPanels} from "./panels.mjs";
import {connect} from "./quiver.mjs";
import {showScene} from "./scene.mjs";

// The token outlives a reload, so a reloaded tab is the same player.
/** @type {import("./game.mjs").Game} */
export const game = connect("/", {token: sessionStorage.getItem("token")});
game.on("welcome", () => sessionStorage.setItem("token", game.token ?? ""));

const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("floor"));
bindPanels(game);
bindControls(game, canvas);
showScene(game, canvas);
