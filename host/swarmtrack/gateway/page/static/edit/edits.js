// Changes to a draft. Each leaves its doors and nodes in step with its rooms.

import { boxOf } from "../map/view.js";
import { apart, contains, distanceTo, least, middle, plus, rounded } from "./geometry.js";
import { doorRooms, drawnRooms, isStair, ON_THE_WALL_M, OUTSIDE, planOn, roomAt, roomNamed, wallOf } from "./site.js";

const DOOR_M = 0.8;
const STAIR_RUN_M = 3; // a stair's head may be so far from above its foot

// Gives the new item's selection.
export function add(draft, kind, values) {
  const key = `new ${crypto.getRandomValues(new Uint32Array(2)).join(" ")}`;
  draft[kind].push({ key, ...values });
  return { kind, key };
}

export function addRoom(draft, floor, corners_m) {
  const selection = add(draft, "rooms", { name: freeName(draft.rooms, "room"), floor, corners_m });
  followRooms(draft);
  return selection;
}

export function addZone(draft, floor, corners_m) {
  const own = draft.rooms.length ? floor : null;
  return add(draft, "zones", {
    name: freeName(draft.zones, "zone"),
    floor: own,
    corners_m,
    centre_m: null,
    radius_m: null,
  });
}

export function addDoor(draft, between, at_m) {
  return add(draft, "doors", { between, at_m, width_m: DOOR_M });
}

// `like` is a node whose sensor and height the new one takes. Numbers of saved nodes are not used again.
export function addNode(draft, saved, like, { at_m: [x, y], floor, room }) {
  const numbers = [...saved.nodes, ...draft.nodes].map(({ node }) => +node).filter(Number.isInteger);
  const node = String(1 + Math.max(saved.nodes.length, ...numbers));
  const heading_deg = room?.corners_m && like.faces ? headingTo([x, y], middleOf(room.corners_m)) : 0;
  const values = { node, x, y, z: like.z, heading_deg, room: room?.name ?? "", floor, sensor: like.sensor, name: "" };
  return add(draft, "nodes", values);
}

// The door that a wall within reach would get, as {between, at_m}.
export function doorAt(draft, floor, point, reach_m) {
  const rooms = drawnRooms(draft, floor);
  const first = least(rooms, (room) => wallOf(room, point).apart_m);
  if (!first || wallOf(first, point).apart_m > reach_m) return null;
  const { at, edge } = wallOf(first, point);
  const across = [edge[1][1] - edge[0][1], edge[0][0] - edge[1][0]].map((part) => part / apart(...edge));
  const sides = [-1, 1].map((side) =>
    plus(
      at,
      across.map((part) => side * ON_THE_WALL_M * part),
    ),
  );
  const second = rooms.find((room) => room !== first && sides.some((side) => contains(room.corners_m, side)));
  return { between: [first.name, second?.name ?? OUTSIDE], at_m: rounded(at) };
}

// The rooms that a stair at this point would join: upwards, unless that stair is there or nothing is above.
export function stairAt(draft, floor, point) {
  const here = roomAt(draft, floor, point);
  const others = [floor + 1, floor - 1].flatMap((other) => roomAt(draft, other, point, STAIR_RUN_M) ?? []);
  const isJoined = (room) => draft.doors.some((door) => [here, room].every(({ name }) => door.between.includes(name)));
  const there = here && (others.find((room) => !isJoined(room)) ?? others[0]);
  return there ? [here.name, there.name] : null;
}

export function renameRoom(draft, room, name) {
  for (const door of draft.doors) door.between = door.between.map((side) => (side === room.name ? name : side));
  for (const node of draft.nodes) if (node.room === room.name) node.room = name;
  room.name = name;
}

export function remove(draft, kind, item) {
  draft[kind] = draft[kind].filter((each) => each !== item);
  if (kind !== "rooms") return;
  draft.doors = draft.doors.filter((door) => !door.between.includes(item.name));
  draft.nodes = draft.nodes.filter((node) => node.room !== item.name || node.x !== null);
  followRooms(draft);
}

export function moveNode(draft, node, [x, y]) {
  Object.assign(node, { x, y });
  if (node.room !== undefined) findRoom(draft, node, 0);
}

// Corners of neighbouring rooms that lie on this one go with it, so that their walls stay shared.
export function moveCorner(draft, kind, item, index, point) {
  const from = item.corners_m[index];
  const hasCorner = (each) => each.corners_m.some((corner) => apart(corner, from) === 0);
  const reshaped = kind === "rooms" ? drawnRooms(draft, item.floor).filter(hasCorner) : [item];
  for (const each of reshaped) {
    each.corners_m = each.corners_m.map((corner) => (apart(corner, from) === 0 ? point : corner));
  }
  dropRepeatedCorners(item);
  followRooms(draft, reshaped);
}

export function shift(draft, kind, item, by_m) {
  if (kind === "nodes" || kind === "sinks") return moveNode(draft, item, plus([item.x, item.y], by_m));
  item.corners_m &&= item.corners_m.map((corner) => plus(corner, by_m));
  for (const key of ["centre_m", "at_m"]) if (item[key]) item[key] = plus(item[key], by_m);
  for (const door of kind === "rooms" ? draft.doors : []) {
    if (door.at_m && door.between.includes(item.name) && door.between.includes(OUTSIDE))
      door.at_m = plus(door.at_m, by_m);
  }
  if (kind === "plans") item.box_m = [...plus(item.box_m.slice(0, 2), by_m), ...plus(item.box_m.slice(2), by_m)];
  followRooms(draft);
}

// About its lower left corner.
export function scalePlan(draft, floor, factor) {
  const plan = planOn(draft, floor);
  const [left, bottom, right, top] = plan.box_m;
  plan.box_m = [left, bottom, ...plus([left, bottom], [factor * (right - left), factor * (top - bottom)])];
}

export function headingTo(from, to) {
  return Math.round((Math.atan2(to[1] - from[1], to[0] - from[0]) * 180) / Math.PI) + 0;
}

function middleOf(corners) {
  const box = boxOf(corners);
  return middle(box.slice(0, 2), box.slice(2));
}

// A corner that is dropped on the next one is gone.
function dropRepeatedCorners(item) {
  const distinct = item.corners_m.filter((corner, index, all) => apart(corner, all.at(index - 1)) > 0);
  if (distinct.length >= 3) item.corners_m = distinct;
}

// Doors of `reshaped` rooms go onto their walls, and others only if they are too far off.
function followRooms(draft, reshaped = []) {
  for (const node of draft.nodes) if (node.room && node.x !== null) findRoom(draft, node, ON_THE_WALL_M);
  for (const door of draft.doors) {
    const room = doorRooms(draft, door).find((each) => each.corners_m);
    const wall = room && door.at_m && !isStair(draft, door) && wallOf(room, door.at_m);
    if (wall?.apart_m > (reshaped.includes(room) ? 0 : ON_THE_WALL_M)) door.at_m = rounded(wall.at);
  }
}

// A node keeps a room that it is so near to, or that has no corners.
function findRoom(draft, node, within_m) {
  const [own, point] = [roomNamed(draft, node.room), [node.x, node.y]];
  if (own && (!own.corners_m || (own.floor === node.floor && distanceTo(own.corners_m, point) <= within_m))) return;
  node.room = roomAt(draft, node.floor, point, ON_THE_WALL_M)?.name ?? "";
}

function freeName(items, word) {
  let number = 1;
  while (items.some(({ name }) => name.toLowerCase() === `${word} ${number}`)) number += 1;
  return `${word} ${number}`;
}
