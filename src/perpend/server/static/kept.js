// What the browser keeps across reloads, as JSON under `perpend:1:`. Format 1.

const PREFIX = "perpend:1:";

/** Returns whether it worked: storage may be full, or switched off. */
export function keep(key, value) {
  try {
    localStorage.setItem(PREFIX + key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key));
  } catch {
    return null;
  }
}

export const forget = (key) => localStorage.removeItem(PREFIX + key);

export const randomId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

/** Names this tab across reloads. It is stored only between them, or a duplicate would share it. */
export const TAB = sessionStorage.getItem("tab") ?? randomId();
sessionStorage.removeItem("tab");
addEventListener("pagehide", () => sessionStorage.setItem("tab", TAB));
addEventListener("pageshow", () => sessionStorage.removeItem("tab"));

/** Pasted text stays with its tab until a job has it. Returns whether there was room. */
export function keepPaste(text) {
  try {
    sessionStorage.setItem("text", text);
    return true;
  } catch {
    return false;
  }
}

export const recallPaste = () => sessionStorage.getItem("text") ?? "";

/** The keys that begin with `start`, in order. */
export const keysFrom = (start) =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX + start))
    .map((key) => key.slice(PREFIX.length))
    .sort();
