// The codebook and history pages: Ctrl+Z undoes the step that the banner offers, and label boxes complete.

import { call } from "./api.js";
import { el, fill, isTyping, keyOf } from "./dom.js";

const RELOAD_MS = 700;

document.addEventListener("keydown", (event) => {
  if (keyOf(event) === "Control+z" && !isTyping(event.target) && !event.repeat && !event.shiftKey) document.querySelector("[data-undo]")?.click();
});

if (document.querySelector("[data-reload]")) setTimeout(() => location.reload(), RELOAD_MS);

const labels = document.getElementById("labels");

for (const box of document.querySelectorAll("[list=labels]")) {
  box.addEventListener("input", async () => {
    const q = box.value;
    const { codes } = await call(`${labels.dataset.search}?${new URLSearchParams({ q })}`).catch(() => ({ codes: [] }));
    const others = codes.filter((code) => code.id !== Number(labels.dataset.except));
    if (box.value === q) fill(labels, others.map((code) => el("option", { value: code.label })));
  });
}
