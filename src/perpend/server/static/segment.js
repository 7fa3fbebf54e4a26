// One segment among its neighbours, and what can be done to it. No key waits for the server.

import { element, inLanguage, onSubmit, setText, show } from "./dom.js";
import { Editor } from "./editor.js";
import { Offers } from "./offers.js";
import { author, candidateItems, historyItems, knowledgeItems, reviewState, rewriteItems } from "./panels.js";
import { Pictures } from "./pictures.js";
import { nameOf, stateOf, textOf } from "./sheet.js";
import { putTerm } from "./terms.js";
import { badge, findingItem, withCodes, withFindings } from "./text.js";

const ASKING = "Asking the model… You can go on meanwhile.";
const NEIGHBOURS = { Before: -1, After: 1 };
const FIELDS = ["instruction", "termSource", "termTarget"];

export class Segment {
  #drawnFrom = "";
  #askedFor = -1;
  /** The server's text when the editor was opened. */
  #seen = "";

  constructor(holder, row, review) {
    Object.assign(this, { row, review, sheet: row.sheet });
    const page = (this.page = show("segment-view", holder));
    const { source, target, glossary } = this.sheet;
    page.title.textContent = nameOf(row);
    page.place.textContent = row.start === null ? row.place : `${row.place} · segment ${row.id}`;
    page.sourceName.textContent = glossary ? source.name : "Original";
    page.targetName.textContent = glossary ? target.name : "Rewritten";
    for (const name of ["", ...Object.keys(NEIGHBOURS)]) {
      Object.assign(page[`source${name}`], inLanguage(source));
      Object.assign(page[`target${name}`], inLanguage(target));
    }
    for (const name of ["rival", "draftText"]) Object.assign(page[name], inLanguage(target));
    page.term.hidden = !glossary;
    this.editor = new Editor(page, row, (text) => this.#typed(text));
    this.offers = new Offers(page.offers, this);
    this.pictures = new Pictures(page.pictures, row);
    this.#listen();
    if (row.draft && !row.draft.aside) this.#openEditor();
    if (row.asking) page.notice.textContent = ASKING;
    this.draw();
  }

  edit() {
    this.#openEditor();
    this.page.editor.focus();
  }

  /** Shows a refused edit again, unless the reviewer is typing elsewhere. */
  reopen() {
    const isIdle = !document.activeElement.matches("input, textarea");
    if (isIdle) this.edit();
  }

  /** With the editor open, it is the text in there that is meant. */
  approve() {
    const { row, page } = this;
    if (!page.editForm.hidden && row.draft) return page.editForm.requestSubmit();
    if (!textOf(row)) return;
    this.#send("approve", { text: textOf(row) });
    this.review.list.move(1);
  }

  pick(place) {
    const text = this.row.choices[place];
    if (text) this.#send("edit", { text });
  }

  retry() {
    if (!this.sheet.takes_instructions) return this.#askAgain();
    this.#open(this.page.retryForm);
    this.page.instruction.select();
  }

  term(source = this.#selection(this.page.source), target = this.#selection(this.page.target)) {
    if (!this.sheet.glossary) return;
    const { termForm, termSource, termTarget } = this.page;
    this.#open(termForm);
    if (source || target) [termSource.value, termTarget.value] = [source, target];
    (source ? termTarget : termSource).select();
  }

  /** Leaves any form. What was typed in it is kept. */
  close() {
    if (this.row.draft) this.row.draft.aside = true;
    this.#open(null);
    this.review.focusList();
  }

  /** Says how something ended: here, or in the bar if the reviewer has gone on. */
  tell(notice) {
    const { segment } = this.review;
    if (segment?.row === this.row) segment.page.notice.replaceChildren(...[notice].flat());
    else if (notice) this.review.say([notice].flat()[0]);
  }

  draw() {
    const { page, row } = this;
    if (!row.details) this.#askForDetails();
    this.#drawNeighbours();
    this.#drawDraft();
    this.offers.draw();
    this.pictures.draw();
    page.status.replaceChildren(badge(stateOf(row)));
    setText(page.problem, this.review.problems.get(row) ?? "");
    // Drawing the same again would undo the reviewer's selection.
    const from = [row.version, row.unsent, page.editForm.hidden].join();
    if (from === this.#drawnFrom) return;
    this.#drawnFrom = from;
    const risk = row.text && row.status !== "approved" && `risk ${row.risk.toFixed(2)}`;
    page.by.textContent = [risk, author(row.by), reviewState(row)].filter(Boolean).join(" · ");
    for (const [node, text] of [[page.source, row.source], [page.target, textOf(row)]]) {
      const nodes = element("p", {}, withFindings(text, row));
      if (nodes.innerHTML !== node.innerHTML) node.replaceChildren(...nodes.childNodes);
    }
    page.findings.replaceChildren(...row.findings.map(findingItem));
    page.approve.disabled = !textOf(row);
    if (row.details) this.#drawDetails();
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
    for (const name of FIELDS) {
      page[name].value = row.fields?.[name] ?? "";
      page[name].addEventListener("input", () => (row.fields = Object.fromEntries(FIELDS.map((each) => [each, page[each].value]))));
    }
    page.target.addEventListener("click", () => getSelection().isCollapsed && this.edit());
    page.resume.addEventListener("click", () => this.edit());
    onSubmit(page.editForm, () => this.#save());
    onSubmit(page.retryForm, () => this.#askAgain());
    onSubmit(page.termForm, () => this.#addTerm());
    for (const button of review.page.detail.querySelectorAll("[data-close]")) button.addEventListener("click", () => this.close());
    for (const button of review.page.detail.querySelectorAll("[data-discard]")) button.addEventListener("click", () => this.#discard());
  }

  #open(form) {
    const { page } = this;
    for (const each of [page.editForm, page.retryForm, page.termForm]) each.hidden = each !== form;
    page.target.hidden = form === page.editForm;
    page.actions.hidden = Boolean(form);
    page.notice.textContent = "";
    this.review.changed();
  }

  #openEditor() {
    const { row } = this;
    if (row.draft) row.draft.aside = false;
    this.#seen = row.draft?.replaces ?? row.text;
    this.#open(this.page.editForm);
    this.editor.fill(row.draft?.text ?? (textOf(row) || row.source));
  }

  #typed(text) {
    const { row, sheet } = this;
    if (text === textOf(row)) sheet.dropDraft(row);
    else sheet.keepDraft(row, { ...row.draft, text, replaces: this.#seen });
    this.review.changed();
  }

  /** The outbox has stored the text before the draft goes. */
  #save() {
    this.#send("edit", { text: this.editor.text, replaces: this.#seen });
    this.sheet.dropDraft(this.row);
  }

  #discard() {
    this.sheet.dropDraft(this.row);
    this.#begin();
  }

  /** Starts an action, which makes earlier messages stale. */
  #begin() {
    this.review.problems.delete(this.row);
    this.review.bar.hush();
    this.close();
  }

  #send(action, change) {
    this.#begin();
    this.sheet.outbox.add(this.row, action, change);
    this.draw();
  }

  #selection(node) {
    const selection = getSelection();
    return node.contains(selection.anchorNode) ? String(selection).trim() : "";
  }

