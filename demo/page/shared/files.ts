import { find } from './dom.js';

/** Takes a file from the part's file button, or one that is dropped anywhere on its panel. */
export function acceptFiles(part: Element, onFile: (file: File) => void): void {
  const panel = find(part, '.panel');
  const input = find<HTMLInputElement>(part, 'input[type=file]');
  input.addEventListener('change', () => {
    const file = input.files?.[0];
    // So that choosing the same file again counts as a change.
    input.value = '';
    if (file) onFile(file);
  });
  panel.addEventListener('dragover', (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    panel.classList.add('dropping');
  });
  panel.addEventListener('dragleave', () => panel.classList.remove('dropping'));
  panel.addEventListener('drop', (event) => {
    event.preventDefault();
    panel.classList.remove('dropping');
    const file = event.dataTransfer?.files[0];
    if (file) onFile(file);
  });
}
