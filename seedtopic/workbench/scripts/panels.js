// The parts of a view that are fetched after it.
import { patch } from "patch";
import { get, oneAtATime } from "server";

const loaders = new WeakMap();

// Fill an element from the address that `addressOf` gives when its turn comes. No address empties it.
export function fill(element, addressOf) {
  if (!loaders.has(element)) loaders.set(element, oneAtATime(() => load(element, addressOf())));
  return loaders.get(element)();
}

async function load(element, address) {
  element.ariaBusy = "true";
  try {
    patch(element, address ? await get(address) : "");
  } catch (error) {
    const note = Object.assign(document.createElement("p"), { className: "alert", textContent: error.message });
    element.replaceChildren(note);
  }
  element.ariaBusy = null;
}

export function fillPanels() {
  for (const panel of document.querySelectorAll("[data-panel]")) {
    if (!panel.closest("details:not([open])")) fill(panel, () => panel.dataset.panel);
  }
}

document.addEventListener("toggle", fillPanels, true);
