// Starts the page. Each part loads when it first comes near the screen.
import { init } from 'strew';
import { startHero } from './hero/index.js';
import { keepAnchorsInPlace } from './shared/anchors.js';
import { find, heightInView } from './shared/dom.js';
import { isOfModel, isTable, listenForDrops } from './shared/files.js';
import { messageOf } from './shared/format.js';
import { showProblem, showWait } from './shared/report.js';
import { isLibraryMissing, notDownloaded, Setback } from './shared/setback.js';

interface Part {
  start(part: HTMLElement): unknown;
}

const PARTS: Record<string, () => Promise<Part>> = {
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

/** A browser remembers that a script failed to load, so only a fresh page can try it again. */
function reloadAt({ id }: Element): void {
  location.hash = id;
  location.reload();
}

async function run(part: HTMLElement, load: () => Promise<Part>): Promise<void> {
  const loading = load().catch(() => Promise.reject(notDownloaded('this part')));
  try {
    const [{ start }] = await showWait(part, 'Loading', Promise.all([loading, init()]));
    await start(part);
    part.dataset.started = '';
  } catch (error) {
    if (error instanceof Setback || isLibraryMissing(messageOf(error))) {
      showProblem(part, notDownloaded('this part'), () => reloadAt(part));
    } else {
      showProblem(part, error);
    }
  }
}

void run(find(document, '#top'), async () => ({ start: startHero }));
for (const [id, load] of Object.entries(PARTS)) {
  const part = find(document, `#${id}`);
  void whenNear(part).then(() => run(part, load));
}
keepAnchorsInPlace(find(document, 'main'));
listenForDrops((files, target) => {
  const [map, graph] = ['#density', '#graph'].map((id) => find(document, id));
  if (files.some(isOfModel)) return graph;
  if (files.some(isTable)) return map;
  // Both take arrays, so a drop beside them is for the one that the visitor is looking at.
  const inView = heightInView(graph) > heightInView(map) ? graph : map;
  return [map, graph].find((part) => part.contains(target)) ?? inView;
});
