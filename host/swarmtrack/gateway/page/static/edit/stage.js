// The editor's map: one floor, and the tool that taps and drags go to.

import { byId, element, showList } from "../lib/dom.js";
import { floorName } from "../map/building.js";
import { zoomButtons } from "../map/controls.js";
import { placeInTiles, withTiles } from "../map/diagram.js";
import { Gestures } from "../map/gestures.js";
import { Painter } from "../map/painter.js";
import { Plan } from "../map/plan.js";
import { boxOf, cornersOf, MapView } from "../map/view.js";
import { drawCoverage } from "./coverage.js";
import { drawCross, drawDraft, drawHandle, drawOutline, drawSelection } from "./drawing.js";
import { shift } from "./edits.js";
import { Pointer } from "./pointer.js";
import { isFixed, Selecting } from "./selecting.js";
import { floorsOf, planOn } from "./site.js";
import { find, store } from "./store.js";

const EMPTY_BOX_M = [0, 0, 12, 9];
const STALE_ALPHA = 0.5;
const NUDGE_M = 0.05;
const NODE_HEIGHT_SHARE = 0.4; // of a tile

export const planUrl = (file) => `plan?${new URLSearchParams({ file })}`;

export class Stage {
  #pictures = new Map(); // by file
  #hover = null; // the mouse's pixel

  constructor() {
    const canvas = byId("map");
    this.view = new MapView(byId("frame"), () => store.tell());
    this.pointer = new Pointer(this.view);
    this.tool = this.selecting = new Selecting(this.pointer, () => this.shown);
    new Gestures(canvas, this.view, {
      tap: (pixel) => this.tap(pixel),
      grab: (pixel) => this.tool.grab?.(pixel),
      nudge: (dx, dy) => this.#nudge([Math.sign(dx) * NUDGE_M, -Math.sign(dy) * NUDGE_M]),
    });
    const hover = (event) => {
      this.#hover =
        event.type === "pointermove" && event.pointerType === "mouse" ? [event.offsetX, event.offsetY] : null;
      if (this.tool.aim) store.tell();
    };
    for (const type of ["pointermove", "pointerleave"]) canvas.addEventListener(type, hover);
    canvas.addEventListener("pointerdown", () => document.activeElement.blur(), true); // takes what is being typed
    canvas.onfocus = canvas.onblur = byId("show-coverage").onchange = () => store.tell();
    byId("zoom").append(...zoomButtons({ zoom: (factor) => this.view.zoom(factor), fit: () => this.fit() }));
    byId("floor").onchange = ({ target }) => this.showFloor(+target.value);
  }

  // The draft, with made-up places if the site has no positions.
  get shown() {
    const { draft, site } = store;
    if (site.has_positions || !draft.rooms.length) return draft;
    const { rooms } = withTiles({ rooms: draft.rooms, floors: floorsOf(draft) });
    const nodes = structuredClone(draft.nodes);
    placeInTiles({ rooms }, nodes, NODE_HEIGHT_SHARE);
    return { ...draft, rooms, nodes, zones: [], doors: draft.doors.map((door) => ({ ...door, at_m: null })) };
  }

  get middle() {
    return [this.view.width / 2, this.view.height / 2];
  }

  // The floor's Plan, or undefined.
  get picture() {
    const plan = planOn(store.draft, store.floor);
    if (!plan) return undefined;
    if (!this.#pictures.has(plan.file)) {
      this.#pictures.set(plan.file, new Plan({ url: planUrl(plan.file), name: plan.file }, () => store.tell()));
    }
    return Object.assign(this.#pictures.get(plan.file), { box_m: plan.box_m, floor: plan.floor });
  }

  forgetPicture(file) {
    this.#pictures.delete(file);
  }

  use(tool) {
    this.tool.points?.splice(0);
    this.tool = tool;
    store.tell();
  }

  tap(pixel) {
    this.tool.tap?.(pixel);
    store.tell();
  }

  showFloor(floor) {
    Object.assign(store, { floor, selection: null });
    this.use(this.tool.label || this.tool.draw ? this.tool : this.selecting);
    this.fit();
  }

  // All floors get the same view, so that they can be compared.
  fit() {
    const { rooms, zones, nodes, sinks, plans } = this.shown;
    const points = [
      ...[...rooms, ...zones].flatMap((area) => area.corners_m ?? []),
      ...[...nodes, ...sinks].filter(({ x }) => x !== null).map(({ x, y }) => [x, y]),
      ...plans.flatMap((plan) => cornersOf(plan.box_m)),
    ];
    this.view.show(points.length > 1 ? boxOf(points) : EMPTY_BOX_M, [store.floor]);
    this.view.fit();
  }

  // `found` is what `check` last said, if anything, and is faded until it has caught up.
  draw(found, isCurrent) {
    const { shown, picture, tool } = this;
    const { floor, site, selection, selected } = store;
    const painter = Object.assign(new Painter(byId("map"), this.view), { floor });
    const coverage =
      byId("show-coverage").checked && !tool.draw && found?.coverage.find((each) => each.floor === floor);
    const drawOnFloor = () =>
      coverage && drawCoverage(painter, coverage, found.error_steps_m, isCurrent ? 1 : STALE_ALPHA);
    drawDraft(painter, shown, { plans: picture ? [picture] : [], drawOnFloor });
    if (tool.draw) tool.draw(painter, shown);
    else if (selected && find(shown, selection)) {
      const handles = tool === this.selecting ? tool.handles() : [];
      drawSelection(painter, shown, selection.kind, find(shown, selection), handles, site.has_positions);
    }
    this.#drawWork(painter);
    if (site.has_positions) painter.scaleBar();
    byId("map").classList.toggle("pointing", tool !== this.selecting);
    byId("coverage-choice").hidden = !site.has_positions || Boolean(tool.draw);
    this.#listFloors();
  }

  #drawWork(painter) {
    const { tool } = this;
    const hasKeys = byId("map").matches(":focus-visible");
    const aimed = tool.aim && (this.#hover ?? (hasKeys && this.middle));
    const points = [...(tool.points ?? []), ...(aimed ? [tool.aim(aimed)] : [])];
    if (tool.outline) drawOutline(painter, tool.outline, true);
    drawOutline(painter, points, false, { withLengths: Boolean(tool.aim) });
    for (const point of points) drawHandle(painter, point);
    if (hasKeys) drawCross(painter, this.middle);
  }

  // With one more at either end, which is how a floor is added.
  #listFloors() {
    const used = new Set([store.floor, ...floorsOf(store.draft)]);
    const [lowest, highest] = [Math.min(...used), Math.max(...used)];
    const floors = Array.from({ length: highest - lowest + 3 }, (_, index) => highest + 1 - index);
    const name = (option, floor) => (option.text = used.has(floor) ? floorName(floor) : `+ ${floorName(floor)}`);
    showList(byId("floor"), floors, String, (value) => element("option", { value }), name);
    byId("floor").value = store.floor;
  }

  #nudge(by_m) {
    const { selection, selected, site } = store;
    if (this.tool.nudge) store.change((draft) => this.tool.nudge(draft, by_m));
    else if (selected && site.has_positions && !isFixed(selection.kind)) {
      store.change((draft) => shift(draft, selection.kind, find(draft, selection), by_m));
    }
  }
}
