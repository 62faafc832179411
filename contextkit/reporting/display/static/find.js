// The index's search for a task. The tasks travel in the page, compressed, and are unpacked on first use.
for (const box of document.querySelectorAll(".ck-find")) {
  const input = box.querySelector("input"), count = box.querySelector("p"), list = box.querySelector("ul");
  const address = contextkit.addresses(box), most = 50;
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toUpperCase();
  const unpack = async () => {
    const bytes = Uint8Array.from(atob(box.dataset.tasks), (character) => character.charCodeAt(0));
    const rows = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
    return rows.map(([scope, id, title, status, ...rest]) => ({ scope, id, title, status, text: fold([scope, id, title, ...rest].join("\n")) }));
  };
  let tasks;

  const search = async () => {
    const all = await (tasks ??= unpack()), words = fold(input.value).split(/\s+/).filter(Boolean);
    const holds = (text) => words.every((word) => text.includes(word));
    const found = words.length ? all.filter((task) => holds(task.text)) : [];
    const isNamed = (task) => holds(fold(`${task.scope} ${task.id} ${task.title}`));
    const shown = [...found.filter(isNamed), ...found.filter((task) => !isNamed(task))].slice(0, most);
    const cut = found.length > most ? `; these are the first ${most}` : "";
    count.textContent = words.length ? `${found.length} of ${all.length} tasks${cut}.` : "";
    list.replaceChildren(
      ...shown.map(({ scope, id, title, status }) => {
        const item = make("li"), link = make("a", { textContent: `${scope} ${id}` });
        const chip = make("span", { className: "ck-chip ck-note", textContent: status });
        chip.dataset.name = status;
        if (address(scope, id)) link.href = address(scope, id);
        item.append(link, ` ${title} `, chip);
        return item;
      }),
    );
  };
  input.oninput = () => {
    history.replaceState({ ...history.state, find: input.value }, "");
    search();
  };
  box.hidden = false;
  if ((input.value = history.state?.find ?? "")) search();
}
