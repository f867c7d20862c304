// Made by demo/site/snippets.js.
declare module 'demo:snippets' {
  const snippets: Record<string, { file: string; code: string }>;
  export default snippets;
}
