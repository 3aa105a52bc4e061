// An assessor's pages between pairs: their keyboard shortcuts, and waiting for the next task.
import { leave } from "./navigation.js";
import { outbox } from "./outbox.js";

const KEYS = { Enter: "[data-enter]", Backspace: "[data-back]" };
// New pairs are prepared within moments. The checks slow down, since a whole crowd may be waiting.
const FIRST_CHECK_MS = 200;
const USUAL_CHECK_MS = 5000;
// In a long wait, the pause grows to a tenth of the time waited, up to this limit.
const SLOWEST_CHECK_MS = 30000;

/** The assessor has just asked for a task that was not ready, so the page asks again for them. */
const wantsTask = document.querySelector("[data-wants-task]");
const waiting = reasonForWaiting(document);

/** Returns the code of the reason why the page offers no task, if that reason can pass. */
function reasonForWaiting(page) {
  const { watch, mayReopen } = page.querySelector("[data-watch], [data-may-reopen]")?.dataset ?? {};
  return watch ?? mayReopen;
}

document.addEventListener("keydown", (event) => {
  const onControl = event.key === "Enter" && event.target.closest("a, button");
  if (event.key in KEYS && !event.repeat && !onControl) {
    document.querySelector(KEYS[event.key])?.click();
  }
});

/** Starts the task that the assessor asked for, or else loads this page again. */
function moveOn() {
  if (wantsTask) return leave({ fields: { action: "next" }, replace: true });
  // The query is kept for its notices, which may be unread. Only "next" is dropped: after a long
  // wait the assessor may have left, and a task would reserve pairs that nobody answers.
  const query = new URLSearchParams(location.search);
  query.delete("next");
  return leave({ query: `?${query}`, replace: true });
}

/** Fetches this page repeatedly, and moves on when its reason for waiting has changed. */
async function watch(reason, delay) {
  await new Promise((resolve) => setTimeout(resolve, delay));
  // A forgotten tab would otherwise keep asking long after the study has ended.
  if (document.hidden && document.querySelector("[data-may-reopen]")) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
  try {
    // With this lowest priority, the server lets other assessors' answers go first.
    const response = await fetch(location.pathname, { headers: { Priority: "u=7" } });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    // A long wait does not turn into "preparing", or everyone would check quickly at every round.
    const changed = ![reason, "preparing"].includes(reasonForWaiting(page));
    if (response.status < 500 && changed) return moveOn();
  } catch {
    // The server may be restarting.
  }
  const longest = Math.min(Math.max(USUAL_CHECK_MS, performance.now() / 10), SLOWEST_CHECK_MS);
  return watch(reason, Math.min(delay * (reason === "preparing" ? 1.2 : 1.5), longest));
}

// The server made this page without the unsent answers, so it is out of date once they arrive.
if (!outbox.isEmpty || (wantsTask && !waiting)) moveOn();
if (waiting) watch(waiting, FIRST_CHECK_MS);
