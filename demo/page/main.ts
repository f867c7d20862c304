// Starts the page. Each part loads when it first comes near the screen.
import { init } from 'strew';
import { startHero } from './hero/index.js';
import { find } from './shared/dom.js';
import { showProblem } from './shared/report.js';
import { startThemeButton } from './theme.js';

const PARTS: Record<string, () => Promise<{ start(part: HTMLElement): unknown }>> = {
  ops: () => import('./ops/index.js'),
  density: () => import('./density/index.js'),
  training: () => import('./training/index.js'),
  graph: () => import('./graph/index.js'),
  race: () => import('./race/index.js'),
};

/** The keyboard and screen readers reach a part without scrolling, so a key counts as near too. */
function whenNear(part: Element): Promise<unknown> {
  return new Promise((resolve) => {
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && resolve(undefined),
      { rootMargin: '600px' },
    );
    observer.observe(part);
    addEventListener('keydown', resolve, { once: true });
  });
}

async function run(part: HTMLElement, start: (part: HTMLElement) => unknown): Promise<void> {
  try {
    await init();
    await start(part);
    part.dataset.started = '';
  } catch (error) {
    showProblem(part, error);
  }
}

startThemeButton(find(document, '#theme'));
void run(find(document, '#top'), startHero);
for (const [id, load] of Object.entries(PARTS)) {
  const part = find(document, `#${id}`);
  void whenNear(part).then(() => run(part, async () => (await load()).start(part)));
}
// A file that misses its panel would replace the page.
addEventListener('dragover', (event) => event.preventDefault());
addEventListener('drop', (event) => event.preventDefault());
