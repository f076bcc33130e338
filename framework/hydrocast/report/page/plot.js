// Figures: one look, one way to save them, and the flow axis.

const INK = "#1c2733";
const FONT = { family: "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif", size: 13, color: INK };
const CONFIG = {
  responsive: true,
  displaylogo: false,
  doubleClick: "autosize",
  modeBarButtons: [["zoom2d", "pan2d", "zoomOut2d", "autoScale2d"]],
};

/** Plotly reads tags in any text that it draws. */
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function axis(title, more = {}) {
  const look = { gridcolor: "#e9edf2", linecolor: "#b4bfcb", zerolinecolor: "#8a949e", automargin: true };
  return { title: { text: plain(title).replace("\n", "<br>"), standoff: 8, font: { size: 13 } }, exponentformat: "power", ...look, ...more };
}

/** A figure, which is drawn once it is in the page. `onBasin` gets the basin of a clicked point. */
function figure(name, traces, layout, { caption, height = 360, onBasin } = {}) {
  const plot = element("div", { className: "plot", style: `height: ${height}px` });
  const whole = {
    font: FONT,
    margin: { l: 60, r: 16, t: 28, b: 24 },
    legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom", traceorder: "normal" },
    hoverlabel: { namelength: -1 },
    ...layout,
  };
  plot.draw = async () => {
    await Plotly.newPlot(plot, traces, whole, CONFIG);
    if (onBasin) plot.on("plotly_click", ({ points }) => onBasin(points[0].customdata));
  };
  const save = (format, scale) => () => {
    // Away from the page, a figure has to name its own basin and lead, and any upper bound.
    const text = plain([plot.closest("section").dataset.title, caption].filter(Boolean).join(": "));
    const title = { text, x: 0.01, yref: "container", automargin: true, pad: { t: 8, b: 8 }, font: { size: 13 } };
    const showlegend = traces.some(({ legendgroup }) => legendgroup) || layout.showlegend;
    const options = { format, scale, filename: name, width: Math.max(plot.clientWidth, 900), height: height + 80 };
    return Plotly.downloadImage({ data: plot.data, layout: { ...plot.layout, title, showlegend } }, options);
  };
  return element("figure", {},
    caption && element("figcaption", {}, caption), plot, buttons({ SVG: save("svg", 1), PNG: save("png", 2) }));
}

/** The name and look of a forecast's line. */
function forecastLine(data, index, width = 1.6) {
  const { name, column } = data.ranked[index];
  const dash = index === 0 ? "dash" : ({ mean: "dot", imported: "dashdot", alone: "longdash" }[column] ?? "solid");
  return { name: plain(name), mode: "lines", line: { color: index ? colour(data, name) : GREY, width, dash } };
}

const OBSERVED = { name: "observed", mode: "lines", line: { color: "#000", width: 1.8 } };

/**
 * A flow axis, and `at`, which gives a trace its place on it. Symlog is linear up to a power
 * of ten below the low flows and logarithmic beyond, so dry days and negative forecasts stay in.
 */
function flowScale(scale, observed, forecasts, unit) {
  const hovertemplate = `%{customdata:.4~r} (${unit})`;
  if (scale === "linear") {
    return {
      axis: axis(`Flow (${unit})`, { rangemode: "tozero" }),
      at: (flows) => ({ y: flows, customdata: flows, hovertemplate }),
    };
  }
  const wet = finite(observed).filter((flow) => flow > 0);
  const knee = 10 ** Math.floor(Math.log10(percentile(wet, 0.02) ?? 1));
  const place = (flow) =>
    Math.abs(flow) <= knee ? flow / knee : Math.sign(flow) * (1 + Math.log10(Math.abs(flow) / knee));
  const top = highest([observed, ...forecasts].map((flows) => highest(finite(flows).map(Math.abs))));
  const decades = Math.max(Math.ceil(Math.log10(top / knee)) + 1, 1);
  const ticks = Array.from({ length: decades }, (_, i) => knee * 10 ** i)
    .flatMap((power) => (decades > 5 ? [1] : [1, 2, 5]).map((factor) => Number((factor * power).toPrecision(1))));
  const values = [...ticks.map((tick) => -tick), 0, ...ticks];
  return {
    axis: axis(`Flow (${unit}), symlog`, { tickvals: values.map(place), ticktext: values.map(String) }),
    at: (flows) => ({ y: Float64Array.from(flows, place), customdata: flows, hovertemplate }),
  };
}

const scoreTitle = (name, unit) => `${heading(name)} (${unit || "–"})`;

/** A table's file name, which says when its scores were earned with the observed weather ahead. */
const scoreFile = (data, name) => (data.upperBound ? `${name}-upper-bound` : name);
