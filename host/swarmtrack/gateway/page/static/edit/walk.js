// Calibrating by taps. It is a tool of the map, and a panel. The server keeps the walk.

import { ask } from "../lib/ask.js";
import { byId, element, makeOneTabStop, setNote, setText, showList } from "../lib/dom.js";
import { disc } from "../map/painter.js";
import { showOptions } from "./fields.js";
import { rounded } from "./geometry.js";
import { dismiss, notify, sentence } from "./notice.js";
import { keepAsking, post } from "./server.js";
import { roomAt, roomNamed, tagTitle } from "./site.js";
import { store } from "./store.js";

const ASK_EVERY_MS = 1000;
const BUZZ_MS = 200;
const STAY_PIXELS = 7;
// The words, the key, how it is written, and the least change that is a gain and not chance.
const FIGURES = [
  ["Error of the place", "rmse_m", (error_m) => `${error_m.toFixed(2)} m`, -0.05],
  ["Right room", "right_room", (share) => `${Math.round(100 * share)}%`, 0.02],
];

export class Walk {
  #state = null; // as Walk.state in editing/walk.py gives it
  #busy = ""; // what the server is doing

  constructor(stage) {
    this.stage = stage;
    byId("fit").onclick = () => this.#tell("fit", {}, "Fitting the walk.");
    byId("take-back").onclick = () => this.#tell("back");
    byId("forget").onclick = () => this.#tell("forget");
    byId("keep").onclick = () => this.#tell("keep", {}, "Saving.", (site) => this.#kept(site));
    byId("tap-kind").onchange = () => store.tell();
    keepAsking(ASK_EVERY_MS, () => this.look());
  }

  async look() {
    if (!store.site.beside || byId("walk-panel").hidden) return;
    const wasStaying = this.#current;
    this.#state = await ask("walk");
    if (wasStaying && !this.#current) navigator.vibrate?.(BUZZ_MS);
    store.tell();
  }

  get #stays() {
    return this.#state?.stays ?? [];
  }

  get #current() {
    return this.#stays.find((stay) => stay.to_s > this.#state.now_s);
  }

  get #tapsPlaces() {
    return store.site.has_positions && byId("tap-kind").value === "place";
  }

  get #whyNot() {
    const { site } = store;
    if (!site.beside)
      return "Calibrating needs the nodes' readings. Start the gateway with --edit, or rehearse in an emulation: see Boards.";
    if (store.isChanged) return "Save or discard your changes first.";
    if (site.beside === "gateway" && !site.is_running) return "Update the boards first.";
    return this.#state?.why_not ? sentence(this.#state.why_not) : "";
  }

  hint() {
    const stay = this.#current;
    if (this.#whyNot || this.#busy) return this.#busy;
    if (!stay) {
      const where = this.#tapsPlaces ? "where you stand" : "the room that you are in";
      return this.#stays.length
        ? `${this.#stays.length} done. Walk on, and tap ${where}.`
        : `Carry the tag, and tap ${where}.`;
    }
    if (stay.from_s > this.#state.now_s) return "The emulated person is walking there.";
    const left_s = Math.ceil(stay.to_s - this.#state.now_s);
    return stay.at_m ? `Stay there and turn slowly: ${left_s} s.` : `Stroll through the room: ${left_s} s.`;
  }

  tap(pixel) {
    const at_m = rounded(this.stage.pointer.pointAt(pixel));
    const room = roomAt(this.stage.shown, store.floor, at_m);
    if (this.#tapsPlaces) this.#tap({ at_m, floor: store.floor });
    else if (room) this.#tap({ room: room.name });
  }

  draw(painter, shown) {
    painter.each(this.#stays, (stay) => {
      const colour = stay === this.#current ? "accent" : "good";
      const corners_m = roomNamed(shown, stay.room)?.corners_m;
      if (stay.at_m) painter.fill(disc(painter.at(...stay.at_m), STAY_PIXELS), colour);
      else if (corners_m) painter.fill(painter.polygon(corners_m), colour, 0.2);
    });
  }

  show() {
    const [stays, result] = [this.#stays, this.#state?.result];
    setNote(byId("no-walk"), this.#whyNot);
    byId("tap-kind").hidden = this.stage.tool !== this || !store.site.has_positions || !store.draft.rooms.length;
    byId("walk").hidden = Boolean(this.#whyNot);
    const tags = store.site.draft.tags.map((tag) => [tag.id, tagTitle(tag)]);
    showOptions(byId("walker"), tags, stays.length ? this.#state.tag : undefined);
    byId("walker").disabled = stays.length > 0;
    byId("walker-choice").hidden = !tags.length;
    byId("fit").hidden = Boolean(result);
    byId("fit").disabled = Boolean(this.#busy) || stays.length < (this.#state?.least_stays ?? 1);
    byId("take-back").hidden = !stays.length || Boolean(result);
    byId("forget").hidden = !stays.length;
    byId("keep").hidden = byId("result").hidden = !result;
    setText(byId("verdict"), result ? this.#showResult(result) : "Take two or three places in every room.");
    this.#showRooms();
  }

  // Gives the verdict.
  #showResult({ before, after }) {
    const figures = FIGURES.filter(([, key]) => before[key] !== null && after[key] !== null);
    const rows = figures.map(([words, key, written]) => [words, written(before[key]), written(after[key])]);
    showList(byId("figures"), rows, String, (cells) =>
      element("tr", {}, ...cells.map((cell) => element("td", {}, cell))),
    );
    const gains = figures.map(([, key, , leastGain]) => Math.trunc((after[key] - before[key]) / leastGain));
    const [isBetter, isWorse] = [gains.some((gain) => gain > 0), gains.some((gain) => gain < 0)];
    byId("keep").className = isBetter && !isWorse ? "primary" : "";
    if (isBetter && !isWorse) return "The walk helps. Keep it, or go on tapping.";
    return `The walk ${isBetter ? "helps in one way only" : "does not help yet"}. More taps may change that.`;
  }

  #showRooms() {
    const { rooms } = store.draft;
    byId("walk-rooms-part").hidden = !rooms.length;
    const create = ({ name }) => element("li", {}, element("button", { onclick: () => this.#tap({ room: name }) }));
    showList(
      byId("walk-rooms"),
      rooms,
      (room) => room.name,
      create,
      ({ firstChild: button }, { name }) => {
        const count = this.#stays.filter((stay) => stay.room === name).length;
        setText(button, count ? `${name} ✓${count}` : name);
        button.ariaPressed = this.#current?.room === name;
      },
    );
    makeOneTabStop(byId("walk-rooms"));
  }

  #tap(where) {
    if (!this.#whyNot) this.#tell("tap", { tag: +byId("walker").value, ...where });
  }

  async #tell(step, body = {}, busy = "", then = () => {}) {
    if (this.#busy) return;
    this.#busy = busy;
    dismiss();
    store.tell();
    await post(`walk/${step}`, body).then(then, (error) => notify(sentence(error.message)));
    await this.look().catch(() => {}); // a gateway restarts with a new calibration
    this.#busy = "";
    store.tell();
  }

  #kept(site) {
    this.#state = null;
    store.rebase(site);
    store.dispatchEvent(new Event("save"));
  }
}
