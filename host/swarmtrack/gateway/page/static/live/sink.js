// Words for each state of the sink: in the header, in the node table, and what to do about it.

import { model } from "./model.js";

const WORDS = {
  listening: { title: "live", state: "ok" },
  "not connected": {
    title: "sink unplugged",
    state: "unplugged",
    advice: "The gateway keeps looking for it.",
    hasSince: true,
  },
  "sink silent": { title: "sink silent", state: "silent", advice: "Nothing arrives from the sink.", hasSince: true },
  "waiting for the sink": {
    title: "waiting for the sink",
    state: "starting",
    advice: "Its port is open, and it has sent nothing yet.",
  },
  "wrong sink": {
    title: "wrong sink",
    state: "wrong site",
    advice: "It was flashed for another site. The log says what differs.",
  },
  "catching up": { title: "catching up", state: "ok", advice: "The sink is sending what it held back." },
  "reading a capture": { title: "reading a capture", state: "unknown", advice: "This is a recording." },
  "end of capture": { title: "end of capture", state: "unknown", advice: "This is a recording." },
  "run ended": { title: "run ended", state: "unknown", advice: "Ctrl-C in its terminal writes the run's files." },
};

export function sinkWords() {
  const { sink } = model.latest.status;
  return WORDS[sink] ?? { title: sink, state: sink };
}
