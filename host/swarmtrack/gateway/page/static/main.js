// Connects to the gateway, and keeps the map and the panels in step with it.

import { drawCloseUp, drawGround, drawTargets } from "./draw.js";
import { chosenTrack, model, shownTime, shownTracks, take, toRow, utcAt } from "./model.js";
import { byId, setText, showHeader, showLog, showNodes, showTargets, timeOfDay } from "./panels.js";
import { Steering } from "./steer.js";

const RECONNECT_MS = 1000;
const LISTS_EVERY_MS = 1000;
const REPLAY_STEP_MS = 100;

const slider = byId("slider");
const plan = Object.assign(new Image(), { onload: redrawAll });
let socket;
let isDrawDue = false;
let areListsDue = false;
let haveNodesChanged = false;
let drawnGround = null; // all that the lower canvas depends on, but for the nodes
let wanted_s = null; // the moment of history asked for; null when live
let isFetching = false;
let replay = null;

const send = (command) => model.connected && socket.send(JSON.stringify(command));
const truth = () => (byId("show-truth").checked && !model.past && model.latest.truth) || [];

const steering = new Steering(byId("map"), {
  redraw,
  truth,
  drag: (target, x, y) => send({ drag: target, x, y }),
  pickNode(node) {
    byId("find").value = node?.name ?? "";
    showLists();
  },
});

function connect() {
  socket = new WebSocket(new URL("live", location.href.replace(/^http/, "ws")));
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    const switchedOff = `${model.latest.switched_off}`;
    take(message);
    const wasSwitched = switchedOff !== `${model.latest.switched_off}`;
    haveNodesChanged ||= wasSwitched || message.nodes?.length > 0;
    model.connected = areListsDue = true;
    if (message.site) {
      document.body.classList.toggle("emulation", message.site.emulated);
      if (message.site.plan_m) plan.src = "plan";
    }
    if (message.site || wasSwitched) showLists();
    redraw();
  };
  socket.onclose = () => {
    model.connected = false;
    redraw();
    setTimeout(connect, RECONNECT_MS);
  };
}

function redraw() {
  if (isDrawDue || !model.site) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    draw();
  });
}

function redrawAll() {
  drawnGround = null;
  redraw();
}

function draw() {
  const tracks = shownTracks();
  const chosen = chosenTrack(tracks);
  if (steering.isFitted) steering.fit();
  const { clientWidth, clientHeight } = byId("map");
  const showRoutes = byId("show-routes").checked;
  const ground = JSON.stringify([steering.camera, clientWidth, clientHeight, showRoutes, model.past ? null : model.latest.zones]);
  if (ground !== drawnGround) drawGround(byId("ground"), steering.camera, { plan, showRoutes });
  drawnGround = ground;
  drawTargets(byId("map"), steering.camera, tracks, { truth: truth(), goal: steering.goal });
  byId("close-up").hidden = !chosen;
  if (chosen) drawCloseUp(byId("close-up"), chosen);
  showHeader(tracks);
  showTargets(tracks, chosen, (target) => {
    model.chosen = target;
    redraw();
  });
  showTime();
}

function showLists() {
  areListsDue = false;
  if (!model.site) return;
  if (haveNodesChanged) redrawAll();
  haveNodesChanged = false;
  showNodes((node, on) => send({ switch: node, on }));
  showLog(goTo);
}

function showTime() {
  const { final_s = 0, first_s } = model.latest;
  Object.assign(slider, { min: first_s ?? final_s, max: final_s, step: model.site.period_s });
  slider.value = wanted_s ?? final_s;
  const time_s = shownTime();
  const utc_s = time_s === undefined ? null : utcAt(time_s);
  const text = time_s === undefined ? "" : `${+time_s.toFixed(3)} s${utc_s ? ` · ${timeOfDay(utc_s)}` : ""}`;
  setText(byId("clock"), text);
  slider.ariaValueText = text;
  byId("go-live").ariaPressed = wanted_s === null;
  setText(byId("play"), replay ? "Pause" : "Replay");
}

// One request at a time, for the newest moment asked for, however fast the slider moves.
async function goTo(time_s) {
  const { period_s } = model.site;
  wanted_s = Math.round(Math.min(time_s, model.latest.final_s ?? 0) / period_s) * period_s;
  if (isFetching) return;
  isFetching = true;
  try {
    while (wanted_s !== null && wanted_s !== model.past?.time_s) {
      const asked_s = wanted_s;
      // The newest rows are on the page before they are in the database.
      const recent = model.rows.filter((row) => row.time_s <= asked_s + 1e-6);
      const stored = (await (await fetch(`history?time=${asked_s}`)).json()).rows.map(toRow);
      const last_s = stored.at(-1)?.time_s ?? -Infinity;
      if (wanted_s !== null) model.past = { time_s: asked_s, rows: stored.concat(recent.filter((row) => row.time_s > last_s)) };
      redraw();
    }
  } catch {
    goLive(); // the header says that the gateway is away
  } finally {
    isFetching = false;
  }
}

function pause() {
  clearInterval(replay);
  replay = null;
  redraw();
}

function goLive() {
  wanted_s = model.past = null;
  pause();
}

function play() {
  const from_s = wanted_s ?? Math.max(+slider.min, +slider.max - model.site.trail_s);
  const started_ms = performance.now();
  replay = setInterval(() => {
    const time_s = from_s + (performance.now() - started_ms) / 1000;
    if (time_s < +slider.max) goTo(time_s);
    else goLive();
  }, REPLAY_STEP_MS);
}

slider.oninput = () => {
  pause();
  goTo(+slider.value);
};
byId("go-to").onchange = ({ target }) => {
  const { time_s, utc_s } = model.latest;
  pause();
  if (target.value && utc_s) goTo(time_s + new Date(target.value) / 1000 - utc_s);
};
byId("play").onclick = () => (replay ? pause() : play());
byId("go-live").onclick = goLive;
byId("zoom-in").onclick = () => steering.zoom(1.4);
byId("zoom-out").onclick = () => steering.zoom(1 / 1.4);
byId("zoom-fit").onclick = () => {
  steering.isFitted = true;
  redraw();
};
byId("show-routes").onchange = byId("show-truth").onchange = redraw;
byId("find").oninput = showLists;
new ResizeObserver(redraw).observe(byId("map"));
matchMedia("(prefers-color-scheme: dark)").onchange = redrawAll;
setInterval(() => areListsDue && !document.hidden && showLists(), LISTS_EVERY_MS);
connect();
