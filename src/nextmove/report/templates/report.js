// The slider looks its counts up: they were made by the code that labels rows.
const slider = document.getElementById("threshold");
if (slider) {
  const stops = JSON.parse(document.getElementById("stops").textContent);
  const ratio = (part, whole) => (whole ? (part / whole).toFixed(3) : "undefined");
  const show = () => {
    const at = slider.valueAsNumber;
    for (const part of ["main", "test"].filter((name) => stops[name])) {
      const { positives, negatives } = stops[part];
      const hits = stops[part].hits[at], alarms = stops[part].alarms[at];
      const figures = {
        hits, alarms, misses: positives - hits, passes: negatives - alarms,
        precision: ratio(hits, hits + alarms), recall: ratio(hits, positives),
        f1: ratio(2 * hits, hits + alarms + positives),
      };
      for (const [name, value] of Object.entries(figures)) {
        document.getElementById(`${part}-${name}`).textContent = value.toLocaleString("en");
      }
      if (part === "main") {
        const spot = document.getElementById("spot");
        spot.setAttribute("cx", `${(100 * hits) / positives}%`);
        spot.setAttribute("cy", `${(100 * alarms) / (hits + alarms || 1)}%`);
      }
    }
    const threshold = stops.thresholds[at];
    document.getElementById("value").textContent =
      at === stops.chosen ? `${+threshold.toPrecision(Math.abs(threshold) < 0.99 ? 3 : 6)} (chosen)` : threshold;
    document.getElementById("use").style.visibility = at === stops.chosen ? "hidden" : "";
    document.getElementById("flag").textContent = threshold;
    slider.setAttribute("aria-valuetext", threshold);
  };
  slider.addEventListener("input", show);
  show();
  document.getElementById("slider").hidden = false;
}
