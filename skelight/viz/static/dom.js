// Small helpers for building the page. Strings always become text, and never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(label, onclick, properties = {}) {
  return element("button", { onclick, ...properties }, label);
}

export function swatch(background) {
  const made = element("i", { className: "swatch" });
  made.style.background = background;
  return made;
}

/** Call the action that a key names, such as "a" or "Ctrl+z", unless the user is typing. */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const action = actions[(event.ctrlKey || event.metaKey ? "Ctrl+" : "") + event.key];
    const isTyping = event.target.matches("input[type=search], select");
    if (!action || event.altKey || (isTyping && !event.ctrlKey && !event.metaKey)) return;
    event.preventDefault();
    action(event);
  });
}
