// The review: the list beside the selected segment, for one file or many.

import { Bar } from "./bar.js";
import { element, pause, show } from "./dom.js";
import { onKeys } from "./keys.js";
import { SegmentList } from "./list.js";
import { Outbox } from "./outbox.js";
import { Segment } from "./segment.js";
import { Sheet } from "./sheet.js";
import { warnings } from "./warnings.js";

const POLL_SECONDS = 2;

/** A file that cannot be opened becomes a notice, unless none can. */
export async function showReview(path, { files, notices, onResume }, signal) {
  document.getElementById("view").replaceChildren(element("p", { class: "nothing" }, "Opening…"));
  const opened = await Promise.allSettled(files.map((file) => Sheet.open(path, file)));
  const sheets = opened.map(({ value }) => value).filter(Boolean);
  const problems = opened.map(({ reason }) => reason).filter(Boolean);
  if (!sheets.length) throw problems[0];
  notices = [...new Set([...notices, ...problems.map(({ message }) => message)])];
  if (!signal.aborted) new Review(sheets, { notices, onResume }, signal);
}

/** What the parts of the review share. */
class Review {
  /** For each row on which something failed, the message. It stays until the reviewer acts. */
  problems = new Map();
  #frame = 0;
  #warned = "";
  #queue = Promise.resolve();

  constructor(sheets, about, signal) {
    Object.assign(this, { sheets, about, signal, rows: sheets.flatMap((sheet) => sheet.rows) });
    this.bySource = Map.groupBy(this.rows, (row) => row.source);
    this.page = show("review-view");
    for (const sheet of sheets) sheet.outbox = new Outbox(sheet, this);
    this.bar = new Bar(this);
    this.list = new SegmentList(this.page, this, (row, next) => {
      this.page.detail.replaceChildren();
      this.segment = row ? new Segment(this.page.detail, row, this) : null;
      next?.sheet.fetchDetails(next).catch(() => {});
      this.bar.draw();
      if (this.problems.size) this.changed();
    });
    this.#listen();
    this.#draw();
    this.focusList();
    this.flush();
    this.#followOthers();
  }

  /** The file of the selected segment. */
  get sheet() {
    return this.segment?.row.sheet ?? this.sheets[0];
  }

  /** The file whose change an undo takes back. */
  get latest() {
    return this.sheets.filter((sheet) => sheet.last_change).sort((a, b) => b.last_change - a.last_change)[0];
  }

  flush() {
    return Promise.all(this.sheets.map(({ outbox }) => outbox.empty || outbox.flush()));
  }

  focusList() {
    this.page.list.focus({ preventScroll: true });
  }

  say(message, grave = false) {
    this.bar.say(message, grave);
  }

  /** Many changes in a row are drawn once. */
  changed() {
    if (this.signal.aborted) return;
    this.bar.draw();
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (!this.signal.aborted) this.#draw();
    });
  }

  /** Shows a problem beside the row, or above the list if the reviewer has gone on. */
  report(row, problem) {
    this.problems.set(row, problem.message);
    this.changed();
  }

  /** A refused edit becomes a draft again. Once both texts are shown, it may replace the other. */
  refused({ row, action, text, replaces }, problem) {
    const conflict = problem.status === 412;
    if (action === "edit" && !row.draft) row.sheet.keepDraft(row, { text, conflict, replaces: conflict ? row.text : replaces });
    this.report(row, problem);
    if (action === "edit" && this.segment?.row === row) this.segment.reopen();
  }

  /** Work on several files runs in turn, so that an undo meets all of a term's lines. */
  inTurn(work) {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  undo() {
    const from = this.segment;
    this.bar.hush();
    this.inTurn(async () => {
      const row = await this.#undo();
      // A reviewer who has gone on, or begun to type, is left there.
      if (row && this.segment === from && !document.activeElement.matches("input, textarea")) this.list.reveal(row);
    }).catch((problem) => this.say(problem.message, true));
  }

  /** Resolves to the first row that it took back. */
  async #undo() {
    await this.flush();
    const { latest } = this;
    if (!latest) return this.say("There is nothing to undo.");
    const together = this.sheets.filter((sheet) => sheet === latest || (sheet.last_group && sheet.last_group === latest.last_group));
    const rows = [];
    for (const sheet of together.sort((a, b) => a.last_change - b.last_change)) {
      if (sheet.outbox.problem) throw sheet.outbox.problem;
      const reply = await sheet.call("POST", "undo");
      sheet.takeRows(reply);
      sheet.outbox.follow(reply);
      rows.push(...reply.rows.map(({ at }) => sheet.rows[at]));
    }
    return rows[0];
  }

  /** Asks for the selected file's news, and for those of one more file in turn. */
  async #followOthers() {
    for (let turn = 0; !this.signal.aborted; turn++) {
      await pause(POLL_SECONDS);
      const stuck = this.sheets.filter((sheet) => sheet.problem || sheet.outbox.problem);
      const due = new Set([this.sheet, this.sheets[turn % this.sheets.length], ...stuck]);
      if (!document.hidden && !this.signal.aborted) await Promise.all([...due].map((sheet) => this.#poll(sheet)));
    }
  }

  async #poll(sheet) {
    try {
      await sheet.refresh();
      sheet.problem = null;
      if (sheet.outbox.problem) sheet.outbox.flush();
    } catch (problem) {
      if (problem.status) sheet.problem = problem;
    }
    this.changed();
  }

  #draw() {
    this.list.draw();
    this.segment?.draw();
    const items = warnings(this);
    const said = items.map((item) => item.textContent).join();
    if (said !== this.#warned) this.page.warnings.replaceChildren(...items);
    this.#warned = said;
  }

  #listen() {
    const { page, signal } = this;
    const picks = Array.from({ length: 9 }, (_, at) => [at + 1, () => this.segment?.pick(at)]);
    const keys = {
      ...Object.fromEntries(picks),
      j: () => this.list.move(1),
      k: () => this.list.move(-1),
      a: ({ repeat }) => repeat || this.segment?.approve(),
      e: () => this.segment?.edit(),
      r: () => this.segment?.retry(),
      t: () => this.segment?.term(),
      u: () => this.undo(),
      "Control+z": () => this.undo(),
      g: () => page.goTo.select(),
      "/": () => page.search.select(),
      "?": () => this.bar.parts.keys.showModal(),
      Escape: () => (page.detail.contains(document.activeElement) && this.segment ? this.segment.close() : this.focusList()),
    };
    onKeys(keys, signal);
    page.list.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      keys.e();
    });
    addEventListener("focus", () => this.#poll(this.sheet), { signal });
    const volatile = () => this.sheets.some(({ outbox }) => outbox.volatile) || this.rows.some((row) => row.draft?.volatile);
    addEventListener("beforeunload", (event) => volatile() && event.preventDefault(), { signal });
  }
}
