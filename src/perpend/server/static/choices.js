// The start page's settings, which the browser remembers.

import { bytesOf } from "./chosen.js";
import { element, showProblem } from "./dom.js";
import { keep, recall } from "./kept.js";

const FIELDS = ["task", "source", "to", "style", "effort", "formality", "model"];
const TASKS = {
  commongen: "Make a sentence of words",
  paraphrase: "Paraphrase",
  restyle: "Change the style",
  simplify: "Simplify",
  summarize: "Summarize",
  "summarize-dialogue": "Summarize a dialogue",
};

const chip = (text, remove) =>
  element("button", { type: "button", class: "chip", "aria-label": `Remove ${text}`, click: remove }, `${text} ×`);

export class Choices {
  /** Further target languages, by tag. */
  #others = [];
  /** Its `name`, its bytes as `base64`, and the language that it was first used for as `to`. */
  #glossary = null;

  constructor(page, info) {
    this.page = page;
    const { fields = {}, others = [], glossary = null } = recall("choices") ?? {};
    [this.#others, this.#glossary] = [others, glossary];
    this.offer(info, fields);
    for (const name of FIELDS) page[name].addEventListener("change", () => this.#changed());
    page.also.addEventListener("change", () => {
      this.#others.push(page.also.value);
      page.also.value = "";
      this.#changed();
    });
    page.glossaryFile.addEventListener("change", () =>
      this.#chooseGlossary(page.glossaryFile.files[0]).catch((problem) => showProblem(page.problem, problem.message)),
    );
  }

  /** Fills the menus with what the server offers, and keeps each choice that it still allows. */
  offer(info, fields = this.#fields) {
    if (JSON.stringify(info) === JSON.stringify(this.info)) return;
    const { page } = Object.assign(this, { info });
    this.#fillMenus();
    for (const name of FIELDS) {
      const offered = [...(page[name].options ?? [])].map(({ value }) => value);
      if (name in fields && (name === "style" || offered.includes(fields[name]))) page[name].value = fields[name];
    }
    this.#others = this.#others.filter((tag) => info.targets.some((each) => each.tag === tag));
    this.#draw();
  }

  /** The query of each job that one file gives: one for each language. */
  get queries() {
    const { page } = this;
    const used = FIELDS.filter((name) => page[name].value && !page[name].disabled);
    const query = Object.fromEntries(used.map((name) => [name, page[name].value]));
    return query.task ? [query] : [...new Set([query.to, ...this.#others])].map((to) => ({ ...query, to }));
  }

  /** The glossary as a `file`, and the language that it is for, should it name none. */
  useGlossary() {
    if (!this.#glossary || this.page.task.value) return null;
    this.#glossary.to ??= this.page.to.value;
    this.#changed();
    const { name, base64, to } = this.#glossary;
    return { to, file: new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], name) };
  }

  get #fields() {
    return Object.fromEntries(FIELDS.map((name) => [name, this.page[name].value]));
  }

  #fillMenus() {
    const { page, info } = this;
    const fill = (menu, options) => menu.replaceChildren(menu.firstElementChild, ...options);
    const options = (languages) => languages.map(({ name, tag }) => new Option(name, tag));
    fill(page.task, info.tasks.map(({ name }) => new Option(TASKS[name] ?? name, name)));
    fill(page.source, options(info.sources));
    for (const menu of [page.to, page.also]) fill(menu, options(info.targets));
    page.model.replaceChildren(...info.models.map((name) => new Option(name)));
    page.models.hidden = info.models.length < 2;
    page.about.textContent = info.models.length < 2 ? `with ${info.models[0]}` : "";
    page.effort.value = info.effort;
  }

  async #chooseGlossary(file) {
    if (!file) return;
    const bytes = new Uint8Array(await (await bytesOf(file)).arrayBuffer());
    this.page.glossaryFile.value = "";
    if (!bytes.length) throw new Error(`${file.name} is empty. Choose a file that has terms in it.`);
    this.#glossary = { name: file.name, base64: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
    this.#changed();
  }

  /** A large glossary is not remembered, since unsent edits need the room. */
  #changed() {
    const fields = this.#fields;
    this.#others = [...new Set(this.#others)].filter((tag) => tag && tag !== fields.to);
    keep("choices", { fields, others: this.#others, glossary: this.#glossary?.base64.length < 2 ** 19 ? this.#glossary : null });
    this.#draw();
  }

  #draw() {
    const { page, info } = this;
    const task = info.tasks.find(({ name }) => name === page.task.value);
    const shown = { translating: !task, styled: task?.styled, addressing: !task && info.chat.includes(page.model.value) };
    for (const node of page.form.querySelectorAll("[data-when]")) {
      node.hidden = !shown[node.dataset.when];
      for (const field of node.querySelectorAll("input, select")) field.disabled = node.hidden;
    }
    page.sourceLabel.textContent = task ? "Language" : "From";
    page.verb.textContent = task ? "Rewrite" : "Translate";
    const others = info.targets.filter(({ tag }) => this.#others.includes(tag));
    const without = (tag) => () => {
      this.#others = this.#others.filter((each) => each !== tag);
      this.#changed();
    };
    page.others.replaceChildren(...others.map(({ name, tag }) => chip(name, without(tag))));
    const dropGlossary = () => {
      this.#glossary = null;
      this.#changed();
    };
    const hint = element("small", {}, "CSV, TSV or TBX, with a column for each language");
    page.glossary.replaceChildren(this.#glossary ? chip(this.#glossary.name, dropGlossary) : hint);
  }
}
