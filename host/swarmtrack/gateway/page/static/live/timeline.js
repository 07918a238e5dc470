// Under the slider, a lane for each target: the rooms that it was in, and below them the zones.

import { Question } from "../lib/ask.js";
import { byId, element, setText, showList } from "../lib/dom.js";
import { duration } from "../lib/words.js";
import { model, roomHue, shownTime, targetName, when } from "./model.js";
import { ownColour } from "./targets.js";

const CHARACTER_PIXELS = 7; // a name is written only where it fits

export class Timeline {
  #drawn = {};

  // `actions` has goTo(time_s) and choose(target).
  constructor(actions, onAnswer) {
    this.actions = actions;
    this.question = new Question("history/timeline", onAnswer);
  }

  draw(span) {
    this.question.want({ ...span, target: model.chosen, revision: model.revision });
    const [{ answer }, width] = [this.question, innerWidth];
    if (answer !== this.#drawn.answer || width !== this.#drawn.width) this.#drawLanes(answer);
    this.#drawn = { answer, width };
    if (answer) byId("lanes").style.setProperty("--cursor", share(answer, shownTime()));
    for (const lane of byId("lanes").children) lane.classList.toggle("chosen", lane.key === model.chosen);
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
    const { from, to } = this.question.answer;
    const { left, width } = event.currentTarget.getBoundingClientRect();
    if (model.chosen !== target) this.actions.choose(target);
    this.actions.goTo(from.time_s + ((event.clientX - left) / width) * (to.time_s - from.time_s));
  }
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
