// The list of segments. One page of it is in the document, however long the files.

import { element, inLanguage, number, sum } from "./dom.js";
import { holding, rowAt } from "./finding.js";
import { checksOf, stateOf, textOf } from "./sheet.js";
import { badge, withFindings } from "./text.js";

const PAGE = 50;
const PREVIEW = 240;
/** Each with the statuses that it shows. */
const TABS = {
  All: ["failed", "flagged", "ok", "approved"],
  "Need a look": ["failed", "flagged"],
  Unreviewed: ["failed", "flagged", "ok"],
  Approved: ["approved"],
};
const NOTHING = {
  "Need a look": "No check has a doubt left.",
  Unreviewed: "Everything is reviewed.",
  Approved: "Nothing is approved yet.",
};
const URGENCY = { draft: 3, unsent: 3, saving: 3, failed: 2, flagged: 1, ok: 0, approved: -1 };
const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -1e9, End: 1e9 };

export class SegmentList {
  #tab = "All";
  /** A change does not move a row until the filter or the order changes. */
  #shown = [];
  /** Rows that an offer has picked out. */
  #only = null;
  #cursor = 0;
  /** For each row on the page, its item and what that was drawn from. */
  #drawn = new Map();

  constructor(page, review, onSelect) {
    Object.assign(this, { page, review, onSelect });
    const { sheets } = review;
    page.tabs.append(...Object.keys(TABS).map((tab) => element("button", { click: () => this.#arrange(tab) })));
    page.file.append(...sheets.map(({ name, target, file }) => new Option(`${name} (${target.tag})`, file)));
    page.file.hidden = !sheets[1];
    page.search.addEventListener("input", () => this.#arrange());
    for (const menu of [page.order, page.finding, page.file]) menu.addEventListener("change", () => this.#arrange());
    page.only.addEventListener("click", () => this.showOnly(null));
    page.previous.addEventListener("click", () => this.#go(this.#first - PAGE));
    page.next.addEventListener("click", () => this.#go(this.#first + PAGE));
    page.search.addEventListener("keydown", (event) => event.key === "Enter" && review.focusList());
    page.goTo.addEventListener("keydown", (event) => event.key === "Enter" && this.#goTo());
    page.goTo.addEventListener("input", () => page.goTo.setCustomValidity(""));
    page.list.addEventListener("keydown", (event) => {
      if (!(event.key in STEPS)) return;
      event.preventDefault();
      this.move(STEPS[event.key]);
    });
    this.#arrange();
  }

  move(steps) {
    this.#go(this.#cursor + steps);
  }

  /** Selects `row`, and lifts the filters if they hide it. */
  reveal(row) {
    if (!this.#shown.includes(row)) this.showOnly(null);
    this.#go(this.#shown.indexOf(row));
    this.review.focusList();
  }

  /** Lists just `rows`, or with null all, whatever the filters were. */
  showOnly(rows, name = "") {
    const { page } = this;
    for (const field of [page.search, page.finding, page.file]) field.value = "";
    this.#only = rows;
    Object.assign(page.only, { hidden: !rows, textContent: `Only ${name} ×` });
    this.#arrange("All");
    this.review.focusList();
  }

  draw() {
    const { page } = this;
    this.#drawFilters();
    const [first, total] = [this.#first, this.#shown.length];
    const onPage = this.#shown.slice(first, first + PAGE);
    this.#drawn = new Map(onPage.map((row, at) => [row, this.#drawing(row, first + at)]));
    const items = [...this.#drawn.values()].map(({ item }) => item);
    // An item that stays in the document does not lose a click that has begun on it.
    if (items.length !== page.list.children.length) page.list.replaceChildren(...items);
    items.forEach((item, at) => item === page.list.children[at] || page.list.children[at].replaceWith(item));
    page.list.hidden = !total;
    page.nothing.hidden = total > 0;
    page.nothing.textContent = this.#whyEmpty();
    page.pager.hidden = total <= PAGE;
    page.range.textContent = `${number(first + 1)}–${number(first + onPage.length)} of ${number(total)}`;
    page.previous.disabled = !first;
    page.next.disabled = first + PAGE >= total;
  }

  get #first() {
    return this.#cursor - (this.#cursor % PAGE);
  }

  get #sheets() {
    const { value } = this.page.file;
    return this.review.sheets.filter(({ file }) => !value || file === value);
  }

  #arrange(tab = this.#tab) {
    this.#tab = tab;
    const [sheets, holds, check] = [new Set(this.#sheets), holding(this.page.search.value), this.page.finding.value];
    this.#shown = (this.#only ?? this.review.rows).filter(
      (row) => sheets.has(row.sheet) && TABS[tab].includes(row.status) && (!check || checksOf(row).includes(check)) && holds(row),
    );
    if (this.page.order.value === "risk") {
      this.#shown.sort((a, b) => URGENCY[stateOf(b)] - URGENCY[stateOf(a)] || b.risk - a.risk);
    }
    this.#cursor = 0;
    this.#drawn.clear();
    this.draw();
    this.#mark();
  }

  /** The present file is searched first. */
  #goTo() {
    const { goTo } = this.page;
    if (!goTo.value.trim()) return;
    const row = rowAt(goTo.value, this.review.sheet.rows) || rowAt(goTo.value, this.review.rows);
    goTo.setCustomValidity(row ? "" : "No line with words has this number, key, time, page or heading.");
    if (!goTo.reportValidity()) return;
    goTo.value = "";
    this.reveal(row);
  }

  #go(cursor) {
    const [before, first] = [this.#cursor, this.#first];
    this.#cursor = Math.max(0, Math.min(cursor, this.#shown.length - 1));
    if (this.#first !== first) this.draw();
    if (this.#cursor !== before) this.#mark();
  }

  #mark() {
    const { list } = this.page;
    list.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", false);
    list.setAttribute("aria-activedescendant", `row-${this.#cursor}`);
    const item = list.children[this.#cursor % PAGE];
    item?.setAttribute("aria-selected", true);
    item?.scrollIntoView({ block: "nearest" });
    this.onSelect(this.#shown[this.#cursor], this.#shown[this.#cursor + 1]);
  }

  #drawFilters() {
    const { tabs, finding, reviewed, left } = this.page;
    const sheets = this.#sheets;
    const size = (statuses) => sum(sheets.flatMap((sheet) => statuses.map((status) => sheet.statuses.get(status) ?? 0)));
    const sizes = Object.fromEntries(Object.entries(TABS).map(([tab, statuses]) => [tab, size(statuses)]));
    Object.entries(sizes).forEach(([tab, size], at) => {
      const button = tabs.children[at];
      if (button.textContent !== `${tab} ${number(size)}`) button.replaceChildren(`${tab} `, element("small", {}, number(size)));
      button.setAttribute("aria-pressed", tab === this.#tab);
    });
    Object.assign(reviewed, { max: sizes.All || 1, value: sizes.Approved });
    left.textContent = `${number(sizes.Unreviewed)} of ${number(sizes.All)} left`;
    const chosen = finding.value;
    const found = sheets.flatMap((sheet) => [...sheet.checks].filter(([, size]) => size).map(([check]) => check));
    const checks = [...new Set(["", chosen, ...found])].sort();
    if (checks.join() === [...finding.options].map(({ value }) => value).join() && finding.length) return;
    finding.replaceChildren(...checks.map((check) => new Option(check || "Any finding, or none", check)));
    finding.value = chosen;
  }

  #whyEmpty() {
    if (!this.#sheets.some(({ rows }) => rows.length)) return "This file has no text to work on.";
    return this.page.search.value.trim() || this.page.finding.value ? "No segment matches." : NOTHING[this.#tab];
  }

  #drawing(row, cursor) {
    const from = [textOf(row), stateOf(row), JSON.stringify(row.findings)].join();
    return this.#drawn.get(row)?.from === from ? this.#drawn.get(row) : { from, item: this.#item(row, cursor) };
  }

  #item(row, cursor) {
    const [state, { sheet }] = [stateOf(row), row];
    const line = (text, kind) => element("p", { class: kind, ...inLanguage(sheet[kind]) }, withFindings(text.slice(0, PREVIEW), row));
    return element(
      "li",
      {
        id: `row-${cursor}`,
        role: "option",
        class: state,
        "aria-selected": String(cursor === this.#cursor),
        "aria-posinset": cursor + 1,
        "aria-setsize": this.#shown.length,
        click: () => this.#go(cursor),
      },
      element("small", {}, String(row.number)),
      line(row.source, "source"),
      textOf(row) && line(textOf(row), "target"),
      this.review.sheets[1] && element("small", { class: "file" }, sheet.name),
      state !== "ok" && badge(state),
    );
  }
}
