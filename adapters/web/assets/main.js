import { call, root, whileBusy } from "./api.js";
import { compose } from "./composer.js";
import { goLive, refresh } from "./live.js";
import { editSchedule } from "./schedule.js";

// Storage, unlike a cookie, belongs to one port. It leads a plain address or a bookmark back in.
if (root) localStorage.root = root;
else if (localStorage.root && document.querySelector("[data-signed-out]") && !location.pathname.startsWith(localStorage.root)) {
  location.replace(localStorage.root + location.pathname.replace(/^\/s\/\w+/, "") + location.search + location.hash);
}

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-press], [data-control], [data-post], [data-delete]");
  if (!button) return;
  const { press: action, control, post, delete: remove, then, confirm: question } = button.dataset;
  if (question && !confirm(question)) return;
  await whileBusy(button, async () => {
    if (remove) await call("DELETE", remove);
    else if (post) await call("POST", post);
    else await call("POST", button.closest("[data-actions]").dataset.actions, { action, control });
    if (then) location.assign(then);
  });
  refresh();
});

// An arrow key changes a list, and so loads the page. The focus comes back for the next one.
for (const form of document.querySelectorAll("[data-filters]")) {
  form.elements[sessionStorage.filter]?.focus();
  delete sessionStorage.filter;
  form.addEventListener("change", ({ target }) => {
    if (!target.matches("select")) return;
    sessionStorage.filter = target.name;
    form.submit();
  });
  // Back shows the page as it was left, with the choice that led away from it.
  addEventListener("pageshow", ({ persisted }) => persisted && form.reset());
}
document.querySelectorAll("[data-composer]").forEach(compose);
document.querySelectorAll("[data-schedule]").forEach(editSchedule);
goLive();

// One at a time: a browser has few connections, and a check can be slow.
for (const slot of document.querySelectorAll("[data-load]")) {
  const response = await fetch(root + slot.dataset.load).catch(() => null);
  slot.innerHTML = response?.ok ? await response.text() : "Could not be checked.";
}
