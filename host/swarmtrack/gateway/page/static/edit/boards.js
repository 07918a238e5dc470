// What the boards and the gateway need, now that the files are saved.

import { ask } from "../lib/ask.js";
import { byId, element, setText, showList } from "../lib/dom.js";
import { sentence } from "./notice.js";
import { keepAsking, post } from "./server.js";
import { store } from "./store.js";

const ASK_EVERY_MS = 2000;

export class Boards {
  #remarks = [];
  #progress = [];
  #isOrdering = false;

  constructor() {
    byId("update").onclick = () => this.#order();
    keepAsking(ASK_EVERY_MS, async () => {
      if (store.site.beside !== "gateway" || byId("boards-panel").hidden) return;
      [this.#progress, { is_running: store.site.is_running }] = await Promise.all([ask("update"), ask("site")]);
      store.tell();
    });
  }

  show() {
    const { site } = store;
    const isUnsaved = store.isChanged || site.is_new;
    const [text, commands] = isUnsaved ? ["Save first: boards get what the files hold.", []] : advice(site);
    setText(byId("boards-text"), text);
    byId("update").hidden = site.beside !== "gateway" || isUnsaved;
    byId("update").disabled = this.#isOrdering;
    byId("update").className = site.is_running ? "" : "primary";
    const command = ([purpose, words]) => element("li", {}, purpose, element("code", {}, `swarmtrack ${words}`));
    showList(byId("commands"), commands, String, command);
    showList(byId("progress"), [...new Set([...this.#remarks, ...this.#progress])], String, (line) =>
      element("li", {}, line),
    );
  }

  async #order() {
    [this.#isOrdering, this.#remarks] = [true, ["Packing the update."]];
    store.tell();
    this.#remarks = await post("update", { revision: store.site.revision }).catch((error) => [sentence(error.message)]);
    this.#isOrdering = false;
    store.tell();
  }
}

function advice({ beside, is_running, argument }) {
  if (beside === "gateway") {
    return [
      is_running
        ? "The gateway runs the saved site. An update sends the boards only what they lack."
        : "The files are saved, but the boards do not have them yet.",
      [],
    ];
  }
  const emulate = ["Try it without boards", `emulate ${argument} --live --edit`];
  if (beside === "emulation")
    return ["The files are saved. This run goes on with the site that it began with.", [emulate]];
  return [
    "The files are saved. Next:",
    [
      emulate,
      ["Flash each new board; the sink is node 0", `flash ${argument} --node 1`],
      ["Track, pick beacons and calibrate", `gateway --site ${argument} --out live --http 8000 --edit`],
      ["Update running boards by radio", `update ${argument} --out live`],
    ],
  ];
}
