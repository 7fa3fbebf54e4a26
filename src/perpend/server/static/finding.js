// Finds rows by their words, and by what their file or the command calls them.

import { textOf } from "./sheet.js";
import { splitAtCodes } from "./text.js";

const TIME = /^(?:(\d+):)?(\d+):(\d\d)(?:[.,](\d+))?(?:\s*(?:-->|→).*)?$/;

const fold = (text) => text.normalize("NFC").toLowerCase().replace(/[\u2060\xad]/g, "").replace(/(?:\s|\\n|<br\/?>)+/g, " ");

/** A test for rows that hold these words, across line breaks and tags too. */
export function holding(typed) {
  const words = fold(typed).trim();
  return (row) => {
    if (!words) return true;
    const withoutCodes = (text) => splitAtCodes(text, row.codes).filter((_, at) => at % 2 === 0).join("");
    row.searchable ??= [row.place, row.source, row.text].flatMap((text) => [text, withoutCodes(text)]).map(fold).join("\n");
    return row.searchable.includes(words) || (row.unsent !== undefined && fold(textOf(row)).includes(words));
  };
}

/** The row of a number, `segment ID`, time, key, page, cell or heading. */
export function rowAt(typed, rows) {
  const wanted = fold(typed).trim();
  const place = (row) => fold(row.place);
  const id = wanted.replace(/^segment /, "");
  const number = /^(?:cue )?[\d,]+$/.test(wanted) && Number(wanted.replace(/\D/g, ""));
  return (
    (number !== false && rows.find((row) => row.number === number)) ||
    (TIME.test(wanted) && cueAt(wanted, rows)) ||
    (number === false && rows.find((row) => row.id.toLowerCase() === id)) ||
    (id !== wanted && rows.find((row) => String(row.number) === id)) ||
    rows.find((row) => place(row) === wanted || place(row).endsWith(`!${wanted}`)) ||
    (number === false && rows.find((row) => place(row).startsWith(wanted)))
  );
}

/** The cue that begins within the time as exactly as it is given, else the last one before it. */
function cueAt(time, rows) {
  const [, hours = 0, minutes, seconds, fraction = ""] = TIME.exec(time);
  const from = hours * 3600 + minutes * 60 + Number(`${seconds}.${fraction}`) - 1e-6;
  const cues = rows.filter((row) => row.start !== null).sort((a, b) => a.start - b.start);
  const beginning = cues.find(({ start }) => start >= from && start < from + 10 ** -fraction.length);
  return beginning ?? cues.findLast(({ start }) => start < from) ?? cues[0];
}
