// A hole is a list of shapes, `{ tool, radius, points }`, in the photo's pixels.

const MAX_MASK_SIDE = 4096; // The largest square canvas that phones allow.

export function drawShapes(context, shapes) {
  context.fillStyle = context.strokeStyle = "#ff4f8b";
  context.lineCap = context.lineJoin = "round";
  for (const { tool, radius, points } of shapes) {
    const [first, last] = [points[0], points.at(-1)];
    context.globalCompositeOperation = tool === "eraser" ? "destination-out" : "source-over";
    if (tool === "box") {
      const [left, top, right, bottom] = [first.x, first.y, last.x, last.y].map(Math.round);
      context.fillRect(left, top, right - left, bottom - top);
      continue;
    }
    // A path of no length draws nothing, so a tap needs its own disc.
    context.beginPath();
    context.arc(first.x, first.y, radius, 0, 2 * Math.PI);
    context.fill();
    context.beginPath();
    for (const { x, y } of points) context.lineTo(x, y);
    context.lineWidth = 2 * radius;
    context.stroke();
  }
}

/** The part of the photo that the shapes can cover, or null if there is none. */
export function bounds(shapes, photo) {
  const painted = shapes.filter(({ tool }) => tool !== "eraser");
  const span = (axis, limit) => {
    let [low, high] = [limit, 0];
    for (const { radius, points } of painted) {
      for (const point of points) {
        low = Math.min(low, Math.floor(point[axis] - radius));
        high = Math.max(high, Math.ceil(point[axis] + radius));
      }
    }
    return [Math.max(low, 0), Math.min(high, limit) - Math.max(low, 0)];
  };
  const [[x, width], [y, height]] = [span("x", photo.width), span("y", photo.height)];
  return width > 0 && height > 0 ? { x, y, width, height } : null;
}

/** The hole as a PNG, opaque where painted, of just its box. Null if all of it was erased. */
export async function rasterise(shapes, photo) {
  const box = bounds(shapes, photo);
  if (!box) return null;
  const canvas = document.createElement("canvas");
  canvas.width = Math.min(box.width, MAX_MASK_SIDE);
  canvas.height = Math.min(box.height, MAX_MASK_SIDE);
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.scale(canvas.width / box.width, canvas.height / box.height);
  context.translate(-box.x, -box.y);
  drawShapes(context, shapes);
  const { data } = context.getImageData(0, 0, canvas.width, canvas.height);
  let alpha = 3;
  while (data[alpha] < 128) alpha += 4;
  if (alpha >= data.length) return null;
  // toBlob waits for idle time, which a page that is animating may not have for a second.
  const bytes = atob(canvas.toDataURL().split(",")[1]);
  return { box, png: Uint8Array.from(bytes, (character) => character.charCodeAt(0)) };
}
