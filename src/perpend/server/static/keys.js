// Shortcuts, by the letter on the key, or by the key's place where the layout has no Latin letter.

function nameOf({ key, code, shiftKey }) {
  if (/^[a-z1-9/?]$/i.test(key)) return key.toLowerCase();
  if (code === "Slash") return shiftKey ? "?" : "/";
  if (code.startsWith("Digit")) return shiftKey ? "" : code.slice(-1);
  return code.startsWith("Key") && !/^[ -~]$/.test(key) ? code.slice(-1).toLowerCase() : key;
}

/** `actions` go by a key's name. In a field only `Escape` works, and in a dialog none. */
export function onKeys(actions, signal) {
  const listener = (event) => {
    if (event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
    const name = (event.ctrlKey || event.metaKey ? `Control+${event.shiftKey ? "Shift+" : ""}` : "") + nameOf(event);
    const typing = event.target.matches("input, textarea, select");
    if (!Object.hasOwn(actions, name) || (typing && name !== "Escape")) return;
    event.preventDefault();
    actions[name](event);
  };
  addEventListener("keydown", listener, { signal });
}
