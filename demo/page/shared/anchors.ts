/**
 * The parts of the page load as they come near, and grow, which would push the target of a link
 * down the screen. This keeps the target where the jump put it, until the visitor scrolls.
 */
export function keepAnchorsInPlace(content: HTMLElement): void {
  let held: { target: Element; scrollY: number; height: number } | undefined;

  function hold(target: Element | null): void {
    target?.scrollIntoView();
    held = target ? { target, scrollY, height: content.offsetHeight } : undefined;
  }

  const holdAt = (hash: string): void => hold(document.getElementById(hash.slice(1)));

  for (const link of document.querySelectorAll<HTMLAnchorElement>('a[href^="#"]')) {
    link.addEventListener('click', () => holdAt(link.hash));
  }
  addEventListener('scroll', () => {
    // When the content grows, the browser may scroll by itself.
    if (content.offsetHeight === held?.height && scrollY !== held.scrollY) held = undefined;
  });
  new ResizeObserver(() => held && hold(held.target)).observe(content);
  // After a reload or a step back, the browser restores the visitor's own place.
  const [visit] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  if (visit?.type === 'navigate') holdAt(location.hash);
}
