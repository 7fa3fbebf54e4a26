// One segment among its neighbours, and what can be done to it.

import { count, element, inLanguage, number, onSubmit, show } from "./dom.js";
import { Editor } from "./editor.js";
import { author, candidateItems, choices, historyItems, knowledgeItems } from "./panels.js";
import { stateOf, textOf } from "./sheet.js";
import { putTerm } from "./terms.js";
import { badge, coded, findingItem, marked } from "./text.js";

const ASKING = "Asking the model… You can go on meanwhile.";
const NEIGHBOURS = { Before: -1, After: 1 };

export class Segment {
  #sending = false;
  #drawnFrom = "";
  #askedFor = -1;

  constructor(holder, row, review) {
    Object.assign(this, { row, review, sheet: row.sheet });
    const page = (this.page = show("segment-view", holder));
    const { source, target, glossary, takes_instructions } = this.sheet;
    page.title.textContent = `Segment ${number(row.at + 1)}`;
    page.place.textContent = row.place;
    page.sourceName.textContent = glossary ? source.name : "Original";
    page.targetName.textContent = glossary ? target.name : "Rewritten";
    for (const name of ["", ...Object.keys(NEIGHBOURS)]) {
      Object.assign(page[`source${name}`], inLanguage(source));
      Object.assign(page[`target${name}`], inLanguage(target));
    }
    page.instructionField.hidden = !takes_instructions;
    page.term.hidden = !glossary;
    this.editor = new Editor(page, row, (text) => this.#setDraft(text));
    this.#listen();
    if (row.draft !== undefined) this.edit(false);
    if (row.asking) page.notice.textContent = ASKING;
    row.detailed = false;
    this.draw();
  }

  edit(focus = true) {
    const { row, page } = this;
    this.#open(page.editForm);
    this.editor.fill(row.draft ?? (textOf(row) || row.source));
    if (focus) page.editor.focus();
  }

  /** With the editor open, it is the text in there that is meant. */
  async approve() {
    const { row, page } = this;
    if (!page.editForm.hidden && row.draft !== undefined) return page.editForm.requestSubmit();
    if (textOf(row) && (await this.#send("approve", textOf(row))) && this.#current) this.review.list.move(1);
  }

  pick(place) {
    const text = choices(this.row)[place]?.text;
    if (text) this.#send("edit", text);
  }

  retry() {
    if (!this.sheet.takes_instructions) return this.#askAgain();
    this.#open(this.page.retryForm);
    this.page.instruction.focus();
  }

  term(source = this.#selected(this.page.source), target = this.#selected(this.page.target)) {
    if (!this.sheet.glossary) return;
    const { termForm, termSource, termTarget } = this.page;
    this.#open(termForm);
    [termSource.value, termTarget.value] = [source, target];
    (source ? termTarget : termSource).select();
  }

  /** Leaves any form, and gives up what was typed in it. */
  cancel() {
    if (!this.page.editForm.hidden) this.#setDraft(undefined);
    this.#close();
  }

  draw() {
    const { page, row, sheet } = this;
    if (!row.detailed) this.#askForDetails();
    for (const [name, step] of Object.entries(NEIGHBOURS)) {
      const other = sheet.rows[row.at + step];
      for (const [side, text] of Object.entries(other ? { source: other.source, target: textOf(other) } : {})) {
        if (page[side + name].title === text) continue;
        page[side + name].title = text;
        page[side + name].replaceChildren(...coded(text, other.codes));
      }
    }
    page.status.replaceChildren(badge(stateOf(row)));
    this.#drawRepeats();
    // Drawing the same again would undo the reviewer's selection.
    const from = [row.version, row.unsent, page.editForm.hidden].join();
    if (from === this.#drawnFrom) return;
    this.#drawnFrom = from;
    const risk = row.text && row.status !== "approved" && `risk ${row.risk.toFixed(2)}`;
    page.by.textContent = [risk, row.detailed && author(row.by)].filter(Boolean).join(" · ");
    for (const [node, text] of [[page.source, row.source], [page.target, textOf(row)]]) {
      const nodes = element("p", {}, marked(text, row));
      if (nodes.innerHTML !== node.innerHTML) node.replaceChildren(...nodes.childNodes);
    }
    page.findings.replaceChildren(...row.findings.map(findingItem));
    page.approve.disabled = !textOf(row);
    if (row.detailed) this.#drawDetails();
  }

  get #current() {
    return this.page.title.isConnected;
  }

  get #forms() {
    return [this.page.editForm, this.page.retryForm, this.page.termForm];
  }

  /** The unreviewed segments with the same source, into the same language, that read otherwise. */
  get #repeats() {
    const { row, sheet } = this;
    if (row.status !== "approved") return [];
    const alike = (other) => other.source === row.source && other.sheet.target.tag === sheet.target.tag;
    const open = (other) => other.status !== "approved" && stateOf(other) === other.status && textOf(other) !== row.text;
    return row.plural ? [] : this.review.rows.filter((other) => alike(other) && !other.plural && open(other));
  }

  #listen() {
    const { page, review, row } = this;
    for (const name of ["approve", "edit", "retry", "term"]) page[name].addEventListener("click", () => this[name]());
    for (const [name, step] of Object.entries(NEIGHBOURS)) {
      const other = this.sheet.rows[row.at + step];
      for (const side of other ? ["source", "target"] : []) {
        page[side + name].addEventListener("click", () => review.list.reveal(other));
      }
    }
    page.target.addEventListener("click", () => getSelection().isCollapsed && this.edit());
    onSubmit(page.editForm, () => this.#send("edit", this.editor.text));
    onSubmit(page.retryForm, () => this.#askAgain());
    onSubmit(page.termForm, () => this.#addTerm());
    for (const form of this.#forms) form.addEventListener("reset", () => this.cancel());
  }

  #setDraft(text) {
    const was = stateOf(this.row);
    this.sheet.setDraft(this.row, text);
    if (stateOf(this.row) !== was) this.review.changed();
  }

  #open(form) {
    const { page } = this;
    for (const each of this.#forms) each.hidden = each !== form;
    page.target.hidden = form === page.editForm;
    page.actions.hidden = Boolean(form);
    page.problem.textContent = page.notice.textContent = "";
    this.review.changed();
  }

  /** A draft stays in sight. */
  #close() {
    if (this.row.draft === undefined) this.#open(null);
    else this.edit(false);
    if (this.#current) this.review.focusList();
  }

  #selected(node) {
    const selection = getSelection();
    return node.contains(selection.anchorNode) ? String(selection).trim() : "";
  }

  /** Says how something ended: here, or in the bar if the reviewer has gone on. */
  #report(notice, problem) {
    const shown = this.review.segment?.row === this.row && this.review.segment.page;
    if (shown) [shown.notice.textContent, shown.problem.textContent] = [notice, problem?.message ?? ""];
    else if (problem) this.review.say(`Segment ${this.row.at + 1}: ${problem.message}`, true);
  }

  /** Resolves to whether it was not refused. */
  async #send(action, text) {
    if (this.#sending) return false;
    const { row, review } = this;
    this.#sending = true;
    review.bar.hush();
    try {
      await review.outbox.add(row, action, text);
      if (row.draft === text) this.#setDraft(undefined);
      if (row.draft === undefined) this.#close();
      return true;
    } catch (problem) {
      row.detailed = false;
      this.#report("", problem);
      return false;
    } finally {
      this.#sending = false;
      review.changed();
    }
  }

  async #askAgain() {
    const { row, sheet, review } = this;
    if (row.asking) return;
    const [before, instruction] = [row.text, this.page.instruction.value];
    this.#close();
    this.#report(ASKING);
    review.bar.hush();
    row.asking = true;
    try {
      if (!(await review.outbox.flush())) throw review.outbox.problem;
      const { status } = row;
      const detail = await sheet.call("POST", `segments/${row.at}/retry`, { instruction });
      const overtaken = row.text !== before || row.status !== status || row.unsent !== undefined;
      row.detailed = false;
      review.took(sheet, detail, overtaken ? [] : [detail]);
      const outcome = detail.text === before ? "The model came to the same text." : "This is the new text.";
      this.#report(overtaken ? "You were quicker than the model, so your text stays." : outcome);
    } catch (problem) {
      this.#report("", problem);
    }
    row.asking = false;
  }

