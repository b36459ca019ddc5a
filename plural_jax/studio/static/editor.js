import { Forgotten, acceptedPhoto, getBlob, openPhoto, post, withPhoto } from "./api.js";
import { History } from "./history.js";
import { bounds, rasterise } from "./shapes.js";

const MAX_SETS = 10;

/**
 * One tab's edit, with no DOM in it. A step of its history is `{ photo, shapes, sets }`, and the
 * last of its sets is the gallery: `{ results, like }`, where `like` is the result they vary.
 */
export class Editor {
  history = new History();
  /** The result shown in place, as `{ index, url, view }`. */
  chosen = null;
  busy = false;
  #seed = 0;
  #queue = Promise.resolve();
  #latestJob = null;
  #wanted = null;
  #options;

  /** `options` has `paints`, `samples()`, `variety()`, `onChange()` and `onMessage(text)`. */
  constructor(options) { this.#options = options; }

  get step() { return this.history.current; }
  get set() { return this.step?.sets.at(-1); }
  get index() { return this.set?.results.indexOf(this.#wanted) ?? -1; }
  /** Whether the result on screen is the one last asked for. */
  get settled() { return !this.busy && this.chosen && this.chosen.url === this.#wanted?.url; }

  async open(file, name) { this.#push(await openPhoto(file, name), []); }

  paint(shape) {
    const { photo, shapes } = this.step;
    const marks = shape.tool === "eraser" ? shapes.length : bounds([shape], photo);
    if (marks) this.#push(photo, [...shapes, shape]);
  }

  clear() { this.#push(this.step.photo, []); }

  accept() { this.#push(acceptedPhoto(this.step.photo, this.chosen), []); }

  travel(by) {
    this.history.move(by);
    this.#enterStep();
  }

  /** Shows a result in place; with no such index, the hole again. */
  async choose(index) {
    const result = (this.#wanted = this.set?.results[index]);
    this.#options.onChange();
    try {
      const chosen = result && { index, url: result.url, view: await getBlob(`${result.url}/view`) };
      if (result === this.#wanted) this.chosen = chosen;
    } catch (error) {
      this.#fail(error);
    }
    this.#options.onChange();
  }

  moreLike({ index, url } = this.chosen) {
    const like = { index, url };
    const sets = this.step.sets.filter((set) => set.like?.url !== like.url);
    const seed = ++this.#seed;
    this.#run(async () => {
      const query = { seed, samples: this.#options.samples(), variety: this.#options.variety() };
      const { results } = await post(`${like.url}/more`, query);
      return [...sets, { results, like }].slice(-MAX_SETS);
    });
  }

  back() {
    const { like } = this.step.sets.pop();
    this.#cancel();
    this.choose(like.index);
  }

  /** Replaces the gallery with another set of the same kind. */
  again() {
    if (this.set?.like) return this.moreLike(this.set.like);
    this.#seed++;
    this.#fill();
  }

  /** The chosen result at full size: the best if none is chosen, and the photo if there is none. */
  async export() {
    const { photo } = this.step;
    if (!this.#wanted) this.choose(0);
    const png = (url) => getBlob(`${url}/png`);
    try {
      const accepted = photo.accepted && photo.file; // Needs no server.
      const blob = await (this.#wanted ? png(this.#wanted.url) : accepted || withPhoto(photo, png));
      photo.unsaved = false;
      return blob;
    } catch (error) {
      this.#fail(error);
    }
  }

  #push(photo, shapes) {
    this.history.push({ photo, shapes, sets: [] });
    this.#enterStep();
  }

  #enterStep() {
    this.#cancel();
    if (!this.set && (this.step.shapes.length || !this.#options.paints)) this.#fill();
    else if (!this.#options.paints) this.choose(0);
    this.#options.onChange();
  }

  #cancel() {
    this.#latestJob = this.#wanted = this.chosen = null;
    this.busy = false;
  }

  #fill() {
    const { photo, shapes } = this.step;
    const seed = this.#seed;
    this.#run(async () => {
      if (!this.#options.paints) {
        return [await withPhoto(photo, (url) => post(`${url}/translate`, { seed }))];
      }
      const mask = await rasterise(shapes, photo);
      if (!mask) return [];
      const query = { ...mask.box, seed, samples: this.#options.samples() };
      return [await withPhoto(photo, (url) => post(`${url}/complete`, query, mask.png))];
    });
  }

  // One job runs at a time and only the latest waits, so quick strokes build no backlog.
  #run(job) {
    this.#latestJob = job;
    this.busy = true;
    this.#options.onChange();
    this.#queue = this.#queue.then(async () => {
      if (job !== this.#latestJob) return;
      const outcome = await job().catch((error) => error);
      if (job !== this.#latestJob) return;
      if (outcome instanceof Error) this.#fail(outcome);
      else {
        this.step.sets = outcome;
        await this.choose(this.chosen || !this.#options.paints ? 0 : -1);
      }
      if (job === this.#latestJob) this.busy = false;
      this.#options.onChange();
    });
  }

  #fail(error) {
    if (!(error instanceof Forgotten && this.set)) return this.#options.onMessage(error.message);
    this.#options.onMessage("The studio no longer had those results, so it has drawn them again.");
    this.step.sets = [];
    this.#enterStep();
  }
}
