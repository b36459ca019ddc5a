import { $ } from "./dom.js";

export const TOOLS = ["brush", "box", "eraser", "move"];
const ARROWS = { ArrowLeft: [-8, 0], ArrowRight: [8, 0], ArrowUp: [0, -8], ArrowDown: [0, 8] };

function position({ clientX, clientY }) {
  const { left, top } = $("stage").getBoundingClientRect();
  return { x: clientX - left, y: clientY - top };
}

const between = (a, b) => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
const distance = (a, b) => Math.max(Math.hypot(a.x - b.x, a.y - b.y), 1);

/** Turns mouse, touch, pen and arrow keys into shapes, and into moves of the stage. */
export class Painter {
  /** The shape being drawn, if any. */
  draft = null;
  #stage;
  #onDraft;
  #onShape;
  #tool;
  #grabbing = false;
  #pointers = new Map();
  #cursor = null;

  constructor(stage, { onDraft, onShape }) {
    [this.#stage, this.#onDraft, this.#onShape] = [stage, onDraft, onShape];
    const on = (type, listener) => $("stage").addEventListener(type, listener, { passive: false });
    on("pointerdown", (event) => this.#press(event));
    on("pointermove", (event) => this.#drag(event));
    on("pointerup", (event) => this.#release(event, true));
    on("pointercancel", (event) => this.#release(event, false));
    on("pointerleave", () => this.#point(null));
    on("mousedown", (event) => event.preventDefault()); // Leaves the arrow keys to the gallery.
    on("wheel", (event) => this.#wheel(event));
    on("keydown", (event) => this.#steer(event));
    on("keyup", (event) => event.key === "Shift" && this.#finish(true));
    on("blur", () => this.#finish(true));
    $("size").addEventListener("input", () => this.#point(this.#cursor));
  }

  set tool(tool) {
    this.#tool = tool;
    for (const name of TOOLS) $(name).ariaPressed = name === tool;
    this.#point(this.#cursor);
  }

  /** While true, dragging moves the photo whatever the tool. */
  set grabbing(grabbing) {
    this.#grabbing = grabbing;
    this.#point(this.#cursor);
  }

  get #activeTool() { return this.#grabbing ? "move" : this.#tool; }

  #press(event) {
    if (event.button > 1) return;
    document.activeElement.blur();
    $("stage").setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, position(event));
    if (this.#pointers.size > 1) this.#finish(false); // A second finger: this is a pinch.
    else if (event.button === 0) this.#begin(position(event));
  }

  #drag(event) {
    const [from, to] = [this.#pointers.get(event.pointerId), position(event)];
    if (event.pointerType !== "touch") this.#point(to);
    if (!from) return;
    this.#pointers.set(event.pointerId, to);
    const other = [...this.#pointers.values()].find((point) => point !== to);
    if (this.draft) this.#extend(to);
    else if (!other) this.#stage.zoom(1, from, to);
    else {
      const spread = distance(to, other) / distance(from, other);
      this.#stage.zoom(spread, between(from, other), between(to, other));
    }
  }

  #release(event, keep) {
    if (this.#pointers.delete(event.pointerId)) this.#finish(keep);
  }

  #wheel(event) {
    event.preventDefault();
    // A trackpad's pinch arrives as small steps with Ctrl held.
    const steps = Math.min(Math.max(event.deltaY * (event.ctrlKey ? 5 : 1), -120), 120);
    this.#stage.zoom(Math.exp(-steps / 500), position(event));
  }

  #steer(event) {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    event.stopPropagation();
    const from = this.#cursor ?? this.#stage.centre;
    const to = { x: from.x + ARROWS[event.key][0], y: from.y + ARROWS[event.key][1] };
    if (this.#activeTool === "move") return this.#stage.zoom(1, from, to);
    if (event.shiftKey && !this.draft) this.#begin(from);
    if (this.draft) this.#extend(to);
    this.#point(to);
  }

  #point(at) {
    this.#cursor = at;
    $("stage").dataset.tool = this.#activeTool;
    $("cursor").hidden = !at || this.#activeTool === "move";
    if (!at) return;
    const size = `${this.#tool === "box" ? 6 : $("size").value}px`;
    Object.assign($("cursor").style, { left: `${at.x}px`, top: `${at.y}px`, width: size, height: size });
  }

  #begin(at) {
    const tool = this.#activeTool;
    if (tool === "move") return;
    const radius = tool === "box" ? 0 : Math.max($("size").value / 2 / this.#stage.scale, 0.75);
    this.draft = { tool, radius, points: [] };
    this.#extend(at);
  }

  #extend(to) {
    if (this.draft.tool === "box") this.draft.points.splice(1);
    this.draft.points.push(this.#stage.toPhoto(to));
    this.#onDraft();
  }

  #finish(keep) {
    const shape = this.draft;
    if (!shape) return;
    this.draft = null;
    if (keep) this.#onShape(shape);
    this.#onDraft();
  }
}
