// The jobs that the server holds, kept current.

import { call, download } from "./api.js";
import { count, element, number, pause, when } from "./dom.js";
import { forget, keysFrom } from "./kept.js";

/** Asks first. Resolves to whether it is deleted. */
export async function deleteJob({ id, name }) {
  if (!confirm(`Delete ${name}, with its result and any corrections?`)) return false;
  await call("DELETE", `jobs/${id}`);
  keysFrom(`${id}:`).forEach(forget);
  return true;
}

export class Recent {
  #listed = new Map();

  constructor(page, signal) {
    this.page = page;
    this.#follow(signal);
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

  async #follow(signal) {
    while (!signal.aborted) {
      if (!document.hidden) await this.refresh();
      await pause(1);
    }
  }

  #item(job) {
    const { source, to, task } = job.options;
    const action = (label, act) => {
      const click = () => act().then(() => this.refresh(), (problem) => (this.page.problem.textContent = problem.message));
      return element("button", { class: "quiet", "aria-label": `${label} ${job.name}`, click }, label);
    };
    return element(
      "li",
      {},
      element("a", { href: `#${job.id}` }, element("bdi", {}, job.name)),
      element("small", {}, to ? `${source} → ${to}` : task, " · ", stateOf(job), ` · ${when(job.created)}`),
      element(
        "div",
        { class: "actions" },
        job.state === "done" && action("Download", () => download(`jobs/${job.id}/output`)),
        action("Delete", () => deleteJob(job)),
      ),
    );
  }
}

function stateOf({ state, done, total, untranslated, counts }) {
  const failed = untranslated ?? counts.failed;
  if (state === "running") return `${number(done)} of ${count(total, "segment")}`;
  if (state === "queued") return "waiting";
  if (state === "done" && !failed) return count(total, "segment");
  return element("span", { class: "grave" }, state === "done" ? `${number(failed)} of ${count(total, "segment")} untranslated` : state);
}
