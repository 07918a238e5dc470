// A map's buttons: zoom, fit and the choice of floor.

import { element, showList } from "../lib/dom.js";
import { floorName } from "./building.js";
import { ZOOM_STEP } from "./gestures.js";

export function zoomButtons(view) {
  return [
    element("button", { ariaLabel: "Zoom out", onclick: () => view.zoom(1 / ZOOM_STEP) }, "−"),
    element("button", { ariaLabel: "Zoom in", onclick: () => view.zoom(ZOOM_STEP) }, "+"),
    element("button", { onclick: () => view.fit() }, "Fit"),
  ];
}

// Fills a <select>, which is hidden where there is no choice, and gives the floors that it has chosen.
export function chosenFloors(select, floors) {
  const option = (floor) => element("option", { value: floor }, floor === "all" ? "All floors" : floorName(floor));
  showList(select, ["all", ...floors], String, option);
  select.hidden = floors.length < 2;
  return select.value === "all" ? floors : [+select.value];
}
