// npm runs this before it packs the project or installs it from git, when dist/ must be built. It
// also runs it after `npm install` in a checkout, which should not start a toolchain download.
import { relative } from 'node:path';
import { build } from './build/index.js';
import { main } from './commands.js';
import { root } from './paths.js';

const { npm_command: command = '', INIT_CWD: startedIn = root } = process.env;
const inCheckout = !relative(root, startedIn).startsWith('..');
const isInstall = inCheckout && ['install', 'ci', 'update'].includes(command);
// Before version 11, `npm pack` runs this script even with --ignore-scripts.
const isIgnored = process.env.npm_config_ignore_scripts === 'true';
if (!isInstall && !isIgnored) await main(build);
