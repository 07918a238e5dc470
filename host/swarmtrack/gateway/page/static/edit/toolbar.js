// The tools' buttons, the line that says what to do next, and the map's keys.

import { byId, element, setText } from "../lib/dom.js";
import { remove } from "./edits.js";
import { readNumber } from "./fields.js";
import { notify } from "./notice.js";
import { isFixed } from "./selecting.js";
import { find, store } from "./store.js";
import { addingTools } from "./tools.js";

const TURNS_DEG = { "[": 5, "]": -5 };

export function canRemove() {
  const { selected, selection } = store;
  return Boolean(selected) && selection.kind !== "sinks" && !isFixed(selection.kind);
}

export function removeSelected() {
  if (canRemove()) store.change((draft) => remove(draft, store.selection.kind, find(draft, store.selection)));
}

export class Toolbar {
  #buttons = new Map(); // by tool

  // `onUse` is called when a tool is chosen.
  constructor(stage, onUse) {
    this.stage = stage;
    for (const tool of [stage.selecting, ...addingTools(stage.pointer, () => stage.shown)]) {
      const onclick = () => {
        onUse();
        stage.use(tool.press ? stage.selecting : tool);
        if (!tool.press) return;
        tool.press();
        stage.fit();
      };
      this.#buttons.set(tool, byId("tools").appendChild(element("button", { onclick }, tool.label)));
    }
    [, this.roomTool] = this.#buttons.keys();
    byId("finish").onclick = () => stage.tool.finish();
    byId("cancel").onclick = () => stage.use(stage.tool);
    byId("length-form").onsubmit = (event) => {
      event.preventDefault();
      this.#scale(readNumber(byId("length").value));
    };
    byId("map").addEventListener("keydown", (event) => this.#key(event));
  }

  show() {
    const { tool } = this.stage;
    for (const [own, button] of this.#buttons) button.ariaPressed = own.press ? null : own === tool;
    setText(byId("hint"), tool.hint());
    byId("finish").hidden = !tool.canFinish;
    byId("cancel").hidden = !tool.points?.length;
    const wasHidden = byId("length-form").hidden;
    byId("length-form").hidden = !tool.needsLength;
    if (wasHidden && tool.needsLength) byId("length").focus();
  }

  #scale(length_m) {
    if (!(length_m > 0)) return notify("Give the length in metres, such as 4.5.");
    this.stage.tool.scaleTo(length_m);
    byId("length-form").reset();
    this.stage.use(this.roomTool);
    this.stage.fit();
  }

  #key(event) {
    const { stage } = this;
    const { selection, selected } = store;
    if (event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" || event.key === " ") stage.tap(stage.middle);
    else if (event.key === "Escape")
      stage.use(stage.tool.points?.length || stage.tool.draw ? stage.tool : stage.selecting);
    else if (event.key === "Delete" || event.key === "Backspace") this.#takeBack();
    else if (event.key in TURNS_DEG && selected && selection.kind === "nodes" && !isFixed("nodes")) {
      store.change((draft) => (find(draft, selection).heading_deg += TURNS_DEG[event.key]));
    } else return;
    event.preventDefault();
  }

  #takeBack() {
    if (this.stage.tool.points?.pop()) store.tell();
    else removeSelected();
  }
}
