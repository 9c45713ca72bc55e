import { call, latest, root, whileBusy } from "./api.js";

export function editSchedule(form) {
  const { schedule: path, method, preview } = form.dataset;
  const plan = form.querySelector("#plan"), hint = plan.textContent, when = form.elements.when;
  const read = () => Object.fromEntries([...form.elements].filter((field) => field.name)
    .map((field) => [field.name, field.type === "checkbox" ? field.checked : field.value]));
  // An edit sends only what changed: "in 2h" would otherwise count from now again.
  const saved = method === "PATCH" ? read() : {};

  when.addEventListener("input", latest(
    async () => when.value.trim() && call("POST", preview, { when: when.value }),
    (answer, error) => {
      plan.textContent = error?.message ?? (answer ? `${answer.words} (${answer.zone})\nNext: ${answer.next_words.join(" · ")}` : hint);
      plan.classList.toggle("problem", Boolean(error));
    },
  ));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const changes = Object.fromEntries(Object.entries(read()).filter(([name, value]) => value !== saved[name]));
    whileBusy(form.querySelector("button"), async () => {
      const schedule = await call(method, path, changes);
      location.assign(root + (method === "PATCH" ? "/schedules" : schedule.path));
    });
  });
}
