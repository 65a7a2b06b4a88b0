"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const search = byId("search");
const unsettled = byId("unsettled");
const items = all(".item");
let texts; // read on the first search, so that the page opens at once

function filter() {
  texts ??= items.map((item) => item.textContent.toLowerCase());
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const filtering = words.length > 0 || unsettled.checked;
  let shown = 0;
  items.forEach((item, at) => {
    const wanted = !unsettled.checked || item.dataset.status !== "served";
    item.hidden = !(wanted && words.every((word) => texts[at].includes(word)));
    shown += !item.hidden;
  });
  for (const group of all(".group")) group.hidden = filtering && !group.querySelector(".item:not([hidden])");
  for (const section of all(".unfiltered")) section.hidden = filtering;
  byId("found").textContent = filtering ? `${shown} of ${items.length} operations, ${byId("pages") ? "pages, " : ""}fields and flows` : "";
}

function clearFilter() {
  search.value = "";
  unsettled.checked = false;
  filter();
}

function reveal(hash) {
  const target = byId(hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) clearFilter();
  if (target.matches("details")) target.open = true;
  target.scrollIntoView();
  target.querySelector(":scope > summary")?.focus({ preventScroll: true });
}

function step(from, by) {
  const rows = items.filter((item) => !item.hidden);
  rows[rows.indexOf(from.closest(".item")) + by]?.firstElementChild.focus();
}

function light(link) {
  const id = link?.getAttribute("href").slice(1);
  for (const arrow of all(".arrow")) arrow.classList.toggle("lit", arrow.dataset.ends.split(" ").includes(id));
}

for (const control of [search, unsettled]) {
  control.addEventListener("input", () => {
    filter();
    scrollTo(0, 0);
  });
}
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
  else if (key === "Escape") clearFilter();
  else if (key === "ArrowDown" && target.matches("#search, summary")) step(target, 1);
  else if (key === "ArrowUp" && target.matches("summary")) step(target, -1);
  else return;
  event.preventDefault();
});
// A link to the current address fires no `hashchange`.
document.addEventListener("click", (event) => {
  if (event.target.closest("a")?.getAttribute("href") === location.hash) reveal(location.hash);
});
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
