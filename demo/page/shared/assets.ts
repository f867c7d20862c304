// The build puts scripts and data in one folder, so the page works from any path.
import { notDownloaded } from './setback.js';

export const assetUrl = (name: string): URL => new URL(name, import.meta.url);

const downloaded = new Map<string, Blob>();

/** Fetches a file of the page, once. `what` is its name in a visitor's words. */
export async function download(name: string, what: string, signal: AbortSignal): Promise<Blob> {
  const broken = (): never => {
    throw notDownloaded(what);
  };
  let blob = downloaded.get(name);
  if (blob === undefined) {
    // The browser checks its copy with the server, or trying again could get the same bad answer.
    const response = await fetch(assetUrl(name), { signal, cache: 'no-cache' }).catch(broken);
    if (!response.ok) throw notDownloaded(what, `the server answered ${response.status}`);
    blob = await response.blob().catch(broken);
    // A sign-in page, or a host's answer to every unknown path, comes with a status of 200.
    if (/^\s*</.test(await blob.slice(0, 100).text())) {
      throw notDownloaded(what, 'the server sent a web page instead');
    }
    downloaded.set(name, blob);
  }
  return blob;
}
