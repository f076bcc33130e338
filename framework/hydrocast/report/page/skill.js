// Which model is best: the leaderboard, the grid of skill, and each model against each other.

const MEASURES = ["MAE", "MSE"];
const measureMenu = (view) => menu(view, "measure", "Error", numbered(["absolute (MAE)", "squared (MSE)"]));

function leaderboard({ data, state }) {
  const reference = data.ranked[0].name;
  const metrics = data.metrics.filter(({ name, defined }) => defined && !name.endsWith("_skill")).slice(0, 2);
  const isMany = data.basinCount > 1;
  const hasSeeds = data.seeds.some((count) => count > 1);
  const seedCell = (i) => {
    const range = unpack(data.seedRange)[i][state.lead];
    return data.seeds[i] > 1 ? `${rounded(range[0])} to ${rounded(range[1])} (${data.seeds[i]} seeds)` : "";
  };
  const row = ({ name, run, column }, i) => {
    const [absolute, squared] = unpack(data.skill)[i].map((byLead) => byLead[state.lead][0]);
    const scored = column === "mean" ? -1 : data.rows.indexOf(i && column === "predicted" ? run : name);
    const scores = unpack(data.summary)[scored]?.[0][state.lead][0];
    return [
      modelCell(data, name),
      ...[absolute, squared].map((skill) => estimate(i ? skill : [skill[0]])),
      ...(hasSeeds ? [seedCell(i)] : []),
      ...(isMany ? [i ? { value: absolute[3], text: `${absolute[3]} of ${absolute[4]}` } : NaN] : []),
      ...metrics.map((metric) => estimate([scores?.[data.metrics.indexOf(metric)][0]], metric.unit)),
    ];
  };
  const rows = data.ranked.map(row).sort((a, b) => b[1].value - a[1].value);
  const headings = [
    "Model", "MAE skill", "MSE skill", ...(hasSeeds ? ["MAE skill by seed"] : []),
    ...(isMany ? ["Basins won on MAE"] : []),
    ...metrics.map(({ name, unit }) => heading(name, unit)),
  ];
  return [
    hint(`Skill is 1 − error / the error of ${reference}: 0 equals it and 1 is perfect. ` +
      `${isMany ? "Figures are medians over basins. " : ""}The small figures are 95% intervals.` +
      `${hasSeeds ? " A model's seeds share a row, on the mean of their errors; its flows are drawn from the first." : ""}`),
    table(scoreFile(data, "leaderboard"), headings, rows),
  ];
}

/** Blue above zero and orange below; pale where the interval includes zero. */
function skillCell([value, low, high], className) {
  const mark = low > 0 ? "▴" : high < 0 ? "▾" : "";
  const depth = mark ? 0.2 + 0.4 * Math.min(Math.abs(value), 1) : 0.07;
  const { note, ...numbers } = estimate([value, low, high]);
  return {
    ...numbers,
    className,
    text: `${rounded(value)}${mark && `\u2009${mark}`}`,
    title: note && `95% interval: ${note}`,
    background: Number.isFinite(value) ? `rgba(${value > 0 ? "0, 114, 178" : "213, 94, 0"}, ${depth})` : "",
  };
}

const MARKS = "▴ is clearly better and ▾ clearly worse; a pale cell could be chance. Point at a cell for its interval.";

const unbroken = (band) => band.replace("–", "\u2011");

function skillGrid({ data, state }) {
  const rows = data.ranked.slice(1).map(({ name }, i) => [
    modelCell(data, name),
    ...unpack(data.skill)[i + 1][state.measure].flatMap((bands) => bands.map((skill, b) => skillCell(skill, b ? "" : "first"))),
  ]);
  const groups = data.isFreeRun ? null : [["", 1], ...data.leads.map((lead) => [lead, data.bands.length])];
  const flow = data.bandBy === "issue" ? "the flow at the issue time" : "the observed flow";
  return [
    hint(`${MEASURES[state.measure]} skill against ${data.ranked[0].name}, in bands of ${flow}. ${MARKS}`),
    table(scoreFile(data, "skill"), ["Model", ...data.leads.flatMap(() => data.bands.map(unbroken))], rows, { className: "grid", groups }),
  ];
}

function skillByLead({ data, state }) {
  const isShort = data.everyLead.length <= 12;
  const traces = unpack(data.skillByLead).slice(1).map((measures, i, all) => {
    const byLead = measures[state.measure];
    const look = forecastLine(data, i + 1);
    const shift = isShort ? (0.3 * (i - (all.length - 1) / 2)) / all.length : 0;
    const [array, arrayminus] = [byLead.map(([v, , high]) => high - v), byLead.map(([v, low]) => v - low)];
    return {
      ...look,
      mode: isShort ? "lines+markers" : "lines",
      x: byLead.map((_, lead) => lead + shift),
      y: byLead.map(([value]) => value),
      error_y: { array, arrayminus, visible: isShort, thickness: 1, width: 3, color: look.line.color },
      text: data.everyLead,
      hovertemplate: "%{text}: %{y:.2f}",
    };
  });
  const ticks = numbered(data.everyLead).filter(([i]) => i % Math.ceil(data.everyLead.length / 12) === 0);
  // One hopeless model must not squash the rest.
  const ends = unpack(data.skillByLead).map((measures) => finite(measures[state.measure].flatMap((cell) => [...cell])));
  const floor = Math.min(lowest(ends[1]) - 0.05, -0.5);
  const [isCut, top] = [lowest(ends.flat()) < floor, highest(ends.flat())];
  const layout = {
    showlegend: true,
    xaxis: axis("Lead", { tickvals: ticks.map(([i]) => i), ticktext: ticks.map(([, text]) => text), zeroline: false }),
    yaxis: axis(scoreTitle(`${MEASURES[state.measure]} skill`), isCut ? { range: [floor, top + 0.05] } : { rangemode: "tozero" }),
  };
  return [
    hint(`On all flows${isShort ? ", with 95% intervals" : ""}. Zero is ${data.ranked[0].name}.${isCut ? " Zoom out for what lies below the axis." : ""}`),
    figure("skill-by-lead", traces, layout, { height: 320 }),
  ];
}

function pairs({ data, state }) {
  const names = data.ranked.slice(0, data.shown).map(({ name }) => name);
  const rows = unpack(data.pairs).map((others, i) => [
    modelCell(data, names[i]),
    ...others.map((measures, j) => (i === j ? { value: NaN, text: " " } : skillCell(measures[state.measure][state.lead]))),
  ]);
  return [
    hint(`The ${MEASURES[state.measure]} skill of each row against each column, on all flows. ${MARKS}`),
    table(scoreFile(data, "pairs"), ["Model", ...names], rows.slice(1), { className: "grid even" }),
  ];
}
