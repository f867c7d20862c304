// One part of the page, handled as a user would.
import { setTimeout as sleep } from 'node:timers/promises';

export const PATIENCE_MS = 120_000;

/** Retries `check` until it does not throw. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export class Part {
  static async of(page, id) {
    const part = Object.assign(new Part(), { page, root: page.locator(`#${id}`) });
    await part.root.evaluate((element) => element.scrollIntoView());
    await page.locator(`#${id}[data-started]`).waitFor();
    return part;
  }

  find(selector) {
    return this.root.locator(selector);
  }

  text(selector) {
    return this.find(selector).textContent();
  }

  texts(selector) {
    return this.find(selector).allTextContents();
  }

  figure(label) {
    return this.text(`[data-figure="${label}"]`);
  }

  radio(name) {
    return this.root.getByRole('radio', { name, exact: true });
  }

  button(name) {
    return this.root.getByRole('button', { name, exact: true });
  }

  /** Waits until the part's worker has caught up. */
  idle() {
    return this.root.and(this.page.locator('[aria-busy=false]')).waitFor();
  }

  async upload(name, bytes) {
    const file = { name, mimeType: 'application/octet-stream', buffer: Buffer.from(bytes) };
    await this.find('input[type=file]').setInputFiles(file);
    await this.idle();
  }

  async choose(name) {
    await this.radio(name).check();
    await this.idle();
  }

  /** Chooses an option of the menu that is called `name`. */
  async select(name, label) {
    await this.root.getByRole('combobox', { name, exact: true }).selectOption({ label });
    await this.idle();
  }

  /** Whether all of an element is on the screen, with nothing over its middle. */
  isInView(selector) {
    return this.find(selector).evaluate((element) => {
      const { top, bottom, left, right } = element.getBoundingClientRect();
      const front = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
      return top >= 0 && bottom <= innerHeight && element.contains(front);
    });
  }

  /** Drops `files`, which are bytes by name, on the part's panel or another element of the page. */
  async drop(files, elsewhere) {
    const dataTransfer = await this.page.evaluateHandle(
      (files) => {
        const transfer = new DataTransfer();
        for (const [name, bytes] of files) transfer.items.add(new File([bytes], name));
        return transfer;
      },
      Object.entries(files).map(([name, bytes]) => [name, Uint8Array.from(bytes)]),
    );
    const target = elsewhere ? this.page.locator(elsewhere) : this.find('.panel');
    await target.dispatchEvent('drop', { dataTransfer });
    await this.idle();
  }

  /** The text of the part's alert, without its button. */
  problem() {
    return this.find('.problem').evaluate(({ firstChild }) => firstChild?.textContent ?? '');
  }

  /** The label, or else the text, of the element in the part that has the focus. */
  focused() {
    return this.root.evaluate((root) => {
      const element = root.querySelector(':focus');
      return element?.ariaLabel ?? (element?.closest('label') ?? element)?.textContent;
    });
  }

  /** The labels of the chosen options. */
  chosen() {
    return this.texts('.toolbar label:has(:checked):visible');
  }
}

/** A name that would add an element to the page if it were taken for markup. */
export const MARKUP = '<mark>x';
