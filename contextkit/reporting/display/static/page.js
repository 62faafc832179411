// What every page does: opens the story that its address names, and drops links that lead nowhere.
const contextkit = {
  // The address of a scope or task, from the links that `part` carries for its scopes. Undefined if it has none.
  addresses(part) {
    const links = [...part.querySelectorAll("[hidden] > a[href]")];
    const pages = new Map(links.map((link) => [link.dataset.scope, link.getAttribute("href")]));
    const quote = (id) => encodeURIComponent(id).replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`);
    return (scope, task) => (task && pages.has(scope) ? `${pages.get(scope).split("#")[0]}#task-${quote(task)}` : pages.get(scope));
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
addEventListener("hashchange", contextkit.openStory);
addEventListener("DOMContentLoaded", contextkit.openStory);
// A link to the address that the page already has causes no hashchange.
addEventListener("click", (event) => event.target.closest("a")?.href === location.href && setTimeout(contextkit.openStory));
