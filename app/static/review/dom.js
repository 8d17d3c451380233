// Builds elements, and reads keys. Text is always set as text, never as markup.

export function el(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

export const kbd = (key) => el("kbd", {}, key);
export const quoted = (text) => el("bdi", {}, `“${text}”`);
export const percent = (p) => (p < 0.005 ? "<1%" : `${Math.min(Math.round(p * 100), 99)}%`);
export const counted = (amount, noun) => `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
export const isTyping = (element) => element.matches("textarea, input:not([type=checkbox])");

export function button(label, key, onclick, style = "outline-secondary") {
  return el(`button.btn.btn-sm.btn-${style}`, { type: "button", onclick }, label, key && " ", key && kbd(key));
}

// The key's name, with digits and letters found by position on AZERTY and non-Latin layouts.
export function keyOf(event) {
  if (event.isComposing || event.keyCode === 229) return null;
  const [, position] = /^(?:Key|Digit)(.)$/.exec(event.code) ?? [];
  const byPosition = position && event.key !== "/" && !/^[a-z0-9]$/i.test(event.key);
  const key = byPosition ? position : event.key;
  const name = key.length === 1 ? key.toLowerCase() : key;
  if (event.altKey) return null;
  return event.ctrlKey || event.metaKey ? `Control+${name}` : name;
}

export function moveFocus(elements, step) {
  const next = elements[elements.indexOf(document.activeElement) + step];
  next?.focus();
  return next;
}
