// What state a node is in, and its part in the network.

import { isLive, model } from "./model.js";
import { sinkWords } from "./sink.js";

const SINK = 0;
const NO_PARENT = 16383;

export function role(node) {
  if (node.node === SINK) return "sink";
  return model.latest.roles?.[node.node] ?? (model.relays.has(node.node) ? "relay" : "sensor");
}

export function isSwitchedOff(node) {
  return model.latest.switched_off?.includes(node.node) ?? false;
}

export function wasHeard(node) {
  return node.battery !== undefined;
}

export function state(node) {
  if (isSwitchedOff(node) && !node.silent) return "off"; // which the emulator knows before the gateway does
  if (node.node === SINK) return model.link.isUp ? sinkWords().state : "unknown";
  if (node.silent) return "silent";
  if (!wasHeard(node)) return "not heard yet";
  if (node.battery_low) return "battery low";
  if (!isLive()) return "unknown";
  return node.parent === NO_PARENT ? "no route" : "ok";
}

export function isInTrouble(node) {
  return !["ok", "unknown", "not heard yet"].includes(state(node));
}

// A key of the map's LOOKS.
export function look(node) {
  if (node.node === SINK) return isInTrouble(node) ? "silent" : "sink";
  if (node.silent || isSwitchedOff(node)) return "silent";
  if (node.battery_low) return "low";
  if (!wasHeard(node) || !isLive()) return "unheard";
  return model.relays.has(node.node) ? "relay" : "sensor";
}

// Its standing in an update by radio, or else the version that it runs. A board that has had none says nothing.
export function versionWords(node) {
  const { update } = model.latest;
  const standing = update?.standings[node.node];
  if (standing) return `update ${update.number}: ${standing}`;
  return node.settings ? `version ${node.settings}` : update && wasHeard(node) ? "as flashed" : "";
}
