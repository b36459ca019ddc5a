// The server only caches pictures. A photo's file stays in this tab, so that it can be sent again.

export class Forgotten extends Error {}

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The studio is not answering. Start it again, and your edit will carry on.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw new (response.status === 410 ? Forgotten : Error)(error);
}

export async function getBlob(url) {
  return (await request(url)).blob();
}

export async function post(url, query, body) {
  return (await request(`${url}?${new URLSearchParams(query)}`, { method: "POST", body })).json();
}

export async function openPhoto(file, name) {
  // A copy, since a File stops being readable once it changes on disk.
  const copy = new Blob([await file.arrayBuffer()]);
  const opened = await post("/api/photos", {}, copy);
  const view = await getBlob(`${opened.url}/view`);
  return { ...opened, name, view, file: copy, bytes: copy.size + view.size };
}

/** The photo that follows from accepting a result. Its full-size file arrives in the background. */
export function acceptedPhoto({ name, width, height }, { url, view }) {
  const photo = { name, width, height, url, view, bytes: view.size, accepted: true, unsaved: true };
  photo.file = getBlob(`${url}/png`);
  photo.file.then((file) => (photo.bytes += file.size), () => (photo.file = null));
  return photo;
}

/** Calls `use` with the photo's address, and sends the photo again if the server has lost it. */
export async function withPhoto(photo, use) {
  try {
    return await use(photo.url);
  } catch (error) {
    if (!(error instanceof Forgotten && photo.file)) throw error;
    photo.url = (await post("/api/photos", {}, await photo.file)).url;
    return use(photo.url);
  }
}
