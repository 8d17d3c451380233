// Browses the norms of satura/report/browsing.py. The address after # names what is shown, so links and Back work.

const FIRST_ROWS = 25;
const FIRST_CHIPS = 300;

const root = document.getElementById("norms");
const [box, status, view] = ["input", ".norms-status", ".norms-view"].map((part) => root.querySelector(part));
const data = JSON.parse(root.querySelector("script").textContent);
const pageTitle = document.title;

const searchable = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();
const counted = (amount, one, many = `${one}s`) => `${amount.toLocaleString("en")} ${amount === 1 ? one : many}`;
const address = (values) => `#${new URLSearchParams(values)}`;

const properties = data.properties.map(([name, type]) => ({ name, type, key: searchable(name), href: address({ property: name }), rows: [] }));
const concepts = data.concepts;
for (const concept of concepts) {
  concept.key = searchable(concept.name);
  concept.href = address({ concept: concept.name, ...(concept.group && { group: concept.group }) });
  concept.rows = concept.rows.map(([at, frequency, low, high, wordings]) => {
    const row = { concept, property: properties[at], frequency, low, high, wordings, share: frequency / concept.lists };
    row.property.rows.push(row);
    return row;
  });
}
const conceptsIn = (rows) => new Set(rows.map((row) => row.concept.name)).size;

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const heading = (depth, kind, text) => element(`h${Number(root.dataset.level) + depth}`, { class: kind, tabindex: -1, dir: "auto" }, text);
const quiet = (text) => text && element("p", { class: "quiet" }, text);
const link = (target, aside, ...more) => element("a", { href: target.href }, element("bdi", {}, target.name), aside && [" ", element("small", {}, aside)], ...more);
const chip = (target, aside) => element("li", {}, link(target, aside));

// A list that starts with its first items, and a button for the rest.
function someOf(items, kind, first, draw) {
  const list = element("ul", { class: kind }, items.slice(0, first).map(draw));
  if (items.length <= first + 5) {
    list.append(...items.slice(first).map(draw));
    return [list];
  }
  const more = element("button", { class: "more", type: "button" }, `Show all ${items.length.toLocaleString("en")}`);
  more.addEventListener("click", () => {
    for (const item of items.slice(first)) list.append(draw(item));
    list.children[first].querySelector("a").focus({ preventScroll: true });
    more.remove();
  });
  return [list, more];
}

function shareRow(row, target, aside) {
  const percent = row.share < 0.005 ? "<1%" : `${Math.round(100 * row.share)}%`;
  const bar = element("span", { class: "bar" });
  bar.style.setProperty("--share", `${100 * row.share}%`);
  const toggle = element("button", { type: "button", "aria-expanded": false, "aria-label": `${percent}: details of ${target.name}` }, percent);
  const item = element("li", {}, link(target, aside, bar), toggle);
  toggle.addEventListener("click", () => {
    const shown = item.querySelector(".detail");
    toggle.setAttribute("aria-expanded", !shown);
    if (shown) return shown.remove();
    const wordings = row.wordings.map(([text, count]) => element("li", {}, element("bdi", {}, `“${text}”`), " ", element("small", {}, `× ${count}`)));
    const amount = `In ${row.frequency} of ${counted(row.concept.lists, "list")}. 95% interval: ${row.low}% to ${row.high}%.`;
    item.append(element("div", { class: "detail" }, quiet(amount), wordings.length && element("ul", {}, wordings)));
  });
  return item;
}

function propertyList(concept) {
  const place = element("div", {});
  const show = (type) => {
    const rows = concept.rows.filter((row) => !type || row.property.type === type);
    place.replaceChildren(...someOf(rows, "rows", FIRST_ROWS, (row) => shareRow(row, row.property, row.property.type)));
  };
  show(null);
  const types = [...new Set(concept.rows.map((row) => row.property.type).filter(Boolean))];
  if (types.length < 2) return [place];
  const buttons = [null, ...types].map((type) => {
    const button = element("button", { type: "button", "aria-pressed": !type }, type ?? "all types");
    button.addEventListener("click", () => {
      for (const other of buttons) other.setAttribute("aria-pressed", other === button);
      show(type);
    });
    return button;
  });
  return [element("div", { class: "chips", role: "group", "aria-label": "Type of property" }, buttons), place];
}

