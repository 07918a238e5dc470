// Numbers and times as people read them.

const MINUTE_S = 60;
const HOUR_S = 3600;
const DAY_S = 86400;
const HALF_YEAR_S = 183 * DAY_S;

export function counted(count, one, many = `${one}s`) {
  return `${count} ${count === 1 ? one : many}`;
}

export function percent(share) {
  return `${Math.round(100 * share)}%`;
}

export function duration(seconds) {
  const whole = (unit_s) => Math.max(0, Math.floor(seconds / unit_s + 1e-6));
  if (seconds < MINUTE_S) return `${whole(1)} s`;
  if (seconds < HOUR_S) return `${whole(MINUTE_S)} min`;
  if (seconds < 10 * HOUR_S && whole(MINUTE_S) % 60) return `${whole(HOUR_S)} h ${whole(MINUTE_S) % 60} min`;
  if (seconds < 2 * DAY_S) return `${whole(HOUR_S)} h`;
  return `${whole(DAY_S)} days`;
}

const formats = new Map(); // each takes a millisecond to make

// With the day unless it is today, and the year unless it is near.
export function clockTime(utc_s, { withSeconds = false } = {}) {
  const [date, today] = [new Date(1000 * utc_s), new Date()];
  const parts = {
    hour: "numeric",
    minute: "2-digit",
    ...(withSeconds && { second: "2-digit" }),
    ...(date.toDateString() !== today.toDateString() && { day: "numeric", month: "short" }),
    ...(Math.abs(date - today) > 1000 * HALF_YEAR_S && { year: "numeric" }),
  };
  const key = Object.keys(parts).join();
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(undefined, parts));
  return formats.get(key).format(date);
}

// The value of a datetime-local input.
export function localInputValue(utc_s) {
  const offset_s = MINUTE_S * new Date(1000 * utc_s).getTimezoneOffset();
  return new Date(1000 * (utc_s - offset_s)).toISOString().slice(0, 19);
}
