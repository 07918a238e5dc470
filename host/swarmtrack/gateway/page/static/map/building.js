// What stands still: floors, rooms, walls, doors, stairs and zones. `site` is as drawing.py gives it.

import { disc, LINE_PIXELS } from "./painter.js";
import { boxOf, cornersOf } from "./view.js";

const WALL_M = 0.1;
const WALL_PIXELS = [1.5, 5];
const NAME_INSET_PIXELS = 5;
const NAME_SIZES_PIXELS = [12, 10];
const STAIR_ICON = "m-8 6h4v-4h4v-4h4v-4h4";

export function floorName(floor) {
  return floor === 0 ? "Ground floor" : floor > 0 ? `Floor ${floor}` : `Basement ${-floor}`;
}

// The box that holds everything, for MapView.show.
export function siteBox({ field_m, plans, rooms }) {
  const boxes = [field_m, ...plans.map((plan) => plan.box_m)];
  return boxOf([...boxes.flatMap(cornersOf), ...rooms.flatMap((room) => room.corners_m ?? [])]);
}

// `plans` are Plan objects. `occupied` has the names of the rooms and zones to highlight.
// `drawOnFloor` paints what lies above the floor and below walls and names.
export function drawBuilding(
  painter,
  site,
  { plans = [], occupied = { rooms: new Set(), zones: new Set() }, drawOnFloor } = {},
) {
  const rooms = site.rooms.filter((room) => room.corners_m);
  const floors = painter.view.floors.map((floor) => ({ floor }));
  const width = Math.min(Math.max(WALL_M * painter.view.camera.scale, WALL_PIXELS[0]), WALL_PIXELS[1]);
  if (!rooms.length) painter.each(floors, () => painter.stroke(painter.box(site.field_m), "line"));
  painter.each(rooms, (room) => painter.fill(painter.polygon(room.corners_m), "room"));
  painter.each(plans, (plan) => plan.draw(painter));
  drawOnFloor?.();
  painter.each(rooms, (room) => {
    const outline = painter.polygon(room.corners_m);
    if (occupied.rooms.has(room.name)) painter.fill(outline, "accent", 0.15);
    painter.stroke(outline, "line");
  });
  painter.each(floors, () => {
    for (const zone of site.zones) {
      if ((zone.floor ?? painter.floor) === painter.floor) drawZone(painter, zone, occupied.zones.has(zone.name));
    }
  });
  painter.each(site.doors, (door) => painter.stroke(painter.line(door.ends_m), "wall", { dash: [2, 3], alpha: 0.7 }));
  painter.pen.lineCap = "square";
  painter.each(site.walls, (wall) => painter.stroke(painter.line(wall.ends_m), "wall", { width }));
  painter.pen.lineCap = "butt";
  painter.each(site.stairs, (stair) =>
    painter.stroke(new Path2D(`M${painter.at(...stair.at_m)}${STAIR_ICON}`), "wall", { width: 1.5 }),
  );
  painter.each(rooms, (room) => nameInCorner(painter, room, occupied.rooms.has(room.name) ? "ink" : "faint"));
  painter.setFont(600);
  if (site.floors.length > 1) painter.each(floors, () => drawFloorTitle(painter));
  painter.setFont();
}

function drawZone(painter, { name, corners_m, centre_m, radius_m }, isOccupied) {
  const path = corners_m
    ? painter.polygon(corners_m)
    : disc(painter.at(...centre_m), radius_m * painter.view.camera.scale);
  painter.fill(path, "zone", isOccupied ? 0.24 : 0.06);
  painter.stroke(path, "zone", { alpha: 0.8, dash: [5, 3] });
  const middle_m =
    centre_m ?? [0, 1].map((axis) => corners_m.reduce((sum, corner) => sum + corner[axis], 0) / corners_m.length);
  painter.label(name, painter.at(...middle_m), "zone", {
    sides: [
      [0, 0],
      [0, 1],
      [0, -1],
    ],
  });
}

// The top left corner is within a room of any usual shape, which its middle is not. In a narrow room the name is
// smaller, or runs down the wall.
function nameInCorner(painter, { name, corners_m }, colour) {
  const corner = painter.at(...corners_m.reduce((best, each) => (each[1] - each[0] > best[1] - best[0] ? each : best)));
  const [left, bottom, right, top] = boxOf(corners_m);
  const [widthPixels, heightPixels] = [right - left, top - bottom].map(
    (side_m) => side_m * painter.view.camera.scale - 2 * NAME_INSET_PIXELS,
  );
  const fits = (sizePixels) => {
    painter.setFont(500, sizePixels);
    return name.split(" ").every((word) => painter.pen.measureText(word).width <= widthPixels);
  };
  if (NAME_SIZES_PIXELS.some(fits) || heightPixels <= widthPixels) {
    painter.label(name, corner, colour, { gap: NAME_INSET_PIXELS, sides: [[1, 1]], widthPixels });
  } else {
    painter.pen.save();
    painter.pen.transform(0, 1, -1, 0, corner[0] + NAME_INSET_PIXELS + LINE_PIXELS / 2, corner[1] + NAME_INSET_PIXELS);
    painter.text(name, [0, 0], colour);
    painter.pen.restore();
  }
}

function drawFloorTitle(painter) {
  const [left, , , top] = painter.view.box_m;
  const [x, y] = painter.at(left, top);
  painter.label(floorName(painter.floor), [x, y - LINE_PIXELS], "ink", { gap: 0, sides: [[1, 0]] });
}