function conceptPage(concept) {
  const fact = (value, label) => element("li", {}, element("b", {}, value), ` ${label}`);
  // Rounded down, as everywhere in Satura.
  const coverage = concept.coverage !== null && fact(`${Math.floor(100 * concept.coverage + 1e-9)}%`, "coverage");
  const twins = concepts.filter((other) => other.name === concept.name && other !== concept);
  const near = concept.neighbours.map(([at, cosine]) => chip(concepts[at], cosine.toFixed(2)));
  const beside = [
    near.length && [heading(1, "part", "Nearest neighbours"), element("ul", { class: "chips" }, near)],
    twins.length && [heading(1, "part", "In other groups"), element("ul", { class: "chips" }, twins.map((twin) => chip(twin, twin.group)))],
  ];
  const key = "A percentage is the share of lists that hold the property; press it for details. A neighbour’s number is its cosine similarity.";
  return [
    heading(0, "title", concept.name),
    quiet([concept.category, concept.group].filter(Boolean).join(" · ")),
    element("ul", { class: "facts" }, fact(`${concept.lists}`, concept.lists === 1 ? "list" : "lists"), fact(`${concept.rows.length}`, concept.rows.length === 1 ? "property" : "properties"), coverage),
    element("div", { class: "columns" }, element("div", {}, ...beside), element("div", {}, heading(1, "part", "Properties"), propertyList(concept))),
    quiet(key + (coverage ? " Coverage estimates how much of one more person’s list would repeat properties that were already listed." : "")),
  ];
}

function propertyPage(property) {
  const rows = [...property.rows].sort((a, b) => b.share - a.share);
  return [
    heading(0, "title", property.name),
    quiet(property.type),
    heading(1, "part", `Listed for ${counted(conceptsIn(rows), "concept")}`),
    ...someOf(rows, "rows", FIRST_ROWS, (row) => shareRow(row, row.concept, row.concept.group)),
  ];
}

// The exact name first, then names with a word that starts so, then the rest.
function matching(items, typed) {
  const words = typed.split(/\s+/);
  const rank = ({ key }) => (key === typed ? 0 : key.startsWith(typed) ? 1 : key.includes(` ${typed}`) ? 2 : 3);
  return items.filter(({ key }) => words.every((word) => key.includes(word))).sort((a, b) => rank(a) - rank(b) || b.rows.length - a.rows.length);
}

function startPage(text) {
  const typed = searchable(text).trim();
  const [found, listed] = typed ? [matching(concepts, typed), matching(properties, typed)] : [concepts, []];
  const names = new Set(found.map((concept) => concept.name)).size;
  status.textContent = typed ? `${counted(names, "concept")} and ${counted(listed.length, "property", "properties")} found.` : "";
  if (!found.length && !listed.length) return [quiet(`No concept or property matches “${text.trim()}”.`)];
  return [
    found.length && [heading(0, "part", counted(names, "concept")), ...someOf(found, "chips", FIRST_CHIPS, (concept) => chip(concept, concept.group))],
    listed.length && [
      heading(0, "part", counted(listed.length, "property", "properties")),
      ...someOf(listed, "chips", FIRST_ROWS, (property) => chip(property, counted(conceptsIn(property.rows), "concept"))),
    ],
  ];
}

function show() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const concept = concepts.find(({ name, group }) => name === asked.get("concept") && group === (asked.get("group") ?? ""));
  const property = properties.find(({ name }) => name === asked.get("property"));
  const chosen = concept ?? property;
  // A link to something that these norms lack becomes a search for it.
  const typed = chosen ? "" : (asked.get("q") ?? asked.get("concept") ?? asked.get("property") ?? "");
  if (box.value !== typed) box.value = typed;
  if (chosen) status.textContent = "";
  const back = element("a", { class: "back", href: "#" }, "‹ All concepts");
  const parts = chosen ? [back, ...(concept ? conceptPage(concept) : propertyPage(property))] : startPage(typed);
  view.replaceChildren(...parts.flat().filter(Boolean));
  root.toggleAttribute("data-inside", Boolean(chosen));
  document.title = chosen ? `${chosen.name} · ${pageTitle}` : pageTitle;
}

box.addEventListener("input", () => {
  // One step in the history for a whole search, however many keys it takes.
  history[root.hasAttribute("data-inside") ? "pushState" : "replaceState"](null, "", address({ q: box.value }));
  show();
  if (scrollY > root.offsetTop) scrollTo({ top: root.offsetTop, behavior: "instant" });
});
box.form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (box.value.trim()) view.querySelector("a")?.click();
});

let followedLink = false;
view.addEventListener("click", ({ target }) => {
  followedLink = Boolean(target.closest("a"));
});
addEventListener("hashchange", () => {
  // The page has other anchors, such as the link that skips to the content.
  if (location.hash && !location.hash.includes("=")) return;
  show();
  view.querySelector("[tabindex]")?.focus({ preventScroll: true });
  // After Back, the browser restores the old position itself.
  if (followedLink) scrollTo({ top: 0, behavior: "instant" });
  followedLink = false;
});
show();
