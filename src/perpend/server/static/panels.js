// What lies behind a segment's text: its candidates, its history, and what the model weighed.

import { element, inLanguage, when } from "./dom.js";
import { textOf } from "./sheet.js";
import { coded, diffed, findingItem } from "./text.js";

const AUTHORS = { person: "by a person", memory: "from the memory", found: "found in the file" };
const ACTIONS = { edit: "Edited", approve: "Approved", retry: "Retried", term: "Redone for a term" };

export const author = (by) => by && (AUTHORS[by] ?? `by ${by}`);

/** The candidates, with equal ones as one. */
export const choices = (row) =>
  [...Map.groupBy(row.detailed ? row.candidates : [], (each) => each.text).values()].map((equal) => ({
    ...equal[0],
    origin: equal.map((each) => each.origin).join(", "),
  }));

export const candidateItems = (row, use) =>
  choices(row).map(({ origin, text, score, diff, findings }, at) => {
    const present = text && text === textOf(row);
    const key = at < 9 && element("kbd", { "aria-hidden": true }, String(at + 1));
    const button = element("button", { "aria-label": `Use ${origin}`, click: () => use(text) }, "Use ", key);
    return element(
      "li",
      { class: present ? "present" : false },
      element("div", {}, element("b", {}, origin), score !== null && element("small", {}, `score ${score.toFixed(1)}`)),
      element("p", inLanguage(row.sheet.target), present ? coded(text, row.codes) : diffed(diff, row.codes)),
      present ? element("small", {}, "In use") : text && button,
      !present && element("ul", { class: "findings" }, findings.map(findingItem)),
    );
  });

/** The newest comes first. */
export const historyItems = (row, use) =>
  row.history.toReversed().map(({ text, by, action, time, undone }) =>
    element(
      "li",
      { class: undone && "undone" },
      element(
        "div",
        {},
        element("b", {}, (ACTIONS[action] ?? "Before") + (undone ? ", undone" : "")),
        element("small", {}, time ? when(time) : author(by)),
      ),
      element("p", inLanguage(row.sheet.target), coded(text, row.codes)),
      text !== textOf(row) && element("button", { click: () => use(text) }, "Restore"),
    ),
  );

export function knowledgeItems({ knowledge: { keywords, topics, demonstration }, reasons, sheet }, addTerm) {
  const side = (pair, name) => element("bdi", inLanguage(sheet[name]), pair[name]);
  const keyword = (term) =>
    element(
      "button",
      { class: "chip", title: "Add to the glossary", click: () => addTerm(term.source, term.target) },
      side(term, "source"),
      " → ",
      side(term, "target"),
    );
  const facts = {
    Keywords: keywords.map(keyword),
    Topic: topics.length ? [element("bdi", {}, topics.join(", "))] : [],
    Demonstration: demonstration ? ["source", "target"].map((name) => element("p", {}, side(demonstration, name))) : [],
    Why: reasons.map((reason) => element("p", {}, reason)),
  };
  return Object.entries(facts)
    .filter(([, nodes]) => nodes.length)
    .flatMap(([name, nodes]) => [element("dt", {}, name), element("dd", {}, nodes)]);
}
