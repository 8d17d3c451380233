// Every page of a participant: sending its form through a poor connection, saving drafts, ignoring
// clicks that were meant for the page before, and keeping messages in view. It imports nothing,
// so that browsers can cache it for good.

// A draft is saved at a pause in the typing, or after a while without one.
const PAUSE_MS = 700;
const LONGEST_UNSAVED_MS = 5000;
const LONGEST_RETRY_MS = 8000;
const REQUEST_TIMEOUT_MS = 20000;
const UNSENT = "satura-unsent ";

const byId = (id) => document.getElementById(id);
const root = document.documentElement;
const form = document.querySelector("form");
const field = (name) => form?.querySelector(`[name=${name}]`)?.value;
// Not `form.action`, which is the button of that name.
const address = form?.getAttribute("action");
const hasDraft = Boolean(field("page"));
const station = document.body.dataset.station;

root.classList.add("scripted");

// The address keeps nothing that is for one showing only, and Back never has a form to send again.
const lasting = new URL(location.href);
for (const name of ["once", "notice", "on"]) lasting.searchParams.delete(name);
history.replaceState(null, "", lasting);

function startAfresh() {
  document.body.hidden = true;
  location.reload();
}

addEventListener("pageshow", ({ persisted }) => persisted && startAfresh());

// When the next person sits down at a lab computer, the tabs that the last one left open go blank.
if (station) {
  const channel = new BroadcastChannel("satura-station");
  if (station === "vacant") channel.postMessage("vacated");
  else channel.onmessage = startAfresh;
}

// Clicks. The style sheet puts a cover over each new page for a moment, also without a script.

function coverAgain(wasPressed = false) {
  const cover = byId("cover").cloneNode();
  cover.classList.toggle("pressed", wasPressed);
  byId("cover").replaceWith(cover);
}

addEventListener("mousedown", (event) => {
  if (event.target.id !== "cover") return;
  // The focus stays in its box, and the cover stays until the clicking has stopped.
  event.preventDefault();
  coverAgain(true);
});
addEventListener("click", (event) => event.detail > 1 && event.target.closest("a, button") && event.preventDefault());
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

// The bar stays in view, also above a phone's keyboard. So does the concept, if there is room.

function pin() {
  const [bar, cue] = [byId("bar").offsetHeight, byId("cue")];
  const top = visualViewport.scale > 1 ? 0 : visualViewport.offsetTop;
  const hasRoom = cue?.classList.toggle("pinned", bar + cue.offsetHeight < visualViewport.height / 3);
  root.style.setProperty("--top", `${top}px`);
  root.style.setProperty("--bar", `${bar}px`);
  root.style.scrollPaddingTop = `${bar + (hasRoom ? cue.offsetHeight : 0)}px`;
}

function showFocusedBox() {
  pin();
  if (document.activeElement.type === "text") document.activeElement.scrollIntoView({ block: "nearest" });
}

new ResizeObserver(showFocusedBox).observe(byId("bar"));
visualViewport.addEventListener("resize", pin);
visualViewport.addEventListener("scroll", pin);
addEventListener("focusin", ({ target }) => target.type === "text" && showFocusedBox());

// Boxes. Each has an id and the time of its last edit, by which the server merges several pages.

const known = new Map(JSON.parse(field("boxes") ?? "[]").map(([id, edited, text]) => [id, { edited, text }]));
const clockOffset = Number(field("clock")) - Date.now();
const inputs = () => [...(form?.querySelectorAll("input:not([type=hidden])") ?? [])];

function idOf(input, place) {
  if (input.name !== "response") return input.name;
  input.dataset.id ||= `${field("page")}-${String(place).padStart(3, "0")}`;
  return input.dataset.id;
}

// A group of options counts as one box.
const boxes = () => new Map(inputs().map((input, place) => [idOf(input, place), input.type === "radio" ? form.elements[input.name] : input]));

function formData(action) {
  const data = new URLSearchParams(new FormData(form));
  if (action) data.set("action", action);
  if (!hasDraft) return data;
  const timed = [...boxes()].map(([id, { value }]) => {
    const last = known.get(id) ?? { edited: 0, text: "" };
    const edited = value === last.text ? last.edited : Math.max(Date.now() + clockOffset, last.edited + 1);
    known.set(id, { edited, text: value });
    // As the form would send it, with half an emoji replaced.
    return [id, edited, new URLSearchParams({ value }).get("value")];
  });
  data.set("boxes", JSON.stringify(timed));
  data.set("timed", "1");
  return data;
}

// Sending

let sending = false, offline = false;

function showConnection(isLost) {
  if (offline !== isLost) byId("status").textContent = isLost ? byId("status").dataset.offline : "";
  offline = isLost;
}

async function post(url, body) {
  for (let wait = 500; ; wait = Math.min(wait * 2, LONGEST_RETRY_MS)) {
    try {
      const options = { method: "POST", body: body(), headers: { Accept: "application/json" }, signal: AbortSignal.timeout?.(REQUEST_TIMEOUT_MS) };
      const reply = await (await fetch(url, options)).json();
      if (["next", "saved", "lost"].some((name) => name in reply)) {
        showConnection(false);
        return reply;
      }
    } catch {
      // Like a server's error, a lost connection is a reason to try again.
    }
    showConnection(true);
    await new Promise((resolve) => {
      setTimeout(resolve, wait);
      addEventListener("online", resolve, { once: true });
    });
  }
}

