// Drawing the map and the close-up. A camera is {x, y, scale}: the centre in metres, and pixels a metre.

import { batteryClass, model, state, targetColour } from "./model.js";

const TURN = 2 * Math.PI;
const CHI_95 = 2.4477; // the radius, in deviations, that holds 95% of a plane Gaussian
const NAMES_FROM_PIXELS = 70;

class Painter {
  constructor(canvas, camera, width = canvas.clientWidth, height = canvas.clientHeight) {
    const pixels = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
    Object.assign(this, { camera, width, height, pen: canvas.getContext("2d") });
    this.pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.pen.clearRect(0, 0, width, height);
    this.pen.font = "12px system-ui, sans-serif";
    this.pen.lineJoin = "round";
  }

  colour(name) {
    return getComputedStyle(document.body).getPropertyValue(`--${name}`);
  }

  at(x, y) {
    const { camera } = this;
    return [this.width / 2 + (x - camera.x) * camera.scale, this.height / 2 - (y - camera.y) * camera.scale];
  }

  line(points, path = new Path2D()) {
    points.forEach(([x, y], index) => (index ? path.lineTo(...this.at(x, y)) : path.moveTo(...this.at(x, y))));
    return path;
  }

  polygon(points) {
    const path = this.line(points);
    path.closePath();
    return path;
  }

  box(left, bottom, right, top) {
    return this.polygon([[left, bottom], [right, bottom], [right, top], [left, top]]);
  }

  stroke(path, colour, width = 1, alpha = 1) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha }).stroke(path);
  }

  fill(path, colour, alpha = 1) {
    Object.assign(this.pen, { fillStyle: colour, globalAlpha: alpha }).fill(path);
  }

  text(text, x, y, colour, textAlign = "left") {
    const halo = { strokeStyle: this.colour("paper"), lineWidth: 3, globalAlpha: 1 };
    Object.assign(this.pen, halo, { fillStyle: colour, textAlign });
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }
}

function disc(x, y, radius, path = new Path2D()) {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, TURN);
  return path;
}

function strokes(path, x, y, offsets) {
  for (const [dx, dy] of offsets) {
    path.moveTo(x - dx, y - dy);
    path.lineTo(x + dx, y + dy);
  }
  return path;
}

function axes({ sxx, sxy, syy }) {
  const mean = (sxx + syy) / 2;
  const spread = Math.hypot((sxx - syy) / 2, sxy);
  const [major, minor] = [mean + spread, mean - spread].map((variance) => CHI_95 * Math.sqrt(Math.max(variance, 0)));
  return { major, minor, angle: Math.atan2(2 * sxy, sxx - syy) / 2 };
}

export function radius95(row) {
  return axes(row).major;
}

function drawScale(painter) {
  const most_m = 100 / painter.camera.scale;
  const power = 10 ** Math.floor(Math.log10(most_m));
  const length_m = [5, 2, 1].map((step) => step * power).find((length) => length <= most_m) ?? power;
  const y = painter.height - 10;
  const bar = new Path2D(`M12 ${y - 4}v4h${length_m * painter.camera.scale}v-4`);
  painter.stroke(bar, painter.colour("faint"));
  painter.text(`${+length_m.toPrecision(1)} m`, 16, y - 5, painter.colour("faint"));
}

function drawSite(painter, plan) {
  const { field_m, plan_m, zones } = model.site;
  if (plan_m && plan.naturalWidth) {
    const [left, top] = painter.at(plan_m[0], plan_m[3]);
    const [right, bottom] = painter.at(plan_m[2], plan_m[1]);
    painter.fill(painter.box(...plan_m), "#fff", 0.6);
    painter.pen.drawImage(plan, left, top, right - left, bottom - top);
  }
  painter.stroke(painter.box(...field_m), painter.colour("line"));
  const occupied = new Set(model.past ? [] : Object.values(model.latest.zones).flat());
  for (const { name, corners_m, centre_m, radius_m } of zones) {
    const path = corners_m
      ? painter.polygon(corners_m)
      : disc(...painter.at(...centre_m), radius_m * painter.camera.scale);
    painter.fill(path, painter.colour("zone"), occupied.has(name) ? 0.22 : 0.07);
    painter.stroke(path, painter.colour("zone"), 1, 0.7);
    const middle = centre_m ?? [0, 1].map((axis) => corners_m.reduce((sum, c) => sum + c[axis], 0) / corners_m.length);
    painter.text(name, ...painter.at(...middle), painter.colour("zone"), "center");
  }
}

