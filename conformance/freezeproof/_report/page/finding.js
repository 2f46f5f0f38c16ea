// The search lists links to what it finds. It hides nothing, so links and print always see the whole page.

const rows = [...document.querySelectorAll(".row")];
const form = document.getElementById("find");
const folded = (text) => text.normalize("NFKC").toLowerCase();
let texts;

function textsOf(row) {
  const failure = document.getElementById(`failure-${row.id}`);
  const parts = [...row.querySelectorAll(":scope > summary, .stated > :not(ul), .stated li, .check-name, .check > p")];
  return [...parts, ...(failure?.querySelectorAll("dd") ?? [])].map((each) => each.textContent.replace(/\s+/g, " ").trim());
}

function find() {
  texts ??= new Map(rows.map((row) => [row, textsOf(row)]));
  const words = folded(form.elements.text.value).split(/\s+/).filter(Boolean);
  const verdict = form.elements.verdict.value;
  const asked = words.length > 0 || verdict !== "";
  const has = (row) => words.every((word) => texts.get(row).some((text) => folded(text).includes(word)));
  const found = asked ? rows.filter((row) => [row.dataset.verdict, ""].includes(verdict) && has(row)) : [];
  document.getElementById("found-count").textContent = asked ? `${found.length} of ${rows.length} found` : "";
  document.getElementById("found").replaceChildren(...found.map((row) => result(row, words)));
}

function result(row, words) {
  const [item, verdict] = [element("li"), row.dataset.verdict];
  const score = (text) => words.filter((word) => folded(text).includes(word)).length;
  const best = texts.get(row).reduce((one, other) => (score(other) > score(one) ? other : one));
  const text = best.replace(`${verdict} ${row.id}`, "");
  const start = Math.max(0, folded(text).indexOf(words[0] ?? "") - 80);
  const target = verdict === "FAIL" ? `failure-${row.id}` : row.id;
  item.append(element("span", `badge ${verdict}`, verdict), " ", linkTo(target, "", row.id), " ");
  item.append(element("span", "muted", `${start ? "…" : ""}${text.slice(start, start + 220)}`));
  return item;
}

form.hidden = false;
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  const given = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `#find?${new URLSearchParams(given)}`);
  find();
});
