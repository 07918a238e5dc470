// What the page knows, built from the gateway's messages.

const KEPT_EVENTS = 200;
const NO_PARENT = 16383;

export const model = {
  site: null,
  connected: false,
  latest: {}, // the newest value of each field of the messages
  nodes: new Map(),
  relays: new Set(),
  rows: [],
  events: [], // newest first
  past: null, // {time_s, rows} while history is shown
  chosen: null, // the target in the close-up
};

export function toRow([time_s, target, x, y, vx, vy, sxx, sxy, syy, utc_s]) {
  return { time_s, target, x, y, vx, vy, sxx, sxy, syy, utc_s };
}

export function take({ site, nodes = [], rows = [], events = [], ...rest }) {
  if (site) {
    Object.assign(model, { site, latest: {}, rows: [], events: [] });
    model.nodes = new Map(site.nodes.map(([node, name, x, y]) => [node, { node, name: name || `${node}`, x, y }]));
  }
  Object.assign(model.latest, rest);
  for (const node of nodes) Object.assign(model.nodes.get(node.node), node);
  if (nodes.length) {
    model.relays = new Set([...model.nodes.values()].filter((node) => !node.silent).map((node) => node.parent));
  }
  if (rows.length || "final_s" in rest) {
    const oldest_s = model.latest.final_s - model.site.trail_s;
    model.rows = model.rows.concat(rows.map(toRow)).filter((row) => row.time_s >= oldest_s);
  }
  if (events.length) model.events = events.reverse().concat(model.events).slice(0, KEPT_EVENTS);
}

export function shownTime() {
  return model.past ? model.past.time_s : model.latest.final_s;
}

export function utcAt(time_s) {
  if (model.site.emulated) return null;
  const { utc_s, time_s: newest_s } = model.latest;
  const row = model.past?.rows.at(-1);
  if (row?.utc_s) return row.utc_s + time_s - row.time_s;
  return utc_s && utc_s + time_s - newest_s;
}

// Each target's rows up to the time shown. `now` is missing where it is no longer tracked.
export function shownTracks() {
  const tracks = new Map();
  const time_s = shownTime();
  for (const row of model.past ? model.past.rows : model.rows) {
    if (!tracks.has(row.target)) tracks.set(row.target, { target: row.target, trail: [] });
    const track = tracks.get(row.target);
    track.trail.push(row);
    if (time_s - row.time_s < model.site.period_s / 2) {
      track.now = row;
      track.cloud = model.past ? null : model.latest.clouds?.[row.target];
    }
  }
  return [...tracks.values()].sort((a, b) => a.target - b.target);
}

export function chosenTrack(tracks) {
  const present = tracks.filter((track) => track.now);
  return present.find((track) => track.target === model.chosen) ?? present[0];
}

export function role(node) {
  if (node.node === 0) return "sink";
  return model.latest.roles?.[node.node] ?? (model.relays.has(node.node) ? "relay" : "sensor");
}

export function isSwitchedOff(node) {
  return model.latest.switched_off?.includes(node.node) ?? false;
}

export function state(node) {
  if (node.silent) return "silent";
  if (isSwitchedOff(node)) return "silent (off)"; // which the emulator knows before the gateway does
  if (node.node === 0) return "ok";
  if (node.battery === undefined) return "not heard yet";
  if (node.battery_low) return "battery low";
  return node.parent === NO_PARENT ? "no route" : "ok";
}

export function batteryClass(node) {
  return node.battery_low ? "bad" : node.battery < 0.5 ? "fair" : "good";
}

export function targetColour(target) {
  return `oklch(0.62 0.19 ${(122.5 + 137.5 * target) % 360})`;
}
