// `check`'s coverage on the map. A cell's grade is a character, as editing/findings.py gives it.

const [STRONGEST, FAINTEST] = [0.5, 0.04];
const TROUBLE = 0.3;

// Each is {grade, colour, alpha, words}.
export function gradesOf(steps_m) {
  const errors = [...steps_m, null].map((step_m, index) => ({
    grade: String(index),
    colour: "good",
    alpha: STRONGEST + ((FAINTEST - STRONGEST) * index) / steps_m.length,
    words: step_m ? `under ${step_m} m` : "more",
  }));
  return [
    ...errors,
    { grade: "u", colour: "warn", alpha: TROUBLE, words: "too few nodes" },
    { grade: "b", colour: "bad", alpha: TROUBLE, words: "not seen" },
  ];
}

const paths = new WeakMap(); // by a floor's coverage: for each grade, its cells

export function drawCoverage(painter, coverage, steps_m, strength) {
  if (!paths.has(coverage)) paths.set(coverage, pathsOf(coverage.rows));
  const { rows, box_m } = coverage;
  const [[left, top], [right, bottom]] = [painter.at(box_m[0], box_m[3]), painter.at(box_m[2], box_m[1])];
  painter.pen.save();
  painter.pen.transform((right - left) / rows[0].length, 0, 0, (bottom - top) / rows.length, left, top);
  for (const { grade, colour, alpha } of gradesOf(steps_m)) {
    if (paths.get(coverage)[grade]) painter.fill(paths.get(coverage)[grade], colour, strength * alpha);
  }
  painter.pen.restore();
}

function pathsOf(rows) {
  const byGrade = {};
  rows.forEach((row, y) => {
    for (const run of row.matchAll(/(\S)\1*/g)) (byGrade[run[1]] ??= new Path2D()).rect(run.index, y, run[0].length, 1);
  });
  return byGrade;
}
