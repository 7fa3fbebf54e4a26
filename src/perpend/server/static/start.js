// The start: text or files, what to do with them, and recent jobs.

import { call, LOCKED } from "./api.js";
import { Choices } from "./choices.js";
import { bytesOf, ChosenFiles } from "./chosen.js";
import { count, element, onSubmit, pause, show, showProblem } from "./dom.js";
import { keepPaste, recallPaste } from "./kept.js";
import { Recent } from "./recent.js";

const INFO_EVERY = 3;
const KINDS = { document: "Documents", subtitles: "Subtitles", catalog: "String catalogs", table: "Tables" };

export function showStart(info, signal) {
  const page = show("start-view");
  const [choices, files, recent] = [new Choices(page, info), new ChosenFiles(page, info, signal), new Recent(page)];
  for (const [kind, name] of Object.entries(KINDS)) {
    page.formats.append(element("dt", {}, name), element("dd", {}, info.formats[kind].join(" ")));
  }
  let [paste, isKept] = [null, true];
  page.text.value = recallPaste();
  page.text.addEventListener("input", () => (isKept = keepPaste(page.text.value)));
  addEventListener("beforeunload", (event) => isKept || event.preventDefault(), { signal });
  page.text.focus();

  // The server may have been started again, with other models and languages.
  const refreshOffer = () => call("GET", "info").then((now) => choices.offer((files.info = now)), () => {});
  (async () => {
    for (let turn = 1; !signal.aborted; turn++) {
      if (!document.hidden) await Promise.all([recent.refresh(), turn % INFO_EVERY || refreshOffer()]);
      await pause(1);
    }
  })();

  onSubmit(page.form, async () => {
    if (page.go.disabled) return;
    page.go.disabled = true;
    page.problem.textContent = page.notice.textContent = "";
    await refreshOffer();
    if (!page.form.reportValidity()) return (page.go.disabled = false);
    if (paste?.text !== page.text.value) paste = pasteEntry(page.text.value);
    const entries = files.entries.length ? files.entries : [paste];
    const [jobs, problems] = [[], []];
    for (const entry of entries) {
      const own = await start(entry, choices, jobs);
      entry.refused = own.length > 0;
      problems.push(...own.map(({ message }) => message));
      if (own.some(({ status }) => status === LOCKED)) files.askForPassword(entry);
      if (!own.length || own[0].stale) files.remove(entry);
    }
    page.go.disabled = false;
    showProblem(page.problem, [...new Set(problems)].join("\n"));
    if (entries[0] === paste && paste.text === page.text.value && !problems.length) {
      isKept = keepPaste((page.text.value = ""));
      paste = null;
    }
    if (jobs.length === 1 && !problems.length) return (location.hash = jobs[0].id);
    if (jobs.length) page.notice.textContent = `Started ${count(jobs.length, "job")}. Follow them under Recent.`;
    recent.refresh();
  });
}

/** Pasted text is a job too, so that it can be reviewed like a file. It goes by its first words. */
function pasteEntry(text) {
  const name = [...text.replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").trim()].slice(0, 30).join("").trim() || "text";
  return { text, file: new File([text], `${name}.txt`), started: new Set(), columns: () => [] };
}

/** Adds to `jobs` what is not started yet, and resolves to the problems. */
async function start(entry, choices, jobs) {
  const { file, text, started } = entry;
  if (text?.trim() === "") return [new Error("Paste some text, or choose a file.")];
  const [body, problems] = [new FormData(), []];
  try {
    body.set("file", await bytesOf(file));
  } catch (problem) {
    return [problem];
  }
  if (entry.password?.value) body.set("password", entry.password.value);
  const glossary = choices.useGlossary();
  if (glossary) body.set("glossary", glossary.file);
  for (const query of choices.queries.filter(({ to, task }) => !started.has(to ?? task))) {
    const fields = new URLSearchParams({ ...query, name: file.name, lines: Boolean(text) });
    if (glossary) fields.set("glossary_to", glossary.to);
    for (const column of entry.columns()) fields.append("columns", column);
    try {
      const job = await call("POST", `jobs?${fields}`, body);
      if (!job.total) {
        await call("DELETE", `jobs/${job.id}`);
        return [new Error(`${text ? "The text" : file.name} has no words to work on.`)];
      }
      jobs.push(job);
      started.add(query.to ?? query.task);
    } catch (problem) {
      problems.push(problem);
    }
  }
  return problems;
}
