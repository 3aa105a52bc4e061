// Sends answers, and keeps each in the browser until the server has it, even if the tab closes.
const PREFIX = `prefbest.outbox${location.pathname}`;
const PATIENCE_MS = 2000;
const RETRY_MS = 1000;
const TIMEOUT_MS = 10000;

export class Outbox {
  #sending = null;
  #troubled = false;
  /** Set if the server had something to say about an answer, such as that it came late. */
  remark = null;

  constructor() {
    const saved = withStorage(() => Object.entries(localStorage)) ?? [];
    this.answers = saved.filter(([key]) => key.startsWith(PREFIX)).map(([, v]) => JSON.parse(v));
    this.answers.sort((one, other) => other.edition - one.edition); // so that the last word wins
    addEventListener("beforeunload", (event) => {
      if (this.#troubled) event.preventDefault();
    });
    // A last try. Whatever does not arrive is sent again on the next visit.
    addEventListener("pagehide", () => this.answers.forEach(send));
  }

  add(answer) {
    this.answers.push(answer);
    withStorage(() => localStorage.setItem(keyOf(answer), JSON.stringify(answer)));
    this.#report(this.#troubled);
  }

  /** Resolves when the server has every answer. */
  flush() {
    this.#sending ??= this.#sendAll().finally(() => (this.#sending = null));
    return this.#sending;
  }

  async #sendAll() {
    while (this.answers.length) {
      const [answer] = this.answers;
      const slow = setTimeout(() => this.#report(true), PATIENCE_MS);
      const receipt = await send(answer);
      clearTimeout(slow);
      if (receipt === null) {
        this.#report(true);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        continue;
      }
      if (receipt !== "saved") this.remark = receipt;
      this.answers.shift();
      withStorage(() => localStorage.removeItem(keyOf(answer)));
      this.#report(this.#troubled && this.answers.length > 0);
    }
  }

  #report(troubled) {
    this.#troubled = troubled;
    const count = this.answers.length === 1 ? "1 answer is" : `${this.answers.length} answers are`;
    const text = `The server is not responding, so ${count} not saved yet. Keep this page open; it keeps trying.`;
    const banner = document.querySelector("#unsaved");
    if (troubled && banner.textContent !== text) banner.textContent = text;
    banner.hidden = !troubled;
  }
}

function keyOf(answer) {
  return `${PREFIX}${answer.pair}/${answer.edition}`;
}

/** Storage may be blocked. Answers are then held in memory alone. */
function withStorage(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

/** The server's receipt, or null if the answer should be sent again. */
async function send(answer) {
  try {
    const response = await fetch(location.pathname, {
      method: "POST",
      headers: { Accept: "application/json" },
      body: new URLSearchParams(answer),
      keepalive: true,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    // Only our own server gives a receipt. An error page from a proxy is no reason to give up.
    return (await response.json()).receipt ?? null;
  } catch {
    return null;
  }
}
