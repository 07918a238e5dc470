// Draws one floor of a draft, and what the tool is doing to it.

import { drawBuilding } from "../map/building.js";
import { drawNodes } from "../map/nodes.js";
import { cross, disc } from "../map/painter.js";
import { apart, edgesOf, middle, minus } from "./geometry.js";
import { sensorOf } from "./selecting.js";
import { doorEnds, doorFloors, doorsOn, drawnRooms, isStair } from "./site.js";

const HANDLE_PIXELS = 6;
const RING_PIXELS = 11;
const FACING_PIXELS = 20;
const CROSS_PIXELS = 14;
const LEAST_MEASURED_PIXELS = 60; // a shorter edge has no room for its length
const ABOVE_OR_BELOW = [
  [0, -1],
  [0, 1],
];
const RADIANS = Math.PI / 180;

export function drawDraft(painter, draft, { plans, drawOnFloor }) {
  const { floor, view } = painter;
  const rooms = drawnRooms(draft, floor);
  const doors = doorsOn(draft, floor).filter((door) => door.at_m);
  const walls = rooms.flatMap((room) => edgesOf(room.corners_m).map((ends_m) => ({ floor, ends_m })));
  const stairs = doors.filter((door) => isStair(draft, door)).map(({ at_m }) => ({ floor, at_m }));
  const site = { rooms, zones: draft.zones, walls, doors: [], stairs, floors: [floor], field_m: view.box_m };
  drawBuilding(painter, site, { plans, drawOnFloor });
  for (const room of [floor - 1, floor + 1].flatMap((other) => drawnRooms(draft, other))) {
    painter.stroke(painter.polygon(room.corners_m), "faint", { dash: [1, 5], alpha: 0.6 });
  }
  for (const ends_m of doors.map((door) => doorEnds(draft, door)).filter(Boolean)) {
    painter.stroke(painter.line(ends_m), "paper", { width: 7 });
    painter.stroke(painter.line(ends_m), "wall", { dash: [2, 3] });
  }
  const nodes = draft.nodes.filter((node) => node.floor === floor && node.x !== null);
  for (const node of nodes) if (sensorOf(node)?.faces) painter.fill(sector(painter, node, FACING_PIXELS), "node", 0.35);
  drawNodes(painter, [
    ...draft.sinks.map((sink) => ({ ...sink, name: "sink", look: "sink" })),
    ...nodes.map((node) => ({ ...node, name: node.node, look: "sensor" })),
  ]);
}

export function drawSelection(painter, draft, kind, item, handles, withLengths) {
  const { scale } = painter.view.camera;
  const floors = kind === "doors" ? doorFloors(draft, item) : [item.floor ?? painter.floor];
  if (!floors.includes(painter.floor)) return;
  const mark = item.at_m ?? (Number.isFinite(item.x) && [item.x, item.y]);
  if (item.corners_m) drawOutline(painter, item.corners_m, true, { withLengths });
  if (item.centre_m) painter.stroke(disc(painter.at(...item.centre_m), item.radius_m * scale), "accent", { width: 2 });
  if (kind === "nodes" && handles.length) {
    painter.fill(sector(painter, item, sensorOf(item).reach_m * scale), "accent", 0.1);
    painter.stroke(painter.line([mark, handles[0].at]), "accent", { width: 2 });
  }
  if (mark) painter.stroke(disc(painter.at(...mark), RING_PIXELS), "accent", { width: 2 });
  for (const { at, isNew } of handles) drawHandle(painter, at, isNew ? HANDLE_PIXELS / 2 : HANDLE_PIXELS);
}

export function drawOutline(painter, points, isClosed, { withLengths = true } = {}) {
  painter.stroke(isClosed ? painter.polygon(points) : painter.line(points), "accent", { width: 2 });
  const edges = withLengths ? edgesOf(points).slice(0, isClosed ? undefined : -1) : [];
  for (const edge of edges.filter((each) => apart(...each) * painter.view.camera.scale > LEAST_MEASURED_PIXELS)) {
    const [width, height] = minus(...edge).map(Math.abs);
    const sides = width > height ? ABOVE_OR_BELOW : undefined;
    painter.label(`${+apart(...edge).toFixed(2)} m`, painter.at(...middle(...edge)), "accent", { sides });
  }
}

export function drawHandle(painter, point, radius = HANDLE_PIXELS) {
  const path = disc(painter.at(...point), radius);
  painter.fill(path, "paper");
  painter.stroke(path, "accent", { width: 2 });
}

// Where Enter taps.
export function drawCross(painter, pixel) {
  const path = cross(pixel, [
    [CROSS_PIXELS, 0],
    [0, CROSS_PIXELS],
  ]);
  painter.stroke(path, "paper", { width: 4 });
  painter.stroke(path, "ink", { width: 1.5 });
}

function sector(painter, node, radiusPixels) {
  const [pixel, half] = [painter.at(node.x, node.y), sensorOf(node).field_of_view_deg / 2];
  const path = new Path2D(`M${pixel}`);
  path.arc(...pixel, radiusPixels, -(node.heading_deg + half) * RADIANS, -(node.heading_deg - half) * RADIANS);
  return path;
}