  async #askAgain() {
    const { row, sheet, review } = this;
    if (row.asking) return;
    const instruction = sheet.takes_instructions ? this.page.instruction.value : "";
    this.#begin();
    this.tell(ASKING);
    row.asking = true;
    try {
      if (!(await sheet.outbox.flush())) throw sheet.outbox.problem;
      const before = row.text;
      const details = await sheet.call("POST", `segments/${row.at}/retry`, { instruction });
      sheet.takeDetails(details);
      sheet.outbox.follow(details);
      if (details.by === "person" || row.unsent !== undefined) this.tell("You were quicker than the model, so your text stays.");
      else this.tell(`${nameOf(row)} has ${details.text === before ? "come back the same" : "a new text"}.`);
    } catch (problem) {
      this.tell("");
      review.report(row, problem);
    }
    row.asking = false;
  }

  #addTerm() {
    const term = { source: this.page.termSource.value, target: this.page.termTarget.value };
    this.#begin();
    this.tell("Redoing the segments that hold it…");
    putTerm(this.review, this.sheet, term).then(
      (notice) => this.tell(notice),
      (problem) => {
        this.tell("");
        this.review.report(this.row, problem);
      },
    );
  }

  /** Without its details a row can still be read and edited, and the poll says what is wrong. */
  #askForDetails() {
    if (this.#askedFor === this.row.version) return;
    this.#askedFor = this.row.version;
    this.sheet.fetchDetails(this.row).then(() => this.review.changed(), () => {});
  }

  #drawNeighbours() {
    const { page, row, sheet } = this;
    for (const [name, step] of Object.entries(NEIGHBOURS)) {
      const other = sheet.rows[row.at + step];
      for (const [side, text] of Object.entries(other ? { source: other.source, target: textOf(other) } : {})) {
        if (page[side + name].title === text) continue;
        page[side + name].title = text;
        page[side + name].replaceChildren(...withCodes(text, other.codes));
      }
    }
  }

  /** A draft is in sight even when put aside, and so is a text that was saved while it was typed. */
  #drawDraft() {
    const { page, row } = this;
    const isEditing = !page.editForm.hidden;
    page.draft.hidden = isEditing || !row.draft;
    setText(page.draftText, row.draft?.text ?? "");
    page.rivalPart.hidden = !isEditing || !(row.draft?.conflict || (this.#seen !== row.text && row.text !== this.editor.filledWith));
    setText(page.rival, page.rivalPart.hidden ? "" : row.text);
  }

  #drawDetails() {
    const { page, row } = this;
    const use = (text) => this.#send("edit", { text });
    const panels = {
      rewrite: rewriteItems(row, use),
      candidates: candidateItems(row, use),
      history: historyItems(row, use),
      knowledge: knowledgeItems(row, (source, target) => this.term(source, target)),
    };
    for (const [name, items] of Object.entries(panels)) {
      page[name].replaceChildren(...items);
      page[`${name}Part`].hidden = !items.length;
    }
    page.note.textContent = row.details.note.replace(`Key: ${row.place}`, "").trim();
    if (page.editForm.hidden) this.editor.drawScreen(row.details.screen);
  }
}
