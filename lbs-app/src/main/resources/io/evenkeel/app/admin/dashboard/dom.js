// Builds and updates elements. A string only ever becomes a text node or an attribute's value, never markup.

const SVG_TAGS = new Set(["svg", "rect"]);

/** `h("a.big", {href}, "text")`. Attributes are optional, and false or null leaves out an attribute or a child. */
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
  element.append(...rest.flat(Infinity).filter(isShown));
  return element;
}

function isShown(value) {
  return value !== false && value != null;
}

/** Gives `parent` these children by changing only what differs, so that focus and selected text survive an update. */
export function show(parent, ...children) {
  morph(parent, h("div", children));
}

function morph(parent, model) {
  const wanted = [...model.childNodes];
  wanted.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) {
      parent.append(fresh);
    } else if (old.isEqualNode(fresh)) {
      return;
    } else if (old instanceof Element && old.cloneNode().isEqualNode(fresh.cloneNode())) {
      morph(old, fresh);
    } else {
      replace(old, fresh);
    }
  });
  while (parent.childNodes.length > wanted.length) {
    parent.lastChild.remove();
  }
}

function replace(old, fresh) {
  const focused = old === document.activeElement;
  old.replaceWith(fresh);
  if (focused) {
    fresh.focus?.({ preventScroll: true });
  }
}
