export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const shown = new WeakMap();

/** Shows a blob in an <img>, and frees the one that was there. */
export function showBlob(image, blob) {
  if (shown.get(image) === blob) return;
  shown.set(image, blob);
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(blob);
}

export function saveBlob(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Shows a message, or hides the last one. */
export function say(text) {
  $("message").hidden = !text;
  $("message").firstElementChild.textContent = text ?? "";
}
