// The server renders the page anew after each change, and only the children of
// [data-live] that differ are replaced, so selection and typing stay. One that
// holds the focus is changed in place.

import { root } from "./api.js";

const rendered = new WeakMap(); // an element's HTML as the server sent it
const longestHighlighted = 50_000;
let refreshing = false, again = false, logBehind = false, highlighter;

export function goLive() {
  for (const child of document.querySelectorAll("[data-live] > *")) rendered.set(child, child.outerHTML);
  decorate();
  setInterval(tick, 1000);
  document.addEventListener("selectionchange", () => logBehind && !selectedLog() && refresh());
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
  const focused = [];
  logBehind = false;
  for (let element = document.activeElement; element; element = element.parentElement) focused.push(element);
  for (const region of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (fresh) morph(region, fresh);
  }
  // If a control has gone, the focus goes to what held it: on another button, the next key would do something else.
  const heir = focused.find((element) => element.isConnected);
  if (heir !== document.activeElement) {
    if (heir !== focused[0]) heir.tabIndex = -1;
    heir.focus({ preventScroll: true });
  }
  decorate();
  if (atEnd && !selectedLog() && document.querySelector("[data-follow]")) toEnd();
}

// identity is the same for an element and its next version.
const identity = (node) => node.id || JSON.stringify([node.nodeName, node.classList?.[0], node.getAttribute?.("href"), node.dataset]);

function morph(parent, fresh) {
  const shown = Map.groupBy(parent.childNodes, identity);
  const wanted = [...fresh.childNodes].map((child) => {
    const old = shown.get(identity(child))?.shift(), html = child.outerHTML;
    if (html && rendered.get(old) === html) return old;
    if (old && old === selectedLog()) return extend(old, child.textContent);
    const kept = old?.contains(document.activeElement) ? old : child;
    rendered.set(kept, html);
    if (kept === old) {
      for (const { name, value } of child.attributes) old.setAttribute(name, value);
      morph(old, child);
    }
    return kept;
  });
  for (const child of [...parent.childNodes]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, n) => parent.childNodes[n] === child || parent.insertBefore(child, parent.childNodes[n] ?? null));
}

function selectedLog() {
  const log = document.getElementById("log"), selection = getSelection();
  return log && !selection.isCollapsed && selection.containsNode(log, true) ? log : null;
}

// A long log loses its beginning as it grows, so it stands still until the selection ends.
function extend(log, text) {
  logBehind = !text.startsWith(log.textContent);
  if (!logBehind) log.append(text.slice(log.textContent.length));
  return log;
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
