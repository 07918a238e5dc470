// Building and updating elements. Text from a site, a sink or a user only ever becomes a text node.

export const byId = (id) => document.getElementById(id);

// Children that are strings become text.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// An element that is hidden while it has nothing to say.
export function setNote(target, text) {
  setText(target, text || "");
  target.hidden = !text;
}

// Elements are kept and reused by key, so that an update does not take the focus from a button.
export function showList(list, items, keyOf, create, update = () => {}) {
  const old = new Map([...list.children].map((child) => [child.key, child]));
  const children = items.map((item) => old.get(keyOf(item)) ?? Object.assign(create(item), { key: keyOf(item) }));
  const kept = new Set(children);
  const focused = list.contains(document.activeElement) && document.activeElement;
  for (const child of old.values()) if (!kept.has(child)) child.remove();
  children.forEach((child, index) => {
    if (list.children[index] !== child) list.insertBefore(child, list.children[index] ?? null);
    update(child, items[index]);
  });
  if (focused && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

// Makes a list's buttons one stop for Tab, among which the arrow keys move. Call it after each change.
export function makeOneTabStop(list, preferred = null) {
  const buttons = () => [...list.querySelectorAll("button:not([hidden])")];
  const setStop = (stop) => buttons().forEach((button) => (button.tabIndex = button === stop ? 0 : -1));
  setStop(list.contains(document.activeElement) ? document.activeElement : (preferred ?? buttons()[0]));
  list.onkeydown = (event) => {
    const all = buttons();
    const at = all.indexOf(event.target);
    const moves = {
      ArrowDown: at + 1,
      ArrowRight: at + 1,
      ArrowUp: at - 1,
      ArrowLeft: at - 1,
      Home: 0,
      End: all.length - 1,
    };
    const next = all[moves[event.key]];
    if (!next) return;
    event.preventDefault();
    setStop(next);
    next.focus();
  };
}

// Gives a function that has `work` done before the next frame, once however often it is called.
export function oncePerFrame(work) {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      work();
    });
  };
}
