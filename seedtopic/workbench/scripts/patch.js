// Bring the page up to date in place, so that focus, scrolling and half-typed text survive.

export function patch(element, html) {
  const parsed = document.createElement("template");
  parsed.innerHTML = html;
  patchChildren(element, parsed.content);
}

function patchChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  const keys = new Set(wanted.map(keyOf));
  for (const child of [...old.childNodes]) {
    if (!keys.has(keyOf(child))) child.remove();
  }
  wanted.forEach((child, place) => {
    const present = old.childNodes[place] ?? null;
    if (present && keyOf(present) === keyOf(child)) patchNode(present, child);
    else old.insertBefore(child, present);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

function keyOf(node) {
  return `${node.nodeName} ${node.dataset?.key ?? ""}`;
}

function patchNode(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const chosen = fresh.value;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue; // the user folds and unfolds
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    else if (old.getAttribute(name) !== fresh.getAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
  }
  // These are filled by requests of their own.
  if (!fresh.matches("[data-panel], .matches")) patchChildren(old, fresh);
  if (old.matches("[data-action] select")) old.value = chosen;
}
