// A row of tabs, each of which names its panel in `aria-controls`.

import { byId, makeOneTabStop } from "./dom.js";

export class Tabs {
  constructor(list, onChange) {
    Object.assign(this, { list, onChange });
    for (const tab of list.children) tab.onclick = tab.onfocus = () => this.open(panelOf(tab));
  }

  open(panel) {
    this.current = panel;
    const tabs = [...this.list.children];
    for (const tab of tabs) {
      tab.ariaSelected = panelOf(tab) === panel;
      byId(panelOf(tab)).hidden = !tab.hidden && panelOf(tab) !== panel; // one with no tab is always shown
    }
    makeOneTabStop(
      this.list,
      tabs.find((tab) => panelOf(tab) === panel),
    );
    this.onChange();
  }
}

function panelOf(tab) {
  return tab.getAttribute("aria-controls");
}
