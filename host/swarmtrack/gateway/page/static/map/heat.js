// Where time was spent. A cell is {x, y, floor, seconds}, with the place of its lower left corner.

const FAINTEST = 0.14;
const STRONGEST = 0.9;

export function drawHeat(painter, { cells, cell_m, most_s }) {
  const snap = (pixel) => pixel.map((part) => Math.round(part * devicePixelRatio) / devicePixelRatio);
  const pen = painter.ink("heat");
  painter.each(cells, ({ x, y, seconds }) => {
    const [[left, top], [right, bottom]] = [painter.at(x, y + cell_m), painter.at(x + cell_m, y)].map(snap);
    // By the root, or a bed would hide every corridor.
    pen.globalAlpha = FAINTEST + (STRONGEST - FAINTEST) * Math.sqrt(seconds / most_s);
    pen.fillRect(left, top, right - left, bottom - top);
  });
}

// For a site without positions: each room has `seconds`.
export function drawRoomHeat(painter, { rooms, most_s }) {
  painter.each(rooms, ({ corners_m, seconds }) =>
    painter.fill(painter.polygon(corners_m), "heat", (STRONGEST / 2) * (seconds / most_s)),
  );
}
