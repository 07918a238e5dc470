// Mouse, touch and keys on a map. It pans and zooms by itself, and hands on taps and drags.

import { pixelsApart } from "./view.js";

export const GRAB_PIXELS = 22;
export const ZOOM_STEP = 1.4;
const SLIP_PIXELS = 8; // a press that moves no further is a tap
const KEY_PIXELS = 50;
const WHEEL_STEP = 1.15;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Gestures {
  #pointers = new Map(); // their pixels, by id
  #press = null; // {pixel, grip, hasMoved}

  // Each of `actions` is optional:
  //   tap(pixel)
  //   grab(pixel), which gives {move(pixel), drop(pixel), cancel()} for a thing that can be dragged from there
  //   nudge(dxPixels, dyPixels), for Shift and an arrow
  constructor(canvas, view, actions) {
    Object.assign(this, { canvas, view, actions });
    canvas.onpointerdown = (event) => this.#down(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#up(event);
    canvas.onkeydown = (event) => this.#key(event);
    const wheel = (event) => {
      event.preventDefault();
      view.zoom(WHEEL_STEP ** -Math.sign(event.deltaY), pixelOf(event));
    };
    canvas.addEventListener("wheel", wheel, { passive: false });
  }

  #down(event) {
    if (event.button !== 0) return;
    const pixel = pixelOf(event);
    this.canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, pixel);
    this.#cancel();
    if (this.#pointers.size === 1) this.#press = { pixel, grip: this.actions.grab?.(pixel), hasMoved: false };
  }

  #move(event) {
    const [before, now, press] = [this.#pointers.get(event.pointerId), pixelOf(event), this.#press];
    if (!before) return;
    if (press) press.hasMoved ||= pixelsApart(press.pixel, now) > SLIP_PIXELS;
    if (press && !press.hasMoved) return;
    const other = [...this.#pointers.values()].find((pixel) => pixel !== before);
    this.#pointers.set(event.pointerId, now);
    const gap = (pixel) => Math.max(1, pixelsApart(pixel, other));
    if (other) this.view.zoom(gap(now) / gap(before), other);
    else if (press?.grip) press.grip.move(now);
    else this.view.pan(now[0] - before[0], now[1] - before[1]);
  }

  #up(event) {
    const press = this.#press;
    if (!this.#pointers.delete(event.pointerId) || !press) return;
    if (event.type === "pointercancel") this.#cancel();
    else if (press.hasMoved) press.grip?.drop(pixelOf(event));
    else this.actions.tap?.(press.pixel);
    this.#press = null;
  }

  #cancel() {
    if (this.#press?.hasMoved) this.#press.grip?.cancel();
    this.#press = null;
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = ARROWS[event.key]?.map((part) => part * KEY_PIXELS);
    if (step && event.shiftKey) this.actions.nudge?.(...step);
    else if (step) this.view.pan(-step[0], -step[1]);
    else if (event.key === "+" || event.key === "=") this.view.zoom(ZOOM_STEP);
    else if (event.key === "-") this.view.zoom(1 / ZOOM_STEP);
    else if (event.key === "0") this.view.fit();
    else if (event.key === "Escape") this.#cancel();
    else return;
    event.preventDefault();
  }
}

function pixelOf(event) {
  return [event.offsetX, event.offsetY];
}
