// The forecasts as warnings of a threshold, and the ranks of an ensemble.

const thresholdMenu = (view) => menu(view, "threshold", "Threshold", view.data.warnings.thresholds.map((name) => [name, name]));

/** The rows of a table of warnings at the chosen lead and, if it has any, the chosen threshold. */
function chosenWarnings({ data, state }, name) {
  const rows = data.warnings[name].filter(({ lead }) => lead === data.warnings.leads[state.lead]);
  return name === "ranks" ? rows : rows.filter(({ threshold }) => threshold === state.threshold);
}

/** A line for each model in the rows, through the points that `place` gives. */
function warningLines(data, rows, place) {
  return [...Map.groupBy(rows, ({ model }) => model)].map(([model, points]) => ({
    ...forecastLine(data, data.ranked.findIndex(({ name }) => name === model)),
    mode: "lines+markers",
    x: points.map((point) => place(point)[0]),
    y: points.map((point) => place(point)[1]),
    text: points.map((point) => place(point)[2]),
    hovertemplate: "%{text}",
  }));
}

function warningTable(view) {
  const { data, state } = view;
  const rows = chosenWarnings(view, "scores").map((row) => {
    const flood = data.warnings.floods.find(({ model, threshold }) => model === row.model && threshold === row.threshold);
    const early = [flood ? `${flood.warned} of ${flood.floods}` : "", flood?.notice ?? ""];
    return [
      modelCell(data, row.model), ...[row.hits, row.misses, row.false_alarms].map(whole),
      ...[row.brier, row.brier_skill, row.roc_area].map((value) => ({ value: value ?? NaN, text: value?.toFixed(3).replace("-", "−") ?? "–" })),
      ...(data.isFreeRun ? [] : early),
    ];
  });
  const headings = ["Model", "Hits", "Misses", "False alarms", "Brier score", "Brier skill", "ROC area"];
  return [
    hint(`Steps above the threshold “${state.threshold}”. A forecast warns when its median is above it. ` +
      "Brier skill is against always giving the usual chance. A ROC area of 0.5 is a guess, and 1 is perfect." +
      (data.isFreeRun ? "" : " The last two columns are over all leads.") +
      (data.basinCount > 1 ? " Counts are sums over basins, and scores are medians." : "")),
    table(scoreFile(data, "warnings"), [...headings, ...(data.isFreeRun ? [] : ["Floods warned of", "Usual notice"])], rows),
  ];
}

function chances(view) {
  const { data, state } = view;
  const percent = (share) => Math.round(1000 * share) / 10;
  const diagonal = { x: [0, 100], y: [0, 100], mode: "lines", showlegend: false, line: { color: GREY, dash: "dash", width: 1 } };
  const square = (x, y) => ({ showlegend: true, xaxis: axis(x, { range: [-2, 102] }), yaxis: axis(y, { range: [-2, 102] }) });
  const reliable = warningLines(data, chosenWarnings(view, "reliability"), ({ chance, observed_share: share, n }) =>
    [percent(chance), percent(share), `${percent(share)}% of ${n} steps with a chance near ${percent(chance)}%`]);
  const curves = warningLines(data, chosenWarnings(view, "roc"), ({ chance, false_alarm_rate: wrong, hit_rate: right }) =>
    [percent(wrong), percent(right), `Warning from a chance of ${percent(chance)}%: ${percent(right)}% of events, ${percent(wrong)}% of the rest`]);
  return [
    hint(`The chance of passing “${state.threshold}”. Reliable chances follow the diagonal; a sharp forecast's ROC curve hugs the top left.`),
    sideBySide([
      figure("reliability-diagram", [diagonal, ...reliable], square("Forecast chance (%)", "How often it came (%)"), { caption: "Reliability diagram" }),
      figure("roc", [diagonal, ...curves], square("Quiet steps warned of (%)", "Events warned of (%)"), { caption: "ROC curve" }),
    ]),
  ];
}

function rankHistogram(view) {
  const bars = warningLines(view.data, chosenWarnings(view, "ranks"), ({ place, times }) => [100 * place, times, `${rounded(times)} times as often`])
    .map(({ line, mode, ...trace }) => ({ ...trace, type: "bar", textposition: "none", marker: { color: line.color } }));
  const level = { type: "line", xref: "x domain", x0: 0, x1: 1, y0: 1, y1: 1, line: { color: GREY, dash: "dash", width: 1 } };
  const layout = {
    showlegend: true,
    shapes: [level],
    xaxis: axis("Members below the observed flow (%)", { range: [0, 100] }),
    yaxis: axis("Times as often as it should be"),
  };
  return [
    hint("An honest ensemble's bars are level. A U means too little spread, and a slope a bias."),
    figure("rank-histogram", bars, layout, { height: 320 }),
  ];
}
