// Lay out each comparison, and redraw a panel when a choice that it used changes.

/** The sections of a comparison. A panel is left out unless `applies`. */
function sections(view) {
  const { data } = view;
  const [hasModels, isMany, hasScores] = [data.shown > 1, data.basinCount > 1, metricOptions(data).length > 0];
  const hasShape = (shape) => data.diagnostics.some((entry) => entry.shape === shape);
  const [reference, best] = [data.ranked[0].name, data.ranked[1]?.run];
  const spans = [["test", "test"], ...(data.details.some(({ hasEarlier }) => hasEarlier) ? [["all", "whole record"]] : [])];
  const scopes = [...(data.diagnostics.some(({ median }) => median) ? [["median", "median over basins"]] : []), ["basin", "the chosen basin"]];
  return {
    "Which model is best": [
      { title: "Leaderboard", draw: leaderboard },
      { title: data.isFreeRun ? "Skill by flow" : "Skill by lead and flow", draw: skillGrid, applies: hasModels, menus: () => [measureMenu(view)] },
      { title: "Skill by lead", draw: skillByLead, applies: hasModels && data.everyLead.length > 1 },
      { title: "Model against model", draw: pairs, applies: data.shown > 2 },
    ],
    "The flows": [
      { title: "Hydrograph", draw: hydrograph, menus: () => [menu(view, "span", "Period", spans)] },
      { title: "Floods", draw: floods },
      { title: "Flow duration curve", draw: durationCurve },
      { title: "Signatures", draw: basinSignatures },
    ],
    "Warnings": [
      { title: "Hits and misses", draw: warningTable, applies: data.warnings.scores.length > 0, menus: () => [thresholdMenu(view)] },
      { title: "Chances of passing a threshold", draw: chances, applies: data.warnings.roc.length > 0 },
      { title: "Rank histogram", draw: rankHistogram, applies: data.warnings.ranks.length > 0 },
    ],
    "The scores": [
      { title: "Every metric", draw: scoreTable, applies: hasScores, menus: () => [periodMenu(view), bandMenu(view)] },
      { title: "Reliability of the intervals", draw: reliability, applies: data.reliability.length > 0 },
    ],
    "Over the basins": !isMany ? [] : [
      {
        title: "Spread of the scores", draw: distributions, applies: hasScores,
        menus: () => [metricMenu(view, "spreadMetric", "mae_skill"), periodMenu(view)],
      },
      {
        title: "Map", draw: stationMap,
        applies: hasScores && data.places.some(({ latitude, longitude }) => latitude !== null && longitude !== null),
        menus: () => [rowMenu(view, "mapRow", best), metricMenu(view, "mapMetric", "mae_skill")],
      },
      {
        title: "Flashiness against score", draw: amplitudePlot, applies: hasScores && data.basinCount > 2,
        menus: () => [rowMenu(view, "amplitudeRow", reference), metricMenu(view, "amplitudeMetric", "nse")],
      },
      { title: "Typical signatures", draw: signatures },
      { title: "Every basin", draw: basinTable, menus: () => [rowMenu(view, "mapRow", best)] },
    ],
    "Inside the models": [
      { title: "Curves of the fit", draw: curves, applies: hasShape("curves"), menus: () => [menu(view, "curves", "Show", scopes)] },
      {
        title: "On the hydrograph", draw: marks, applies: hasShape("marks"),
        menus: () => [menu(view, "markedRun", "Model", markedRuns(data).map((run) => [run, run]))],
      },
      { title: "Tables of the fit", draw: modelTables, applies: hasShape("table") },
    ],
  };
}

function layOut(data, root) {
  const view = { data, state: {}, memory: new Map(), watchers: [], panels: [] };
  view.set = (key, value) => {
    view.state[key] = value;
    view.watchers.forEach((watcher) => watcher());
    schedule(view.panels.filter(({ used }) => used.has(key)));
  };
  view.chooseBasin = (basin) => data.details.some((detail) => detail.basin === basin) && view.set("basin", basin);
  const names = new Map(data.places.map((place) => [place.basin, placeName(place)]));
  root.append(element("div", { className: "controls bar" },
    menu(view, "lead", "Lead", numbered(data.leads)),
    menu(view, "basin", "Basin", data.details.map(({ basin }) => [basin, names.get(basin)])),
    menu(view, "scale", "Flow axis", [["linear", "linear"], ["symlog", "symlog"]])));
  for (const [title, panels] of Object.entries(sections(view))) {
    const shown = panels.filter(({ applies = true }) => applies);
    if (shown.length) root.append(element("h2", {}, title), ...shown.map((panel) => addPanel(view, panel)));
  }
  schedule(view.panels);
}

function addPanel(view, { title, draw, menus = () => [] }) {
  const [head, body] = [element("h3"), element("div")];
  const controls = element("div", { className: "controls" }, menus());
  const panel = { body, used: new Set() };
  // Reading a choice is what makes a panel depend on it.
  const state = new Proxy(view.state, { get: (target, key) => (panel.used.add(key), target[key]) });
  panel.redraw = async () => {
    panel.used.clear();
    const old = [...body.querySelectorAll(".plot")];
    body.replaceChildren(...draw({ ...view, state }));
    old.forEach((plot) => Plotly.purge(plot));
    const { leads, basinCount, upperBound } = view.data;
    const basin = panel.used.has("basin") && basinCount > 1 ? `, basin ${view.state.basin}` : "";
    const lead = panel.used.has("lead") && !view.data.isFreeRun ? `, ${leads[view.state.lead]} ahead` : "";
    const isBound = upperBound && (panel.used.has("lead") || panel.used.has("measure"));
    head.replaceChildren(title + basin + lead, isBound ? element("span", { className: "badge" }, "upper bound") : "");
    section.dataset.title = title + basin + lead + (isBound ? " (upper bound)" : "");
    await Promise.all([...body.querySelectorAll(".plot")].map((plot) => plot.draw()));
  };
  view.panels.push(panel);
  const section = element("section", {}, head, controls, body);
  section.dataset.panel = draw.name;
  return section;
}

const waiting = new Set();
let isDrawing = false;

/** One panel at a time, those in sight first, so that the page answers between them. */
async function schedule(panels) {
  panels.forEach((panel) => waiting.add(panel));
  if (isDrawing) return;
  document.body.ariaBusy = isDrawing = true;
  while (waiting.size) {
    const panel = [...waiting].find(isInSight) ?? [...waiting][0];
    waiting.delete(panel);
    await panel.redraw().catch(reportError);
    await new Promise((resume) => setTimeout(resume));
  }
  document.body.ariaBusy = isDrawing = false;
}

function isInSight({ body }) {
  const { top, bottom } = body.getBoundingClientRect();
  return bottom >= 0 && top <= innerHeight;
}

const roots = document.querySelectorAll(".panels");
JSON.parse(document.getElementById("data").textContent).forEach((data, i) => layOut(data, roots[i]));
