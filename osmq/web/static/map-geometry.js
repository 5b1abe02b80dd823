// Geometry in screen pixels.

/**
 * Returns the position on a line `geometry` that is nearest to `point`, or the position of `point` for other types.
 * @param {import("maplibre-gl").Map} map @param {GeoJSON.Geometry} geometry @param {import("maplibre-gl").Point} point
 */
export function snapToLine(map, geometry, point) {
  const lines = { LineString: [geometry["coordinates"]], MultiLineString: geometry["coordinates"] }[geometry.type] ?? [];
  let [nearestPoint, minDistance] = [point, Infinity];
  for (const line of lines) {
    const vertices = line.map((position) => map.project(position));
    for (let index = 1; index < vertices.length; index++) {
      const [start, segment] = [vertices[index - 1], vertices[index].sub(vertices[index - 1])];
      const fraction = ((point.x - start.x) * segment.x + (point.y - start.y) * segment.y) / (segment.mag() ** 2 || 1);
      const candidate = start.add(segment.mult(Math.min(Math.max(fraction, 0), 1)));
      if (candidate.dist(point) < minDistance) [nearestPoint, minDistance] = [candidate, candidate.dist(point)];
    }
  }
  return map.unproject(nearestPoint);
}
