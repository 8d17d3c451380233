// Confident suggestions, accepted together. Any row can be left out or given another code.

import { button, counted, el, fill, kbd, moveFocus, percent, quoted } from "./dom.js";

export class ScreenfulScreen {
  constructor(bench, { rows, backlog }) {
    this.bench = bench;
    this.rows = rows.map((row) => this.row(row));
    this.boxes = this.rows.map((row) => row.box);
    const heading = (row, at) => row.concept !== rows[at - 1]?.concept && el("h2.concept.mt-2", { dir: "auto" }, row.concept);
    bench.context.hidden = true;
    fill(
      bench.screen,
      el("div.card-head", {},
        el("span.small", {}, kbd("↑"), kbd("↓"), " move, ", kbd("Space"), " ticks or leaves out, ", kbd("2"), kbd("3"), " choose another code"),
        el("span.small.text-body-secondary", {}, `${counted(backlog, "response")} in the queue`)),
      this.rows.flatMap((row, at) => [heading(row, at), row.element]),
      el("div.commands", {},
        button("Accept the ticked", "Enter", () => this.accept(), "primary"),
        button("One at a time", "Esc", () => bench.advance({ screenful: false }))),
    );
    this.boxes[0].focus({ preventScroll: true });
    this.expand(this.boxes[0]);
  }

  // Shows one row's other codes. Not on focus: the page would shift under a mouse button that is still down.
  expand(target) {
    for (const { element } of this.rows) element.classList.toggle("current", element.contains(target));
  }

  row(offer) {
    const box = el("input.form-check-input", { type: "checkbox" });
    // A suggestion that differs in a negation or a number is never taken in bulk.
    const codes = offer.suggestions.filter((code) => !code.difference);
    const choice = el("div");
    const expand = () => this.expand(box);
    const pick = (at) => {
      row.choose(at);
      box.focus();
    };
    const row = { ...offer, box, codes, element: el("div.bulk-row", { onclick: expand, onkeyup: expand }, el("label.tick", {}, box, el("bdi", {}, offer.phrase.text)), choice) };
    row.choose = (at) => {
      if (!codes[at]) return;
      const code = codes[at];
      row.code = code;
      box.checked = true;
      const other = (each, index) => index !== at && el("button.btn.btn-link.btn-sm", { type: "button", tabindex: -1, onclick: () => pick(index) }, kbd(`${index + 1}`), " ", each.label);
      fill(choice, el("bdi.option-label", {}, code.label), el("span.option-note", {}, ` ${percent(code.p)}`, code.rests_on && [", like ", quoted(code.rests_on)]),
        offer.doubtful && [" ", el("span.difference", {}, "doubtful")], el("div.others", {}, codes.map(other)));
    };
    row.choose(0);
    // More likely wrong than right, so a hasty Enter must not take it.
    box.checked = !offer.doubtful;
    return row;
  }

  accept() {
    for (const row of this.rows) if (!row.box.checked) this.bench.leftOut.add(row.phrase.id);
    const ticked = this.rows.filter((row) => row.box.checked);
    if (ticked.length) this.bench.decide(ticked.map((row) => ({ phrase: row.phrase.id, codes: [row.code.id] })));
    else this.bench.advance();
  }

  press(key, target) {
    const row = this.rows.find((each) => each.box === target);
    const leave = () => this.bench.advance({ screenful: false });
    const act = {
      Enter: () => this.accept(),
      Escape: leave,
      b: leave,
      ArrowDown: () => this.expand(moveFocus(this.boxes, 1) ?? target),
      ArrowUp: () => this.expand(moveFocus(this.boxes, -1) ?? target),
    }[key] ?? (/^[1-3]$/.test(key) && row && (() => row.choose(key - 1)));
    if (act) act();
    return Boolean(act);
  }
}
