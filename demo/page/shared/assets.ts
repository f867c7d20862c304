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
    const response = await fetch(assetUrl(name), { signal }).catch(broken);
    if (!response.ok) throw notDownloaded(what, `the server answered ${response.status}`);
    blob = await response.blob().catch(broken);
    downloaded.set(name, blob);
  }
  return blob;
}
