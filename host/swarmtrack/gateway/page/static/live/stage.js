// The live page's map. It has two canvases, so that a target's step does not paint every node again.

import { Question } from "../lib/ask.js";
import { byId, setNote } from "../lib/dom.js";
import { duration } from "../lib/words.js";
import { drawBuilding, siteBox } from "../map/building.js";
import { chosenFloors, zoomButtons } from "../map/controls.js";
import { Gestures, GRAB_PIXELS } from "../map/gestures.js";
import { drawHeat, drawRoomHeat } from "../map/heat.js";
import { drawNodeIcon, drawNodes, drawRoutes } from "../map/nodes.js";
import { darkTheme, disc, Painter } from "../map/painter.js";
import { Plan } from "../map/plan.js";
import { drawTargets } from "../map/targets.js";
import { MapView } from "../map/view.js";
import { isLive, model, targetName, when } from "./model.js";
import { look } from "./nodes.js";
import { Steering } from "./steering.js";
import { shownTargets, shownTruth } from "./targets.js";

const LEADER_PIXELS = 7;

export class Stage {
  #plans = [];
  #ground = null; // all that the lower canvas depends on, but for the nodes

  // `actions` has choose(target) and pickNode(node).
  constructor(actions, onChange) {
    this.actions = actions;
    this.repaint = () => {
      this.#ground = null;
      onChange();
    };
    this.view = new MapView(byId("frame"), onChange);
    this.steering = new Steering(this.view, onChange);
    this.heat = new Question("history/heat", this.repaint);
    new Gestures(byId("map"), this.view, {
      tap: (pixel) => model.site && this.#tap(pixel),
      grab: (pixel) => model.site && this.steering.grab(pixel),
      nudge: (dx, dy) => model.site && this.steering.nudge(dx, dy),
    });
    byId("zoom").append(...zoomButtons(this.view));
    byId("layers").onchange = this.repaint;
    darkTheme.addEventListener("change", () => {
      drawLegend();
      this.repaint();
    });
    drawLegend();
  }

  reset() {
    this.#plans = model.site.plans.map((plan) => new Plan(plan, this.repaint));
    byId("show-routes").checked = !model.site.rooms.length;
  }

  draw(targets, places, span, withNodeNames) {
    const { site, past, latest } = model;
    this.view.show(siteBox(site), chosenFloors(byId("floor"), site.floors));
    this.heat.want(byId("show-heat").checked ? { ...span, target: model.chosen, revision: model.revision } : null);
    const occupied = (kind) =>
      places.filter((place) => place.kind === kind && place.targets.length).map((place) => place.name);
    const [rooms, zones] = ["room", "zone"].map(occupied);
    const ground = JSON.stringify([this.view.key, rooms, zones, withNodeNames, isLive(), !this.heat.answer]);
    if (ground !== this.#ground) this.#drawGround({ rooms: new Set(rooms), zones: new Set(zones) }, withNodeNames);
    this.#ground = ground;

    const painter = new Painter(byId("map"), this.view);
    const leaders = Object.keys((!past && isLive() && latest.roles) || {}).filter(
      (node) => latest.roles[node] === "leader",
    );
    painter.each(
      leaders.map((node) => model.nodes.get(+node)),
      ({ x, y }) => {
        painter.stroke(disc(painter.at(x, y), LEADER_PIXELS), "node", { width: 1.5 });
      },
    );
    const truth = site.has_positions && byId("show-truth").checked ? shownTruth() : [];
    drawTargets(painter, targets, { period_s: (past ?? site).period_s, truth });
    this.steering.draw(painter);
  }

  #drawGround(occupied, withNames) {
    const { site } = model;
    const painter = new Painter(byId("ground"), this.view);
    const nodes = [...model.nodes.values()];
    const heat = this.heat.answer && readHeat(this.heat.answer);
    const drawOnFloor = () => heat && (site.has_positions ? drawHeat : drawRoomHeat)(painter, heat);
    drawBuilding(painter, site, { plans: this.#plans, occupied: heat ? undefined : occupied, drawOnFloor });
    if (byId("show-routes").checked && isLive()) {
      drawRoutes(
        painter,
        nodes
          .filter((node) => !node.silent && model.nodes.has(node.parent))
          .map((node) => [node, model.nodes.get(node.parent)]),
      );
    }
    for (const node of nodes) node.look = look(node);
    drawNodes(painter, nodes, { withNames: withNames || !site.rooms.length });
    if (site.has_positions) painter.scaleBar();
    setNote(byId("heat-caption"), heat && heatWords(heat));
    setNote(
      byId("plan-trouble"),
      this.#plans
        .map((plan) => plan.complaint)
        .join(" ")
        .trim(),
    );
  }

  #tap(pixel) {
    const target = this.view.nearest(shownTargets(), pixel, GRAB_PIXELS);
    const node = this.view.nearest(model.nodes.values(), pixel, GRAB_PIXELS);
    if (target) this.actions.choose(target.target);
    else if (node) this.actions.pickNode(node);
  }
}

function drawLegend() {
  for (const canvas of byId("legend").querySelectorAll("canvas")) drawNodeIcon(canvas, canvas.dataset.look);
}

function readHeat(answer) {
  const cells = answer.cells.map(([x, y, floor, seconds]) => ({ x, y, floor, seconds }));
  const spent_s = new Map(answer.rooms);
  const rooms = model.site.rooms.map((room) => ({ ...room, seconds: spent_s.get(room.name) ?? 0 }));
  const most_s = (model.site.has_positions ? cells : rooms).reduce((most, { seconds }) => Math.max(most, seconds), 0);
  return { ...answer, cells, rooms: rooms.filter((room) => room.seconds), most_s };
}

function heatWords({ target, from, to, most_s, cell_m }) {
  const about = `${target === null ? "Everyone" : targetName(target)}, ${when(from.time_s, from.utc_s)} to ${when(to.time_s, to.utc_s)}`;
  if (!most_s) return `${about}: nothing was recorded.`;
  return `${about}: up to ${duration(most_s)} in ${model.site.has_positions ? `a square of ${cell_m} m` : "a room"}.`;
}
