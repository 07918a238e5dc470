// The tools that add things. A tool has hint() and tap(pixel), and may have grab(pixel), finish() and `points`.

import { boxOf, cornersOf } from "../map/view.js";
import { add, addDoor, addNode, addRoom, addZone, doorAt, scalePlan, shift, stairAt } from "./edits.js";
import { apart, minus, rounded } from "./geometry.js";
import { notify } from "./notice.js";
import { dragging, sensorOf } from "./selecting.js";
import { ON_THE_WALL_M, OUTSIDE, planOn, roomAt } from "./site.js";
import { store } from "./store.js";

const DOOR_REACHES = 2; // a wall is a thin thing to hit

// `make(draft)` gives the new thing's selection.
function create(make) {
  store.change((draft) => (store.selection = make(draft)));
  store.dispatchEvent(new Event("create"));
}

// Draws a room or a zone, corner by corner or as a rectangle.
class Outlining {
  points = [];

  constructor(pointer, label, make) {
    Object.assign(this, { pointer, label, make });
  }

  get canFinish() {
    return this.points.length >= 2;
  }

  hint() {
    if (!this.points.length) return `Drag a rectangle, or tap the ${this.label.toLowerCase()}'s corners in turn.`;
    if (this.points.length === 2) return "Tap the next corner, or Finish for a rectangle.";
    return this.canFinish ? "Tap the next corner, or the first to finish." : "Tap the next corner.";
  }

  aim(pixel) {
    return this.pointer.snappedAt(pixel, { more: this.points });
  }

  tap(pixel) {
    const point = this.aim(pixel);
    if (!this.points.some((each) => apart(each, point) === 0)) this.points.push(point);
    else if (this.canFinish) this.finish();
  }

  grab(pixel) {
    if (this.points.length) return null;
    const from = this.aim(pixel);
    const show = (outline) => {
      this.outline = outline;
      store.tell();
    };
    return {
      move: (to) => show(cornersOf(boxOf([from, this.aim(to)]))),
      cancel: () => show(null),
      drop: (to) => {
        show(null);
        this.#make([from, this.aim(to)]);
      },
    };
  }

  finish() {
    this.#make(this.points.splice(0));
  }

  #make(points) {
    const [left, bottom, right, top] = boxOf(points);
    if (left === right || bottom === top) return notify("Those corners are in one line. Take opposite corners.");
    create((draft) =>
      this.make(draft, store.floor, points.length === 2 ? cornersOf([left, bottom, right, top]) : points),
    );
  }
}

function doorTool(pointer) {
  return {
    label: "Door",
    hint: () => "Tap a wall where its door is. One in an outer wall leads outside.",
    tap(pixel) {
      const door = doorAt(store.draft, store.floor, pointer.pointAt(pixel), DOOR_REACHES * pointer.reach_m);
      if (door) create((draft) => addDoor(draft, door.between, door.at_m));
    },
  };
}

function stairTool(pointer) {
  return {
    label: "Stair",
    hint: () => "Tap where the stair is, once both floors have their rooms.",
    tap(pixel) {
      const point = rounded(pointer.pointAt(pixel), pointer.grid_m);
      const between = stairAt(store.draft, store.floor, point);
      if (between) create((draft) => addDoor(draft, between, point));
      else notify("A stair needs a room here, and one above or below it. Choose another floor under the map.");
    },
  };
}

function nodeTool(pointer, shown) {
  const lacksSink = () => store.site.has_positions && !store.draft.sinks.length;
  return {
    label: "Node",
    hint: () =>
      lacksSink() ? "Tap where the sink is: the board on the gateway's USB port." : "Tap where each node is.",
    tap(pixel) {
      const { floor, site, selected, selection } = store;
      if (site.why_nodes_are_fixed) return store.select(null);
      const [x, y] = rounded(pointer.pointAt(pixel), pointer.grid_m);
      if (lacksSink()) return create((draft) => add(draft, "sinks", { x, y, floor }));
      const last = selection?.kind === "nodes" && selected ? selected : { sensor: "", z: site.height_m };
      const room = roomAt(shown(), floor, [x, y], ON_THE_WALL_M);
      const place = site.has_positions
        ? { at_m: [x, y], room }
        : { at_m: [null, null], room: room && { name: room.name } };
      if (!site.has_positions && !room) return;
      create((draft) => addNode(draft, site.draft, { ...last, faces: sensorOf(last).faces }, { ...place, floor }));
    },
  };
}

// `shown()` gives the draft as it is drawn. A tool with `press` acts at once.
export function addingTools(pointer, shown) {
  if (store.site.has_positions) {
    const [room, zone] = [new Outlining(pointer, "Room", addRoom), new Outlining(pointer, "Zone", addZone)];
    return [room, doorTool(pointer), stairTool(pointer), zone, nodeTool(pointer, shown)];
  }
  const anyDoor = (draft) => addDoor(draft, [draft.rooms[0].name, draft.rooms[1]?.name ?? OUTSIDE], null);
  return [
    { label: "Room", press: () => create((draft) => addRoom(draft, store.floor, null)) },
    { label: "Door", press: () => store.draft.rooms.length && create(anyDoor) },
    nodeTool(pointer, shown),
  ];
}

// Scales the floor's plan by one length on it.
export class Scaling {
  points = [];

  constructor(pointer) {
    this.pointer = pointer;
  }

  get needsLength() {
    return this.points.length === 2;
  }

  hint() {
    return ["Tap one end of a length that you know, such as a long wall.", "Tap its other end.", "How long?"][
      this.points.length
    ];
  }

  tap(pixel) {
    const point = this.pointer.pointAt(pixel);
    if (this.needsLength) this.points = [];
    if (!this.points.some((each) => apart(each, point) < this.pointer.reach_m)) this.points.push(point);
  }

  scaleTo(length_m) {
    store.change((draft) => scalePlan(draft, store.floor, length_m / apart(...this.points)));
  }
}

export function planMovingTool(pointer) {
  const move = (draft, by_m) => shift(draft, "plans", planOn(draft, store.floor), by_m);
  return {
    hint: () => "Drag the picture until it fits the rooms. Those of the floors next to this are dotted.",
    grab(pixel) {
      const from = pointer.pointAt(pixel);
      return dragging((draft, to) => move(draft, minus(pointer.pointAt(to), from)));
    },
    nudge: move,
  };
}
