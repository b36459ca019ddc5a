const MAX_STEPS = 200;
const MAX_PHOTO_BYTES = 512 * 2 ** 20;

/** Undo and redo over steps that each have a `photo`. The oldest go when there are too many. */
export class History {
  #steps = [];
  #at = -1;

  get current() { return this.#steps[this.#at]; }
  get canUndo() { return this.#at > 0; }
  get canRedo() { return this.#at < this.#steps.length - 1; }

  move(by) { this.#at += by; }

  push(step) {
    this.#steps = [...this.#steps.slice(0, this.#at + 1), step].slice(-MAX_STEPS);
    while (this.#steps.length > 2 && this.#photoBytes() > MAX_PHOTO_BYTES) this.#steps.shift();
    this.#at = this.#steps.length - 1;
  }

  #photoBytes() {
    const photos = new Set(this.#steps.map((step) => step.photo));
    return [...photos].reduce((sum, photo) => sum + photo.bytes, 0);
  }
}
