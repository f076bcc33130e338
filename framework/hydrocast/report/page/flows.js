// One basin's flows: the hydrograph, the floods and the duration curve.

const LINES_AT_FIRST = 2; // the other models are a click away in the legend
const detailOf = ({ data, state }) => data.details.find(({ basin }) => basin === state.basin);
const timeOf = (detail, step) => detail.start + step * detail.step;
const dateOf = (detail, step) =>
  new Date(timeOf(detail, step)).toISOString().slice(0, detail.step % 864e5 ? 16 : 10).replace("T", " ");

/** The kept steps from `first` up to `stop`, and `cut`, which takes the same part of any line. */
function stretch(detail, [first, stop]) {
  const all = unpack(detail.steps);
  const [from, to] = [first, stop].map((end) => all.filter((step) => step < end).length);
  const cut = (values) => values.subarray(from, to);
  return { steps: cut(all), cut, x: Array.from(cut(all), (step) => timeOf(detail, step)) };
}

/** The rain hanging above the flows, on one time axis. */
function flowFigure(view, name, window, { isShown = () => true, shapes = [], hasKey = true, ...options }) {
  const { data, state } = view;
  const detail = detailOf(view);
  const { cut, x } = stretch(detail, window);
  const [observed, filled, rain] = [detail.observed, detail.filled, detail.rain].map((packed) => cut(unpack(packed)));
  const forecasts = unpack(detail.forecasts).map((leads) => cut(leads[state.lead]));
  const { axis: yaxis, at } = flowScale(state.scale, observed, forecasts, detail.flowUnit);
  const width = x.length > 200 ? 1.2 : 1.8;
  const grouped = (i) => ({ x, legendgroup: String(i), visible: isShown(i) || "legendonly" });
  const bands = detail.bands.flatMap(({ forecast, percent, flows }) => {
    const look = forecastLine(data, forecast, 0);
    const edge = { ...look, ...grouped(forecast), name: `${percent}% interval`, showlegend: false };
    const edges = unpack(flows).map((leads) => cut(leads[state.lead]));
    // Each unbroken run of steps is its own outline, so that no band is drawn across a gap.
    const outline = bandOutline(x, ...edges);
    return [{ ...edge, ...at(outline.flows), x: outline.x, fill: "toself", fillcolor: `${look.line.color}2e`, hoverinfo: "skip", hovertemplate: "" }];
  });
  const lines = forecasts.map((flows, i) => ({ ...forecastLine(data, i, width), ...grouped(i), ...at(flows) }));
  const traces = [
    ...bands,
    { ...OBSERVED, line: { ...OBSERVED.line, width: width + 0.3 }, x, ...at(observed) },
    { name: "filled, not scored", mode: "markers", marker: { color: "#000", size: 4, symbol: "circle-open" }, x, ...at(filled) },
    ...lines,
    rainTrace(x, rain),
  ].filter(({ y }) => y.some(Number.isFinite));
  const hasRain = rain.some(Number.isFinite);
  const layout = {
    hovermode: "x unified",
    hoversubplots: "axis",
    showlegend: hasKey,
    shapes,
    xaxis: axis("", { type: "date", hoverformat: detail.step % 864e5 ? "%Y-%m-%d %H:%M" : "%Y-%m-%d", range: [x[0], x.at(-1)] }),
    yaxis: { ...yaxis, domain: [0, hasRain ? 0.78 : 1] },
    ...(hasRain && { yaxis2: axis(`Rain\n(mm/${stepName(detail.step)})`, { domain: [0.82, 1], autorange: "reversed", rangemode: "tozero", nticks: 3, fixedrange: true }) }),
  };
  recall(view.memory, name, `${detail.basin} ${window}`, traces, layout);
  return figure(name, traces, layout, options);
}

/** Keep the reader's zoom and choice of lines, which Plotly writes into the last figure's objects. */
function recall(memory, name, span, traces, layout) {
  const last = memory.get(name);
  if (last?.span === span) layout.xaxis.range = last.layout.xaxis.range;
  for (const trace of traces.filter(({ legendgroup }) => legendgroup)) {
    trace.visible = last?.traces.findLast((earlier) => earlier.legendgroup === trace.legendgroup)?.visible ?? trace.visible;
  }
  memory.set(name, { span, traces, layout });
}

function bandOutline(times, lows, highs) {
  const pieces = [[]];
  times.forEach((_, i) => (Number.isFinite(lows[i] + highs[i]) ? pieces.at(-1).push(i) : pieces.push([])));
  const around = (there, back) =>
    pieces.filter((piece) => piece.length).flatMap((piece) => [...piece.map((i) => there[i]), ...piece.map((i) => back[i]).reverse(), NaN]);
  return { x: around(times, times), flows: around(lows, highs) };
}

function rainTrace(x, y) {
  const rain = { name: "rain", x, y, yaxis: "y2", showlegend: false, hovertemplate: "%{y:.3~r} mm" };
  // Thousands of bars draw slowly, and one filled line looks the same.
  if (x.length < 300) return { ...rain, type: "bar", marker: { color: "#7d9db8" } };
  const line = { color: "#7d9db8", width: 0.7, shape: "hvh" };
  return { ...rain, mode: "lines", line, fill: "tozeroy", fillcolor: line.color };
}

