// A picture of a floor. It is only ever drawn as an image, in which no script runs.

import { darkTheme } from "./painter.js";

const FADE = 0.45; // towards the page's colour, so that the marks on it stand out

export class Plan {
  state = "loading"; // then "ready" or "broken"
  #image = new Image();

  constructor({ url, name, box_m, floor }, onSettled) {
    Object.assign(this, { name, box_m, floor });
    const settle = (state) => () => {
      this.state = state;
      onSettled();
    };
    Object.assign(this.#image, { onload: settle("ready"), onerror: settle("broken"), src: url });
  }

  get complaint() {
    return this.state === "broken"
      ? `The floor plan ${this.name} cannot be drawn. Save it as PNG, JPEG, WebP or SVG.`
      : "";
  }

  draw(painter) {
    if (this.state !== "ready") return;
    const { pen } = painter;
    const [left, top] = painter.at(this.box_m[0], this.box_m[3]);
    const [right, bottom] = painter.at(this.box_m[2], this.box_m[1]);
    const box = [left, top, right - left, bottom - top].map(Math.round);
    Object.assign(pen, { fillStyle: "#fff", globalAlpha: 1 }).fillRect(...box);
    pen.drawImage(this.#image, ...box);
    if (darkTheme.matches) {
      pen.globalCompositeOperation = "difference"; // with white, which gives light lines on black
      pen.fillRect(...box);
      pen.globalCompositeOperation = "source-over";
    }
    painter.ink("paper", { alpha: FADE }).fillRect(...box);
  }
}
