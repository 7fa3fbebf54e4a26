// What a correction suggests for other lines: its repeats, and those with a term that it changed.

import { count, element } from "./dom.js";
import { randomId } from "./kept.js";
import { stateOf, textOf } from "./sheet.js";

const offer = (text, buttons) =>
  element(
    "li",
    { class: "notice actions" },
    element("span", {}, text),
    Object.entries(buttons).map(([label, click]) => element("button", { click }, label)),
  );

export class Offers {
  #terms = [];
  #askedFor = null;
  #said = "";

  constructor(holder, segment) {
    Object.assign(this, { holder, segment, row: segment.row, review: segment.review });
  }

  draw() {
    this.#askForTerms();
    const items = [...this.#repeatOffers(), ...this.#termOffers()];
    const said = items.map((item) => item.textContent).join();
    if (said !== this.#said) this.holder.replaceChildren(...items);
    this.#said = said;
  }

  /** The unreviewed segments with the same source, into the same language, that read otherwise. */
  get #repeats() {
    const { row } = this;
    if (row.status !== "approved" || row.plural) return [];
    const isOpen = (other) => other.status !== "approved" && stateOf(other) === other.status && textOf(other) !== row.text;
    const isAlike = (other) => other.sheet.target.tag === row.sheet.target.tag && !other.plural;
    return this.review.bySource.get(row.source).filter((other) => isAlike(other) && isOpen(other));
  }

  #repeatOffers() {
    const size = this.#repeats.length;
    const text = `This source has ${count(size, "unreviewed repeat")} with another text.`;
    return size ? [offer(text, { "Use this text there too": () => this.#useForRepeats() })] : [];
  }

  #useForRepeats() {
    const [rows, group] = [this.#repeats, randomId()];
    for (const other of rows) other.sheet.outbox.add(other, "edit", { text: this.row.text, group });
    this.review.focusList();
    this.segment.tell(`Used for ${count(rows.length, "repeat")}.`);
  }

  #termOffers() {
    return this.#terms.flatMap(({ source, old, new: target, rows }) => {
      const left = rows.filter(({ row, text }) => row.text === text).map(({ row }) => row);
      const text = `You changed “${old}” to “${target}”. It is still used for “${source}” in ${count(left.length, "other line")}.`;
      const buttons = {
        "Show them": () => this.review.list.showOnly(left, `“${source}” as “${old}”`),
        "Make it a term": () => this.segment.term(source, target),
      };
      return left.length ? [offer(text, buttons)] : [];
    });
  }

  async #askForTerms() {
    const { row, review } = this;
    const { text } = row;
    if (!row.details || this.#askedFor === text) return;
    [this.#askedFor, this.#terms] = [text, []];
    if (row.details.history.findLast(({ undone }) => !undone)?.action !== "edit") return;
    const terms = await row.sheet.call("GET", `segments/${row.at}/terms`).catch(() => []);
    if (row.text !== text) return;
    const find = ({ file, at }) => review.sheets.find((sheet) => sheet.file === file)?.rows[at] ?? [];
    this.#terms = terms.map((term) => ({ ...term, rows: term.rows.flatMap(find).map((row) => ({ row, text: row.text })) }));
    review.changed();
  }
}
