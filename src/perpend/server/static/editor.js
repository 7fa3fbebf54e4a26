// The field in which a text is edited, and how a cue would look on screen.

import { count, element, inLanguage } from "./dom.js";
import { splitAtCodes } from "./text.js";

const ISOLATES = /[\u2066\u2069]/g;

export class Editor {
  #isolating = false;
  #asking = false;
  #previewed = null;

  /** `onInput` hears each change of the text. */
  constructor({ editor, screen }, row, onInput) {
    Object.assign(this, { field: editor, screen, row });
    Object.assign(editor, inLanguage(row.sheet.target));
    editor.addEventListener("input", () => {
      onInput(this.text);
      this.#preview();
    });
  }

  get text() {
    return this.#isolating ? this.field.value.replace(ISOLATES, "") : this.field.value;
  }

  /** A field holds no markup, so invisible marks keep its placeholders left to right. */
  fill(text) {
    this.filledWith = text;
    this.#isolating = this.row.sheet.target.rtl && text.search(ISOLATES) < 0;
    const parts = this.#isolating ? splitAtCodes(text, this.row.codes) : [text];
    this.field.value = parts.map((part, at) => (at % 2 ? `\u2066${part}\u2069` : part)).join("");
    this.#preview();
  }

  /** The server breaks the lines as it would in the file. One request is out at a time. */
  async #preview() {
    const { row, field } = this;
    if (this.#asking || row.start === null) return;
    this.#asking = true;
    do {
      this.#previewed = this.text;
      const screen = await row.sheet.call("POST", `segments/${row.at}/preview`, { text: this.text }).catch(() => null);
      if (!field.form.hidden) this.drawScreen(screen);
    } while (this.#previewed !== this.text);
    this.#asking = false;
  }

  drawScreen(screen) {
    this.screen.hidden = !screen;
    if (!screen) return;
    const { lines, max_length, seconds, speed, max_speed } = screen;
    const figure = (text, over) => element("span", { class: over && "grave" }, text);
    const lengths = `${lines.map(({ length }) => length).join(" and ") || 0} of ${count(max_length, "character")} a line`;
    const pace = speed !== null && `${speed.toFixed(1)} a second for ${seconds.toFixed(1)} s, limit ${+max_speed.toFixed(1)}`;
    this.screen.replaceChildren(
      element("div", inLanguage(this.row.sheet.target), lines.map(({ text }) => element("p", {}, text))),
      element(
        "figcaption",
        {},
        figure(lengths, lines.some(({ length }) => length > max_length)),
        pace && [" · ", figure(pace, speed > max_speed + 1e-6)],
      ),
    );
  }
}
