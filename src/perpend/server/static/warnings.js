// What a reviewer must know of the files as a whole.

import { call } from "./api.js";
import { count, element } from "./dom.js";
import { forget } from "./kept.js";

const warning = (text, ...buttons) => element("li", { class: "actions" }, element("span", {}, text), buttons);

const button = (text, click) => element("button", { click }, text);

export function warnings(review) {
  const named = (sheet, text) => (review.sheets[1] ? `${sheet.name}: ${text}` : text);
  return [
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
  const failed = review.rows.filter((row) => row.status === "failed");
  if (!failed.length) return [];
  const { sheet } = failed[0];
  const resume = async () => {
    if (!(await review.outbox.flush())) return;
    call("POST", `${sheet.path}/resume`).then(review.about.onResume, (problem) => review.say(problem.message, true));
  };
  const what = `${count(failed.length, "segment")} without a ${sheet.glossary ? "translation" : "rewrite"}`;
  return [
    warning(
      `${what} will stay as in the ${sheet.source.name} original.`,
      button("Show", () => review.list.reveal(review.rows.find((row) => row.status === "failed"))),
      review.about.onResume && button("Ask the model again", resume),
    ),
  ];
}
