// Prints the report of compare.js for the JSON options in its argument.
import { compareWithInterpreter } from './compare.js';

console.log(JSON.stringify(await compareWithInterpreter(JSON.parse(process.argv[2]))));
