import { $, element } from "./dom.js";

let shown;

/** Shows a set's thumbnails; while `busy` with no set yet, that many `placeholders`. */
export function showGallery({ set, chosen, busy, placeholders, label, onChoose }) {
  const content = set ?? (busy ? placeholders : 0);
  if (content !== shown) {
    shown = content;
    const tiles = set?.results.map(({ thumbnail }, index) =>
      element(
        "button",
        { className: "tile", onclick: () => onChoose(index) },
        element("img", { src: thumbnail, alt: "" }),
        element("span", { textContent: label(index) }),
      ),
    );
    const blank = () => element("div", { className: "tile" });
    $("gallery").replaceChildren(...(tiles ?? Array.from({ length: content }, blank)));
    $("gallery").scrollTo(0, 0);
  }
  $("gallery").ariaBusy = busy;
  $("gallery").querySelectorAll("button").forEach((tile, index) => {
    const pressed = String(set.results[index].url === chosen?.url);
    if (pressed === tile.ariaPressed) return;
    tile.ariaPressed = pressed;
    if (pressed === "true") tile.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}
