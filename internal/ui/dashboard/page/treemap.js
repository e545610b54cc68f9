import { fill, h, rove } from "./dom.js";
import { count, number, sum } from "./format.js";

/**
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{name: string, tokens: number, marks?: () => string[], chosen: boolean, choose: () => void}} Tile
 * @typedef {Tile & {kind: string, tiles: Tile[]}} Region
 */

const TITLE_HEIGHT = 26;
/** In square pixels. Smaller tiles could be neither read nor hit, so they share one. */
const LEAST_AREA = 1500;

/**
 * Divides a box among items, in rows that keep each as near a square as they can.
 * @template {{tokens: number}} Item
 * @param {Item[]} items the largest first, and none empty
 * @param {Box} box
 */
function squarify(items, { x, y, width, height }) {
  const scale = (width * height) / sum(items, (item) => item.tokens);
  const areas = items.map((item) => item.tokens * scale);
  /** @type {[Item, Box][]} */
  const placed = [];
  for (let from = 0, to = 1; from < items.length; from = to++) {
    const side = Math.min(width, height);
    const depthTo = (/** @type {number} */ end) => sum(areas.slice(from, end), (area) => area) / side;
    const worstTo = (/** @type {number} */ end) =>
      Math.max(areas[from] / depthTo(end) ** 2, depthTo(end) ** 2 / areas[end - 1]);
    while (to < items.length && worstTo(to + 1) <= worstTo(to)) to++;

    const depth = depthTo(to);
    const isColumn = width >= height;
    for (let i = from, along = 0; i < to; along += areas[i++] / depth) {
      const length = areas[i] / depth;
      const column = { x, y: y + along, width: depth, height: length };
      placed.push([items[i], isColumn ? column : { x: x + along, y, width: length, height: depth }]);
    }
    if (isColumn) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return placed;
}

/**
 * Divides a box so that its tiles come out wide, as their names are.
 * @param {Tile[]} tiles
 * @param {Box} box
 */
function wideTiles(tiles, box) {
  const stretch = 3;
  return squarify(tiles, { ...box, x: 0, width: box.width / stretch }).map(
    ([tile, at]) => /** @type {const} */ ([tile, { ...at, x: box.x + at.x * stretch, width: at.width * stretch }]),
  );
}

/** @type {<Item extends {tokens: number}>(items: Item[]) => Item[]} */
const bySize = (items) => items.filter((item) => item.tokens > 0).sort((a, b) => b.tokens - a.tokens);

/** @param {Region} region @param {Box} box @returns {Tile[]} */
function visibleTiles(region, box) {
  const least = (LEAST_AREA * region.tokens) / (box.width * box.height);
  const tiles = bySize(region.tiles);
  const small = tiles.filter((tile) => tile.tokens < least);
  if (small.length < 2) return tiles;
  const others = {
    name: small.length === tiles.length ? count(small.length, "small part") : `${number(small.length)} more`,
    tokens: sum(small, (tile) => tile.tokens),
    chosen: small.some((tile) => tile.chosen),
    choose: region.choose,
  };
  return bySize([...tiles.slice(0, -small.length), others]);
}

/** @param {Tile} tile @param {Box} box @param {string} look */
function tileButton(tile, box, look) {
  const marks = tile.marks?.() ?? [];
  const label = [`${tile.name}: ${count(tile.tokens, "token")}`, ...marks].join(", ");
  const element = h("button", {
    className: look,
    name: `${look} ${tile.name}`,
    title: label,
    ariaLabel: label,
    onclick: tile.choose,
  });
  element.ariaPressed = String(tile.chosen);
  if (box.width > 40 && box.height > 19) {
    const badges = box.height > 66 ? marks.map((mark) => h("em", "", mark)) : [];
    const isRoomy = look.startsWith("title") ? box.width > 130 : box.height > 40;
    fill(element, h("b", "", tile.name), isRoomy && h("span", "", number(tile.tokens)), ...badges);
  }
  element.classList.toggle("cut", marks.includes("cut"));
  Object.assign(element.style, {
    left: `${box.x}px`,
    top: `${box.y}px`,
    width: `${box.width}px`,
    height: `${box.height}px`,
  });
  return element;
}

/** @param {Region} region @param {Box} outer */
function regionButtons(region, { x, y, width, height }) {
  const box = { x: x + 2, y: y + 2, width: Math.max(width - 4, 1), height: Math.max(height - 4, 1) };
  if (box.height < 2 * TITLE_HEIGHT || box.width < 56) return [tileButton(region, box, `tile ${region.kind}`)];
  const inner = { ...box, y: box.y + TITLE_HEIGHT, height: box.height - TITLE_HEIGHT };
  return [
    tileButton(region, { ...box, height: TITLE_HEIGHT }, `title ${region.kind}`),
    ...wideTiles(visibleTiles(region, inner), inner).map(([tile, at]) => tileButton(tile, at, `tile ${region.kind}`)),
  ];
}

/** Makes a map in which area stands for tokens. It follows the size of its element. */
export function treemap() {
  const element = h("div", { className: "treemap", role: "toolbar", ariaLabel: "The request, by tokens" });
  /** @type {Region[]} */
  let regions = [];
  let box = { x: 0, y: 0, width: 0, height: 0 };
  const draw = () => {
    box = { ...box, width: element.clientWidth, height: element.clientHeight };
    if (!box.width) return;
    const focused = [...element.querySelectorAll("button")].find((each) => each === document.activeElement);
    const buttons = squarify(regions, box).flatMap(([region, at]) => regionButtons(region, at));
    const current =
      buttons.find((each) => (focused ? each.name === focused.name : each.ariaPressed === "true")) ?? buttons[0];
    rove(fill(element, ...buttons), buttons, buttons.indexOf(current));
    if (focused) current.focus({ preventScroll: true });
  };
  const isResized = () => element.clientWidth !== box.width || element.clientHeight !== box.height;
  new ResizeObserver(() => isResized() && draw()).observe(element);
  return {
    element,
    /** @param {Region[]} next */
    show(next) {
      regions = bySize(next);
      draw();
    },
  };
}
