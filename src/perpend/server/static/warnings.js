// What a reviewer must know of the files as a whole.

import { call } from "./api.js";
import { count, element, sum } from "./dom.js";
import { forget } from "./kept.js";
import { nameOf } from "./sheet.js";

const warning = (text, ...buttons) => element("li", { class: "actions" }, element("span", {}, text), buttons);

const button = (text, click) => element("button", { click }, text);

export function warnings(review) {
  const named = (sheet, text) => (review.sheets[1] ? `${sheet.name}: ${text}` : text);
  return [
    ...[...review.problems]
      .filter(([row]) => row !== review.segment?.row)
      .map(([row, message]) =>
        warning(
          named(row.sheet, `${nameOf(row)}: ${message}`),
          button("Show", () => review.list.reveal(row)),
          button("Dismiss", () => {
            review.problems.delete(row);
            review.changed();
          }),
        ),
      ),
    ...[...new Set(review.sheets.flatMap(({ problem }) => problem?.message ?? []))].map((message) =>
      warning(message, button("Reload", () => location.reload())),
    ),
    ...untranslated(review),
    ...review.about.notices.map((text) => warning(text)),
    ...review.sheets.flatMap((sheet) => [
      ...sheet.notices.map((text) => warning(named(sheet, text))),
      ...sheet.homeless.map((kept) =>
        warning(
          named(sheet, `Your text “${kept.text}” was not saved, and its source is gone.`),
          button("Discard it", () => {
            forget(kept.key);
            sheet.homeless = sheet.homeless.filter((each) => each !== kept);
            review.changed();
          }),
        ),
      ),
    ]),
  ];
}

function untranslated(review) {
  const failed = sum(review.sheets.map(({ statuses }) => statuses.get("failed") ?? 0));
  if (!failed) return [];
  const sheet = review.sheets.find(({ statuses }) => statuses.get("failed"));
  const resume = async () => {
    if (!(await sheet.outbox.flush())) return;
    call("POST", `${sheet.path}/resume`).then(review.about.onResume, (problem) => review.say(problem.message, true));
  };
  const what = `${count(failed, "segment")} without a ${sheet.glossary ? "translation" : "rewrite"}`;
  return [
    warning(
      `${what} will stay as in the ${sheet.source.name} original.`,
      button("Show", () => review.list.reveal(review.rows.find((row) => row.status === "failed"))),
      review.about.onResume && button("Ask the model again", resume),
    ),
  ];
}
