// The glossary, and the learnt terms that it can overrule.

import { count, element, inLanguage, number, onSubmit, show } from "./dom.js";
import { randomId } from "./kept.js";

const LISTED = 200;

const sharingGlossary = (review, { glossary, source, target }) =>
  review.sheets.filter((each) => each.glossary === glossary && each.source.tag === source.tag && each.target.tag === target.tag);

/** Every open file that uses the glossary follows it. Resolves to what was done, in words. */
export function putTerm(review, sheet, term) {
  return review.inTurn(async () => {
    const [group, lacking, failures] = [randomId(), [], []];
    let [name, holders] = ["", 0];
    for (const each of sharingGlossary(review, sheet)) {
      try {
        await each.outbox.flush();
        const reply = await each.call("POST", "terms", term, { group });
        each.takeRows(reply);
        each.outbox.follow(reply);
        lacking.push(...reply.lacking.map((at) => each.rows[at]));
        [name, holders] = [reply.glossary, holders + reply.rows.length];
      } catch (problem) {
        failures.push(problem);
        await each.refresh().catch(() => {});
      }
    }
    if (failures.length) throw failures[0];
    const done = `Saved in ${name}. It occurs in ${count(holders, "segment")}.`;
    if (!lacking.length) return [done];
    const theirs = lacking.filter(({ by }) => by === "person" || by === "found").length;
    const causes = [
      lacking.length > theirs && `${count(lacking.length - theirs, "line")} could not be redone with it.`,
      theirs && `${count(theirs, "line")} that a person wrote did not change.`,
    ];
    const click = () => {
      review.bar.parts.termsDialog.close();
      review.list.showOnly(lacking, `lines without “${term.target}”`);
    };
    return [[done, ...causes].filter(Boolean).join(" "), " ", element("button", { click }, "Show them")];
  });
}

async function removeTerm(review, sheet, { source }) {
  sheet.outbox.follow(await sheet.call("DELETE", "terms", undefined, { source }));
  await Promise.allSettled(sharingGlossary(review, sheet).map((each) => each.refresh()));
  review.changed();
  return ["Removed. The segments that hold it keep their texts."];
}

function evidenceFor({ uses, occurrences, by_person, firm, rivals }) {
  const whose = by_person ? (firm ? "settled by people" : "by people") : "by the model";
  return [`${number(uses)} of ${number(occurrences)}, ${whose}`, ...rivals.map((rival) => `${rival.target} ${number(rival.uses)}`)].join(" · ");
}

export function showTerms(dialog, review) {
  const { sheet } = review;
  const page = show("terms-view", dialog);
  let [terms, learnt] = [[], null];

  /** Resolves to whether `action` worked. */
  async function attempt(notice, action) {
    [page.problem.textContent, page.notice.textContent] = ["", notice];
    const [done, failure] = await action().then((nodes) => [nodes, ""], (problem) => [[], problem.message]);
    const listed = await sheet.call("GET", "terms").catch((problem) => ({ terms, problem }));
    ({ terms } = listed);
    page.name.textContent = listed.glossary ?? "";
    page.notice.replaceChildren(...done);
    page.problem.textContent = failure || (listed.problem?.message ?? "");
    draw();
    return !failure;
  }

  const put = (source, target) => attempt("Redoing the segments that hold it…", () => putTerm(review, sheet, { source, target }));

  /** What was typed in a term's field outlasts a redraw and the dialog. */
  function item(term, verb, ...more) {
    const key = `${term.source}\n${term.target}`;
    const about = { required: true, maxlength: 200, "aria-label": `Translation of ${term.source}`, value: typed[key] ?? term.target };
    const field = element("input", { ...about, ...inLanguage(sheet.target), input: () => (typed[key] = field.value) });
    const form = element(
      "form",
      {},
      element("bdi", { ...inLanguage(sheet.source), title: term.note ?? "" }, term.source),
      field,
      element("button", { "aria-label": `${verb} ${term.source}` }, verb),
      more,
    );
    onSubmit(form, async () => (await put(term.source, field.value)) && delete typed[key]);
    return element("li", {}, form);
  }

  function glossaryItem(term) {
    const click = async () => {
      if (await attempt("", () => removeTerm(review, sheet, term))) {
        page.notice.append(" ", element("button", { click: () => put(term.source, term.target) }, "Put it back"));
      }
    };
    return item(term, "Change", element("button", { type: "button", class: "quiet", "aria-label": `Remove ${term.source}`, click }, "Remove"));
  }

  const learntItem = (term) => item(term, "Overrule", element("small", { dir: "auto" }, evidenceFor(term)));

  function drawList(list, note, all, makeItem, whenEmpty) {
    const words = page.search.value.trim().toLowerCase();
    const found = all.filter(({ source, target }) => `${source}\n${target}`.toLowerCase().includes(words));
    list.replaceChildren(...found.slice(0, LISTED).map(makeItem));
    const more = found.length > LISTED ? `Search to see the other ${number(found.length - LISTED)}.` : "";
    note.textContent = all.length ? more : whenEmpty;
  }

  function drawLearnt() {
    const overruled = new Set(terms.map(({ source }) => source.toLowerCase()));
    const standing = (learnt ?? []).filter(({ source }) => !overruled.has(source.toLowerCase()));
    drawList(page.learnt, page.moreLearnt, standing, learntItem, learnt ? "None yet. They are learnt from words that recur." : "Learning…");
  }

  function draw() {
    drawList(page.list, page.more, terms, glossaryItem, "There are no terms yet.");
    drawLearnt();
  }

  const typed = (sheet.typedTerms ??= {});
  for (const name of ["source", "target"]) {
    page[name].value = typed[name] ?? "";
    page[name].addEventListener("input", () => (typed[name] = page[name].value));
  }
  page.search.addEventListener("input", draw);
  onSubmit(page.form, async () => {
    if (await put(page.source.value, page.target.value)) page.source.value = page.target.value = typed.source = typed.target = "";
  });
  dialog.showModal();
  attempt("", async () => []);
  sheet.call("GET", "terms/learnt").then(
    (found) => {
      learnt = found;
      drawLearnt();
    },
    (problem) => (page.moreLearnt.textContent = problem.message),
  );
}
