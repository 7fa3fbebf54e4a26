// Edits and approvals on their way to the disk. The browser keeps each until it is there.

import { forget, keep } from "./kept.js";

const REFUSALS = [400, 412, 413];
const RETRY_SECONDS = 5;

export class Outbox {
  /** Why the latest try failed. */
  problem = null;
  /** In order. One has an `opening` while the server holds it, perhaps only in memory. */
  #items = [];
  #sending = Promise.resolve();
  #saving = null;
  #made = 0;

  /** `review` hears when anything has `changed`, and of what it must `say`. */
  constructor(sheets, review, signal) {
    this.review = review;
    this.#items = sheets.flatMap((sheet) => sheet.kept("unsent").map((item) => ({ ...item, sheet })));
    for (const { row, text } of this.#items) row.unsent = text;
    const timer = setInterval(() => this.problem?.status === 0 && this.flush(), RETRY_SECONDS * 1000);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  get empty() {
    return !this.#items.length;
  }

  /** Whether closing the page now could lose something. */
  get volatile() {
    return this.#items.some((item) => item.volatile);
  }

  /** Resolves once the server has it or cannot be reached, and rejects if it is refused. */
  async add(row, action, text, joined = false) {
    const key = `${row.sheet.file}:unsent:${Date.now()}-${String(this.#made++).padStart(6, "0")}`;
    const stored = { id: row.id, source: row.source, action, text, joined };
    const item = { ...stored, key, row, sheet: row.sheet, volatile: !keep(key, stored), awaited: true };
    this.#items.push(item);
    await this.#send();
    item.awaited = false;
    this.#save();
    if (item.refusal) throw item.refusal;
  }

  /** Follows a change that the server has made itself, such as a retry, to the disk. */
  follow(sheet, { opening }) {
    sheet.last_change = Date.now() / 1000;
    this.#items.push({ sheet, opening });
    this.#save();
  }

  /** Resolves to whether all is on disk. */
  async flush() {
    await this.#send();
    await this.#save();
    return this.empty;
  }

  #send() {
    return (this.#sending = this.#sending.then(async () => {
      this.problem = null;
      for (let item; !this.problem && (item = this.#items.find((each) => !each.opening)); ) {
        await this.#deliver(item);
      }
    }));
  }

  async #deliver(item) {
    const { row, sheet, action, text, joined } = item;
    try {
      const detail = await (action === "approve"
        ? sheet.call("POST", `segments/${row.at}/approve`, { text })
        : sheet.call("PUT", `segments/${row.at}`, { text, joined }));
      item.opening = detail.opening;
      sheet.update([detail]);
      sheet.last_change = Date.now() / 1000;
      const earlier = this.#items.slice(0, Math.max(this.#items.indexOf(item), 0));
      if (action === "edit") this.#drop(earlier.filter((each) => each.row === row));
    } catch (problem) {
      if (!REFUSALS.includes(problem.status)) return this.#fail(problem);
      item.refusal = problem;
      this.#drop([item]);
      if (action === "edit") sheet.setDraft(row, row.draft ?? text);
      if (!item.awaited) this.review.say(`Segment ${row.at + 1} was refused. ${problem.message}`, true);
    }
    this.review.changed();
  }

  /** One save at a time. It covers all that the server had when it began. */
  #save() {
    this.review.changed();
    return (this.#saving ??= this.#confirmAll().then(() => {
      this.#saving = null;
      this.review.changed();
    }));
  }

  async #confirmAll() {
    for (let item; !this.problem && (item = this.#items.find((each) => each.opening)); ) {
      await this.#confirm(item.sheet).catch((problem) => this.#fail(problem));
    }
  }

  async #confirm(sheet) {
    const taken = this.#items.filter((item) => item.sheet === sheet && item.opening);
    await sheet.call("POST", "save");
    const state = await sheet.call("GET", "state");
    Object.assign(sheet, state);
    const lost = taken.filter((item) => item.opening !== state.opening);
    if (!lost.length) return this.#drop(taken);
    // The server has restarted. A person's changes are sent again, and its own may be gone.
    const own = lost.filter((item) => !item.row);
    if (own.length) sheet.update((await sheet.call("GET", "segments")).rows);
    this.#drop(own);
    this.#forgetOpenings();
    await this.#send();
  }

  #fail(problem) {
    this.problem = problem;
    this.#forgetOpenings();
    for (const { row, text } of this.#items) if (row) row.unsent = text;
    this.review.changed();
  }

  #forgetOpenings() {
    for (const item of this.#items) if (item.row) item.opening = null;
  }

  #drop(items) {
    this.#items = this.#items.filter((item) => !items.includes(item));
    for (const { row, key } of items.filter((item) => item.row)) {
      forget(key);
      if (row.unsent !== undefined) row.unsent = this.#items.findLast((item) => item.row === row)?.text;
    }
  }
}
