const { job } = require('./job.cjs');

const options = JSON.parse(process.argv[2] ?? '{}');
job(require('strew'), require('strew/io'), options).then((r) => console.log(JSON.stringify(r)));
