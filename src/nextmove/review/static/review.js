// What the keys do. The page shows a change only once the server has saved it.
import { byId, drawContent, drawLabels, drawTally, option } from "./draw.js";

const KEYED = 9; // options that get a digit
const FINISHED = {
  sort: "Every row is read. The next run uses your corrections and counts your categories again.",
  label: "Every row has a label. Export them, and give that file to the next run with --add.",
  blind: "Every row has your label. The next run reports this human level.",
};
const token = location.hash.slice(1);
// A reload keeps the tab's name, and so what it can undo. A copy of the tab gets its own.
const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
const tab = (sessionStorage.tab = (isReload && sessionStorage.tab) || crypto.randomUUID());
const cards = new Map();
let about, state, card, place = 0, tallies = 0, failures = 0, queue = Promise.resolve();

async function send(path, body) {
  const request = { headers: { "X-Token": token }, ...(body && { method: "POST", body: JSON.stringify({ ...body, tab }) }) };
  const response = await fetch(`api/${path}`, request).catch(() => {
    throw new Error("`nextmove review` has stopped. Start it again and open its new address; all that was saved is kept.");
  });
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).error ?? "The server failed. Its terminal says why.");
}
const ask = async (path, body) => (await send(path, body)).json();

function complain(error) {
  failures++;
  byId("problem").textContent = error.message;
  byId("problem").hidden = false;
  byId("status").textContent = "Not saved";
}

// One action at a time and in order, so that a fast typist's key acts on the row that it was meant for.
// A failure drops the actions behind it, so that the page stays on the row that was not saved.
function inTurn(action) {
  const known = failures;
  queue = queue.then(() => known === failures && action()).catch(complain);
}

function fetchCard(at) {
  if (!cards.has(at)) cards.set(at, ask(`cards/${at}`).catch((error) => { cards.delete(at); throw error; }));
  return cards.get(at);
}

async function go(at) {
  at = Math.max(0, Math.min(at, about.cards - 1));
  card = await fetchCard(at);
  sessionStorage.place = JSON.stringify([token, (place = at)]);
  byId("place").textContent = `${at + 1} of ${about.cards}`;
  byId("id").textContent = card.id ? `id ${card.id}` : "";
  drawContent(card.view);
  drawNotes();
  if (at + 1 < about.cards) fetchCard(at + 1).catch(() => {});
}

const firstUnread = () => state.cards.findIndex((one) => !one.read);
const advance = () => go(place + 1 < about.cards || firstUnread() < 0 ? place + 1 : firstUnread());

function drawNotes() {
  const noted = state.cards[place], sorts = about.mode === "sort", isFew = about.classes.length <= KEYED;
  const done = state.cards.filter((one) => one.read).length;
  byId("done").textContent = `${done} of ${about.cards} ${sorts ? "read" : "labelled"}`;
  Object.assign(byId("progress"), { max: about.cards, value: done });
  byId("finished").hidden = done < about.cards;
  drawLabels(card, noted);
  const digit = (at, isKeyed) => (isKeyed && at < KEYED ? `${at + 1}` : null);
  const focused = [...document.querySelectorAll("aside button")].indexOf(document.activeElement);
  byId("categories").replaceChildren(...state.categories.map((name, at) =>
    option(digit(at, sorts), name, noted.tags.includes(name), () => inTurn(() => toggle(name)))));
  byId("known-tags").replaceChildren(...state.categories.map((name) => new Option(name)));
  const current = noted.label ?? card.given;
  const offered = isFew ? about.classes : [...new Set([card.given, card.said, noted.label])].filter((name) => about.classes.includes(name));
  byId("classes").replaceChildren(...offered.map((name, at) => {
    const key = !sorts && isFew ? digit(at, true) : name === card.given ? "r" : name === card.said ? "m" : null;
    return option(key, name, name === current, () => inTurn(() => relabel(name)));
  }));
  if (focused >= 0) document.querySelectorAll("aside button")[focused]?.focus();
}

function adopt(saved, status) {
  state = saved;
  byId("problem").hidden = true;
  byId("status").textContent = status;
  drawNotes();
  // Outside the queue: the next row does not wait for the tally.
  const turn = ++tallies;
  ask("tally").then((tally) => turn === tallies && drawTally(tally, about), () => {});
}

async function save(act, value = null) {
  byId("status").textContent = "Saving…";
  adopt(await ask("change", { place, act, value }), "Saved");
}

const toggle = (name) => name && save(state.cards[place].tags.includes(name) ? "untag" : "tag", name);

