// The search's time filter: a recent period, two dates, or a column of the timeline.

import { fill, h } from "../dom.js";
import { moment } from "../format.js";
import { setOptions } from "./controls.js";

const AGES = {
  "": "Any time",
  "1h": "Last hour",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
};
const OTHER = "other";
const DATE = /^\d{4}-\d\d-\d\d$/;

/** `onChange` gets the changed ones of `since` and `until`; `update` shows both. */
export function periodPicker(onChange) {
  const date = (name, label) => {
    // A year is invalid until all of it is typed.
    const onchange = ({ target }) => target.validity.valid && onChange({ [name]: target.value });
    return h("input", { type: "date", min: "1000-01-01", "aria-label": label, onchange });
  };
  const [from, to] = [date("since", "From"), date("until", "To")];
  const range = h("span.range", { hidden: true });
  const select = h("select", { "aria-label": "Time", onchange: choose });
  const showDates = () => from.isConnected || fill(range, from, "to", to);

  function choose() {
    if (select.value !== OTHER) return onChange({ since: select.value, until: null });
    range.hidden = false;
    showDates();
  }

  function update({ since = "", until = "" }) {
    range.hidden = !until && Object.hasOwn(AGES, since);
    setOptions(select, { ...AGES, [OTHER]: "Between…" }, range.hidden ? since : OTHER);
    for (const [input, value] of [
      [from, since],
      [to, until],
    ]) {
      if (input.value !== value) input.value = DATE.test(value) ? value : "";
    }
    const hours = [since, until].every((time) => time.includes("T"));
    if (hours) fill(range, `${moment(since)} to ${moment(until)}`);
    else showDates();
  }

  return { elements: [select, range], update };
}
