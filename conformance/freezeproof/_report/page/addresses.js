// Keeps the page's address and what is open in step, both ways.

function addressOf(id) {
  return `#${encodeURIComponent(id).replaceAll("%2F", "/")}`;
}

function decoded(hash) {
  try {
    return decodeURIComponent(hash.slice(1));
  } catch {
    return "";
  }
}

async function follow() {
  if (location.hash.startsWith("#find")) {
    const given = new URLSearchParams(location.hash.split("?")[1]);
    for (const name of ["text", "verdict"]) form.elements[name].value = given.get(name) ?? "";
    find();
    form.scrollIntoView();
    return;
  }
  const id = decoded(location.hash);
  const [, rowId, run] = id.match(/^(.*)(\/run-[0-9a-f]{8})(\/step-\d+)?$/s) ?? [];
  const row = rows.find((each) => each.id === rowId);
  if (row) {
    await drawRow(row);
    const holder = document.getElementById(rowId + run);
    if (holder) row.open = holder.open = true;
    holder?.draw();
  }
  const target = document.getElementById(id) ?? document.getElementById(rowId + run); // The step may be left out.
  if (!target) return;
  for (let at = target; at; at = at.parentElement) if (at.tagName === "DETAILS") at.open = true;
  const isStep = target.classList.contains("step");
  if (isStep) target.querySelector("details")?.setAttribute("open", "");
  document.querySelector(".addressed")?.classList.remove("addressed");
  target.classList.add("addressed");
  target.scrollIntoView({ block: isStep ? "center" : "start" });
  target.querySelector("summary, a")?.focus({ preventScroll: true });
}

addEventListener("hashchange", follow);
document.addEventListener("click", ({ target }) => {
  const opening = target.closest("summary")?.parentElement;
  if (opening?.id && !opening.open) history.replaceState(null, "", addressOf(opening.id));
  if (target.closest("a")?.hash === location.hash) follow();
});
for (const row of rows) row.addEventListener("toggle", () => row.open && drawRow(row));

// Paper has nothing to click, so what a reviewer signs for is opened for it.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("details:not([open], .long, .bearing, .section, .check details)")];
  for (const each of openedForPrint) each.open = true;
});
addEventListener("afterprint", () => openedForPrint.forEach((each) => (each.open = false)));
follow();
