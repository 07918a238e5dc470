// Asking the gateway.

const PATIENCE_MS = 15000;

// Parameters that are null or undefined are left out. It throws if there is no good answer.
export async function ask(path, parameters = {}) {
  const query = new URLSearchParams(
    Object.entries(parameters).filter(([, value]) => value !== null && value !== undefined),
  );
  const response = await fetch(`${path}?${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// A question whose parameters keep changing, as with a slider. One request is under way at a time, for the newest.
export class Question {
  answer = null;
  error = null;
  #wanted = null;
  #isAsking = false;

  constructor(path, onAnswer) {
    Object.assign(this, { path, onAnswer });
  }

  get isSettled() {
    return !this.#isAsking;
  }

  // Asks only if the parameters differ from the last. With null it forgets the answer, also one that is on its way.
  want(parameters) {
    if (JSON.stringify(parameters) === JSON.stringify(this.#wanted)) return;
    this.#wanted = parameters;
    if (parameters === null) this.answer = this.error = null;
    else if (!this.#isAsking) this.#ask();
  }

  async #ask() {
    this.#isAsking = true;
    const asked = this.#wanted;
    const outcome = await ask(this.path, asked).then(
      (answer) => ({ answer, error: null }),
      (error) => ({ answer: null, error }),
    );
    this.#isAsking = false;
    if (this.#wanted === null) return;
    Object.assign(this, outcome);
    if (this.#wanted !== asked) this.#ask();
    this.onAnswer();
  }
}
