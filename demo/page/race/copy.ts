const NOTICE_MS = 1800;

/** Makes `button` copy `text()`, and say for a moment how that went. */
export function copyOnClick(button: HTMLElement, text: () => string): void {
  const label = button.textContent;
  let timer: ReturnType<typeof setTimeout> | undefined;
  button.setAttribute('aria-live', 'polite');
  button.addEventListener('click', async () => {
    try {
      await navigator.clipboard.writeText(text());
      button.textContent = 'Copied';
    } catch {
      button.textContent = 'The browser refused';
    }
    clearTimeout(timer);
    timer = setTimeout(() => button.replaceChildren(label), NOTICE_MS);
  });
}
