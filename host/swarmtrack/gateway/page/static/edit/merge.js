// Carries a user's changes over to files that have changed meanwhile. Where both changed a value, the user's wins.

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

// Each is a draft: `mine` and `theirs` both began as `base`.
export function merged(base, mine, theirs) {
  return Object.fromEntries(
    Object.keys(theirs).map((kind) => [kind, mergedItems(base[kind], mine[kind], theirs[kind])]),
  );
}

function mergedItems(base, mine, theirs) {
  const [before, own, other] = [base, mine, theirs].map((items) => new Map(items.map((item) => [item.key, item])));
  const changes = (key) =>
    Object.entries(own.get(key) ?? {}).filter(([name, value]) => !same(value, before.get(key)?.[name]));
  const kept = theirs.filter(({ key }) => own.has(key) || !before.has(key));
  return [
    ...kept.map((item) => ({ ...item, ...Object.fromEntries(changes(item.key)) })),
    ...mine.filter(({ key }) => !other.has(key) && changes(key).length),
  ];
}
