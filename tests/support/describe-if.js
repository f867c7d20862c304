/** Jest's `describe` if `available`. Otherwise the suite is skipped, saying why, except in CI. */
export function describeIf(available, reason) {
  return (title, body) => {
    if (available || process.env.CI === 'true') return describe(title, body);
    process.stderr.write(`Skipped "${title}": ${reason}\n`);
    return describe.skip(title, body);
  };
}
