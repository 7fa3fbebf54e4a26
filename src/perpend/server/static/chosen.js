// The files that are chosen on the start page, with the columns of each table.

import { call } from "./api.js";
import { element, number, showProblem } from "./dom.js";

/** A file's bytes. A browser refuses them once the file has changed on disk. */
export async function bytesOf(file) {
  const bytes = await file.arrayBuffer().catch(() => null);
  if (!bytes) throw Object.assign(new Error(`${file.name} has changed or moved since you chose it. Choose it again.`), { stale: true });
  return new Blob([bytes]);
}

export class ChosenFiles {
  /** Each has its `file`, its `item` in the list, and the work that it has `started` already. */
  entries = [];

  constructor(page, info, signal) {
    Object.assign(this, { page, info });
    page.file.addEventListener("change", () => this.#add([...page.file.files]));
    for (const name of ["dragover", "dragleave", "drop"]) {
      const listener = (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        page.form.classList.toggle("dropping", name === "dragover");
        if (name === "drop") this.#add([...event.dataTransfer.files]);
      };
      addEventListener(name, listener, { signal });
    }
  }

  remove(entry) {
    this.entries = this.entries.filter((each) => each !== entry);
    this.#draw();
  }

  /** The password stays in its field, and goes with it. */
  askForPassword(entry) {
    if (!entry.password) {
      entry.password = element("input", { type: "password", autocomplete: "off" });
      const note = element("small", {}, "It is not stored. Once perpend is started again, this job asks for it again.");
      entry.item.append(element("label", { class: "password" }, `Password of ${entry.file.name}`, entry.password, note));
    }
    entry.password.focus();
    entry.password.select();
  }

  #add(files) {
    const refusals = files.map((file) => this.#refusal(file));
    const repeated = [];
    for (const file of files.filter((_, at) => !refusals[at])) {
      const isSame = (entry) => entry.file.name === file.name && (entry.refused || entry.file.size === file.size);
      const same = this.entries.find(isSame);
      if (same && !same.refused && same.file.lastModified === file.lastModified) repeated.push(`${file.name} is chosen already.`);
      else this.entries = [...this.entries.filter((entry) => !(isSame(entry) && entry.refused)), this.#entry(file)];
    }
    showProblem(this.page.problem, refusals.filter(Boolean).join("\n"));
    this.page.notice.textContent = repeated.join(" ");
    this.page.file.value = "";
    this.#draw();
  }

  #refusal({ name, size }) {
    const limit = this.info.max_upload;
    if (!size) return `${name} is empty. Choose a file that has text in it.`;
    return size > limit * 2 ** 20 && `${name} is larger than this server's limit of ${limit} MB. Split it.`;
  }

  #entry(file) {
    const entry = { file, started: new Set(), columns: () => [...entry.item.querySelectorAll(":checked")].map(({ value }) => value) };
    entry.item = element(
      "li",
      {},
      element("span", {}, element("bdi", {}, file.name), " ", element("small", {}, `${number(Math.ceil(file.size / 1024))} KB`)),
      element("button", { type: "button", "aria-label": `Remove ${file.name}`, click: () => this.remove(entry) }, "Remove"),
    );
    if (this.info.formats.table.some((suffix) => file.name.toLowerCase().endsWith(suffix))) {
      this.#offerColumns(entry).catch((problem) => showProblem(this.page.problem, problem.message));
    }
    return entry;
  }

  async #offerColumns({ file, item }) {
    const names = await call("POST", `jobs/columns?${new URLSearchParams({ name: file.name })}`, await bytesOf(file));
    const box = (name, at) => {
      const fold = (each) => each.trim().toLowerCase();
      const unique = name.trim() && names.filter((each) => fold(each) === fold(name)).length === 1;
      const input = element("input", { type: "checkbox", value: unique ? name : at + 1 });
      return element("label", {}, input, unique ? name : `${name} (column ${at + 1})`.trim());
    };
    const legend = element("legend", {}, "Columns to work on. With none ticked, perpend looks for the text.");
    if (names.length > 1) item.append(element("fieldset", { class: "actions" }, legend, names.map(box)));
  }

  #draw() {
    const { chosen, pasted } = this.page;
    chosen.replaceChildren(...this.entries.map(({ item }) => item));
    chosen.hidden = !this.entries.length;
    pasted.hidden = !chosen.hidden;
  }
}
