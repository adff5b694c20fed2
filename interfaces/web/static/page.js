// Moving between views, keeping the open one fresh, and saying what changed.
"use strict";

const REFRESH_MS = 1500;
const SILENCE_MS = 4500; // with no answer for this long, the page stops saying "Live"
const TYPING_MS = 150;
const NOTICE_MS = { done: 5000, hint: 3000, elsewhere: 12000, refused: 12000 };
const READING_MS = 40; // more for each character
const MOST_NOTICES = 3;
const NO_SERVER =
  "This page has lost its server. Run riffle ui again and open the new address. " +
  "What you typed is kept.";

const isField = (element) => element.matches("textarea, input:not([type=checkbox], [type=radio])");
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

const view = {
  turn: 0, // raised by all that the person does, so that an answer to something older is dropped
  awaited: 0, // how many of their requests are under way
  answeredAt: performance.now(),
  lacksOwnChange: false, // the person moved on before their change was drawn, so it is no news
};

function notify(tone, text) {
  const notices = one("#notices");
  for (const old of [...notices.children]) {
    if (old.textContent === text || (tone !== "elsewhere" && !old.matches(".elsewhere"))) old.remove();
  }
  const notice = Object.assign(document.createElement("p"), { className: tone, textContent: text });
  notices.append(notice);
  while (notices.children.length > MOST_NOTICES) notices.firstChild.remove();
  setTimeout(() => notice.remove(), NOTICE_MS[tone] + READING_MS * text.length);
  const inDialog = one("dialog[open] .problem");
  if (inDialog && tone !== "done") inDialog.textContent = text;
}

function showSilence(text) {
  Object.assign(one("#health"), { className: "health bad", textContent: "No answer" });
  if (text) Object.assign(one("#trouble"), { hidden: false, textContent: text });
  one("#top").dataset.revision = "";
}

/** The fresh document, or null if there is none to show. */
async function fetchView(url, options) {
  try {
    const response = await fetch(url, options);
    const text = await response.text();
    if (response.status === 403) throw new Error(text);
    const page = new DOMParser().parseFromString(text, "text/html");
    if (response.status === 204 || one("main", page)) view.answeredAt = performance.now();
    else notify("refused", `The page's server failed (${response.status}); its terminal says why.`);
    return one("main", page) && page;
  } catch {
    showSilence(NO_SERVER);
    return null;
  }
}

const isOutage = (page) => !one("#trouble", page).hidden;

/** While the service is away, a view stays as it was, under the notice that says so. */
function draw(page, isHeld = () => false) {
  const isSameTab = one("main", page).className === one("main").className;
  morph(one("#trouble"), one("#trouble", page), isHeld);
  if (isOutage(page) && isSameTab) return showSilence();
  document.title = page.title;
  morph(one("#top"), one("#top", page), isHeld);
  morph(one("main"), one("main", page), isHeld);
  showDrafts();
  dispatchEvent(new Event("drawn"));
}

/** Go where the person asked. `how` is "push", "replace" or, for Back and Forward, "restore". */
async function visit(url, how, options) {
  const turn = ++view.turn;
  view.awaited++;
  dispatchEvent(new Event("drawn"));
  const [before, focused] = [one("#top").dataset.here, document.activeElement];
  const page = await fetchView(url, options);
  view.awaited--;
  const notice = page && one("#notices p", page);
  if (notice) notify(notice.className, notice.textContent);
  const isDone = notice?.className === "done";
  if (isDone) options.whenDone?.();
  if (page && turn === view.turn) {
    keepPlace();
    draw(page);
    arrive(before, how, focused);
  } else if (isDone) {
    view.lacksOwnChange = true;
  }
  dispatchEvent(new Event("drawn"));
}

function arrive(before, how, focused) {
  const here = one("#top").dataset.here;
  history[how === "push" && here !== before ? "pushState" : "replaceState"](null, "", here);
  for (const select of all("select[form]")) {
    select.selectedIndex = Math.max(0, [...select.options].findIndex((each) => each.defaultSelected));
  }
  for (const field of all("[data-longest]")) {
    if (how === "restore" || field !== document.activeElement) field.value = field.defaultValue;
  }
  if (how === "restore" && restorePlace()) return;
  if (how === "push" && here !== before) scrollTo(0, 0);
  revealCurrent();
  if (!focused.checkVisibility() && document.activeElement === document.body) focusOpen();
}

function revealCurrent() {
  one(".rows [aria-current]")?.scrollIntoView({ block: "nearest" });
}

function focusOpen() {
  const open = [...all(".detail article[tabindex]"), ...all("main a[href]")];
  open.find((each) => each.checkVisibility())?.focus({ preventScroll: true });
}

/** What a refresh leaves alone: selected text, and a panel that it would take from under the hand. */
function isInUse(live, fresh) {
  if (live.nodeType === Node.TEXT_NODE) {
    if (live.data === fresh.data) return false;
    const selection = getSelection();
    // What is open must stay true, since it can be acted on.
    const isListed = live.parentElement.closest("main") && !live.parentElement.closest(".detail");
    return isListed && !selection.isCollapsed && selection.containsNode(live, true);
  }
  if (!live.matches?.("section[id]")) return false;
  if (one("[data-trouble]", fresh) && !one("[data-trouble]", live) && live.matches(".detail")) {
    if (live.contains(document.activeElement)) return true;
  }
  const dialog = one("dialog[open]", live);
  return Boolean(dialog && !all("dialog", fresh).some((each) => each.id === dialog.id));
}

