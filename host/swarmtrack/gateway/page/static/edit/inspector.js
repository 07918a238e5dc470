// The fields of what is selected, and the list of all that is on the floor.

import { byId, element, makeOneTabStop, setNote, setText, showList } from "../lib/dom.js";
import { moveNode, renameRoom } from "./edits.js";
import { readNumber, showOptions, showValue, textInput, tidyName } from "./fields.js";
import { notify, sentence } from "./notice.js";
import { isFixed, sensorOf } from "./selecting.js";
import { doorsOn, isStair, OUTSIDE, roomNamed, titleOf, zonesOn } from "./site.js";
import { find, store } from "./store.js";
import { canRemove, removeSelected } from "./toolbar.js";

const MAX_LISTED = 200;
const RESERVED_NAMES = [OUTSIDE, "away"];

// A field is {label, value, set(draft, item, text)}, and perhaps `options` and `isWide`.
function number(label, value, set) {
  const setRead = (draft, item, text) => Number.isNaN(readNumber(text)) || set(draft, item, readNumber(text));
  return { label, value: +value.toFixed(3), set: setRead };
}

const plain = (label, item, key) => number(label, item[key], (_, own, value) => (own[key] = value));

function name(kind, item, set = (_, own, text) => (own.name = text)) {
  const setChecked = (draft, own, typed) => {
    const text = tidyName(typed);
    const taken = [...draft[kind].filter((each) => each !== own).map((each) => each.name), ...RESERVED_NAMES];
    if (kind === "nodes" || (text && !taken.some((each) => each.toLowerCase() === text.toLowerCase())))
      set(draft, own, text);
    else if (text) notify(`The name "${text}" is taken.`);
  };
  return { label: "Name", value: item.name, set: setChecked, isWide: true };
}

function place({ x, y }) {
  return [
    number("x (m)", x, (draft, own, value) => moveNode(draft, own, [value, own.y])),
    number("y (m)", y, (draft, own, value) => moveNode(draft, own, [own.x, value])),
  ];
}

const roomOptions = () => store.draft.rooms.map((room) => [room.name, room.name]);

function nodeFields(node) {
  const { has_positions, sensors } = store.site;
  const options = sensors.map((sensor) => [sensor.name, sensor.name ? `${sensor.name} (${sensor.kind})` : sensor.kind]);
  const sensor = { label: "Sensor", value: node.sensor, options, set: (_, own, text) => (own.sensor = text) };
  const setRoom = (draft, own, room) => Object.assign(own, { room, floor: roomNamed(draft, room).floor });
  return [
    name("nodes", node),
    ...(has_positions
      ? [...place(node), plain("Height (m)", node, "z")]
      : [{ label: "Room", value: node.room, options: roomOptions(), set: setRoom }]),
    ...(sensors.length > 1 ? [sensor] : []),
    ...(has_positions && sensorOf(node)?.faces ? [plain("Heading (°)", node, "heading_deg")] : []),
  ];
}

function doorFields(door) {
  const side = (label, index) => ({
    label,
    value: door.between[index],
    options: [...roomOptions(), [OUTSIDE, OUTSIDE]],
    set: (_, own, text) => (own.between[index] = text),
  });
  const hasWidth = door.at_m && !isStair(store.draft, door);
  return [side("Between", 0), side("And", 1), ...(hasWidth ? [plain("Width (m)", door, "width_m")] : [])];
}

const FIELDS = {
  rooms: (room) => [name("rooms", room, renameRoom)],
  zones: (zone) => [name("zones", zone), ...(zone.centre_m ? [plain("Radius (m)", zone, "radius_m")] : [])],
  doors: doorFields,
  sinks: place,
  nodes: nodeFields,
};

export function startInspector() {
  byId("remove").onclick = removeSelected;
  byId("inspector").onsubmit = (event) => event.preventDefault();
}

export function showInspector() {
  const { draft, selection, selected, site } = store;
  byId("inspector").hidden = !selected;
  byId("remove").hidden = !canRemove();
  setNote(byId("nodes-fixed"), site.why_nodes_are_fixed && sentence(site.why_nodes_are_fixed));
  if (selected) {
    const stair = selection.kind === "doors" && isStair(draft, selected);
    setText(byId("inspector-title"), `${stair ? "stair" : selection.kind.slice(0, -1)} ${selected.node ?? ""}`);
    const keyOf = (field) => JSON.stringify([selection, field.label]);
    showList(
      byId("fields"),
      FIELDS[selection.kind](selected),
      keyOf,
      (field) => createField(selection, field),
      showField,
    );
  }
  showItems();
}

// For a new room or zone, so that its name can be typed at once.
export function focusName() {
  if (!["rooms", "zones"].includes(store.selection.kind)) return;
  const [input, drawsByKeys] = [byId("fields").querySelector("input"), byId("map").matches(":focus-visible")];
  input.select();
  input.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    if (drawsByKeys) byId("map").focus();
    else input.blur();
  };
}

function createField(selection, { label, options, set, isWide }) {
  const take = (text) => store.change((draft) => find(draft, selection) && set(draft, find(draft, selection), text));
  const input = options ? element("select", { onchange: () => take(input.value) }) : textInput(take);
  input.disabled = isFixed(selection.kind);
  return element("label", { className: isWide ? "wide" : "" }, label, input);
}

function showField({ lastChild: input }, { options, value }) {
  if (options) showOptions(input, options, value);
  else showValue(input, value);
}

function showItems() {
  const { draft, floor, selected } = store;
  const onFloor = (kind) => draft[kind].filter((item) => item.floor === floor);
  const byKind = {
    rooms: onFloor("rooms"),
    zones: zonesOn(draft, floor),
    sinks: onFloor("sinks"),
    nodes: onFloor("nodes").slice(0, MAX_LISTED),
    doors: doorsOn(draft, floor),
  };
  const items = Object.entries(byKind).flatMap(([kind, own]) => own.map((item) => ({ kind, item })));
  showList(
    byId("items"),
    items,
    ({ kind, item }) => `${kind} ${item.key}`,
    ({ kind, item }) => element("li", {}, element("button", { onclick: () => store.select({ kind, key: item.key }) })),
    ({ firstChild: button }, { kind, item }) => {
      setText(button, titleOf(draft, kind, item));
      button.ariaPressed = item === selected;
    },
  );
  makeOneTabStop(byId("items"));
  byId("items").parentElement.hidden = !items.length;
}
