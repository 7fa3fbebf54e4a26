// The start: text or files, what to do with them, and recent jobs.

import { call } from "./api.js";
import { Choices } from "./choices.js";
import { bytesOf, ChosenFiles } from "./chosen.js";
import { count, element, onSubmit, show } from "./dom.js";
import { Recent } from "./recent.js";

const KINDS = { document: "Documents", subtitles: "Subtitles", catalog: "String catalogs", table: "Tables" };

export function showStart(info, signal) {
  const page = show("start-view");
  const [choices, files, recent] = [new Choices(page, info), new ChosenFiles(page, info, signal), new Recent(page, signal)];
  for (const [kind, name] of Object.entries(KINDS)) {
    page.formats.append(element("dt", {}, name), element("dd", {}, info.formats[kind].join(" ")));
  }
  page.text.value = sessionStorage.getItem("text") ?? "";
  page.text.addEventListener("change", () => sessionStorage.setItem("text", page.text.value));
  page.text.focus();
  let paste = null;

  onSubmit(page.form, async () => {
    if (page.go.disabled) return;
    page.go.disabled = true;
    page.problem.textContent = page.notice.textContent = "";
    if (paste?.text !== page.text.value) paste = pasted(page.text.value);
    const entries = files.entries.length ? files.entries : [paste];
    const [jobs, problems] = [[], []];
    for (const entry of entries) {
      const own = await start(entry, choices, jobs);
      entry.refused = own.length > 0;
      problems.push(...own.map(({ message }) => message));
      if (!own.length || own[0].stale) files.remove(entry);
    }
    page.go.disabled = false;
    page.problem.textContent = [...new Set(problems)].join("\n");
    if (entries[0] === paste && !problems.length) {
      page.text.value = "";
      sessionStorage.removeItem("text");
      paste = null;
    }
    if (jobs.length === 1 && !problems.length) return (location.hash = jobs[0].id);
    if (jobs.length) page.notice.textContent = `Started ${count(jobs.length, "job")}. Follow them under Recent.`;
    recent.refresh();
  });
}

/** Pasted text is a job too, so that it can be reviewed like a file. It goes by its first words. */
function pasted(text) {
  const name = [...text.replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").trim()].slice(0, 30).join("").trim() || "text";
  return { text, file: new File([text], `${name}.txt`), started: new Set(), columns: () => [] };
}

/** Adds to `jobs` what is not started yet, and resolves to the problems. */
async function start(entry, { queries, glossary }, jobs) {
  const { file, text, started } = entry;
  if (text?.trim() === "") return [new Error("Paste some text, or choose a file.")];
  const [body, problems] = [new FormData(), []];
  try {
    body.set("file", await bytesOf(file));
  } catch (problem) {
    return [problem];
  }
  if (glossary) body.set("glossary", glossary);
  for (const query of queries.filter(({ to, task }) => !started.has(to ?? task))) {
    const fields = new URLSearchParams({ ...query, name: file.name, lines: Boolean(text) });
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
