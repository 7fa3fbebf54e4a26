// One file under review. Each request names the file and its edition, so none can reach another.

import { call } from "./api.js";
import { forget, keep, keysFrom, recall, TAB } from "./kept.js";

/** Stands among the names of checks, for the lines that no model has read again. */
export const NOT_REVIEWED = "not reviewed by a model";

export class Sheet {
  /** Texts that this browser has kept for a segment which is gone. */
  homeless = [];
  /** Why the server cannot work on the file now. */
  problem = null;
  /** How many rows have each status and each check, so that no change needs a pass over all. */
  statuses = new Map();
  checks = new Map();

  static async open(path, file) {
    return new Sheet(path, await call("GET", `${path}/segments?file=${file}&tab=${TAB}`));
  }

  constructor(path, listed) {
    Object.assign(this, listed, { path });
    for (const row of this.rows) {
      Object.assign(row, { sheet: this, opening: this.opening, revision: this.revision, version: 0 });
      this.#count(row, 1);
    }
    // Of two tabs' drafts for one row, the other one stays stored until its turn comes.
    for (const { row, key, text, replaces } of this.kept("draft")) {
      if (text === row.text) forget(key);
      else if (!row.draft || key.endsWith(TAB)) row.draft = { key, text, replaces };
    }
  }

  url(action, query = {}) {
    return `${this.path}/${action}?${new URLSearchParams({ file: this.file, edition: this.edition, tab: TAB, ...query })}`;
  }

  call(method, action, body, query) {
    return call(method, this.url(action, query), body);
  }

  /** Takes in what has changed on the server, by whatever tab or program. */
  async refresh() {
    const { rows, ...state } = await this.call("GET", "state", undefined, { opening: this.opening, revision: this.revision });
    if (state.opening !== this.opening || state.revision >= this.revision) Object.assign(this, state);
    this.takeRows({ ...state, rows });
  }

  /** Resolves once the row has the candidates, history and knowledge of its present text. */
  async fetchDetails(row) {
    while (!row.details) {
      row.fetching ??= this.call("GET", `segments/${row.at}`).finally(() => (row.fetching = null));
      this.takeDetails(await row.fetching);
    }
  }

  takeRows({ rows, opening, revision }) {
    for (const fresh of rows) {
      const row = this.rows[fresh.at];
      if (opening !== row.opening || revision > row.revision) this.#replace(row, { ...fresh, opening, revision }, null);
    }
  }

  /** A reply that a later one has overtaken is dropped. */
  takeDetails(details) {
    const row = this.rows[details.at];
    if (details.opening !== row.opening || details.revision >= row.revision) this.#replace(row, details, details);
  }

  /** Keeps an unfinished edit: its `text`, and the text that it `replaces`. */
  keepDraft(row, { text, replaces, ...marks }) {
    this.dropDraft(row);
    const key = `${this.file}:draft:${row.at}:${TAB}`;
    row.draft = { ...marks, key, text, replaces, volatile: !keep(key, { id: row.id, source: row.source, text, replaces }) };
  }

  /** The tab that a draft came from may have typed on since. */
  dropDraft(row) {
    if (row.draft && recall(row.draft.key)?.text === row.draft.text) forget(row.draft.key);
    row.draft = null;
  }

  /** What this browser has kept of one kind, each with its row, wherever that has moved. */
  kept(kind) {
    const found = keysFrom(`${this.file}:${kind}:`).map((key) => {
      const stored = recall(key) ?? {};
      const alike = this.rows.filter((row) => row.source === stored.source);
      return { ...stored, key, row: alike.find((row) => row.id === stored.id) ?? alike[0] };
    });
    this.homeless.push(...found.filter(({ row }) => !row));
    return found.filter(({ row }) => row);
  }

  #replace(row, fresh, details) {
    this.#count(row, -1);
    Object.assign(row, fresh, { details, searchable: null, version: row.version + 1 });
    this.#count(row, 1);
  }

  #count(row, step) {
    const add = (tally, name) => tally.set(name, (tally.get(name) ?? 0) + step);
    add(this.statuses, row.status);
    for (const check of checksOf(row)) add(this.checks, check);
  }
}

export const isByModel = (row) => Boolean(row.text) && !["person", "found", "memory", "source", ""].includes(row.by);

export const checksOf = (row) => [
  ...row.findings.filter((finding) => !finding.accepted).map((finding) => finding.check),
  ...(isByModel(row) && !row.reviewed ? [NOT_REVIEWED] : []),
];

/** A row as the reviewer last left it, which the server may not know yet. */
export const textOf = (row) => row.unsent ?? row.text;

export function stateOf(row) {
  if (row.unsent !== undefined) return row.sheet.outbox.problem ? "unsent" : "saving";
  return row.draft ? "draft" : row.status;
}

/** As the file or the command calls it. */
export const nameOf = (row) => `${row.start === null ? "Segment" : "Cue"} ${row.number}`;
