import {bindControls} from "./controls.mjs";
import {bindPanels} from "./panels.mjs";
import {bindScene} from "./scene.mjs";
import {beginSession} from "./session.mjs";

bindScene();
bindPanels();
bindControls();
beginSession();
