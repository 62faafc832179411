// Makes long tables sortable and searchable, now and as cells add more. On paper, every row is shown.
(() => {
  if (window.contextkitTables) return;
  const tables = (window.contextkitTables = new Map());
  const upgrade = () => {
    for (const element of document.querySelectorAll("table.ck-long:not(.dataTable)")) {
      const options = { order: [], lengthMenu: [15, 50, 200, { label: "All", value: -1 }], autoWidth: false };
      tables.set(element, { api: window.itables.jQuery(element).DataTable(options) });
    }
    for (const element of tables.keys()) if (!element.isConnected) tables.delete(element);
  };
  upgrade();
  if (!document.querySelector("body > .ck-page")) {
    new MutationObserver(upgrade).observe(document.body, { childList: true, subtree: true });
  }
  addEventListener("beforeprint", () => {
    for (const table of tables.values()) {
      table.length = table.api.page.len();
      table.api.page.len(-1).draw();
    }
  });
  addEventListener("afterprint", () => {
    for (const table of tables.values()) table.api.page.len(table.length).draw();
  });
})();
