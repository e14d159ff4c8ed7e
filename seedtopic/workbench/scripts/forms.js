// A form with data-action makes an edit, and one with data-filter changes the view as it is filled in.
import { complain, dismiss } from "messages";
import { fill } from "panels";
import { post } from "server";
import { go, refresh } from "views";

const sending = new WeakSet();

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (!form.dataset.action || sending.has(form)) return;
  const fields = new URLSearchParams(new FormData(form, event.submitter));
  sending.add(form);
  document.body.classList.add("waiting");
  form.querySelector(".primary")?.setAttribute("aria-busy", "true");
  try {
    const next = (await post(`/do/${form.dataset.action}`, fields)) || form.dataset.then;
    dismiss();
    clear(form, fields);
    await (next ? go(next) : refresh());
  } catch (error) {
    complain(error);
    await refresh().catch(complain);
  }
  form.querySelector(".primary")?.removeAttribute("aria-busy");
  document.body.classList.remove("waiting");
  sending.delete(form);
});

document.addEventListener("input", ({ target }) => {
  const form = target.form;
  if (form?.dataset.filter) {
    const filled = [...new FormData(form)].filter(([, value]) => value);
    history.replaceState(null, "", `#${form.dataset.filter}?${new URLSearchParams(filled)}`);
    refresh().catch(complain);
  } else if (target.matches("[data-action] select")) {
    form.requestSubmit();
  } else if (target.name === "seeds") {
    showMatches(form);
  }
});

// What was typed while the edit was on its way stays.
function clear(form, sent) {
  for (const field of form.querySelectorAll("input:not([type])")) {
    if (field.value === sent.get(field.name)) field.value = field.defaultValue;
  }
  showMatches(form);
}

function showMatches(form) {
  const matches = form.querySelector(".matches");
  if (!matches) return;
  fill(matches, () => form.elements.seeds.value.trim() && `/panel/matches?${new URLSearchParams(new FormData(form))}`);
}
