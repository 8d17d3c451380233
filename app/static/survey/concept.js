// A concept's page: boxes that grow, the counts and times behind the quality flags, and the time
// limit. No key is ever recorded. page.js, which runs after this, saves and sends the form.

// Brisk dictation, at about 250 words a minute.
const SPOKEN_CHARACTERS_PER_MS = 0.025;
const RECENT_KEY_MS = 1000;
const LAST_SECONDS = 10;
// A page that opens with less time than this waits for a click, so that its list has been seen.
const LEAST_SEEN_SECONDS = 1;
// When the time is up, the page stays until no key has been pressed for this long.
const HANDS_OFF_MS = 2000;

const byId = (id) => document.getElementById(id);
const form = byId("step");
const list = byId("boxes");
const words = form.dataset;
const field = (name) => form.querySelector(`[name=${name}]`)?.value ?? "";
const boxes = () => [...list.querySelectorAll("input")];
const fill = (text, number) => text.replace("{number}", number);

// Boxes

function addBox() {
  const item = list.lastElementChild.cloneNode(true);
  const box = item.firstElementChild;
  for (const name of ["value", "autofocus", "aria-describedby", "data-id", "data-started", "data-ended"]) box.removeAttribute(name);
  box.value = "";
  box.setAttribute("aria-label", fill(words.box, list.start + list.children.length));
  list.append(item);
}

function keepSpareBox() {
  if (boxes().at(-1)?.value && list.children.length < Number(words.most)) addBox();
}

form.addEventListener("keydown", (event) => {
  // Safari reports the Enter that ends a composition as 229, after the composition.
  if (event.key !== "Enter" || event.isComposing || event.keyCode === 229) return;
  const index = boxes().indexOf(event.target);
  if (index < 0) return;
  event.preventDefault();
  (boxes()[index + 1] ?? form.querySelector("button")).focus();
});

// Counts and times, carried on from the draft

const counts = { away_ms: 0, pasted_characters: 0, untyped_characters: 0 };
const known = new WeakMap();
let openedAt = Infinity, awaySince = null, lastKeyAt = -Infinity, quietSince = 0, ownCopy = null;

function carryOn(read) {
  openedAt = Math.min(openedAt, performance.now() - Number(read("duration_ms")));
  for (const name in counts) counts[name] = Math.max(counts[name], Number(read(name)));
  for (const box of boxes()) known.set(box, box.value);
}

const elapsed = () => Math.round(performance.now() - openedAt);

function noteAbsence() {
  if (awaySince !== null) counts.away_ms += elapsed() - awaySince;
  awaySince = document.hidden || !document.hasFocus() ? elapsed() : null;
}

function insertedInto(box) {
  const [before, after] = [known.get(box) ?? "", box.value];
  let start = 0, end = 0;
  while (start < before.length && before[start] === after[start]) start++;
  while (end < Math.min(before.length, after.length) - start && before.at(-1 - end) === after.at(-1 - end)) end++;
  return after.slice(start, after.length - end);
}

function couldBeEntered(text, event) {
  if (!event?.isTrusted) return false;
  if (event.isComposing || /Composition|Replacement|Dictation|history/.test(event.inputType)) return true;
  const onKeyboard = performance.now() - lastKeyAt < RECENT_KEY_MS || matchMedia("(pointer: coarse)").matches;
  // A keyboard's suggestion, or a swipe, brings a whole word.
  if (onKeyboard && !/\s/.test(text.trim())) return true;
  // Dictation sends no keys either, but it cannot outrun speech.
  return [...text].length <= 1 + (performance.now() - quietSince) * SPOKEN_CHARACTERS_PER_MS;
}

function noteChange(box, event) {
  const text = insertedInto(box);
  if (/Paste|Drop/.test(event?.inputType)) {
    if (!ownCopy?.includes(text)) counts.pasted_characters += text.length;
  } else if (!couldBeEntered(text, event)) counts.untyped_characters += text.length;
  known.set(box, box.value);
  quietSince = performance.now();
  box.dataset.started ||= elapsed();
  box.dataset.ended = elapsed();
}

list.addEventListener("keydown", ({ isTrusted, key }) => {
  if (isTrusted && key !== "Enter" && key !== "Tab") lastKeyAt = performance.now();
});
list.addEventListener("focusin", () => (quietSince = performance.now()));
// Moving one's own words to another box is not pasting.
for (const name of ["copy", "cut", "dragstart"]) list.addEventListener(name, ({ target }) => (ownCopy = target.value));
for (const name of ["blur", "focus", "visibilitychange"]) addEventListener(name, noteAbsence);

list.addEventListener("input", (event) => {
  noteChange(event.target, event);
  keepSpareBox();
});

list.addEventListener("recovered", ({ target, detail: { data, place } }) => {
  target.dataset.started = data.getAll("started_ms")[place];
  target.dataset.ended = data.getAll("ended_ms")[place];
  carryOn((name) => data.get(name));
  keepSpareBox();
  for (const box of boxes()) box.removeAttribute("autofocus");
  (boxes().findLast((box) => box.value)?.parentElement.nextElementSibling?.firstElementChild ?? target).focus();
});

form.addEventListener("formdata", ({ formData }) => {
  // Text that no event announced was put there by a program.
  for (const box of boxes()) if (box.value !== (known.get(box) ?? "")) noteChange(box, null);
  noteAbsence();
  for (const [name, value] of Object.entries({ duration_ms: elapsed(), ...counts })) formData.set(name, value);
  for (const box of boxes()) {
    formData.append("started_ms", box.dataset.started ?? "");
    formData.append("ended_ms", box.dataset.ended ?? "");
  }
});

// The time limit

function countDown(timer) {
  const end = Date.now() + 1000 * Number(timer.dataset.seconds);
  const wasRunning = Number(timer.dataset.seconds) > LEAST_SEEN_SECONDS;
  let warned = false, pressedAt = -Infinity;
  for (const name of ["keydown", "input"]) form.addEventListener(name, () => (pressedAt = Date.now()));
  const ticking = setInterval(() => {
    const left = Math.max(Math.ceil((end - Date.now()) / 1000), 0);
    timer.textContent = fill(timer.dataset.text, left);
    if (left <= LAST_SECONDS && !warned) byId("announcement").textContent = timer.textContent;
    warned = left <= LAST_SECONDS;
    if (left) return;
    byId("over").textContent ||= timer.dataset.over;
    const filled = boxes().filter((box) => box.value.trim()).length;
    // Lists from two tabs can add up to too many, and must then be shortened.
    for (const box of boxes()) box.readOnly = filled <= Number(words.most);
    // Someone who watches the keyboard types on, and would end their phrase in the next concept's list.
    if (Date.now() - pressedAt < HANDS_OFF_MS) return;
    clearInterval(ticking);
    if (!wasRunning) return;
    // An empty list waits for a click, or someone who has left would skip every concept.
    if (filled) form.requestSubmit();
    else form.querySelector("button").focus();
  }, 200);
}

carryOn(field);
noteAbsence();
keepSpareBox();
if (byId("timer")) countDown(byId("timer"));
