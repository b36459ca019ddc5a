import { $, showBlob } from "./dom.js";
import { drawShapes } from "./shapes.js";

const MAX_SCALE = 32;
const TOOLBAR_HEIGHT = 58;

/** What is on screen: the photo under a zoom, and the hole or a result on top of it. */
export class Stage {
  photo = null;
  #shapes = [];
  #scale = 1;
  #origin = { x: 0, y: 0 };
  #fitted = true;

  constructor() {
    new ResizeObserver(() => (this.#fitted ? this.fit() : this.#place())).observe($("stage"));
  }

  get scale() { return this.#scale; }

  get centre() { return { x: $("stage").clientWidth / 2, y: $("stage").clientHeight / 2 }; }

  showPhoto(photo) {
    const resized = photo.width !== this.photo?.width || photo.height !== this.photo?.height;
    this.photo = photo;
    showBlob($("photo"), photo.view);
    if (resized) this.fit();
  }

  showShapes(shapes) {
    this.#shapes = shapes;
    this.#drawHole();
  }

  /** Shows a result in place of the photo, the bare photo while comparing, or else the hole. */
  showResult(view, comparing) {
    if (view) showBlob($("result"), view);
    $("result").hidden = !view || comparing;
    $("photo").hidden = !$("result").hidden;
    $("overlay").hidden = Boolean(view);
    $("badge").hidden = !(view && comparing);
  }

  toPhoto({ x, y }) {
    return { x: (x - this.#origin.x) / this.#scale, y: (y - this.#origin.y) / this.#scale };
  }

  fit() {
    if (!this.photo) return;
    const { x, y } = this.centre;
    this.#scale = this.#fittingScale();
    this.#origin = {
      x: x - (this.photo.width * this.#scale) / 2,
      y: y - (this.photo.height * this.#scale + TOOLBAR_HEIGHT) / 2,
    };
    this.#fitted = true;
    this.#place();
  }

  /** Zooms by a factor, and carries the point that was at `from` to `to`. */
  zoom(factor, from = this.centre, to = from) {
    if (!this.photo) return;
    const { x, y } = this.toPhoto(from);
    const smallest = Math.min(this.#fittingScale() / 2, 1);
    this.#scale = Math.min(Math.max(this.#scale * factor, smallest), MAX_SCALE);
    this.#origin = { x: to.x - x * this.#scale, y: to.y - y * this.#scale };
    this.#fitted = false;
    this.#place();
  }

  #fittingScale() {
    const { clientWidth, clientHeight } = $("stage");
    const margin = Math.min(clientWidth, clientHeight) / 14;
    const across = (clientWidth - margin) / this.photo.width;
    const down = (clientHeight - margin - TOOLBAR_HEIGHT) / this.photo.height;
    return Math.max(Math.min(across, down, MAX_SCALE), 0.001);
  }

  #place() {
    Object.assign($("sheet").style, {
      left: `${this.#origin.x}px`,
      top: `${this.#origin.y}px`,
      width: `${this.photo.width * this.#scale}px`,
      height: `${this.photo.height * this.#scale}px`,
    });
    $("sheet").classList.toggle("magnified", this.#scale >= 4);
    $("fit").textContent = `${Math.round(this.#scale * 100)}%`;
    this.#drawHole();
  }

  // The canvas has the window's size, not the photo's, so a large photo paints as fast as a small.
  #drawHole() {
    const canvas = $("overlay");
    canvas.width = $("stage").clientWidth * devicePixelRatio;
    canvas.height = $("stage").clientHeight * devicePixelRatio;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.transform(this.#scale, 0, 0, this.#scale, this.#origin.x, this.#origin.y);
    context.rect(0, 0, this.photo.width, this.photo.height);
    context.clip();
    drawShapes(context, this.#shapes);
  }
}
