// A job under way. It is followed across restarts of the server.

import { call, download, events, LOCKED, send } from "./api.js";
import { count, number, pause, show } from "./dom.js";
import { keepPaste, recallPaste } from "./kept.js";
import { deleteJob } from "./recent.js";

/** Resolves to true once the job is done, and to false if the view is left first. */
export async function followJob(path, signal) {
  let job = await call("GET", path);
  if (job.state === "done" || signal.aborted) return !signal.aborted;
  const page = show("progress-view");
  const report = (problem) => (page.problem.textContent = problem.message);
  page.name.textContent = job.name;
  page.original.textContent = job.lines ? "Take the text back" : "Download the original";
  page.original.addEventListener("click", () => (job.lines ? takeTextBack(path) : download(`${path}/source`)).catch(report));
  page.remove.addEventListener("click", () =>
    deleteJob(job).then((deleted) => deleted && (location.hash = ""), report),
  );
  while (!signal.aborted) {
    try {
      for await (job of events(`${path}/events`, signal)) draw(page, job);
    } catch (problem) {
      if (problem.status) throw problem;
      page.state.textContent = "Waiting for the server. The job goes on when it is back.";
    }
    if (job.state === "done") return !signal.aborted;
    if (page.resume.hidden) {
      await pause(1);
    } else {
      await new Promise((resolve) => (page.resume.onclick = resolve));
      await call("POST", `${path}/resume`).catch((problem) => (problem.status === LOCKED ? Promise.reject(problem) : report(problem)));
    }
  }
  return false;
}

/** Puts a job's pasted text in the start page's box, below anything that is there. */
async function takeTextBack(path) {
  const text = await (await send("GET", `${path}/source`)).text();
  const present = recallPaste();
  if (!keepPaste(present && present !== text ? `${present}\n\n${text}` : text)) return download(`${path}/source`);
  location.hash = "";
}

function draw(page, job) {
  const halted = job.state === "stopped" || job.state === "failed";
  const done = `${number(job.done)} of ${count(job.total, "segment")}`;
  page.state.textContent = {
    queued: "Waiting for its turn.",
    running: job.done ? `${done} done.` : "Starting. A model that runs here loads first.",
    done: "Done. Opening the review…",
    stopped: `Stopped after ${done}. What is finished is kept.`,
    failed: "This job could not be done.",
  }[job.state];
  page.progress.max = job.total || 1;
  if (job.done || halted) page.progress.value = job.done;
  else page.progress.removeAttribute("value");
  page.problem.textContent = `${job.error} ${job.hint}`.trim();
  page.resume.hidden = !halted;
  page.resume.textContent = job.state === "failed" ? "Try again" : "Go on";
  page.remove.textContent = halted ? "Delete" : "Stop and delete";
}
