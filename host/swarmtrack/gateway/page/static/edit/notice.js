// The one message above the page.

import { byId, setNote, setText } from "../lib/dom.js";

// `action` is {label, run}.
export function notify(text, action = null) {
  setText(byId("notice-text"), text);
  setNote(byId("notice-action"), action?.label);
  byId("notice-action").onclick = () => {
    dismiss();
    action.run();
  };
  byId("notice-close").onclick = dismiss;
  byId("notice").hidden = false;
}

export function dismiss() {
  byId("notice").hidden = true;
}

// The server's messages are clauses.
export function sentence(message) {
  const clause = message.replaceAll("`", '"');
  const isFileName = /^\S+\.\w+\b/.test(clause);
  return `${isFileName ? clause[0] : clause[0].toUpperCase()}${clause.slice(1)}${/[.?]$/.test(clause) ? "" : "."}`;
}
