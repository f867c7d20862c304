// What the map shows.

export const legendEnds = async (part) => (await part.texts('.legend span')).map(Number);

/** How many pixels are lit, their total red, the shape of their box, and the middle of those with the top colour. */
export const picture = (part) =>
  part.find('canvas').evaluate((canvas) => {
    const { width, height } = canvas;
    const copy = new OffscreenCanvas(width, height).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, width, height);
    let [lit, light, peaks, x, y] = [0, 0, 0, 0, 0];
    const [columns, rows] = [new Set(), new Set()];
    for (let at = 0; at < width * height; at++) {
      if (data[4 * at + 3] > 0) {
        lit++;
        columns.add(at % width);
        rows.add(Math.floor(at / width));
      }
      light += data[4 * at] / 255;
      if (data[4 * at + 1] < 240) continue;
      peaks++;
      x += (at % width) - width / 2;
      y += Math.floor(at / width) - height / 2;
    }
    const span = (places) => Math.max(...places) - Math.min(...places);
    return { lit, light, aspect: span(columns) / span(rows), right: x / peaks, down: y / peaks };
  });

export const rowsOf = (length, row) => Array.from({ length }, (_, at) => row(at));

export const remarks = (part) => part.texts('.remarks p:visible');

/** The chosen option of each menu that says how a file is read. */
export const reading = (part) => part.texts('.columns label:visible option:checked');
