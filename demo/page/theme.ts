// The page follows the system's colour scheme until the button is pressed, and remembers that.
// This is a script of its own, which runs before the first paint.

const KEY = 'strew-theme';
const { dataset } = document.documentElement;
const system = matchMedia('(prefers-color-scheme: dark)');
const isDark = (): boolean => (dataset.theme ? dataset.theme === 'dark' : system.matches);

/** A browser may forbid storage, and the choice then lasts for the visit. */
function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {}
}

withStorage((storage) => {
  dataset.theme = storage.getItem(KEY) ?? '';
});

addEventListener('DOMContentLoaded', () => {
  const button = document.querySelector('#theme');
  const label = (): void => button?.setAttribute('aria-pressed', String(isDark()));
  button?.addEventListener('click', () => {
    const theme = isDark() ? 'light' : 'dark';
    dataset.theme = theme;
    withStorage((storage) => storage.setItem(KEY, theme));
    label();
  });
  system.addEventListener('change', label);
  label();
});

export {};
