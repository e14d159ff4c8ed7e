// A file may take a while to make, or fail, so it is fetched first and saved afterwards.
import { complain } from "messages";
import { request } from "server";

const KEPT_MILLISECONDS = 60_000;

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-download]");
  if (!button) return;
  const { download } = button.dataset;
  button.ariaBusy = "true";
  try {
    const file = URL.createObjectURL(await (await request(`/download/${download}`)).blob());
    Object.assign(document.createElement("a"), { href: file, download: download.split("?")[0] }).click();
    setTimeout(() => URL.revokeObjectURL(file), KEPT_MILLISECONDS);
  } catch (error) {
    complain(error);
  }
  button.ariaBusy = null;
});
