// The explorer's page. It sends Python what the student does, and shows the HTML that comes back.

const PATIENCE = 2500; // Milliseconds without an answer, after which the page says so.
const FONT_SIZE = 13; // Charts are drawn for text of this many pixels, and grow with the page's.
const MOST_PLAYED_FRAMES = 250; // Play skips frames of a longer run.
const PLAY_TIME = 12000; // Milliseconds that a whole run should take to play,
const SHORTEST_FRAME = 50; // though no frame is shown for less than this,
const LONGEST_FRAME = 1200; // or for longer than this.
const CROSSHAIR_STEPS = 50; // Presses of an arrow key that take the crosshair across the plane.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

// Makes a node's children like another's, keeping those that it can, so that focus and dragging survive.
function morph(node, model) {
  while (node.childNodes.length > model.childNodes.length) node.lastChild.remove();
  [...model.childNodes].forEach((wanted, place) => {
    const child = node.childNodes[place];
    if (!child) {
      node.append(wanted);
    } else if (child.nodeName !== wanted.nodeName || child.type !== wanted.type || child.name !== wanted.name) {
      child.replaceWith(wanted);
    } else if (wanted.nodeType === Node.ELEMENT_NODE) {
      copyAttributes(child, wanted);
      morph(child, wanted);
    } else {
      child.data = wanted.data;
    }
  });
}

function copyAttributes(element, model) {
  for (const { name } of [...element.attributes]) {
    if (!model.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

// Where a mouse event lies in its target, as shares of the width and the height.
function sharesOf({ target, clientX, clientY }) {
  const { left, top, width, height } = target.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height];
}

// The tab's storage. A browser may refuse it, and then a reload starts afresh.
function storage() {
  try {
    return sessionStorage;
  } catch {
    return null;
  }
}

// Runs the page inside `root`. `send` takes a message to Python.
// `slow` is what to say while an answer is overdue. `key` names the place where the state outlasts a reload.
// Gives back `receive`, for Python's answers, and `fail`, for a lost connection.
function start(root, send, { slow = "", key = null } = {}) {
  root.innerHTML = '<p class="not-live" role="alert" hidden></p><div data-region="page"></div>';
  const find = (selector) => root.querySelector(selector);
  const timeline = () => find("[data-action=frame]");
  const queue = []; // Actions that have not been sent yet.
  let waiting = false; // Whether a message has not been answered yet.
  let lost = false; // Whether the connection has gone for good.
  let sentSizes = null; // The charts' sizes as Python last heard them, in JSON.
  let warningTimer = null;
  let playTimer = null;
  let typedIn = null; // The text box that holds typing which has not been sent yet.
  let crosshair = [0.5, 0.5]; // Where the keyboard points on the plane, as shares of it.

  // Talking to Python

  function warn(text) {
    const notice = find(".not-live");
    notice.textContent = text;
    notice.hidden = !text;
    root.classList.toggle("stale", Boolean(text));
  }

  function fail(text) {
    lost = true;
    clearTimeout(warningTimer);
    clearTimeout(playTimer);
    warn(text);
  }

  function setWaiting(value) {
    waiting = value;
    root.ariaBusy = value;
  }

  function chartSizes() {
    const zoom = parseFloat(getComputedStyle(root).fontSize) / FONT_SIZE;
    const sizes = {};
    for (const chart of root.querySelectorAll("[data-size]")) {
      if (!chart.clientWidth) continue;
      sizes[chart.dataset.size] = [Math.round(chart.clientWidth / zoom), Math.round(chart.clientHeight / zoom)];
    }
    return sizes;
  }

  // One message is under way at a time, so that a dragged slider leaves no backlog.
  function flush() {
    if (waiting || lost) return;
    const sizes = chartSizes();
    if (!queue.length && JSON.stringify(sizes) === sentSizes) return;
    setWaiting(true);
    sentSizes = JSON.stringify(sizes);
    warningTimer = setTimeout(warn, PATIENCE, slow);
    send({ actions: queue.splice(0), sizes }).catch(() => fail("Not live: Python has stopped."));
  }

  // Of a slider's moves in a row, only the last is sent.
  function act(action, name, value) {
    const [lastAction, lastName] = queue.at(-1) ?? [];
    const isSlider = action === "frame" || action === "slide";
    if (isSlider && lastAction === action && lastName === name) queue.pop();
    queue.push([action, name, value]);
    flush();
  }

  function receive({ state, ...regions }) {
    if (state) storage()?.setItem(key, state);
    clearTimeout(warningTimer);
    setWaiting(false);
    warn("");
    for (const [name, html] of Object.entries(regions)) {
      const wanted = document.createElement("div");
      wanted.innerHTML = html;
      morph(find(`[data-region=${name}]`), wanted);
    }
    if (regions.controls) find(".refusal:not(:empty)")?.scrollIntoView({ block: "nearest" });
    if (!queue.length) resetControls();
    flush();
  }

  // Makes each control show the value that the run was made with.
  function resetControls() {
    for (const input of root.querySelectorAll("input")) {
      input.checked = input.defaultChecked;
      const differs = input.defaultValue && input.value !== input.defaultValue;
      if (differs && input !== typedIn) input.value = input.defaultValue;
    }
    for (const option of root.querySelectorAll("option[selected]")) option.selected = true;
  }

  // Playing a run

  // A place is sent as a share of the run, which stays right even if a new run is on its way.
  function show(frame) {
    timeline().value = frame;
    const last = Number(timeline().max);
    act("frame", "", last ? timeline().valueAsNumber / last : 0);
  }

  function pause() {
    clearTimeout(playTimer);
    playTimer = null;
    find(".play").setAttribute("aria-label", "Play");
  }

  // Shows the next frame, once Python has answered for this one, and sets a timer for the one after.
  function play() {
    find(".play").setAttribute("aria-label", "Pause");
    if (waiting) {
      playTimer = setTimeout(play, 10);
      return;
    }
    const frame = timeline().valueAsNumber;
    const last = Number(timeline().max);
    show(frame === last ? 0 : frame + Math.ceil(last / MOST_PLAYED_FRAMES));
    if (timeline().valueAsNumber === last) pause();
    else playTimer = setTimeout(play, clamp(PLAY_TIME / last, SHORTEST_FRAME, LONGEST_FRAME));
  }

  function seek(frame) {
    pause();
    show(frame);
  }

  // What the student does

  function change(action, name, value) {
    pause();
    act(action, name, value);
  }

  function commit(input) {
    typedIn = null;
    if (input === timeline()) seek(input.value);
    else change(input.dataset.action ?? "set", input.name, input.type === "checkbox" ? input.checked : input.value);
  }

  function press(button) {
    if (button.matches(".play")) {
      if (playTimer) pause();
      else play();
    } else if (button.matches(".copy")) {
      getSelection().selectAllChildren(find("pre"));
      navigator.clipboard?.writeText(find("pre").textContent).catch(() => {});
    } else if (button.dataset.action) {
      change(button.dataset.action, button.name, null);
    } else if (button.dataset.step) {
      seek(timeline().valueAsNumber + Number(button.dataset.step));
    }
  }

  function moveCrosshair(across, down) {
    const [x, y] = crosshair;
    crosshair = [clamp(x + across / CROSSHAIR_STEPS, 0, 1), clamp(y + down / CROSSHAIR_STEPS, 0, 1)];
    root.style.setProperty("--cross-x", `${100 * crosshair[0]}%`);
    root.style.setProperty("--cross-y", `${100 * crosshair[1]}%`);
  }

  // Gives back whether the key meant something to its target.
  function handleKey(target, key) {
    const [across, down] = ARROWS[key] ?? [0, 0];
    if (target.type === "text" && (down || key === "Enter")) {
      if (target === typedIn) commit(target);
      if (down) change("nudge", target.name, -down);
    } else if (target.matches(".pointer") && (key === "Enter" || key === " ")) {
      change("click", "", crosshair);
    } else if (target.matches(".pointer") && (across || down)) {
      moveCrosshair(across, down);
    } else if (target.matches("[role=tab]") && across) {
      const other = target.nextElementSibling ?? target.previousElementSibling;
      other.focus();
      other.click();
    } else {
      return false;
    }
    return true;
  }

  root.addEventListener("submit", (event) => event.preventDefault());
  root.addEventListener("input", ({ target }) => {
    if (target.type === "text") typedIn = target;
    else commit(target);
  });
  root.addEventListener("focusout", ({ target }) => {
    if (target === typedIn) commit(target);
  });
  // While a new run is on its way the thumb is where the last run left it, and a press on it makes no input event.
  root.addEventListener("pointerdown", (event) => {
    if (event.target !== timeline() || !waiting) return;
    const [across] = sharesOf(event);
    change("frame", "", clamp(across, 0, 1));
  });
  root.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (event.target.matches(".pointer")) change("click", "", sharesOf(event));
    else if (button) press(button);
  });
  root.addEventListener("keydown", (event) => {
    if (handleKey(event.target, event.key)) event.preventDefault();
    // JupyterLab has uses of its own for plain keys: the left arrow would take the focus to another cell.
    if (!(event.ctrlKey || event.metaKey || event.altKey || event.shiftKey)) event.stopPropagation();
  });

  const earlier = key && storage()?.getItem(key);
  if (earlier) queue.push(["resume", "", earlier]);
  new ResizeObserver(flush).observe(root);
  flush();
  return { receive, fail };
}

