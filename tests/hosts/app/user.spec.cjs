const { job } = require('./job.cjs');

test('strew runs inside Jest', async () => {
  const result = await job(require('strew'), require('strew/io'));
  expect(result).toEqual(JSON.parse(process.env.EXPECTED));
});
