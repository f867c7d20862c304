// One formulation of one row in one library, with its inputs in place.

async function mapValues(object, convert) {
  const result = {};
  for (const [name, value] of Object.entries(object)) result[name] = await convert(value, name);
  return result;
}

const pick = (object, names) => Object.fromEntries(names.map((name) => [name, object[name]]));

/** Chosen once, so that a timed call with one output pays for no test. */
function releaserFor({ free }, { outputs, updates }) {
  if (updates) return () => {};
  if (!outputs) return free;
  return (output) => {
    for (const name of outputs) free(output[name]);
  };
}

export class Trial {
  #library;
  #job;
  #form;
  #release;
  #data = {};
  #indices = {};
  #lastValues;
  /** For a job, the arrays that its results are read into, by name. */
  #into;
  /** The time of the first call, with the reading of its results. */
  firstMs;

  /** `form` is `{ call(data, indices), data?, indices?, close? }`; its arrays replace the job's. */
  constructor(library, job, form) {
    this.#library = library;
    this.#job = job;
    this.#form = { data: job.data, indices: job.indices, ...form };
    this.#release = releaserFor(library, job);
  }

  async open() {
    const { transfers, reuse, readsBack, expected } = this.#job;
    if (readsBack && expected) this.#into = await mapValues(expected, (array) => array.slice());
    if (transfers && !this.#library.refill) return;
    this.#data = await this.#upload(this.#form.data);
    if (reuse || transfers) this.#indices = await this.#upload(this.#form.indices);
  }

  async close() {
    this.#free(this.#data);
    this.#free(this.#indices);
    await this.#form.close?.();
  }

  /** The values that one call gives or updates: an array, or arrays by name. */
  async result() {
    if (this.#job.transfers) return this.#roundTrip();
    // A call that wrote nothing must not pass on the strength of an earlier one.
    for (const array of Object.values(this.#into ?? {})) array.fill(-1);
    return this.#withIndices(1, async ([indices]) => {
      const start = performance.now();
      const values = await this.#callAndRead(this.#data, indices);
      this.firstMs ??= performance.now() - start;
      return values;
    });
  }

  /** Milliseconds a call, over `calls` calls, each with the release of its output. The last `onStart` comes just before them. */
  time(calls, onStart = () => {}) {
    onStart();
    if (this.#job.transfers) return this.#timeRoundTrips(calls);
    return this.#withIndices(calls, (batch) => {
      onStart();
      if (this.#job.readsBack) return this.#timeReads(batch);
      return this.#library.finish ? this.#timeAsync(batch) : this.#timeSync(batch);
    });
  }

  async #timeReads(batch) {
    const start = performance.now();
    for (const indices of batch) await this.#callAndRead(this.#data, indices);
    return (performance.now() - start) / batch.length;
  }

  #timeSync(batch) {
    const { call } = this.#form;
    const release = this.#release;
    const data = this.#data;
    const start = performance.now();
    for (let i = 0; i < batch.length; i++) release(call(data, batch[i]));
    return (performance.now() - start) / batch.length;
  }

  async #timeAsync(batch) {
    const { call } = this.#form;
    const { finish } = this.#library;
    const start = performance.now();
    for (const indices of batch) this.#release(await finish(call(this.#data, indices)));
    return (performance.now() - start) / batch.length;
  }

  async #timeRoundTrips(calls) {
    const start = performance.now();
    for (let i = 0; i < calls; i++) await this.#roundTrip();
    return (performance.now() - start) / calls;
  }

  async #roundTrip() {
    const { refill } = this.#library;
    if (refill) {
      for (const name in this.#data) refill(this.#data[name], this.#form.data[name]);
      for (const name in this.#indices) refill(this.#indices[name], this.#form.indices[name]);
      this.#lastValues = await this.#callAndRead(this.#data, this.#indices, this.#lastValues);
      return this.#lastValues;
    }
    const data = await this.#upload(this.#form.data);
    const indices = await this.#upload(this.#form.indices);
    const values = await this.#callAndRead(data, indices);
    this.#free(data);
    this.#free(indices);
    return values;
  }

  async #callAndRead(data, indices, into) {
    const output = await this.#form.call(data, indices);
    const { outputs, updates } = this.#job;
    const { download } = this.#library;
    const several = updates ? pick(data, updates) : outputs && pick(output, outputs);
    const downloadNamed = (tensor, name) => download(tensor, this.#into?.[name]);
    const values = await (several ? mapValues(several, downloadNamed) : download(output, into));
    this.#release(output);
    return values;
  }

  /** Gives `use` the index tensors of `calls` calls: the kept ones, or new ones for each. */
  async #withIndices(calls, use) {
    if (this.#job.reuse) return use(Array(calls).fill(this.#indices));
    const batch = [];
    for (let i = 0; i < calls; i++) batch.push(await this.#upload(this.#form.indices));
    await this.#library.idle?.();
    try {
      return await use(batch);
    } finally {
      for (const indices of batch) this.#free(indices);
    }
  }

  #upload(arrays) {
    return mapValues(arrays, this.#library.upload);
  }

  #free(tensors) {
    for (const tensor of Object.values(tensors)) this.#library.free(tensor);
  }
}
