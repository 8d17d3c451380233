// In a round, tells the server whether this page is in front of its participant. Someone who gives
// their place back to the recruiter must leave the page to do so, and their replacement is let in.

const REPORT_MS = 15_000;
const address = document.body.dataset.presence;
let wasHere = null;

function report(isHere = !document.hidden && document.hasFocus()) {
  // Going on to the next page is not leaving.
  const isMovingOn = document.querySelector("form[aria-busy=true]");
  if (!isHere && (wasHere === false || isMovingOn)) return;
  wasHere = isHere;
  navigator.sendBeacon(address, new URLSearchParams({ action: isHere ? "here" : "away" }));
}

for (const name of ["focus", "blur", "visibilitychange"]) addEventListener(name, () => report());
addEventListener("pagehide", () => report(false));
setInterval(report, REPORT_MS);
report();
