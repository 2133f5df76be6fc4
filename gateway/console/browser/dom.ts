/** Elements are made here and nowhere else. A string is always a text node, so a user's text can't become markup. */

export type Child = Node | string | number | null | undefined | false | readonly Child[];

/** `css` goes through the object model, since the content security policy forbids style attributes. */
interface Attributes {
  [name: string]: string | number | boolean | null | undefined | ((event: MouseEvent) => void);
  css?: string;
  onclick?: (event: MouseEvent) => void;
}

export function h<Tag extends keyof HTMLElementTagNameMap>(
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
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Makes `parent` hold `children` by changing only what differs, so focus, selection and scrolling survive an update. */
export function patch(parent: Element, ...children: Child[]): void {
  const [present, wanted] = [[...parent.childNodes], nodesOf(children)];
  for (const [i, next] of wanted.entries()) {
    const old = present[i];
    if (!old) parent.append(next);
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (isStyled(old) && isStyled(next)) morph(old, next);
    else if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
  }
  for (const old of present.slice(wanted.length)) old.remove();
}

/** Calls `draw` once the element has a width, and again whenever that changes. */
export function onWidth(element: Element, signal: AbortSignal, draw: () => void): void {
  let width = 0;
  const observer = new ResizeObserver(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    requestAnimationFrame(() => signal.aborted || draw());
  });
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
}

function fill<Made extends HTMLElement | SVGElement>(element: Made, attributes: Attributes, children: Child[]): Made {
  const { css, onclick, ...plain } = attributes;
  if (css) element.style.cssText = css;
  if (onclick) element.onclick = onclick;
  for (const [name, value] of Object.entries(plain)) {
    if (value !== undefined && value !== null && value !== false) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  for (const node of nodesOf(children)) element.append(node);
  return element;
}

function nodesOf(child: Child): Node[] {
  if (child === null || child === undefined || child === false) return [];
  if (child instanceof Node) return [child];
  return typeof child === "object" ? child.flatMap(nodesOf) : [new Text(String(child))];
}

function isStyled(node: Node): node is HTMLElement | SVGElement {
  return node instanceof HTMLElement || node instanceof SVGElement;
}

function morph(old: HTMLElement | SVGElement, next: HTMLElement | SVGElement): void {
  // Whether a disclosure is open is the reader's choice.
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (name === "open" || old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = next.style.cssText;
    else old.setAttribute(name, value);
  }
  old.onclick = next.onclick;
  patch(old, [...next.childNodes]);
}