// Each shape is painted by itself: one path of thousands takes a browser several times as long.
function drawRoutes(painter) {
  const pen = Object.assign(painter.pen, { strokeStyle: painter.colour("faint"), lineWidth: 1, globalAlpha: 0.3 });
  for (const node of model.nodes.values()) {
    const parent = !node.silent && model.nodes.get(node.parent);
    if (!parent) continue;
    pen.beginPath();
    pen.moveTo(...painter.at(node.x, node.y));
    pen.lineTo(...painter.at(parent.x, parent.y));
    pen.stroke();
  }
}

function nodeSpacing(camera) {
  const [left, bottom, right, top] = model.site.field_m;
  return (Math.max(right - left, top - bottom) / Math.sqrt(model.nodes.size)) * camera.scale;
}

function nodeSize(camera) {
  return Math.min(5, Math.max(1.5, nodeSpacing(camera) / 14));
}

function drawNodes(painter) {
  const size = nodeSize(painter.camera);
  const isNamed = nodeSpacing(painter.camera) > NAMES_FROM_PIXELS;
  const reach = 1.4 * size;
  const arm = size + 2;
  const diamond = new Path2D(`M${-reach} 0L0 ${-reach}L${reach} 0L0 ${reach}Z`);
  const looks = {
    silent: (small) => small.stroke(strokes(new Path2D(), 0, 0, [[arm, arm], [arm, -arm]]), painter.colour("bad"), 2),
    sink: (small) => small.fill(new Path2D("M-6 -6h12v12h-12Z"), painter.colour("ink")),
    unheard: (small) => small.stroke(disc(0, 0, size), painter.colour("faint")),
  };
  for (const battery of ["good", "fair", "bad"]) {
    looks[`relay ${battery}`] = (small) => small.fill(diamond, painter.colour(battery));
    looks[`sensor ${battery}`] = (small) => small.fill(disc(0, 0, size), painter.colour(battery));
  }
  const half = Math.max(7, Math.ceil(arm) + 2);
  const icons = Object.fromEntries(Object.entries(looks).map(([name, paint]) => [name, icon(half, paint)]));
  const faint = painter.colour("faint");
  const snap = (pixels) => Math.round(pixels * devicePixelRatio) / devicePixelRatio;
  painter.pen.globalAlpha = 1;
  for (const node of model.nodes.values()) {
    const [x, y] = painter.at(node.x, node.y);
    if (x < -20 || y < -20 || x > painter.width + 20 || y > painter.height + 20) continue;
    painter.pen.drawImage(icons[look(node)], snap(x - half), snap(y - half), 2 * half, 2 * half);
    if (isNamed) painter.text(node.name, x + size + 5, y + 4, faint);
  }
}

function look(node) {
  if (state(node).startsWith("silent")) return "silent";
  if (node.node === 0) return "sink";
  if (node.battery === undefined) return "unheard";
  return `${model.relays.has(node.node) ? "relay" : "sensor"} ${batteryClass(node)}`;
}

function icon(half, paint) {
  const painter = new Painter(new OffscreenCanvas(1, 1), null, 2 * half, 2 * half);
  painter.pen.translate(half, half);
  paint(painter);
  return painter.pen.canvas.transferToImageBitmap();
}

