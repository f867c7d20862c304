// WebGPU's types for the public API, which must also compile in a project that has none.

type Declared<Name extends string> =
  typeof globalThis extends Record<Name, { prototype: infer Type }> ? Type : object;

export type DeviceHandle = Declared<'GPUDevice'>;
export type BufferHandle = Declared<'GPUBuffer'>;
