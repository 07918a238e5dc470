// The header, the tables and the log. Text from the site or the sink only ever becomes textContent.

import { radius95 } from "./draw.js";
import { batteryClass, isSwitchedOff, model, role, state, targetColour } from "./model.js";

const LISTED_NODES = 100;
const URGENCY = ["silent", "silent (off)", "battery low", "no route", "ok", "not heard yet"];
const BAD_EVENTS = ["node silent", "battery low", "frames lost", "wrong sink", "sink silent", "disconnected"];

export const byId = (id) => document.getElementById(id);

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function timeOfDay(utc_s) {
  const date = new Date(1000 * utc_s);
  return date.toDateString() === new Date().toDateString() ? date.toLocaleTimeString() : date.toLocaleString();
}

// Elements are kept and reused by key, so that an update does not take the focus from a button.
function showList(list, items, keyOf, create, update = () => {}) {
  const old = new Map([...list.children].map((element) => [element.key, element]));
  const elements = items.map((item) => old.get(keyOf(item)) ?? Object.assign(create(item), { key: keyOf(item) }));
  const kept = new Set(elements);
  const focused = list.contains(document.activeElement) && document.activeElement;
  for (const element of old.values()) if (!kept.has(element)) element.remove();
  elements.forEach((element, index) => {
    if (list.children[index] !== element) list.insertBefore(element, list.children[index] ?? null);
    update(element, items[index]);
  });
  if (focused && focused !== document.activeElement) focused.focus();
}

function tableRow(cells) {
  const row = document.createElement("tr");
  for (let index = 0; index < cells; index++) row.insertCell();
  return row;
}

function button(text, onclick) {
  return Object.assign(document.createElement("button"), { textContent: text, onclick });
}

export function showHeader(tracks) {
  const { sink, counts } = model.latest;
  const live = model.connected && sink === "listening";
  setText(byId("status"), !model.connected ? "no gateway; trying again" : model.past ? "history" : live ? "live" : sink);
  byId("status").className = model.connected && model.past ? "past" : live ? "ok" : "";
  const silent = [...model.nodes.values()].filter((node) => state(node).startsWith("silent")).length;
  const parts = [
    model.site.scheme,
    `${tracks.filter((track) => track.now).length} tracked`,
    `${model.nodes.size - 1} nodes`,
    silent && `${silent} silent`,
    counts.overflow && `track table full ${counts.overflow} times`,
    counts.lost && `${counts.lost} frames lost`,
    counts.damaged && `${counts.damaged} frames damaged`,
  ];
  setText(byId("summary"), parts.filter(Boolean).join(" · "));
}

export function showTargets(tracks, chosen, choose) {
  const present = tracks.filter((track) => track.now);
  const create = ({ target }) => {
    const row = tableRow(6);
    row.cells[0].append(button(`● ${target}`, () => choose(target)));
    row.cells[0].style.color = targetColour(target);
    return row;
  };
  showList(byId("targets"), present, (track) => track.target, create, (row, { target, now }) => {
    const numbers = [now.x, now.y, radius95(now), Math.hypot(now.vx, now.vy)].map((value) => value.toFixed(2));
    const zones = (!model.past && model.latest.zones[target]) || [];
    [...numbers, zones.join(", ")].forEach((text, index) => setText(row.cells[index + 1], text));
    row.cells[0].firstChild.ariaPressed = target === chosen.target;
  });
  byId("no-target").hidden = present.length > 0;
}

function age(seconds) {
  if (seconds < 100) return `${Math.max(0, Math.round(seconds))} s ago`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min ago` : `${Math.round(seconds / 3600)} h ago`;
}

export function showNodes(switchNode) {
  const wanted = byId("find").value.trim().toLowerCase();
  const rank = (node) => {
    if (`${node.node}` === wanted || node.name.toLowerCase() === wanted) return -1;
    return URGENCY.indexOf(state(node));
  };
  const found = [...model.nodes.values()]
    .filter((node) => !wanted || `${node.node} ${node.name} ${role(node)} ${state(node)}`.toLowerCase().includes(wanted))
    .map((node) => [rank(node), node])
    .sort((a, b) => a[0] - b[0])
    .map(([, node]) => node);
  const create = (node) => {
    const row = tableRow(7);
    row.cells[6].className = "emulated";
    row.cells[6].append(button("", () => switchNode(node.node, isSwitchedOff(node))));
    return row;
  };
  showList(byId("nodes"), found.slice(0, LISTED_NODES), (node) => node.node, create, (row, node) => {
    const heard = node.battery !== undefined;
    const texts = [
      node.name,
      role(node),
      heard ? `${Math.round(100 * node.battery)}%` : "",
      model.nodes.get(node.parent)?.name ?? "",
      heard ? age(model.latest.time_s - node.time_s) : "",
      state(node),
    ];
    texts.forEach((text, index) => setText(row.cells[index], text));
    row.title = heard ? `node ${node.node}: ${node.hops} hops, ${node.dropped} packets dropped, settings version ${node.settings}` : "";
    row.cells[2].className = batteryClass(node);
    row.cells[5].className = URGENCY.indexOf(state(node)) < URGENCY.indexOf("ok") ? "bad" : "";
    const power = row.cells[6].firstChild;
    const other = isSwitchedOff(node) ? "on" : "off";
    setText(power, `turn ${other}`);
    power.ariaLabel = `Switch ${node.name} ${other}`;
  });
  const more = found.length - LISTED_NODES;
  setText(byId("more-nodes"), more > 0 ? `${more} more; those in trouble come first, and the search finds any.` : "");
}

export function showLog(goTo) {
  showList(byId("log"), model.events, (event) => event, (event) => {
    const item = document.createElement("li");
    const time_s = event.time_s ?? 0;
    const when = button(event.utc_s && !model.site.emulated ? timeOfDay(event.utc_s) : `${time_s} s`, () => goTo(time_s));
    when.title = "Show this moment";
    when.tabIndex = event.target === null ? -1 : 0;
    const text = Object.assign(document.createElement("span"), { textContent: event.text });
    text.className = event.kind === "console" ? "console" : BAD_EVENTS.includes(event.kind) ? "bad" : "";
    item.append(when, text);
    return item;
  });
}
