// The top of the page: the install line, a first example, and what this machine offers.
import { gather, scatterNd, scope } from 'strew';
import { showCode } from '../shared/code.js';
import { copyOnClick } from '../shared/copy.js';
import { el, find } from '../shared/dom.js';
import { formatValues } from '../shared/format.js';
import { type Feature, thisMachine } from '../shared/machine.js';
import { startWordmark } from './wordmark.js';

function example(): string {
  const rows = [
    [1, 2],
    [3, 4],
    [5, 6],
  ];
  return scope(() =>
    [
      "import { gather, init, scatterNd } from 'strew';",
      'await init();',
      '',
      `gather(${formatValues(rows)}, [2, 0]);`,
      `// => ${formatValues(gather(rows, [2, 0]).toArray())}`,
      'scatterNd([[1], [1], [3]], [10, 20, 5], [4]);',
      `// => ${formatValues(scatterNd([[1], [1], [3]], [10, 20, 5], [4]).toArray())}`,
    ].join('\n'),
  );
}

function showFeature(hero: Element, name: string, { summary, note, isOn }: Feature): void {
  const item = find(hero, `[data-feature=${name}]`);
  item.dataset.state = isOn ? (note ? 'caution' : 'on') : 'off';
  find(item, 'dd').replaceChildren(el('strong', {}, summary), el('span', {}, note));
}

export async function startHero(hero: HTMLElement): Promise<void> {
  const command = find(hero, '.install code');
  const { href, pathname } = find<HTMLAnchorElement>(hero, '.install-note a');
  // npm 12 installs from no URL by default, and a project should not depend on this site staying up.
  command.textContent = `curl -fLO ${href} && npm install ./${pathname.split('/').at(-1)}`;
  copyOnClick(
    find(hero, '.install button'),
    () => command.textContent,
    () => command,
  );
  showCode(find(hero, '.listing'), 'A first example', example());
  startWordmark(find<HTMLCanvasElement>(hero, 'canvas'));

  showFeature(hero, 'simd', { summary: '128-bit vectors', isOn: true });
  const { threads, webgpu } = await thisMachine();
  showFeature(hero, 'threads', threads);
  showFeature(hero, 'webgpu', webgpu);
}
