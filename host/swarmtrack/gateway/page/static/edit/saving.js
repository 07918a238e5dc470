// Save, Undo and Redo, and what to do when the files have changed meanwhile.

import { ask } from "../lib/ask.js";
import { byId, setText } from "../lib/dom.js";
import { dismiss, notify, sentence } from "./notice.js";
import { CONFLICT, post } from "./server.js";
import { store } from "./store.js";

export function startSaving() {
  byId("save").onclick = save;
  byId("undo").onclick = () => store.undo();
  byId("redo").onclick = () => store.redo();
  byId("discard").onclick = () => store.change((draft) => Object.assign(draft, structuredClone(store.site.draft)));
  addEventListener("beforeunload", (event) => store.isChanged && event.preventDefault());
  addEventListener("keydown", (event) => {
    const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    const isTyping = event.target instanceof HTMLInputElement;
    if (key === "s") save();
    else if (key === "z" && !isTyping) store[event.shiftKey ? "redo" : "undo"]();
    else if (key === "y" && !isTyping) store.redo();
    else return;
    event.preventDefault();
  });
}

export function showSaving() {
  const { isChanged, site } = store;
  byId("undo").disabled = !store.canUndo;
  byId("redo").disabled = !store.canRedo;
  byId("discard").hidden = !isChanged;
  byId("save").className = isChanged ? "primary" : "";
  setText(byId("status"), isChanged ? "not saved" : site.is_new ? "new site" : "saved");
}

// If the error is that the files have changed: takes them up where nothing can be lost, and else offers to.
export function meetConflict(error, opening = "") {
  if (error.status !== CONFLICT) return false;
  const takeUp = () =>
    ask("site").then(
      (site) => store.rebase(site),
      (failure) => notify(sentence(failure.message)),
    );
  if (store.isChanged) notify(`${opening}${sentence(error.message)}`, { label: "Put my changes on top", run: takeUp });
  else takeUp();
  return true;
}

async function save() {
  document.activeElement.blur(); // which takes what is being typed
  dismiss();
  byId("main").inert = byId("save").disabled = true;
  try {
    store.replace(await post("save", { revision: store.site.revision, draft: store.settled }));
    store.dispatchEvent(new Event("save"));
  } catch (error) {
    if (!meetConflict(error, "Not saved. ")) notify(`Not saved. ${sentence(error.message)}`);
  }
  byId("main").inert = byId("save").disabled = false;
}