async function relabel(name) {
  if (!name) return;
  await save(about.mode === "blind" ? "answer" : "label", name);
  if (about.mode !== "sort") await advance();
}

const actions = {
  async next() {
    if (about.mode !== "sort") return state.cards[place].read && advance();
    if (!state.cards[place].read) await save("read");
    await advance();
  },
  // Skipping the hard rows would flatter human level.
  skip: () => (about.mode !== "blind" || state.cards[place].read) && go(place + 1),
  back: () => go(place - 1),
  async undo() {
    const { undone, ...saved } = await ask("undo", {});
    if (!undone) return void (byId("status").textContent = "Nothing to undo");
    adopt(saved, `Undid: ${undone.act} ${undone.value ?? ""}`);
    if (undone.place !== null) await go(undone.place);
  },
  async export() {
    const href = URL.createObjectURL(await (await send("export")).blob());
    Object.assign(document.createElement("a"), { href, download: about.mode === "label" ? "labelled.csv" : "notes.csv" }).click();
  },
};
const KEYS = {
  Enter: actions.next, ArrowRight: actions.skip, j: actions.skip, ArrowLeft: actions.back, k: actions.back, u: actions.undo,
  e: () => about.mode !== "blind" && actions.export(), m: () => relabel(card.said), r: () => relabel(card.given),
};

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches("input")) return key === "Escape" && leave(target);
  if (key === "Enter" && target.matches("button")) return;
  if (key === "t" || key === "l") byId(key === "t" ? "tag" : "label").focus();
  else if (/^[1-9]$/.test(key)) {
    inTurn(() => (about.mode === "sort" ? toggle(state.categories[key - 1]) : about.classes.length <= KEYED && relabel(about.classes[key - 1])));
  } else if (Object.hasOwn(KEYS, key)) {
    // A key that is held down may turn pages, but it marks and undoes nothing.
    if (!event.repeat || [actions.skip, actions.back].includes(KEYS[key])) inTurn(KEYS[key]);
  } else return;
  event.preventDefault();
}

function leave(input) {
  input.value = "";
  byId("matches").replaceChildren();
  byId("content").focus({ preventScroll: true });
}

// The classes that hold every typed word, the closest first.
function matches() {
  const typed = byId("label").value.trim().toLowerCase();
  const rank = (name) => (name.toLowerCase() === typed ? 0 : name.toLowerCase().startsWith(typed) ? 1 : 2);
  const holds = (name) => typed && typed.split(/\s+/).every((word) => name.toLowerCase().includes(word));
  return about.classes.filter(holds).sort((one, other) => rank(one) - rank(other) || one.length - other.length);
}

function choose(name) {
  leave(byId("label"));
  inTurn(() => relabel(name));
}

function listen() {
  document.addEventListener("keydown", onKey);
  // After a click, Enter must turn the page, not press that button again.
  document.addEventListener("click", (event) => event.detail && event.target.closest("button") && byId("content").focus({ preventScroll: true }));
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = () => inTurn(action);
  byId("tag-form").onsubmit = (event) => {
    event.preventDefault();
    const name = byId("tag").value.trim();
    leave(byId("tag"));
    if (name) inTurn(() => save("tag", name));
  };
  byId("label").oninput = () => {
    const found = matches().slice(0, KEYED).map((name, at) => option(at ? null : "Enter", name, false, () => choose(name)));
    byId("matches").replaceChildren(...(found.length || !byId("label").value ? found : ["No class has that in its name."]));
  };
  byId("label-form").onsubmit = (event) => {
    event.preventDefault();
    if (matches().length) choose(matches()[0]);
  };
  // Another tab may have noted something meanwhile.
  addEventListener("focus", () => inTurn(async () => adopt(await ask("state"), "")));
}

addEventListener("hashchange", () => location.reload());
inTurn(async () => {
  [about, state] = await Promise.all([ask("about"), ask("state")]);
  document.body.dataset.mode = about.mode;
  for (const part of document.querySelectorAll("[data-modes]")) part.hidden = !part.dataset.modes.includes(about.mode);
  byId("run").textContent += ` · run ${about.run}`;
  byId("title").textContent = about.title;
  byId("finished").textContent = FINISHED[about.mode];
  if (about.mode === "blind") {
    byId("label-title").textContent = "Which class is it?";
    byId("tally-title").textContent = "Human level";
  }
  const [keptFor, kept] = JSON.parse(sessionStorage.place ?? "[]");
  await go(keptFor === token ? kept : firstUnread());
  adopt(state, "");
  listen();
  document.querySelector("main").hidden = false;
  byId("content").focus({ preventScroll: true });
});
