// Each target as it is at the time shown, for the map and the lists alike.

import { duration } from "../lib/words.js";
import { placeInTiles } from "../map/diagram.js";
import { isLive, model, now_s, shownTime, targetName, toRow } from "./model.js";

const COLOURS = 10; // in base.css
const REMEMBERED_COLOURS = 1000;
const MOST_AGES_ON_MAP = 4; // of more targets, only the table gives them
const HEIGHT_SHARE = 0.52; // in a tile

const colours = new Map();

// Named tags come first, and are listed also while away. One that has gone keeps only its trail.
export function shownTargets() {
  const { site, past, latest, names } = model;
  const targets = new Map([...names.keys()].map((target) => [target, blank(target)]));
  const entry = (target) => targets.get(target) ?? targets.set(target, blank(target)).get(target);
  for (const presence of (past ?? latest).presence) Object.assign(entry(presence.target), presence);
  for (const row of past ? past.rows.map(toRow) : model.rows) entry(row.target).trail.push(row);
  const all = [...targets.values()];
  all.sort(
    (one, other) =>
      names.has(other.target) - names.has(one.target) || (names.has(one.target) ? 0 : one.target - other.target),
  );
  const isCrowded = all.filter((target) => target.is_present).length > MOST_AGES_ON_MAP;
  for (const target of all) describe(target, isCrowded);
  giveColours(all);
  if (!site.has_positions)
    placeInTiles(
      site,
      all.filter((target) => target.is_present),
      HEIGHT_SHARE,
    );
  return all;
}

function blank(target) {
  return {
    target,
    name: targetName(target),
    is_present: false,
    is_heard: false,
    room: null,
    zones: [],
    seen_s: null,
    trail: [],
  };
}

function describe(target, isCrowded) {
  const { past, latest } = model;
  const last = target.trail.at(-1);
  target.isCurrent = target.is_heard && (past !== null || isLive());
  target.isChosen = target.target === model.chosen;
  target.initials = initials(target);
  if (target.is_present && last) Object.assign(target, { x: last.x, y: last.y, floor: last.floor });
  if (target.is_heard && last?.time_s === shownTime())
    Object.assign(target, { row: last, cloud: (past ?? latest).clouds?.[target.target] });
  if (target.seen_s !== null && !target.isCurrent) {
    target.lastSeen = `last seen ${duration((past ? past.time_s : now_s()) - target.seen_s)} ${past ? "before" : "ago"}`;
  }
  const name = model.names.has(target.target) || target.initials !== `${target.target}` ? target.name : "";
  target.caption = [name, (target.isChosen || !isCrowded) && target.lastSeen].filter(Boolean).join(", ");
}

function initials({ target, name }) {
  if (!model.names.has(target)) return `${target < 1000 ? target : target % 100}`;
  return name
    .split(/\s+/, 2)
    .map((word) => [...word][0])
    .join("")
    .toUpperCase();
}

// A target keeps its colour, unless another that is shown has it and one is free.
function giveColours(targets) {
  if (colours.size > REMEMBERED_COLOURS) colours.clear();
  const used = new Set();
  for (const { target, is_present } of targets) {
    if (!is_present && !model.names.has(target)) continue;
    let colour = colours.get(target) ?? (model.names.has(target) ? used.size : (target + COLOURS - 1) % COLOURS);
    if (used.size === COLOURS) used.clear();
    while (used.has(colour % COLOURS)) colour += 1;
    used.add(colour % COLOURS);
    colours.set(target, colour % COLOURS);
  }
  for (const target of targets) target.colour = target.isCurrent ? ownColour(target.target) : "stale";
}

export function ownColour(target) {
  return `target-${colours.get(target) ?? (target + COLOURS - 1) % COLOURS}`;
}

// Where the targets of an emulation really are, at the time shown.
export function shownTruth() {
  return (model.past ?? model.latest).truth ?? [];
}

// An anonymous track's number says nothing of whom it follows, but its place does.
export function truthOf(target) {
  const truth = shownTruth();
  const apart_m = ({ x, y }) => Math.hypot(x - target.x, y - target.y);
  const [nearest] = truth
    .filter(({ floor }) => floor === target.floor)
    .sort((one, other) => apart_m(one) - apart_m(other));
  return truth.find((each) => each.is_tag && each.name === target.target) ?? nearest;
}

// The one that the details and the keys are about.
export function leadingTarget(targets) {
  return targets.find((target) => target.isChosen) ?? targets.find((target) => target.is_present) ?? targets[0];
}
