// What lies behind a segment's text: the review's rewrite, other drafts, history, and the brief.

import { element, inLanguage, when } from "./dom.js";
import { isByModel, textOf } from "./sheet.js";
import { findingItem, withChanges, withCodes } from "./text.js";

const AUTHORS = { person: "by a person", memory: "from the memory", found: "found in the file", source: "kept as in the source" };
const ACTIONS = { edit: "Edited", approve: "Approved", retry: "Retried", term: "Redone for a term" };

export const author = (by) => by && (AUTHORS[by] ?? `by ${by}`);

export const reviewState = (row) => isByModel(row) && (row.reviewed ? "reviewed by a model" : "not reviewed by a model");

/** The way to take the choice at this place, or word that it is taken. */
function useButton(row, place, name, use) {
  const text = row.choices[place];
  if (text === textOf(row)) return text && element("small", { class: "in-use" }, "In use");
  const key = place < 9 && element("kbd", { "aria-hidden": true }, String(place + 1));
  return text && element("button", { "aria-label": `Use ${name}`, click: () => use(text) }, "Use ", key);
}

/** The draft with what its rewrite drops, beside the rewrite with what it adds. */
export function rewriteItems(row, use) {
  const { rewrite } = row.details;
  const side = (name, place, hidden) =>
    element(
      "li",
      {},
      element("div", {}, element("h3", {}, name), useButton(row, place, `the ${name.toLowerCase()}`, use)),
      element("p", inLanguage(row.sheet.target), withChanges(rewrite.filter(([change]) => change !== hidden), row.codes)),
    );
  return rewrite ? [side("Draft", 0, "added"), side("Rewrite", 1, "removed")] : [];
}

/** The other drafts, with equal ones as one. The present text alone is no choice. */
export function candidateItems(row, use) {
  const { candidates, rewrite } = row.details;
  if (row.choices.every((text) => text === textOf(row))) return [];
  const items = row.choices.map((text, place) => {
    const equal = candidates.filter((each) => each.text === text);
    const [{ score, diff, findings }, origin] = [equal[0], equal.map((each) => each.origin).join(", ")];
    const present = text && text === textOf(row);
    return element(
      "li",
      {},
      element("div", {}, element("b", {}, origin), score !== null && element("small", {}, `score ${score.toFixed(1)}`)),
      element("p", inLanguage(row.sheet.target), present ? withCodes(text, row.codes) : withChanges(diff, row.codes)),
      useButton(row, place, origin, use),
      !present && element("ul", { class: "findings" }, findings.map(findingItem)),
    );
  });
  return items.slice(rewrite ? 2 : 0);
}

/** The newest comes first. */
export const historyItems = (row, use) =>
  row.details.history.toReversed().map(({ text, by, action, time, undone }) =>
    element(
      "li",
      { class: undone && "undone" },
      element(
        "div",
        {},
        element("b", {}, (ACTIONS[action] ?? "Before") + (undone ? ", undone" : "")),
        element("small", {}, time ? when(time) : author(by)),
      ),
      element("p", inLanguage(row.sheet.target), withCodes(text, row.codes)),
      text !== textOf(row) && element("button", { click: () => use(text) }, "Restore"),
    ),
  );

export function knowledgeItems({ details, sheet }, editTerm) {
  const { keywords, topics, demonstration } = details.knowledge;
  const side = (pair, name) => element("bdi", inLanguage(sheet[name]), pair[name]);
  const chip = (term) =>
    element(
      "button",
      { class: "chip", title: "Set it in the glossary", click: () => editTerm(term.source, term.target) },
      side(term, "source"),
      " → ",
      side(term, "target"),
    );
  const example = (pair) => element("p", { class: "example" }, side(pair, "source"), side(pair, "target"));
  const isNew = (pair) => ![...details.terms, ...details.examples].some((each) => each.source === pair.source && each.target === pair.target);
  const facts = {
    "Terms given": details.terms.map(chip),
    "Examples given": details.examples.map(example),
    Keywords: keywords.filter(isNew).map(chip),
    Topic: topics.length ? [element("bdi", {}, topics.join(", "))] : [],
    "Its own example": [demonstration ?? []].flat().filter(isNew).map(example),
    Why: (details.candidates.length > 1 || details.reasons.length > 1 ? details.reasons : []).map((reason) => element("p", {}, reason)),
  };
  return Object.entries(facts)
    .filter(([, nodes]) => nodes.length)
    .flatMap(([name, nodes]) => [element("dt", {}, name), element("dd", {}, nodes)]);
}
