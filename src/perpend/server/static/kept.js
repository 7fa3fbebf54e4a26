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

/** The keys that begin with `start`, in order. */
export const keysFrom = (start) =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX + start))
    .map((key) => key.slice(PREFIX.length))
    .sort();
