// The live page: connects to the gateway, and keeps the map and the panels in step with it.

import { byId, element, oncePerFrame } from "./lib/dom.js";
import { Tabs } from "./lib/tabs.js";
import { Details } from "./live/details.js";
import { showStatus, showSummary } from "./live/header.js";
import { Link } from "./live/link.js";
import { Log } from "./live/log.js";
import { isLive, model, take } from "./live/model.js";
import { showNodes } from "./live/node-table.js";
import { occupancy, showPeople, showPlaces } from "./live/people.js";
import { Stage } from "./live/stage.js";
import { shownTargets } from "./live/targets.js";
import { Time } from "./live/time.js";
import { Timeline } from "./live/timeline.js";

const LISTS_EVERY_MS = 1000; // and ages count on at this pace, also while nothing arrives
// As in live.css.
const phone = matchMedia("(max-width: 760px)");
const short = matchMedia("(min-width: 761px) and (max-height: 560px)");

let haveNodesChanged = false;

const redraw = oncePerFrame(draw);
const redrawLists = oncePerFrame(drawLists);
const time = new Time(redrawAll);
const tabs = new Tabs(byId("tabs"), redrawAll);
const stage = new Stage({ choose, pickNode }, redraw);
const timeline = new Timeline({ choose, goTo: (time_s) => time.goTo(time_s) }, redraw);
const log = new Log(showMoment, redrawLists);
const details = new Details(showMoment, redraw);

function redrawAll() {
  redraw();
  redrawLists();
}

function draw() {
  showStatus();
  if (!model.site) return;
  const targets = shownTargets();
  const places = occupancy(targets);
  time.draw();
  showPeople(targets, choose);
  showPlaces(places, searchLog);
  stage.draw(targets, places, time.span, tabs.current === "nodes-panel");
  timeline.draw(time.span);
  showSummary(targets);
  if (tabs.current === "details-panel") details.draw(targets, time.span);
}

function drawLists() {
  if (model.site && tabs.current === "log-panel") log.draw();
  if (model.site && tabs.current === "nodes-panel") showNodes();
}

function onMessage(message) {
  const isNewRun = message.site && message.site.run !== model.site?.run;
  const wasLive = !message.site && isLive();
  take(message);
  if (isNewRun) beginRun();
  haveNodesChanged ||= message.nodes?.length > 0;
  if (message.site || message.switched_off) stage.repaint();
  if (message.site || message.switched_off || message.events?.length) redrawLists();
  if (message.presence || "final_s" in message || wasLive !== isLive()) redraw();
}

function beginRun() {
  const { emulated, has_positions, rooms, links } = model.site;
  for (const [name, isSo] of Object.entries({
    emulation: emulated,
    positioned: has_positions,
    indoors: rooms.length > 0,
  })) {
    document.body.classList.toggle(name, isSo);
  }
  byId("links").replaceChildren(...links.map(([text, href]) => element("a", { href }, text)));
  byId("main").hidden = false;
  model.chosen = null;
  time.reset();
  stage.reset();
}

function everySecond() {
  model.link.check();
  if (document.hidden) return showStatus(); // for the tab's title
  if (haveNodesChanged) stage.repaint();
  haveNodesChanged = false;
  time.follow();
  redrawAll();
}

// Choosing the same one again chooses nobody.
function choose(target) {
  model.chosen = target === model.chosen ? null : target;
  redraw();
}

function pickNode(node) {
  byId("find").value = node.name;
  tabs.open("nodes-panel");
}

function searchLog(text) {
  log.search(text);
  tabs.open("log-panel");
  byId("search").scrollIntoView({ block: "nearest" });
}

function showMoment(time_s) {
  time.goTo(time_s);
  if (phone.matches) byId("stage").scrollIntoView();
}

// A short window has no room for the people above the tabs, so there they get a tab too.
function arrange() {
  byId("people-tab").hidden = !short.matches;
  byId("legend").open = !short.matches && !phone.matches;
  const first = short.matches ? "people-panel" : "log-panel";
  tabs.open((tabs.current ?? "people-panel") === "people-panel" ? first : tabs.current);
}

model.link = new Link(onMessage, redrawAll);
byId("find").oninput = redrawLists;
short.onchange = phone.onchange = arrange;
document.onvisibilitychange = everySecond;
setInterval(everySecond, LISTS_EVERY_MS);
arrange();