function changesIn(page) {
  const [was, now] = [document, page].map(
    (root) => new Map(all("[data-version]", root).map((each) => [each.id, each])),
  );
  const changed = [...now.values()].filter(
    ({ id, dataset }) =>
      was.has(id) &&
      was.get(id).dataset.subject === dataset.subject &&
      was.get(id).dataset.version !== dataset.version,
  );
  const open = changed.find((each) => each.dataset.changed);
  if (open) return [open.dataset.changed];
  if (changed.length) return [`“${changed[0].dataset.name}” was changed elsewhere`];
  if (one("[data-trouble]") || one("[data-trouble]", page) || !one(".rows")) return [];

  const rowsOnlyIn = (these, those) =>
    [...these.values()].filter((each) => each.dataset.name && !those.has(each.id));
  const [left, came] = [rowsOnlyIn(was, now), rowsOnlyIn(now, was)];
  const named = (rows) => (rows[1] ? counted(rows.length, "item") : `“${rows[0].dataset.name}”`);
  if (one("#queue")) {
    return [
      left.length && `Decided elsewhere: ${named(left)}`,
      came.length && `New in the queue: ${named(came)}`,
    ].filter(Boolean);
  }
  const isSettled = one("#top").dataset.revision;
  return isSettled && left.length > came.length ? [`Changed elsewhere: ${named(left)} left the list`] : [];
}

let lastNews = "";
async function refresh() {
  if (document.hidden) return;
  const turn = view.awaited ? null : view.turn; // during a slow request, only to hear an answer
  const { here, revision } = one("#top").dataset;
  const signal = AbortSignal.timeout(3 * SILENCE_MS);
  const page = await fetchView(here, { headers: { "X-Revision": revision }, signal });
  if (!page) return;
  if (turn !== view.turn) return morph(one("#health"), one("#health", page), () => false);
  const news = isOutage(page) || view.lacksOwnChange ? [] : changesIn(page);
  const isBack = isOutage(document) && !isOutage(page);
  view.lacksOwnChange = false;
  // A panel that is held meets the same change at each refresh.
  if (`${news}` !== lastNews) news.forEach((text) => notify("elsewhere", text));
  lastNews = `${news}`;
  dispatchEvent(new Event("refreshing"));
  let wasHeld = false;
  draw(page, (live, fresh) => isInUse(live, fresh) && (wasHeld = true));
  if (wasHeld) one("#top").dataset.revision = "";
  dispatchEvent(new Event("refreshed"));
  const unasked = all("[data-longest]").find((field) => field.value !== field.defaultValue);
  if (isBack && unasked) submitQuery(unasked.form, "replace");
}

function submitQuery(form, how) {
  const query = new URLSearchParams(new FormData(form));
  for (const { name, value, dataset } of all("[data-longest]", form)) {
    query.set(name, value.slice(0, 2 * dataset.longest + 2)); // enough for the server to see the cut
  }
  const path = form.getAttribute("action");
  visit(`${path}?${query}`, path === location.pathname ? how : "push");
}

let typed;
addEventListener("input", ({ target }) => {
  if (target.form?.method !== "get") return;
  clearTimeout(typed);
  if (!isField(target)) return submitQuery(target.form, "push");
  // Going back from an open memory should lead to the query that found it.
  const how = new URLSearchParams(location.search).has("memory") ? "push" : "replace";
  typed = setTimeout(() => target.isConnected && submitQuery(target.form, how), TYPING_MS);
});

addEventListener("submit", (event) => {
  if (event.target.method !== "get") return;
  event.preventDefault();
  clearTimeout(typed);
  submitQuery(event.target, "push");
});

addEventListener("click", (event) => {
  const commander = event.target.closest("[commandfor]");
  const link = event.target.closest("a[href]");
  if (commander) {
    event.preventDefault();
    const dialog = document.getElementById(commander.getAttribute("commandfor"));
    if (commander.getAttribute("command") === "close") dialog.close();
    else if (!view.awaited) openDialog(dialog);
  } else if (link && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    clearTimeout(typed);
    if (link.matches(".skip")) focusOpen();
    else visit(link.href, link.closest("#queue .rows") ? "replace" : "push");
  }
});

function openDialog(dialog) {
  one(".problem", dialog)?.replaceChildren();
  dialog.showModal();
  const editor = one("textarea", dialog);
  editor?.setSelectionRange(editor.value.length, editor.value.length);
}

addEventListener("popstate", () => visit(location.href, "restore"));

function checkSilence() {
  if (performance.now() - view.answeredAt > SILENCE_MS) showSilence();
}

addEventListener("visibilitychange", () => {
  checkSilence();
  refresh();
});

addEventListener("DOMContentLoaded", async () => {
  history.scrollRestoration = "manual";
  history.replaceState(null, "", one("#top").dataset.here);
  const notice = one("#notices p");
  if (notice) notify(notice.className, notice.textContent);
  showDrafts();
  if (!restorePlace()) revealCurrent();
  setInterval(checkSilence, 500);
  for (;;) {
    await new Promise((wake) => setTimeout(wake, REFRESH_MS));
    await refresh().catch(reportError);
  }
});
