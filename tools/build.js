// npm run build [-- --quick]
import { build } from './build/index.js';
import { main } from './commands.js';

await main(() => build({ quick: process.argv.includes('--quick') }));
