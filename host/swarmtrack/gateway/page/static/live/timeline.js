// Under the slider, a lane for each target: the rooms that it was in, and below them the zones.

import { Question } from "../lib/ask.js";
import { byId, element, setText, showList } from "../lib/dom.js";
import { duration } from "../lib/words.js";
import { model, roomHue, shownTime, STORED_WITHIN_MS, targetName, when } from "./model.js";
import { ownColour } from "./targets.js";

const CHARACTER_PIXELS = 7; // a name is written only where it fits
const ROUNDING_S = 0.001;

export class Timeline {
  #asked = null;
  #shown = null;
  #drawn = {};

  // `actions` has goTo(time_s) and choose(target).
  constructor(actions, onAnswer) {
    this.actions = actions;
    this.question = new Question("history/timeline", onAnswer);
  }

  draw(span) {
    const isQuiet = this.#isQuiet(span);
    const isNew = span.from !== this.#asked?.span.from || span.to !== this.#asked.span.to;
    if (isNew && !isQuiet) this.#asked = { span, at_ms: performance.now() };
    this.question.want({ ...this.#asked.span, target: model.chosen, revision: model.revision });
    const [{ answer }, width] = [this.question, innerWidth];
    if (answer !== this.#drawn.answer || width !== this.#drawn.width || span.to !== this.#drawn.to) {
      this.#shown = answer && isQuiet ? prolonged(answer, Math.min(span.to, model.latest.final_s)) : answer;
      this.#drawLanes(this.#shown);
    }
    this.#drawn = { answer, width, to: span.to };
    if (answer) byId("lanes").style.setProperty("--cursor", share(this.#shown, shownTime()));
    for (const lane of byId("lanes").children) lane.classList.toggle("chosen", lane.key === model.chosen);
  }

  // Whether the span has only grown since the last answer, with no event, so that the gateway need not be asked.
  #isQuiet(span) {
    const [{ answer, isSettled }, asked] = [this.question, this.#asked];
    return (
      isSettled &&
      answer !== null &&
      asked.at_ms > model.newestEventAt_ms + STORED_WITHIN_MS &&
      (model.events[0]?.time_s ?? -Infinity) < answer.to.time_s &&
      asked.span.from === span.from &&
      asked.span.to <= span.to
    );
  }

  #drawLanes(answer) {
    const [from, to] = answer ? [answer.from, answer.to] : [];
    setText(byId("span-from"), from ? when(from.time_s, from.utc_s) : "");
    setText(byId("span-to"), to ? when(to.time_s, to.utc_s) : "");
    const create = ({ target }) => {
      const name = element(
        "span",
        { className: "name", onclick: () => this.actions.choose(target) },
        targetName(target),
      );
      return element(
        "li",
        {},
        name,
        element("div", { className: "lane", onclick: (event) => this.#pick(event, target) }),
      );
    };
    const width = byId("slider").clientWidth;
    showList(
      byId("lanes"),
      answer?.lanes ?? [],
      (lane) => lane.target,
      create,
      (item, { target, stays }) => {
        item.style.setProperty("--own", `var(--${ownColour(target)})`);
        item.lastChild.replaceChildren(...stays.map((stay) => segment(answer, stay, width)));
      },
    );
  }

  #pick(event, target) {
    const { from, to } = this.#shown;
    const { left, width } = event.currentTarget.getBoundingClientRect();
    if (model.chosen !== target) this.actions.choose(target);
    this.actions.goTo(from.time_s + ((event.clientX - left) / width) * (to.time_s - from.time_s));
  }
}

// The stays that were going on at its end go on until then.
function prolonged(answer, time_s) {
  const end = answer.to;
  if (time_s <= end.time_s) return answer;
  const prolong = (stay) => (stay.to_s > end.time_s - ROUNDING_S ? { ...stay, to_s: time_s } : stay);
  return {
    ...answer,
    to: { time_s, utc_s: end.utc_s && end.utc_s + time_s - end.time_s },
    lanes: answer.lanes.map((lane) => ({ ...lane, stays: lane.stays.map(prolong) })),
  };
}

function share({ from, to }, time_s) {
  return Math.min(Math.max((time_s - from.time_s) / (to.time_s - from.time_s || 1), 0), 1);
}

function segment(answer, { kind, name, from_s, to_s }, lanePixels) {
  const [left, right] = [from_s, to_s].map((time_s) => share(answer, time_s));
  const fits = name && (right - left) * lanePixels > (name.length + 1) * CHARACTER_PIXELS;
  const isThin = kind === "zone" && model.site.rooms.length > 0;
  const title = `${name || "tracked"}, ${duration(to_s - from_s)}`;
  const made = element("span", { className: isThin ? "zone thin" : kind, title }, fits && !isThin ? name : "");
  Object.assign(made.style, { left: `${100 * left}%`, width: `${100 * (right - left)}%` });
  if (kind === "room") made.style.setProperty("--hue", roomHue(name));
  return made;
}