  #addTerm() {
    const term = { source: this.page.termSource.value, target: this.page.termTarget.value };
    this.#close();
    this.#report("Redoing the segments that hold it…");
    this.review.bar.hush();
    putTerm(this.review, this.sheet, term).then(
      (notice) => this.#report(notice),
      (problem) => this.#report("", problem),
    );
  }

  async #repeat(rows) {
    const { row, review } = this;
    const sent = rows.map((other, at) => {
      const joined = rows.slice(0, at).some(({ sheet }) => sheet === other.sheet);
      return review.outbox.add(other, "edit", row.text, joined);
    });
    review.focusList();
    const refused = (await Promise.allSettled(sent)).find(({ reason }) => reason)?.reason;
    this.#report(refused ? "" : `Used for ${count(rows.length, "repeat")}.`, refused);
  }

  async #askForDetails() {
    const { row, sheet } = this;
    const { version } = row;
    if (this.#askedFor === version) return;
    this.#askedFor = version;
    try {
      const detail = await sheet.call("GET", `segments/${row.at}`);
      if (row.version === version) sheet.update([detail]);
      this.review.changed();
    } catch (problem) {
      if (!this.review.outbox.problem) this.page.problem.textContent ||= problem.message;
    }
  }

  #drawDetails() {
    const { page, row } = this;
    const use = (text) => this.#send("edit", text);
    const panels = {
      candidates: candidateItems(row, use),
      history: historyItems(row, use),
      knowledge: knowledgeItems(row, (source, target) => this.term(source, target)),
    };
    for (const [name, items] of Object.entries(panels)) {
      page[name].replaceChildren(...items);
      page[`${name}Part`].hidden = !items.length;
    }
    page.note.textContent = row.note.replace(`Key: ${row.place}`, "").trim();
    if (page.editForm.hidden) this.editor.drawScreen(row.screen);
  }

  #drawRepeats() {
    const { repeats } = this.page;
    const size = this.#repeats.length;
    const offer = `This source has ${count(size, "unreviewed repeat")} with another text.`;
    repeats.hidden = !size;
    if (repeats.firstChild?.textContent === offer) return;
    repeats.replaceChildren(offer, element("button", { click: () => this.#repeat(this.#repeats) }, "Use this text there too"));
  }
}
