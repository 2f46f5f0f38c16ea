// Draws the runs of a check. All that comes from a history goes in through textContent, so it can only be text.

function element(tag, className, text) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.textContent = text ?? "";
  return made;
}

function linkTo(id, className, text) {
  const link = element("a", className, text);
  link.href = addressOf(id);
  return link;
}

async function runsOf(check) {
  const holder = [...document.querySelectorAll("template")].find((each) => each.dataset.check === check);
  const bytes = Uint8Array.from(atob(holder.dataset.history), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Bodies are shown as they were sent. Parsing one would round its large numbers.
function raw(data) {
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const given = Object.entries(data).filter(([, value]) => value !== "" && value !== null);
  return given.map(([name, value]) => `${name}: ${text(value)}`).join("\n");
}

function drawStep([number, time, kind, party, to, words, role, data], lanes, runId) {
  const [from, until] = [party, to ?? party].map((each) => lanes.indexOf(each));
  const step = element("li", `step ${kind} ${role}`);
  step.id = `${runId}/step-${number}`;
  const track = element("span", "track");
  track.style.setProperty("--first", Math.min(from, until));
  track.style.setProperty("--span", Math.abs(from - until));
  track.append(element("span", from === until ? "mark" : `arrow ${from < until ? "right" : "left"}`));
  const details = raw(data);
  const label = element(details ? "summary" : "div", "label");
  label.append(element("span", "parties", to ? `${party} → ${to}` : party), " ", words);
  const body = details ? element("details") : label;
  if (details) body.append(label, element("pre", "raw", details));
  step.append(linkTo(step.id, "number", number), element("span", "time", `${time} ms`), track, body);
  return step;
}

function drawChart(run, runId) {
  const lanes = [...new Set(run.steps.flatMap(([, , , party, to]) => [party, to ?? party]))];
  const chart = element("div", "chart");
  chart.tabIndex = 0;
  chart.setAttribute("role", "group");
  chart.setAttribute("aria-label", `Timeline of ${run.name}`);
  chart.style.setProperty("--lanes", lanes.length);
  const heads = element("div", "lanes");
  heads.append(...lanes.map((lane) => element("span", "", lane)));
  const steps = element("ol", "bare");
  steps.append(...run.steps.map((step) => drawStep(step, lanes, runId)));
  chart.append(heads, steps);
  return chart;
}

function drawRun(holder, run) {
  if (holder.dataset.drawn) return;
  holder.dataset.drawn = "yes";
  const say = (text, className) => holder.append(element("p", className, text));
  if (run.reason) holder.append(element("pre", "warning", run.reason));
  say(run.faults.length ? `Faults in this run: ${run.faults.join("; ")}.` : "No fault was injected in this run.", "faults");
  if (run.window) say(`${run.window}.`);
  if (run.assertions.length) {
    const [passed, list] = [element("details", "assertions"), element("ul", "notes")];
    list.append(...run.assertions.map(([text, assumed]) => element("li", "", assumed ? `${text} (assumed)` : text)));
    passed.append(element("summary", "", `Assertions that passed: ${run.assertions.length}`), list);
    holder.append(passed);
  }
  if (run.omitted) say(`${run.omitted} steps of this long history are left out.`, "muted");
  if (run.file) say(`This run passed, so its requests and replies are only in the evidence folder, in ${run.file}.`, "muted");
  const polling = run.steps.filter((step) => step[6] === "polling").length;
  if (polling) {
    const [label, box] = [element("label", "with-polling"), element("input")];
    box.type = "checkbox";
    label.append(box, ` Show ${polling} steps of polling`);
    holder.append(label);
  }
  const chart = holder.appendChild(drawChart(run, holder.id));
  const focus = chart.querySelector(".violated") ?? chart.querySelector(".fault");
  if (focus) chart.scrollTop = focus.offsetTop - chart.clientHeight * 0.7;
}

const drawings = new Map();

async function drawCheck(check, rowId) {
  for (const run of await runsOf(check.dataset.check)) {
    const [holder, summary] = [element("details", "run"), element("summary")];
    holder.id = `${rowId}/run-${run.mark}`;
    summary.append(element("span", `badge ${run.verdict}`, run.verdict), " ", run.name);
    holder.append(summary);
    holder.draw = () => drawRun(holder, run);
    holder.addEventListener("toggle", () => holder.open && holder.draw());
    check.append(holder);
  }
}

function drawRow(row) {
  const checks = () => [...row.querySelectorAll(".check[data-check]")].map((check) => drawCheck(check, row.id));
  if (!drawings.has(row)) drawings.set(row, Promise.all(checks()));
  return drawings.get(row);
}
