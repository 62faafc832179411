// Draws a page's charts to fit its width. A mark that stands for a scope or task leads to it, by key too.
for (const holder of window.Plotly ? document.querySelectorAll(".ck-chart:has(> script)") : []) {
  const plot = holder.querySelector(":scope > div"), said = holder.querySelector(":scope > p");
  const address = contextkit.addresses(holder), narrow = matchMedia("(max-width: 720px)");
  const linkOf = (trace, row) => (trace.meta?.links && Array.isArray(row) ? address(row[0], row[1]) : undefined);
  const shorten = (text) => (/</.test(text) ? text : text.replace(/^((?:&[#\w]+;|.){17})(?:&[#\w]+;|[^&]){2}.*$/u, (all, start) => `${start}…`));

  const fitted = () => {
    const figure = JSON.parse(holder.querySelector("script").textContent), layout = (figure.layout ??= {});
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
      if (layout.yaxis?.ticktext) layout.yaxis.ticktext = layout.yaxis.ticktext.map((text) => shorten(String(text)));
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
  // plotly reports a tap twice, as a touch and as a click. A second navigation would abort the first.
  let last = {};
  plot.on("plotly_click", (event) => {
    const link = linkAt(event), at = performance.now();
    if (link && !(link === last.link && at - last.at < 500)) contextkit.go(link);
    last = { link, at };
  });
  plot.on("plotly_hover", (event) => plot.classList.toggle("ck-pointing", Boolean(linkAt(event))));
  plot.on("plotly_unhover", () => plot.classList.remove("ck-pointing"));

  // The chart is one stop for the Tab key. The arrow keys visit each scope or task in it once.
  const marks = new Map();
  figure.data.forEach((trace, curveNumber) => {
    (Array.isArray(trace.customdata) ? trace.customdata : []).forEach((row, pointNumber) => {
      const link = linkOf(trace, row);
      if (link && !marks.has(link)) marks.set(link, { link, name: `${row[0]} ${row[1]}`.trim(), curveNumber, pointNumber });
    });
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
    if (!step) return contextkit.go(stops[at].link);
    at = (at + step + stops.length) % stops.length;
    point();
  });
}
