// Which moment and which span the page is about: the slider, "go to", replay and the span's menu.

import { Question } from "../lib/ask.js";
import { byId, setNote, setText } from "../lib/dom.js";
import { localInputValue } from "../lib/words.js";
import { isLive, model, shownTime, when } from "./model.js";

const REPLAY_STEP_MS = 100;
const SPAN_STEPS = 300; // a span that ends now moves on by so much of its length at a time
const SHORTEST_STEP_S = 2;

export class Time {
  #wanted_s = null; // where the slider was put, until the gateway has answered
  #replay = null;
  #final_s = 0; // the newest time, as of the last `follow`
  #end_s = null; // of a span that has been moved back to hold the moment

  constructor(onChange) {
    this.onChange = onChange;
    this.moment = new Question("history", () => this.#arrive());
    this.ends = ["from", "to"].map(() => new Question("history/time", onChange));
    byId("slider").oninput = ({ target }) => this.goTo(+target.value);
    byId("go-to").onchange = ({ target }) => target.value && this.#show(entered(target));
    // So that only the parts of a date that differ need be typed.
    byId("go-to").onfocus = ({ target }) => model.site.emulated || (target.value ||= inputValue(shownTime()));
    byId("play").onclick = () => (this.#replay ? this.#pause() : this.#play());
    byId("speed").onchange = () => this.#replay && this.#play();
    byId("go-live").onclick = () => this.goLive();
    byId("span").onchange = () => this.#changeSpan();
    byId("from").onchange = byId("to").onchange = onChange;
  }

  // For a new run, whose times have nothing to do with the last one's.
  reset() {
    for (const input of ["go-to", "from", "to"].map(byId)) {
      Object.assign(input, { type: model.site.emulated ? "number" : "datetime-local", step: "any", value: "" });
      if (!model.site.emulated) input.step = 1;
    }
    byId("span").value = model.site.emulated ? "all" : "86400";
    this.follow();
    this.goLive();
  }

  // Moves a span that ends now up to the present. However fast a run goes, that is asked about only so often.
  follow() {
    this.#final_s = model.latest.final_s ?? 0;
  }

  goTo(time_s) {
    byId("go-to").value = "";
    this.#show({ time: time_s });
  }

  goLive() {
    model.past = this.#wanted_s = this.#end_s = null;
    byId("go-to").value = "";
    this.moment.want(null);
    this.#pause();
  }

  // As {from, to} in track time. It changes only now and then, so that it can be the key of a question.
  get span() {
    const [{ first_s }, final_s] = [model.latest, this.#final_s];
    const [from, to] = this.ends.map((end) => end.answer?.time_s);
    const length_s = +byId("span").value || Infinity;
    const step_s = Math.max(
      SHORTEST_STEP_S,
      2 ** Math.floor(Math.log2(Math.min(length_s, final_s - first_s) / SPAN_STEPS)) || 0,
    );
    const end_s = to ?? this.#end_s ?? Math.ceil(final_s / step_s) * step_s;
    return { from: from ?? Math.max(first_s ?? final_s, end_s - length_s), to: end_s };
  }

  draw() {
    const { site, latest, past } = model;
    const isCustom = byId("span").value === "custom";
    ["from", "to"]
      .map(byId)
      .forEach((input, end) => this.ends[end].want(isCustom && input.value ? entered(input) : null));
    const [slider, { from, to }, time_s] = [byId("slider"), this.span, shownTime()];
    const onPeriod = (edge_s) => +(Math.ceil(edge_s / site.period_s - 1e-6) * site.period_s).toFixed(3);
    Object.assign(slider, {
      min: onPeriod(from),
      max: to < this.#final_s ? onPeriod(to) : (latest.final_s ?? 0),
      step: site.period_s,
    });
    slider.value = this.#wanted_s ?? time_s ?? 0;
    const utc_s = past ? past.utc_s : latest.utc_s && latest.utc_s + time_s - latest.time_s;
    slider.ariaValueText = time_s === undefined ? "" : when(time_s, utc_s, { withSeconds: true });
    setText(byId("clock"), slider.ariaValueText);
    setText(byId("play"), this.#replay ? "Pause" : "Replay");
    byId("go-live").ariaPressed = past === null && isLive();
    byId("custom-span").hidden = !isCustom;
    setNote(byId("span-note"), from > to && "The span ends before it begins.");
  }

  #show(moment) {
    this.#pause();
    this.#want(moment);
  }

  #want(moment) {
    this.#wanted_s = moment.time ?? null;
    this.moment.want(moment);
  }

  #arrive() {
    if (this.moment.error) return this.goLive(); // the header says that the gateway is away
    model.past = this.moment.answer;
    if (this.moment.isSettled) this.#wanted_s = null;
    this.#holdMoment();
    this.onChange();
  }

  #holdMoment() {
    const [{ from, to }, length_s] = [this.span, +byId("span").value];
    const isHeld = ({ time_s }) => from <= time_s && (time_s <= to || this.#end_s === null);
    if (!length_s || !model.past?.is_recorded || isHeld(model.past)) return;
    const end_s = model.past.time_s + length_s / 2;
    this.#end_s = end_s < model.latest.final_s ? end_s : null;
  }

  #changeSpan() {
    byId("from").value ||= inputValue(+byId("slider").min);
    this.#end_s = null;
    this.#holdMoment();
    this.onChange();
  }

  #play() {
    this.#pause();
    const { site, latest, past } = model;
    const speed = +byId("speed").value;
    const from_s = Math.max(latest.first_s ?? 0, past?.time_s ?? latest.final_s - speed * site.trail_s);
    const started_ms = performance.now();
    this.#replay = setInterval(() => {
      const time_s = from_s + (speed * (performance.now() - started_ms)) / 1000;
      if (time_s < model.latest.final_s) this.#want({ time: time_s });
      else this.goLive();
    }, REPLAY_STEP_MS);
  }

  #pause() {
    clearInterval(this.#replay);
    this.#replay = null;
    this.onChange();
  }
}

// Near enough to start from.
function inputValue(time_s) {
  const known = model.past ?? model.latest;
  if (model.site.emulated) return time_s ?? "";
  return known.utc_s ? localInputValue(known.utc_s + time_s - known.time_s) : "";
}

// The gateway looks a clock time up, since track time does not keep step with it.
function entered(input) {
  return input.type === "number" ? { time: +input.value } : { utc: new Date(input.value) / 1000 };
}
