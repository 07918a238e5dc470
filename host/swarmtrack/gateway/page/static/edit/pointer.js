// From pixels on the map to points on the floor that is shown.

import { edgesOf, snapped } from "./geometry.js";
import { drawnRooms } from "./site.js";
import { store } from "./store.js";

const IS_TOUCH = matchMedia("(pointer: coarse)").matches;
const REACH_PIXELS = IS_TOUCH ? 18 : 12;
const GRID_PIXELS = 2; // at least
const GRIDS_M = [0.01, 0.05, 0.1, 0.5, 1];

export class Pointer {
  constructor(view) {
    this.view = view;
  }

  // How near counts as on a thing.
  get reach_m() {
    return REACH_PIXELS / this.view.camera.scale;
  }

  get grid_m() {
    return GRIDS_M.find((step_m) => step_m * this.view.camera.scale >= GRID_PIXELS) ?? GRIDS_M.at(-1);
  }

  pointAt(pixel) {
    const { x, y } = this.view.placeAt(pixel);
    return [x, y];
  }

  // To the corners of this floor and the next, this floor's walls, and `more` points, but for any that `isLeftOut`.
  snappedAt(pixel, { more = [], isLeftOut = () => false } = {}) {
    const { settled, floor } = store;
    const corners = (own) => drawnRooms(settled, own).map((room) => room.corners_m);
    const edges = corners(floor).flatMap(edgesOf);
    return snapped(this.pointAt(pixel), {
      corners: [...more, ...[floor, floor - 1, floor + 1].flatMap(corners).flat()].filter((each) => !isLeftOut(each)),
      edges: edges.filter((edge) => !edge.some(isLeftOut)),
      reach_m: this.reach_m,
      grid_m: this.grid_m,
    });
  }
}
