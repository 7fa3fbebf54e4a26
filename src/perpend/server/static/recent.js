// The jobs that the server holds, kept current.

import { call, download } from "./api.js";
import { count, element, number, showProblem, when } from "./dom.js";
import { forget, keysFrom } from "./kept.js";

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });

/** What tells a job from the others on the same file. */
const workOf = ({ options: { source, to, task } }) => (to ? `${LANGUAGES.of(source)} → ${LANGUAGES.of(to)}` : task);

/** Asks first. Resolves to whether it is deleted. */
export async function deleteJob(job) {
  if (!confirm(`Delete ${job.name} (${workOf(job)}), with its result and any corrections?`)) return false;
  await call("DELETE", `jobs/${job.id}`);
  keysFrom(`${job.id}:`).forEach(forget);
  return true;
}

export class Recent {
  #listed = new Map();

  constructor(page) {
    this.page = page;
  }

  async refresh() {
    const { page } = this;
    const jobs = await call("GET", "jobs").catch(() => null);
    page.stale.textContent = jobs ? "" : "as it was when the server last answered";
    if (!jobs) return;
    page.recent.hidden = !jobs.length;
    const known = this.#listed;
    this.#listed = new Map(jobs.map((job) => JSON.stringify(job)).map((key, at) => [key, known.get(key) ?? this.#item(jobs[at])]));
    // Items that have not changed stay where they are, and so keep the focus.
    for (const [key, item] of known) if (!this.#listed.has(key)) item.remove();
    [...this.#listed.values()].forEach((item, at) => item.isConnected || page.jobs.insertBefore(item, page.jobs.children[at] ?? null));
  }

  #item(job) {
    const problem = element("p", { class: "problem", "aria-live": "assertive" });
    const action = (label, act) => {
      const click = () => act().then(() => this.refresh(), ({ message }) => showProblem(problem, message));
      return element("button", { class: "quiet", "aria-label": `${label} ${job.name}, ${workOf(job)}`, click }, label);
    };
    return element(
      "li",
      {},
      element("a", { href: `#${job.id}` }, element("bdi", {}, job.name)),
      element("small", {}, workOf(job), " · ", stateOf(job), ` · ${when(job.created)}`),
      element(
        "div",
        { class: "actions" },
        job.state === "done" && action("Download", () => download(`jobs/${job.id}/output`)),
        action("Delete", () => deleteJob(job)),
      ),
      [...job.left_out, ...job.notices].map((text) => element("small", { class: "doubt" }, text)),
      problem,
    );
  }
}

function stateOf({ state, done, total, untranslated, flagged, counts }) {
  if (state === "running") return `${number(done)} of ${count(total, "segment")}`;
  if (state === "queued") return "waiting";
  if (state !== "done") return element("span", { class: "grave" }, state);
  const failed = untranslated ?? counts.failed ?? 0;
  const open = failed + (flagged ?? counts.flagged ?? 0);
  if (!open) return `${count(total, "segment")}, none flagged`;
  const text = `${number(open)} of ${count(total, "segment")} ${open === 1 ? "needs" : "need"} a look`;
  return element("span", { class: failed ? "grave" : "doubt" }, text, failed && `, ${number(failed)} untranslated`);
}
