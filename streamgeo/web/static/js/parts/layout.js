// Places a graph's nodes on a plane by stress majorization, so that distances follow the scores.

const ROUNDS = 300;
const SHORTEST = 170; // of an edge, which leaves room for its label
const LONGEST = 300;
const LEAST_SPREAD = 0.1; // scores that differ by less should not look far apart
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** A point [x, y] for each id. Nodes that have one in `before` start from it. */
export function layOut(ids, edges, before = new Map()) {
  const wanted = distances(ids, edges);
  const spiral = (i) =>
    [Math.cos, Math.sin].map((wave) => 90 * Math.sqrt(i) * wave(i * GOLDEN_ANGLE));
  const points = ids.map((id, i) => before.get(id) ?? spiral(i));
  for (let round = 0; round < ROUNDS && ids.length > 1; round++) {
    points.forEach((_, i) => (points[i] = relaxed(points, i, wanted[i])));
  }
  return new Map(ids.map((id, i) => [id, points[i]]));
}

/** The weighted mean of where each other node would like node `i` to be. */
function relaxed(points, i, wanted) {
  let [x, y, total] = [0, 0, 0];
  points.forEach(([otherX, otherY], j) => {
    if (j === i) return;
    const [dx, dy] = [points[i][0] - otherX, points[i][1] - otherY];
    const stretch = wanted[j] / (Math.hypot(dx, dy) || 1);
    const weight = wanted[j] ** -2;
    x += weight * (otherX + dx * stretch);
    y += weight * (otherY + dy * stretch);
    total += weight;
  });
  return [x / total, y / total];
}

/** The shortest way between every two nodes (Floyd and Warshall). */
function distances(ids, edges) {
  const scores = edges.map((edge) => edge.score);
  const best = Math.max(...scores);
  const spread = Math.max(best - Math.min(...scores), LEAST_SPREAD);
  const length = (score) => SHORTEST + ((LONGEST - SHORTEST) * (best - score)) / spread;
  const apart = 4 * LONGEST; // for nodes with no way between them
  const table = ids.map((_, i) => ids.map((_, j) => (i === j ? 0 : apart)));
  for (const { source, target, score } of edges) {
    const [i, j] = [ids.indexOf(source), ids.indexOf(target)];
    table[i][j] = table[j][i] = length(score);
  }
  for (const k of ids.keys()) {
    for (const row of table)
      for (const j of ids.keys()) row[j] = Math.min(row[j], row[k] + table[k][j]);
  }
  return table;
}
