// Makes tables sortable, searchable and fit for narrow screens, and gives commands a copy button, now and as cells add more.
(() => {
  if (window.contextkitTools) return;
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toUpperCase();
  window.contextkitTools = { make, fold };
  const isPage = document.documentElement.matches(".ck-site");
  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = (a, b) =>
    "order" in a.dataset ? a.dataset.order - b.dataset.order : collator.compare(a.textContent, b.textContent);

  function label(table) {
    const names = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
    table.classList.toggle("ck-cards", names.length > 2);
    for (const row of table.tBodies[0].rows) {
      names.forEach((name, column) => {
        if (!["", "–"].includes(row.cells[column]?.textContent ?? "")) row.cells[column].dataset.label = name;
      });
    }
  }

  function upgrade(table, key) {
    const body = table.tBodies[0], rows = [...body.rows], headers = [...table.tHead.rows[0].cells];
    const texts = new Map(rows.map((row) => [row, fold([...row.cells].map((c) => c.textContent).join(" "))]));
    // The state lives in the browser's history, so that Back returns to the same rows.
    const state = { words: "", column: null, sign: 1, whole: false, ...(isPage && history.state?.[key]) };
    const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search", autocomplete: "off", value: state.words });
    const count = make("span", { ariaLive: "polite" }), more = make("button", { type: "button" });
    const above = make("div", { className: "ck-tools" }), below = make("div", { className: "ck-tools" });
    // Cards have no header row to click.
    const order = make("select", { className: "ck-order", ariaLabel: "Sort by" });
    order.append(new Option("Sort by", ""), ...headers.flatMap((header, column) => [1, -1].map((sign) => new Option(`${header.textContent} ${sign > 0 ? "↑" : "↓"}`, [column, sign]))));
    order.options[0].disabled = true;
    order.onchange = () => change({ column: Number(order.value.split(",")[0]), sign: Number(order.value.split(",")[1]) });
    const download = table.parentElement.nextElementSibling?.querySelector("a[download]"), caveat = make("span");
    download?.parentElement.append(caveat);
    if (table.matches(".ck-long")) above.append(search, count);
    if (table.matches(".ck-cards")) above.append(order);
    below.append(more);
    table.parentElement.before(above);
    table.parentElement.after(below);

    function draw() {
      const words = fold(state.words).split(/\s+/), most = Number(table.dataset.pageLength ?? Infinity);
      let found = 0;
      for (const row of body.rows) {
        row.hidden = !words.every((word) => texts.get(row)?.includes(word));
        row.classList.toggle("ck-beyond", !row.hidden && ++found > most && !state.whole);
      }
      count.textContent = `${found < rows.length ? `${found} of ` : ""}${rows.length} rows`;
      more.textContent = state.whole ? `Show the first ${most}` : `Show all ${found}`;
      below.hidden = found <= most;
      if (table.matches(".ck-long")) caveat.textContent = found < rows.length ? ` The file has every row, not only the ${found} that you found.` : " The file has every row.";
    }
    function sort() {
      const { column, sign } = state;
      if (column === null || column >= headers.length) return;
      order.value = [column, sign];
      headers.forEach((header, n) => (header.ariaSort = n !== column ? null : sign > 0 ? "ascending" : "descending"));
      body.append(...rows.toSorted((a, b) => sign * compare(a.cells[column], b.cells[column])));
    }
    function change(values) {
      Object.assign(state, values);
      if ("column" in values) sort();
      draw();
      if (isPage) history.replaceState({ ...history.state, [key]: state }, "");
    }
    search.oninput = () => change({ words: search.value });
    more.onclick = () => change({ whole: !state.whole });
    headers.forEach((header, column) => {
      // The header row is one stop for the Tab key. The arrow keys move along it.
      const button = make("button", { type: "button", textContent: header.textContent, tabIndex: column ? -1 : 0 });
      button.onclick = () => change({ column, sign: state.column === column ? -state.sign : 1 });
      button.onkeydown = ({ key }) => headers[column + { ArrowLeft: -1, ArrowRight: 1 }[key]]?.firstChild.focus();
      header.replaceChildren(button);
    });
    sort();
    draw();
  }

  // A click shows the command too, since it may have words to fill in.
  function addCopyButton(holder) {
    const name = `Copy ${holder.dataset.copies}`;
    const code = holder.querySelector("code"), button = make("button", { type: "button", textContent: name, title: code.textContent });
    button.onclick = async () => {
      holder.classList.add("ck-shown");
      try {
        await navigator.clipboard.writeText(code.textContent);
        button.textContent = "Copied";
      } catch {
        getSelection().selectAllChildren(code); // A page from a plain http address has no clipboard.
        button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
      }
      setTimeout(() => (button.textContent = name), 2000);
    };
    holder.prepend(button);
  }

  function upgradeNew() {
    document.querySelectorAll(".ck-table > table:not([data-ready])").forEach((table, number) => {
      table.dataset.ready = "";
      label(table);
      if (table.tBodies[0].rows.length > 3) upgrade(table, `table${number}`);
    });
    document.querySelectorAll(".ck-command:not(:has(button))").forEach(addCopyButton);
  }
  upgradeNew();
  if (!isPage) new MutationObserver(upgradeNew).observe(document.body, { childList: true, subtree: true });
})();
