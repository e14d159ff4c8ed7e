// Show the view that the address names, and keep it up to date.
import { complain, dismiss } from "messages";
import { fillPanels } from "panels";
import { patch } from "patch";
import { get, oneAtATime } from "server";

const RETRY_MILLISECONDS = 2000;
const app = document.querySelector("#app");
let isNewPlace = true;

export const refresh = oneAtATime(async () => {
  const asked = location.hash;
  const html = await get(`/view/${viewNamedBy(asked)}`);
  if (asked !== location.hash) return;
  if (isNewPlace) app.querySelector("main")?.remove();
  patch(app, html);
  const main = app.querySelector("main");
  if (main.dataset.route) history.replaceState(null, "", main.dataset.route);
  if (isNewPlace) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  isNewPlace = false;
  fillPanels();
});

export function go(route) {
  if (route !== location.hash) history.pushState(null, "", route);
  return arrive();
}

// The views that the report shares link to a topic by its position.
function viewNamedBy(hash) {
  const route = hash.slice(1).replace(/^topic-(\d+)$/, "topic?position=$1");
  return /^[a-z]+(\?|$)/.test(route) ? route : "topics";
}

async function arrive() {
  isNewPlace = true;
  try {
    await refresh();
  } catch (error) {
    complain(error);
    // A mistyped address must not leave the page blank.
    if (!shownVersion() && location.hash !== "#topics") await go("#topics");
  }
}

// Refits, and edits in other tabs. A hidden tab asks nothing, since a browser has few connections.
export async function follow() {
  await arrive();
  for (let wasLost = false; ; ) {
    if (document.hidden) await new Promise((shown) => document.addEventListener("visibilitychange", shown, { once: true }));
    try {
      const version = await get(`/news?version=${shownVersion() ?? 0}`);
      if (version !== shownVersion()) await refresh();
      if (wasLost) dismiss();
      wasLost = false;
    } catch (error) {
      complain(error);
      wasLost = true;
      await new Promise((later) => setTimeout(later, RETRY_MILLISECONDS));
    }
  }
}

function shownVersion() {
  return app.querySelector("header")?.dataset.version;
}

addEventListener("hashchange", arrive);
