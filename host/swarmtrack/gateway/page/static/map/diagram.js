// For a site that has rooms but no positions: its rooms as tiles, in which nodes and targets stand in rows.

import { cornersOf } from "./view.js";

const TILE = [4, 3];
const GAP = 0.2;

// The site, with made-up corners for its rooms.
export function withTiles(site) {
  const onFloor = (floor) => site.rooms.filter((room) => room.floor === floor);
  const most = Math.max(...site.floors.map((floor) => onFloor(floor).length));
  const columns = Math.ceil(Math.sqrt(most));
  const [stepX, stepY] = TILE.map((side) => side + GAP);
  const rooms = site.rooms.map((room) => {
    const index = onFloor(room.floor).indexOf(room);
    const [left, top] = [(index % columns) * stepX, -Math.floor(index / columns) * stepY];
    return { ...room, corners_m: cornersOf([left, top - TILE[1], left + TILE[0], top]) };
  });
  const field_m = [0, GAP - Math.ceil(most / columns) * stepY, columns * stepX - GAP, 0];
  return { ...site, rooms, field_m, plans: [], zones: [] };
}

// Gives each thing that has a `room` a place in its tile, at a share of the tile's height.
export function placeInTiles(site, things, heightShare) {
  for (const {
    name,
    floor,
    corners_m: [[left, bottom]],
  } of site.rooms) {
    const own = things.filter((thing) => thing.room === name);
    own.forEach((thing, index) => {
      Object.assign(thing, {
        x: left + (TILE[0] * (index + 0.5)) / own.length,
        y: bottom + TILE[1] * heightShare,
        floor,
      });
    });
  }
}
