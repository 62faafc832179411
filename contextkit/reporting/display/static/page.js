// What every page does: keeps its address and its open story in step, and drops links that lead nowhere.
const contextkit = {
  // The address of a scope or task, from the links that `part` carries for its scopes. Undefined if it has none.
  addresses(part) {
    const links = [...part.querySelectorAll("[hidden] > a[href]")];
    const pages = new Map(links.map((link) => [link.dataset.scope, link.getAttribute("href")]));
    const quote = (id) => encodeURIComponent(id).replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`);
    return (scope, task) => (task && pages.has(scope) ? `${pages.get(scope).split("#")[0]}#task-${quote(task)}` : pages.get(scope));
  },
  // A list of tasks, each as its scope, id, title and a note. Past the first `most`, a button shows the rest.
  list(tasks, address, most = 50) {
    const { make } = contextkitTools, list = make("ul", { className: "ck-tasks" });
    const entry = ([scope, id, title, note]) => {
      const item = make("li"), link = make("a", { textContent: `${scope} ${id}`.trim() });
      const chip = make("span", { className: "ck-chip ck-note", textContent: note });
      chip.dataset.name = note;
      if (address(scope, id)) link.href = address(scope, id);
      item.append(link, ` ${title} `, chip);
      return item;
    };
    const add = (some) => some.forEach((task) => list.append(entry(task)));
    const more = make("button", { type: "button", textContent: `Show all ${tasks.length}`, hidden: tasks.length <= most });
    more.onclick = () => {
      add(tasks.slice(most));
      more.hidden = true;
    };
    add(tasks.slice(0, most));
    return [list, more];
  },
  openStory() {
    const story = document.getElementById(location.hash.slice(1));
    if (!story?.matches("details")) return;
    story.open = true;
    story.scrollIntoView();
    story.querySelector("summary").focus({ preventScroll: true });
  },
  go(address) {
    location.href = address;
    if (address.startsWith("#")) contextkit.openStory();
  },
};

// The folder's style sheet sets this. Without it, the page has been sent on alone.
if (!getComputedStyle(document.documentElement).getPropertyValue("--ck-folder")) {
  for (const link of document.querySelectorAll("a[data-page]")) link.removeAttribute("href");
  document.querySelector(".ck-pages")?.remove();
}
// The address names the story that was opened last, so that it can be sent or reloaded.
addEventListener("toggle", ({ target }) => {
  if (!target.matches(".ck-story") || target.open === (location.hash === `#${target.id}`)) return;
  history.replaceState(history.state, "", target.open ? `#${target.id}` : location.href.split("#")[0]);
}, true);
addEventListener("hashchange", contextkit.openStory);
addEventListener("DOMContentLoaded", contextkit.openStory);
// A link to the address that the page already has causes no hashchange.
addEventListener("click", (event) => event.target.closest("a")?.href === location.href && setTimeout(contextkit.openStory));
