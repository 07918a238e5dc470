// Tags and their names, and the beacons that the nodes hear.

import { ask } from "../lib/ask.js";
import { byId, element, setNote, setText, showList } from "../lib/dom.js";
import { add, remove } from "./edits.js";
import { showOptions, showValue, textInput, tidyName } from "./fields.js";
import { keepAsking } from "./server.js";
import { tagTitle } from "./site.js";
import { find, store } from "./store.js";

const ASK_EVERY_MS = 3000;
const NEW_TAG = "new";
const BEACON_HINTS = {
  null: "Once the nodes are flashed, a gateway that runs with --edit lists here the beacons that they hear.",
  emulation: "Emulated nodes hear no other beacons.",
  gateway:
    "Hold a beacon against a node: it comes to the top within a minute. An iPhone is not listed: it needs the command swarmtrack phone.",
};

const digits = (address) => address.replace(/[-:\s]/g, "").toUpperCase();
const isExample = (tag) => Boolean(tag.address) && store.site.example_addresses.includes(tag.address);

export class Tags {
  #beacons = [];

  constructor() {
    byId("add-tag").onclick = () => store.change((draft) => addTag(draft, ""));
    keepAsking(ASK_EVERY_MS, () => this.listen());
  }

  async listen() {
    if (store.site.beside !== "gateway" || byId("tags-panel").hidden) return;
    this.#beacons = (await ask("beacons")).filter((beacon) => beacon.address);
    store.tell();
  }

  show() {
    const { draft, site } = store;
    const hasAddresses = site.tags_by === "addresses";
    showList(
      byId("tags"),
      draft.tags,
      (tag) => tag.key,
      createTag,
      (row, tag) => {
        showValue(row.querySelector("input"), tag.name);
        showValue(row.querySelector(".address"), tag.address);
      },
    );
    const lacking = draft.tags.filter(
      (tag) => hasAddresses && site.needs_addresses && (!tag.address || isExample(tag)),
    );
    setNote(byId("tag-hint"), lacking.length && `No real address yet: ${lacking.map(tagTitle).join(", ")}.`);
    byId("beacon-part").hidden = !hasAddresses;
    setText(byId("beacon-hint"), BEACON_HINTS[site.beside]);
    // The list holds still while a choice in it is open.
    if (byId("beacons").contains(document.activeElement)) return;
    showList(byId("beacons"), this.#beacons, (beacon) => beacon.address, createBeacon, showBeacon);
  }
}

// Numbers of saved tags are not used again, since their history bears them. A tag board's must be no node's.
function addTag(draft, address) {
  const nodes = store.site.tags_by === "tags" ? draft.nodes.map(({ node }) => +node || 0) : [];
  const id = 1 + Math.max(0, ...nodes, ...[...draft.tags, ...store.site.draft.tags].map((tag) => tag.id));
  add(draft, "tags", { id, name: `tag ${id}`, address });
}

function createTag({ key, id }) {
  const change = (edit) => store.change((draft) => edit(find(draft, { kind: "tags", key }), draft));
  const input = (field, label, more) =>
    textInput((text) => change((tag) => (tag[field] = tidyName(text))), {
      ariaLabel: `${label} of tag ${id}`,
      ...more,
    });
  const onclick = () => change((tag, draft) => remove(draft, "tags", tag));
  return element(
    "li",
    {},
    input("name", "Name", { placeholder: `Name of tag ${id}` }),
    element("button", { ariaLabel: `Delete tag ${id}`, onclick }, "Delete"),
    input("address", "Address", {
      className: "address",
      placeholder: "Address",
      hidden: store.site.tags_by !== "addresses",
    }),
  );
}

function createBeacon({ address }) {
  const choice = element("select", { ariaLabel: `Tag for ${address}` });
  choice.onchange = () => {
    store.change((draft) => {
      for (const tag of draft.tags) if (digits(tag.address) === digits(address)) tag.address = "";
      if (choice.value === NEW_TAG) addTag(draft, address);
      else if (choice.value) find(draft, { kind: "tags", key: choice.value }).address = address;
    });
    choice.blur();
  };
  return element("li", {}, element("span", {}, address, element("small")), choice);
}

function showBeacon(row, { address, dbm, node, room }) {
  const { tags } = store.draft;
  setText(row.querySelector("small"), `${dbm} dBm at node ${node}${room && room !== node ? `, in ${room}` : ""}`);
  const options = [["", "not followed"], [NEW_TAG, "a new tag"], ...tags.map((tag) => [tag.key, tagTitle(tag)])];
  showOptions(row.lastChild, options, tags.find((tag) => digits(tag.address) === digits(address))?.key ?? "");
}
