// Which part of a site a map shows, and where on the screen a place is.
//
// A place is {x, y, floor} in the site's metres, and a pixel is [x, y] from the map's top left. The floors that
// are shown lie side by side on one sheet, over which the camera moves.

const MARGIN_PIXELS = 24;
const FLOOR_GAP = 0.14; // of a floor's longer side, which leaves room for its title
const SCALES = [1e-3, 1e4]; // pixels a metre

export class MapView {
  camera = { x: 0, y: 0, scale: 1 }; // the middle, on the sheet, and pixels a metre
  width = 0;
  height = 0;
  box_m = [0, 0, 1, 1];
  floors = [0];
  #origins = new Map([[0, [0, 0]]]);
  #isFitted = true;
  #onChange;

  constructor(frame, onChange) {
    this.#onChange = onChange;
    new ResizeObserver(() => {
      [this.width, this.height] = [frame.clientWidth, frame.clientHeight];
      if (this.#isFitted) this.fit();
      else onChange();
    }).observe(frame);
  }

  // `box_m` is the left, bottom, right and top of all that is to be seen.
  show(box_m, floors) {
    if (`${box_m} ${floors}` === `${this.box_m} ${this.floors}`) return;
    Object.assign(this, { box_m, floors });
    this.fit();
  }

  // Differs whenever anything would be drawn elsewhere.
  get key() {
    return JSON.stringify([this.camera, this.width, this.height, [...this.#origins]]);
  }

  fit() {
    const [left, bottom, right, top] = this.box_m;
    const size = [Math.max(right - left, 1), Math.max(top - bottom, 1)];
    const [stepX, stepY] = size.map((side) => side + FLOOR_GAP * Math.max(...size));
    const grids = this.floors.map((_, index) => {
      const [columns, rows] = [index + 1, Math.ceil(this.floors.length / (index + 1))];
      const scale = Math.min(
        (this.width - 2 * MARGIN_PIXELS) / (size[0] + (columns - 1) * stepX),
        (this.height - 2 * MARGIN_PIXELS) / (size[1] + (rows - 1) * stepY),
      );
      return { columns, rows, scale: Math.max(scale, SCALES[0]) };
    });
    const { columns, rows, scale } = grids.reduce((best, grid) => (grid.scale > best.scale ? grid : best));
    const origin = (index) => [(index % columns) * stepX, Math.floor(index / columns) * stepY];
    this.#origins = new Map(this.floors.map((floor, index) => [floor, origin(index)]));
    this.camera = { x: (left + right + (columns - 1) * stepX) / 2, y: (bottom + top + (rows - 1) * stepY) / 2, scale };
    this.#isFitted = true;
    this.#onChange();
  }

  pan(dxPixels, dyPixels) {
    this.camera.x -= dxPixels / this.camera.scale;
    this.camera.y += dyPixels / this.camera.scale;
    this.#isFitted = false;
    this.#onChange();
  }

  // What is at the pixel stays there.
  zoom(factor, [x, y] = [this.width / 2, this.height / 2]) {
    const before = this.camera.scale;
    this.camera.scale = Math.min(Math.max(before * factor, SCALES[0]), SCALES[1]);
    const growth = this.camera.scale / before - 1;
    this.pan((this.width / 2 - x) * growth, (this.height / 2 - y) * growth);
  }

  shows(floor) {
    return this.#origins.has(floor);
  }

  pixelOf(x, y, floor) {
    const { camera } = this;
    const origin = this.#origins.get(floor);
    return [
      this.width / 2 + (x + origin[0] - camera.x) * camera.scale,
      this.height / 2 - (y + origin[1] - camera.y) * camera.scale,
    ];
  }

  // On the floor that is drawn nearest, unless one is named.
  placeAt(pixel, floor = this.#floorAt(pixel)) {
    const [zeroX, zeroY] = this.pixelOf(0, 0, floor);
    return { x: (pixel[0] - zeroX) / this.camera.scale, y: (zeroY - pixel[1]) / this.camera.scale, floor };
  }

  // Of things that have a place, the nearest within so many pixels, or null.
  nearest(things, pixel, withinPixels) {
    let best = null;
    for (const thing of things) {
      if (!this.shows(thing.floor)) continue;
      const apart = pixelsApart(this.pixelOf(thing.x, thing.y, thing.floor), pixel);
      if (apart < withinPixels) [best, withinPixels] = [thing, apart];
    }
    return best;
  }

  #floorAt(pixel) {
    const [left, bottom, right, top] = this.box_m;
    const middles = this.floors.map((floor) => ({ x: (left + right) / 2, y: (bottom + top) / 2, floor }));
    return this.nearest(middles, pixel, Infinity).floor;
  }
}

export function pixelsApart(one, other) {
  return Math.hypot(one[0] - other[0], one[1] - other[1]);
}

// The left, bottom, right and top of points.
export function boxOf(points) {
  const extreme = (pick, axis) => points.reduce((most, point) => pick(most, point[axis]), points[0][axis]);
  return [extreme(Math.min, 0), extreme(Math.min, 1), extreme(Math.max, 0), extreme(Math.max, 1)];
}

export function cornersOf([left, bottom, right, top]) {
  return [
    [left, bottom],
    [right, bottom],
    [right, top],
    [left, top],
  ];
}
