// Drawing on a canvas in metres or pixels, in the colours of base.css.

import { cornersOf } from "./view.js";

export const TURN = 2 * Math.PI;
export const LINE_PIXELS = 14;
export const darkTheme = matchMedia("(prefers-color-scheme: dark)");

const LONGEST_LINE_PIXELS = 160;
const SCALE_BAR_PIXELS = 100;

const colours = new Map();
darkTheme.addEventListener("change", () => colours.clear());

function colour(name) {
  if (!colours.has(name)) colours.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`));
  return colours.get(name);
}

export class Painter {
  floor = 0; // on which metres are meant
  #taken = []; // boxes that labels keep clear of

  // Clears the canvas. `view` is a MapView, or has its width, height, camera and pixelOf.
  constructor(canvas, view) {
    const pixels = [view.width, view.height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
    Object.assign(this, { view, pen: canvas.getContext("2d") });
    this.pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.pen.clearRect(0, 0, view.width, view.height);
    Object.assign(this.pen, { lineJoin: "round", textBaseline: "middle" });
    this.setFont();
  }

  setFont(weight = 400, sizePixels = 12) {
    this.pen.font = `${weight} ${sizePixels}px system-ui, sans-serif`;
  }

  // Calls `draw` for each of the things whose floor is shown, with that floor in force.
  each(things, draw) {
    for (const thing of things) {
      if (!this.view.shows(thing.floor)) continue;
      this.floor = thing.floor;
      draw(thing);
    }
  }

  at(x, y) {
    return this.view.pixelOf(x, y, this.floor);
  }

  isInSight([x, y]) {
    return x >= 0 && y >= 0 && x <= this.view.width && y <= this.view.height;
  }

  line(points_m, path = new Path2D()) {
    points_m.forEach(([x, y], index) => path[index ? "lineTo" : "moveTo"](...this.at(x, y)));
    return path;
  }

  polygon(points_m) {
    const path = this.line(points_m);
    path.closePath();
    return path;
  }

  box(box_m) {
    return this.polygon(cornersOf(box_m));
  }

  ink(name, { width = 1, alpha = 1, dash = [] } = {}) {
    this.pen.setLineDash(dash);
    return Object.assign(this.pen, {
      strokeStyle: colour(name),
      fillStyle: colour(name),
      lineWidth: width,
      globalAlpha: alpha,
    });
  }

  stroke(path, name, style) {
    this.ink(name, style).stroke(path);
  }

  fill(path, name, alpha = 1) {
    this.ink(name, { alpha }).fill(path);
  }

  text(text, [x, y], name, { align = "left", halo = "paper" } = {}) {
    this.pen.textAlign = align;
    if (halo) this.ink(halo, { width: 3, alpha: 0.9 }).strokeText(text, x, y);
    this.ink(name).fillText(text, x, y);
  }

  reserve([x, y], radius) {
    this.#taken.push([x - radius, y - radius, x + radius, y + radius]);
  }

  // Writes a name beside a mark: whole, within the canvas, and where there is room, clear of other labels.
  label(text, [x, y], name, { gap = 8, isOptional = false, widthPixels = LONGEST_LINE_PIXELS, sides = SIDES } = {}) {
    if (!this.isInSight([x, y])) return;
    const lines = this.#wrap(text, widthPixels);
    const [width, height] = [
      Math.max(...lines.map((line) => this.pen.measureText(line).width)),
      lines.length * LINE_PIXELS,
    ];
    const within = (start, size, end) => Math.max(2, Math.min(start, end - size - 2));
    const boxes = sides.map(([across, down]) => {
      const left = within(x + across * (gap + width / 2) - width / 2, width, this.view.width);
      const top = within(y + down * (gap + height / 2) - height / 2, height, this.view.height);
      return [left, top, left + width, top + height];
    });
    const box =
      boxes.find((each) => !this.#taken.some((other) => overlap(each, other))) ?? (isOptional ? null : boxes[0]);
    if (!box) return;
    this.#taken.push(box);
    lines.forEach((line, index) => this.text(line, [box[0], box[1] + (index + 0.5) * LINE_PIXELS], name));
  }

  scaleBar() {
    const { camera, height } = this.view;
    const most_m = SCALE_BAR_PIXELS / camera.scale;
    const power = 10 ** Math.floor(Math.log10(most_m));
    const length_m = [5, 2, 1].map((step) => step * power).find((length) => length <= most_m) ?? power;
    const length = length_m * camera.scale;
    this.stroke(new Path2D(`M14 ${height - 10}v4h${length}v-4`), "faint");
    this.text(`${+length_m.toPrecision(1)} m`, [20 + length, height - 8], "faint");
  }

  #wrap(text, widthPixels) {
    const lines = [];
    for (const word of text.split(" ")) {
      const longer = `${lines.at(-1)} ${word}`;
      if (lines.length && this.pen.measureText(longer).width <= widthPixels) lines[lines.length - 1] = longer;
      else lines.push(word);
    }
    return lines;
  }
}

// Where a label may go from its mark, as [across, down], the best first.
const SIDES = [
  [1, 0],
  [-1, 0],
  [0, -1],
  [0, 1],
  [1, -1],
  [1, 1],
  [-1, -1],
  [-1, 1],
];

function overlap(one, other) {
  return one[0] < other[2] && other[0] < one[2] && one[1] < other[3] && other[1] < one[3];
}

export function disc([x, y], radius, path = new Path2D()) {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, TURN);
  return path;
}

// Strokes through a pixel, each from minus to plus an offset.
export function cross([x, y], offsets) {
  return new Path2D(offsets.map(([dx, dy]) => `M${x - dx} ${y - dy}L${x + dx} ${y + dy}`).join(""));
}
