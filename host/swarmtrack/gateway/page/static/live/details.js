// One target: when it last entered each room and zone, how long it spent there, and a close-up of its estimate.

import { Question } from "../lib/ask.js";
import { byId, element, makeOneTabStop, setNote, setText, showList } from "../lib/dom.js";
import { duration } from "../lib/words.js";
import { drawCloseUp, radius95 } from "../map/targets.js";
import { model, targetName, when } from "./model.js";
import { leadingTarget, truthOf } from "./targets.js";

export class Details {
  constructor(goTo, onAnswer) {
    Object.assign(this, { goTo, question: new Question("history/visits", onAnswer) });
  }

  draw(targets, span) {
    const shown = leadingTarget(targets);
    const target = model.chosen ?? shown?.target;
    // An event may be a new visit. It is stored a period or so later.
    const revision = [
      model.revision,
      model.events[0]?.time_s,
      model.latest.time_s > model.events[0]?.time_s + 1,
    ].join();
    this.question.want(target === undefined ? null : { target, time: model.past?.time_s, ...span, revision });
    setText(byId("details-title"), target === undefined ? "Nobody has been tracked lately." : targetName(target));
    this.#drawVisits(this.question.answer?.target === target ? this.question.answer?.visits : null);
    const row = shown?.target === target && shown?.isCurrent && shown.row;
    byId("close-up").hidden = !row;
    setNote(byId("estimate"), row && estimateWords(row));
    if (row) drawCloseUp(byId("close-up"), shown, truthOf(shown));
  }

  #drawVisits(visits) {
    const body = byId("visits");
    const create = ({ kind, name }) => {
      const entered = element("td", {}, element("button", { className: "plain link", title: "Show this moment" }));
      return element(
        "tr",
        {},
        element("td", { className: `name ${kind}` }, name || "the site"),
        entered,
        element("td"),
        element("td"),
      );
    };
    showList(
      body,
      visits ?? [],
      ({ kind, name }) => `${kind} ${name}`,
      create,
      ({ cells }, { time_s, utc_s, stays, seconds }) => {
        setText(cells[1].firstChild, when(time_s, utc_s, { withSeconds: true }));
        cells[1].firstChild.onclick = () => this.goTo(time_s);
        setText(cells[2], stays ? `${stays}` : "");
        setText(cells[3], stays ? duration(seconds) : "");
      },
    );
    makeOneTabStop(body);
    body.parentElement.hidden = !visits?.length;
  }
}

function estimateWords(row) {
  const [x, y, radius, speed] = [row.x, row.y, radius95(row), Math.hypot(row.vx, row.vy)].map((value) =>
    value.toFixed(2),
  );
  return `At ${x}, ${y} m, within ${radius} m (95%), moving at ${speed} m/s.`;
}
