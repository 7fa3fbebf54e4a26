// The review: the list beside the selected segment, for one file or many.

import { Bar } from "./bar.js";
import { element, show } from "./dom.js";
import { onKeys } from "./keys.js";
import { SegmentList } from "./list.js";
import { Outbox } from "./outbox.js";
import { Segment } from "./segment.js";
import { Sheet } from "./sheet.js";
import { warnings } from "./warnings.js";

export async function showReview(path, { files, ...about }, signal) {
  document.getElementById("view").replaceChildren(element("p", { class: "nothing" }, "Opening…"));
  const sheets = await Promise.all(files.map((file) => Sheet.open(path, file)));
  if (!signal.aborted) new Review(sheets, about, signal);
}

/** What the parts of the review share. */
class Review {
  #frame = 0;
  #warned = "";
  #undoing = Promise.resolve();

  constructor(sheets, about, signal) {
    Object.assign(this, { sheets, about, signal, rows: sheets.flatMap((sheet) => sheet.rows) });
    this.page = show("review-view");
    this.outbox = new Outbox(sheets, this, signal);
    this.bar = new Bar(this);
    this.list = new SegmentList(this.page, this, (row) => {
      this.page.detail.replaceChildren();
      this.segment = row ? new Segment(this.page.detail, row, this) : null;
      this.bar.draw();
    });
    this.#listen();
    this.#draw();
    this.focusList();
    if (!this.outbox.empty) this.outbox.flush();
  }

  /** The file of the selected segment. */
  get sheet() {
    return this.segment?.row.sheet ?? this.sheets[0];
  }

  /** The file whose change an undo takes back. */
  get latest() {
    return this.sheets.filter((sheet) => sheet.last_change).sort((a, b) => b.last_change - a.last_change)[0];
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

  /** Takes in what the server has changed by itself. */
  took(sheet, reply, rows = reply.rows) {
    sheet.update(rows);
    this.outbox.follow(sheet, reply);
  }

  undo() {
    this.#undoing = this.#undoing.then(() => this.#undo()).catch((problem) => this.say(problem.message, true));
  }

  async #undo() {
    if (!(await this.outbox.flush())) return;
    const sheet = this.latest;
    if (!sheet) return this.say("There is nothing to undo.");
    const reply = await sheet.call("POST", "undo");
    this.took(sheet, reply);
    this.list.reveal(sheet.rows[reply.rows[0].at]);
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
      a: () => this.segment?.approve(),
      e: () => this.segment?.edit(),
      r: () => this.segment?.retry(),
      t: () => this.segment?.term(),
      u: () => this.undo(),
      "Control+z": () => this.undo(),
      g: () => page.goTo.select(),
      "/": () => page.search.select(),
      "?": () => this.bar.parts.keys.showModal(),
      Escape: () => (page.detail.contains(document.activeElement) && this.segment ? this.segment.cancel() : this.focusList()),
    };
    onKeys(keys, signal);
    page.list.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      keys.e();
    });
    const volatile = () => this.outbox.volatile || this.rows.some((row) => row.volatile && row.draft !== undefined);
    addEventListener("beforeunload", (event) => volatile() && event.preventDefault(), { signal });
  }
}
