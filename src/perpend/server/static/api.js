// Calls to the server. The key lives as long as the tab, and travels only in a header.

/** The status of a reply that asks for a PDF's password. */
export const LOCKED = 423;

export class Problem extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

export const setKey = (key) => sessionStorage.setItem("key", key);

export async function send(method, path, body, signal) {
  const key = sessionStorage.getItem("key");
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  if (body && !(body instanceof Blob || body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(`api/${path}`, { method, headers, body, signal }).catch(() => {
    throw new Problem("The server does not answer. Is it still running?");
  });
  if (response.ok) return response;
  const { error = response.statusText, hint = "" } = await response.json().catch(() => ({}));
  throw new Problem(`${error} ${hint}`.trim(), response.status);
}

export async function call(method, path, body) {
  const response = await send(method, path, body);
  return response.status === 204 ? null : response.json();
}

/** Has the browser save what `path` gives, under the name that the server gives it. */
export async function download(path) {
  const response = await send("GET", path);
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Server-sent events. `EventSource` cannot send the key. */
export async function* events(path, signal) {
  const response = await send("GET", path, undefined, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) yield JSON.parse(block.slice("data: ".length));
  }
}
