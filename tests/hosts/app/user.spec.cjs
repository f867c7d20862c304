const { job } = require('./job.cjs');

test('strew runs inside Jest', async () => {
  const expected = JSON.parse(process.env.EXPECTED);
  const result = await job(require('strew'), require('strew/io'), { threads: expected.threads });
  expect(result).toEqual(expected);
});
