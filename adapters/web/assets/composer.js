import { call, latest, root, whileBusy } from "./api.js";
import { refresh } from "./live.js";

export function compose(form) {
  const path = form.dataset.composer;
  const { body, files } = form.elements;
  const verdict = form.querySelector("#verdict"), send = form.querySelector("button");
  const hint = verdict.textContent;
  let key; // stays the same until the message changes, so that sending it again is harmless

  const preview = latest(
    async () => body.value.trim() && call("POST", `${path}/preview`, { body: body.value }),
    (answer, error) => {
      verdict.textContent = error?.message ?? (answer ? words(answer.decision) : hint);
      verdict.classList.toggle("calls", Boolean(answer?.decision?.calls));
    },
  );
  const changed = () => {
    key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    files.nextElementSibling.textContent = files.files.length ? `${files.files.length} attached` : "Attach";
    sessionStorage.setItem(path, body.value.slice(0, 1 << 20));
    preview();
  };
  body.value ||= sessionStorage.getItem(path) ?? "";
  changed();
  form.addEventListener("input", changed);
  completeNames(body, form.querySelector("#names"));

  body.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) form.requestSubmit();
  });
  const attach = (event, { files: added, types }) => {
    if (!added.length || event.type === "paste" && types.includes("text/plain")) return;
    event.preventDefault();
    const all = new DataTransfer();
    for (const file of [...files.files, ...added]) all.items.add(file);
    files.files = all.files;
    changed();
  };
  body.addEventListener("paste", (event) => attach(event, event.clipboardData));
  body.addEventListener("drop", (event) => attach(event, event.dataTransfer));

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(send, async () => {
      const message = new FormData(form);
      if (!files.files.length) message.delete("files");
      body.readOnly = true;
      const { issue } = await call("POST", path, message, { "Idempotency-Key": key }).finally(() => (body.readOnly = false));
      form.reset();
      changed();
      if (location.pathname + location.search === root + issue.path) refresh();
      else location.assign(root + issue.path);
    });
  });
}

function words({ calls, offers, control }) {
  if (control) return `Steers this issue: ${control}`;
  return (calls ? `Calls ${calls.join(", then ")}` : "Calls nobody") + (offers ? ` · offers ${offers.join(", ")}` : "");
}

function completeNames(box, list) {
  const fold = (name) => name.normalize("NFD").toLowerCase();
  let matches = [], chosen = 0, typed;
  const show = () => {
    list.hidden = !matches.length;
    for (const option of list.children) {
      option.hidden = !matches.includes(option);
      option.ariaSelected = option === matches[chosen];
    }
    if (list.hidden) return box.removeAttribute("aria-activedescendant");
    box.setAttribute("aria-activedescendant", matches[chosen].id);
    matches[chosen].scrollIntoView({ block: "nearest" });
  };
  const close = () => {
    matches = [];
    show();
  };
  const look = () => {
    typed = box.value.slice(Math.max(0, box.selectionStart - 100), box.selectionStart).match(/(?:^|\s)@(\S*)$/)?.[1];
    matches = [...list.children].filter((option) => typed !== undefined && fold(option.dataset.name).startsWith(fold(typed)));
    chosen = 0;
    show();
  };
  const take = (option) => {
    box.setRangeText(`${option.dataset.name} `, box.selectionStart - typed.length, box.selectionStart, "end");
    box.dispatchEvent(new Event("input", { bubbles: true }));
  };
  box.addEventListener("input", look);
  box.addEventListener("click", close);
  box.addEventListener("blur", close);
  box.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      chosen = (chosen + matches.length + (event.key === "ArrowDown" ? 1 : -1)) % matches.length;
      show();
    } else if (event.key === "Enter" || event.key === "Tab") take(matches[chosen]);
    else return /^(Escape|Arrow|Home|End)/.test(event.key) && close();
    event.preventDefault();
  });
  list.addEventListener("mousedown", (event) => {
    event.preventDefault(); // the box keeps the focus
    const option = event.target.closest("li");
    if (option) take(option);
  });
}
