// Building the page. Strings always become text nodes, so no source or reply is ever markup.

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** Fills `holder` from a template, and returns the template's elements by `data-part`. */
export function show(template, holder = document.getElementById("view")) {
  const content = document.getElementById(template).content.cloneNode(true);
  const parts = [...content.querySelectorAll("[data-part]")];
  holder.replaceChildren(content);
  return Object.fromEntries(parts.map((node) => [node.dataset.part, node]));
}

/** Setting the same text again would undo a selection, and be announced anew. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Shows a message, and scrolls to it if it is out of sight. */
export function showProblem(node, message) {
  node.textContent = message;
  if (message) node.scrollIntoView({ block: "nearest" });
}

/** Enter submits a form; within a text area, Ctrl+Enter does. */
export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
}

/** The attributes that give a text its direction, and CJK text the right glyphs. */
export const inLanguage = ({ tag, rtl }) => ({ lang: tag, dir: rtl ? "rtl" : "ltr" });

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

export const when = (seconds) =>
  new Date(seconds * 1000).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const number = (value) => value.toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
