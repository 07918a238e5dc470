// Nodes and their routes. They are grey and small, so that colour is left to targets and to trouble.

import { cross, darkTheme, disc, Painter } from "./painter.js";

const NAMES_FROM_PIXELS = 60; // between nodes
const ICON_PIXELS = 20;
const MIDDLE = [ICON_PIXELS / 2, ICON_PIXELS / 2];

// Each differs in shape, not only in colour. They are drawn round (0, 0).
const LOOKS = {
  sink: (painter) => painter.fill(new Path2D("M-5 -5h10v10h-10Z"), "ink"),
  sensor: (painter, size) => painter.fill(disc([0, 0], size), "node"),
  relay: (painter, size) =>
    painter.fill(new Path2D(`M${-1.4 * size} 0L0 ${-1.4 * size}L${1.4 * size} 0L0 ${1.4 * size}Z`), "node"),
  unheard: (painter, size) => painter.stroke(disc([0, 0], size), "node"),
  silent: (painter, size) =>
    painter.stroke(
      cross(
        [0, 0],
        [
          [size + 2, size + 2],
          [size + 2, -size - 2],
        ],
      ),
      "bad",
      { width: 2 },
    ),
  low(painter) {
    painter.fill(new Path2D("M0 -8L8 6H-8Z"), "warn");
    painter.stroke(new Path2D("M0 -3V1.5M0 3V4.5"), "paper", { width: 1.5 });
  },
};

export function drawNodeIcon(canvas, look, size = 4) {
  const painter = new Painter(canvas, { width: ICON_PIXELS, height: ICON_PIXELS });
  painter.pen.translate(...MIDDLE);
  LOOKS[look](painter, size);
  return canvas;
}

let made = {};
darkTheme.addEventListener("change", () => (made = {}));

// Stamping a picture is several times quicker than filling a path.
function stamps(size) {
  const key = `${size} ${devicePixelRatio}`;
  const icon = (look) => [look, drawNodeIcon(new OffscreenCanvas(1, 1), look, size).transferToImageBitmap()];
  if (made.key !== key) made = { key, icons: Object.fromEntries(Object.keys(LOOKS).map(icon)) };
  return made.icons;
}

// A node has a place, a name, and a `look` that is a key of LOOKS.
export function drawNodes(painter, nodes, { withNames = true } = {}) {
  const { box_m, camera } = painter.view;
  const spacing = (Math.max(box_m[2] - box_m[0], box_m[3] - box_m[1]) / Math.sqrt(nodes.length)) * camera.scale;
  const size = Math.min(4, Math.max(1.5, spacing / 16));
  const icons = stamps(size);
  const snap = (pixels) => Math.round((pixels - ICON_PIXELS / 2) * devicePixelRatio) / devicePixelRatio;
  const isNamed = withNames && spacing > NAMES_FROM_PIXELS;
  painter.pen.globalAlpha = 1;
  painter.each(nodes, (node) => {
    const pixel = painter.at(node.x, node.y);
    if (!painter.isInSight(pixel)) return;
    painter.pen.drawImage(icons[node.look], snap(pixel[0]), snap(pixel[1]), ICON_PIXELS, ICON_PIXELS);
    if (isNamed) painter.reserve(pixel, size + 1);
  });
  if (isNamed)
    painter.each(nodes, (node) => painter.label(node.name, painter.at(node.x, node.y), "faint", { isOptional: true }));
}

// Each is a pair of nodes, and is stroked by itself: one path of thousands takes a browser several times as long.
export function drawRoutes(painter, routes) {
  const { view } = painter;
  const pen = painter.ink("node", { alpha: 0.3 });
  for (const [from, to] of routes) {
    if (!view.shows(from.floor) || !view.shows(to.floor)) continue;
    pen.beginPath();
    pen.moveTo(...view.pixelOf(from.x, from.y, from.floor));
    pen.lineTo(...view.pixelOf(to.x, to.y, to.floor));
    pen.stroke();
  }
}
