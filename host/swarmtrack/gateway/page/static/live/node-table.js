// The table of nodes, with those in trouble first.

import { byId, element, makeOneTabStop, setNote, setText, showList } from "../lib/dom.js";
import { counted, duration, percent } from "../lib/words.js";
import { model, now_s } from "./model.js";
import { isInTrouble, isSwitchedOff, role, state, versionWords, wasHeard } from "./nodes.js";

const LISTED_NODES = 50;

let listed = { search: null, revision: null, nodes: [] };

function find(search) {
  const rank = (node) => {
    if (`${node.node}` === search || node.name.toLowerCase() === search) return 0;
    return isInTrouble(node) ? 1 : state(node) === "not heard yet" ? 3 : 2;
  };
  const words = (node) =>
    `${node.node} ${node.name} ${node.room ?? ""} ${role(node)} ${state(node)} ${versionWords(node)}`.toLowerCase();
  return [...model.nodes.values()]
    .filter((node) => !search || words(node).includes(search))
    .map((node) => [rank(node), node])
    .sort((one, other) => one[0] - other[0])
    .map(([, node]) => node);
}

function create(node) {
  // The second click of a double click would switch it back, or land on another row.
  const onclick = (event) => event.detail < 2 && model.link.send({ switch: node.node, on: isSwitchedOff(node) });
  const name = element("td", { className: "name" }, element("span"), " ", element("small"));
  const power = element("td", { className: "emulated" }, element("button", { onclick }));
  return element("tr", {}, name, element("td"), element("td"), element("td"), power);
}

function update(row, node) {
  const [name, battery, heard, status, { firstChild: power }] = row.cells;
  const parent = model.nodes.get(node.parent);
  const facts = [role(node), node.room, parent && `via ${parent.name}`, versionWords(node)];
  setText(name.firstChild, node.name);
  setText(name.lastChild, facts.filter((fact) => fact && fact !== node.name).join(" · "));
  const charge = wasHeard(node) ? `${node.battery_low ? "▲ " : ""}${percent(node.battery)}` : "";
  setText(battery, node.isOnMains && node.node ? "mains" : charge);
  const heard_s = node.node ? node.time_s : model.latest.time_s;
  setText(heard, Number.isFinite(heard_s) ? `${duration(now_s() - heard_s)} ago` : "");
  setText(status, state(node));
  row.title = wasHeard(node)
    ? `node ${node.node}: ${counted(node.hops, "hop")}, ${counted(node.dropped, "packet")} dropped`
    : "";
  battery.className = node.battery_low ? "warn" : "";
  status.className = state(node) === "battery low" ? "warn" : isInTrouble(node) ? "bad" : "";
  const other = isSwitchedOff(node) ? "on" : "off";
  setText(power, other);
  power.ariaLabel = `Switch ${node.name} ${other}`;
}

export function showNodes() {
  const body = byId("nodes");
  const search = byId("find").value.trim().toLowerCase();
  // Rows keep their order under a pointer or the keyboard's focus.
  const isHeld =
    body.matches(":hover, :focus-within") && search === listed.search && model.revision === listed.revision;
  if (!isHeld) listed = { search, revision: model.revision, nodes: find(search) };
  showList(body, listed.nodes.slice(0, LISTED_NODES), (node) => node.node, create, update);
  makeOneTabStop(body);
  const more = listed.nodes.length - LISTED_NODES;
  setNote(
    byId("more-nodes"),
    more > 0 ? `${more} more, which the search finds.` : !listed.nodes.length && "No node matches.",
  );
}
