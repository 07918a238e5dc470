// Questions about a draft.

import { distanceTo, edgesOf, least, nearestOnEdges } from "./geometry.js";

export const OUTSIDE = "outside";
export const ON_THE_WALL_M = 0.45; // a little within what a site file allows a door or a node to be off by

export const roomNamed = (draft, name) => draft.rooms.find((room) => room.name === name);
export const drawnRooms = (draft, floor) => draft.rooms.filter((room) => room.corners_m && room.floor === floor);
export const zonesOn = (draft, floor) => draft.zones.filter((zone) => (zone.floor ?? floor) === floor);
export const planOn = (draft, floor) => draft.plans.find((plan) => plan.floor === floor);
export const doorRooms = (draft, door) => door.between.flatMap((name) => roomNamed(draft, name) ?? []);
export const doorFloors = (draft, door) => [...new Set(doorRooms(draft, door).map((room) => room.floor))];
export const isStair = (draft, door) => doorFloors(draft, door).length > 1;
export const doorsOn = (draft, floor) => draft.doors.filter((door) => doorFloors(draft, door).includes(floor));

export function floorsOf(draft) {
  return [...draft.rooms, ...draft.plans, ...draft.nodes, ...draft.sinks].map((item) => item.floor);
}

// The room at a point, else the nearest within so many metres.
export function roomAt(draft, floor, point, within_m = 0) {
  const room = least(drawnRooms(draft, floor), (each) => distanceTo(each.corners_m, point));
  return room && distanceTo(room.corners_m, point) <= within_m ? room : undefined;
}

// The nearest point on a room's walls, as nearestOnEdges gives it.
export function wallOf(room, point) {
  return nearestOnEdges(edgesOf(room.corners_m), point);
}

// The stretch of wall that a door takes, if that is known.
export function doorEnds(draft, door) {
  const [room] = doorRooms(draft, door);
  if (!door.at_m || !room?.corners_m || isStair(draft, door)) return null;
  const { at, edge } = wallOf(room, door.at_m);
  const angle = Math.atan2(edge[1][1] - edge[0][1], edge[1][0] - edge[0][0]);
  const [dx, dy] = [Math.cos(angle), Math.sin(angle)].map((part) => (part * door.width_m) / 2);
  return [-1, 1].map((side) => [at[0] + side * dx, at[1] + side * dy]);
}

export function titleOf(draft, kind, item) {
  if (kind === "sinks") return "sink";
  if (kind === "nodes") return `node ${item.node}${item.name && ` (${item.name})`}`;
  if (kind === "doors") return `${isStair(draft, item) ? "stair" : "door"}: ${item.between.join(" – ")}`;
  return item.name;
}

export const tagTitle = (tag) => tag.name || `tag ${tag.id}`;
