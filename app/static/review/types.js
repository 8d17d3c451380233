// Typing codes by keyboard: a digit chooses a type and Enter takes the suggestion. Both move on to the next code.

const form = document.getElementById("types");
const menus = [...(form?.querySelectorAll(".type-rows select") ?? [])];

function choose(menu, value) {
  menu.value = value;
  menu.dispatchEvent(new Event("input", { bubbles: true }));
}

for (const [at, menu] of menus.entries()) {
  const suggestion = menu.closest("li").querySelector("[data-suggestion]");
  suggestion?.addEventListener("click", () => choose(menu, suggestion.value));
  menu.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const option = /^\d$/.test(event.key) && menu.options[Number(event.key) || 10];
    if (!option && !["Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    // A key that is held down must not type codes that nobody has read.
    if (event.repeat && !event.key.startsWith("Arrow")) return;
    if (option) choose(menu, option.value);
    else if (event.key === "Enter" && suggestion && !menu.value) choose(menu, suggestion.value);
    (event.key === "ArrowUp" ? menus[at - 1] : (menus[at + 1] ?? form.querySelector("[value=save]")))?.focus();
  });
}

document.getElementById("tick-all")?.addEventListener("change", ({ target }) => {
  for (const box of form.querySelectorAll("[name=tick]")) box.checked = target.checked;
});

// Enter on a tick box would send the form.
form?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.type === "checkbox") event.preventDefault();
});

if (matchMedia("(hover: hover)").matches) menus[0]?.focus({ preventScroll: true });
