import { $ } from "./dom.js";

// A key presses its button, so it does nothing when the button is disabled or hidden.
const BUTTONS = {
  b: "brush", r: "box", e: "eraser", h: "move", delete: "clear",
  "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "fit",
  m: "more", n: "again", backspace: "back", enter: "accept", "?": "help",
  "ctrl+z": "undo", "ctrl+shift+z": "redo", "ctrl+y": "redo", "ctrl+o": "open", "ctrl+s": "download",
};

function chord({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  // Some layouts type brackets with AltGr, which reads as Ctrl and Alt together.
  if (altKey && !"[]".includes(key)) return "";
  const command = (ctrlKey || metaKey) && !altKey;
  return (command ? (shiftKey ? "ctrl+shift+" : "ctrl+") : "") + key.toLowerCase();
}

function belongsToControl(key, target) {
  if (key.startsWith("arrow")) return target.matches("input, select");
  const presses = key === "enter" || key === " ";
  return presses && target.matches("select, button:not(.tile[aria-pressed=true], #compare)");
}

/** `actions` maps keys to functions; `holds`, to functions of whether the key is down. */
export function listenToKeys(actions, holds) {
  addEventListener("keydown", (event) => {
    const key = chord(event);
    if ($("keys").open || belongsToControl(key, event.target)) return;
    const button = $(BUTTONS[key]);
    if (holds[key]) holds[key](true);
    else if (actions[key]) actions[key]();
    else if (!button) return;
    else if (!button.closest("[hidden]")) button.click();
    event.preventDefault();
  });
  addEventListener("keyup", (event) => holds[event.key.toLowerCase()]?.(false));
  addEventListener("blur", () => Object.values(holds).forEach((hold) => hold(false)));
  // A control that was clicked would otherwise keep Enter, Space and the arrows for itself.
  addEventListener("click", ({ detail, target }) => detail && target.closest("button, input")?.blur());
}