// In a browser's tab, over a socket that carries the page's own token.
function connect(root) {
  const socket = new WebSocket(`ws://${location.host}/ws${location.search}`);
  const opened = new Promise((resolve) => (socket.onopen = resolve));
  const send = (message) => opened.then(() => socket.send(JSON.stringify(message)));
  const page = start(root, send, { slow: "Python is still working on this run.", key: location.search });
  socket.onmessage = ({ data }) => page.receive(JSON.parse(data));
  socket.onclose = () => page.fail("Not live: the connection has closed. Reload, or run rosenblatt explore again.");
}

// In a notebook, as an anywidget. A book may draw the widget with no kernel, so it replaces the recording only once
// Python has answered.
function render({ model, el }) {
  const view = Math.random().toString(36);
  const recording = model.get("recording");
  el.innerHTML = '<style></style><div class="rosenblatt" data-lm-suppress-shortcuts hidden></div>';
  const [style, root] = el.children;
  // JupyterLab would take the arrow keys. It gets its shortcuts back while Ctrl or Cmd is down, so that Ctrl+S saves.
  root.onkeydown = root.onkeyup = ({ ctrlKey, metaKey }) => {
    root.toggleAttribute("data-lm-suppress-shortcuts", !ctrlKey && !metaKey);
  };
  const slow = "Not live: Python has not answered. It may be busy, or have stopped.";
  const page = start(root, async (message) => model.send({ view, ...message }), { slow, key: recording });
  model.on("msg:custom", (answer) => {
    if (answer.view !== view) return;
    if (root.hidden) style.textContent = `.${recording} { display: none }`;
    root.hidden = false;
    page.receive(answer.regions);
  });
}

export default { render };
