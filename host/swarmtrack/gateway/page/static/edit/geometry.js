// Points are [x, y] in metres.

export const apart = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
export const plus = (point, [dx, dy]) => rounded([point[0] + dx, point[1] + dy]);
export const minus = (point, other) => [point[0] - other[0], point[1] - other[1]];
export const middle = (one, other) => [(one[0] + other[0]) / 2, (one[1] + other[1]) / 2];

// To the centimetre, or to a step of so many metres.
export function rounded(numbers, step_m = 0.01) {
  return numbers.map((number) => +(Math.round(number / step_m) * step_m).toFixed(2) + 0);
}

export function edgesOf(corners) {
  return corners.map((corner, index) => [corner, corners[(index + 1) % corners.length]]);
}

export function least(things, measure) {
  return things.reduce((best, thing) => (measure(thing) < measure(best) ? thing : best), things[0]);
}

// The nearest point of any edge, as {at, edge, apart_m}; undefined if there are none.
export function nearestOnEdges(edges, point) {
  const onEdge = (edge) => {
    const [[alongX, alongY], [dx, dy]] = [minus(edge[1], edge[0]), minus(point, edge[0])];
    const share = Math.min(Math.max((dx * alongX + dy * alongY) / (alongX ** 2 + alongY ** 2) || 0, 0), 1);
    const at = [edge[0][0] + share * alongX, edge[0][1] + share * alongY];
    return { at, edge, apart_m: apart(at, point) };
  };
  return least(edges.map(onEdge), (found) => found.apart_m);
}

// By counting the edges to the point's right.
export function contains(corners, [x, y]) {
  const crosses = ([[x0, y0], [x1, y1]]) => y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0);
  return edgesOf(corners).filter(crosses).length % 2 === 1;
}

// 0 within it.
export function distanceTo(corners, point) {
  return contains(corners, point) ? 0 : nearestOnEdges(edgesOf(corners), point).apart_m;
}

// A corner within reach, else a wall, else in line with corners, else the grid.
export function snapped(point, { corners, edges, reach_m, grid_m }) {
  const corner = least(corners, (each) => apart(each, point));
  if (corner && apart(corner, point) <= reach_m) return corner;
  const inLine = rounded(point, grid_m).map((onGrid, axis) => {
    const nearest = least(corners, (each) => Math.abs(each[axis] - point[axis]))?.[axis];
    return Math.abs(nearest - point[axis]) <= reach_m / 2 ? nearest : onGrid;
  });
  const wall = nearestOnEdges(edges, point);
  return wall?.apart_m <= reach_m ? rounded(nearestOnEdges([wall.edge], inLine).at) : inLine;
}
