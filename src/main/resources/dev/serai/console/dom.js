// Everything on a page is built here, from text nodes, so that no event can become markup.

/** Returns the text with its control characters and direction marks escaped. */
const escapeControls = text =>
  String(text).replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    found => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);

export function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(child => child != null && child !== false)
    .map(child => child instanceof Node ? child : escapeControls(child)));
  return node;
}

export const card = (title, ...children) => el('section', {className: 'card'}, title && el('h2', {}, title), ...children);
export const faint = text => el('p', {className: 'faint'}, text);
export const json = value => el('pre', {tabIndex: 0}, JSON.stringify(value, null, 2));
export const actions = (...buttons) => el('div', {className: 'actions'}, buttons);
export const number = value => Number.isFinite(value) ? Math.round(value).toLocaleString() : '–';
export const time = iso => iso ? new Date(iso).toLocaleString(undefined, {dateStyle: 'short', timeStyle: 'medium'}) : '–';

const TONES = {
  good: ['delivering', 'delivered', 'declared'],
  warn: ['paused', 'waiting', 'retrying', 'circuit-open', 'skipped'],
  bad: ['halted', 'failing', 'blocked', 'dead-lettered'],
};
export const badge = word =>
  el('span', {className: `badge ${Object.keys(TONES).find(tone => TONES[tone].includes(word)) ?? ''}`}, word);

let noticeTimer;
export function notify(text) {
  const notice = document.getElementById('notice');
  notice.textContent = escapeControls(text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), 10_000);
}

/** Wraps a handler so that its failure is shown as a notice. */
export const guarded = handler => async (...args) => {
  try {
    await handler(...args);
  } catch (failure) {
    if (failure.name !== 'AbortError') notify(failure.message);
  }
};

/** Returns a button. The label lets a screen reader tell it from the same button in other rows. */
export const button = (text, handler, label = text) => el('button', {type: 'button', ariaLabel: label, onclick: guarded(handler)}, text);

export const field = (label, name, value = '', placeholder = '') => el('label', {}, label, el('input', {name, value, placeholder}));
export const area = (label, name, value, rows) => el('label', {}, label, el('textarea', {name, value, rows, spellcheck: false}));
export const choice = (label, name, options) => el('label', {}, label, el('select', {name}, options.map(value => el('option', {}, value))));
export const values = node => Object.fromEntries(new FormData(node));

export function form(verb, submit, fields, ...buttons) {
  const node = el('form', {}, fields, el('button', {type: 'submit'}, verb), buttons);
  node.onsubmit = guarded(event => {
    event.preventDefault();
    return submit(values(node));
  });
  return node;
}

/** Returns a table. Each member of columns maps a heading to a function that returns an item's cell. */
export const table = (items, columns, ifEmpty) => !items.length ? faint(ifEmpty) : el('table', {},
  el('thead', {}, el('tr', {}, Object.keys(columns).map(heading => el('th', {scope: 'col'}, heading)))),
  el('tbody', {}, items.map(item => el('tr', {}, Object.values(columns).map(cell => el('td', {}, cell(item) ?? '–'))))));

/** Replaces a node's content, and keeps the keyboard focus on the same button. */
export function fill(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement.ariaLabel;
  node.replaceChildren(...el('div', {}, ...children).childNodes);
  [...node.querySelectorAll('button')].find(each => each.ariaLabel === focused)?.focus();
}

export function dialog(title, ...children) {
  const node = document.querySelector('dialog');
  fill(node, actions(el('h1', {id: 'dialog-title'}, title), button('Close', () => node.close())), ...children);
  if (!node.open) node.showModal();
  return node;
}
