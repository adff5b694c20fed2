// Changes a live element to match a fresh one, touching only what differs, so that focus, scroll
// and selections stay. Children are paired by id, or else by order. `data-own` marks content that
// the scripts write.
"use strict";

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// `id` alone could be a form's field of that name.
const idOf = (node) => (node.nodeType === Node.ELEMENT_NODE && node.getAttribute("id")) || "";

/** `isHeld(node, fresh)` spares a node that the person is using. */
function morph(live, fresh, isHeld) {
  if (isHeld(live, fresh)) return;
  if (live.nodeType !== Node.ELEMENT_NODE) {
    if (live.data !== fresh.data) live.data = fresh.data;
    return;
  }
  for (const name of new Set([...live.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === live.getAttribute(name)) continue;
    if (value === null) live.removeAttribute(name);
    else live.setAttribute(name, value);
  }
  if (!live.hasAttribute("data-own")) morphChildren(live, fresh, isHeld);
}

function morphChildren(live, fresh, isHeld) {
  const keyOf = (node) => `${node.nodeName}#${idOf(node)}`;
  const unpaired = new Map();
  for (const node of live.childNodes) {
    if (!unpaired.has(keyOf(node))) unpaired.set(keyOf(node), []);
    unpaired.get(keyOf(node)).push(node);
  }
  const pairs = [...fresh.childNodes].map((node) => [unpaired.get(keyOf(node))?.shift(), node]);
  for (const node of [...unpaired.values()].flat()) node.remove();

  // Moving an element takes its focus and scroll away, so those in its way are moved instead.
  let next = live.firstChild;
  for (const [kept, node] of pairs) {
    if (kept?.nodeType === Node.ELEMENT_NODE && kept.parentNode === live) {
      while (next !== kept) {
        const skipped = next;
        next = next.nextSibling;
        skipped.remove();
      }
    }
    if (kept && kept === next) next = next.nextSibling;
    else live.insertBefore(kept ?? node, next);
    if (kept) morph(kept, node, isHeld);
  }
}
