// Draws a page's charts to fit its width. A mark leads to its scope or task, or lists its tasks, by key too.
for (const holder of window.Plotly ? document.querySelectorAll(".ck-chart:has(> script)") : []) {
  const plot = holder.querySelector(":scope > div"), said = holder.querySelector(":scope > p");
  const address = contextkit.addresses(holder), narrow = matchMedia("(max-width: 720px)");
  const linkOf = (trace, row) => (trace.meta?.links && Array.isArray(row) ? address(row[0], row[1]) : undefined);
  const [source, listed] = [...holder.querySelectorAll(":scope > script")].map((script) => script.textContent);
  const lists = JSON.parse(listed), { make } = contextkitTools, panel = make("div", { className: "ck-listed", ariaLive: "polite" });
  const listOf = (curve, point) => (lists[curve]?.[point]?.total ? lists[curve][point] : undefined);
  const key = `chart${[...document.querySelectorAll(".ck-chart")].indexOf(holder)}`;
  holder.append(panel);

  // The other parts of a stacked bar are listed too, folded, since a narrow one is hard to hit.
  const showTasks = (curve, point) => {
    const parts = Object.keys(lists).map((each) => listOf(each, point)).filter(Boolean);
    panel.replaceChildren(
      ...parts.map((part) => {
        const cut = part.total > part.tasks.length ? `, of which these are the first ${part.tasks.length}` : "";
        const details = make("details", { open: part === listOf(curve, point) });
        details.append(make("summary", { textContent: `${part.name}: ${part.total}${cut}` }), ...contextkit.list(part.tasks, address, 15));
        return details;
      }),
    );
    history.replaceState({ ...history.state, [key]: [curve, point] }, "");
  };
  if (history.state?.[key]) showTasks(...history.state[key]);

  // On a phone, a row's name stands above its bar, where it has the whole width.
  const namesAboveRows = ({ layout, data }) => {
    const { ticktext, tickvals } = layout.yaxis, lines = ticktext.some((text) => String(text).includes("<br>")) ? 2 : 1;
    const hasBars = data.some((trace) => trace.type === "bar"), thickness = hasBars ? 21 : 11, pitch = thickness + 8 + 16 * lines;
    const name = { xref: "paper", x: 0, xanchor: "left", yanchor: "bottom", borderpad: 0, bgcolor: "white", align: "left", showarrow: false };
    layout.annotations = [...(layout.annotations ?? []), ...ticktext.map((text, row) => ({ ...name, text, y: tickvals[row] - thickness / 2 / pitch })).filter(({ text }) => text)];
    layout.yaxis = { ...layout.yaxis, showticklabels: false, range: [ticktext.length - 0.65, -0.85] };
    layout.height = 70 + (layout.showlegend ? 60 : 0) + pitch * (ticktext.length + 0.2);
    layout.margin.l = 12;
    for (const trace of data) if (trace.type === "bar") trace.width = thickness / pitch;
  };

  const fitted = () => {
    const figure = JSON.parse(source), layout = (figure.layout ??= {});
    layout.height ??= 450;
    if (holder.querySelector("figcaption")) {
      // The title is in the caption, where it wraps. The legend makes its own room.
      const entries = figure.data.length + (layout.shapes ?? []).filter((shape) => shape.showlegend).length;
      const legend = layout.showlegend ? 20 * Math.ceil(Math.min(entries, 10) / (narrow.matches ? 2 : 5)) : 0;
      layout.height += 16 + legend - (layout.margin?.t ?? 60);
      layout.margin = { ...layout.margin, t: 16 };
      delete layout.title;
    }
    if (narrow.matches) {
      delete layout.width;
      layout.margin = { ...layout.margin, l: 0, r: 8 };
      if (layout.xaxis?.type === "date" && layout.xaxis.tickvals?.length > 3) {
        const { tickvals } = layout.xaxis, step = Math.ceil(tickvals.length / 3);
        layout.xaxis.tickvals = tickvals.filter((_, n) => n % step === 0);
      }
      if (layout.meta?.named_rows) namesAboveRows(figure);
      if (layout.legend?.orientation === "h") layout.legend = { ...layout.legend, x: 0, xref: "container", y: 1, yref: "container", yanchor: "top" };
    }
    if (narrow.matches || matchMedia("(any-pointer: coarse)").matches) layout.dragmode = false; // A swipe scrolls.
    figure.config = { ...figure.config, displayModeBar: false, responsive: true, scrollZoom: false };
    plot.style.height = `${layout.height}px`;
    return figure;
  };

  const figure = fitted();
  said.textContent = "";
  Plotly.newPlot(plot, figure);
  narrow.addEventListener("change", () => Plotly.react(plot, fitted()));
  const linkAt = (event) => event.points.map((point) => linkOf(point.data, point.customdata)).find(Boolean);
  const listAt = (event) => event.points.find((point) => listOf(point.curveNumber, point.pointNumber));
  // plotly reports a tap twice, as a touch and as a click. A second navigation would abort the first.
  let last = {};
  plot.on("plotly_click", (event) => {
    const link = linkAt(event), at = performance.now();
    if (link && !(link === last.link && at - last.at < 500)) contextkit.go(link);
    last = { link, at };
    const point = listAt(event);
    if (point) showTasks(point.curveNumber, point.pointNumber);
    if (point) panel.querySelector("[open] summary").scrollIntoView({ block: "nearest" });
  });
  plot.on("plotly_hover", (event) => plot.classList.toggle("ck-pointing", Boolean(linkAt(event) || listAt(event))));
  plot.on("plotly_unhover", () => plot.classList.remove("ck-pointing"));

  // The chart is one stop for the Tab key. The arrow keys visit each scope or task in it once.
  const marks = new Map();
  figure.data.forEach((trace, curveNumber) => {
    (Array.isArray(trace.customdata) ? trace.customdata : []).forEach((row, pointNumber) => {
      const link = linkOf(trace, row);
      if (link && !marks.has(link)) marks.set(link, { link, name: `${row[0]} ${row[1]}`.trim(), curveNumber, pointNumber });
    });
    lists[curveNumber]?.forEach((part, pointNumber) => part.total && marks.set(part, { name: part.name, curveNumber, pointNumber }));
  });
  if (!marks.size) continue;
  const stops = [...marks.values()];
  let at = 0;
  const point = () => {
    said.textContent = `${stops[at].name} (${at + 1} of ${stops.length}). Enter opens it; the arrow keys move on.`;
    Plotly.Fx.hover(plot, [{ curveNumber: stops[at].curveNumber, pointNumber: stops[at].pointNumber }]);
  };
  Object.assign(plot, { tabIndex: 0, role: "application", ariaLabel: holder.querySelector("figcaption b")?.textContent ?? "Chart" });
  plot.addEventListener("focus", () => plot.matches(":focus-visible") && point());
  plot.addEventListener("blur", () => Plotly.Fx.unhover(plot));
  plot.addEventListener("keydown", (event) => {
    const step = event.altKey || event.metaKey ? 0 : { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (!step && event.key !== "Enter") return;
    event.preventDefault();
    if (!step) return stops[at].link ? contextkit.go(stops[at].link) : showTasks(stops[at].curveNumber, stops[at].pointNumber);
    at = (at + step + stops.length) % stops.length;
    point();
  });
}
