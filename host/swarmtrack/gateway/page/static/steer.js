// Pointer and keyboard on the map: panning, zooming and, in an emulation, moving a target.

import { model } from "./model.js";

const GRAB_PIXELS = 24;
const KEY_PIXELS = 50;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Steering {
  camera = { x: 0, y: 0, scale: 1 };
  goal = null; // where a target is being dragged to
  isFitted = true;
  #pointers = new Map();
  #dragged = null;
  #travel = 0;

  // `actions` has redraw(), truth(), drag(target, x, y) and pickNode(node).
  constructor(canvas, actions) {
    Object.assign(this, { canvas, actions });
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#release(event);
    canvas.onkeydown = (event) => this.#key(event);
    const wheel = (event) => {
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15, this.#place(event));
    };
    canvas.addEventListener("wheel", wheel, { passive: false });
  }

  fit() {
    const { field_m, plan_m } = model.site;
    const [left, bottom, right, top] = field_m.map((edge, at) => (at < 2 ? Math.min : Math.max)(edge, plan_m?.[at] ?? edge));
    const scale = Math.min(
      this.canvas.clientWidth / Math.max(right - left, 1),
      this.canvas.clientHeight / Math.max(top - bottom, 1),
    );
    this.camera = { x: (left + right) / 2, y: (bottom + top) / 2, scale: 0.92 * scale };
    this.isFitted = true;
  }

  zoom(factor, [x, y] = [this.camera.x, this.camera.y]) {
    const { camera } = this;
    factor = Math.min(Math.max(camera.scale * factor, 1e-3), 1e4) / camera.scale;
    camera.scale *= factor;
    this.#pan((x - camera.x) * (1 - 1 / factor), (y - camera.y) * (1 - 1 / factor));
  }

  #pan(dx, dy) {
    this.camera.x += dx;
    this.camera.y += dy;
    this.isFitted = false;
    this.actions.redraw();
  }

  #place({ offsetX, offsetY }) {
    const { x, y, scale } = this.camera;
    return [x + (offsetX - this.canvas.clientWidth / 2) / scale, y - (offsetY - this.canvas.clientHeight / 2) / scale];
  }

  #nearest(things, event) {
    const [x, y] = this.#place(event);
    let best = null;
    let least_m = GRAB_PIXELS / this.camera.scale;
    for (const thing of things) {
      const distance_m = Math.hypot(thing.x - x, thing.y - y);
      if (distance_m < least_m) [best, least_m] = [thing, distance_m];
    }
    return best;
  }

  #press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    this.#travel = 0;
    const truth = this.actions.truth().map(([target, x, y]) => ({ target, x, y }));
    this.#dragged = this.#pointers.size === 1 ? this.#nearest(truth, event) : null;
  }

  #move(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    const now = [event.offsetX, event.offsetY];
    const [dx, dy] = [now[0] - before[0], now[1] - before[1]];
    const other = [...this.#pointers.values()].find((pointer) => pointer !== before);
    this.#pointers.set(event.pointerId, now);
    this.#travel += Math.hypot(dx, dy);
    if (other) {
      const gap = ([x, y]) => Math.max(1, Math.hypot(x - other[0], y - other[1]));
      this.zoom(gap(now) / gap(before), this.#place({ offsetX: other[0], offsetY: other[1] }));
    } else if (this.#dragged) {
      this.goal = this.#place(event);
      this.actions.redraw();
    } else {
      this.#pan(-dx / this.camera.scale, dy / this.camera.scale);
    }
  }

  #release(event) {
    if (!this.#pointers.delete(event.pointerId)) return;
    const node = this.#nearest(model.nodes.values(), event);
    if (event.type === "pointerup") {
      if (this.#dragged && this.goal) this.actions.drag(this.#dragged.target, ...this.goal);
      else if (this.#travel < 5) this.actions.pickNode(node);
    }
    this.#dragged = this.goal = null;
    this.actions.redraw();
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = ARROWS[event.key]?.map((part) => (part * KEY_PIXELS) / this.camera.scale);
    const truth = this.actions.truth();
    const [target, x, y] = truth.find(([name]) => name === model.chosen) ?? truth[0] ?? [];
    if (step && event.shiftKey && truth.length) this.actions.drag(target, x + step[0], y + step[1]);
    else if (step) this.#pan(...step);
    else if (event.key === "+" || event.key === "=") this.zoom(1.4);
    else if (event.key === "-") this.zoom(1 / 1.4);
    else if (event.key === "0") this.isFitted = true;
    else return;
    event.preventDefault();
    this.actions.redraw();
  }
}
