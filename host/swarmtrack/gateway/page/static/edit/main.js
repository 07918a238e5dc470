// Puts the editor together. Each part shows the store's state again whenever that changes.

import { ask } from "../lib/ask.js";
import { byId, oncePerFrame } from "../lib/dom.js";
import { Tabs } from "../lib/tabs.js";
import { darkTheme } from "../map/painter.js";
import { Boards } from "./boards.js";
import { Check } from "./check.js";
import { least } from "./geometry.js";
import { focusName, showInspector, startInspector } from "./inspector.js";
import { notify, sentence } from "./notice.js";
import { Plans } from "./plans.js";
import { meetConflict, showSaving, startSaving } from "./saving.js";
import { floorsOf } from "./site.js";
import { Stage } from "./stage.js";
import { store } from "./store.js";
import { Tags } from "./tags.js";
import { Toolbar } from "./toolbar.js";
import { Walk } from "./walk.js";

const HAS_KEYBOARD = matchMedia("(pointer: fine)").matches; // on a phone it would cover the map

function start(site) {
  if (store.open(site)) notify("These are the changes that you had not saved.");
  if (site.why_read_only) notify(`${sentence(site.why_read_only)} Nothing can be saved here.`);
  byId("main").hidden = false;
  byId("live-link").hidden = !site.beside;

  const stage = new Stage();
  const [check, tags, walk] = [new Check(meetConflict), new Tags(), new Walk(stage)];
  const tabs = new Tabs(byId("tabs"), () => {
    const isWalking = tabs.current === "walk-panel";
    if (isWalking !== (stage.tool === walk)) stage.use(isWalking ? walk : stage.selecting);
    Promise.allSettled([walk.look(), tags.listen()]);
    store.tell();
  });
  const toolbar = new Toolbar(stage, () => tabs.current === "check-panel" || tabs.open("site-panel"));
  const parts = [new Plans(stage), toolbar, check, tags, walk, new Boards()];
  const show = () => {
    for (const part of parts) part.show();
    showSaving();
    showInspector();
    stage.draw(check.found, check.isCurrent);
  };
  startInspector();
  startSaving();
  store.addEventListener("change", oncePerFrame(show));
  store.addEventListener("save", () => tabs.open("boards-panel"));
  store.addEventListener("select", () => {
    if (store.selected) tabs.open("site-panel");
    byId("site-panel").scrollTop = 0;
  });
  store.addEventListener("create", () => {
    showInspector();
    byId("site-panel").scrollTop = 0;
    if (HAS_KEYBOARD) focusName();
  });
  darkTheme.addEventListener("change", () => store.tell());
  tabs.open("site-panel");
  stage.showFloor(least(floorsOf(store.draft), Math.abs) ?? 0);
}

ask("site").then(start, (error) => notify(sentence(error.message)));
