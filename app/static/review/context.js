// A phrase's responses, each in the list that it came from.

import { get } from "./api.js";
import { button, counted, el, fill, moveFocus } from "./dom.js";

export function inWords(decision) {
  if (!decision.invalid) return [...new Set(decision.codes.map((code) => code.label))].join(" + ");
  return decision.invalid === "invalid" ? "invalid" : `invalid (${decision.invalid})`;
}

export class Context {
  // `single` is called with a response that is to get its own code; null where none may.
  constructor(panel, card, single) {
    Object.assign(this, { panel, card, single });
    this.show(card.responses);
  }

  show(responses) {
    const more = this.card.phrase.responses > responses.length;
    this.panel.hidden = false;
    fill(
      this.panel,
      el("div.page-head.mb-2", {},
        el("h2", {}, responses.length > 1 ? "In their lists" : "In its list"),
        (more || this.offersSingle) && button(more ? `All ${this.card.phrase.responses}` : "Choose one", "R", () => this.open())),
      el("div.lists", { tabindex: 0, role: "group", "aria-label": counted(responses.length, "list") }, responses.map((each) => this.list(each))),
    );
  }

  get offersSingle() {
    return this.single && (this.card.phrase.responses > 1 || this.card.phrase.pinned > 0);
  }

  list(response) {
    const entry = (text, at) => el("li", {}, el(at + 1 === response.position ? "mark" : "bdi", { dir: "auto" }, text));
    return el("div.list", {},
      el("ol", {}, response.list.map(entry)),
      response.pinned && el("div.small", {}, "Its own code: ", el("bdi", {}, inWords(response.decision))),
      this.offersSingle && el("button.btn.btn-link.btn-sm.px-0", { type: "button", onclick: () => this.single(response) }, "Code only this response"));
  }

  async all() {
    return (await get("responses", { phrase: this.card.phrase.id })).responses;
  }

  async open() {
    if (this.card.phrase.responses > this.card.responses.length) this.show(await this.all());
    (this.panel.querySelector(".list button") ?? this.panel.querySelector(".lists")).focus();
  }

  press(key) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    const buttons = [...this.panel.querySelectorAll(".list button")];
    if (step && buttons.length) moveFocus(buttons, step);
    return Boolean(step && buttons.length);
  }
}