function drawCloud(painter, { x, y }, { points, contour, shares, bound_m }, colour) {
  const [xs, ys] = [x, y].map((middle, axis) => [-3, -1, 1, 3].map((step) => middle + step * bound_m[axis]));
  const scale = painter.camera.scale;
  const isRoomy = Math.min(...bound_m) * scale > 12;
  shares.forEach((share, region) => {
    const [column, line] = [region % 3, Math.floor(region / 3)];
    const box = painter.box(xs[column], ys[line], xs[column + 1], ys[line + 1]);
    painter.fill(box, colour, 0.5 * share);
    painter.stroke(box, colour, 1, 0.3);
    const [left, top] = painter.at(xs[column], ys[line + 1]);
    if (isRoomy) painter.text(`${Math.round(100 * share)}%`, left + 2, top + 12, painter.colour("faint"));
  });
  painter.stroke(painter.polygon(contour), colour, 1, 0.8);
  const dots = new Path2D();
  for (const point of points) disc(...painter.at(...point), isRoomy ? 2 : 1, dots);
  painter.fill(dots, colour, 0.8);
}

function drawTrack(painter, { target, trail, now, cloud }, withTrail = true) {
  const colour = targetColour(target);
  const path = new Path2D();
  trail.forEach((row, index) => {
    const follows = index && row.time_s - trail[index - 1].time_s < 1.5 * model.site.period_s;
    path[follows ? "lineTo" : "moveTo"](...painter.at(row.x, row.y));
  });
  if (withTrail) painter.stroke(path, colour, 2, now ? 0.75 : 0.25);
  if (!now) return;
  if (cloud) drawCloud(painter, now, cloud, colour);
  const [x, y] = painter.at(now.x, now.y);
  const { major, minor, angle } = axes(now);
  const ellipse = new Path2D();
  ellipse.ellipse(x, y, major * painter.camera.scale, minor * painter.camera.scale, -angle, 0, TURN);
  painter.fill(ellipse, colour, 0.1);
  painter.stroke(ellipse, colour, 1.5);
  painter.fill(disc(x, y, 5), colour);
  painter.stroke(disc(x, y, 5), painter.colour("paper"), 1.5);
  if (withTrail) painter.text(`${target}`, x + 9, y - 8, painter.colour("ink"));
}

// The map has two canvases, so that a target's step does not paint every node again.
export function drawGround(canvas, camera, { plan, showRoutes }) {
  const painter = new Painter(canvas, camera);
  drawSite(painter, plan);
  if (showRoutes) drawRoutes(painter);
  drawNodes(painter);
  drawScale(painter);
}

export function drawTargets(canvas, camera, tracks, { truth, goal }) {
  const painter = new Painter(canvas, camera);
  for (const [id, role] of Object.entries((!model.past && model.latest.roles) || {})) {
    const { x, y } = model.nodes.get(+id);
    if (role === "leader") painter.stroke(disc(...painter.at(x, y), nodeSize(camera) + 5), painter.colour("ink"), 1.5);
  }
  for (const track of tracks) drawTrack(painter, track);
  for (const [, x, y] of truth) {
    painter.stroke(strokes(new Path2D(), ...painter.at(x, y), [[8, 0], [0, 8]]), painter.colour("ink"), 2);
  }
  if (goal) painter.stroke(disc(...painter.at(...goal), 9), painter.colour("ink"), 1.5);
}

export function drawCloseUp(canvas, track) {
  const { now, cloud } = track;
  const reach_m = 1.1 * Math.max(radius95(now), 3 * (cloud?.bound_m[1] ?? 0), 0.001);
  const painter = new Painter(canvas, { x: now.x, y: now.y, scale: canvas.clientHeight / 2 / reach_m });
  drawTrack(painter, track, false);
  painter.text(`target ${track.target}`, 12, 18, painter.colour("ink"));
  painter.text("95% ellipse", 12, 34, painter.colour("faint"));
  drawScale(painter);
}
