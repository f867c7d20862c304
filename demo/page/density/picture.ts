// From pixels to an image. Those on the GPU are drawn there, and never read back.
import { gpuDevice, info, type Tensor } from 'strew';

const SHADER = `
struct Picture { width: u32, pixels: array<u32> }
@group(0) @binding(0) var<storage> picture: Picture;

// One triangle covers the canvas.
@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
  return vec4(f32(i % 2) * 4 - 1, f32(i / 2) * 4 - 1, 0, 1);
}
@fragment fn colour(@builtin(position) at: vec4f) -> @location(0) vec4f {
  return unpack4x8unorm(picture.pixels[u32(at.y) * picture.width + u32(at.x)]);
}`;

function rendererOn(device: GPUDevice) {
  const canvas = new OffscreenCanvas(1, 1);
  const context = canvas.getContext('webgpu') as GPUCanvasContext;
  const format = navigator.gpu.getPreferredCanvasFormat();
  context.configure({ device, format, alphaMode: 'premultiplied' });
  const module = device.createShaderModule({ code: SHADER });
  const pipeline = device.createRenderPipeline({
    layout: 'auto',
    vertex: { module },
    fragment: { module, targets: [{ format }] },
  });

  async function draw(pixels: Tensor): Promise<ImageBitmap> {
    [canvas.height, canvas.width] = pixels.shape;
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_DST;
    const buffer = device.createBuffer({ size: 4 + 4 * pixels.size, usage });
    device.queue.writeBuffer(buffer, 0, Uint32Array.of(canvas.width));
    const copied = pixels.copyTo(buffer, { offset: 4 });

    const encoder = device.createCommandEncoder();
    const view = context.getCurrentTexture().createView();
    const pass = encoder.beginRenderPass({
      colorAttachments: [{ view, loadOp: 'clear', storeOp: 'store' }],
    });
    const entries = [{ binding: 0, resource: { buffer } }];
    pass.setPipeline(pipeline);
    pass.setBindGroup(
      0,
      device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }),
    );
    pass.draw(3);
    pass.end();
    device.queue.submit([encoder.finish()]);
    buffer.destroy();
    const image = canvas.transferToImageBitmap();
    await copied;
    return image;
  }
  return { device, draw };
}

let renderer: ReturnType<typeof rendererOn> | undefined;

/** `pixels` is `[height, width]` of RGBA words. */
export async function imageOf(pixels: Tensor): Promise<ImageBitmap> {
  // Chromium's software adapter may lose its device if it draws to a canvas.
  if (pixels.device === 'wasm' || info().webgpu?.isFallbackAdapter) {
    const bytes = new Uint8ClampedArray((await pixels.read()).buffer as ArrayBuffer);
    return createImageBitmap(new ImageData(bytes, pixels.shape[1]));
  }
  // After a loss there is a new device.
  const device = await gpuDevice();
  if (renderer?.device !== device) renderer = rendererOn(device);
  return renderer.draw(pixels);
}

/** Resolves once the values of `tensor` have been worked out. */
export async function finished(tensor: Tensor): Promise<void> {
  if (tensor.device === 'webgpu') await (await gpuDevice()).queue.onSubmittedWorkDone();
}
