// A phone hides its scroll bars, so a table of the manual that is wider than the screen says so.

for (const table of document.querySelectorAll('table')) {
  const cue = Object.assign(document.createElement('p'), {
    className: 'cue',
    textContent: 'Scroll sideways for the rest of this table →',
    hidden: true,
  });
  table.before(cue);
  new ResizeObserver(() => {
    cue.hidden = table.scrollWidth <= table.clientWidth + 1;
  }).observe(table);
}

export {};
