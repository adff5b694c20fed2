// Every change goes through here, and is made only to what the person could see when they pressed.
"use strict";

const SEEN_MS = 150; // nobody reacts faster, so an earlier press was meant for what was there before
const DOUBLE_CLICK_MS = 500;
const SLOW_MS = 1500;
const SAME_SPOT_PIXELS = 24;

const marks = () => all("[name=marked]");
const ticked = () => marks().filter((mark) => mark.checked);

const seen = { subject: null, since: -Infinity };
const pointer = { x: -1, y: -1, downAt: 0, under: null, shiftedAt: -Infinity, lastAct: null };
let isActing = false;

function subjectNow() {
  const { subject, version } = one("[data-subject]")?.dataset ?? {};
  return `${subject} ${version}`;
}

const isUnseen = (at) => view.awaited > 0 || at - seen.since < SEEN_MS;

function showReadiness() {
  if (seen.subject !== null && seen.subject !== subjectNow()) {
    seen.since = performance.now();
    setTimeout(showReadiness, SEEN_MS + 5);
  }
  seen.subject = subjectNow();
  const isBusy = isUnseen(performance.now());
  one("main").setAttribute("aria-busy", isBusy);
  for (const button of all("button[name=action], footer [commandfor]")) {
    button.setAttribute("aria-disabled", isBusy);
  }
}

function showMarks() {
  const count = ticked().length;
  for (const label of all(".marked")) label.textContent = count ? ` ${count}` : "";
  for (const button of all("[data-needs-marks]")) {
    button.disabled = Boolean(button.dataset.needsMarks) && !count;
  }
  one("#scope")?.toggleAttribute("disabled", count > 0);
  one("#mark-all")?.replaceChildren(count && count === marks().length ? "Mark none" : "Mark all");
}

function setMarks(isWanted) {
  for (const mark of marks()) {
    if (isWanted(mark)) setDraft(mark.dataset.draft, mark.value);
    else dropDraft(mark.dataset.draft);
  }
  showDrafts();
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  const frame = element.closest("[data-scroll]")?.getBoundingClientRect();
  const middle = (top + bottom) / 2;
  const [least, most] = [Math.max(0, frame?.top ?? 0), Math.min(innerHeight, frame?.bottom ?? Infinity)];
  return element.checkVisibility() && middle > least && middle < most;
}

/** What `button` would do as things stand, to be called later; or null, if that was not in view. */
function intentOf(button, pressedAt) {
  const { form, value } = button;
  const spends = button.dataset.spends?.split(" ");
  const batch = spends?.includes("marked") ? ticked() : [];
  const isAboutTheOpenOne = !batch.length && value !== "undo";
  if (isActing || (isAboutTheOpenOne && isUnseen(pressedAt))) {
    notify("hint", "Nothing was done: the view was still changing. Look, then press again.");
    return null;
  }
  const body = new URLSearchParams(new FormData(form, button));
  const fields = value === "forget" ? all("#memory [data-draft]") : [...form.elements];
  const spent = fields
    .filter((field) => drafts.has(field.dataset.draft) && (spends?.includes(field.name) ?? true))
    .map(({ dataset }) => [dataset.draft, drafts.get(dataset.draft)]);

  function whenDone() {
    for (const [key, sent] of spent) if (drafts.get(key) === sent) dropDraft(key);
    one("dialog[open]")?.close();
    if (document.activeElement.matches("#reason") && !drafts.has("reason")) document.activeElement.blur();
  }

  async function send() {
    isActing = true;
    const slow = setTimeout(() => notify("hint", "Waiting for Riffle…"), SLOW_MS);
    await visit(form.getAttribute("action"), "replace", { method: "POST", body, whenDone });
    clearTimeout(slow);
    isActing = false;
  }
  return batch.every(isInView) ? send : () => confirmBatch(button, batch, send);
}

function confirmBatch(button, batch, send) {
  const titles = batch.map((mark) => one(".title", mark.closest("li")).textContent);
  const items = titles.map((textContent) => Object.assign(document.createElement("li"), { textContent }));
  one("#batch ol").replaceChildren(...items);
  one("#decide-batch").textContent = `${button.firstChild.data} ${counted(batch.length, "item")}`;
  one("#decide-batch").onclick = (event) => {
    if (isStrayClick(event)) return;
    one("#batch").close();
    send();
  };
  one("#batch").showModal();
}

/** The second half of a double click, or a click on something that has just slid under it. */
function isStrayClick({ detail, clientX: x, clientY: y, timeStamp: at }) {
  if (!detail) return false; // it came from the keyboard
  const last = pointer.lastAct;
  const isSameSpot = last && Math.hypot(x - last.x, y - last.y) < SAME_SPOT_PIXELS;
  pointer.lastAct = { x, y, at };
  if (detail > 1 || (isSameSpot && at - last.at < DOUBLE_CLICK_MS)) return true;
  const hasShifted = at - pointer.shiftedAt < DOUBLE_CLICK_MS;
  if (hasShifted) notify("hint", "Nothing was done: that had just moved. Look, then press again.");
  return hasShifted;
}

addEventListener("click", (event) => {
  if (event.target.closest("#mark-all")) {
    const isWanted = ticked().length < marks().length;
    setMarks(() => isWanted);
  }
  const hasShifted = event.detail && event.timeStamp - pointer.shiftedAt < DOUBLE_CLICK_MS;
  if (event.target.matches("[name=marked]") && hasShifted) event.preventDefault();
  const button = event.target.closest("button[name=action]");
  if (!button) return;
  event.preventDefault();
  if (isStrayClick(event) || !button.form.reportValidity()) return;
  intentOf(button, event.detail ? pointer.downAt : event.timeStamp)?.();
  if (event.detail && !button.closest("dialog")) button.blur(); // or Space would press it again
});

addEventListener("submit", (event) => event.preventDefault());

for (const type of ["pointermove", "pointerdown"]) {
  addEventListener(type, ({ clientX: x, clientY: y, timeStamp }) => {
    Object.assign(pointer, { x, y }, type === "pointerdown" && { downAt: timeStamp });
  });
}

function underPointer() {
  const control = document.elementFromPoint(pointer.x, pointer.y)?.closest("button, input");
  return control && `${idOf(control)} ${control.value}`;
}

addEventListener("refreshing", () => (pointer.under = `${underPointer()} ${subjectNow()}`));
addEventListener("refreshed", () => {
  if (pointer.under !== `${underPointer()} ${subjectNow()}`) pointer.shiftedAt = performance.now();
});
addEventListener("drafts", showMarks);
addEventListener("drawn", showReadiness);
addEventListener("DOMContentLoaded", showReadiness);
