// The first click of a double click can put another button under the pointer, so the second one is dropped.
if (!window.deckfluxGuardsClicks) {
  window.deckfluxGuardsClicks = true;
  let last = null;
  document.addEventListener("click", (click) => {
    if (!click.detail || !click.target.closest('[data-testid="stButton"]')) return;
    const near = last && 8 > Math.hypot(click.clientX - last.clientX, click.clientY - last.clientY);
    if (near && 500 > click.timeStamp - last.timeStamp) click.stopImmediatePropagation();
    else last = click;
  }, true);
}

// The check of an upload appears below the uploaders, which can be out of sight.
if (!window.deckfluxShowsChecks) {
  window.deckfluxShowsChecks = true;
  let seen = "";
  new MutationObserver(() => {
    const check = document.querySelector(".st-key-check");
    if (check && check.innerText !== seen) check.scrollIntoView({ block: "nearest" });
    seen = check ? check.innerText : "";
  }).observe(document.body, { childList: true, subtree: true });
}