function setSending(value) {
  sending = value;
  form?.setAttribute("aria-busy", value);
}

// While a form is on its way, what it shows must stay what was sent.
for (const name of ["beforeinput", "click"]) {
  form?.addEventListener(name, (event) => sending && event.target.closest("input, label") && event.preventDefault());
}

function goTo(url) {
  setSending(true);
  location.replace(url);
  // If that page never comes, this one can be sent again.
  setTimeout(() => setSending(false), REQUEST_TIMEOUT_MS);
}

function showRefusal({ error, lost }) {
  if (lost && station) return startAfresh();
  byId("error").textContent = error;
  byId("onward").hidden = !lost;
  if (lost) byId("saved")?.replaceChildren();
}

async function send(action) {
  setSending(true);
  const sent = edits;
  const reply = await post(address, () => formData(action));
  if (!reply.lost) noteConfirmed(sent);
  if (reply.next) return goTo(reply.next);
  setSending(false);
  showRefusal(reply);
  // The message may have moved another button under the pointer.
  coverAgain();
  (inputs().find((input) => !input.value.trim()) ?? inputs()[0])?.focus();
}

form?.addEventListener("submit", (event) => {
  if (!sending && event.submitter?.matches("[data-unscripted]")) return;
  event.preventDefault();
  if (!sending) send(event.submitter?.value);
});

// Drafts. What the server has not confirmed also stays in this browser, if it allows that.

const ownKey = UNSENT + field("page");
let edits = 0, confirmed = 0, saveTimer, saveBy = Infinity, saving = false, isTyping = false;

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function noteEdit() {
  edits++;
  withStorage((storage) => storage.setItem(ownKey, JSON.stringify({ url: address, body: String(formData("draft")) })));
  byId("saved")?.replaceChildren();
  saveBy = Math.min(saveBy, performance.now() + LONGEST_UNSAVED_MS);
  clearTimeout(saveTimer);
  saveTimer = setTimeout(saveDraft, Math.min(PAUSE_MS, saveBy - performance.now()));
}

function noteConfirmed(count) {
  confirmed = Math.max(confirmed, count);
  if (confirmed === edits) withStorage((storage) => storage.removeItem(ownKey));
}

// A page that has missed something gives way to a newer one, but never in the middle of typing.
function catchUp({ newer }) {
  if (newer && !isTyping && !sending) goTo(newer);
}

async function saveDraft() {
  if (saving || sending) return;
  [saving, saveBy] = [true, Infinity];
  const sent = edits;
  const reply = await post(address, () => formData("draft"));
  saving = false;
  if (reply.error) return showRefusal(reply);
  noteConfirmed(sent);
  if (confirmed < edits) saveTimer = setTimeout(saveDraft, PAUSE_MS);
  else if (reply.saved && edits) byId("saved")?.replaceChildren(byId("saved").dataset.text);
  catchUp(reply);
}

function saveOnLeaving() {
  if (confirmed < edits && !sending) navigator.sendBeacon(address, formData("draft"));
}

function comeBack() {
  isTyping = false;
  saveDraft();
}

const isOwn = (url) => new URL(url, location).pathname === location.pathname;

// Shows at once what an earlier page of this list left unsent. The server may not be in reach.
function recover(data) {
  const unsent = JSON.parse(data.get("boxes"));
  unsent.forEach(([id, edited, text], place) => {
    if (edited <= (known.get(id)?.edited ?? 0)) return;
    const blank = [...boxes()].find(([other, box]) => box.name === "response" && !box.value && !known.get(other)?.edited)?.[1];
    const box = boxes().get(id) ?? (text && blank);
    if (!box) return;
    box.value = text;
    known.set(id, { edited, text });
    if (box.name !== "response") return;
    box.dataset.id = id;
    box.dispatchEvent(new CustomEvent("recovered", { bubbles: true, detail: { data, place } }));
  });
  noteEdit();
}

async function sendLeftOver(key, record) {
  const { url, body } = JSON.parse(record);
  const data = new URLSearchParams(body);
  const isThisForm = hasDraft && isOwn(url) && ["step", "listing", "sample"].every((name) => data.get(name) === (field(name) ?? null));
  if (isThisForm) recover(data);
  const reply = await post(url, () => data);
  withStorage((storage) => storage.getItem(key) === record && storage.removeItem(key));
  if (isOwn(url) && !isThisForm && reply.saved) catchUp(reply);
}

if (hasDraft) {
  form.addEventListener("input", () => {
    isTyping = true;
    if (byId("onward").hidden) byId("error").textContent = "";
    noteEdit();
  });
  addEventListener("focus", comeBack);
  addEventListener("visibilitychange", () => (document.hidden ? saveOnLeaving() : comeBack()));
  addEventListener("beforeunload", (event) => {
    if (confirmed < edits && offline) event.preventDefault();
    else saveOnLeaving();
  });
  // On a slow connection, people begin to type before this script has arrived.
  isTyping = [...boxes()].some(([id, { value }]) => value !== (known.get(id)?.text ?? ""));
  if (isTyping) noteEdit();
}

for (const [key, record] of withStorage(Object.entries) ?? []) {
  if (key.startsWith(UNSENT) && key !== ownKey) sendLeftOver(key, record);
}
