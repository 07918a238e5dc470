// The draft, its history, and what is selected. Until it is saved it is also kept in the browser.
//
// A draft has a list of items for each kind, as editing/draft.py describes. It is replaced, never changed.

import { merged, same } from "./merge.js";

const UNDO_STEPS = 200;

// Its events: "change" for anything to be drawn, "settle" for a new draft, and "select", "create" and "save".
class Store extends EventTarget {
  site = null; // as Editor.state gives it; its `draft` is what the files hold
  draft = null;
  floor = 0;
  selection = null; // {kind, key}
  settled = null; // the draft without a drag that is under way
  #undone = [];
  #done = [];

  // Gives whether it has taken up unsaved changes from an earlier visit.
  open(site) {
    const { base, draft } = JSON.parse(localStorage.getItem(site.path)) ?? { base: site.draft, draft: site.draft };
    this.#start(site, merged(base, draft, site.draft));
    return this.isChanged;
  }

  // Goes on with files that are newer. `base` is the draft that they already include.
  rebase(site, base = this.site.draft) {
    this.#start(site, merged(base, this.draft, site.draft));
  }

  // Goes on with the files as they are.
  replace(site) {
    this.#start(site, site.draft);
  }

  get isChanged() {
    return !same(this.settled, this.site.draft);
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  get canRedo() {
    return this.#undone.length > 0;
  }

  get selected() {
    return this.selection && find(this.draft, this.selection);
  }

  select(selection) {
    this.selection = selection;
    this.dispatchEvent(new Event("select"));
    this.tell();
  }

  // Shows what `edit` makes of a copy of the draft, in place of any earlier try.
  preview(edit) {
    this.draft = structuredClone(this.settled);
    edit(this.draft);
    this.tell();
  }

  cancel() {
    this.draft = this.settled;
    this.tell();
  }

  // One step for Undo.
  change(edit) {
    this.preview(edit);
    if (same(this.draft, this.settled)) return this.cancel();
    this.#done = [...this.#done, this.settled].slice(-UNDO_STEPS);
    this.#undone = [];
    this.#settle(this.draft);
  }

  undo() {
    this.#step(this.#done, this.#undone);
  }

  redo() {
    this.#step(this.#undone, this.#done);
  }

  // Has the page drawn again.
  tell() {
    this.dispatchEvent(new Event("change"));
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.settled);
    this.#settle(from.pop());
  }

  #start(site, draft) {
    [this.site, this.#done, this.#undone] = [site, [], []];
    this.#settle(draft);
  }

  #settle(draft) {
    this.draft = this.settled = draft;
    this.dispatchEvent(new Event("settle"));
    this.tell();
    localStorage.removeItem(this.site.path);
    try {
      if (this.isChanged) localStorage.setItem(this.site.path, JSON.stringify({ base: this.site.draft, draft }));
    } catch {
      // Too large to keep. The page still asks before it is closed.
    }
  }
}

export const store = new Store();

export function find(draft, { kind, key }) {
  return draft[kind].find((item) => item.key === key) ?? null;
}
