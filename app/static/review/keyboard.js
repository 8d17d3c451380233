// Keeps keys from acting on a screen that the coder has not seen, and typing from running as commands.

import { isTyping, keyOf } from "./dom.js";

// Nobody reads a new phrase in less, so a second press within this time was meant for the old one.
export const DOUBLE_PRESS_MS = 300;
const TYPING_PAUSE_MS = 1000;
// These only open a box or a menu, so they may be typed ahead of their phrase.
const OPENERS = ["n", "f", "/", "s", "x", "m"];

const isUndo = (key) => key === "u" || key === "Control+z";
const isText = (event) => [...event.key].length === 1 && !event.metaKey && (!event.ctrlKey || event.altKey);

export class Keyboard {
  constructor(bench) {
    Object.assign(this, { bench, held: [], previous: {}, ignoreUntil: 0 });
  }

  press(event) {
    const key = keyOf(event);
    const forTheBrowser = key === "Tab" || (key?.startsWith("Control+") && key !== "Control+z") || /^(F\d+|Shift|CapsLock)$/.test(key);
    const forAButton = ["Enter", " "].includes(key) && event.target.matches("button, a, summary");
    if (!isText(event) && (!key || forTheBrowser)) return;
    if (forAButton && !event.repeat && !this.held.length && !this.ignoring) {
      this.previous = { key, at: Date.now() };
      return;
    }
    if (this.bench.busy && !event.repeat) this.held.push(event);
    else if (!this.isAccidental(key, event) && !this.bench.busy && !this.run(key, event.target)) return;
    event.preventDefault();
  }

  get ignoring() {
    return Date.now() < this.ignoreUntil;
  }

  // Until the coder pauses, since the rest of their text has no box to go to.
  ignoreTyping() {
    this.ignoreUntil = Date.now() + TYPING_PAUSE_MS;
    this.bench.say("Your typing was ignored, because no box was open for it.");
  }

  isAccidental(key, event) {
    const typing = isTyping(event.target);
    if (this.ignoring && !typing && (isText(event) || key === "Enter")) {
      if (key === "Enter") this.ignoreUntil = 0;
      else this.ignoreTyping();
      return true;
    }
    const decides = key === "Enter" || (!typing && /^\d$/.test(key));
    const doubled = decides && key === this.previous.key && Date.now() - this.previous.at < DOUBLE_PRESS_MS;
    this.previous = { key, at: Date.now() };
    return doubled || (event.repeat && (decides || (!typing && !key?.startsWith("Arrow"))));
  }

  // Returns whether the key was a command.
  run(key, target) {
    if (!key) return false;
    const typing = isTyping(target);
    if (typing ? key === "Control+z" && !target.value : isUndo(key)) this.bench.undo();
    else if (!this.bench.current?.press(key, target)) {
      if (!typing && /^[a-z]$/.test(key)) this.ignoreTyping();
      return false;
    }
    return true;
  }

  // Hands the keys that were pressed during a request to the screen that it brought. Those that
  // would decide are dropped.
  replay() {
    while (this.held.length && !this.bench.busy) {
      const event = this.held.shift();
      const [key, target] = [keyOf(event), document.activeElement];
      if (!isTyping(target)) {
        if (this.ignoring) continue;
        if (OPENERS.includes(key) || isUndo(key)) this.run(key, target);
        else if (/^[a-z]$/.test(key) && !["k", "b", "q"].includes(key)) this.ignoreTyping();
      } else if (isText(event)) edit(target, event.key);
      else if (key === "Backspace") edit(target, "");
      else if (key === "Escape" || key === "Control+z") this.run(key, target);
      // What follows a typed label's Enter was meant for a later phrase still.
      else if (key === "Enter" && target.value) this.held = [];
    }
  }

  // After a failed request, since they were meant for a screen that did not come.
  discard() {
    if (this.held.some((event) => /^[a-tv-z/]$/.test(keyOf(event)))) this.ignoreTyping();
    this.held = [];
  }
}

// Types the text into a box. An empty text is a backspace.
function edit(box, text) {
  const { selectionStart: start, selectionEnd: end } = box;
  box.setRangeText(text, !text && start === end ? Math.max(start - 1, 0) : start, end, "end");
  box.dispatchEvent(new Event("input"));
}
