// One file's edits and approvals on their way to the disk. The browser keeps each until it is there.

import { forget, keep, TAB } from "./kept.js";

const REFUSALS = [400, 412, 413];

export class Outbox {
  /** Why the latest try failed. */
  problem = null;
  /** In order. One has an `opening` while the server holds it, perhaps only in memory. */
  #items = [];
  #sending = Promise.resolve();
  #saving = null;
  #made = 0;

  /** `review` hears when anything has `changed`, and what the server has `refused`. */
  constructor(sheet, review) {
    Object.assign(this, { sheet, review });
    this.#items = sheet.kept("unsent");
    for (const { row, text } of this.#items) row.unsent = text;
  }

  get empty() {
    return !this.#items.length;
  }

  /** Whether closing the page now could lose something. */
  get volatile() {
    return this.#items.some((item) => item.volatile);
  }

  /** The row shows `text` at once. `replaces` is the server's text that the reviewer has seen. */
  async add(row, action, { text, replaces = row.text, group = "" }) {
    const key = `${this.sheet.file}:unsent:${Date.now()}-${String(this.#made++).padStart(6, "0")}:${TAB}`;
    const item = { key, row, action, text, replaces, group, tab: TAB };
    this.#store(item);
    this.#items.push(item);
    row.unsent = text;
    this.sheet.last_change = Date.now() / 1000;
    this.review.changed();
    await this.#send();
    this.#save();
  }

  /** Follows a change that the server has made itself, such as a retry, to the disk. */
  follow({ opening }) {
    this.sheet.last_change = Date.now() / 1000;
    this.#items.push({ opening });
    this.#save();
  }

  /** Resolves to whether all is on disk. */
  async flush() {
    await this.#send();
    await this.#save();
    return this.empty;
  }

  #store(item) {
    const { key, row, action, text, replaces, group, tab } = item;
    item.volatile = !keep(key, { id: row.id, source: row.source, action, text, replaces, group, tab });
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
    const { row, action, text, replaces, group = "", tab = TAB } = item;
    try {
      const details = await (action === "approve"
        ? this.sheet.call("POST", `segments/${row.at}/approve`, { text }, { tab })
        : this.sheet.call("PUT", `segments/${row.at}`, { text, replaces }, { tab, group }));
      item.opening = details.opening;
      this.sheet.takeDetails(details);
      if (action === "edit") this.#supersede(item);
    } catch (problem) {
      if (!REFUSALS.includes(problem.status)) return this.#fail(problem);
      if (problem.status === 412) await this.sheet.refresh().catch(() => {});
      this.review.refused(item, problem);
      this.#drop([item]);
    }
    this.#showUnsent(row);
    this.review.changed();
  }

  /** Should the server lose them all, this edit is sent in place of the row's earlier ones. */
  #supersede(item) {
    const earlier = this.#items.slice(0, this.#items.indexOf(item)).filter((each) => each.row === item.row);
    if (!earlier.length) return;
    item.replaces = earlier[0].replaces;
    this.#store(item);
    this.#drop(earlier);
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
    while (!this.problem && this.#items.some((item) => item.opening)) {
      await this.#confirm().catch((problem) => this.#fail(problem));
    }
  }

  async #confirm() {
    const taken = this.#items.filter((item) => item.opening);
    await this.sheet.call("POST", "save");
    await this.sheet.refresh();
    const lost = taken.filter((item) => item.opening !== this.sheet.opening);
    if (!lost.length) return this.#drop(taken);
    // The server has restarted. A person's changes are sent again, and its own may be gone.
    this.#drop(lost.filter((item) => !item.row));
    this.#markUnsent();
    await this.#send();
  }

  #fail(problem) {
    this.problem = problem;
    this.#markUnsent();
    this.review.changed();
  }

  #markUnsent() {
    for (const item of this.#items.filter(({ row }) => row)) [item.opening, item.row.unsent] = [null, item.text];
  }

  #showUnsent(row) {
    row.unsent = this.#items.findLast((item) => item.row === row && !item.opening)?.text;
  }

  #drop(items) {
    this.#items = this.#items.filter((item) => !items.includes(item));
    for (const { row, key } of items.filter((item) => item.row)) {
      forget(key);
      this.#showUnsent(row);
    }
  }
}
