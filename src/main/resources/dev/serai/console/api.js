import {dialog, el, form} from './dom.js';

export const SUBSCRIPTIONS = '/api/resources/v1/subscriptions';

function askForToken() {
  if (document.querySelector('dialog[open] [name=token]')) return;
  dialog('This bus needs a token', form('Sign in', ({token}) => {
    sessionStorage.token = token.trim();
    location.reload();
  }, [el('label', {}, 'A Client’s token', el('input', {name: 'token', type: 'password', autofocus: true}))]));
}

async function request(path, {method, query = {}, body, signal} = {}) {
  const namespace = new URLSearchParams(location.search).get('namespace');
  const zone = (query.since || query.until) && Intl.DateTimeFormat().resolvedOptions().timeZone;
  const parameters = new URLSearchParams(Object.entries({namespace, zone, ...query}).filter(([, value]) => value));
  const headers = sessionStorage.token ? {Authorization: `Bearer ${sessionStorage.token}`} : {};
  const response = await fetch(`${path}?${parameters}`, {method, headers, body, signal});
  if (response.status === 401) askForToken();
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

/** Parses JSON, and keeps a number that JavaScript would round as it was written. */
export const parse = text => JSON.parse(text, (key, value, context) =>
  typeof value === 'number' && context?.source && String(value) !== context.source && !Number.isSafeInteger(value)
    ? JSON.rawJSON(context.source) : value);

export async function call(path, options) {
  return parse(await (await request(path, options)).text() || '{}');
}

/** Passes each line of a JSON Lines response to onLine, and returns the last line. */
export async function stream(path, options, onLine) {
  const reader = (await request(path, options)).body.pipeThrough(new TextDecoderStream()).getReader();
  let partialLine = '';
  let last;
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (partialLine + chunk.value).split('\n');
    partialLine = lines.pop();
    for (last of lines.map(parse)) {
      if (last.problem) throw new Error(last.problem.detail);
      onLine(last);
    }
  }
  return last;
}

/** Runs the task now and every two seconds, until the signal is aborted. */
export async function poll(task, signal) {
  while (!signal.aborted) {
    await task();
    await new Promise(resolve => setTimeout(resolve, 2000));
  }
}
