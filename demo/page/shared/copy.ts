const NOTICE_MS = 1800;

/** Makes `button` copy `text()`. If the browser refuses, `reveal` gives an element that shows it. */
export function copyOnClick(button: HTMLElement, text: () => string, reveal: () => Element): void {
  const label = button.textContent;
  let timer: ReturnType<typeof setTimeout> | undefined;
  button.setAttribute('aria-live', 'polite');
  button.addEventListener('click', async () => {
    try {
      await navigator.clipboard.writeText(text());
      button.textContent = 'Copied';
    } catch {
      getSelection()?.selectAllChildren(reveal());
      button.textContent = 'Selected';
    }
    clearTimeout(timer);
    timer = setTimeout(() => button.replaceChildren(label), NOTICE_MS);
  });
}
