// In an emulation: sending a target somewhere, by dragging it or with Shift and an arrow.

import { GRAB_PIXELS } from "../map/gestures.js";
import { disc } from "../map/painter.js";
import { pixelsApart } from "../map/view.js";
import { model } from "./model.js";
import { leadingTarget, shownTargets, shownTruth, truthOf } from "./targets.js";

const GOAL_PIXELS = 7;

export class Steering {
  #goal = null; // {name, x, y, floor}, from the drag until the target is there
  #isDragging = false;

  constructor(view, onChange) {
    Object.assign(this, { view, onChange });
  }

  get #isPossible() {
    return model.site.has_positions && !model.past && model.link.isUp && model.latest.can_steer;
  }

  grab(pixel) {
    if (!this.#isPossible) return null;
    const mark = this.view.nearest(shownTargets(), pixel, GRAB_PIXELS);
    const truth = this.view.nearest(shownTruth(), pixel, GRAB_PIXELS) ?? (mark && truthOf(mark));
    if (!truth) return null;
    const aim = (to, isDragging) => this.#aim(to && { name: truth.name, ...this.view.placeAt(to) }, isDragging);
    return { move: (to) => aim(to, true), drop: (to) => aim(to, false), cancel: () => aim(null, false) };
  }

  nudge(dx, dy) {
    if (!this.#isPossible) return;
    const target = leadingTarget(shownTargets());
    const truth = target ? truthOf(target) : shownTruth()[0];
    const from = this.#goal?.name === truth?.name ? this.#goal : truth;
    if (!from || !this.view.shows(from.floor)) return;
    const [x, y] = this.view.pixelOf(from.x, from.y, from.floor);
    this.#aim({ name: truth.name, ...this.view.placeAt([x + dx, y + dy], from.floor) }, false);
  }

  draw(painter) {
    const truth = this.#isPossible && shownTruth().find(({ name }) => name === this.#goal?.name);
    if (!truth) this.#goal = null;
    painter.each(this.#goal ? [this.#goal] : [], ({ x, y, floor }) => {
      const goal = painter.at(x, y);
      const hasArrived = truth.floor === floor && pixelsApart(goal, painter.at(truth.x, truth.y)) < GOAL_PIXELS;
      if (hasArrived && !this.#isDragging) this.#goal = null;
      else painter.stroke(disc(goal, GOAL_PIXELS), "ink", { width: 1.5, dash: [3, 3] });
    });
  }

  #aim(goal, isDragging) {
    const [left, bottom, right, top] = model.site.field_m;
    this.#goal = goal && {
      ...goal,
      x: Math.min(Math.max(goal.x, left), right),
      y: Math.min(Math.max(goal.y, bottom), top),
    };
    this.#isDragging = isDragging;
    if (goal && !isDragging) model.link.send({ drag: goal.name, x: goal.x, y: goal.y, floor: goal.floor });
    this.onChange();
  }
}
