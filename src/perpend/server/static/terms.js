// The glossary: adding, changing and removing terms.

import { call } from "./api.js";
import { count, element, inLanguage, number, onSubmit, show } from "./dom.js";

const LISTED = 200;

const sharing = (review, { glossary, source, target }) =>
  review.sheets.filter((each) => each.glossary === glossary && each.source.tag === source.tag && each.target.tag === target.tag);

/** Every open file that uses the glossary follows it. Resolves to what was done, in words. */
export async function putTerm(review, sheet, term) {
  let [name, holders] = ["", 0];
  for (const each of sharing(review, sheet)) {
    const reply = await each.call("POST", "terms", term);
    review.took(each, reply);
    [name, holders] = [reply.glossary, holders + reply.rows.length];
  }
  return `Saved in ${name}. It occurs in ${count(holders, "segment")}.`;
}

async function removeTerm(review, sheet, { source }) {
  for (const each of sharing(review, sheet)) each.update((await call("DELETE", each.url("terms", { source }))).rows);
  review.changed();
  return "Removed. The segments that hold it keep their texts.";
}

export function showTerms(dialog, review) {
  const { sheet } = review;
  const page = show("terms-view", dialog);
  let terms = [];

  async function attempt(notice, action) {
    [page.problem.textContent, page.notice.textContent] = ["", notice];
    const [done, failure] = await action().then((text) => [text, ""], (problem) => ["", problem.message]);
    const listed = await sheet.call("GET", "terms").catch((problem) => ({ terms, problem }));
    ({ terms } = listed);
    page.name.textContent = listed.glossary ?? "";
    [page.notice.textContent, page.problem.textContent] = [done, failure || (listed.problem?.message ?? "")];
    draw();
    return !failure;
  }

  const put = (source, target) => attempt("Redoing the segments that hold it…", () => putTerm(review, sheet, { source, target }));

  function item(term) {
    const about = { required: true, maxlength: 200, "aria-label": `Translation of ${term.source}`, value: term.target };
    const field = element("input", { ...about, ...inLanguage(sheet.target) });
    const remove = async () => {
      if (await attempt("", () => removeTerm(review, sheet, term))) {
        page.notice.append(" ", element("button", { click: () => put(term.source, term.target) }, "Put it back"));
      }
    };
    const form = element(
      "form",
      {},
      element("bdi", { ...inLanguage(sheet.source), title: term.note }, term.source),
      field,
      element("button", { "aria-label": `Change ${term.source}` }, "Change"),
      element("button", { type: "button", class: "quiet", "aria-label": `Remove ${term.source}`, click: remove }, "Remove"),
    );
    onSubmit(form, () => put(term.source, field.value));
    return element("li", {}, form);
  }

  function draw() {
    const words = page.search.value.trim().toLowerCase();
    const found = terms.filter(({ source, target }) => `${source}\n${target}`.toLowerCase().includes(words));
    page.list.replaceChildren(...found.slice(0, LISTED).map(item));
    page.search.hidden = !terms.length;
    const more = found.length > LISTED ? `Search to see the other ${number(found.length - LISTED)}.` : "";
    page.more.textContent = terms.length ? more : "There are no terms yet.";
  }

  page.search.addEventListener("input", draw);
  onSubmit(page.form, async () => (await put(page.source.value, page.target.value)) && page.form.reset());
  dialog.showModal();
  attempt("", async () => "");
}
