// CSV and TSV files on the map.
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { legendEnds, picture, reading, rowsOf } from '../support/map.js';
import { MARKUP } from '../support/part.js';

const HEADER = ['id', 'town', 'latitude', 'longitude', 'people'];
const TOWNS = [
  [1, 'Brest', 48.39, -4.4861, 1390.5],
  [2, 'Zürich', 47.3769, 8.54, 4210],
  [3, 'Kraków', 50.06, 19.945, 78000.25],
  [4, 'Oslo', 59.9139, 10.75, 700],
];

const csv = (rows, delimiter = ',') => rows.map((row) => `${row.join(delimiter)}\n`).join('');
const withCells = (change) => [HEADER, ...TOWNS.map((row) => row.map(change))];
const inLocale = (locale) => (cell) =>
  typeof cell === 'number' ? cell.toLocaleString(locale, { maximumFractionDigits: 4 }) : cell;
const inQuotes = (rows) => rows.map((row) => row.map((cell) => `"${cell}"`));

const CLEAN = csv([HEADER, ...TOWNS]);
const GERMAN = csv(withCells(inLocale('de')), ';');
const AS_SAVED = {
  'semicolons and decimal commas': GERMAN,
  'spaces between thousands': csv(withCells(inLocale('fr')), ';'),
  'quoted numbers with commas': csv(inQuotes(withCells(inLocale('en')))),
  'a byte-order mark and CRLF': `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`,
  'CR alone': CLEAN.replaceAll('\n', '\r'),
  'tabs in UTF-16': Buffer.from(`\ufeff${csv([HEADER, ...TOWNS], '\t')}`, 'utf16le'),
  'Latin-1': Buffer.from(CLEAN, 'latin1'),
  'capitals and spaces': CLEAN.toUpperCase().replaceAll(',', ' , '),
  'a title': `sep=;\nTowns, by latitude and longitude;;;;\nYear;2024;Rows;4\n;;;;\n${GERMAN}`,
  'empty rows and columns': CLEAN.replace(/^(.+)$/gm, ',$1,,\n,,,,,,,\n'),
  'quoted text': CLEAN.replace('Oslo', '"Oslo, or ""Christiania"";\n1,2,3"'),
  'other names, in another order': csv(
    [['ID', 'Name', 'Lat (°)', 'pickupLng', 'Value'], ...TOWNS].map((row) => row.toReversed()),
  ),
  hemispheres: CLEAN.replace('48.39,-4.4861', '48.39° N,4.4861°W'),
};

async function shown(part) {
  await part.choose('sum');
  const legend = await part.texts('.legend span');
  return [await part.problem(), await part.figure('Points'), legend, await picture(part)];
}

