// Sends answers in order, and keeps each until the server has it: across reloads too.
const KEY = `prefbest.outbox${location.pathname}`;
const RETRY_MS = 1000;
const TIMEOUT_MS = 10000;

export class Outbox {
  #sending = null;
  #onTrouble;
  #troubled = false;
  /** Set if the server had something to say about an answer, such as that it came late. */
  remark = null;

  /** onTrouble gets the number of unsent answers after a failure, and 0 when all is well. */
  constructor(onTrouble = () => {}) {
    this.#onTrouble = onTrouble;
    try {
      this.answers = JSON.parse(sessionStorage.getItem(KEY)) ?? [];
    } catch {
      this.answers = [];
    }
    addEventListener("beforeunload", (event) => {
      if (this.answers.length && this.#troubled) event.preventDefault();
    });
  }

  add(answer) {
    this.answers.push(answer);
    this.#store();
    if (this.#troubled) this.#onTrouble(this.answers.length);
  }

  /** Resolves when the server has every answer. */
  flush() {
    this.#sending ??= this.#sendAll().finally(() => (this.#sending = null));
    return this.#sending;
  }

  async #sendAll() {
    while (this.answers.length) {
      const receipt = await send(this.answers[0]);
      this.#troubled = receipt === null;
      if (this.#troubled) {
        this.#onTrouble(this.answers.length);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        continue;
      }
      if (receipt !== "saved") this.remark = receipt;
      this.answers.shift();
      this.#store();
      this.#onTrouble(0);
    }
  }

  #store() {
    try {
      sessionStorage.setItem(KEY, JSON.stringify(this.answers));
    } catch {
      // Storage may be blocked; the answers are still held in memory.
    }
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
