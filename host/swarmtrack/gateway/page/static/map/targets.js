// Targets: their marks, trails, ellipses and clouds.

import { cross, disc, Painter, TURN } from "./painter.js";

const CHI_95 = 2.4477; // the radius, in deviations, that holds 95% of a plane Gaussian
const MARK_PIXELS = 10;
const TRUTH_PIXELS = 14; // so that the cross shows round a mark in the same place
const ROOMY_REGION_PIXELS = 12;

function axes({ sxx, sxy, syy }) {
  const mean = (sxx + syy) / 2;
  const spread = Math.hypot((sxx - syy) / 2, sxy);
  const [major, minor] = [mean + spread, mean - spread].map((variance) => CHI_95 * Math.sqrt(Math.max(variance, 0)));
  return { major, minor, angle: Math.atan2(2 * sxy, sxx - syy) / 2 };
}

export function radius95(row) {
  return axes(row).major;
}

// A target has `colour`, `initials`, `caption`, `isCurrent`, `isChosen` and a `trail` of rows. One that has a place is
// marked there. It may have the `row` of the time shown, and a `cloud`.
export function drawTargets(painter, targets, { period_s, truth }) {
  const placed = targets.filter((target) => target.x !== undefined);
  for (const target of targets) drawTrail(painter, target, period_s);
  painter.each(placed, (target) => target.isCurrent && target.row && drawBelief(painter, target));
  painter.each(truth, ({ x, y }) => drawTruth(painter, painter.at(x, y)));
  painter.each(placed, (target) => drawMark(painter, target));
  painter.setFont(600);
  const chosenFirst = placed.filter((target) => target.caption).sort((one, other) => other.isChosen - one.isChosen);
  painter.each(chosenFirst, ({ x, y, caption, isCurrent, isChosen }) => {
    painter.label(caption, painter.at(x, y), isCurrent ? "ink" : "faint", {
      gap: MARK_PIXELS + 5,
      isOptional: !isChosen,
    });
  });
  painter.setFont();
}

function drawTruth(painter, pixel) {
  painter.stroke(
    cross(pixel, [
      [TRUTH_PIXELS, 0],
      [0, TRUTH_PIXELS],
    ]),
    "ink",
    { width: 1.5 },
  );
}

function drawTrail(painter, { trail, colour, isCurrent, isChosen }, period_s) {
  const path = new Path2D();
  let before = null;
  painter.each(trail, (row) => {
    const follows = before?.floor === row.floor && row.time_s - before.time_s < 1.5 * period_s;
    path[follows ? "lineTo" : "moveTo"](...painter.at(row.x, row.y));
    before = row;
  });
  painter.stroke(path, colour, { width: isChosen ? 3 : 2, alpha: isCurrent ? 0.6 : 0.3 });
}

// A target that is not heard now is hollow and dashed, as well as grey.
function drawMark(painter, { x, y, colour, initials, isCurrent, isChosen }) {
  const pixel = painter.at(x, y);
  const mark = disc(pixel, MARK_PIXELS);
  if (isChosen) painter.stroke(disc(pixel, MARK_PIXELS + 3), colour, { width: 2 });
  painter.fill(mark, isCurrent ? colour : "paper");
  painter.stroke(mark, isCurrent ? "paper" : colour, { width: 1.5, dash: isCurrent ? [] : [3, 2] });
  painter.setFont(700, initials.length > 2 ? 9 : 11);
  painter.text(initials, [pixel[0], pixel[1] + 0.5], isCurrent ? "paper" : colour, { align: "center", halo: null });
  painter.reserve(pixel, MARK_PIXELS);
}

function drawBelief(painter, { row, cloud, colour }) {
  if (cloud) drawCloud(painter, row, cloud, colour);
  const { major, minor, angle } = axes(row);
  const { scale } = painter.view.camera;
  const ellipse = new Path2D();
  ellipse.ellipse(...painter.at(row.x, row.y), major * scale, minor * scale, -angle, 0, TURN);
  painter.fill(ellipse, colour, 0.1);
  painter.stroke(ellipse, colour, { alpha: 0.8 });
}

function drawCloud(painter, { x, y }, { points, contour, shares, bound_m }, colour) {
  const [xs, ys] = [x, y].map((middle, axis) => [-3, -1, 1, 3].map((step) => middle + step * bound_m[axis]));
  const isRoomy = Math.min(...bound_m) * painter.view.camera.scale > ROOMY_REGION_PIXELS;
  shares.forEach((share, region) => {
    const [column, line] = [region % 3, Math.floor(region / 3)];
    const box = painter.box([xs[column], ys[line], xs[column + 1], ys[line + 1]]);
    painter.fill(box, colour, 0.5 * share);
    painter.stroke(box, colour, { alpha: 0.3 });
    const [left, top] = painter.at(xs[column], ys[line + 1]);
    if (isRoomy) painter.text(`${Math.round(100 * share)}%`, [left + 2, top + 8], "faint");
  });
  painter.stroke(painter.polygon(contour), colour, { alpha: 0.8 });
  const dots = new Path2D();
  for (const point of points) disc(painter.at(...point), isRoomy ? 2 : 1, dots);
  painter.fill(dots, colour, 0.8);
}

// One target's ellipse and cloud, filling a canvas of their own.
export function drawCloseUp(canvas, target, truth) {
  const { row, cloud, colour } = target;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const scale = height / 2 / (1.1 * Math.max(radius95(row), 3 * (cloud?.bound_m[1] ?? 0), 0.001));
  const pixelOf = (x, y) => [width / 2 + (x - row.x) * scale, height / 2 - (y - row.y) * scale];
  const painter = new Painter(canvas, { width, height, camera: { scale }, pixelOf });
  drawBelief(painter, target);
  if (truth) drawTruth(painter, pixelOf(truth.x, truth.y));
  painter.fill(disc(pixelOf(row.x, row.y), 4), colour);
  painter.scaleBar();
}
