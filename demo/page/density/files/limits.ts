// How much delimited text the map reads. index.html states the same limits.

/** The text is held as one string, and Chromium's strings end at 537 million characters. */
export const MOST_BYTES = 500e6;
export const MOST_ROWS = 10e6;

export const tooLarge = (size: string): Error =>
  new Error(
    `it has ${size}. The map reads CSV and TSV files of up to ${MOST_ROWS / 1e6} million rows ` +
      `and ${MOST_BYTES / 1e6} MB.`,
  );
