// The only way that this app makes elements. Strings become text nodes, never markup.

/** An element such as h("a.title", { href, onclick }, "text"). Empty children are skipped. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, content);
}

/** Replace an element's children. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(present));
  return element;
}

/** A link to another site. Anything but an http(s) address stays plain text. */
export function externalLink(address, text) {
  if (!/^https?:\/\//i.test(address)) return h("span", address);
  return h("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, text);
}

export function section(title, ...children) {
  return h("section.block", h("h2", title), children);
}

export function notice(title, ...children) {
  return h("div.notice", h("strong", title), children);
}

/** Handlers that run `action` on a click, Enter or Space, for what cannot be a <button>. */
export function pressable(action) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    action(event);
  };
  return { role: "button", tabindex: 0, onclick: action, onkeydown };
}

function present(value) {
  return value !== null && value !== undefined && value !== false;
}
