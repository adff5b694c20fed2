// The keys, and telling them from text that was meant for a field.
//
// A key that decides waits a moment, and any other letter in that moment shows it to be the start
// of a word. From a letter that is no key, everything is text until the typing pauses.
"use strict";

const WORD_MS = 300;
const PAUSE_MS = 1500;
const DECIDING_KEYS = ["p", "r", "o", "u"];
const LETTER_KEYS = [...DECIDING_KEYS, "j", "k", "x", "a", "f", "e", "R"];
const ROW_STEPS = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };
const PAGE_STEPS = { PageDown: 0.9, PageUp: -0.9 };

const typing = { lastKeyAt: -Infinity, textAt: -Infinity, marksBefore: null };
let waiting = null; // the key that has yet to take effect, and its timer
let aimedRow = null; // where j and k have got to, while the view follows

function boundTo(key) {
  return all("[data-key]").find(
    (each) => each.dataset.key === key && !each.disabled && each.checkVisibility(),
  );
}

function currentRow() {
  return view.awaited && aimedRow?.isConnected ? aimedRow : one(".rows [aria-current]");
}

function moveBy(step) {
  const rows = all(".rows li").filter((row) => one("a", row) || row.id === "gone");
  const at = rows.indexOf(currentRow() ?? document.activeElement.closest("li"));
  const link = one("a", rows[at < 0 ? 0 : at + step] ?? document.head);
  if (!link || isActing) return;
  aimedRow = link.closest("li");
  link.focus();
  if (one(".split")) visit(link.href, "replace");
}

function wait(key, act, element) {
  element.classList.add("pressed");
  waiting = { key, act, element, timer: setTimeout(finishWait, WORD_MS) };
}

function finishWait() {
  const act = waiting?.act;
  endWait();
  act?.();
}

function endWait() {
  clearTimeout(waiting?.timer);
  waiting?.element.classList.remove("pressed");
  waiting = null;
}

function takeForText(at) {
  endWait();
  if (typing.marksBefore) setMarks((mark) => typing.marksBefore.includes(mark.value));
  Object.assign(typing, { textAt: at, marksBefore: null });
  notify("hint", "That looked like typing, so nothing was done. Press / to search.");
}

function endText() {
  Object.assign(typing, { textAt: -Infinity, marksBefore: null });
}

function keyInField(event) {
  const { key, target, timeStamp } = event;
  typing.textAt = timeStamp; // if the field is taken away, what follows is still text
  if (key === "Escape" && !target.closest("dialog")) {
    event.preventDefault(); // a search field would be emptied
    target.blur();
  } else if (key === "Enter" && target.id === "reason") {
    event.preventDefault();
    const send = !event.repeat && !one("#reject").disabled && intentOf(one("#reject"), timeStamp);
    if (send) send().then(() => document.activeElement !== target && !drafts.has("reason") && endText());
  } else if (key === "ArrowDown" && target.type === "search" && !one("#queue")) {
    event.preventDefault();
    one(".rows [aria-current] a, .rows a")?.focus();
    endText();
  } else if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    one("button[name=action]", target.form)?.click();
    endText();
  }
  if (key === "Escape" || key === "Tab") endText();
}

function runShortcut(key, at) {
  finishWait();
  const bound = boundTo(key);
  if (key === "x" || key === "a") typing.marksBefore ??= ticked().map((mark) => mark.value);
  if (key === "x") return one("[name=marked]", currentRow() ?? document.head)?.click();
  if (key === "f") {
    const next = one(".filters [aria-current] + a") ?? one(".filters a");
    return next && wait(key, () => next.click(), next);
  }
  if (!bound) return;
  if (DECIDING_KEYS.includes(key)) {
    if (!isInView(bound)) return bound.scrollIntoView({ block: "nearest" });
    const send = intentOf(bound, at);
    return send && wait(key, send, bound);
  }
  if (!isField(bound)) return bound.click();
  bound.focus();
  if (key === "/") bound.select();
}

addEventListener("keydown", (event) => {
  const { key = "", target, timeStamp: at } = event;
  if (event.isComposing) return;
  if (isField(target)) return keyInField(event);
  if (key === "Escape") endWait();
  if (key === "Escape" || key === "Tab") return endText();
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("select")) return;

  const isText = at - typing.textAt < PAUSE_MS;
  if (key === "Enter" && (isText || event.repeat || target.matches("input"))) {
    return event.preventDefault();
  }
  const isCharacter = [...key].length === 1;
  if (isCharacter && (isText || (waiting && key !== waiting.key && !/\d/.test(key)))) {
    event.preventDefault();
    return takeForText(at);
  }
  if (one("dialog[open]")) {
    if (isCharacter && key !== " ") typing.textAt = at;
    return;
  }
  if (at - typing.lastKeyAt > WORD_MS * 2) typing.marksBefore = null;
  typing.lastKeyAt = at;

  const article = one(".detail article[data-scroll]");
  const isReading = article?.contains(target) && key.startsWith("Arrow");
  if (key in PAGE_STEPS && article?.scrollHeight > article?.clientHeight) {
    article.scrollBy(0, PAGE_STEPS[key] * article.clientHeight);
  } else if (key in ROW_STEPS && one(".rows") && !isReading && target.type !== "radio") {
    finishWait();
    moveBy(ROW_STEPS[key]);
  } else if (!isCharacter || key === " ") {
    return;
  } else if (!LETTER_KEYS.includes(key) && !boundTo(key)) {
    takeForText(at);
  } else if (!event.repeat && key !== waiting?.key) {
    runShortcut(key, at);
  }
  event.preventDefault();
});

addEventListener("drawn", () => waiting?.element.classList.add("pressed"));

addEventListener("pointerdown", () => {
  finishWait();
  endText();
});
