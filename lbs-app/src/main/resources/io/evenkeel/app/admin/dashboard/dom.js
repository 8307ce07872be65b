// Builds and updates elements. A string only ever becomes a text node or an attribute's value, never markup.

const SVG_TAGS = new Set(["svg", "rect"]);

/** `h("a.big", {href}, "text")`. Attributes are optional, and false or null leaves out an attribute or a child. So does an empty child. */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) {
    element.classList.add(...classes);
  }
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [attribute, value] of Object.entries(attributes).filter(([, value]) => isShown(value))) {
    element.setAttribute(attribute, value);
  }
  element.append(...rest.flat(Infinity).filter((child) => isShown(child) && child !== ""));
  return element;
}

function isShown(value) {
  return value !== false && value != null;
}

/** Gives `parent` these children by changing only what differs, so that focus and selected text survive an update. */
export function show(parent, ...children) {
  const focused = parent.contains(document.activeElement) && identity(document.activeElement);
  morph(parent, h("div", children));
  if (focused && identity(document.activeElement) !== focused) {
    [...parent.querySelectorAll("a, button")].find((other) => identity(other) === focused)?.focus({ preventScroll: true });
  }
}

/** What a link or a button is to its reader, wherever an update moves it. */
function identity(element) {
  return `${element.tagName} ${element.closest("[data-key]")?.dataset.key} ${element.textContent.slice(0, 300)}`;
}

function morph(parent, model) {
  const wanted = [...model.childNodes];
  wanted.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) {
      parent.append(fresh);
    } else if (old.isEqualNode(fresh)) {
      return;
    } else if (old instanceof Element && old.nodeName === fresh.nodeName) {
      copyAttributes(old, fresh);
      morph(old, fresh);
    } else {
      old.replaceWith(fresh);
    }
  });
  while (parent.childNodes.length > wanted.length) {
    parent.lastChild.remove();
  }
}

function copyAttributes(old, fresh) {
  old.getAttributeNames().filter((name) => !fresh.hasAttribute(name)).forEach((name) => old.removeAttribute(name));
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) {
      old.setAttribute(name, value);
    }
  }
}
