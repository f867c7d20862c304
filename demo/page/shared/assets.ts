// The build puts scripts and data in one folder, so the page works from any path.

export const assetUrl = (name: string): URL => new URL(name, import.meta.url);

export async function fetchAsset(name: string): Promise<Response> {
  const response = await fetch(assetUrl(name));
  if (!response.ok) throw new Error(`Could not load ${name}: the server said ${response.status}`);
  return response;
}
