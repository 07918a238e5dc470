// The log, newest first. It searches all that is stored, and follows the time shown.

import { Question } from "../lib/ask.js";
import { byId, element, makeOneTabStop, setNote, showList } from "../lib/dom.js";
import { model, STORED_WITHIN_MS, when } from "./model.js";

const PAGE_EVENTS = 100;
const BAD_KINDS = ["node silent", "battery low", "frames lost", "wrong sink", "sink silent", "disconnected"];

export class Log {
  #count = PAGE_EVENTS;
  #newest = null; // of the page's own events
  #storedBatches = 0; // goes up when there may be more to find
  #followed = null;

  constructor(goTo, onChange) {
    Object.assign(this, { goTo, onChange, question: new Question("history/log", onChange) });
    byId("search").oninput = () => this.search(byId("search").value);
    byId("older").onclick = () => {
      this.#count += PAGE_EVENTS;
      onChange();
    };
  }

  search(text) {
    byId("search").value = text;
    this.#count = PAGE_EVENTS;
    this.onChange();
  }

  draw() {
    const [list, search, time] = [byId("log"), byId("search").value.trim(), model.past?.time_s];
    const isAtHand = !search && !model.past && this.#count === PAGE_EVENTS;
    this.#noteNewEvents();
    this.question.want(
      isAtHand ? null : { search, time, count: this.#count, revision: `${model.revision}.${this.#storedBatches}` },
    );
    const atHand = {
      later: [],
      events: model.events.slice(0, PAGE_EVENTS),
      has_more: model.events.length > PAGE_EVENTS,
    };
    const { answer, error } = this.question;
    if (!isAtHand && !answer && !error) return;
    const { later, events, has_more } = isAtHand ? atHand : (answer ?? { later: [], events: [] });
    const repeats = new Map();
    const items = [...later, ...events].map((event, index) => {
      const key = `${event.time_s} ${event.utc_s} ${event.text}`;
      repeats.set(key, (repeats.get(key) ?? 0) + 1);
      return { event, key: `${repeats.get(key)} ${key}`, isLater: index < later.length };
    });
    showList(
      list,
      items,
      (item) => item.key,
      (item) => this.#line(item.event),
      (line, item) => line.classList.toggle("later", item.isLater),
    );
    const current = list.children[later.length] ?? list.lastChild;
    makeOneTabStop(list, current?.firstChild);
    if (current && answer !== this.#followed && !this.#isBeingRead(list)) this.#scrollTo(current);
    this.#followed = answer;
    byId("older").hidden = !has_more;
    setNote(
      byId("no-event"),
      error
        ? "The gateway does not answer."
        : !items.length && (search ? "Nothing matches." : "Nothing has happened yet."),
    );
  }

  #noteNewEvents() {
    if (this.#newest === model.events[0]) return;
    this.#newest = model.events[0];
    setTimeout(() => (this.#storedBatches += 1), STORED_WITHIN_MS);
  }

  #isBeingRead(list) {
    return list.parentElement.matches(":hover, :focus-within");
  }

  // Only the list moves, and not the page.
  #scrollTo(line) {
    line.parentElement.parentElement.scrollTop = line.offsetTop - 2 * line.offsetHeight;
  }

  #line({ time_s, utc_s, kind, text }) {
    const time = element(
      "button",
      { className: "plain link", title: "Show this moment" },
      when(time_s, utc_s, { withSeconds: true }),
    );
    time.onclick = () => this.goTo(time_s ?? 0);
    const className = kind === "console" ? "console" : BAD_KINDS.includes(kind) ? "bad" : "";
    return element("li", {}, time, element("span", { className }, text));
  }
}
