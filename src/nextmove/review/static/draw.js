// What the page looks like. Text from the data only ever becomes a text node.
export const byId = (id) => document.getElementById(id);

export function element(name, className, ...children) {
  const node = document.createElement(name);
  if (className) node.className = className;
  node.append(...children.filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

export function option(key, name, isOn, choose) {
  const button = element("button", "", key ? element("kbd", "", key) : null, key ? " " : null, element("bdi", "", name));
  button.setAttribute("aria-pressed", isOn);
  button.onclick = choose;
  return button;
}

export function drawContent({ texts, values, images, more }) {
  const marked = (text, isMarked) => (isMarked ? element("mark", "", text) : text);
  const pictures = images.map(({ name, source, is_tiny }) =>
    Object.assign(element("img", is_tiny ? "tiny" : ""), { src: source, alt: name }));
  const paragraphs = texts.map(([name, pieces]) => {
    const words = element("bdi", "", ...pieces.map((piece, at) => marked(piece, at % 2)));
    return element("p", "text", element("span", "soft", name), words);
  });
  const cells = values.flatMap(([name, value, isNamed]) =>
    [element("dt", "", name), element("dd", "", marked(value, isNamed))]);
  const rest = more ? [element("p", "soft", `and ${more} more columns`)] : [];
  byId("content").replaceChildren(...pictures, ...paragraphs, element("dl", "values", ...cells), ...rest);
  byId("content").scrollTop = 0;
}

export function drawLabels(card, noted) {
  const fact = (title, ...value) => element("div", "", element("span", "soft", title), element("b", "", ...value));
  const given = noted.label ? [element("s", "", card.given), " ", noted.label] : [card.given];
  const chance = typeof card.chance === "number" && element("span", "soft", ` ${percent(card.chance)}`);
  byId("labels").replaceChildren(...[
    card.given && fact(noted.label ? "Corrected" : "Labelled", ...given),
    card.said && fact(card.given ? "The model said" : "The model guesses", card.said, chance),
    card.why && fact("Picked because", element("span", "soft", card.why)),
  ].filter(Boolean));
}

export function drawTally(tally, { mode, metric }) {
  if (mode === "blind") {
    const waiting = "Label each row as well as you can, without skipping the hard ones. The score comes every ten rows.";
    return byId("tally").replaceChildren(element("p", tally.human ? "" : "soft", tally.human ?? waiting));
  }
  const lines = tally.categories.filter((one) => one.rows).sort((one, other) => other.rows - one.rows);
  if (mode === "sort" && tally.relabelled.rows) lines.push({ ...tally.relabelled, name: element("i", "", "label corrected") });
  if (!lines.length) {
    const advice = "Tag rows with what they have in common. The categories are counted here as you go.";
    return byId("tally").replaceChildren(element("p", "soft", advice));
  }
  const row = (tag, cells) => element("tr", "", ...cells.filter(Boolean).map((cell) => element(tag, "", cell)));
  const head = row("th", [`of ${tally.read} read`, "rows", "share", metric && "most gain"]);
  const body = lines.map(({ name, rows, share, most_gain }) =>
    row("td", [name, `${rows}`, shareCell(share), metric && (most_gain === null ? "–" : `+${most_gain.toFixed(3)}`)]));
  const reading = `Shares have a 95% interval. The gain is in ${metric}, if every mistake of that kind were fixed, read or not.`;
  byId("tally").replaceChildren(
    element("table", "", element("thead", "", head), element("tbody", "", ...body)),
    element("p", "soft", metric ? reading : "These rows are not a random sample, so the shares hold only for them."));
}

function shareCell({ value, low, high }) {
  if (low === null) return percent(value ?? 0);
  const range = element("div", "range"), point = element("div", "point");
  Object.assign(range.style, { left: `${100 * low}%`, width: `${100 * (high - low)}%` });
  point.style.left = `${100 * value}%`;
  const ends = element("span", "soft", ` (${Math.round(100 * low)}–${percent(high)})`);
  return element("div", "", percent(value), ends, element("div", "bar", range, point));
}

const percent = (share) => `${Math.round(100 * share)}%`;
