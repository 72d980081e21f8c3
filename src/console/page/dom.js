// Everything on the page is built here, from elements and text nodes. No text is ever read as markup.

/** An element with these properties and children. Children that are strings become text. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties)
  node.append(...children.filter((child) => child != null && child !== false))
  return node
}

export const badge = (text, tone) => element('span', { className: `badge ${tone}` }, text)
export const muted = (text, tag = 'span') => element(tag, { className: 'muted' }, text)

/** The terms and values of a `dl`, without those that have no value. */
export const facts = (entries) =>
  entries.flatMap(([name, value]) => (value == null ? [] : [element('dt', {}, name), element('dd', {}, value)]))

/** A table. Each column is `[heading, cell(row), className]`. */
export function table(columns, rows) {
  const cell = (tag, content, className = '') =>
    element(tag, { className, title: typeof content === 'string' ? content : '' }, content)
  const head = element('tr', {}, ...columns.map(([heading, , className]) => cell('th', heading, className)))
  const body = rows.map((row) =>
    element('tr', {}, ...columns.map(([, of, className]) => cell('td', of(row), className))),
  )
  return element('table', {}, element('thead', {}, head), element('tbody', {}, ...body))
}

function patch(old, fresh) {
  const isFrame = old.matches?.('table, thead, tbody, tr') && old.nodeName === fresh.nodeName
  if (isFrame) show(old, ...fresh.childNodes)
  else if (!old.isEqualNode(fresh)) old.replaceWith(fresh)
}

/**
 * Gives `parent` these children, but keeps the cells that look the same, so that a refresh loses no focus, selection
 * or click. A control must therefore name all that it acts on in an attribute.
 */
export function show(parent, ...children) {
  const old = [...parent.childNodes]
  children.forEach((child, index) => (old[index] ? patch(old[index], child) : parent.append(child)))
  for (const extra of old.slice(children.length)) extra.remove()
}

let toastTimer

/** Says briefly how an action ended. */
export function toast(text) {
  const node = Object.assign(document.querySelector('#toast'), { textContent: text, hidden: false })
  clearTimeout(toastTimer)
  toastTimer = setTimeout(() => (node.hidden = true), 6000)
}

/** Shows a dialog with a button for each `[label, className]`, and resolves to the chosen label, or to ''. */
export function dialog(title, content, choices = []) {
  const button = (label, className, value) => element('button', { className, onclick: () => node.close(value) }, label)
  const close = Object.assign(button(choices.length > 0 ? 'Cancel' : 'Close', '', ''), { autofocus: true })
  const footer = element('footer', {}, close, ...choices.map(([label, className]) => button(label, className, label)))
  const node = element('dialog', { ariaLabel: title }, element('h2', {}, title), ...content, footer)
  document.body.appendChild(node).showModal()
  return new Promise((resolve) =>
    node.addEventListener('close', () => {
      node.remove()
      resolve(node.returnValue)
    }),
  )
}

/** Asks before something that callers will notice, or that cannot be undone. */
export const confirmed = (title, text, label) => dialog(title, [element('p', {}, text)], [[label, 'danger']])
