// Given build.js and measure.js, makes the function that takes a blueprint and returns its measurements.
(build, measure) => {
  async function unpack(packed) {
    const bytes = Uint8Array.fromBase64?.(packed) ?? Uint8Array.from(atob(packed), (byte) => byte.charCodeAt(0));
    const inflater = new DecompressionStream("deflate"), decoder = new TextDecoder();
    const writer = inflater.writable.getWriter();
    writer.write(bytes);
    writer.close();
    let json = "";
    for await (const part of inflater.readable) json += decoder.decode(part, { stream: true });
    return JSON.parse(json);
  }

  return async (packed, keep) => {
    const blueprint = await unpack(packed);
    const measurements = await measure(blueprint, build(blueprint));
    if (!keep) document.documentElement.remove();
    return measurements;
  };
}
