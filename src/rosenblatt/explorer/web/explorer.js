// The explorer's page. It sends Python what the student does, and shows the HTML that comes back.

const PATIENCE = 2500; // Milliseconds without an answer, after which the page says that it is not live.

// Makes a node's children like another's, keeping those that it can, so that focus and dragging survive.
function morph(node, model) {
  while (node.childNodes.length > model.childNodes.length) node.lastChild.remove();
  [...model.childNodes].forEach((wanted, place) => {
    const child = node.childNodes[place];
    if (!child) return node.append(wanted);
    if (child.nodeName !== wanted.nodeName || child.type !== wanted.type || child.name !== wanted.name) {
      return child.replaceWith(wanted);
    }
    if (!wanted.attributes) return void (child.data = wanted.data);
    for (const { name } of [...child.attributes]) if (!wanted.hasAttribute(name)) child.removeAttribute(name);
    for (const { name, value } of wanted.attributes) {
      if (child.getAttribute(name) !== value) child.setAttribute(name, value);
    }
    morph(child, wanted);
  });
}

// `send` takes a message to Python. Gives back `receive`, for its answers, and `fail`, for a lost connection.
function start(root, send) {
  root.innerHTML = '<p class="not-live" role="alert" hidden></p><div data-region="page"></div>';
  const find = (selector) => root.querySelector(selector);
  const bar = () => find("[data-action=frame]");
  const queue = [];
  let waiting = false, lost = false, measured, patience, playing, typedIn, cross = [0.5, 0.5];

  function warn(text) {
    Object.assign(find(".not-live"), { textContent: text, hidden: !text });
    root.classList.toggle("stale", Boolean(text));
  }

  function fail(text) {
    lost = true;
    clearTimeout(patience);
    clearTimeout(playing);
    warn(text);
  }

  // Charts are drawn for 13-pixel text, and grow with it.
  function sizes() {
    const zoom = parseFloat(getComputedStyle(root).fontSize) / 13;
    const shown = [...root.querySelectorAll("[data-size]")].filter((chart) => chart.clientWidth);
    const size = (chart) => [chart.clientWidth, chart.clientHeight].map((pixels) => Math.round(pixels / zoom));
    return Object.fromEntries(shown.map((chart) => [chart.dataset.size, size(chart)]));
  }

  // One message is under way at a time, so that a dragged slider leaves no backlog.
  function flush() {
    if (waiting || lost || !(queue.length || JSON.stringify(sizes()) !== measured)) return;
    waiting = root.ariaBusy = true;
    measured = JSON.stringify(sizes());
    patience = setTimeout(warn, PATIENCE, "Not live: Python has not answered. It may be busy, or have stopped.");
    send({ actions: queue.splice(0), sizes: sizes() }).catch(() => fail("Not live: Python has stopped."));
  }

  function act(action, name, value) {
    const last = queue.at(-1);
    if (["frame", "slide"].includes(action) && last?.[0] === action && last[1] === name) queue.pop();
    queue.push([action, name, value]);
    flush();
  }

  function receive(regions) {
    clearTimeout(patience);
    waiting = root.ariaBusy = false;
    warn("");
    for (const [name, html] of Object.entries(regions)) {
      morph(find(`[data-region=${name}]`), Object.assign(document.createElement("div"), { innerHTML: html }));
    }
    if (!queue.length) {
      // Each control shows the value that the run was made with.
      for (const input of root.querySelectorAll("input")) {
        input.checked = input.defaultChecked;
        if (input !== typedIn && input.value !== input.defaultValue && input.defaultValue) input.value = input.defaultValue;
      }
      for (const option of root.querySelectorAll("option[selected]")) option.selected = true;
    }
    flush();
  }

  // A place is sent as a share of the run, which stays right even if a new run is on its way.
  function show(frame) {
    bar().value = frame;
    act("frame", "", bar().value / bar().max || 0);
  }

  function play(on) {
    clearTimeout(playing);
    playing = null;
    find(".play").setAttribute("aria-label", on ? "Pause" : "Play");
    if (!on) return;
    const [frame, last] = [bar().valueAsNumber, Number(bar().max)];
    if (waiting) return void (playing = setTimeout(play, 10, true));
    show(frame === last ? 0 : frame + Math.ceil(last / 250));
    if (bar().valueAsNumber === last) play(false);
    else playing = setTimeout(play, Math.min(1200, Math.max(50, 12000 / last)), true);
  }

  function seek(frame) {
    play(false);
    show(frame);
  }

  function change(action, name, value) {
    play(false);
    act(action, name, value);
  }

  function commit(input) {
    typedIn = null;
    if (input === bar()) return seek(input.value);
    change(input.dataset.action ?? "set", input.name, input.type === "checkbox" ? input.checked : input.value);
  }

  root.addEventListener("submit", (event) => event.preventDefault());
  root.addEventListener("input", ({ target }) => (target.type === "text" ? (typedIn = target) : commit(target)));
  root.addEventListener("focusout", ({ target }) => target === typedIn && commit(target));
  // While a new run is on its way the thumb is where the last run left it, and a press on it makes no input event.
  root.addEventListener("pointerdown", ({ target, clientX }) => {
    if (target !== bar() || !waiting) return;
    const { left, width } = target.getBoundingClientRect();
    change("frame", "", Math.min(1, Math.max(0, (clientX - left) / width)));
  });
  root.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (event.target.matches(".pointer")) {
      const { left, top, width, height } = event.target.getBoundingClientRect();
      change("click", "", [(event.clientX - left) / width, (event.clientY - top) / height]);
    } else if (button?.matches(".play")) play(!playing);
    else if (button?.matches(".copy")) {
      getSelection().selectAllChildren(find("pre"));
      navigator.clipboard?.writeText(find("pre").textContent).catch(() => {});
    } else if (button?.dataset.action) change(button.dataset.action, button.name, null);
    else if (button?.dataset.step) seek(bar().valueAsNumber + Number(button.dataset.step));
  });
  root.addEventListener("keydown", (event) => {
    const { target, key } = event;
    const [across, down] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key] ?? [0, 0];
    if (target.type === "text" && (down || key === "Enter")) {
      if (target === typedIn) commit(target);
      if (down) change("nudge", target.name, -down);
    } else if (target.matches(".pointer") && (key === "Enter" || key === " ")) change("click", "", cross);
    else if (target.matches(".pointer") && (across || down)) {
      cross = [cross[0] + across / 50, cross[1] + down / 50].map((share) => Math.min(1, Math.max(0, share)));
      cross.forEach((share, axis) => root.style.setProperty(`--cross-${"xy"[axis]}`, `${100 * share}%`));
    } else if (target.matches("[role=tab]") && across) {
      const other = target.nextElementSibling ?? target.previousElementSibling;
      other.focus();
      other.click();
    } else return;
    event.preventDefault();
  });

  new ResizeObserver(flush).observe(root);
  flush();
  return { receive, fail };
}

// In a browser's tab, over a socket that carries the page's own token.
function connect(root) {
  const socket = new WebSocket(`ws://${location.host}/ws${location.search}`);
  const opened = new Promise((resolve) => (socket.onopen = resolve));
  const page = start(root, (message) => opened.then(() => socket.send(JSON.stringify(message))));
  socket.onmessage = ({ data }) => page.receive(JSON.parse(data));
  socket.onclose = () => page.fail("Not live: the connection has closed. Reload, or run rosenblatt explore again.");
}

// In a notebook, as an anywidget.
function render({ model, el }) {
  const view = Math.random().toString(36);
  el.innerHTML = `<style>.${model.get("notice")} { display: none }</style>
    <div class="rosenblatt" data-lm-suppress-shortcuts></div>`;
  const page = start(el.lastChild, async (message) => model.send({ view, ...message }));
  model.on("msg:custom", (answer) => answer.view === view && page.receive(answer.regions));
}

export default { render };
