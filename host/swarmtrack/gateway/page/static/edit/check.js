// What `check` says of the draft, asked again after each change.

import { byId, element, setText, showList } from "../lib/dom.js";
import { gradesOf } from "./coverage.js";
import { sentence } from "./notice.js";
import { post } from "./server.js";
import { store } from "./store.js";

const PAUSE_MS = 250; // so that a run of changes is one question
const RETRY_MS = 2000; // a gateway restarts when it takes up a saved site

export class Check {
  found = null; // as editing/findings.py gives it
  #error = null;
  #checked = null; // the draft that those are of
  #isAsking = false;
  #timer;

  constructor(onError) {
    this.onError = onError;
    store.addEventListener("settle", () => this.#askSoon());
    this.#askSoon();
  }

  get isCurrent() {
    return this.#checked === store.draft;
  }

  show() {
    const { found } = this;
    const faults = this.#error ? [this.#error.message] : (found?.faults ?? []);
    const warnings = found?.warnings ?? [];
    const troubles = [...faults.map((text) => [text, "bad"]), ...warnings.map((text) => [text, "warn"])];
    const allWell = found?.is_complete ? "nothing is wrong" : "place the sink and a node, to see the coverage";
    const line = ([text, className]) => element("li", { className }, sentence(text));
    showList(byId("troubles"), found && !troubles.length ? [[allWell, ""]] : troubles, String, line);
    const fact = ([label, text]) => element("tr", {}, element("th", {}, label), element("td", {}, text));
    showList(byId("facts"), Object.entries(found?.facts ?? {}), String, fact);
    byId("legend").hidden = !found?.coverage.length;
    showList(byId("grades"), found ? gradesOf(found.error_steps_m) : [], (grade) => grade.words, swatch);
    const count = troubles.length;
    setText(byId("check-tab"), count ? `Check (${count})` : "Check");
    byId("check-tab").className = count ? troubles[0][1] : "";
    byId("check-panel").ariaBusy = !this.isCurrent;
  }

  #askSoon(pauseMs = PAUSE_MS) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#isAsking || this.#ask(), pauseMs);
  }

  async #ask() {
    const draft = store.settled;
    this.#isAsking = true;
    [this.found, this.#error] = await post("check", { revision: store.site.revision, draft }).then(
      (found) => [found, null],
      (error) => [null, error],
    );
    [this.#isAsking, this.#checked] = [false, draft];
    if (draft !== store.settled) this.#askSoon();
    else if (this.#error && !this.#error.status) this.#askSoon(RETRY_MS);
    else if (this.#error) this.onError(this.#error);
    store.tell();
  }
}

function swatch({ colour, alpha, words }) {
  const patch = element("i");
  Object.assign(patch.style, { background: `var(--${colour})`, opacity: alpha });
  return element("li", {}, patch, words);
}
