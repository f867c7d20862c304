// Building and finding elements. Strings only ever become text, never markup.

type Child = Node | string | undefined | false;
type Attributes = Record<string, string | number | undefined>;

function fill<T extends Element>(element: T, attributes: Attributes, children: Child[]): T {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...children.filter((child) => child !== undefined && child !== false));
  return element;
}

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

export function button(label: string, onClick: () => void): HTMLButtonElement {
  const element = el('button', { type: 'button', class: 'button' }, label);
  element.addEventListener('click', onClick);
  return element;
}

/** An element that index.html is known to hold. */
export function find<T extends Element = HTMLElement>(parent: ParentNode, selector: string): T {
  const found = parent.querySelector<T>(selector);
  if (found === null) throw new Error(`The page has no ${selector}`);
  return found;
}

/** Call it before `leaving` is removed, hidden or disabled, or its focus would fall to the body. */
export function passFocus(leaving: Element, heir: HTMLElement | null): void {
  if (leaving.contains(document.activeElement)) heir?.focus({ preventScroll: true });
}

/** How many pixels of an element's height are on the screen. */
export function heightInView(element: Element): number {
  const { top, bottom } = element.getBoundingClientRect();
  return Math.max(0, Math.min(bottom, innerHeight) - Math.max(top, 0));
}

export const prefersStillness = (): boolean =>
  matchMedia('(prefers-reduced-motion: reduce)').matches;

/** Calls `listener` once `element` is laid out, and again whenever its width changes. */
export function onWidthChange(element: Element, listener: () => void): void {
  let width = 0;
  new ResizeObserver(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    // Changing the layout from inside the observer would count as a loop.
    requestAnimationFrame(listener);
  }).observe(element);
}

/** The path of a wire that leaves one point downwards and enters the next from above. */
export function wirePath(points: readonly { x: number; y: number }[]): string {
  return points
    .map(({ x, y }, at) => {
      if (at === 0) return `M${x},${y}`;
      const from = points[at - 1];
      const middle = (from.y + y) / 2;
      return `C${from.x},${middle} ${x},${middle} ${x},${y}`;
    })
    .join('');
}
