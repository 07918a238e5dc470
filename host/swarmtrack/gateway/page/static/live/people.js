// Who is where: the table of targets, and the rooms and zones with those who are in them.

import { byId, element, makeOneTabStop, setNote, setText, showList } from "../lib/dom.js";
import { duration, percent } from "../lib/words.js";
import { radius95 } from "../map/targets.js";
import { isLive, model, roomHue, shownTime } from "./model.js";

const SUREST = 0.99; // so that rounding never claims certainty

function placeWords(row) {
  return `${row.x.toFixed(1)}, ${row.y.toFixed(1)} ±${radius95(row).toFixed(1)}`;
}

function showBadge(badge, { initials, colour, isCurrent }) {
  setText(badge, initials);
  badge.className = isCurrent ? "badge" : "badge hollow";
  badge.style.setProperty("--own", `var(--${colour})`);
}

function where(target) {
  if (model.past?.is_recorded === false) return "no record";
  if (!target.is_present) return target.seen_s === null ? "not seen yet" : target.went_out ? "gone out" : "away";
  return target.room ?? (model.site.rooms.length ? "in no room" : target.zones.join(", "));
}

function detail(target) {
  if (target.lastSeen) return target.lastSeen;
  if (!target.is_present) return "";
  if (model.site.rooms.length) return target.room ? duration(shownTime() - target.since_s) : "";
  return target.row ? placeWords(target.row) : "";
}

export function showPeople(targets, choose) {
  const hasRooms = model.site.rooms.length > 0;
  const listed = targets.filter((target) => target.is_present || model.names.has(target.target));
  const create = ({ target }) => {
    const who = element("button", { className: "plain who", onclick: () => choose(target) });
    who.append(element("span", { ariaHidden: "true" }), element("span", { className: "name" }));
    const place = element("td", { className: "name" }, element("b"), " ", element("small"));
    return element("tr", {}, element("td", {}, who), place, element("td"));
  };
  showList(
    byId("people"),
    listed,
    (target) => target.target,
    create,
    (row, target) => {
      const [who, place, last] = [row.cells[0].firstChild, row.cells[1], row.cells[2]];
      const probability =
        target.isCurrent && target.room && target.probability ? percent(Math.min(target.probability, SUREST)) : "";
      showBadge(who.firstChild, target);
      setText(who.lastChild, target.name);
      setText(place.firstChild, where(target));
      setText(place.lastChild, [probability, hasRooms && target.zones.join(", ")].filter(Boolean).join(" · "));
      setText(last, detail(target));
      who.ariaPressed = target.isChosen;
      row.className = target.isCurrent ? "" : "stale";
    },
  );
  makeOneTabStop(byId("people"));
  setText(byId("where-title"), hasRooms ? "Room" : model.site.zones.length ? "Zones" : "");
  setText(byId("detail-title"), hasRooms ? "For" : "x, y in m");
  byId("people").parentElement.hidden = !listed.length;
  setNote(byId("nobody"), !listed.length && nobodyWords());
}

function nobodyWords() {
  if (model.past) return model.past.is_recorded ? "Nobody was tracked then." : "There is no record.";
  return isLive() ? "Nobody is tracked." : "Nobody was tracked when the sink was last heard.";
}

// The rooms and zones, each with those who are in it. Nobody is known to be anywhere while the sink is not heard.
export function occupancy(targets) {
  const present = model.past || isLive() ? targets.filter((target) => target.is_present) : [];
  const place = (kind, name, isIn) => ({ kind, name, targets: present.filter(isIn) });
  return [
    ...model.site.rooms.map(({ name }) => place("room", name, (target) => target.room === name)),
    ...model.site.zones.map(({ name }) => place("zone", name, (target) => target.zones.includes(name))),
  ];
}

export function showPlaces(places, search) {
  const create = ({ kind, name }) => {
    const button = element("button", { className: kind, title: "Find it in the log", onclick: () => search(name) });
    button.append(element("span", { className: "name" }, name), element("b"));
    button.style.setProperty("--hue", roomHue(name));
    return element("li", {}, button);
  };
  showList(
    byId("places"),
    places,
    ({ kind, name }) => `${kind} ${name}`,
    create,
    ({ firstChild: button }, { targets }) => {
      setNote(button.lastChild, targets.length && `${targets.length}`);
      button.classList.toggle("occupied", targets.length > 0);
    },
  );
  makeOneTabStop(byId("places"));
  const { rooms, zones } = model.site;
  setText(byId("places-title"), !zones.length ? "Rooms" : rooms.length ? "Rooms and zones" : "Zones");
  byId("places").parentElement.hidden = !places.length;
}
