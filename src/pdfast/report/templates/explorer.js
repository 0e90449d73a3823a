// Runs when a box is drawn, a plot is reset or a tick box changes. The marked pulses are worked out
// from the same ranges as the review's lines, so both mean the same.
const byId = (id) => document.getElementById(id), data = points.data, box = cb_obj.geometry;
let ranges = cb_obj.event_name == "reset" ? {} : points.tags[0] ?? {};
if (box) {
  if (!cb_obj.final) return;
  if (!byId("narrow").checked) ranges = {};
  cb_obj.origin.tags.forEach((key, axis) => {
    const ends = (axis ? [box.y0, box.y1] : [box.x0, box.x1]).sort((a, b) => a - b);
    const step = 10 ** Math.floor(Math.log10((ends[1] - ends[0] || 1) / 200));
    const [low, high] = ends.map((end) => +(Math.round(end / step) * step).toPrecision(12));
    const [least, most] = ranges[key] ?? (key == "phase_deg" ? [0, 360] : [-Infinity, Infinity]);
    ranges[key] = [Math.max(low, least), Math.min(high, most)];
  });
}
points.tags = [ranges];

const ticks = [...document.querySelectorAll("#sources input")], limits = Object.entries(ranges);
const numbers = ticks.filter((tick) => tick.checked).map((tick) => +tick.value);
const visible = [...data.number.keys()].filter((i) => numbers.includes(data.number[i]));
const isInside = (i) => limits.every(([key, [low, high]]) => low <= data[key][i] && data[key][i] <= high);
const chosen = limits.length ? visible.filter(isInside) : [];
if (!box) shown.filter.indices = visible;
points.selected.indices = chosen;

const isNumbered = numbers.length < ticks.length;
byId("count").textContent = `${chosen.length.toLocaleString("en")} of the pulses drawn are selected.`;
byId("lines").value = !chosen.length ? "" : [
  "[[ignore]]",
  ...(isNumbered ? [`capture = "${capture}"`, `number = [${numbers.join(", ")}]`] : []),
  ...limits.map(([key, ends]) => `${key} = [${ends.join(", ")}]`),
  'reason = ""\n',
].join("\n");

// The typical pulse is the one whose spectrum is nearest to the mean.
const rows = chosen.filter((i) => data.wave[i] >= 0), bands = spectrum.data.x.length, length = wave.data.x.length;
const level = (i, band) => decibels * spectra[data.wave[i] * bands + band];
const mean = Array.from(spectrum.data.x, (_, band) => rows.reduce((sum, i) => sum + level(i, band), 0) / rows.length);
const distances = rows.map((i) => mean.reduce((sum, value, band) => sum + (value - level(i, band)) ** 2, 0));
const typical = rows[distances.indexOf(Math.min(...distances))];
spectrum.data = { x: spectrum.data.x, y: mean };
wave.data = { x: wave.data.x, y: Array.from(wave.data.x, (_, n) => data.scale[typical] * waves[data.wave[typical] * length + n]) };
