// Connects the page's controls to the editor, and shows the editor's state.

import { getBlob } from "./api.js";
import { $, saveBlob, say } from "./dom.js";
import { Editor } from "./editor.js";
import { showGallery } from "./gallery.js";
import { listenToKeys } from "./keys.js";
import { Painter, TOOLS } from "./painter.js";
import { Stage } from "./stage.js";

const { paints, keep, maxUploadMiB, example } = JSON.parse(document.body.dataset.settings);
const stage = new Stage();
const editor = new Editor({
  paints,
  samples: () => $("samples").value,
  variety: () => $("variety").value,
  onChange: render,
  onMessage: say,
});
const painter = new Painter(stage, {
  onDraft: renderStage,
  onShape: (shape) => (say(null), editor.paint(shape)),
});
let comparing = false;

function renderStage() {
  const { photo, shapes } = editor.step;
  stage.showPhoto(photo);
  stage.showShapes(painter.draft ? [...shapes, painter.draft] : shapes);
  stage.showResult(painter.draft ? null : editor.chosen?.view, comparing);
}

function render() {
  const { step, set, chosen, busy, history } = editor;
  const enabled = {
    undo: history.canUndo,
    redo: history.canRedo,
    clear: step?.shapes.length,
    again: step && (step.shapes.length || !paints),
    download: step && !busy,
    compare: chosen,
    more: editor.settled,
    accept: editor.settled,
  };
  for (const [id, on] of Object.entries(enabled)) $(id).disabled = !on;
  $("variety-value").value = `${Math.round($("variety").value * 100)}%`;
  if (!step) return;
  document.body.classList.remove("empty");
  document.title = `${step.photo.name} · Plural studio`;
  $("name").textContent = step.photo.name;
  $("dimensions").textContent = `${step.photo.width} × ${step.photo.height}`;
  $("title").textContent = paints ? (set?.like ? "Variations" : "Completions") : "Generators";
  $("back").hidden = step.sets.length < 2;
  $("hint").hidden = $("accept").hidden = !paints;
  showGallery({
    set,
    chosen,
    busy,
    placeholders: paints ? keep : 2,
    label: (index) => (paints ? (index ? index + 1 : "Best") : `Generator ${index}`),
    onChoose: (index) => editor.choose(index),
  });
  renderStage();
}

async function open(file, name = file?.name) {
  if (!file) return;
  document.body.classList.add("opening");
  try {
    if (file.size > maxUploadMiB * 2 ** 20) throw new Error(`it is over ${maxUploadMiB} MiB`);
    await editor.open(file, name);
    say(null);
  } catch (error) {
    say(`Could not open ${name}: ${error.message}`);
  }
  document.body.classList.remove("opening");
}

function openExample() {
  getBlob("/api/example").then((file) => open(file, example.name), (error) => say(error.message));
}

async function download() {
  const stem = editor.step.photo.name.replace(/\.[^.]*$/, "");
  const suffix = paints ? "edited" : Math.max(editor.index, 0);
  const blob = await editor.export();
  if (blob) saveBlob(blob, `${stem}_${suffix}.png`);
}

function compare(on) {
  comparing = on;
  render();
}

function resizeBrush(by) {
  $("size").valueAsNumber += by;
  $("size").dispatchEvent(new Event("input"));
}

function chooseIfThere(index) {
  if (editor.set?.results[index] && !editor.busy) editor.choose(index);
}

const clicks = {
  open: () => $("picker").click(),
  choose: () => $("picker").click(),
  example: openExample,
  download,
  undo: () => editor.travel(-1),
  redo: () => editor.travel(1),
  clear: () => editor.clear(),
  again: () => editor.again(),
  more: () => editor.moreLike(),
  back: () => editor.back(),
  accept: () => editor.accept(),
  fit: () => stage.fit(),
  "zoom-in": () => stage.zoom(1.25),
  "zoom-out": () => stage.zoom(0.8),
  help: () => $("keys").showModal(),
  dismiss: () => say(null),
};
for (const tool of TOOLS) clicks[tool] = () => (painter.tool = tool);
for (const [id, action] of Object.entries(clicks)) $(id).onclick = action;

const keys = {
  "[": () => resizeBrush(-6),
  "]": () => resizeBrush(6),
  arrowleft: () => chooseIfThere(editor.index - 1),
  arrowright: () => chooseIfThere(editor.index + 1),
  escape: () => ($("message").hidden ? editor.choose(-1) : say(null)),
};
for (let index = 0; index < keep; index++) keys[index + 1] = () => chooseIfThere(index);
listenToKeys(keys, { c: compare, " ": (down) => (painter.grabbing = down) });

$("compare").onpointerdown = () => compare(true);
$("compare").onpointerup = $("compare").onpointerleave = () => compare(false);
$("compare").oncontextmenu = (event) => event.preventDefault(); // A long press on a phone.
$("variety").oninput = render;
$("variety").onchange = () => editor.set?.like && editor.again();
$("samples").onchange = () => $("again").click();
$("picker").onchange = () => {
  open($("picker").files[0]);
  $("picker").value = ""; // So that the same file can be picked again.
};

addEventListener("paste", (event) => open(event.clipboardData.files[0]));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") open(event.dataTransfer.files[0]);
  });
}
addEventListener("beforeunload", (event) => editor.step?.photo.unsaved && event.preventDefault());

painter.tool = paints ? "brush" : "move";
render();
if (example.opens) openExample();
