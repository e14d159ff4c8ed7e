// A key presses the button or link that names it in data-press. Ctrl+Z is undo.

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  // A held key must not label documents that nobody has read.
  if (event.altKey || event.repeat) return;
  const key = event.ctrlKey || event.metaKey ? `Control+${event.key}` : event.key;
  const target = document.querySelector(`[data-press="${CSS.escape(key)}"]`);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else target.click();
});
