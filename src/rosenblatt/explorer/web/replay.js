// Plays recorded runs. It stands in for Python, and answers the page with HTML that Python drew beforehand.

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Of the runs that have this setting, the one whose other settings are most like the present run's.
function nearestRun(runs, present, label, setting) {
  const likeness = (run) => {
    const shared = Object.keys(run.settings).filter((name) => run.settings[name] === present.settings[name]);
    return shared.length;
  };
  const candidates = runs.filter((run) => run.settings[label] === setting);
  return candidates.sort((one, other) => likeness(other) - likeness(one))[0] ?? present;
}

function atItsEnd(run) {
  return { run, frame: run.frames.length - 1 };
}

function replay(root, { opening, runs, pieces }) {
  const tabs = {}; // Each lesson's run and frame.
  for (const title of Object.keys(runs)) tabs[title] = atItsEnd(runs[title].find((run) => run.isDefault));
  let open = opening;
  let shown = {};

  function carryOut([action, name, value]) {
    const { run } = tabs[open];
    if (action === "open") open = name;
    else if (action === "frame") tabs[open].frame = Math.round(value * (run.frames.length - 1));
    else if (action === "set") tabs[open] = atItsEnd(nearestRun(runs[open], run, name, value));
  }

  function answer(actions) {
    actions.forEach(carryOut);
    const { run, frame } = tabs[open];
    const changed = Object.entries(run.frames[frame]).filter(([name, piece]) => shown[name] !== piece);
    shown = run.frames[frame];
    return Object.fromEntries(changed.map(([name, piece]) => [name, pieces[piece]]));
  }

  const page = start(root, ({ actions }) => Promise.resolve(actions).then(answer).then((regions) => page.receive(regions)));
}

const main = document.querySelector("main");
replay(main, await unpack(document.querySelector("#recording").textContent));
if (!main.matches(".window") && window.frameElement) {
  new ResizeObserver(() => (frameElement.style.height = `${main.offsetHeight + 1}px`)).observe(main);
}
