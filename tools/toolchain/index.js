import { ToolError } from '../commands.js';
import { emscripten } from './emscripten.js';
import { highwayIncludeDir } from './highway.js';
import { EMSCRIPTEN, HIGHWAY } from './versions.js';

export { highwayIncludeDir };

const ADVICE = `The toolchain could not be installed. With a network, run this command again; it needs
micromamba, mamba or conda, or else git, python3 and cmake. Without one, install:
  - Emscripten ${EMSCRIPTEN} (https://emscripten.org), with em++ on PATH
  - CMake 3.20 or later, and Ninja or make
  - Highway ${HIGHWAY} (https://github.com/google/highway), with STREW_HIGHWAY set to its folder`;

/** All that the wasm build needs, installed on first use. */
export async function toolchain() {
  try {
    return { ...(await emscripten()), highway: await highwayIncludeDir() };
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    throw new ToolError(`${error.message.trimEnd()}\n${ADVICE}`);
  }
}