export function tableTests(demo) {
  test('a file as spreadsheets save it gives the picture of a clean one', async () => {
    const part = await demo.shared('density');
    await part.drop({ 'towns.csv': Buffer.from(CLEAN) }, '#graph .panel');
    expect(await reading(part)).toEqual(['longitude', 'latitude', 'people', 'Degrees']);
    const clean = await shown(part);
    expect([clean[1], clean[2][1]]).toEqual(['4', '78K']);
    for (const [how, bytes] of Object.entries(AS_SAVED)) {
      await part.upload('towns.csv', bytes);
      expect([how, await shown(part)]).toEqual([how, clean]);
      expect(await part.text('.notice')).toMatch(how === 'a title' ? '3 rows above' : /^$/);
    }
  });

  test('the columns are a guess that can be changed, and their names stay text', async () => {
    const part = await demo.shared('density');
    await part.upload('t.csv', `a,${MARKUP},note,c,c\n0,0,x,1,5\n0,0,y,1,6\n90,10,z,3,7\n`);
    expect(await part.text('.columns legend')).toMatch('t.csv is read by guesswork');
    expect(await reading(part)).toEqual(['a', MARKUP, 'c', 'Plain numbers']);
    expect((await picture(part)).aspect).toBeGreaterThan(5);

    await part.select('x', MARKUP);
    await part.select('Value', 'c (5)');
    await part.choose('sum');
    expect((await reading(part)).slice(0, 3)).toEqual([MARKUP, 'a', 'c (5)']);
    expect((await picture(part)).aspect).toBeLessThan(0.2);
    expect(await legendEnds(part)).toEqual([7, 11]);
    expect(await part.text('.columns legend')).toMatch('as you chose');
    await part.select('Value', MARKUP);
    expect(await part.find('mark').count()).toBe(0);
    await part.select('Value', 'None');
    expect(await part.chosen()).toContain('count');
  });

  test('a choice that leaves no points is refused, and the menus stay', async () => {
    const part = await demo.shared('density');
    await part.upload('t.csv', 'x,y,z\n1,200,\n3,400,\n');
    await part.select('y', 'z');
    expect(await part.problem()).toBe('t.csv: no row has numbers for both x and z.');
    expect(await reading(part)).toEqual(['x', 'y', 'None']);
  });

  test('numbers that could be read either way have a decimal mark to choose', async () => {
    const part = await demo.shared('density');
    await part.upload('t.tsv', 'x\ty\tvalue\n0\t0\t1,500\n900\t900\t2,250\n');
    await part.choose('max');
    expect((await reading(part)).at(-1)).toMatch('Comma');
    expect(await legendEnds(part)).toEqual([1.5, 2.25]);
    await part.select('Decimal mark', 'Point: 1,234.5');
    expect(await part.texts('.legend span')).toEqual(['1,500', '2,250']);
  });

  test('every row that is left out is accounted for', async () => {
    const part = await demo.shared('density');
    const more =
      '5,Nowhere,,,3\n6,Rome,unknown,12.5,2\n7,Bonn,50.7,7.1,N/A\n8,Paris, TX,33.6,-95.5,9';
    await part.upload('t.csv', CLEAN + more);
    expect(await part.figure('Points')).toBe('5');
    expect((await part.text('.notice')).split(/(?<=\.) /)).toEqual([
      'Left out: 2 rows with no number for longitude or latitude.',
      'Counted, but left out of sum, mean and max: 1 point with no number for people.',
      'latitude has 1 cell of text; the first is in row 7, with “unknown”.',
      'Left out: 1 row with more cells than the header’s 5; the first is row 9, with “8,Paris, TX,33.6,-95.5,9”.',
    ]);
    await part.upload('t.csv', `${CLEAN}Total,,205.7,34.7,84300\n`);
    expect([await part.figure('Points'), await part.text('.notice')]).toEqual([
      '4',
      'Left out: the last row, which holds totals.',
    ]);
    await part.upload('t.csv', csv(TOWNS));
    expect([await part.figure('Points'), await part.text('.notice')]).toEqual([
      '4',
      'It has no header.',
    ]);
  });

  test('a file that gives no points is refused, with the cause', async () => {
    const part = await demo.shared('density');
    for (const [name, text, message] of [
      ['t.csv', '\n', 'it is empty.'],
      ['t.csv', 'lat,lon\n', 'it has no rows below its header.'],
      ['t.csv', '1 2\n3 4\n', 'it has only one column.'],
      ['t.csv', 'town,people\nOslo,7\n', 'its columns are “town” and “people”. The map needs two'],
      ['t.csv', 'lat,lon\n48°51′N,2°21′E\n', 'lon holds text such as “2°21′E”, not numbers.'],
      ['t.csv', 'lat,lon\n48,85,2,35\n', 'every row has more cells than the header’s 2'],
      ['t.csv', CLEAN.replace('Kraków', '"Kraków'), 'row 4 has a quotation mark'],
      ['t.csv', `${CLEAN}"${'1,2\n'.repeat(1e6)}`, 'row 6 has a quotation mark'],
      ['t.json', '[{"lat": 1, "lon": 2}]', 'it looks like JSON or XML'],
      ['t.xlsx', 'PK', 'this is a workbook. Save its sheet as CSV'],
    ]) {
      await part.upload(name, text);
      expect(await part.problem()).toMatch(`${name}: ${message}`);
    }
  });

  test('a file past the stated limits is refused before it is parsed', async () => {
    const part = await demo.shared('density');
    const folder = mkdtempSync(join(tmpdir(), 'strew-'));
    const path = join(folder, 'huge.csv');
    try {
      for (const [grow, size] of [
        [() => writeFileSync(path, `x,y\n${'1,2\n'.repeat(1e7 + 1)}`), '10,000,001 rows'],
        [() => truncateSync(path, 501e6), '501 MB'],
      ]) {
        grow();
        await part.find('input[type=file]').setInputFiles(path);
        await part.idle();
        const [, found, limits] = (await part.problem()).match(/it has (.*?)\. .* up to (.*)\.$/);
        expect(found).toBe(size);
        expect(await part.text('header p')).toMatch(limits);
      }
    } finally {
      rmSync(folder, { recursive: true });
    }
  });

  test('a long file shows its progress, and no row is lost between chunks', async () => {
    const part = await demo.shared('density');
    const rows = rowsOf(1000, (at) => `"é, ${at}",${at % 10},${at % 10},"${at % 2}"\r\n`).join('');
    const shares = await part.root.evaluateHandle((root) => {
      const seen = new Set();
      // The wait is shown at once, however quick the machine is.
      const { setTimeout } = window;
      window.setTimeout = (job) => {
        window.setTimeout = setTimeout;
        return setTimeout(job);
      };
      const observer = new MutationObserver(() => seen.add(root.querySelector('progress')?.value));
      observer.observe(root, { subtree: true, childList: true, attributes: true });
      return seen;
    });
    await part.upload('long.csv', `name,x,y,value\r\n${rows.repeat(300)}`);
    expect([await part.figure('Points'), await part.text('.notice')]).toEqual(['300,000', '']);
    const partial = await shares.evaluate((seen) => [...seen].filter((share) => share < 1));
    expect(partial.length).toBeGreaterThan(2);
  });
}
