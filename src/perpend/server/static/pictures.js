// The page or slide that a segment stands on: the source's beside the translation's.

import { send } from "./api.js";
import { element, pause } from "./dom.js";

const KEPT = 12;
/** A reviewer who is only passing through causes no drawing. */
const SETTLE_SECONDS = 0.1;
/** The promised addresses of the latest pictures. */
const addresses = new Map();

function addressOf(key, url) {
  if (!addresses.has(key)) {
    const address = send("GET", url).then(async (reply) => URL.createObjectURL(await reply.blob()));
    addresses.set(key, address);
    address.catch(() => addresses.delete(key));
  }
  for (const [old, address] of [...addresses].slice(0, -KEPT).filter(([each]) => each !== key)) {
    addresses.delete(old);
    address.then(URL.revokeObjectURL, () => {});
  }
  return addresses.get(key);
}

function mark({ left, top, right, bottom }, onRightHalf) {
  const box = element("span", { class: "area" });
  if (onRightHalf) [left, right] = [(1 + left) / 2, (1 + right) / 2];
  box.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
  return box;
}

export class Pictures {
  /** By side: what its picture was drawn from. */
  #keys = {};

  constructor(holder, row) {
    Object.assign(this, { holder, row });
  }

  draw() {
    const { holder, row } = this;
    const page = row.details?.page;
    if (!page) return;
    holder.hidden = false;
    const { file, opening, revision } = row.sheet;
    const source = [file, page.number, page.areas.length ? "" : row.at].join();
    Object.entries({ source, target: [source, opening, revision].join() }).forEach(([side, key], at) => {
      if (this.#keys[side] !== key) this.#drawSide(holder.children[at], side, (this.#keys[side] = key), page);
    });
  }

  async #drawSide(frame, side, key, { areas, bilingual }) {
    const { row } = this;
    const isWanted = () => frame.isConnected && this.#keys[side] === key;
    if (!addresses.has(key)) await pause(SETTLE_SECONDS);
    if (!isWanted()) return;
    try {
      const src = await addressOf(key, row.sheet.url(`segments/${row.at}/picture`, { side }));
      const image = element("img", { src, alt: `${side === "source" ? "Original" : "New"} ${row.place}` });
      await image.decode();
      if (!isWanted()) return;
      const marks = areas.map((area) => mark(area, bilingual && side === "target"));
      frame.replaceChildren(element("div", {}, image, marks));
      if (marks.length) frame.scrollTop = marks[0].offsetTop + (marks[0].offsetHeight - frame.clientHeight) / 2;
    } catch (problem) {
      if (isWanted()) frame.replaceChildren(element("p", { class: "nothing" }, `This page cannot be drawn. ${problem.message}`));
    }
  }
}
