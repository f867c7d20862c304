// A contender in a worker of its own, so that none pays for another's garbage, globals or type
// feedback, and a crash or a hang costs one cell of the table.

const PATIENCE_MS = 120_000;

export class Remote {
  #spawn;
  #worker;
  #pending;

  /** `spawn(onMessage, onError)` gives a worker that runs worker.js. */
  constructor(spawn, contender) {
    this.#spawn = spawn;
    this.contender = contender;
  }

  /** Calls a method of the worker's Entrant, starting the worker if need be. */
  async call(method, ...args) {
    try {
      if (!this.#worker) await this.#start();
      return await this.#send(method, args);
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  async stop() {
    const worker = this.#worker;
    this.#worker = undefined;
    await worker?.terminate();
  }

  async #start() {
    const settle = (reply) => this.#pending?.(reply);
    this.#worker = this.#spawn(settle, (error) => settle({ error }));
    const { library, settings } = this.contender;
    this.about = await this.#send('load', [library, settings]);
  }

  #send(method, args) {
    return new Promise((resolve, reject) => {
      const giveUp = () => reject(new Error(`no answer in ${PATIENCE_MS / 1000} s`));
      const timer = setTimeout(giveUp, PATIENCE_MS);
      this.#pending = (reply) => {
        clearTimeout(timer);
        if ('error' in reply) reject(new Error(reply.error));
        else resolve(reply.value);
      };
      this.#worker.postMessage({ method, args });
    });
  }
}
