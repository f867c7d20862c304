// Run by Deno: answers each line of its input, `[name, ...args]`, by calling hosted.js.

import { createInterface } from 'node:readline';
import * as hosted from './hosted.js';

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...args] = JSON.parse(line);
  const reply = await hosted[name](...args).then(
    (value) => ({ value }),
    (error) => ({ error: error.stack.includes(error.message) ? error.stack : error.message }),
  );
  console.log(JSON.stringify(reply));
}
