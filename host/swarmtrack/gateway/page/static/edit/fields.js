// Inputs that show a value of the draft, and change it once the user has finished typing.

import { element, showList } from "../lib/dom.js";

const MAX_NAME_CHARACTERS = 100;

// With a decimal point or comma, and perhaps "m". NaN if it is no number.
export function readNumber(text) {
  const number = Number(
    text
      .replace(",", ".")
      .replace("−", "-")
      .replace(/\s*m?\s*$/, "") || NaN,
  );
  return Number.isFinite(number) ? number : NaN;
}

export function tidyName(text) {
  return text.normalize().trim().replace(/\s+/g, " ");
}

// `take(text)` may refuse, by changing nothing.
export function textInput(take, properties = {}) {
  const input = element("input", { autocomplete: "off", maxLength: MAX_NAME_CHARACTERS, ...properties });
  input.onchange = () => {
    input.shown = null;
    take(input.value);
  };
  return input;
}

// What is being typed stays until the value itself changes.
export function showValue(input, value) {
  if (input.shown !== String(value)) input.value = input.shown = String(value);
}

// Options are [value, words].
export function showOptions(select, options, value = select.value) {
  const create = ([own]) => element("option", { value: own });
  showList(
    select,
    options,
    ([own]) => String(own),
    create,
    (option, [, words]) => (option.text = words),
  );
  if (options.some(([own]) => String(own) === String(value))) select.value = value;
}
