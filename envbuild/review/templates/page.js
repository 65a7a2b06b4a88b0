"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const search = byId("search");
const unsettled = byId("unsettled");
const found = byId("found");
const results = byId("results");
const links = all("a");
const items = all(".item");
const homes = items.map((item) => item.parentElement);
let texts; // read on the first search, so that the page opens at once
let shown = []; // the tags that every row must have

// The address holds the whole view, as `#TARGET?q=WORDS&show=TAG.TAG`, so that Back and a shared link restore it.
function remember(target, method = "replaceState") {
  const view = Object.entries({ q: search.value, show: shown.join(".") }).filter(([, value]) => value);
  history[method](null, "", `#${target}${view.length ? `?${new URLSearchParams(view)}` : ""}`);
}

function isPathOf(template, path) {
  const [wanted, sent] = [template, path].map((each) => each.split("/"));
  return wanted.length === sent.length && wanted.every((part, at) => part === sent[at] || part.includes("{"));
}

// Lower is better: the row's own name, its other names, a call of its route, a part of its name, any of its text.
function rank(item, phrase, words) {
  const name = item.querySelector(".name")?.textContent.trim().toLowerCase() ?? "";
  const [alias, path] = [item.dataset.alias, item.dataset.path].map((each) => each?.toLowerCase());
  if (name === phrase) return 0;
  if (alias === phrase || path === phrase) return 1;
  if (path && isPathOf(path, words.at(-1)) && words.slice(0, -1).every((word) => name.includes(word))) return 2;
  if (words.every((word) => name.includes(word))) return 3 + name.length / 1e4;
  texts ??= new Map(items.map((each) => [each, each.textContent.toLowerCase()]));
  return words.every((word) => texts.get(item).includes(word)) ? 4 : Infinity;
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const filtering = words.length > 0 || shown.length > 0;
  if (results.firstChild) items.forEach((item, at) => homes[at].append(item));
  const rows = (filtering ? items : [])
    .filter((item) => shown.every((tag) => item.dataset.tags.split(" ").includes(tag)))
    .map((item) => [words.length ? rank(item, words.join(" "), words) : 0, item])
    .filter(([place]) => place < Infinity)
    .sort(([one], [other]) => one - other);
  for (const [, item] of rows) results.append(item);
  byId("everything").hidden = filtering;
  unsettled.checked = shown.includes("missing");
  const which = shown.length ? ` (${shown.join(", ")})` : "";
  found.textContent = filtering ? `${rows.length} ${rows.length === 1 ? "row" : "rows"}${which}. Escape shows everything.` : "";
}

// A route may have gained or lost a second behaviour since the link was made, and a field may have lost the rule.
function resolve(id) {
  const plain = (each) => each.split(";")[0];
  const namesake = () => all(".item, .rule").find((each) => plain(each.id) === plain(id));
  return byId(id) ?? namesake() ?? (id.startsWith("rule/") ? all(".item").find((each) => id.startsWith(`${each.id.replace("field", "rule")}/`)) : null);
}

function focus(element) {
  if (element.matches("section, div")) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

function show() {
  const [id, query] = location.hash.slice(1).split(/\?(.*)/);
  const view = new URLSearchParams(query);
  search.value = view.get("q") ?? "";
  shown = view.get("show")?.split(".").filter(Boolean) ?? [];
  filter();
  const target = id ? resolve(id) : null;
  if (id && !target) found.textContent = `This model has no ${id}. It may have changed since the link was made.`;
  const row = target?.closest("details");
  if (row) row.open = true;
  const left = history.state && links[history.state.link];
  if (left) {
    if (left.closest("details")) left.closest("details").open = true;
    focus(left);
    scrollTo(0, history.state.top);
  } else if (target) {
    focus(target === row ? row.firstElementChild : target);
    target.scrollIntoView();
  } else {
    if (found.textContent) focus(search.value ? search : found);
    scrollTo(0, 0);
  }
}

function change(tags = shown) {
  const method = byId("everything").hidden ? "replaceState" : "pushState"; // one step back leaves the search
  shown = tags;
  remember("", method);
  filter();
  scrollTo(0, 0);
}

function clear() {
  if (!byId("everything").hidden) return;
  const row = document.activeElement.closest(".item");
  search.value = "";
  shown = [];
  remember(row?.id ?? "", "pushState");
  filter();
  focus(row?.firstElementChild ?? search);
  row?.scrollIntoView();
}

function step(from, by) {
  const rows = byId("everything").hidden ? [...results.children] : items;
  (rows[rows.indexOf(from.closest(".item")) + by]?.firstElementChild ?? (by < 0 ? search : from)).focus();
}

function light(link) {
  const id = link?.getAttribute("href").slice(1);
  for (const arrow of all(".arrow")) arrow.classList.toggle("lit", arrow.dataset.ends.split(" ").includes(id));
}

search.addEventListener("input", () => change());
unsettled.addEventListener("input", () => {
  change([...shown.filter((tag) => tag !== "missing"), ...(unsettled.checked ? ["missing"] : [])]);
});
for (const type of ["mouseover", "focusin"]) {
  document.querySelector(".diagram").addEventListener(type, (event) => light(event.target.closest("a")));
}
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
});
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "/" && target !== search) search.focus();
  else if (key === "Escape") clear();
  else if (key === "ArrowDown" && target.matches("#search, #found, summary")) step(target, 1);
  else if (key === "ArrowUp" && target.matches("summary")) step(target, -1);
  else return;
  event.preventDefault();
});
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  const row = event.target.closest("summary")?.parentElement;
  if (row && !row.open) remember(row.id);
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const hash = link.getAttribute("href");
  const moves = hash !== location.hash;
  history.replaceState(moves ? { link: links.indexOf(link), top: scrollY } : null, "");
  if (moves) history.pushState(null, "", hash);
  show();
});
history.scrollRestoration = "manual";
// Not on `popstate`, nor while loading: the browser then goes to the address itself, and drops the focus.
for (const type of ["hashchange", "load"]) addEventListener(type, show);
