// The bar above a review: whether all is saved, and what concerns a whole file.

import { download, send } from "./api.js";
import { count, setText, show } from "./dom.js";
import { showTerms } from "./terms.js";

export class Bar {
  /** Stands in place of "Saved" until the next change. */
  #message = null;
  #hasSaved = false;

  constructor(review) {
    this.review = review;
    const parts = (this.parts = show("review-bar", document.getElementById("bar")));
    parts.help.addEventListener("click", () => parts.keys.showModal());
    parts.save.addEventListener("click", () => review.flush());
    parts.undo.addEventListener("click", () => review.undo());
    parts.terms.addEventListener("click", () => showTerms(parts.termsDialog, review));
    this.#onOutput(parts.download, "Downloaded", download);
    this.#onOutput(parts.copy, "Copied", async (url) => {
      await navigator.clipboard.writeText(await (await send("GET", url)).text());
    });
  }

  say(text, grave = false) {
    this.#message = { text, grave };
    this.draw();
  }

  /** A new action makes the last message stale. */
  hush() {
    this.#message = null;
  }

  draw() {
    const { parts, review } = this;
    const { sheet, sheets } = review;
    const problem = sheets.find(({ outbox }) => outbox.problem)?.outbox.problem;
    const isSaving = sheets.some(({ outbox }) => !outbox.empty);
    const { source, target } = sheet;
    document.title = `${review.sheets[1] ? count(review.sheets.length, "file") : sheet.name} · perpend`;
    parts.name.textContent = sheet.name;
    parts.pair.textContent = sheet.glossary ? `${source.name} → ${target.name}` : `${source.name}, rewritten`;
    parts.terms.hidden = !sheet.glossary;
    parts.copy.hidden = !(sheet.name.endsWith(".txt") && navigator.clipboard);
    parts.undo.disabled = !review.latest;
    parts.save.hidden = !problem;
    this.#hasSaved ||= isSaving;
    const idle = this.#hasSaved && !review.problems.size ? "Saved" : "";
    const state = { text: isSaving ? "Saving…" : idle, grave: false };
    const failure = problem && { text: `Not saved. ${problem.message}`, grave: true };
    const { text, grave } = failure || (this.#message ?? state);
    setText(parts.saved, text);
    parts.saved.classList.toggle("grave", grave);
  }

  #onOutput(button, done, action) {
    button.addEventListener("click", async () => {
      const { sheet } = this.review;
      if (!(await sheet.outbox.flush())) return;
      const failed = sheet.rows.filter((row) => row.status === "failed").length;
      const drafts = sheet.rows.filter((row) => row.draft).length;
      const caveats = [
        failed && `with ${count(failed, "segment")} still as in the ${sheet.source.name} original`,
        drafts && `without ${count(drafts, "draft")}`,
      ].filter(Boolean);
      action(sheet.url("output")).then(
        () => this.say([done, ...caveats].join(", "), caveats.length > 0),
        (problem) => this.say(problem.message, true),
      );
    });
  }
}
