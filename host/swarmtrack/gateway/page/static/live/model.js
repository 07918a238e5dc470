// What the page knows, built from the gateway's messages. view.py describes them.

import { clockTime } from "../lib/words.js";
import { placeInTiles, withTiles } from "../map/diagram.js";

export const STORED_WITHIN_MS = 1000; // after an event has reached the page

const KEPT_EVENTS = 200;
const GOLDEN_ANGLE_DEG = 137.5; // keeps the hues of any number of rooms apart
const NODES_HEIGHT_SHARE = 0.13; // in a tile

export const model = {
  link: null,
  site: null,
  names: new Map(), // of tags
  latest: {}, // the newest value of each field of the messages
  nodes: new Map(),
  relays: new Set(),
  rows: [],
  events: [], // newest first
  newestEventAt_ms: -Infinity, // when it reached the page
  revision: 0, // goes up when the page starts afresh, and stored times may have changed
  past: null, // the gateway's answer about a moment, while history is shown
  chosen: null, // a target
};

export function toRow([time_s, target, x, y, vx, vy, sxx, sxy, syy, floor]) {
  return { time_s, target, x, y, vx, vy, sxx, sxy, syy, floor };
}

export function take({ site, nodes = [], rows = [], events = [], ...rest }) {
  if (site) startAfresh(site.has_positions ? site : withTiles(site));
  Object.assign(model.latest, rest);
  for (const node of nodes) Object.assign(model.nodes.get(node.node), node);
  if (nodes.length) {
    model.relays = new Set([...model.nodes.values()].filter((node) => !node.silent).map((node) => node.parent));
  }
  if (rows.length || "final_s" in rest) {
    const oldest_s = model.latest.final_s - model.site.trail_s;
    model.rows = model.rows.concat(rows.map(toRow)).filter((row) => row.time_s >= oldest_s);
  }
  if (events.length) {
    model.events = events.reverse().concat(model.events).slice(0, KEPT_EVENTS);
    model.newestEventAt_ms = performance.now();
  }
}

function startAfresh(site) {
  const nodes = site.nodes.map(([node, name, x, y, floor, room, isOnMains]) => ({
    node,
    name: name || `${node}`,
    x,
    y,
    floor,
    room,
    isOnMains,
  }));
  if (!site.has_positions) {
    for (const node of nodes) node.floor = null;
    placeInTiles(site, nodes, NODES_HEIGHT_SHARE);
  }
  Object.assign(model, { site, names: new Map(site.names), latest: {}, rows: [], events: [], relays: new Set() });
  model.nodes = new Map(nodes.map((node) => [node.node, node]));
  model.revision += 1;
}

export function isLive() {
  return model.link.isUp && model.latest.status.sink === "listening";
}

// Track time now, which goes on while nothing is heard.
export function now_s() {
  const { link, latest } = model;
  return latest.time_s + latest.status.age_s + (link.isUp ? 0 : (Date.now() - link.heard_ms) / 1000);
}

export function shownTime() {
  return model.past ? model.past.time_s : model.latest.final_s;
}

// A moment in words: by the clock, or in an emulation by the seconds of the run.
export function when(time_s, utc_s, options) {
  return utc_s && !model.site.emulated ? clockTime(utc_s, options) : `${+(time_s ?? 0).toFixed(3)} s`;
}

export function targetName(target) {
  return model.names.get(target) ?? `target ${target}`;
}

export function roomHue(name) {
  return GOLDEN_ANGLE_DEG * model.site.rooms.findIndex((room) => room.name === name);
}