function stepName(milliseconds) {
  const [unit, size] = [["day", 864e5], ["h", 36e5], ["min", 6e4], ["s", 1e3]].find(([, size]) => milliseconds % size === 0);
  return milliseconds === size ? unit : `${milliseconds / size} ${unit}`;
}

function hydrograph(view) {
  const { data, state } = view;
  const detail = detailOf(view);
  const isWhole = state.span === "all" && detail.hasEarlier;
  const window = isWhole ? [0, Math.max(...Object.values(detail.periods).flat())] : detail.periods.test;
  const shapes = Object.entries(isWhole ? detail.periods : {}).map(([name, [first, stop]]) => ({
    type: "rect", layer: "below", line: { width: 0 }, fillcolor: name === "validation" ? "#eef1f5" : "#0000",
    x0: timeOf(detail, first), x1: timeOf(detail, stop), yref: "y domain", y0: 0, y1: 1,
    label: { text: PERIODS[name], textposition: "top center", font: { color: "#586574" } },
  }));
  const [kept, count] = [stretch(detail, window).x.length, window[1] - window[0]];
  const thinned = ` To keep the page small, ${kept.toLocaleString("en")} of ${count.toLocaleString("en")} steps are drawn: ` +
    "the flood peaks, and the highest and lowest flows between them, each with the heaviest rain since the last. " +
    "“hydrocast report DIR --basin ID” has more room.";
  const best = data.ranked.slice(1).filter(({ column }) => column !== "mean").slice(0, LINES_AT_FIRST);
  const isShown = (i) => !best.length || best.includes(data.ranked[i]);
  return [
    hint("Drag to zoom, double-click to go back, and click a name to show or hide its line." +
      `${detail.bands.length ? ` Shading shows the ${[...new Set(detail.bands.map(({ percent }) => `${percent}%`))].join(" and ")} forecast intervals.` : ""}` +
      (kept < count ? thinned : "")),
    flowFigure(view, "hydrograph", window, { isShown, shapes, height: 480 }),
  ];
}

function floods(view) {
  const { data, state } = view;
  const detail = detailOf(view);
  if (!detail.events.length) return [hint("This basin has no flood to show.")];
  const headings = ["", `Peak (${detail.flowUnit})`, "Peak error (%)", "Peak delay (h)", "Volume error (%)", "Halved in (h)"];
  const names = lineCells(data);
  const signed = (value) => ({ value, text: Number.isFinite(value) ? `${value >= 0.5 ? "+" : ""}${whole(Math.round(value)).text}` : "–" });
  const hours = (value) => whole(Number(value.toFixed(2)));
  const cards = detail.events.map(({ window, peak, period, measures }) => {
    const rows = unpack(measures)
      .map((leads, i) => [names[i], ...leads[state.lead]])
      .filter(([, size]) => Number.isFinite(size))
      .map(([name, size, error, delay, volume, halving]) => [name, estimate([size], detail.flowUnit), signed(error), hours(delay), signed(volume), hours(halving)]);
    const seen = period === "train" || period === "validation" ? ", so not a fair test" : "";
    const caption = `${dateOf(detail, peak)}, ${PERIODS[period] ?? period} period${seen}`;
    const name = `flood-${dateOf(detail, peak).slice(0, 10)}-${period}`;
    return element("div", {}, flowFigure(view, name, window, { caption, hasKey: false, height: 320 }), table(name, headings, rows));
  });
  return [
    hint("Each table is the key to its figure. A positive delay is a late peak. “Halved in” is the recession: the time from a line's peak until it has fallen to half."),
    sideBySide(cards),
  ];
}

function durationCurve(view) {
  const { data, state } = view;
  const [observed, ...forecasts] = unpack(detailOf(view).duration).map((leads) => leads[state.lead]);
  const { axis: yaxis, at } = flowScale("symlog", observed, forecasts, detailOf(view).flowUnit);
  const traces = [
    { ...OBSERVED, line: { ...OBSERVED.line, width: 2.6 }, ...at(observed) },
    ...forecasts.map((flows, i) => ({ ...forecastLine(data, i), ...at(flows) })),
  ].map((trace) => ({ ...trace, x: data.exceedance }));
  const xaxis = axis("Time that the flow is exceeded (%)", { range: [-1, 101], zeroline: false });
  return [
    hint("The test period. It shows whether a model gives the right range of flows, not whether it gives them at the right time."),
    figure("flow-duration", traces, { hovermode: "x unified", xaxis, yaxis }, { height: 400 }),
  ];
}

function basinSignatures(view) {
  return [
    hint("The test period. A forecast that behaves like the river matches the first row. The runoff ratio needs rain, the basin's area and the flow's unit."),
    signatureTable(view.data, detailOf(view).signatures, view.state.lead),
  ];
}
