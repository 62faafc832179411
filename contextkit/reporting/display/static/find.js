// The index's search for a task. The tasks travel in the page, compressed, and are unpacked on first use.
for (const box of document.querySelectorAll(".ck-find")) {
  const input = box.querySelector("input"), count = box.querySelector("p"), list = box.querySelector("div");
  const address = contextkit.addresses(box), { fold } = contextkitTools;
  const unpack = async () => {
    const bytes = Uint8Array.from(atob(box.dataset.tasks), (character) => character.charCodeAt(0));
    const rows = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
    return rows.map(([scope, id, title, status, ...rest]) => ({ scope, id, title, status, text: fold([scope, id, title, ...rest].join("\n")) }));
  };
  let tasks;

  const search = async () => {
    const all = await (tasks ??= unpack()), words = fold(input.value).split(/\s+/).filter(Boolean);
    const matches = (text) => words.every((word) => text.includes(word));
    const found = words.length ? all.filter((task) => matches(task.text)) : [];
    // Open tasks come first, and are never behind the button. Then a match in the title counts.
    const isOpen = (task) => !["done", "cancelled"].includes(task.status), open = found.filter(isOpen).length;
    const ranks = new Map(found.map((task) => [task, 2 * isOpen(task) + matches(fold(`${task.scope} ${task.id} ${task.title}`))]));
    found.sort((a, b) => ranks.get(b) - ranks.get(a));
    count.textContent = words.length ? `${found.length} of ${all.length} tasks, ${open} open.` : "";
    list.replaceChildren(...contextkit.list(found.map((task) => [task.scope, task.id, task.title, task.status]), address, Math.max(50, open)));
  };
  input.oninput = () => {
    history.replaceState({ ...history.state, find: input.value }, "");
    search();
  };
  box.hidden = false;
  if ((input.value = history.state?.find ?? "")) search();
}
