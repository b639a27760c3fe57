"use strict";
// Text from the graph reaches the page only through textContent and fillText, never as markup.

const $ = (id) => document.getElementById(id);
const { trained, points } = JSON.parse($("data").textContent);
const canvas = $("map");
const pen = canvas.getContext("2d");

const PALETTE = ["#3b6fe0", "#f0882b", "#25a46f", "#dc475b", "#8b5cd6", "#1fb0c9", "#d9b310", "#e574bb", "#8c6239", "#7fb83a", "#28407c", "#9c2756"];
const INK = "#1c2333";
const MAX_MATCHES = 50;
const HOVER_PIXELS = 12;

let view; // a point is drawn at (x * scale + left, y * scale + top)
let groups = [];
let selected = null;
let hovered = null;
let matches = null;
let drag = null;

const keyOf = (point) => `${point.type}:${point.id}`;
const titleOf = (point) => point.name || keyOf(point);
const detailOf = (point) => [point.name && keyOf(point), point.labels?.join(", ")].filter(Boolean).join(" · ");
const fold = (text) => text.normalize("NFD").replace(/[\p{Mn}\s]/gu, "").toLowerCase();
const screenX = (point) => point.x * view.scale + view.left;
const screenY = (point) => point.y * view.scale + view.top;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function swatchButton(colour, text, aside, onclick) {
  const button = Object.assign(element("button"), { onclick, title: text });
  const swatch = element("i");
  swatch.style.background = colour;
  button.append(swatch, element("span", text), element("small", aside));
  return button;
}

// Colouring

function groupBy(nameOf) {
  const members = new Map();
  for (const point of points) {
    const name = nameOf(point);
    if (!members.has(name)) members.set(name, []);
    members.get(name).push(point);
  }
  const unlabelled = members.get(undefined) ?? [];
  members.delete(undefined);
  const bySize = [...members].sort((a, b) => b[1].length - a[1].length);
  const named = bySize.slice(0, PALETTE.length).sort((a, b) => a[0].localeCompare(b[0], undefined, { numeric: true }));
  return [
    ...named.map(([name, points], i) => ({ name, points, colour: PALETTE[i] })),
    { name: "others", points: bySize.slice(PALETTE.length).flatMap(([, points]) => points), colour: "#7b8496", behind: true },
    { name: "no label", points: unlabelled, colour: "#ccd1db", behind: true },
  ].filter((group) => group.points.length > 0);
}

function recolour() {
  groups = groupBy($("colouring").value === "label" ? (point) => point.labels?.[0] : (point) => point.type);
  $("legend").replaceChildren(...groups.map((group) => {
    for (const point of group.points) point.group = group;
    const button = swatchButton(group.colour, group.name, group.points.length.toLocaleString("en"), () => {
      group.hidden = !group.hidden;
      button.ariaPressed = !group.hidden;
      draw();
    });
    button.ariaPressed = true;
    return button;
  }));
  showPanel();
}

// Drawing

function fitView() {
  const range = (axis) => {
    const values = Float32Array.from(points, (point) => point[axis]).sort();
    return { size: values.at(-1) - values[0] || 1, middle: (values.at(-1) + values[0]) / 2 };
  };
  const x = range("x"), y = range("y");
  const { clientWidth: width, clientHeight: height } = canvas;
  const scale = Math.min((width - 60) / x.size, (height - 70) / y.size);
  view = { scale, fitted: scale, left: width / 2 - x.middle * scale, top: height / 2 - y.middle * scale };
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  draw();
}

function dot(point, radius) {
  pen.fillStyle = point.group.colour;
  pen.beginPath();
  pen.arc(screenX(point), screenY(point), radius, 0, 2 * Math.PI);
  pen.fill();
}

function ring(point, radius) {
  dot(point, radius);
  Object.assign(pen, { strokeStyle: INK, lineWidth: 1.2 });
  pen.stroke();
}

