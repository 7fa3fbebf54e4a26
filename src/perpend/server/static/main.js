// Chooses the view: `#` is the start, and `#ID` a job.

import { call, LOCKED, setKey } from "./api.js";
import { onSubmit, show } from "./dom.js";
import { followJob } from "./progress.js";
import { showReview } from "./review.js";
import { showStart } from "./start.js";

let leaving = new AbortController();

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  document.getElementById("bar").replaceChildren();
  document.title = "perpend";
  try {
    const info = await call("GET", "info");
    const id = encodeURIComponent(location.hash.slice(1));
    if (signal.aborted) return;
    if (info.reviewing) await showReview("review", await call("GET", "review/files"), signal);
    else if (!id) showStart(info, signal);
    else if (await followJob(`jobs/${id}`, signal)) {
      await showReview(`jobs/${id}`, { files: [id], notices: [], onResume: route }, signal);
    }
  } catch (problem) {
    if (!signal.aborted) ({ 401: askForKey, [LOCKED]: askForPassword }[problem.status] ?? showFailure)(problem);
  }
}

function askForKey() {
  const page = show("key-view");
  if (sessionStorage.getItem("key")) page.problem.textContent = "That key is not right.";
  page.key.focus();
  onSubmit(page.form, () => {
    // A header cannot hold other characters, so no key that works has any.
    setKey(page.key.value.trim().replace(/[^ -~]/g, "?"));
    route();
  });
}

function askForPassword() {
  const page = show("password-view");
  const path = `jobs/${encodeURIComponent(location.hash.slice(1))}/unlock`;
  page.password.focus();
  onSubmit(page.form, () =>
    call("POST", path, { password: page.password.value }).then(route, ({ message }) => (page.problem.textContent = message)),
  );
}

function showFailure(problem) {
  const page = show("error-view");
  page.problem.textContent = problem.message;
  page.again.addEventListener("click", route);
}

addEventListener("hashchange", route);
route();
