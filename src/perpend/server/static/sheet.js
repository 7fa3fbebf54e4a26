// One file under review. Each request names the file and its edition, so none can reach another.

import { call } from "./api.js";
import { forget, keep, keysFrom, recall } from "./kept.js";

export class Sheet {
  /** Texts that this browser has kept for a segment which is gone. */
  homeless = [];

  static async open(path, file) {
    return new Sheet(path, await call("GET", `${path}/segments?file=${file}`));
  }

  constructor(path, listed) {
    Object.assign(this, listed, { path });
    for (const row of this.rows) Object.assign(row, { sheet: this, version: 0 });
    for (const { key, row, text } of this.kept("draft")) {
      forget(key);
      this.setDraft(row, text);
    }
  }

  url(action, query = {}) {
    return `${this.path}/${action}?${new URLSearchParams({ file: this.file, edition: this.edition, ...query })}`;
  }

  call(method, action, body) {
    return call(method, this.url(action), body);
  }

  /** Takes in rows from the server. Those without details lose the ones they had. */
  update(rows) {
    for (const fresh of rows) {
      const row = this.rows[fresh.at];
      Object.assign(row, { detailed: "by" in fresh, version: row.version + 1 }, fresh);
    }
  }

  /** An unfinished edit. Without `text`, it is given up. */
  setDraft(row, text) {
    const key = `${this.file}:draft:${row.at}`;
    row.draft = text;
    if (text === undefined) forget(key);
    else row.volatile = !keep(key, { id: row.id, source: row.source, text });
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
}

/** A row as the reviewer last left it, which the server may not know yet. */
export const textOf = (row) => row.unsent ?? row.text;

export const stateOf = (row) => (row.unsent !== undefined ? "unsent" : row.draft !== undefined ? "draft" : row.status);
