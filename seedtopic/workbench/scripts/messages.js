// Errors, which stay until they are dismissed or the next edit works.
const box = document.querySelector("#message");

export function complain(error) {
  box.querySelector("span").textContent = error.message;
  box.hidden = false;
}

export function dismiss() {
  box.hidden = true;
}

box.querySelector("button").addEventListener("click", dismiss);
