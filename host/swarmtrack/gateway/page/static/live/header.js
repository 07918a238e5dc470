// The header, and the notice that says why the page is not live.

import { byId, element, setNote, setText, showList } from "../lib/dom.js";
import { clockTime, counted } from "../lib/words.js";
import { isLive, model, when } from "./model.js";
import { isSwitchedOff } from "./nodes.js";
import { sinkWords } from "./sink.js";

const LATE_S = 30; // with long periods even a live track is old
// The states of an update by radio that are worth a glance.
const UPDATE_TONES = new Map(Object.entries({ sending: "", switching: "", "given up": "warn", refused: "warn" }));
const LAST_KNOWN = "This page is not live: it shows the last that was known.";

// Why the present is not known, as a title and more words; null while it is.
function outage() {
  const { link, latest } = model;
  if (!link.isUp) {
    const since = link.heard_ms ? ` since ${clockTime(link.heard_ms / 1000)}` : "";
    return [`no gateway${since}`, "The gateway does not answer. The page keeps trying."];
  }
  if (isLive()) return null;
  const { title, advice, hasSince } = sinkWords();
  const since = hasSince && latest.time_s !== null ? ` since ${when(latest.time_s, latest.utc_s)}` : "";
  return [title + since, [latest.advice, advice].filter(Boolean).join(" ")];
}

function pastWords({ time_s, utc_s, is_recorded, first }) {
  const moment = when(time_s, utc_s, { withSeconds: true });
  if (is_recorded) return [`history: ${moment}`, ""];
  const { time_s: last_s, utc_s: last_utc_s } = model.latest;
  const extent = first
    ? ` The record runs from ${when(first.time_s, first.utc_s)} to ${when(last_s, last_utc_s)}.`
    : "";
  return [`no record of ${moment}`, `Nothing was recorded then, so nobody's place is known.${extent}`];
}

export function showStatus() {
  if (!model.site && !model.link.hasFailed) return; // it is still connecting
  const [trouble, past] = [outage(), model.past && pastWords(model.past)];
  const [title] = past ?? trouble ?? ["live"];
  const words = [
    past?.[1],
    trouble && !past && model.site && LAST_KNOWN,
    past && trouble && `Now: ${trouble[0]}.`,
    trouble?.[1],
  ];
  setText(byId("status"), title);
  byId("status").className = past ? "past" : trouble ? "down" : "live";
  setNote(byId("outage"), words.filter(Boolean).join(" "));
  const tabTitle = trouble ? `${trouble[0]} · swarmtrack` : "swarmtrack";
  if (document.title !== tabTitle) document.title = tabTitle;
}

export function showSummary(targets) {
  const { counts, update, final_s, time_s, utc_s } = model.latest;
  const isLate = !model.past && isLive() && time_s - final_s + model.site.period_s > LATE_S;
  const nodes = [...model.nodes.values()];
  const silent = nodes.filter((node) => node.silent || isSwitchedOff(node)).length;
  const low = nodes.filter((node) => node.battery_low).length;
  const present = targets.filter((target) => target.is_present).length;
  const parts = [
    model.past?.is_recorded !== false && [`${present} ${model.past || isLive() ? "tracked" : "last seen"}`],
    isLate && [`as of ${when(final_s, utc_s + final_s - time_s)}`],
    [counted(nodes.length - 1, "node")],
    silent && [`${silent} silent`, "bad"],
    low && [counted(low, "low battery", "low batteries"), "warn"],
    UPDATE_TONES.has(update?.state) && [`update ${update.number}: ${update.state}`, UPDATE_TONES.get(update.state)],
    counts.overflow && [`a table was full ${counted(counts.overflow, "time")}`, "warn"],
    counts.lost && [`${counted(counts.lost, "frame")} lost`, "warn"],
    counts.damaged && [`${counted(counts.damaged, "frame")} damaged`],
  ].filter(Boolean);
  showList(byId("summary"), parts, String, ([text, className = ""]) => element("li", { className }, text));
}
