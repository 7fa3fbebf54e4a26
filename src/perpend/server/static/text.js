// Texts with their findings and differences marked.

import { element } from "./dom.js";

const STATUS = {
  failed: "Untranslated",
  flagged: "Needs a look",
  ok: "No finding",
  approved: "Approved",
  draft: "Your draft",
  saving: "Saving",
  unsent: "Not saved",
};

const FINDERS = { meaning: "Review", question: "The model asks", unclear: "Doubtful pair" };

export const badge = (status) => element("span", { class: `badge ${status}` }, STATUS[status]);

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** `text` cut so that every second part is one of `codes`. Lone signs need no direction. */
export function splitAtCodes(text, codes) {
  const wanted = codes.filter((code) => /^\S./.test(code) && /[\w{%]/.test(code));
  const longestFirst = wanted.toSorted((a, b) => b.length - a.length).map(literal);
  return wanted.length ? text.split(new RegExp(`(${longestFirst.join("|")})`)) : [text];
}

/** In right-to-left text, `%1$s` would otherwise read as `s$1%`. */
export const withCodes = (text, codes) =>
  splitAtCodes(text, codes).map((part, at) => (at % 2 ? element("bdi", { class: "code", dir: "ltr" }, part) : part));

/** `text`, with the first place of each finding's quote marked. */
export function withFindings(text, { findings, codes }) {
  const spans = findings
    .filter(({ quote }) => quote?.trim() && text.includes(quote))
    .map((finding) => ({ start: placeOf(finding.quote, text), finding }))
    .sort((a, b) => a.start - b.start);
  const nodes = [];
  let at = 0;
  for (const { start, finding } of spans) {
    if (start < at) continue;
    const { severity, message, quote } = finding;
    nodes.push(...withCodes(text.slice(at, start), codes));
    nodes.push(element("mark", { class: severity, title: message }, withCodes(quote, codes)));
    at = start + quote.length;
  }
  return [...nodes, ...withCodes(text.slice(at), codes)];
}

/** A whole word is likelier meant than a part of one: the 5 in "15 or 5". */
function placeOf(quote, text) {
  const whole = text.search(new RegExp(`(?<![\\p{L}\\p{N}])${literal(quote)}(?![\\p{L}\\p{N}])`, "u"));
  return whole < 0 ? text.indexOf(quote) : whole;
}

export const withChanges = (runs, codes) =>
  runs.flatMap(([change, text]) =>
    change === "same" ? withCodes(text, codes) : element(change === "added" ? "ins" : "del", {}, withCodes(text, codes)),
  );

export const findingItem = ({ severity, check, message }) =>
  element("li", { class: severity }, element("b", {}, FINDERS[check] ?? check), element("span", {}, message));