function drawCaption(point) {
  const x = screenX(point), y = screenY(point) - 14, text = titleOf(point).slice(0, 60);
  Object.assign(pen, { font: "600 13px system-ui, sans-serif", textAlign: "center", lineJoin: "round", lineWidth: 4, strokeStyle: "white", fillStyle: INK });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

function drawSelection() {
  const neighbours = selected.near.map(([index]) => points[index]);
  Object.assign(pen, { strokeStyle: "#1c233366", lineWidth: 1 });
  pen.beginPath();
  for (const neighbour of neighbours) {
    pen.moveTo(screenX(selected), screenY(selected));
    pen.lineTo(screenX(neighbour), screenY(neighbour));
  }
  pen.stroke();
  for (const neighbour of neighbours) ring(neighbour, 3.5);
  ring(selected, 6.5);
  drawCaption(selected);
}

function draw() {
  pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  const radius = Math.min(5, Math.max(1.2, 45 / points.length ** 0.35) * (view.scale / view.fitted) ** 0.3);
  pen.globalAlpha = matches?.length ? 0.2 : 0.75;
  // Small groups go on top, where large ones cannot bury them.
  for (const group of groups.toSorted((a, b) => !a.behind - !b.behind || b.points.length - a.points.length)) {
    if (!group.hidden) for (const point of group.points) dot(point, radius);
  }
  pen.globalAlpha = 1;
  if (matches) for (const point of matches.slice(0, MAX_MATCHES)) ring(point, 4);
  else if (selected) drawSelection();
  if (hovered) ring(hovered, 5);
}

// The side panel

function pointButton(point, aside) {
  const button = swatchButton(point.group.colour, titleOf(point), aside, () => select(point));
  button.onpointerenter = () => hover(point);
  button.onpointerleave = () => hover(null);
  return button;
}

function panelContent() {
  const note = (text) => element("p", text, "note");
  const isSample = points.length < trained;
  if (matches?.length === 0) {
    return [note("No node on the map matches." + (isSample ? " The map is a sample; hetvec similar searches every node." : ""))];
  }
  if (matches) {
    const buttons = matches.slice(0, MAX_MATCHES).map((point) => pointButton(point, point.type));
    return [note(`${matches.length.toLocaleString("en")} found on the map`), ...buttons];
  }
  if (!selected) return [note("Click a node, or search for one, to list its nearest neighbours. Click a colour below to hide it.")];
  return [
    element("h3", titleOf(selected)),
    note(detailOf(selected)),
    note(`Nearest ${selected.type} nodes${isSample ? " on the map" : ""}, by cosine`),
    ...selected.near.map(([index, cosine]) => pointButton(points[index], (cosine / 1000).toFixed(3))),
  ];
}

function showPanel() {
  $("panel").replaceChildren(...panelContent());
  hover(null);
  draw();
}

function select(point) {
  selected = point;
  matches = null;
  if (point && !(screenX(point) > 0 && screenX(point) < canvas.clientWidth && screenY(point) > 0 && screenY(point) < canvas.clientHeight)) {
    view.left += canvas.clientWidth / 2 - screenX(point);
    view.top += canvas.clientHeight / 2 - screenY(point);
  }
  showPanel();
}

function search() {
  const wanted = fold($("search").value);
  const spellings = (point) => (point.spellings ??= [point.name ?? "", keyOf(point), point.id, `${point.type}:${point.name ?? ""}`].map(fold));
  const shortestMatch = (point) => Math.min(...spellings(point).map((text) => (text.includes(wanted) ? text.length : Infinity)));
  const ranked = () => points.map((point) => [shortestMatch(point), point]).filter(([length]) => length < Infinity).sort((a, b) => a[0] - b[0]);
  matches = wanted ? ranked().map(([, point]) => point) : null;
  showPanel();
}

// The pointer

function pointAt({ offsetX, offsetY }) {
  let nearest = null, least = HOVER_PIXELS ** 2;
  for (const point of points) {
    const distance = (screenX(point) - offsetX) ** 2 + (screenY(point) - offsetY) ** 2;
    if (distance < least && !point.group.hidden) [nearest, least] = [point, distance];
  }
  return nearest;
}

function hover(point) {
  if (point === hovered) return;
  hovered = point;
  const tip = $("tip");
  tip.hidden = !point;
  if (point) {
    tip.replaceChildren(element("b", titleOf(point)), element("small", detailOf(point)));
    const within = (value, room) => `${Math.max(4, Math.min(value, room - 4))}px`;
    tip.style.left = 0; // so that it is measured at its full width
    tip.style.left = within(screenX(point) + 10, canvas.clientWidth - tip.offsetWidth);
    tip.style.top = within(screenY(point) + 10, canvas.clientHeight - tip.offsetHeight);
  }
  draw();
}

canvas.onpointerdown = (event) => {
  drag = { x: event.clientX, y: event.clientY, left: view.left, top: view.top };
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (!drag) return hover(pointAt(event));
  const dx = event.clientX - drag.x, dy = event.clientY - drag.y;
  drag.moved ||= Math.hypot(dx, dy) > 3;
  if (!drag.moved) return;
  Object.assign(view, { left: drag.left + dx, top: drag.top + dy });
  hover(null);
  draw();
};
canvas.onpointerup = (event) => {
  if (drag && !drag.moved) select(pointAt(event));
  drag = null;
};
canvas.onpointerleave = () => hover(null);
canvas.onwheel = (event) => {
  event.preventDefault();
  const scale = Math.min(Math.max(view.scale * Math.exp(-event.deltaY / 400), view.fitted / 2), view.fitted * 200);
  const factor = scale / view.scale;
  Object.assign(view, { scale, left: event.offsetX - (event.offsetX - view.left) * factor, top: event.offsetY - (event.offsetY - view.top) * factor });
  hover(null);
  draw();
};

$("search").oninput = search;
$("search").onkeydown = (event) => {
  if (event.key === "Enter" && matches?.length) select(matches[0]);
};
$("reset").onclick = fitView;
$("colouring").onchange = recolour;
if (points.some((point) => point.labels)) $("colouring").add(new Option("label"));
$("colouring").add(new Option("type"));
fitView();
recolour();
new ResizeObserver(fitView).observe(canvas);
