// The server renders the page anew after each change, and only the children of
// [data-live] that differ are replaced, so focus, selection and typing stay.

import { root } from "./api.js";

const rendered = new WeakMap(); // an element's HTML as the server sent it
const longestHighlighted = 50_000;
let refreshing = false, again = false, highlighter;

export function goLive() {
  for (const child of document.querySelectorAll("[data-live] > *")) rendered.set(child, child.outerHTML);
  decorate();
  setInterval(tick, 1000);
  if (document.querySelector("[data-follow]") && !location.hash) toEnd();
  const every = document.querySelector("[data-every]")?.dataset.every;
  if (every) setInterval(() => document.hidden || refresh(), every);

  const path = document.body.dataset.events;
  if (!path) return;
  let events;
  // A browser has six connections to a host, so only the tabs in sight keep one.
  const listen = () => {
    events?.close();
    if (document.hidden) return;
    const offline = document.getElementById("offline");
    events = new EventSource(root + path);
    events.onmessage = refresh;
    events.onopen = () => (offline.hidden = true);
    events.onerror = () => setTimeout(() => (offline.hidden = events.readyState === EventSource.OPEN || document.hidden), 2500);
  };
  document.addEventListener("visibilitychange", listen);
  listen();
}

export async function refresh() {
  again = true;
  if (refreshing) return;
  for (refreshing = true; again; await new Promise((done) => setTimeout(done, 150))) {
    again = false;
    const html = await fetch(location.href).then((response) => response.ok && response.text()).catch(() => null);
    if (html) show(new DOMParser().parseFromString(html, "text/html"));
  }
  refreshing = false;
}

function show(page) {
  const atEnd = innerHeight + scrollY >= document.documentElement.scrollHeight - 80;
  const focused = document.activeElement.closest("[data-live] > *")?.id;
  for (const region of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (fresh) morph(region, fresh);
  }
  if (focused && document.activeElement === document.body) {
    const successor = document.getElementById(focused);
    (successor?.querySelector("button") ?? successor)?.focus({ preventScroll: true });
  }
  decorate();
  if (atEnd && document.querySelector("[data-follow]")) toEnd();
}

function morph(region, fresh) {
  const shown = new Map([...region.children].map((child) => [child.id, child]));
  const wanted = [...fresh.children].map((child) => {
    const old = shown.get(child.id);
    if (old && rendered.get(old) === child.outerHTML) return old;
    rendered.set(child, child.outerHTML);
    return child;
  });
  for (const child of shown.values()) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, n) => region.children[n] === child || region.insertBefore(child, region.children[n] ?? null));
}

function toEnd() {
  scrollTo(0, document.documentElement.scrollHeight);
}

async function decorate() {
  tick();
  const unread = () => document.querySelectorAll("code[class^=language-]:not([data-highlighted])");
  if (!unread().length) return;
  highlighter ??= new Promise((onload) => document.head.append(Object.assign(document.createElement("script"), { src: "/assets/highlight.min.js", onload })));
  await highlighter;
  for (const code of unread()) {
    if (code.textContent.length < longestHighlighted && hljs.getLanguage(code.className.replace("language-", ""))) hljs.highlightElement(code);
  }
}

function tick() {
  for (const clock of document.querySelectorAll("[data-since]")) {
    const seconds = Math.max(0, Math.round((Date.now() - clock.dataset.since) / 1000));
    clock.ariaLive = "off";
    clock.textContent = seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${seconds % 60}s`;
  }
}
