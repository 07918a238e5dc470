// The tool that selects things, and drags them by their bodies or handles.

import { doorAt, headingTo, moveCorner, moveNode, shift } from "./edits.js";
import { apart, contains, edgesOf, least, middle, minus, rounded } from "./geometry.js";
import { doorsOn, isStair, roomAt, zonesOn } from "./site.js";
import { find, store } from "./store.js";

const TURN_HANDLE_PIXELS = 44;
const HALF_TURN_DEG = 180;

export const sensorOf = (node) => store.site.sensors.find((sensor) => sensor.name === node.sensor);
export const isFixed = (kind) => ["nodes", "sinks"].includes(kind) && Boolean(store.site.why_nodes_are_fixed);

// `edit(draft, pixel)` is tried as the pointer moves, and made when it is dropped.
export function dragging(edit) {
  return {
    move: (pixel) => store.preview((draft) => edit(draft, pixel)),
    drop: (pixel) => store.change((draft) => edit(draft, pixel)),
    cancel: () => store.cancel(),
  };
}

export class Selecting {
  label = "Select";

  constructor(pointer, shown) {
    Object.assign(this, { pointer, shown });
  }

  hint() {
    const { selection, selected, site } = store;
    if (!site.has_positions) return "This site has no positions. Tap a room or a node to change it.";
    if (!store.draft.rooms.length && !store.draft.nodes.length)
      return "Load a picture of the floor, or choose Room and draw.";
    if (selected?.corners_m) return "Drag it, or a corner. A dot on an edge makes a new corner.";
    if (selected && selection.kind === "nodes" && sensorOf(selected)?.faces)
      return "Drag it, or turn it by its handle.";
    return "Tap a thing to change it. Drag nodes and doors to move them.";
  }

  tap(pixel) {
    const point = this.pointer.pointAt(pixel);
    store.select(this.#markAt(point) ?? this.#areaAt(point));
  }

  grab(pixel) {
    if (!store.site.has_positions) return null;
    const { pointer } = this;
    const point = pointer.pointAt(pixel);
    const mark = this.#markAt(point);
    const handle = least(this.handles(), ({ at }) => apart(at, point));
    const isOnHandle = handle && apart(handle.at, point) <= pointer.reach_m && !(mark && handle.isNew);
    const area = store.selected && this.#isWithin(store.selected, point) ? store.selection : null;
    const selection = isOnHandle ? store.selection : (mark ?? area);
    if (!selection || isFixed(selection.kind)) return null;
    return dragging((draft, to) => {
      store.selection = selection;
      if (isOnHandle) handle.drag(draft, find(draft, selection), to);
      else this.#move(draft, selection, point, to);
    });
  }

  // Of what is selected: {at, isNew, drag(draft, item, pixel)}.
  handles() {
    const { selection, selected, site } = store;
    const { pointer } = this;
    if (!selected || !site.has_positions || isFixed(selection.kind)) return [];
    if (selected.corners_m) return this.#cornerHandles(selection.kind, selected.corners_m);
    if (selected.centre_m) {
      const drag = (_, zone, to) => ([zone.radius_m] = rounded([apart(zone.centre_m, pointer.pointAt(to))]));
      return [{ at: [selected.centre_m[0] + selected.radius_m, selected.centre_m[1]], drag }];
    }
    if (selection.kind !== "nodes" || !sensorOf(selected)?.faces) return [];
    const [angle, length_m] = [
      (selected.heading_deg * Math.PI) / HALF_TURN_DEG,
      TURN_HANDLE_PIXELS / pointer.view.camera.scale,
    ];
    const drag = (_, node, to) => (node.heading_deg = headingTo([node.x, node.y], pointer.pointAt(to)));
    return [{ at: [selected.x + length_m * Math.cos(angle), selected.y + length_m * Math.sin(angle)], drag }];
  }

  #cornerHandles(kind, corners) {
    const { pointer } = this;
    const dragCorner = (index) => (draft, item, to) => {
      const isLeftOut = (corner) => apart(corner, item.corners_m[index]) === 0;
      moveCorner(draft, kind, item, index, pointer.snappedAt(to, { more: item.corners_m, isLeftOut }));
    };
    const newCorner = (edge, index) => ({
      at: middle(...edge),
      isNew: true,
      drag(draft, item, to) {
        item.corners_m.splice(index + 1, 0, middle(...edge));
        dragCorner(index + 1)(draft, item, to);
      },
    });
    return [...corners.map((at, index) => ({ at, drag: dragCorner(index) })), ...edgesOf(corners).map(newCorner)];
  }

  #move(draft, { kind, key }, from, pixel) {
    const { pointer } = this;
    const [item, to] = [find(draft, { kind, key }), pointer.pointAt(pixel)];
    if (kind === "doors" && !isStair(draft, item)) Object.assign(item, doorAt(draft, store.floor, to, Infinity));
    else if (item.x === undefined) shift(draft, kind, item, rounded(minus(to, from), pointer.grid_m));
    else moveNode(draft, item, rounded(minus(to, minus(from, [item.x, item.y])), pointer.grid_m));
  }

  #markAt(point) {
    const [draft, { floor }] = [this.shown(), store];
    const boards = (kind) =>
      draft[kind].filter((each) => each.floor === floor).map(({ key, x, y }) => ({ kind, key, at: [x, y] }));
    const doors = doorsOn(draft, floor).flatMap(({ key, at_m }) => (at_m ? { kind: "doors", key, at: at_m } : []));
    const mark = least([...boards("nodes"), ...boards("sinks"), ...doors], ({ at }) => apart(at, point));
    return mark && apart(mark.at, point) <= this.pointer.reach_m ? { kind: mark.kind, key: mark.key } : null;
  }

  // A second tap reaches what lies below a zone.
  #areaAt(point) {
    const [draft, { floor, selection }] = [this.shown(), store];
    const zones = zonesOn(draft, floor).filter((zone) => this.#isWithin(zone, point));
    const areas = zones.map(({ key }) => ({ kind: "zones", key }));
    const room = roomAt(draft, floor, point);
    if (room) areas.push({ kind: "rooms", key: room.key });
    const last = areas.findIndex(({ kind, key }) => kind === selection?.kind && key === selection.key);
    return areas[(last + 1) % areas.length] ?? null;
  }

  #isWithin({ corners_m, centre_m, radius_m }, point) {
    return corners_m ? contains(corners_m, point) : Boolean(centre_m) && apart(centre_m, point) <= radius_m;
  }
}
