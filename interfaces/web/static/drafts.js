// What the person has typed, marked or scrolled to, kept in the browser through reloads and
// restarts. A field takes part by naming its draft in `data-draft`.
"use strict";

const DRAFT_PREFIX = `riffle:${document.body.dataset.store}:`;
const DRAFT_LIFE_MS = 7 * 24 * 3600 * 1000;

/** A browser may have storage turned off, or full. Drafts then last as long as the tab. */
function withStorage(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

const drafts = new Map();
withStorage(() => {
  for (const name of Object.keys(localStorage).filter((name) => name.startsWith(DRAFT_PREFIX))) {
    const { value, at } = JSON.parse(localStorage.getItem(name));
    if (Date.now() - at > DRAFT_LIFE_MS) localStorage.removeItem(name);
    else drafts.set(name.slice(DRAFT_PREFIX.length), value);
  }
});

function setDraft(key, value) {
  drafts.set(key, value);
  const entry = JSON.stringify({ value, at: Date.now() });
  withStorage(() => localStorage.setItem(DRAFT_PREFIX + key, entry));
}

function dropDraft(key) {
  drafts.delete(key);
  withStorage(() => localStorage.removeItem(DRAFT_PREFIX + key));
}

const isTick = (field) => field.type === "checkbox" || field.type === "radio";

function keepDraft(field) {
  const isUntouched = isTick(field)
    ? field.checked === field.defaultChecked
    : field.value === field.defaultValue;
  if (isUntouched) dropDraft(field.dataset.draft);
  else setDraft(field.dataset.draft, field.value);
  showDrafts();
}

function showDrafts() {
  for (const field of all("[data-draft]")) {
    const draft = drafts.get(field.dataset.draft);
    if (isTick(field)) {
      field.checked = draft === undefined ? field.defaultChecked : draft === field.value;
    } else if (field.value !== (draft ?? field.defaultValue)) {
      field.value = draft ?? field.defaultValue;
    }
  }
  for (const dialog of all("dialog")) {
    const isDrafted = all("[data-draft]", dialog).some((field) => drafts.has(field.dataset.draft));
    dialog.classList.toggle("drafted", isDrafted);
    document.getElementById(`open-${dialog.id}`)?.classList.toggle("drafted", isDrafted);
  }
  dispatchEvent(new Event("drafts"));
}

addEventListener("input", ({ target }) => target.dataset.draft && keepDraft(target));

addEventListener("reset", (event) => {
  event.preventDefault();
  for (const field of all("[data-draft]", event.target)) dropDraft(field.dataset.draft);
  showDrafts();
  one("[data-draft]", event.target).focus();
});

// The place in a view: scroll, focus and the open dialog, by the view's address.

function placeKey() {
  const address = new URL(one("#top").dataset.here, location.href);
  address.searchParams.delete("token");
  address.searchParams.sort();
  return DRAFT_PREFIX + address.pathname + address.search;
}

function keepPlace() {
  const focused = document.activeElement;
  const place = {
    page: scrollY,
    scrolled: all("[data-scroll]").map((pane) => [pane.id, pane.scrollTop]),
    dialog: one("dialog[open]:not(#batch)")?.id,
    focus: idOf(focused),
    caret: [focused.selectionStart, focused.selectionEnd],
  };
  withStorage(() => sessionStorage.setItem(placeKey(), JSON.stringify(place)));
}

/** False if the view has not been seen in this tab. */
function restorePlace() {
  const place = withStorage(() => JSON.parse(sessionStorage.getItem(placeKey())));
  if (!place) return false;
  document.getElementById(place.dialog)?.showModal();
  const focused = document.getElementById(place.focus);
  focused?.focus({ preventScroll: true });
  if (typeof focused?.selectionStart === "number") focused.setSelectionRange(...place.caret);
  for (const [id, top] of place.scrolled) document.getElementById(id)?.scrollTo(0, top);
  scrollTo(0, place.page);
  return true;
}

addEventListener("pagehide", keepPlace);
